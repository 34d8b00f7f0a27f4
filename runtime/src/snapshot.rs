//! `assert_catalog!`, which compares the catalog with a committed file in a test.

use std::collections::BTreeSet;
use std::path::Path;
use std::{env, fs, io};

use serde_json::{Map, Value};

use crate::{Catalog, Error};

const HOW_TO_UPDATE: &str = "run the test with CREWMASTER_UPDATE=1";

/// Fails a test when the catalog differs from a committed file, or is empty.
///
/// The path is relative to the calling package. With `CREWMASTER_UPDATE=1` in the environment, the
/// file is rewritten instead. Package versions, layout and key order are not compared.
///
/// ```no_run
/// crewmaster::assert_catalog!("tools.json");
///
/// let admin = crewmaster::Catalog::builder().namespace("admin").build()?;
/// crewmaster::assert_catalog!("admin-tools.json", admin);
/// # Ok::<(), crewmaster::Error>(())
/// ```
#[macro_export]
macro_rules! assert_catalog {
    ($path:expr $(,)?) => {
        $crate::__private::assert_catalog(
            ::core::env!("CARGO_MANIFEST_DIR"),
            $path,
            $crate::catalog().as_ref(),
        )
    };
    ($path:expr, $catalog:expr $(,)?) => {
        $crate::__private::assert_catalog(
            ::core::env!("CARGO_MANIFEST_DIR"),
            $path,
            ::core::result::Result::Ok(&$catalog),
        )
    };
}

/// The body of `assert_catalog!`. `package` is the folder of the calling package.
#[doc(hidden)]
#[track_caller]
pub fn assert_catalog(package: &str, path: impl AsRef<Path>, catalog: Result<&Catalog, &Error>) {
    let path = Path::new(package).join(path);
    let update = env::var_os("CREWMASTER_UPDATE").is_some_and(|value| value == "1");
    let outcome = catalog.map_err(|error| format!("the catalog cannot be built:\n{error}"));
    if let Err(failure) = outcome.and_then(|catalog| compare_or_update(catalog, &path, update)) {
        panic!("{failure}");
    }
}

/// Compares the catalog with the file, and rewrites a file that differs if `update` is set.
fn compare_or_update(catalog: &Catalog, path: &Path, update: bool) -> Result<(), String> {
    if catalog.actions().next().is_none() {
        return Err("the catalog is empty. The linker drops a crate that this test never mentions, and its \
             actions with it: add `use your_crate as _;`"
            .to_owned());
    }
    match compare(catalog, path) {
        Err(_) if update => write(catalog, path)
            .map_err(|error| format!("cannot write {}: {error}", path.display())),
        outcome => outcome,
    }
}

fn compare(catalog: &Catalog, path: &Path) -> Result<(), String> {
    let unreadable = |error: &dyn std::error::Error| {
        format!("cannot read {}: {error}\nto write it, {HOW_TO_UPDATE}", path.display())
    };
    let bytes = fs::read(path).map_err(|error| unreadable(&error))?;
    let saved = Catalog::read(&bytes).map_err(|error| unreadable(&error))?;
    let mut lines = Vec::new();
    differences("", Some(&by_name(&saved)), Some(&by_name(catalog)), &mut lines);
    if lines.is_empty() {
        return Ok(());
    }
    let (path, lines) = (path.display(), lines.join("\n"));
    Err(format!(
        "the catalog differs from {path} (- file, + code):\n{lines}\nif that is intended, {HOW_TO_UPDATE}"
    ))
}

fn write(catalog: &Catalog, path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(path, serde_json::to_string_pretty(catalog)? + "\n")
}

/// The catalog keyed by names instead of positions, so that one new tool is one difference.
fn by_name(catalog: &Catalog) -> Value {
    let mut entries = Map::new();
    for manifest in catalog.manifests() {
        let owner = format!("{}/{}", manifest.bundle(), manifest.namespace().unwrap_or_default());
        let about =
            serde_json::json!({"summary": manifest.summary(), "services": manifest.services()});
        entries.insert(format!("manifest {owner}"), about);
        for action in manifest.actions() {
            let mut entry = serde_json::json!(action);
            entry["manifest"] = owner.as_str().into();
            entries.insert(action.name().to_owned(), entry);
        }
    }
    entries.into()
}

/// Adds a `-` line and a `+` line to `lines` for each place where the two values differ.
fn differences(place: &str, old: Option<&Value>, new: Option<&Value>, lines: &mut Vec<String>) {
    if let (Some(Value::Object(old)), Some(Value::Object(new))) = (old, new) {
        for key in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
            let place = if place.is_empty() { key.clone() } else { format!("{place}.{key}") };
            differences(&place, old.get(key), new.get(key), lines);
        }
    } else if old != new {
        lines.extend(old.map(|old| format!("- {place}: {old}")));
        lines.extend(new.map(|new| format!("+ {place}: {new}")));
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn catalog(version: &str, description: &str) -> Catalog {
        let action =
            json!({"name": "brew", "description": description, "binding": {"action": "brew"}});
        let manifest = json!({"bundle": "cafe", "version": version, "actions": [action]});
        serde_json::from_value(json!({"format": 1, "manifests": [manifest]})).unwrap()
    }

    #[test]
    fn the_file_is_written_on_request_and_compared_without_the_version() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("new/tools.json");
        assert!(
            compare_or_update(&catalog("1.0.0", "Brew."), &path, false)
                .unwrap_err()
                .contains("CREWMASTER_UPDATE=1")
        );
        compare_or_update(&catalog("1.0.0", "Brew."), &path, true).unwrap();

        let as_windows_saves_it =
            format!("\u{feff}{}", fs::read_to_string(&path).unwrap().replace('\n', "\r\n"));
        fs::write(&path, as_windows_saves_it).unwrap();
        compare_or_update(&catalog("2.0.0", "Brew."), &path, false).unwrap();

        let failure = compare_or_update(&catalog("1.0.0", "Boil."), &path, false).unwrap_err();
        assert!(
            failure.contains("- brew.description: \"Brew.\"\n+ brew.description: \"Boil.\""),
            "{failure}"
        );
    }

    #[test]
    fn an_empty_catalog_fails_even_when_updating() {
        let empty = Catalog::new(Vec::new()).unwrap();
        assert!(
            compare_or_update(&empty, Path::new("unused.json"), true)
                .unwrap_err()
                .contains("use your_crate as _")
        );
    }
}
