//! The outcome of a check, cut loose from the program that it was made on.

mod human;
mod inventory;

use std::fmt;

use serde::{Serialize, Serializer};

pub(crate) use self::inventory::DispatcherEntry;
use crate::rules;
use crate::source::Span;
use crate::wiring::Wiring;

/// What a check found, and how much it looked at.
///
/// It displays as the command's text, and serializes as its `--format json`.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    pub(crate) dispatchers: Vec<DispatcherEntry>,
    pub(crate) findings: Vec<Finding>,
    checked: Totals,
}

#[derive(Clone, Debug, Serialize)]
struct Totals {
    files: usize,
    dispatchers: usize,
    arms: usize,
    actions: usize,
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
    pub(crate) fn new(
        wiring: &Wiring,
        files: usize,
        dispatchers: Vec<DispatcherEntry>,
        findings: Vec<rules::Finding>,
    ) -> Report {
        let finding = |finding: rules::Finding| Finding {
            rendered: human::render(&finding, wiring.program.sources),
            rule: finding.rule.id(),
            is_error: finding.is_error,
            action: finding.action,
            param: finding.param,
            location: Location::new(wiring, finding.at),
            message: finding.message,
            help: finding.help,
        };
        let mut findings: Vec<_> = findings.into_iter().map(finding).collect();
        findings.sort_by(|a, b| (&a.location, &a.message).cmp(&(&b.location, &b.message)));
        // A module that two crates declare is checked twice.
        findings.dedup_by(|a, b| a.location == b.location && a.message == b.message);
        let checked_actions = wiring
            .actions
            .all
            .iter()
            .filter(|action| wiring.program.package_of(action.function).is_checked);
        let actions = checked_actions
            .map(|action| (action.at, &action.name))
            .collect::<std::collections::HashSet<_>>()
            .len();
        let arms = dispatchers.iter().map(|dispatcher| dispatcher.actions.len()).sum();
        Report {
            checked: Totals { files, dispatchers: dispatchers.len(), arms, actions },
            dispatchers,
            findings,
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
        let count = |number: usize, noun: &str| {
            format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
        };
        let Totals { files, dispatchers, arms, actions } = self.checked;
        let errors = self.findings.iter().filter(|finding| finding.is_error).count();
        let verdict = match (errors, self.findings.len() - errors) {
            (0, 0) => "no drift".to_owned(),
            (0, warnings) => format!("no drift, {}", count(warnings, "warning")),
            (errors, warnings) => {
                format!("{}, {}", count(errors, "error"), count(warnings, "warning"))
            }
        };
        let findings: String = self
            .findings
            .iter()
            .map(|finding| format!("{}\n\n", finding.rendered[usize::from(in_colour)]))
            .collect();
        let (actions, arms, dispatchers, files) = (
            count(actions, "action"),
            count(arms, "arm"),
            count(dispatchers, "dispatcher"),
            count(files, "file"),
        );
        format!(
            "{findings}checked {actions} against {arms} of {dispatchers}, in {files}: {verdict}"
        )
    }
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
