//! Exports the catalog in a model provider's own format.
//!
//! `tools` goes through the catalog, and `fit` through each schema, with help from `rewrite`,
//! `clients` and `budgets`. All of them record what they change or cannot change as `objections`,
//! from which an export makes its losses and errors, and lint its findings.

mod budgets;
mod clients;
mod fit;
mod fitter;
mod objections;
mod options;
mod patterns;
mod rewrite;
mod tools;

use std::collections::HashMap;
use std::fmt;

use serde::{Serialize, Serializer};
use serde_json::Value;

use self::objections::Remedy;
pub use self::options::ExportOptions;
pub(crate) use self::tools::{Purpose, fit_catalog};
use crate::provider::rules::Refusal;
use crate::{Catalog, Error, schema};

/// A list of tools in one [`Format`](crate::Format). It serializes as the provider's `tools`.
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

    /// Converts the export into the provider's `tools` value.
    pub fn into_value(self) -> Value {
        self.value
    }

    /// What the export had to drop or weaken, and what the provider may still refuse.
    pub fn losses(&self) -> &[Loss] {
        &self.losses
    }

    /// Maps a tool's exported name back to its name in the catalog. They differ if the provider
    /// forbids some character in the name.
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
    /// Exports the tools in the form that the provider accepts.
    ///
    /// A constraint that the format cannot express moves into a description, and is listed as a
    /// [loss](Export::losses).
    ///
    /// # Errors
    ///
    /// Fails if a tool cannot be expressed at all, or the list breaks a limit. The error has a line
    /// for each fault, which names the tool and the place in its schema.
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
