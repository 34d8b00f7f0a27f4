//! Applies the keys of a `param` or `returns` to the schema of its type.
//!
//! The macro has already checked what it could see in the source. The values of constants and the
//! ranges of types are known only here.

use serde_json::Value;

use super::descriptor::{Field, Json};
use super::docs;
use crate::schema::{self, Object, admits, bound_keywords};

/// Adds the field's description, bounds, values, format, pattern and default to `schema`.
pub(super) fn apply_keys(field: &Field, schema: &mut Object) -> Result<(), String> {
    let description = field.description.map_or_else(|| docs::summary(field.docs), str::to_owned);
    if !description.is_empty() {
        // The field's description replaces the type's, which is written for programmers. Only the
        // list of what an enum's values mean is kept.
        let own = schema.insert("description".to_owned(), description.into());
        let own = own.as_ref().and_then(Value::as_str).filter(|_| schema.contains_key("enum"));
        if let Some(meanings) =
            own.and_then(|text| text.rsplit("\n\n").next()).filter(|text| text.starts_with("- "))
        {
            schema::append_description(schema, meanings);
        }
    }
    let value = |key: &str, json: &Option<Json>| {
        json.as_ref()
            .map(Json::value)
            .transpose()
            .map_err(|error| format!("`{key}` is not JSON: {error}"))
    };
    set_bounds(schema, value("min", &field.min)?, value("max", &field.max)?)?;
    let values = value("values", &field.values)?;
    if values.is_some() || field.format.is_some() || field.pattern.is_some() {
        let item = item_schema(schema);
        item.extend(field.format.map(|format| ("format".to_owned(), format.into())));
        item.extend(field.pattern.map(|pattern| ("pattern".to_owned(), pattern.into())));
        values.map_or(Ok(()), |values| set_values(item, values))?;
    }
    if let Some(default) = value("default", &field.default)?.filter(|default| !default.is_null()) {
        admits(&schema.clone().into(), &default)
            .map_err(|why| format!("the default {default} {why}"))?;
        schema.insert("default".to_owned(), default);
    }
    Ok(())
}

/// The schema that `values`, `format` and `pattern` apply to: that of the items for a list, and
/// otherwise `schema` itself.
fn item_schema(schema: &mut Object) -> &mut Object {
    let is_list = schema::types(schema).contains(&"array");
    if !is_list || !schema.entry("items").or_insert(Object::new().into()).is_object() {
        return schema;
    }
    schema["items"].as_object_mut().expect("checked above")
}

fn set_bounds(schema: &mut Object, min: Option<Value>, max: Option<Value>) -> Result<(), String> {
    if min.is_none() && max.is_none() {
        return Ok(());
    }
    let keywords = schema::types(schema).into_iter().find_map(bound_keywords);
    let [low, high] = keywords.ok_or("`min` and `max` need a number, string, list or map")?;
    for (keyword, bound) in [(low, min), (high, max)] {
        let Some(bound) = bound else { continue };
        if !(bound.is_u64() || bound.is_number() && low == "minimum") {
            return Err(format!("{bound} cannot be a `{keyword}`"));
        }
        // A bound may narrow what the type holds, but never widen it.
        let own = schema.get(keyword).and_then(Value::as_f64).zip(bound.as_f64());
        if !own.is_some_and(|(own, given)| if keyword == low { given < own } else { given > own }) {
            schema.insert(keyword.to_owned(), bound);
        }
    }
    match (schema.get(low), schema.get(high)) {
        (Some(min), Some(max)) if min.as_f64() > max.as_f64() => {
            Err(format!("`min` ({min}) is greater than `max` ({max})"))
        }
        _ => Ok(()),
    }
}

fn set_values(schema: &mut Object, values: Value) -> Result<(), String> {
    let list = values
        .as_array()
        .filter(|list| !list.is_empty())
        .ok_or("`values` must list at least one value")?;
    for value in list {
        admits(&schema.clone().into(), value).map_err(|why| format!("the value {value} {why}"))?;
    }
    schema.insert("enum".to_owned(), values);
    Ok(())
}
