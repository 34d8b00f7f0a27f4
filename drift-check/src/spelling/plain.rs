//! Normalises schemas. The result accepts the same values, and more often fits the keys of `param`.

use std::collections::HashSet;

use serde_json::{Map, Value, json};

type Schema = Map<String, Value>;

/// Normalises the root of an input schema. Arguments are always an object, and a root's title is
/// only the name of some Rust type.
pub fn root(schema: &Schema) -> Schema {
    let mut root = without_default_keywords(schema);
    root.remove("$schema");
    root.remove("title");
    root.entry("type").or_insert("object".into());
    root.entry("properties").or_insert(json!({}));
    if let Some(Value::Array(required)) = root.get_mut("required") {
        let mut seen = HashSet::new();
        required.retain(|name| seen.insert(name.clone()));
    }
    root
}

/// Normalises a property's schema, and returns it without `null`, and whether it accepted `null`.
pub fn property(schema: &Value) -> Option<(Schema, bool)> {
    let schema = match schema {
        Value::Bool(true) => Schema::new(),
        _ => without_default_keywords(schema.as_object()?),
    };
    let (mut plain, is_nullable) = without_null(&schema).map_or((schema, false), |it| (it, true));
    state_the_type(&mut plain);
    if let Some(Value::Object(items)) = plain.get_mut("items") {
        *items = without_default_keywords(items);
        state_the_type(items);
    }
    Some((plain, is_nullable))
}

/// Removes the keywords that only state the default, such as `"required": []`.
fn without_default_keywords(schema: &Schema) -> Schema {
    let is_default = |key: &str, value: &Value| match key {
        "additionalProperties" | "items" => *value == true || *value == json!({}),
        "properties" | "$defs" | "definitions" => *value == json!({}),
        "required" => *value == json!([]),
        "description" => *value == "",
        "default" => value.is_null(),
        "uniqueItems" | "deprecated" => *value == false,
        _ => false,
    };
    let mut plain = schema.clone();
    plain.retain(|key, value| !is_default(key, value));
    plain
}

/// The schema without `null`. `None` unless it is nullable through `"type": [T, "null"]` or through
/// `anyOf`.
fn without_null(schema: &Schema) -> Option<Schema> {
    let other_than = |list: Option<&Value>, null: Value| match list?.as_array()?.as_slice() {
        [other, last] | [last, other] if *last == null => Some(other.clone()),
        _ => None,
    };
    let mut plain = schema.clone();
    if let Some(name) = other_than(schema.get("type"), "null".into()) {
        plain.insert("type".to_owned(), name);
        if let Some(values) = plain.get_mut("enum") {
            let values = values.as_array_mut().filter(|values| values.contains(&Value::Null))?;
            values.retain(|value| !value.is_null());
        }
        let rules_it_out = ["const", "not", "allOf", "anyOf", "oneOf", "$ref"];
        return (!rules_it_out.iter().any(|key| plain.contains_key(*key))).then_some(plain);
    }
    let payload = other_than(plain.remove("anyOf").as_ref(), json!({"type": "null"}))?;
    let payload = without_default_keywords(payload.as_object()?);
    let is_a_note = |key: &String| key == "description" || key == "default";
    let can_merge = plain.keys().all(|key| is_a_note(key) && !payload.contains_key(key));
    plain.extend(payload);
    can_merge.then_some(plain)
}

/// Turns `const` into an `enum` of one value, and gives an `enum` of strings the type `string`.
fn state_the_type(schema: &mut Schema) {
    if !schema.contains_key("enum")
        && let Some(value) = schema.remove("const")
    {
        schema.insert("enum".to_owned(), json!([value]));
    }
    if let Some(Value::Array(values)) = schema.get("enum")
        && values.iter().all(Value::is_string)
    {
        schema.entry("type").or_insert("string".into());
    }
}
