//! What two schemas admit together.

use super::{Object, admits, is_annotation, order, strings, types};
use serde_json::Value;

/// Makes `schema` demand what `other` does too. What cannot be merged goes under `allOf`.
pub(crate) fn conjoin(schema: &mut Object, mut other: Value) {
    // A type and the tighter of two bounds can be taken over, whatever else clashes.
    if let Value::Object(other) = &mut other {
        other.retain(|keyword, value| match schema.get(keyword).map(|own| order(value, own)) {
            None if keyword == "type" => schema.insert(keyword.clone(), value.take()).is_some(),
            Some(Some(order))
                if keyword.to_lowercase().contains("min")
                    || keyword.to_lowercase().contains("max") =>
            {
                if order.is_gt() == keyword.to_lowercase().contains("min") {
                    schema[keyword] = value.take();
                }
                false
            }
            _ => true,
        });
    }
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
