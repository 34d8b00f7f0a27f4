//! [`ToolSchema`]: the name, description and input schema of a tool.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::schema;

/// What a model is told about a tool.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolSchema {
    pub(crate) name: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(crate) description: String,
    #[serde(default = "no_parameters", deserialize_with = "schema::deserialize_sorted")]
    pub(crate) input_schema: Value,
}

impl ToolSchema {
    /// Describes a tool by hand. `input_schema` is the JSON Schema of its arguments.
    pub fn new(
        name: impl Into<String>,
        description: impl Into<String>,
        input_schema: Value,
    ) -> ToolSchema {
        let input_schema = schema::sorted(input_schema);
        ToolSchema { name: name.into(), description: description.into(), input_schema }
    }

    /// The name that a model calls the tool by.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What the tool does, and when to use it.
    pub fn description(&self) -> &str {
        &self.description
    }

    /// The JSON Schema of the arguments.
    pub fn input_schema(&self) -> &Value {
        &self.input_schema
    }
}

/// The input schema of a tool that takes no arguments.
pub(crate) fn no_parameters() -> Value {
    json!({"properties": {}, "type": "object"})
}
