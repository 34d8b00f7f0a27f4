use jsonschema::Validator;
use serde_json::Value;

use super::Tool;

/// What a tool's output schema promises of its results.
#[derive(Clone, Copy)]
pub(crate) struct Promise<'a>(&'a Validator);

impl Promise<'_> {
    /// `None` if the tool has no output schema, or one that cannot be compiled.
    pub fn of(tool: &Tool) -> Option<Promise<'_>> {
        let compile = || jsonschema::options().offline().build(tool.action().output_schema()?).ok();
        tool.0.output_validator.get_or_init(|| compile().map(Into::into)).as_deref().map(Promise)
    }

    pub fn admits(&self, value: &Value) -> bool {
        self.0.is_valid(value)
    }

    /// What a text stands for: itself if the schema allows a string, or else the JSON in it.
    pub fn reading_of(&self, text: &str) -> Value {
        let string = Value::from(text);
        if self.admits(&string) { string } else { serde_json::from_str(text).unwrap_or(string) }
    }
}
