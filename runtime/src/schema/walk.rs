//! The one place that knows which keywords hold schemas. A property named `title`, or an object
//! under `default`, must never be taken for a keyword or a schema.

use serde_json::Value;

use super::Object;

/// Calls `visit` with each schema directly inside `schema`, its keyword, and its name or index
/// under that keyword.
pub(crate) fn for_each_child(
    schema: &mut Object,
    mut visit: impl FnMut(&str, Option<&str>, &mut Value),
) {
    for (keyword, value) in schema {
        match (keyword.as_str(), value) {
            (
                "properties" | "patternProperties" | "dependentSchemas" | "$defs" | "definitions",
                Value::Object(named),
            ) => {
                named.iter_mut().for_each(|(name, child)| visit(keyword, Some(name), child));
            }
            ("anyOf" | "oneOf" | "allOf" | "prefixItems" | "items", Value::Array(list)) => {
                for (index, child) in list.iter_mut().enumerate() {
                    visit(keyword, Some(&index.to_string()), child);
                }
            }
            (
                "items"
                | "additionalItems"
                | "unevaluatedItems"
                | "contains"
                | "additionalProperties"
                | "unevaluatedProperties"
                | "propertyNames"
                | "not"
                | "if"
                | "then"
                | "else",
                child,
            ) => visit(keyword, None, child),
            _ => {}
        }
    }
}
