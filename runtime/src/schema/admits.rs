//! Checks a constant, such as a default, against the common keywords of its schema.
//!
//! A full validator would be 60 more crates for every user. What this does not know, it passes.

use serde_json::Value;

use super::{has_type, strings, types};

/// The keywords that bound a value of a JSON type: its value, length or number of parts.
pub(crate) fn bound_keywords(json_type: &str) -> Option<[&'static str; 2]> {
    match json_type {
        "integer" | "number" => Some(["minimum", "maximum"]),
        "string" => Some(["minLength", "maxLength"]),
        "array" => Some(["minItems", "maxItems"]),
        "object" => Some(["minProperties", "maxProperties"]),
        _ => None,
    }
}

/// Orders numbers exactly, where both are integers.
pub(crate) fn order(a: &Value, b: &Value) -> Option<std::cmp::Ordering> {
    let integer = |value: &Value| value.as_number()?.as_i128();
    integer(a)
        .zip(integer(b))
        .map(|(a, b)| a.cmp(&b))
        .or_else(|| a.as_f64()?.partial_cmp(&b.as_f64()?))
}

/// The error completes a sentence whose subject is the value.
pub(crate) fn admits(schema: &Value, value: &Value) -> Result<(), String> {
    let Value::Object(fields) = schema else {
        return if schema == false { Err("is not allowed".to_owned()) } else { Ok(()) };
    };
    let types = types(fields);
    if !types.is_empty() && !types.iter().any(|name| has_type(value, name)) {
        return Err(format!("is not of type {}", types.join(" or ")));
    }
    let equals =
        |listed: &Value| listed == value || order(listed, value).is_some_and(|order| order.is_eq());
    if schema["enum"].as_array().is_some_and(|values| !values.iter().any(equals)) {
        return Err(format!("is not one of {}", schema["enum"]));
    } else if fields.get("const").is_some_and(|only| !equals(only)) {
        return Err(format!("is not {}", schema["const"]));
    }
    within_bounds(schema, value)?;
    for keyword in ["anyOf", "oneOf"] {
        if schema[keyword]
            .as_array()
            .is_some_and(|options| options.iter().all(|option| admits(option, value).is_err()))
        {
            return Err(format!("fits no option of `{keyword}`"));
        }
    }
    schema["allOf"].as_array().into_iter().flatten().try_for_each(|part| admits(part, value))?;
    let part = |schema: &Value, part: &Value| {
        admits(schema, part).map_err(|why| format!("holds {part}, which {why}"))
    };
    match value {
        Value::Array(items) => items.iter().enumerate().try_for_each(|(index, item)| {
            part(schema["prefixItems"].get(index).unwrap_or(&schema["items"]), item)
        }),
        Value::Object(entries) => {
            strings(fields, "required")
                .find(|name| !entries.contains_key(*name))
                .map_or(Ok(()), |name| Err(format!("lacks `{name}`")))?;
            let others = if fields.contains_key("patternProperties") {
                &Value::Null
            } else {
                &schema["additionalProperties"]
            };
            entries.iter().try_for_each(|(name, entry)| {
                part(schema["properties"].get(name).unwrap_or(others), entry)
            })
        }
        _ => Ok(()),
    }
}

fn within_bounds(schema: &Value, value: &Value) -> Result<(), String> {
    let (json_type, size) = match value {
        Value::Number(_) => ("number", value.clone()),
        Value::String(text) => ("string", text.chars().count().into()),
        Value::Array(items) => ("array", items.len().into()),
        Value::Object(entries) => ("object", entries.len().into()),
        _ => return Ok(()),
    };
    let [low, high] = bound_keywords(json_type).unwrap_or_default();
    let breaks = |keyword: &&str| {
        order(&size, &schema[*keyword]).is_some_and(|order| match *keyword {
            "exclusiveMinimum" => value.is_number() && order.is_le(),
            "exclusiveMaximum" => value.is_number() && order.is_ge(),
            _ if *keyword == low => order.is_lt(),
            _ => order.is_gt(),
        })
    };
    [low, high, "exclusiveMinimum", "exclusiveMaximum"]
        .into_iter()
        .find(breaks)
        .map_or(Ok(()), |keyword| Err(format!("breaks `{keyword}` ({})", schema[keyword])))
}
