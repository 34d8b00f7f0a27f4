//! The command's JSON report, as far as the tests read it.

use std::collections::BTreeSet;
use std::fmt;

use serde::Deserialize;
use tempfile::TempDir;

use crate::output;

#[derive(Deserialize)]
pub struct Report {
    pub dispatchers: Vec<Dispatcher>,
    pub findings: Vec<Finding>,
    pub checked: Checked,
    pub coverage: Coverage,
}

#[derive(Deserialize)]
pub struct Dispatcher {
    pub function: String,
    pub actions: Vec<Action>,
}

#[derive(Deserialize)]
pub struct Action {
    pub name: String,
    #[serde(default)]
    pub aliases: Vec<String>,
    #[serde(default)]
    pub open: bool,
    #[serde(default)]
    pub params: Vec<Param>,
}

#[derive(Deserialize)]
pub struct Param {
    pub name: String,
    #[serde(default)]
    pub aliases: Vec<String>,
}

#[derive(Deserialize)]
pub struct Finding {
    pub rule: String,
    pub level: String,
    pub action: Option<String>,
    pub param: Option<String>,
    pub file: String,
    pub line: usize,
    pub message: String,
}

#[derive(Deserialize)]
pub struct Checked {
    pub actions: usize,
}

#[derive(Deserialize)]
pub struct Coverage {
    pub params: Tally,
    pub results: Tally,
}

#[derive(Deserialize)]
pub struct Tally {
    pub proven: usize,
}

impl Report {
    pub fn actions(&self) -> impl Iterator<Item = &Action> {
        self.dispatchers.iter().flat_map(|dispatcher| &dispatcher.actions)
    }

    pub fn errors(&self) -> BTreeSet<Fault> {
        let errors = self.findings.iter().filter(|finding| finding.level == "error");
        errors.map(Finding::fault).collect()
    }
}

impl Finding {
    pub fn fault(&self) -> Fault {
        Fault::new(&self.rule, self.action.as_deref(), self.param.as_deref())
    }
}

/// What a finding claims, apart from its place and its words.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fault {
    pub rule: String,
    pub action: Option<String>,
    pub param: Option<String>,
}

impl Fault {
    pub fn new(rule: &str, action: Option<&str>, param: Option<&str>) -> Fault {
        let (action, param) = (action.map(str::to_owned), param.map(str::to_owned));
        Fault { rule: rule.to_owned(), action, param }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.rule)?;
        self.action.iter().chain(&self.param).try_for_each(|name| write!(formatter, " `{name}`"))
    }
}

/// Why there is no report.
pub enum Failure {
    /// The command said why it cannot check, and exited with 2.
    CannotCheck(String),
    /// The command crashed, or its output and its exit status do not agree.
    Broken(String),
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Failure::CannotCheck(why) => write!(formatter, "cannot check: {}", why.trim()),
            Failure::Broken(why) => write!(formatter, "broken: {}", why.trim()),
        }
    }
}

/// Runs the command in `folder`, and reads its report.
pub fn of(folder: &TempDir, arguments: &[&str]) -> Result<Report, Failure> {
    let output = output(folder, &[arguments, &["--format", "json"]].concat());
    let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
    let status = match output.status.code() {
        _ if stderr.contains("panicked at") => return Err(Failure::Broken(stderr)),
        Some(status @ (0 | 1)) => status,
        Some(2) => return Err(Failure::CannotCheck(stderr)),
        _ => return Err(Failure::Broken(format!("{}: {stderr}", output.status))),
    };
    let report: Report = serde_json::from_slice(&output.stdout)
        .map_err(|error| Failure::Broken(format!("the report does not parse: {error}")))?;
    let errors = report.errors().len();
    if status != i32::from(errors > 0) {
        return Err(Failure::Broken(format!("it exited with {status} on {errors} errors")));
    }
    Ok(report)
}
