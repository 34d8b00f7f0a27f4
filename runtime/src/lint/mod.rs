//! Finds what a provider would refuse in a catalog, and what would make a model choose badly.

mod quality;
mod stale;

use std::collections::HashSet;
use std::fmt;

use serde::Serialize;

use crate::export::{Purpose, fit_catalog};
use crate::provider::rules::Refusal;
use crate::{Action, Catalog, ExportOptions};

/// One problem that [`Catalog::lint`] or [`Catalog::lint_text`] found. It displays as one line.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Finding {
    tool: String,
    rule: &'static str,
    level: Level,
    message: String,
    #[serde(flatten)]
    location: Option<Location>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
struct Location {
    file: String,
    line: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Level {
    Error,
    Warning,
}

impl Finding {
    fn new(tool: &str, rule: &'static str, level: Level, message: String) -> Finding {
        Finding { tool: tool.to_owned(), rule, level, message, location: None }
    }

    /// The tool's name. It is empty for a finding about the whole list, or about a text.
    pub fn tool(&self) -> &str {
        &self.tool
    }

    /// The rule's name: `refused`, `unconfirmed`, `client-limit`, `no-description`,
    /// `unknown-required`, `bad-default`, `near-identical` or `stale-text`.
    pub fn rule(&self) -> &str {
        self.rule
    }

    /// Whether this is certainly a fault. If not, it is a warning.
    pub fn is_error(&self) -> bool {
        self.level == Level::Error
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if let Some(Location { file, line }) = &self.location {
            write!(formatter, "{file}:{line}: ")?;
        }
        if !self.tool.is_empty() {
            write!(formatter, "`{}`: ", self.tool)?;
        }
        formatter.write_str(&self.message)
    }
}

impl Catalog {
    /// Checks the tools as they stand for what would make a model choose badly, and for what each
    /// of `formats` would refuse. The findings are sorted by tool.
    ///
    /// ```
    /// use crewmaster::{Catalog, Format};
    ///
    /// let catalog = Catalog::read(br#"[{"name": "files.read", "description": "Reads a file."}]"#)?;
    /// assert_eq!(catalog.lint([Format::OpenAi])[0].rule(), "refused");
    /// # Ok::<(), crewmaster::Error>(())
    /// ```
    pub fn lint<F: Into<ExportOptions>>(
        &self,
        formats: impl IntoIterator<Item = F>,
    ) -> Vec<Finding> {
        let mut findings = quality::findings(self);
        findings.extend(stale::in_descriptions(self));
        let mut client_limits = HashSet::new();
        for options in formats.into_iter().map(Into::into) {
            let objections = match fit_catalog(self, &options, Purpose::Lint) {
                Ok(fitted) => fitted.objections,
                Err(error) => {
                    findings.push(Finding::new("", "refused", Level::Error, error.to_string()));
                    continue;
                }
            };
            for objection in objections {
                let (tool, message) = (objection.tool, objection.message(options.format));
                let (rule, level) = match objection.refusal {
                    Some(Refusal::Known) => ("refused", Level::Error),
                    Some(Refusal::Unconfirmed) => ("unconfirmed", Level::Warning),
                    // Several formats can have the same client limit, which is reported only once.
                    Some(Refusal::ByAClient)
                        if client_limits.insert((tool, objection.place, objection.what)) =>
                    {
                        ("client-limit", Level::Warning)
                    }
                    _ => continue,
                };
                findings.push(Finding::new(tool, rule, level, message));
            }
        }
        findings.sort_by(|a, b| a.tool.cmp(&b.tool));
        findings
    }

    /// Finds where a README or a prompt no longer agrees with the tools, in the order of its lines.
    /// The text is read as Markdown. `file` is only the name to show in the findings.
    ///
    /// ```
    /// let catalog = crewmaster::Catalog::read(br#"[{"name": "weigh_bag"}]"#)?;
    /// let findings = catalog.lint_text("prompt.md", "First call `weigh_sack`.");
    /// assert_eq!(
    ///     findings[0].to_string(),
    ///     "prompt.md:1: the text names the tool `weigh_sack`, which does not exist",
    /// );
    /// # Ok::<(), crewmaster::Error>(())
    /// ```
    pub fn lint_text(&self, file: &str, text: &str) -> Vec<Finding> {
        let finding = |(line, what)| Finding {
            location: Some(Location { file: file.to_owned(), line }),
            ..Finding::new("", stale::RULE, Level::Warning, format!("the text {what}"))
        };
        stale::in_document(self, text).into_iter().map(finding).collect()
    }
}

impl Action {
    /// Roughly how many tokens the tool's definition costs in each request. It counts one token for
    /// four ASCII characters, and one for each other character.
    pub fn estimated_tokens(&self) -> usize {
        let text = serde_json::json!(self.schema()).to_string();
        text.chars()
            .map(|letter| if letter.is_ascii() { 1_usize } else { 4 })
            .sum::<usize>()
            .div_ceil(4)
    }
}
