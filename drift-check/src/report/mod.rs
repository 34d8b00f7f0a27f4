//! The report of a check. It owns all its data, so it outlives the program that was analysed.

mod baseline;
mod cargo;
mod explain;
mod github;
mod human;
mod inventory;
mod misspellings;
mod sarif;
mod summary;

use std::fmt;
use std::path::PathBuf;

use annotate_snippets::Renderer;
use serde::{Serialize, Serializer};

use self::baseline::Comparison;
use self::cargo::Package;
use self::explain::{Evidence, Step};
use self::human::Snippets;
pub use self::human::printable;
use self::inventory::DispatcherEntry;
use self::summary::Totals;
use crate::contracts::Wiring;
use crate::edits::Edit;
use crate::source::Span;
use crate::spelling::{Change, Editor};
use crate::verdict::{self, Coverage, Level, Misspelling, Outcome};
use crate::workspace::Setting;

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
    #[serde(skip_serializing_if = "Option::is_none")]
    baseline: Option<Comparison>,
    /// How many findings were in paths that the settings exclude.
    #[serde(skip)]
    excluded: usize,
    #[serde(skip)]
    root: PathBuf,
    #[serde(skip)]
    cargo_root: PathBuf,
    #[serde(skip)]
    packages: Vec<Package>,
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
    #[serde(skip_serializing_if = "Evidence::is_hidden")]
    steps: Evidence<Step>,
    #[serde(skip)]
    snippets: Snippets,
    /// Whether the finding is about the whole run, and so is shown first.
    #[serde(skip)]
    is_first: bool,
    #[serde(skip)]
    action_at: Option<Span>,
    #[serde(skip)]
    misspelling: Option<Misspelling>,
    #[serde(skip)]
    fix: Option<Fix>,
    /// The index of the package that the finding is in.
    #[serde(skip)]
    package: usize,
    /// The finding's entry in a baseline. `None` for "nothing was compared", which no baseline may
    /// hide.
    #[serde(skip)]
    entry: Option<baseline::Entry>,
}

/// The changes that mend a finding, and their edits when they are made on their own.
#[derive(Clone, Debug)]
struct Fix {
    changes: Vec<Change>,
    edits: Vec<Edit>,
    is_safe: bool,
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
    fn new(wiring: &Wiring, Span { file, start, end, .. }: Span) -> Location {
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
    pub(crate) fn new(wiring: &Wiring, files: Vec<String>, outcome: Outcome) -> Report {
        let dispatchers = DispatcherEntry::list(wiring);
        let (workspace, sources) = (wiring.program.workspace, wiring.program.sources);
        let mut editor = Editor::new(sources);
        let findings = outcome.findings.into_iter();
        let mut findings: Vec<_> =
            findings.filter_map(|finding| Finding::new(wiring, &mut editor, finding)).collect();
        findings.sort_by(|a, b| a.order().cmp(&b.order()));
        // A module that two crates declare is checked twice, so its findings come twice.
        findings.dedup_by(|a, b| a.order() == b.order());
        let all = findings.len();
        findings.retain(|finding| {
            let files =
                [Some(finding.snippets.primary.at), finding.action_at].into_iter().flatten();
            finding.is_first
                || !files.map(|at| sources.file(at.file)).any(|it| workspace.leaves_out(&it.path))
        });
        Report {
            excluded: all - findings.len(),
            checked: Totals::new(wiring, files.len(), &dispatchers),
            coverage: outcome.coverage,
            dispatchers,
            findings,
            files,
            baseline: None,
            root: workspace.root.clone(),
            cargo_root: workspace.cargo_root.clone(),
            packages: workspace.packages.iter().map(Package::new).collect(),
        }
    }

    /// Makes the text and the JSON include the evidence, for `--explain`.
    pub(crate) fn explain(&mut self) {
        self.dispatchers.iter_mut().for_each(|dispatcher| dispatcher.reasons.show());
        self.findings.iter_mut().for_each(|finding| finding.steps.show());
    }

    /// Errors and warnings, in the order of their places. A misspelt name gives two, which the text
    /// shows as one.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// Whether any finding is an error.
    pub fn has_drift(&self) -> bool {
        self.findings.iter().any(Finding::is_error)
    }

    pub(crate) fn text(&self, in_colour: bool) -> String {
        let renderer = if in_colour { Renderer::styled() } else { Renderer::plain() };
        let mut text = String::new();
        let findings = misspellings::joined(&self.findings);
        for finding in &findings {
            text += &human::render(finding, &renderer);
            text += "\n\n";
            text += &finding.steps.text("steps");
        }
        for dispatcher in &self.dispatchers {
            text += &dispatcher.explanation();
            // If nothing is described, the list of dispatchers is all that there is to show.
            if self.checked.actions == 0 {
                text += &format!("{dispatcher}\n");
            }
        }
        text + &self.summary(&findings)
    }

    /// The finding's path from the current folder, which in CI is the root of the repository, as
    /// those services expect.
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
    /// Builds a finding at the level that the settings give its rule. `None` if they allow the
    /// rule.
    fn new(
        wiring: &Wiring,
        editor: &mut Editor,
        verdict::Finding { rule, level, statement }: verdict::Finding,
    ) -> Option<Finding> {
        let (workspace, file) =
            (wiring.program.workspace, wiring.program.sources.file(statement.at.file));
        let settings = workspace.settings_for(&file.path);
        let is_error = match settings.iter().find_map(|settings| settings.levels.get(&rule)) {
            Some(Setting::Allow) => return None,
            Some(&setting) => setting == Setting::Deny,
            None => level == Level::Error,
        };
        let package = workspace.package_around(&file.path);
        let entry = baseline::Entry {
            package: workspace.packages[package].name.clone(),
            action: statement.action.clone(),
            param: statement.param.clone(),
            rule: rule.id().to_owned(),
            level,
            values: statement.values.iter().cloned().collect(),
            message: statement.message.clone(),
        };
        let step = |(at, message)| Step { location: Location::new(wiring, at), message };
        Some(Finding {
            snippets: Snippets::new(&statement, wiring.program.sources),
            fix: statement.fix.and_then(|verdict::Fix { changes, is_safe }| {
                Some(Fix { edits: editor.edits(&changes)?, changes, is_safe })
            }),
            package,
            entry: (!statement.is_first).then_some(entry),
            rule: rule.id(),
            is_error,
            action: statement.action,
            param: statement.param,
            location: Location::new(wiring, statement.at),
            message: statement.message,
            help: statement.help,
            steps: statement.steps.into_iter().map(step).collect(),
            is_first: statement.is_first,
            action_at: statement.action_at,
            misspelling: statement.misspelling,
        })
    }

    /// The rule, the action and the parameter, for a finding about a parameter.
    pub(crate) fn parameter(&self) -> Option<(&str, Span, &str)> {
        Some((self.rule, self.action_at?, self.param.as_deref()?))
    }

    /// The changes that `fix` makes for this finding.
    pub(crate) fn safe_changes(&self) -> &[Change] {
        self.fix.as_ref().filter(|fix| fix.is_safe).map_or(&[], |fix| &fix.changes)
    }

    fn order(&self) -> (bool, &Location, &str) {
        (!self.is_first, &self.location, &self.message)
    }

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
