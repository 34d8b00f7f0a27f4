//! The three fields of a tool that rankers read.

use serde_json::Value;

use crate::{Tool, schema};

/// The text that a tool is found by.
#[derive(Clone, Copy, Debug)]
pub struct Document<'a>(pub(super) &'a Tool);

impl<'a> Document<'a> {
    /// The tool itself.
    pub fn tool(&self) -> &'a Tool {
        self.0
    }

    /// The tool's name and title, and its capability's name.
    pub fn name(&self) -> String {
        let capability = self.0.capability().map(|(name, _)| name);
        distinct([Some(self.0.name()), self.0.action().title(), capability])
    }

    /// Its capability's description if it has one, its own, and its tags.
    pub fn description(&self) -> String {
        let (action, capability) = (self.0.action(), self.0.capability().map(|(_, text)| text));
        distinct([capability, Some(action.description()), Some(&action.tags().join(" "))])
    }

    /// The names, descriptions and listed values of its parameters, at any depth.
    pub fn parameters(&self) -> String {
        let mut text = String::new();
        gather(self.0.action().input_schema(), &mut text);
        text
    }
}

/// Joins the parts with line breaks, leaving out those that are empty or repeated.
fn distinct(parts: [Option<&str>; 3]) -> String {
    let mut kept = Vec::new();
    for part in parts.into_iter().flatten() {
        kept.extend((!part.is_empty() && !kept.contains(&part)).then_some(part));
    }
    kept.join("\n")
}

/// Appends the names, descriptions and listed values in a schema and in its subschemas.
fn gather(schema: &Value, text: &mut String) {
    let Value::Object(fields) = schema else { return };
    let names =
        schema["properties"].as_object().into_iter().flat_map(|properties| properties.keys());
    let words = names
        .map(String::as_str)
        .chain(schema["description"].as_str())
        .chain(schema::strings(fields, "enum"));
    text.extend(words.flat_map(|words| [words, "\n"]));
    schema::for_each_subschema(fields, |_, child| gather(child, text));
}
