//! Rewrites older drafts of JSON Schema, and OpenAPI's dialect, as draft 2020-12 with the same
//! meaning.

use serde_json::{Value, json};

use super::{for_each_child, types};

/// Whether the schema uses a keyword of OpenAPI or of an older draft, which `modernize` rewrites.
pub(crate) fn is_dated(schema: &Value) -> bool {
    let Value::Object(fields) = schema else { return false };
    let mut is_old = schema["items"].is_array()
        || schema["exclusiveMinimum"].is_boolean()
        || schema["exclusiveMaximum"].is_boolean()
        || fields.contains_key("nullable");
    super::for_each_subschema(fields, |_, child| is_old |= is_dated(child));
    is_old
}

pub(crate) fn modernize(schema: &mut Value) {
    let Value::Object(fields) = schema else { return };
    fields.remove("$schema");
    // OpenAPI's `discriminator.mapping` points at definitions that have been inlined.
    fields.get_mut("discriminator").and_then(Value::as_object_mut).map(|tag| tag.remove("mapping"));
    // zod writes an optional value as a union with `{"not": {}}`, which nothing fits.
    if let Some(Value::Array(options)) = fields
        .get_mut("anyOf")
        .filter(|options| options.as_array().is_some_and(|options| options.len() > 1))
    {
        options.retain(|option| *option != json!({"not": {}}));
    }
    if fields.get("items").is_some_and(Value::is_array) {
        let (first, rest) = (fields.remove("items"), fields.remove("additionalItems"));
        fields.extend(
            first
                .map(|first| ("prefixItems".to_owned(), first))
                .into_iter()
                .chain(rest.map(|rest| ("items".to_owned(), rest))),
        );
    }
    for (exclusive, bound) in [("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")] {
        if fields.get(exclusive).is_some_and(Value::is_boolean)
            && fields.remove(exclusive) == Some(true.into())
        {
            let value = fields.remove(bound);
            fields.extend(value.map(|value| (exclusive.to_owned(), value)));
        }
    }
    if fields.remove("nullable") == Some(true.into()) {
        allow_null(schema);
    }
    if let Value::Object(fields) = schema {
        for_each_child(fields, |_, _, child| modernize(child));
    }
}

/// Widens the schema to take `null` too: by adding to `type` if it can, and otherwise with `anyOf`.
pub(crate) fn allow_null(schema: &mut Value) {
    let Value::Object(fields) = schema else { return };
    // `admits` does not follow references, so its answer cannot be trusted if there is one.
    let whole = Value::from(fields.clone());
    if super::admits(&whole, &Value::Null).is_ok() && !whole.to_string().contains("\"$ref\"") {
        return;
    }
    let is_plain = ["const", "anyOf", "oneOf", "allOf", "$ref"]
        .iter()
        .all(|keyword| !fields.contains_key(*keyword));
    if is_plain && fields.contains_key("type") {
        let others = types(fields).into_iter().filter(|name| *name != "null");
        fields["type"] = others.chain(["null"]).collect::<Vec<_>>().into();
        fields
            .get_mut("enum")
            .and_then(Value::as_array_mut)
            .filter(|values| !values.contains(&Value::Null))
            .into_iter()
            .for_each(|values| values.push(Value::Null));
        return;
    }
    let description = fields.remove("description");
    let mut options = match fields.get_mut("anyOf").map(Value::take) {
        Some(Value::Array(options)) if fields.len() == 1 => options,
        other => {
            fields.extend(other.map(|options| ("anyOf".to_owned(), options)));
            vec![schema.take()]
        }
    };
    let null = json!({"type": "null"});
    options.extend((!options.contains(&null)).then_some(null));
    *schema = json!({"anyOf": options});
    description.into_iter().for_each(|description| schema["description"] = description);
}
