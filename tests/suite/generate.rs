//! Seeded generators for the property tests: schemas, small changes to them, and values that are
//! likely to fit them.

use fastrand::Rng;
use serde_json::{Value, json};

const KEYS: [&str; 3] = ["a", "b", "c-d"];

fn scalar(rng: &mut Rng) -> Value {
    rng.choice([
        json!(0),
        json!(1),
        json!(2),
        json!(-1),
        json!(1.5),
        json!(""),
        json!("a"),
        json!("abc"),
        json!(true),
        Value::Null,
    ])
    .unwrap()
}

pub fn object(rng: &mut Rng, depth: usize) -> Value {
    let mut object = json!({"type": "object", "properties": {}, "required": []});
    for key in KEYS {
        if rng.u8(..3) > 0 {
            object["properties"][key] = schema(rng, depth);
            object["required"].as_array_mut().unwrap().extend(rng.bool().then(|| key.into()));
        }
    }
    match rng.u8(..8) {
        0 | 1 => object["additionalProperties"] = false.into(),
        2 => object["additionalProperties"] = schema(rng, 0),
        _ => {}
    }
    object
}

fn schema(rng: &mut Rng, depth: usize) -> Value {
    let inner = |rng: &mut Rng| schema(rng, depth - 1);
    let (mut schema, extras) = match rng.u8(..if depth == 0 { 8 } else { 16 }) {
        0 | 1 => (
            json!({"type": "string"}),
            json!({"minLength": rng.u8(..3), "maxLength": rng.u8(1..4), "pattern": rng.choice(["^a", "\\ba"]), "format": rng.choice(["uri", "date"])}),
        ),
        2 | 3 => (
            json!({"type": rng.choice(["integer", "number"])}),
            json!({"minimum": rng.i8(-1..2), "exclusiveMaximum": rng.u8(1..3), "multipleOf": rng.u8(1..3), "title": "N"}),
        ),
        4 => (
            json!({"type": [rng.choice(["string", "integer", "boolean"]), "null"]}),
            json!({"enum": ["a", 1, null], "minimum": 1}),
        ),
        5 => (json!({"enum": [scalar(rng), "abc"]}), json!({"type": "string"})),
        6 => (json!({"const": scalar(rng)}), json!({})),
        7 => (
            rng.choice([
                json!({}),
                json!({"type": "boolean"}),
                json!({"type": "boolean"}),
                json!({"$ref": "#"}),
            ])
            .unwrap(),
            json!({"description": "D."}),
        ),
        8 | 9 => (
            json!({"type": "array", "items": inner(rng)}),
            json!({"minItems": rng.u8(..3), "maxItems": 2, "uniqueItems": true}),
        ),
        10 => (
            json!({"type": "array", "prefixItems": [inner(rng), inner(rng)]}),
            json!({"maxItems": 2, "items": false}),
        ),
        11 | 12 => (
            json!({rng.choice(["anyOf", "oneOf", "allOf"]).unwrap(): [inner(rng), inner(rng)]}),
            json!({"description": "D.", "type": "string"}),
        ),
        _ => (object(rng, depth - 1), json!({"anyOf": [{"required": []}], "minProperties": 1})),
    };
    extras
        .as_object()
        .unwrap()
        .iter()
        .filter(|_| rng.u8(..4) == 0)
        .for_each(|(keyword, value)| schema[keyword] = value.clone());
    schema
}

/// Drops a keyword, or replaces or widens a subschema, somewhere below the root.
pub fn mutate(rng: &mut Rng, target: &mut Value, is_root: bool) {
    let fields = target.as_object_mut().unwrap();
    let keyword = rng.choice(fields.keys().cloned().collect::<Vec<_>>()).unwrap_or_default();
    let children: Vec<&mut Value> = match (keyword.as_str(), fields.get_mut(&keyword)) {
        ("properties", Some(named)) => named.as_object_mut().unwrap().values_mut().collect(),
        ("anyOf" | "oneOf" | "allOf" | "prefixItems", Some(list)) => {
            list.as_array_mut().unwrap().iter_mut().collect()
        }
        ("items" | "additionalProperties", Some(child)) if child.is_object() => vec![child],
        _ => Vec::new(),
    };
    match (rng.choice(children), rng.u8(..4)) {
        (Some(child), _) => mutate(rng, child, false),
        (None, 0) if !is_root => *target = schema(rng, 1),
        (None, 1) if !is_root => {
            *target =
                json!({rng.choice(["anyOf", "oneOf"]).unwrap(): [target.take(), schema(rng, 0)]})
        }
        _ => _ = fields.remove(&keyword),
    }
}

/// Generates a value for `schema`. As a real caller does, it gives an object only the keys that its
/// schema lists, unless the object is a map.
pub fn value(rng: &mut Rng, schema: &Value, root: &Value, depth: usize) -> Value {
    let options = ["anyOf", "oneOf", "allOf"]
        .iter()
        .find_map(|keyword| schema[keyword].as_array())
        .filter(|_| schema.get("properties").is_none());
    let listed =
        schema["enum"].as_array().and_then(|values| rng.choice(values)).or(schema.get("const"));
    match (listed, options) {
        _ if depth == 0 => scalar(rng),
        (Some(listed), _) => listed.clone(),
        (_, Some(options)) => {
            let option = rng.choice(options).unwrap();
            value(rng, option, root, depth)
        }
        _ if schema.get("$ref").is_some() => value(rng, root, root, depth - 1),
        _ if schema["type"] == "array" => (0..rng.usize(..4))
            .map(|index| {
                value(
                    rng,
                    schema["prefixItems"].get(index).unwrap_or(&schema["items"]),
                    root,
                    depth - 1,
                )
            })
            .collect(),
        _ if schema.get("properties").is_some() => {
            let described = |key| {
                schema["properties"]
                    .get(key)
                    .or(schema.get("additionalProperties").filter(|others| others.is_object()))
            };
            KEYS.into_iter()
                .filter_map(|key| {
                    (rng.u8(..5) > 0).then_some((key, value(rng, described(key)?, root, depth - 1)))
                })
                .collect()
        }
        _ => scalar(rng),
    }
}
