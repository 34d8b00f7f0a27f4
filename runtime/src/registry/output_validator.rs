//! Checks results against a tool's output schema.

use jsonschema::Validator;
use serde_json::Value;

use super::Tool;

/// A tool's output schema, compiled on first use.
#[derive(Clone, Copy)]
pub(crate) struct OutputValidator<'a>(&'a Validator);

impl OutputValidator<'_> {
    /// `None` if the tool has no output schema, or one that cannot be compiled.
    pub fn of(tool: &Tool) -> Option<OutputValidator<'_>> {
        let compile = || jsonschema::options().offline().build(tool.action().output_schema()?).ok();
        tool.0
            .output_validator
            .get_or_init(|| compile().map(Into::into))
            .as_deref()
            .map(OutputValidator)
    }

    pub fn admits(&self, value: &Value) -> bool {
        self.0.is_valid(value)
    }

    /// The value that a text result stands for: the text itself if the schema allows a string, and
    /// otherwise the JSON in it.
    pub fn reading_of(&self, text: &str) -> Value {
        let string = Value::from(text);
        if self.admits(&string) { string } else { serde_json::from_str(text).unwrap_or(string) }
    }
}
