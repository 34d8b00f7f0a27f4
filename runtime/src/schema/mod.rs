//! Working on JSON Schemas as plain JSON.

mod admits;
mod modern;
mod refs;
mod tidy;
mod walk;

use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

pub(crate) use self::admits::{admits, bound_keywords, order};
pub(crate) use self::modern::allow_null;
pub(crate) use self::refs::{inline, target};
pub(crate) use self::tidy::{drop_null, tidy};
pub(crate) use self::walk::{child_place, for_each_child, for_each_subschema};

pub(crate) type Object = Map<String, Value>;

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

/// A catalog's schema in draft 2020-12, with no `$ref` but to recursive types.
pub(crate) fn plain(schema: &Value) -> Value {
    // `Catalog::new` has refused the schemas that cannot be inlined.
    let mut plain = inline(schema).unwrap_or_else(|_| schema.clone());
    modern::modernize(&mut plain);
    plain
}

/// Whether a keyword only tells about a value, and refuses none.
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
                | "readOnly"
                | "writeOnly"
                | "$comment"
                | "$id"
        )
}

/// Makes `schema` demand what `other` does too. What cannot be merged goes under `allOf`.
pub(crate) fn conjoin(schema: &mut Object, other: Value) {
    // `additionalProperties` is about the keys that its own schema does not list.
    let closes_over = |a: &Object, b: &Object| {
        let mut listed =
            b.get("properties").and_then(Value::as_object).into_iter().flat_map(Object::keys);
        a.contains_key("additionalProperties")
            && listed.any(|name| a.get("properties").is_none_or(|own| own.get(name).is_none()))
    };
    let clashes = |other: &Object| {
        let clash =
            |(keyword, value): (&String, &Value)| match (keyword.as_str(), schema.get(keyword)) {
                ("properties", Some(Value::Object(own))) => value.as_object().is_none_or(|more| {
                    more.iter().any(|(name, property)| {
                        own.get(name).is_some_and(|known| {
                            known != property && !(known.is_object() && property.is_object())
                        })
                    })
                }),
                ("required", Some(Value::Array(_))) => !value.is_array(),
                (_, own) => !is_annotation(keyword) && own.is_some_and(|own| own != value),
            };
        other.iter().any(clash) || closes_over(schema, other) || closes_over(other, schema)
    };
    match other {
        Value::Bool(true) => {}
        Value::Object(other) if !clashes(&other) => {
            for (keyword, value) in other {
                match (schema.get_mut(&keyword), value) {
                    (Some(Value::Array(own)), Value::Array(more)) if keyword == "required" => own
                        .extend(
                            more.into_iter().filter(|name| !own.contains(name)).collect::<Vec<_>>(),
                        ),
                    (Some(Value::Object(own)), Value::Object(more)) if keyword == "properties" => {
                        for (name, property) in more {
                            match own.get_mut(&name) {
                                Some(Value::Object(known)) => conjoin(known, property),
                                _ => _ = own.insert(name, property),
                            }
                        }
                    }
                    (Some(_), _) => {}
                    (None, value) => _ = schema.insert(keyword, value),
                }
            }
        }
        other => schema
            .entry("allOf")
            .or_insert(Value::Array(Vec::new()))
            .as_array_mut()
            .into_iter()
            .for_each(|parts| parts.push(other.clone())),
    }
}

/// Whether no value fits two of the schemas, as their types, constants or tags show.
pub(crate) fn are_disjoint(schemas: &[Value]) -> bool {
    fn refuses_all_of(a: &Value, b: &Value) -> bool {
        let values =
            b.get("const").map(std::slice::from_ref).or(b["enum"].as_array().map(Vec::as_slice));
        let is_tag = |name: &str| {
            b["type"] == "object"
                && a["properties"].get(name).map_or(
                    a["additionalProperties"] == false && a.get("patternProperties").is_none(),
                    |own| refuses_all_of(own, &b["properties"][name]),
                )
        };
        values.is_some_and(|values| values.iter().all(|value| admits(a, value).is_err()))
            || b.as_object().is_some_and(|b| strings(b, "required").any(is_tag))
    }
    let kinds = |schema: &Value| {
        schema
            .as_object()
            .map(types)
            .unwrap_or_default()
            .into_iter()
            .map(|name| name.replace("integer", "number"))
            .collect::<Vec<_>>()
    };
    let are_apart = |a: &Value, b: &Value| {
        let (first, second) = (kinds(a), kinds(b));
        !first.is_empty() && !second.is_empty() && first.iter().all(|name| !second.contains(name))
            || refuses_all_of(a, b)
            || refuses_all_of(b, a)
    };
    schemas.len() <= 256
        && schemas
            .iter()
            .enumerate()
            .all(|(index, a)| schemas[..index].iter().all(|b| are_apart(a, b)))
}
