//! Rewrites what schemars generates into the plain forms that providers and clients accept.

use serde_json::{Value, json};

use super::{Object, append_description, for_each_child, strings, types};

/// Tidies `schema` and all its subschemas. In an input, an optional property loses `null`, since a
/// caller can leave it out. In an output it keeps `null`, since serde writes it.
pub(crate) fn tidy(schema: &mut Value, is_input: bool) {
    if let Value::Bool(accepts) = schema {
        *schema = if *accepts { json!({}) } else { json!({"not": {}}) };
    }
    let Value::Object(schema) = schema else { return };
    for_each_child(schema, |keyword, _, child| {
        let closes = *child == false
            && (keyword.starts_with("additional") || keyword.starts_with("unevaluated"));
        if !closes {
            tidy(child, is_input);
        }
    });
    schema.remove("$schema");
    schema.remove("title");
    number_format_to_bounds(schema);
    merge_unit_variants(schema);
    if is_input {
        drop_null_from_optional_properties(schema);
        spell_out_items(schema);
    }
}

/// Gives an array that lacks `items` one that changes no meaning, since several clients refuse an
/// array without it. Returns whether the schema changed.
pub(crate) fn spell_out_items(schema: &mut Object) -> bool {
    if !types(schema).contains(&"array") || schema.get("items").is_some_and(|items| items != false)
    {
        return false;
    }
    let positions =
        schema.get("prefixItems").and_then(Value::as_array).map_or(&[][..], Vec::as_slice);
    let count = positions.len() as u64;
    let is_bounded =
        schema.get("maxItems").and_then(Value::as_u64).is_some_and(|most| most <= count);
    let is_closed =
        schema.contains_key("items") || schema.get("unevaluatedItems") == Some(&false.into());
    // A client that does not know `prefixItems` checks every position against `items`, so `items`
    // must admit them all.
    let items = if is_bounded || is_closed { scalar_union(positions) } else { None };
    if is_closed && !is_bounded {
        schema.insert("maxItems".to_owned(), count.into());
    }
    let rest = schema.get("unevaluatedItems").filter(|rest| rest.is_object()).cloned();
    schema.insert("items".to_owned(), items.or(rest).unwrap_or(json!({})));
    true
}

/// A schema for any of the types in `schemas`, if each is a single scalar type. Copying more than
/// the type would double the size of each nested tuple.
fn scalar_union(schemas: &[Value]) -> Option<Value> {
    let mut options = Vec::new();
    for schema in schemas {
        let name = schema["type"].as_str().filter(|name| !matches!(*name, "array" | "object"))?;
        let option = json!({"type": name});
        options.extend((!options.contains(&option)).then_some(option));
    }
    if options.len() > 1 { Some(json!({"anyOf": options})) } else { options.pop() }
}

/// Replaces a `format` such as `uint8`, which is not standard, with `minimum` and `maximum`.
fn number_format_to_bounds(schema: &mut Object) {
    let (min, max): (Option<i64>, Option<i64>) = match schema.get("format").and_then(Value::as_str)
    {
        Some("int8") => (Some(i8::MIN.into()), Some(i8::MAX.into())),
        Some("int16") => (Some(i16::MIN.into()), Some(i16::MAX.into())),
        Some("int32") => (Some(i32::MIN.into()), Some(i32::MAX.into())),
        Some("uint8") => (Some(0), Some(u8::MAX.into())),
        Some("uint16") => (Some(0), Some(u16::MAX.into())),
        Some("uint32") => (Some(0), Some(u32::MAX.into())),
        // The 64-bit extremes do not survive a JavaScript client, and tell a model nothing.
        Some("uint64" | "uint128" | "uint") => (Some(0), None),
        Some("int64" | "int128" | "int" | "float" | "double") => (None, None),
        _ => return,
    };
    schema.remove("format");
    for (keyword, bound) in [("minimum", min), ("maximum", max)] {
        if let Some(bound) = bound {
            schema.entry(keyword).or_insert(bound.into());
        }
    }
}

/// Turns a `oneOf` of string constants into one `enum`, and lists what each value means in the
/// description. schemars writes such a `oneOf` for an enum with documented variants, and strict
/// modes refuse it.
fn merge_unit_variants(schema: &mut Object) {
    let Some(Value::Array(variants)) = schema.get("oneOf") else { return };
    let (mut values, mut notes) = (Vec::new(), Vec::new());
    for variant in variants {
        let Some(variant) =
            variant.as_object().filter(|variant| variant.get("type") == Some(&json!("string")))
        else {
            return;
        };
        let names: Vec<_> = variant
            .get("const")
            .and_then(Value::as_str)
            .into_iter()
            .chain(strings(variant, "enum"))
            .collect();
        if names.is_empty() {
            return;
        }
        if let Some(Value::String(doc)) = variant.get("description") {
            notes.push(format!(
                "- {}: {}",
                names.join(", "),
                doc.split_whitespace().collect::<Vec<_>>().join(" ")
            ));
        }
        values.extend(names.into_iter().map(Value::from));
    }
    schema.remove("oneOf");
    schema.insert("type".to_owned(), "string".into());
    schema.insert("enum".to_owned(), values.into());
    if !notes.is_empty() {
        append_description(schema, &notes.join("\n"));
    }
}

fn drop_null_from_optional_properties(schema: &mut Object) {
    let required: Vec<String> = strings(schema, "required").map(str::to_owned).collect();
    let Some(Value::Object(properties)) = schema.get_mut("properties") else { return };
    for (name, property) in properties {
        if let (false, Value::Object(property)) = (required.contains(name), property) {
            drop_null(property);
        }
    }
}

/// Turns the schema of `Option<T>` into that of `T`.
pub(crate) fn drop_null(schema: &mut Object) {
    if schema.get("default") == Some(&Value::Null) {
        schema.remove("default");
    }
    for (keyword, null) in
        [("type", json!("null")), ("enum", Value::Null), ("anyOf", json!({"type": "null"}))]
    {
        let Some(Value::Array(options)) = schema.get_mut(keyword) else { continue };
        if options.len() > 1 {
            options.retain(|option| *option != null);
        }
        match (keyword, options.as_mut_slice()) {
            ("type", [only]) => schema[keyword] = only.take(),
            ("anyOf", [Value::Object(only)]) => {
                let mut only = std::mem::take(only);
                schema.remove(keyword);
                if let Some(Value::String(inner)) = only.remove("description") {
                    append_description(schema, &inner);
                }
                for (keyword, value) in only {
                    schema.entry(keyword).or_insert(value);
                }
            }
            _ => {}
        }
    }
}
