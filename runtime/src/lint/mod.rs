//! What a provider would refuse, and what makes a model choose badly.

mod quality;

use std::fmt;

use serde::Serialize;

use crate::export::{Purpose, fit_catalog};
use crate::provider::rules::Refusal;
use crate::{Action, Catalog, ExportOptions};

/// One thing that [`Catalog::lint`] found. It displays as a line.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Finding {
    tool: String,
    rule: &'static str,
    level: Level,
    message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Level {
    Error,
    Warning,
}

impl Finding {
    fn new(tool: &str, rule: &'static str, level: Level, message: String) -> Finding {
        Finding { tool: tool.to_owned(), rule, level, message }
    }

    /// The tool's name. It is empty for a finding about the whole list.
    pub fn tool(&self) -> &str {
        &self.tool
    }

    /// `refused`, `unconfirmed`, `no-description`, `unknown-required`, `bad-default` or `near-identical`.
    pub fn rule(&self) -> &str {
        self.rule
    }

    /// Whether it is surely a fault. If not, it is a warning.
    pub fn is_error(&self) -> bool {
        self.level == Level::Error
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if !self.tool.is_empty() {
            write!(formatter, "`{}`: ", self.tool)?;
        }
        formatter.write_str(&self.message)
    }
}

impl Catalog {
    /// What makes a model choose badly, and what each of the formats would refuse of the tools as
    /// they stand. The findings are sorted by tool.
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
        for options in formats.into_iter().map(Into::into) {
            match fit_catalog(self, &options, Purpose::Lint) {
                Ok(fitted) => findings.extend(fitted.objections.iter().filter_map(|objection| {
                    let (rule, level) = if objection.refusal? == Refusal::Known {
                        ("refused", Level::Error)
                    } else {
                        ("unconfirmed", Level::Warning)
                    };
                    Some(Finding::new(
                        objection.tool,
                        rule,
                        level,
                        objection.message(options.format),
                    ))
                })),
                Err(error) => {
                    findings.push(Finding::new("", "refused", Level::Error, error.to_string()))
                }
            }
        }
        findings.sort_by(|a, b| a.tool.cmp(&b.tool));
        findings
    }
}

impl Action {
    /// Roughly how many tokens its definition costs in each request: one for four characters of
    /// ASCII, and one for each other character.
    pub fn estimated_tokens(&self) -> usize {
        let text = serde_json::json!(self.schema()).to_string();
        text.chars()
            .map(|letter| if letter.is_ascii() { 1_usize } else { 4 })
            .sum::<usize>()
            .div_ceil(4)
    }
}
