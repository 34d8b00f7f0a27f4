//! The hand-written list of tools, from the source or from a saved file.

mod embedded;
mod evaluate;
mod file;
mod methods;
mod places;
mod schemas;
mod source;
mod types;

use serde_json::{Value, json};

pub use self::file::read_file;
pub use self::source::{defined_by, read_source};
pub use self::types::{result_of, tool};
use crate::ir::{Expr, Kind};
use crate::resolve::FunctionId;
use crate::source::Span;

/// Stands for a value that only a run of the program could tell. As a key, for unknown other keys.
pub const UNKNOWN: &str = "\0unknown";

pub struct Tool<'a> {
    pub name: String,
    /// `None` if it cannot be read.
    pub description: Option<String>,
    pub schema: Value,
    pub output_schema: Option<Value>,
    pub title: Option<String>,
    pub read_only: Option<bool>,
    pub destructive: Option<bool>,
    pub idempotent: Option<bool>,
    pub open_world: Option<bool>,
    pub at: Span,
    /// The function and the expression that define it, if it is in the source.
    pub definition: Option<(FunctionId, &'a Expr)>,
}

impl<'a> Tool<'a> {
    /// Reads any provider's definition of a tool, however its fields are spelled.
    fn from_json(value: &Value) -> Option<Tool<'a>> {
        let definition = field(value, &["function", "toolspec"])
            .filter(|inner| inner.is_object())
            .unwrap_or(value);
        // Where `name` is a title, `id` is what a call gives.
        let name = ["name", "id"]
            .iter()
            .map_while(|key| text(field(definition, &[key])?))
            .find(|name| !name.is_empty() && !name.contains(char::is_whitespace))?;
        let description = field(definition, &["description", "desc"]);
        let schema = field(
            definition,
            &[
                "inputschema",
                "parameters",
                "parametersjsonschema",
                "schema",
                "paramsschema",
                "parametersschema",
                "inputschemajson",
                "argumentschema",
                "argsschema",
            ],
        )
        // A job or a rule may have a name, a description and a map of `params` too.
        .or(field(definition, &["params"]).filter(|params| *params != &json!({})));
        let schema = match schema.map(|schema| field(schema, &["json"]).unwrap_or(schema)) {
            Some(Value::String(json)) if json != UNKNOWN => serde_json::from_str(json).ok()?,
            Some(schema @ Value::Object(_))
                if description.is_some() || schema["type"] == "object" =>
            {
                schemas::from_map(schema)
            }
            Some(Value::Null) | None
                if value.get("type").is_some_and(|kind| kind == "function") =>
            {
                Value::Null
            }
            Some(Value::Array(records)) if description.is_some() => {
                schemas::from_records(records, field(definition, &["required"]))
                    .unwrap_or(UNKNOWN.into())
            }
            Some(Value::String(_)) if description.is_some() => UNKNOWN.into(),
            _ => return None,
        };
        let hints = field(definition, &["annotations"]).unwrap_or(&Value::Null);
        let hint = |names: &[&str]| field(hints, names).or(field(definition, names))?.as_bool();
        Some(Tool {
            name,
            description: description
                .filter(|text| !text.is_null())
                .map_or(Some(String::new()), text),
            schema,
            output_schema: field(definition, &["outputschema"])
                .filter(|schema| schema.is_object())
                .cloned(),
            title: field(definition, &["title"])
                .and_then(text)
                .or_else(|| text(field(hints, &["title"])?)),
            read_only: hint(&["readonlyhint", "readonly"]),
            destructive: hint(&["destructivehint", "destructive"]),
            idempotent: hint(&["idempotenthint", "idempotent"]),
            open_world: hint(&["openworldhint", "openworld"]),
            at: Span::default(),
            definition: None,
        })
    }

    /// Where a property is written, or else where the tool is.
    pub fn place_of(&self, property: &str) -> Span {
        let mut place = None;
        self.definition.iter().for_each(|(_, definition)| {
            definition.walk(&mut |expr| {
                let Kind::Map(entries) = &expr.kind else { return };
                let is_property = |(key, value): &&(Expr, Expr)| {
                    key.text() == Some(property) && value.text().is_none()
                };
                place = place.or(entries.iter().find(is_property).map(|(key, _)| key.at));
            });
        });
        place.unwrap_or(self.at)
    }
}

/// The first of the fields, whether it is written `input_schema` or `inputSchema`.
fn field<'v>(object: &'v Value, names: &[&str]) -> Option<&'v Value> {
    let object = object.as_object()?;
    names
        .iter()
        .find_map(|name| object.iter().find(|(key, _)| plain(key) == *name))
        .map(|(_, value)| value)
}

fn plain(key: &str) -> String {
    key.replace('_', "").to_lowercase()
}

fn text(value: &Value) -> Option<String> {
    value.as_str().filter(|text| !text.contains(UNKNOWN)).map(str::to_owned)
}

/// Whether all of the value was read.
pub fn is_exact(value: &Value) -> bool {
    match value {
        Value::String(text) => !text.contains(UNKNOWN),
        Value::Array(items) => items.iter().all(is_exact),
        Value::Object(fields) => {
            fields.iter().all(|(key, value)| key != UNKNOWN && is_exact(value))
        }
        _ => true,
    }
}

/// The value, with its unknown parts made explicit.
pub fn partial(value: &Value) -> crate::shape::Partial {
    use crate::shape::Partial;
    match value {
        Value::String(text) if text.contains(UNKNOWN) => Partial::Unknown,
        Value::Array(items) => Partial::List(items.iter().map(partial).collect()),
        Value::Object(fields) => {
            let known = fields.iter().filter(|(key, _)| !key.contains(UNKNOWN));
            Partial::Object {
                fields: known.map(|(key, value)| (key.clone(), partial(value))).collect(),
                is_open: fields.keys().any(|key| key.contains(UNKNOWN)),
            }
        }
        _ => value.into(),
    }
}
