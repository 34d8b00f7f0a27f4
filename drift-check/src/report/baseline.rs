//! The findings that a project has chosen to live with for now, kept in a file.
//!
//! An entry says what a finding is about and never where it is, so it survives moved code.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::human::printable;
use super::{Report, count};
use crate::Error;
use crate::edits::Replacement;
use crate::source::read_text;
use crate::verdict::Level;

const FORMAT_VERSION: u64 = 1;

#[derive(Deserialize)]
struct Header {
    format_version: u64,
}

#[derive(Deserialize)]
struct Stored {
    findings: Vec<Entry>,
}

/// A known finding. The order of the fields is the order in which the file is sorted.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Entry {
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub package: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub action: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub param: Option<String>,
    pub rule: String,
    /// The rule's own level, whatever the settings make of it.
    pub level: Level,
    /// The values that the finding is about, so that one more value makes a new finding.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub values: BTreeSet<String>,
    pub message: String,
}

/// What a baseline did to a report.
#[derive(Clone, Debug, Serialize)]
pub(super) struct Comparison {
    /// How many findings the baseline hid.
    pub known: usize,
    /// The baseline's entries that were not found again.
    pub mended: Vec<Entry>,
}

type Subject<'e> = (&'e str, &'e str, Option<&'e str>, Option<&'e str>);

impl Entry {
    /// What identifies the entry. The message is part of that only if there is no action and no
    /// parameter to go by.
    fn subject(&self) -> (Subject<'_>, Option<&str>) {
        let (action, param) = (self.action.as_deref(), self.param.as_deref());
        let message = action.or(param).is_none().then_some(self.message.as_str());
        ((&self.package, &self.rule, action, param), message)
    }

    /// Whether this entry hides `found`. It does not if the finding has grown worse, in its level
    /// or its values.
    fn covers(&self, found: &Entry) -> bool {
        found.level <= self.level && found.values.is_subset(&self.values)
    }
}

impl Report {
    /// Removes the findings that the baseline files hold.
    pub(crate) fn compare_with(&mut self, files: &BTreeSet<PathBuf>) -> Result<(), Error> {
        if files.is_empty() {
            return Ok(());
        }
        let entries = files.iter().map(|file| read(file)).collect::<Result<Vec<_>, _>>()?.concat();
        let mut unmatched: HashMap<_, Vec<_>> = HashMap::new();
        for entry in entries.iter().filter(|entry| self.has_checked_package_of(entry)) {
            unmatched.entry(entry.subject()).or_default().push(entry);
        }
        let mut is_known = vec![false; self.findings.len()];
        // Equal entries are paired first, so that of two findings on one subject the new one is shown.
        for fits in [Entry::eq, Entry::covers] {
            for (finding, is_known) in self.findings.iter().zip(&mut is_known) {
                if let Some(found) = finding.entry.as_ref().filter(|_| !*is_known)
                    && let Some(rivals) = unmatched.get_mut(&found.subject())
                    && let Some(index) = rivals.iter().position(|entry| fits(entry, found))
                {
                    rivals.swap_remove(index);
                    *is_known = true;
                }
            }
        }
        let new = self.findings.iter().zip(&is_known).filter(|(_, is_known)| !**is_known);
        let worse: BTreeSet<_> =
            new.filter_map(|(it, _)| Some(it.entry.as_ref()?.subject())).collect();
        unmatched.retain(|subject, _| !worse.contains(subject));
        let mut mended: Vec<_> = unmatched.into_values().flatten().cloned().collect();
        mended.sort();
        let (before, mut is_known) = (self.findings.len(), is_known.into_iter());
        self.findings.retain(|_| is_known.next() == Some(false));
        self.baseline = Some(Comparison { known: before - self.findings.len(), mended });
        Ok(())
    }

    /// Writes the findings to `path`, and returns their number. The entries of packages that this
    /// run did not check stay as they are.
    pub(crate) fn write_baseline(&self, path: &Path) -> Result<usize, Error> {
        let failed = |error| Error::new(format!("cannot write {}: {error}", path.display()));
        let mut entries: Vec<_> = self.findings.iter().filter_map(|it| it.entry.clone()).collect();
        let written = entries.len();
        if fs::metadata(path).is_ok_and(|about| about.len() > 0) {
            let refusal = |error| Error::new(format!("{error}; delete it to write a new one"));
            let old = read(path).map_err(refusal)?;
            entries.extend(old.into_iter().filter(|entry| !self.has_checked_package_of(entry)));
            let path = path.canonicalize().map_err(failed)?;
            Replacement::new(&path, text(entries)).and_then(Replacement::commit).map_err(failed)?;
        } else {
            fs::write(path, text(entries)).map_err(failed)?;
        }
        Ok(written)
    }

    /// Whether this run checked the entry's package. A run on one member cannot tell what has
    /// become of the others' findings.
    fn has_checked_package_of(&self, entry: &Entry) -> bool {
        let is_its_package = |it: &super::Package| it.is_checked && it.name == entry.package;
        self.root == self.cargo_root || self.packages.iter().any(is_its_package)
    }
}

impl Comparison {
    /// A line for each mended entry, and one with the counts.
    pub fn text(&self) -> String {
        let line = |it: &Entry| printable(&format!("mended[{}]: {}", it.rule, it.message)) + "\n";
        let advice = match self.mended.len() {
            0 => String::new(),
            mended => format!(", {mended} mended; `--write-baseline` brings it up to date"),
        };
        let lines: String = self.mended.iter().map(line).collect();
        format!("{lines}baseline: {}{advice}\n", count(self.known, "known finding"))
    }
}

fn read(path: &Path) -> Result<Vec<Entry>, Error> {
    let shown = path.display();
    if !path.exists() {
        return Err(Error::new(format!(
            "there is no baseline {shown}; `--write-baseline` makes one"
        )));
    }
    let text = read_text(path)?;
    let invalid = |error| Error::new(format!("{shown} is not a baseline of drift-check: {error}"));
    match serde_json::from_str::<Header>(&text).map_err(invalid)?.format_version {
        FORMAT_VERSION => Ok(serde_json::from_str::<Stored>(&text).map_err(invalid)?.findings),
        version => Err(Error::new(format!(
            "{shown} has format version {version}, and this drift-check reads version \
             {FORMAT_VERSION}; a newer drift-check may read it"
        ))),
    }
}

/// The text of a baseline file. Each entry has one line, which keeps diffs and merges small.
fn text(mut entries: Vec<Entry>) -> String {
    entries.sort();
    let line = |entry| format!("\n    {}", serde_json::to_string(entry).expect("it is plain data"));
    let lines = entries.iter().map(line).collect::<Vec<_>>().join(",");
    format!("{{\n  \"format_version\": {FORMAT_VERSION},\n  \"findings\": [{lines}\n  ]\n}}\n")
}
