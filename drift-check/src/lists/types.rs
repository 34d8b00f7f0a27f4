//! Entries for tools that the frontends find: those that describe themselves, or that a macro makes.

use serde_json::{Value, json};

use super::evaluate::Evaluator;
use super::schemas::marked;
use super::{Tool, UNKNOWN};
use crate::resolve::{FunctionId, Program};
use crate::shape::Partial;

/// `None` if the schema is in no form that a list may have.
pub fn tool<'a>(name: &str, description: Partial, schema: Partial) -> Option<Tool<'a>> {
    let (description, schema) = (marked(&description), marked(&schema));
    Tool::from_json(&json!({"name": name, "description": description, "schema": schema}))
}

pub fn result_of(program: &Program, function: FunctionId) -> Partial {
    unmarked(&Evaluator::new(program).run(function, Vec::new()))
}

fn unmarked(value: &Value) -> Partial {
    match value {
        Value::String(text) if text.contains(UNKNOWN) => Partial::Unknown,
        Value::Array(items) => Partial::List(items.iter().map(unmarked).collect()),
        Value::Object(fields) => {
            let known = fields.iter().filter(|(key, _)| *key != UNKNOWN);
            let known = known.map(|(key, value)| (key.clone(), unmarked(value))).collect();
            Partial::Object { fields: known, is_open: fields.contains_key(UNKNOWN) }
        }
        _ => value.into(),
    }
}

impl Tool<'_> {
    /// The names of its parameters, as far as they are known.
    pub fn parameters(&self) -> impl Iterator<Item = &String> {
        let properties = self.schema["properties"].as_object();
        properties.into_iter().flat_map(|own| own.keys()).filter(|key| *key != UNKNOWN)
    }
}
