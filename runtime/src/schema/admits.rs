//! Checks a constant, such as a default, against the common keywords of its schema.
//!
//! A full validator would add 60 crates to every user's build. Keywords that this one does not know
//! are taken to hold.

use serde_json::Value;

use super::{has_type, strings, types};

/// The keywords for the lower and upper bound of a JSON type: on its value, length or size.
pub(crate) fn bound_keywords(json_type: &str) -> Option<[&'static str; 2]> {
    match json_type {
        "integer" | "number" => Some(["minimum", "maximum"]),
        "string" => Some(["minLength", "maxLength"]),
        "array" => Some(["minItems", "maxItems"]),
        "object" => Some(["minProperties", "maxProperties"]),
        _ => None,
    }
}

/// Compares two JSON numbers, exactly if both are integers. `None` if either is not a number.
pub(crate) fn order(a: &Value, b: &Value) -> Option<std::cmp::Ordering> {
    let integer = |value: &Value| value.as_number()?.as_i128();
    integer(a)
        .zip(integer(b))
        .map(|(a, b)| a.cmp(&b))
        .or_else(|| a.as_f64()?.partial_cmp(&b.as_f64()?))
}

/// Checks `value` against `schema`. The error is the rest of a sentence whose subject is the value,
/// such as "is not of type string".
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
