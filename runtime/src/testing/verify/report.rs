//! The [`Report`] of a verification.

use std::fmt;

use serde::Serialize;
use serde_json::Value;

/// What a verification found, and what it could not check. It serializes as
/// `crewmaster verify --format json` prints it.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[must_use]
pub struct Report {
    pub(super) findings: Vec<Finding>,
    pub(super) checked: Vec<String>,
    pub(super) unchecked: Vec<Note>,
    pub(super) skipped: Vec<Note>,
    pub(super) calls: usize,
    seed: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub(super) struct Note {
    tool: String,
    reason: String,
}

/// One way in which a tool contradicts its own description.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    pub(super) rule: &'static str,
    pub(super) level: Level,
    pub(super) tool: String,
    pub(super) param: Option<String>,
    pub(super) message: String,
    pub(super) arguments: Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Level {
    Error,
    Warning,
}

impl Note {
    pub fn new(tool: &str, reason: impl Into<String>) -> Note {
        Note { tool: tool.to_owned(), reason: reason.into() }
    }

    fn pair(&self) -> (&str, &str) {
        (&self.tool, &self.reason)
    }
}

impl Report {
    pub(super) fn new(seed: u64) -> Report {
        Report { seed, ..Report::default() }
    }

    /// The findings, in the order of the tools.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// The tools for which a call succeeded, or a fault was found.
    pub fn checked(&self) -> &[String] {
        &self.checked
    }

    /// Each tool that could not be checked, in whole or in part, with the reason.
    pub fn unchecked(&self) -> impl ExactSizeIterator<Item = (&str, &str)> {
        self.unchecked.iter().map(Note::pair)
    }

    /// Each tool that was not called, with the reason.
    pub fn skipped(&self) -> impl ExactSizeIterator<Item = (&str, &str)> {
        self.skipped.iter().map(Note::pair)
    }

    /// How many calls were made.
    pub fn calls(&self) -> usize {
        self.calls
    }

    /// Fails a test unless the report is clean.
    ///
    /// # Panics
    ///
    /// Panics if any finding is an error, or if no tool at all was checked.
    #[track_caller]
    pub fn assert_ok(&self) {
        assert!(!self.findings.iter().any(Finding::is_error), "tools break their word:\n{self}");
        assert!(!self.checked.is_empty(), "no tool was checked:\n{self}");
    }
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        for finding in &self.findings {
            let level = if finding.is_error() { "error" } else { "warning" };
            writeln!(formatter, "{level}[{}]: {finding}", finding.rule)?;
        }
        for (label, notes) in [("unchecked", &self.unchecked), ("skipped", &self.skipped)] {
            for Note { tool, reason } in notes {
                writeln!(formatter, "{label}: `{tool}`: {reason}")?;
            }
        }
        write!(formatter, "checked: tools {}, calls {}", self.checked.len(), self.calls)
    }
}

impl Finding {
    /// The rule's name: `orphan-action`, `param-values`, `param-bounds`, `param-required`,
    /// `result-shape` or `crash`.
    pub fn rule(&self) -> &str {
        self.rule
    }

    /// Whether this is certainly a fault. If not, it is a warning.
    pub fn is_error(&self) -> bool {
        self.level == Level::Error
    }

    /// The tool's name.
    pub fn tool(&self) -> &str {
        &self.tool
    }

    /// The parameter that is to blame, if one is. A nested one is written `filter.kind`.
    pub fn param(&self) -> Option<&str> {
        self.param.as_deref()
    }

    /// The arguments of a call that shows the fault.
    pub fn arguments(&self) -> &Value {
        &self.arguments
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let arguments = super::wording::brief(&self.arguments.to_string());
        write!(formatter, "`{}`: {}; called with {arguments}", self.tool, self.message)
    }
}
