//! Visits the subschemas of a schema.
//!
//! This is the one place that knows which keywords hold schemas, so that a property named `title`,
//! or an object under `default`, is never mistaken for a keyword or a schema.

use serde_json::Value;

use super::Object;

fn holds_named_schemas(keyword: &str) -> bool {
    matches!(
        keyword,
        "properties" | "patternProperties" | "dependentSchemas" | "$defs" | "definitions"
    )
}

/// Whether the keyword holds one schema, or a list of them.
fn holds_schemas(keyword: &str) -> bool {
    matches!(
        keyword,
        "anyOf"
            | "oneOf"
            | "allOf"
            | "prefixItems"
            | "items"
            | "additionalItems"
            | "unevaluatedItems"
            | "contains"
            | "additionalProperties"
            | "unevaluatedProperties"
            | "propertyNames"
            | "not"
            | "if"
            | "then"
            | "else"
    )
}

/// Calls `visit` with each schema directly inside `schema`, its keyword, and its name or index
/// under that keyword.
pub(crate) fn for_each_child(
    schema: &mut Object,
    mut visit: impl FnMut(&str, Option<&str>, &mut Value),
) {
    for (keyword, value) in schema {
        match value {
            Value::Object(named) if holds_named_schemas(keyword) => {
                named.iter_mut().for_each(|(name, child)| visit(keyword, Some(name), child))
            }
            Value::Array(list) if holds_schemas(keyword) => list
                .iter_mut()
                .enumerate()
                .for_each(|(index, child)| visit(keyword, Some(&index.to_string()), child)),
            child if holds_schemas(keyword) => visit(keyword, None, child),
            _ => {}
        }
    }
}

/// Like `for_each_child`, but read-only and without the names.
pub(crate) fn for_each_subschema<'v>(schema: &'v Object, mut visit: impl FnMut(&str, &'v Value)) {
    for (keyword, value) in schema {
        match value {
            Value::Object(named) if holds_named_schemas(keyword) => {
                named.values().for_each(|child| visit(keyword, child))
            }
            Value::Array(list) if holds_schemas(keyword) => {
                list.iter().for_each(|child| visit(keyword, child))
            }
            child if holds_schemas(keyword) => visit(keyword, child),
            _ => {}
        }
    }
}

/// The path of a child as a caller would write it, such as `filter.tags[]`. `place` is the parent's
/// path, which is empty for the root.
pub(crate) fn child_place(place: &str, keyword: &str, name: Option<&str>) -> String {
    let dot = if place.is_empty() { "" } else { "." };
    match (keyword, name) {
        ("properties", Some(name)) => format!("{place}{dot}{name}"),
        ("prefixItems", Some(index)) => format!("{place}[{index}]"),
        ("items", _) => format!("{place}[]"),
        ("additionalProperties" | "patternProperties", _) => format!("{place}{dot}*"),
        ("$defs", Some(name)) => format!("$defs.{name}"),
        _ => place.to_owned(),
    }
}

/// The JSON pointer of a child.
pub(crate) fn child_pointer(pointer: &str, keyword: &str, name: Option<&str>) -> String {
    match name {
        Some(name) => format!("{pointer}/{keyword}/{}", name.replace('~', "~0").replace('/', "~1")),
        None => format!("{pointer}/{keyword}"),
    }
}
