//! The catalog in a model provider's own format.

mod budgets;
mod clients;
mod fit;
mod patterns;
mod rewrite;
mod tools;

use std::collections::HashMap;
use std::fmt;

use serde::{Serialize, Serializer};
use serde_json::Value;

use self::tools::Remedy;
pub(crate) use self::tools::{Purpose, fit_catalog};
use crate::provider::rules::Refusal;
use crate::{Catalog, Error, Format, schema};

/// A [`Format`], and how to use it. A bare `Format` converts to one.
///
/// ```
/// use crewmaster::Format;
///
/// let strict = Format::OpenAi.strict();
/// let searched = Format::Anthropic.deferred(["ping"]);
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct ExportOptions {
    pub(crate) format: Format,
    pub(crate) is_strict: bool,
    /// If tools are deferred, those that are not.
    pub(crate) visible: Option<Vec<String>>,
    pub(crate) server_name: Option<String>,
}

impl From<Format> for ExportOptions {
    fn from(format: Format) -> ExportOptions {
        ExportOptions { format, is_strict: false, visible: None, server_name: None }
    }
}

impl ExportOptions {
    /// Has the provider hold the model to each schema. It changes nothing in a format that has no
    /// [strict mode](Format::has_strict_mode).
    #[must_use]
    pub fn strict(self) -> ExportOptions {
        ExportOptions { is_strict: self.format.has_strict_mode(), ..self }
    }

    /// Hides all but the named tools until the model searches for them, and adds the provider's
    /// search tool. Only Anthropic and Responses can; for another format the export fails.
    #[must_use]
    pub fn deferred<S: Into<String>>(self, visible: impl IntoIterator<Item = S>) -> ExportOptions {
        ExportOptions { visible: Some(visible.into_iter().map(Into::into).collect()), ..self }
    }

    /// The name that users give the MCP server. Clients put it before each tool's name, so
    /// [`Catalog::lint`] checks that the two fit together. It changes no export, and no other format.
    #[must_use]
    pub fn server_name(self, name: impl Into<String>) -> ExportOptions {
        ExportOptions { server_name: Some(name.into()), ..self }
    }
}

impl Format {
    /// This format in [strict mode](ExportOptions::strict).
    #[must_use]
    pub fn strict(self) -> ExportOptions {
        ExportOptions::from(self).strict()
    }

    /// This format with all but the named tools [deferred](ExportOptions::deferred).
    #[must_use]
    pub fn deferred<S: Into<String>>(self, visible: impl IntoIterator<Item = S>) -> ExportOptions {
        ExportOptions::from(self).deferred(visible)
    }
}

/// A list of tools in one [`Format`]. It serializes as that provider's `tools` value.
#[derive(Clone, Debug, PartialEq)]
pub struct Export {
    value: Value,
    losses: Vec<Loss>,
    catalog_names: HashMap<String, String>,
}

impl Export {
    /// The provider's `tools` value.
    pub fn value(&self) -> &Value {
        &self.value
    }

    /// The provider's `tools` value, to keep.
    pub fn into_value(self) -> Value {
        self.value
    }

    /// What the format could not say as the catalog does, and what the provider may yet refuse.
    pub fn losses(&self) -> &[Loss] {
        &self.losses
    }

    /// The catalog's name for a tool of this export, whose name may have been respelled.
    pub fn catalog_name(&self, exported: &str) -> Option<&str> {
        self.catalog_names.get(exported).map(String::as_str)
    }
}

impl Serialize for Export {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.value.serialize(serializer)
    }
}

/// One thing that an export had to change. It displays as a line that names the tool and the place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Loss {
    tool: String,
    message: String,
}

impl Loss {
    /// The tool's name in the catalog.
    pub fn tool(&self) -> &str {
        &self.tool
    }
}

impl fmt::Display for Loss {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "`{}`: {}", self.tool, self.message)
    }
}

impl Catalog {
    /// The tools, as the provider accepts them.
    ///
    /// What the format cannot say moves into a description, and is listed as a [loss](Export::losses).
    ///
    /// # Errors
    ///
    /// If a tool cannot be expressed at all, or the list breaks a limit. The error has a line for
    /// each fault, with the tool and the place.
    pub fn export(&self, options: impl Into<ExportOptions>) -> Result<Export, Error> {
        let options = options.into();
        let fitted = fit_catalog(self, &options, Purpose::Export)?;
        let (mut losses, mut faults) = (Vec::new(), Vec::new());
        for objection in &fitted.objections {
            let loss = Loss {
                tool: objection.tool.to_owned(),
                message: objection.message(options.format),
            };
            match (&objection.remedy, objection.refusal) {
                (Remedy::None, Some(Refusal::Known)) if loss.tool.is_empty() => {
                    faults.push(loss.message)
                }
                (Remedy::None, Some(Refusal::Known)) => faults.push(loss.to_string()),
                (Remedy::Respelling, _) | (Remedy::None, Some(Refusal::ByAClient)) => {}
                _ => losses.push(loss),
            }
        }
        Error::refuse(faults)?;
        let value = schema::sorted(
            (options.format.provider().list)(fitted.definitions, fitted.deferred > 0).into(),
        );
        Ok(Export {
            value,
            losses,
            catalog_names: fitted
                .names
                .into_iter()
                .map(|(exported, own)| (exported, own.to_owned()))
                .collect(),
        })
    }
}
