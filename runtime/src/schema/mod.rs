//! Reads and rewrites JSON Schemas, held as plain JSON values.

mod admits;
mod close;
mod combine;
mod modern;
mod refs;
mod tidy;
mod walk;

use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

pub(crate) use self::admits::{admits, bound_keywords, order};
pub(crate) use self::close::{close_definitions, close_structs};
pub(crate) use self::combine::{are_disjoint, conjoin};
pub(crate) use self::modern::{allow_null, is_dated};
pub(crate) use self::refs::{check_references, inline, target};
pub(crate) use self::tidy::{drop_null, spell_out_items, tidy};
pub(crate) use self::walk::{child_place, child_pointer, for_each_child, for_each_subschema};

pub(crate) type Object = Map<String, Value>;

/// The keywords that bound a number, or the length of a string or a list.
pub(crate) const BOUNDS: [&str; 9] = [
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
];

/// Sorts keys, so that our output is the same whether or not serde_json has `preserve_order`.
pub(crate) fn sorted(mut value: Value) -> Value {
    value.sort_all_objects();
    value
}

pub(crate) fn deserialize_sorted<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Value, D::Error> {
    Value::deserialize(deserializer).map(sorted)
}

/// The names under `type`, whether it holds one or a list.
pub(crate) fn types(schema: &Object) -> Vec<&str> {
    match schema.get("type") {
        Some(Value::String(name)) => vec![name],
        _ => strings(schema, "type").collect(),
    }
}

/// The strings in the list under `key`.
pub(crate) fn strings<'a>(
    schema: &'a Object,
    key: &str,
) -> impl Iterator<Item = &'a str> + use<'a> {
    schema.get(key).and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str)
}

/// Whether `value` is of the JSON Schema type `name`.
pub(crate) fn has_type(value: &Value, name: &str) -> bool {
    match value {
        Value::Null => name == "null",
        Value::Bool(_) => name == "boolean",
        Value::Number(number) => {
            name == "number"
                || name == "integer" && number.as_f64().is_some_and(|n| n.fract() == 0.0)
        }
        Value::String(_) => name == "string",
        Value::Array(_) => name == "array",
        Value::Object(_) => name == "object",
    }
}

/// Adds a paragraph to the schema's description.
pub(crate) fn append_description(schema: &mut Object, paragraph: &str) {
    let text = match schema.get("description").and_then(Value::as_str) {
        Some(text) if !text.is_empty() => format!("{text}\n\n{paragraph}"),
        _ => paragraph.to_owned(),
    };
    schema.insert("description".to_owned(), text.into());
}

/// A catalog's schema in normal form: draft 2020-12, with every `$ref` inlined except those to
/// recursive types.
pub(crate) fn plain(schema: &Value) -> Value {
    // `Catalog::new` has already refused the schemas that cannot be inlined.
    let mut plain = inline(schema).unwrap_or_else(|_| schema.clone());
    modern::modernize(&mut plain);
    plain
}

/// Whether a keyword only documents a value, and never makes one invalid.
pub(crate) fn is_annotation(keyword: &str) -> bool {
    keyword.starts_with("x-")
        || matches!(
            keyword,
            "description"
                | "title"
                | "default"
                | "examples"
                | "example"
                | "deprecated"
                | "discriminator"
                | "readOnly"
                | "writeOnly"
                | "$comment"
                | "$id"
        )
}
