//! One entry of a list, in any provider's form.

use std::collections::HashMap;

use super::schemas;
use crate::guess::lists::{DESCRIPTION_KEYS, SCHEMA_KEYS, WRAPPER_KEYS, is_a_name};
use crate::guess::normalised;
use crate::ir::{Expr, Kind};
use crate::resolve::FunctionId;
use crate::shape::Partial;
use crate::source::Span;

pub struct Tool<'a> {
    pub name: String,
    /// The description, or `None` if it cannot be read.
    pub description: Option<String>,
    pub schema: Partial,
    /// The schema of the result, or `Null` if the entry has none.
    pub output_schema: Partial,
    pub title: Option<String>,
    pub read_only: Option<bool>,
    pub destructive: Option<bool>,
    pub idempotent: Option<bool>,
    pub open_world: Option<bool>,
    pub at: Span,
    /// The function and the expression that define the tool, if it is defined in the source.
    pub definition: Option<(FunctionId, &'a Expr)>,
}

impl<'a> Tool<'a> {
    /// Reads a definition, however its fields are spelled.
    pub fn from_json(value: &Partial) -> Option<Tool<'a>> {
        let definition =
            field(value, WRAPPER_KEYS).filter(|inner| inner.fields().is_some()).unwrap_or(value);
        // A `name` with spaces is a title, and the `id` is then what a call gives.
        let mut names =
            ["name", "id"].into_iter().map_while(|key| field(definition, &[key])?.text());
        let name = names.find(|name| is_a_name(name))?.to_owned();
        let description = field(definition, DESCRIPTION_KEYS);
        let hints = field(definition, &["annotations"]).unwrap_or(&Partial::Null);
        let hint = |names: &[&str]| field(hints, names).or(field(definition, names))?.flag();
        let title = |holder| Some(field(holder, &["title"])?.text()?.to_owned());
        Some(Tool {
            name,
            description: match description {
                None | Some(Partial::Null) => (!definition.is_open()).then(String::new),
                Some(text) => text.text().map(str::to_owned),
            },
            schema: schema_of(
                definition,
                description.is_some(),
                value["type"].text() == Some("function"),
            )?,
            output_schema: field(definition, &["outputschema"])
                .filter(|schema| schema.fields().is_some())
                .map_or(Partial::Null, Partial::clone),
            title: title(definition).or_else(|| title(hints)),
            read_only: hint(&["readonlyhint", "readonly"]),
            destructive: hint(&["destructivehint", "destructive"]),
            idempotent: hint(&["idempotenthint", "idempotent"]),
            open_world: hint(&["openworldhint", "openworld"]),
            at: Span::default(),
            definition: None,
        })
    }

    /// An entry for a tool that describes itself, or that a macro makes. `None` if the schema is in
    /// no form that a list may have.
    pub fn from_parts(name: &str, description: Partial, schema: Partial) -> Option<Tool<'a>> {
        Tool::from_json(&Partial::object([
            ("name", name.into()),
            ("description", description),
            ("schema", schema),
        ]))
    }

    /// The names of the tool's parameters, as far as they are known.
    pub fn parameters(&self) -> impl Iterator<Item = &String> {
        self.schema["properties"].fields().into_iter().flat_map(|properties| properties.keys())
    }

    /// Where each property in the tool's definition is first written.
    pub fn places(&self) -> HashMap<&'a str, Span> {
        let mut places = HashMap::new();
        self.definition.iter().for_each(|(_, definition)| {
            definition.walk(&mut |expr| {
                let Kind::Map(entries) = &expr.kind else { return };
                for (key, _) in entries.iter().filter(|(_, value)| value.text().is_none()) {
                    key.text()
                        .into_iter()
                        .for_each(|text| _ = places.entry(text).or_insert(key.at));
                }
            });
        });
        places
    }
}

/// The input schema of a definition. `None` if the record is no tool: a job or a rule may have a
/// name and a description too.
fn schema_of(definition: &Partial, is_described: bool, is_a_function: bool) -> Option<Partial> {
    let params = || {
        field(definition, &["params"])
            .filter(|params| params.fields().is_none_or(|fields| !fields.is_empty()))
    };
    // Prefer a value that is an object: a builder may be given a handler where others take the
    // schema, and the schema in a later step.
    let mut schemas = SCHEMA_KEYS.iter().filter_map(|key| field(definition, &[key]));
    let written = (schemas.find(|schema| schema.fields().is_some()))
        .or_else(|| field(definition, SCHEMA_KEYS))
        .or_else(params)
        .map(|schema| field(schema, &["json"]).unwrap_or(schema));
    Some(match written {
        Some(Partial::Text(json)) => {
            Partial::from(&serde_json::from_str::<serde_json::Value>(json).ok()?)
        }
        Some(schema @ Partial::Object { .. })
            if is_described || schema["type"].text() == Some("object") =>
        {
            schemas::from_map(schema)
        }
        Some(Partial::List(records)) if is_described => {
            schemas::from_records(records, field(definition, &["required"])).unwrap_or_default()
        }
        Some(Partial::Unknown | Partial::Perhaps(_)) if is_described => Partial::Unknown,
        None if is_a_function && definition.is_open() => Partial::Unknown,
        Some(Partial::Null) | None if is_a_function => Partial::Null,
        _ => return None,
    })
}

/// The first field among `names` that the object has. Keys are normalised, so `input_schema` and
/// `inputSchema` are both `inputschema`.
pub(super) fn field<'v>(object: &'v Partial, names: &[&str]) -> Option<&'v Partial> {
    let fields: Vec<_> =
        object.fields()?.iter().map(|(key, value)| (normalised(key), value)).collect();
    names
        .iter()
        .find_map(|name| fields.iter().find(|(key, _)| key == name))
        .map(|&(_, value)| value)
}
