//! Intersects two schemas, and tells whether schemas overlap.

use super::{Object, admits, is_annotation, order, strings, types};
use serde_json::Value;

/// Narrows `schema` to the values that also fit `other`. The two are merged if their keywords allow
/// it, and otherwise `other` goes under `allOf`.
pub(crate) fn conjoin(schema: &mut Object, mut other: Value) {
    if let Value::Object(other) = &mut other {
        take_type_and_bounds(schema, other);
    }
    match other {
        Value::Bool(true) => {}
        Value::Object(other) if !clashes(schema, &other) => merge(schema, other),
        other => {
            if let Value::Array(parts) = schema.entry("allOf").or_insert(Value::Array(Vec::new())) {
                parts.push(other);
            }
        }
    }
}

/// Moves a `type` that `schema` lacks out of `other`, and keeps the tighter of each two bounds.
/// These can be merged whatever else clashes.
fn take_type_and_bounds(schema: &mut Object, other: &mut Object) {
    other.retain(|keyword, value| {
        let lowercase = keyword.to_lowercase();
        let is_lower_bound = lowercase.contains("min");
        match schema.get(keyword).map(|own| order(value, own)) {
            None if keyword == "type" => {
                schema.insert(keyword.clone(), value.take());
                false
            }
            Some(Some(order)) if is_lower_bound || lowercase.contains("max") => {
                if order.is_gt() == is_lower_bound {
                    schema[keyword] = value.take();
                }
                false
            }
            _ => true,
        }
    });
}

/// Whether merging the keywords of the two schemas would change what they admit.
fn clashes(schema: &Object, other: &Object) -> bool {
    // `additionalProperties` applies to the keys that its own schema does not list, so merging in
    // more properties would change its meaning.
    let closes_over = |a: &Object, b: &Object| {
        let mut listed =
            b.get("properties").and_then(Value::as_object).into_iter().flat_map(Object::keys);
        a.contains_key("additionalProperties")
            && listed.any(|name| a.get("properties").is_none_or(|own| own.get(name).is_none()))
    };
    let clash = |(keyword, value): (&String, &Value)| match (keyword.as_str(), schema.get(keyword))
    {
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
}

/// Adds the keywords of `other`, which must not clash with those of `schema`.
fn merge(schema: &mut Object, other: Object) {
    for (keyword, value) in other {
        match (schema.get_mut(&keyword), value) {
            (Some(Value::Array(own)), Value::Array(more)) if keyword == "required" => {
                own.extend(more.into_iter().filter(|name| !own.contains(name)).collect::<Vec<_>>())
            }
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

/// Whether no value can fit two of the schemas, judged by their types, constants and tags. It is
/// false when in doubt.
pub(crate) fn are_disjoint(schemas: &[Value]) -> bool {
    /// Whether `a` refuses every value of `b`, going by `b`'s listed values or a required tag.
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
    let is_disjoint_pair = |a: &Value, b: &Value| {
        let (first, second) = (kinds(a), kinds(b));
        !first.is_empty() && !second.is_empty() && first.iter().all(|name| !second.contains(name))
            || refuses_all_of(a, b)
            || refuses_all_of(b, a)
    };
    schemas.len() <= 256
        && schemas
            .iter()
            .enumerate()
            .all(|(index, a)| schemas[..index].iter().all(|b| is_disjoint_pair(a, b)))
}
