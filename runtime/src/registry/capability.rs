//! [`Capability`], a tool's schema with its own text for search.

use serde::{Deserialize, Serialize};

use super::Tool;
use crate::ToolSchema;

/// A tool's schema, with a name and a description that search finds it by.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Capability {
    name: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    description: String,
    #[serde(default = "unnamed")]
    tool_schema: ToolSchema,
}

fn unnamed() -> ToolSchema {
    ToolSchema::new("", "", crate::tool_schema::no_parameters())
}

impl Capability {
    /// Makes a capability. If the schema's name is empty, the tool takes `name`.
    pub fn new(
        name: impl Into<String>,
        description: impl Into<String>,
        tool_schema: ToolSchema,
    ) -> Capability {
        Capability { name: name.into(), description: description.into(), tool_schema }
    }

    /// The capability's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The text that search matches requests against.
    pub fn description(&self) -> &str {
        &self.description
    }

    /// What a model is told once the capability is found.
    pub fn tool_schema(&self) -> &ToolSchema {
        &self.tool_schema
    }
}

impl From<Capability> for Tool {
    fn from(Capability { name, description, mut tool_schema }: Capability) -> Tool {
        if tool_schema.name.is_empty() {
            tool_schema.name.clone_from(&name);
        }
        Tool::from(tool_schema).edit(|tool| tool.capability = Some((name, description)))
    }
}
