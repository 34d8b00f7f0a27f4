//! Extracts the arguments that a client repeats in `Mcp-Param-*` headers.
//!
//! rmcp checks those headers against the arguments. So although the other arguments are taken out
//! of a message before rmcp sees it, these have to stay in.

use std::collections::HashMap;

use serde_json::Value;
use serde_json::value::RawValue;

use crate::schema::Object;

/// The arguments that the schema marks with `x-mcp-header`, at any depth.
pub(super) fn mirrored(schema: &Object, arguments: &str) -> Object {
    let marked: Vec<_> = properties(schema).filter(|(_, property)| has_mark(property)).collect();
    if marked.is_empty() {
        return Object::new();
    }
    let given: HashMap<String, &RawValue> = serde_json::from_str(arguments).unwrap_or_default();
    let read = |(name, property): (&String, &Object)| {
        let text = given.get(name)?.get();
        let value = match text.as_bytes().first()? {
            b'{' => mirrored(property, text).into(),
            b'[' => return None,
            _ => serde_json::from_str(text).ok()?,
        };
        Some((name.clone(), value))
    };
    marked.into_iter().filter_map(read).collect()
}

fn properties(schema: &Object) -> impl Iterator<Item = (&String, &Object)> {
    let all = schema.get("properties").and_then(Value::as_object).into_iter().flatten();
    all.filter_map(|(name, property)| Some((name, property.as_object()?)))
}

fn has_mark(schema: &Object) -> bool {
    schema.contains_key("x-mcp-header") || properties(schema).any(|(_, inner)| has_mark(inner))
}
