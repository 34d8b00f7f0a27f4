//! The catalog in a model provider's own format.

mod anthropic;

use std::fmt;

use serde::{Serialize, Serializer};
use serde_json::Value;

use crate::{Catalog, Error};

/// A provider's format for tools.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// Anthropic's Messages API.
    Anthropic,
}

/// A list of tools in one [`Format`]. It serializes as that provider's `tools` value.
#[derive(Clone, Debug, PartialEq)]
pub struct Export {
    value: Value,
    losses: Vec<Loss>,
}

impl Export {
    /// The provider's `tools` value.
    pub fn value(&self) -> &Value {
        &self.value
    }

    /// What the format could not say as the catalog does.
    pub fn losses(&self) -> &[Loss] {
        &self.losses
    }
}

impl Serialize for Export {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.value.serialize(serializer)
    }
}

/// One thing that an export had to change.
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
    /// # Errors
    ///
    /// If a tool cannot be expressed in the format. The error names each such tool.
    pub fn export(&self, format: Format) -> Result<Export, Error> {
        match format {
            Format::Anthropic => anthropic::export(self),
        }
    }
}
