//! The settings in `[package.metadata.drift-check]` and `[workspace.metadata.drift-check]`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use cargo_toml::Value;
use crewmaster_syntax::Rule;
use glob::{MatchOptions, Pattern};
use serde::Deserialize;

use super::members::normalize;
use crate::Error;

#[derive(Default)]
pub struct Settings {
    /// The folder of the manifest. Paths in the settings are relative to it.
    pub folder: PathBuf,
    pub levels: BTreeMap<Rule, Setting>,
    exclude: Vec<Pattern>,
    /// The functions that are named as dispatchers, each written `[FILE:]FN`.
    pub dispatch: Vec<String>,
    pub baseline: Option<PathBuf>,
}

/// The level that the settings give a rule. Both cargo's words for lints and our reports' words are
/// accepted.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Setting {
    #[serde(alias = "off")]
    Allow,
    #[serde(alias = "warning")]
    Warn,
    #[serde(alias = "error")]
    Deny,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
struct Table {
    rules: BTreeMap<String, Setting>,
    exclude: Vec<String>,
    dispatch: Vec<String>,
    baseline: Option<PathBuf>,
}

impl Settings {
    /// Reads the settings from the `metadata` table of the manifest's `section`, which is `package`
    /// or `workspace`.
    pub fn read(folder: &Path, section: &str, metadata: Option<&Value>) -> Result<Settings, Error> {
        let invalid = |why: String| {
            let (manifest, why) = (folder.join("Cargo.toml"), why.trim().replace('\n', " "));
            Error::new(format!("{}: [{section}.metadata.drift-check]: {why}", manifest.display()))
        };
        let table = metadata.and_then(|all| all.get("drift-check").or(all.get("drift_check")));
        let table = table.cloned().map(Value::try_into::<Table>).transpose();
        let table = table.map_err(|error| invalid(error.to_string()))?.unwrap_or_default();
        let level = |(name, level): (String, _)| Ok((Rule::named(&name).map_err(invalid)?, level));
        let pattern = |written: &String| {
            let plain = written.replace('\\', "/");
            Pattern::new(plain.trim_start_matches("./").trim_end_matches('/'))
                .map_err(|error| invalid(format!("`{written}` in `exclude`: {}", error.msg)))
        };
        Ok(Settings {
            folder: folder.to_owned(),
            levels: table.rules.into_iter().map(level).collect::<Result<_, Error>>()?,
            exclude: table.exclude.iter().map(pattern).collect::<Result<_, _>>()?,
            dispatch: table.dispatch,
            baseline: table.baseline.map(|path| normalize(&folder.join(path))),
        })
    }

    /// Whether a pattern in `exclude` matches the path, or a folder above it.
    pub fn excludes(&self, path: &Path) -> bool {
        self.exclude.iter().any(|pattern| covers(pattern, &self.folder, path))
    }

    /// A clause that says what `exclude` leaves out, if it has any pattern.
    pub fn exclusion(&self) -> Option<String> {
        let patterns: Vec<_> = self.exclude.iter().map(|pattern| format!("`{pattern}`")).collect();
        let manifest = self.folder.join("Cargo.toml");
        let clause = || {
            format!(
                "the setting `exclude` in {} leaves out {}",
                manifest.display(),
                patterns.join(", ")
            )
        };
        (!patterns.is_empty()).then(clause)
    }

    /// Drops the patterns that exclude all of `package`: a user who names a package by its path
    /// wants it checked.
    pub fn keep_in(&mut self, package: &Path) {
        self.exclude.retain(|pattern| !covers(pattern, &self.folder, &package.join("Cargo.toml")));
    }
}

fn covers(pattern: &Pattern, folder: &Path, path: &Path) -> bool {
    let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
    let mut paths = path.strip_prefix(folder).into_iter().flat_map(Path::ancestors);
    paths.any(|path| !path.as_os_str().is_empty() && pattern.matches_path_with(path, options))
}
