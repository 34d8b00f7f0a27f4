//! Parameters that are written in some form of the program's own, and made a schema when the list is sent.

use serde_json::{Map, Value, json};

use super::{UNKNOWN, field, plain, text};
use crate::ir::{Expr, Kind};
use crate::resolve::{FunctionId, JSON_TYPES, Program};
use crate::shape::{Partial, Shapes, Side};

/// A schema, or only the map of its properties.
pub(super) fn from_map(written: &Value) -> Value {
    let fields = || written.as_object().into_iter().flatten();
    let is_a_property =
        |value: &Value| value == UNKNOWN || value.get("type").is_some_and(|ty| !ty.is_object());
    let has_properties = written.get("properties").is_some() || written["type"].is_string();
    if has_properties || !fields().any(|(_, value)| value.is_object() && is_a_property(value)) {
        return written.clone();
    }
    json!({"type": "object", "properties": written, "required": UNKNOWN})
}

/// A record for each parameter. The tool may say which are required, instead of each record.
pub(super) fn from_records(records: &[Value], required: Option<&Value>) -> Option<Value> {
    let (mut properties, mut flagged) = (Map::new(), Some(Vec::new()));
    for record in records {
        let name = text(field(record, &["name"])?)?;
        match field(record, &["required", "isrequired"]).and_then(Value::as_bool) {
            Some(true) => flagged.iter_mut().for_each(|names| names.push(name.clone())),
            Some(false) => {}
            None => flagged = None,
        }
        properties.insert(name, property(record.as_object()?));
    }
    let required = required.cloned().or(flagged.map(Value::from));
    Some(object(properties.into(), required.unwrap_or(UNKNOWN.into())))
}

fn property(record: &Map<String, Value>) -> Value {
    let mut property = Map::new();
    for (key, value) in record.iter().filter(|(_, value)| !value.is_null()) {
        let (key, word) = (plain(key), value.as_str().unwrap_or_default().to_lowercase());
        let (keyword, value) = match key.as_str() {
            "name" | "required" | "isrequired" => continue,
            "description" => ("description", value.clone()),
            "enum" | "enumvalues" if *value == json!([]) => continue,
            "enum" | "enumvalues" => ("enum", value.clone()),
            _ if (key.contains("type") || matches!(key.as_str(), "kind" | "ty"))
                && !key.contains("item")
                && JSON_TYPES.contains(&word.as_str()) =>
            {
                ("type", word.into())
            }
            // Only the program knows what it makes of any other field.
            _ => (UNKNOWN, UNKNOWN.into()),
        };
        property.insert(keyword.to_owned(), value);
    }
    property.into()
}

pub(super) fn object(properties: Value, required: Value) -> Value {
    let mut schema = json!({"type": "object"});
    if !properties.is_null() {
        schema["properties"] = properties;
    }
    if required != json!([]) {
        schema["required"] = required;
    }
    schema
}

/// For `schema_for!(Args)` and `schema_for_type::<Args>()`.
pub(super) fn derived_schema<'a>(
    program: &Program<'a>,
    call: &'a Expr,
    within: FunctionId,
) -> Option<Value> {
    let ty = match (&call.kind, call.call()?) {
        (Kind::Macro { .. }, ("schema_for", [ty])) => ty.path()?,
        (Kind::Call { callee, .. }, (name, [])) if name.contains("schema") => {
            callee.path()?.arguments.first()?
        }
        _ => return None,
    };
    let shape = Shapes::new(program).of_type(ty, program.place(within, ty.at), Side::Schema);
    shape.object().map(|_| marked(&shape.to_schema()))
}

pub(super) fn marked(schema: &Partial) -> Value {
    match schema {
        Partial::List(items) => items.iter().map(marked).collect(),
        Partial::Object { fields, is_open } => {
            let known = fields.iter().map(|(key, value)| (key.as_str(), marked(value)));
            known.chain(is_open.then(|| (UNKNOWN, UNKNOWN.into()))).collect()
        }
        _ => schema.exact().unwrap_or(UNKNOWN.into()),
    }
}
