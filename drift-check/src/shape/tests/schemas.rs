//! Tests of reading schemas, whole and partly known.

use serde_json::{Value, json};

use super::sketch;
use crate::shape::{Partial, Shape};

/// Builds partly known JSON: the value `"?"` is unknown, a key `"?"` leaves its object open, and
/// `{"if?": x}` is perhaps `x`.
fn partial(value: &Value) -> Partial {
    match value {
        Value::String(text) if text == "?" => Partial::Unknown,
        Value::Array(items) => Partial::List(items.iter().map(partial).collect()),
        Value::Object(fields) if fields.contains_key("if?") => {
            Partial::Perhaps(Box::new(partial(&fields["if?"])))
        }
        Value::Object(fields) => {
            let known = fields.iter().filter(|(key, _)| *key != "?");
            Partial::Object {
                fields: known.map(|(key, value)| (key.clone(), partial(value))).collect(),
                is_open: fields.contains_key("?"),
            }
        }
        _ => value.into(),
    }
}

#[track_caller]
fn assert_shape(schema: Value, expected: &str) {
    assert_eq!(sketch(&Shape::from_schema(&partial(&schema))), expected);
}

#[test]
fn types_and_listed_values_are_read() {
    assert_shape(json!({}), "any");
    assert_shape(json!({"type": "int"}), "unknown");
    assert_shape(json!({"type": "STRING", "nullable": true}), "string or null");
    assert_shape(json!({"type": ["integer", "string", "null"]}), "integer or string or null");
    assert_shape(json!({"enum": ["a", "b", null], "default": "a"}), r#"'a|b' or null = "a""#);
    assert_shape(json!({"oneOf": [{"const": "a"}, {"const": "b"}]}), "'a|b'");
    assert_shape(json!({"items": {"type": "boolean"}, "maxItems": 3}), "[boolean] of length ..3");
    assert_shape(json!({"type": "string", "enum": null, "anyOf": null, "$ref": null}), "string");
}

#[test]
fn bounds_become_inclusive_and_are_intersected() {
    assert_shape(json!({"type": "integer", "exclusiveMinimum": 0, "maximum": 9}), "integer 1..9");
    assert_shape(json!({"type": "integer", "maximum": 9, "exclusiveMaximum": true}), "integer ..8");
    let both =
        json!({"allOf": [{"type": "number", "minimum": 1}, {"type": "integer", "minimum": 2}]});
    assert_shape(both, "integer 2..");
}

#[test]
fn objects_are_merged_by_all_of_and_split_by_any_of() {
    let flag = json!({"type": "boolean"});
    assert_shape(
        json!({"properties": {"a": flag}, "additionalProperties": false}),
        "{a?: boolean, .}",
    );
    assert_shape(json!({"additionalProperties": flag}), "{*: boolean}");
    assert_shape(json!({"type": "object", "patternProperties": {"^a": flag}}), "{..}");
    assert_shape(json!({"properties": {"a": {"required": true}}}), "{a~: any}");
    assert_shape(
        json!({"allOf": [{"properties": {"a": flag}}, {"properties": {"b": flag}, "required": ["a"]}]}),
        "{a!: boolean, b?: boolean}",
    );
    assert_shape(
        json!({"properties": {"a": flag, "b": flag}, "anyOf": [{"required": ["a"]}, {"required": ["b"]}]}),
        "{a!: boolean, b?: boolean} or {a?: boolean, b!: boolean}",
    );
}

#[test]
fn local_references_are_followed_and_cycles_are_cut() {
    let node = json!({"properties": {"next": {"$ref": "#/$defs/a~1b"}}});
    assert_shape(
        json!({"$ref": "#/$defs/a~1b", "$defs": {"a/b": node}}),
        "{next?: {next?: unknown}}",
    );
    assert_shape(json!({"properties": {"own": {"$ref": "#"}}}), "{own?: unknown}");
    assert_shape(json!({"type": "object", "$ref": "other.json"}), "{..}");
}

#[test]
fn an_unknown_part_leaves_the_rest_readable() {
    assert_shape(json!("?"), "unknown");
    assert_shape(json!({"type": "string", "enum": ["a", "?"]}), "string");
    assert_shape(json!({"properties": {"a": "?", "?": 0}}), "{a?: unknown, ..}");
    assert_shape(
        json!({"properties": {"a": {}, "b": {}}, "required": ["a", "?"]}),
        "{a!: any, b~: any}",
    );
    assert_shape(
        json!({"properties": {"a": {"if?": {}}, "b": {}}, "required": [{"if?": "a"}]}),
        "{(a~: any), b?: any}",
    );
}

/// Each choice doubles the options, so there would be 2^40 of them.
#[test]
fn choices_that_multiply_end_as_unknown() {
    let choice = json!({"anyOf": [{"required": ["a"]}, {"required": ["b"]}]});
    let schema = json!({"properties": {"a": {}}, "allOf": vec![choice; 40]});
    assert!(Shape::from_schema(&partial(&schema)).options().iter().any(Shape::is_unknown));
}
