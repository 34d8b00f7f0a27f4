//! The outcome of a check, cut loose from the program that it was made on.

mod github;
mod human;
mod inventory;
mod sarif;

use std::collections::HashSet;
use std::fmt;
use std::path::PathBuf;

use serde::{Serialize, Serializer};

use self::inventory::DispatcherEntry;
use crate::contracts::Wiring;
use crate::source::Span;
use crate::verdict::{self, Coverage, Level, Verdict};

/// What a check found, and how much it looked at.
///
/// It displays as the command's text, and serializes as its `--format json`.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    dispatchers: Vec<DispatcherEntry>,
    findings: Vec<Finding>,
    checked: Totals,
    coverage: Coverage,
    files: Vec<String>,
    #[serde(skip)]
    root: PathBuf,
}

#[derive(Clone, Debug, Serialize)]
struct Totals {
    files: usize,
    dispatchers: usize,
    arms: usize,
    actions: usize,
    params: usize,
}

/// One disagreement, or one thing that could not be checked.
#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    rule: &'static str,
    #[serde(rename = "level", serialize_with = "serialize_level")]
    is_error: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    action: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    param: Option<String>,
    #[serde(flatten)]
    location: Location,
    message: String,
    help: String,
    /// With its source snippet; plain, and in colour.
    #[serde(skip)]
    rendered: [String; 2],
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
struct Location {
    file: String,
    line: u32,
    column: u32,
    end_line: u32,
    end_column: u32,
}

impl Location {
    fn new(wiring: &Wiring, Span { file, start, end }: Span) -> Location {
        let file = wiring.program.sources.file(file).name.clone();
        Location {
            file,
            line: start.0,
            column: start.1 + 1,
            end_line: end.0,
            end_column: end.1 + 1,
        }
    }
}

impl Report {
    pub(crate) fn new(wiring: &Wiring, files: Vec<String>, verdict: Verdict) -> Report {
        let dispatchers = DispatcherEntry::list(wiring);
        let (coverage, findings) = (verdict.coverage(), verdict.into_findings());
        let finding = |finding: verdict::Finding| Finding {
            rendered: human::render(&finding, wiring.program.sources),
            rule: finding.rule.id(),
            is_error: finding.level == Level::Error,
            action: finding.statement.action,
            param: finding.statement.param,
            location: Location::new(wiring, finding.statement.at),
            message: finding.statement.message,
            help: finding.statement.help,
        };
        let mut findings: Vec<_> = findings.into_iter().map(finding).collect();
        findings.sort_by(|a, b| (&a.location, &a.message).cmp(&(&b.location, &b.message)));
        // A module that two crates declare is checked twice.
        findings.dedup_by(|a, b| a.location == b.location && a.message == b.message);
        let mut seen = HashSet::new();
        let actions: Vec<_> = wiring
            .actions
            .all
            .iter()
            .filter(|action| action.is_checked && seen.insert((action.at, &action.name)))
            .collect();
        let checked = Totals {
            files: files.len(),
            dispatchers: dispatchers.len(),
            arms: dispatchers.iter().map(|dispatcher| dispatcher.actions.len()).sum(),
            actions: actions.len(),
            params: actions.iter().map(|action| action.declared.params.len()).sum(),
        };
        Report {
            dispatchers,
            findings,
            checked,
            coverage,
            files,
            root: wiring.program.workspace.root.clone(),
        }
    }

    /// Errors and warnings, in the order of their places.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// Whether any finding is an error.
    pub fn has_drift(&self) -> bool {
        self.findings.iter().any(Finding::is_error)
    }

    pub(crate) fn text(&self, in_colour: bool) -> String {
        let findings = self
            .findings
            .iter()
            .map(|finding| format!("{}\n\n", finding.rendered[usize::from(in_colour)]));
        // With nothing to compare them with, the dispatchers are the report.
        let listed = self
            .dispatchers
            .iter()
            .filter(|_| self.checked.actions == 0)
            .map(|dispatcher| format!("{dispatcher}\n"));
        findings.chain(listed).chain([self.summary()]).collect()
    }

    fn summary(&self) -> String {
        let Totals { files, dispatchers, arms, actions, params } = self.checked;
        let code = format!(
            "{} of {}, in {}",
            count(arms, "arm"),
            count(dispatchers, "dispatcher"),
            count(files, "file")
        );
        let errors = self.findings.iter().filter(|finding| finding.is_error).count();
        let verdict = match (errors, self.findings.len() - errors) {
            _ if actions == 0 => {
                return format!(
                    "found {code}, and no catalog to compare them with; `--catalog` names one"
                );
            }
            (0, 0) => "no drift".to_owned(),
            (0, warnings) => format!("no drift, {}", count(warnings, "warning")),
            (errors, warnings) => {
                format!("{}, {}", count(errors, "error"), count(warnings, "warning"))
            }
        };
        format!(
            "checked {} and {} against {code}: {verdict}",
            count(actions, "action"),
            count(params, "parameter")
        )
    }

    /// CI services want paths from the root of the repository, which is where they run us.
    fn path_from_here(&self, finding: &Finding) -> String {
        let here = std::env::current_dir()
            .and_then(|here| here.canonicalize())
            .ok()
            .filter(|here| self.root.starts_with(here));
        here.map_or_else(
            || finding.location.file.clone(),
            |here| crate::source::relative(&self.root.join(&finding.location.file), &here),
        )
    }
}

pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.text(false))
    }
}

impl Finding {
    /// The rule's id, such as `orphan-action`.
    pub fn rule(&self) -> &str {
        self.rule
    }

    /// Whether it fails the check. If not, it is a warning.
    pub fn is_error(&self) -> bool {
        self.is_error
    }

    /// The file, relative to the path that was checked.
    pub fn file(&self) -> &str {
        &self.location.file
    }

    /// The line, from 1.
    pub fn line(&self) -> u32 {
        self.location.line
    }

    /// What is wrong, in one line.
    pub fn message(&self) -> &str {
        &self.message
    }
}

fn level(is_error: bool) -> &'static str {
    if is_error { "error" } else { "warning" }
}

fn serialize_level<S: Serializer>(is_error: &bool, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(level(*is_error))
}
