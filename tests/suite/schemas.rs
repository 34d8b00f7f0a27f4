//! The schemas that Rust types get.

#![expect(dead_code, reason = "the types and handlers are only described")]

use std::collections::BTreeMap;

use crewmaster::action;
use schemars::JsonSchema;
use serde_json::{Value, json};

use crate::entry;

/// For programmers.
#[derive(JsonSchema, serde::Serialize)]
#[serde(rename_all = "lowercase")]
enum Level {
    /// Later.
    Low,
    /// Now.
    High,
}

#[derive(JsonSchema)]
#[schemars(title = "A job")]
struct Job {
    title: Option<String>,
    level: Option<Level>,
    marks: Vec<Option<bool>>,
}

#[derive(JsonSchema)]
struct Tree {
    children: Vec<Tree>,
}

type Maybe = Option<i32>;

#[action(namespace = "types", name = "all")]
#[param(level: Level, "How urgent.", default = Level::Low)]
#[param(job: Option<Job>)]
#[param(aliased: Maybe)]
#[param(page: usize)]
#[param(small: u8, max = 1000)]
#[param(payload: Value)]
#[param(extra: Option<Value>)]
#[param(counts: BTreeMap<String, i64>)]
#[param(tree: Tree)]
#[returns(note: Option<String>)]
fn handler() {}

fn property(name: &str) -> Value {
    entry("types", "all")["input_schema"]["properties"][name].clone()
}

#[test]
fn a_documented_unit_enum_is_a_string_enum() {
    let expected = json!({"type": "string", "enum": ["low", "high"], "default": "low", "description": "How urgent.\n\n- low: Later.\n- high: Now."});
    assert_eq!(property("level"), expected);
}

#[test]
fn optional_values_have_one_plain_type_at_any_depth() {
    let level = json!({"type": "string", "enum": ["low", "high"], "description": "For programmers.\n\n- low: Later.\n- high: Now."});
    let marks = json!({"type": "array", "items": {"type": ["boolean", "null"]}});
    assert_eq!(
        property("job"),
        json!({"type": "object", "required": ["marks"], "properties": {"title": {"type": "string"}, "level": level, "marks": marks}})
    );
    assert_eq!(
        entry("types", "all")["input_schema"]["required"],
        json!(["page", "small", "payload", "counts", "tree"])
    );
}

#[test]
fn an_optional_result_may_be_null() {
    assert_eq!(
        entry("types", "all")["output_schema"],
        json!({"type": "object", "properties": {"note": {"type": ["string", "null"]}}})
    );
}

#[test]
fn integer_formats_become_bounds() {
    assert_eq!(
        property("aliased"),
        json!({"type": "integer", "minimum": i32::MIN, "maximum": i32::MAX})
    );
    assert_eq!(property("page"), json!({"type": "integer", "minimum": 0}));
    assert_eq!(property("small"), json!({"type": "integer", "minimum": 0, "maximum": 255}));
    assert_eq!(
        property("counts"),
        json!({"type": "object", "additionalProperties": {"type": "integer"}})
    );
}

#[test]
fn any_value_is_an_empty_schema() {
    assert_eq!([property("payload"), property("extra")], [json!({}), json!({})]);
}

#[test]
fn only_recursive_types_are_references() {
    let tree = json!({"type": "object", "required": ["children"], "properties": {"children": {"type": "array", "items": {"$ref": "#/$defs/Tree"}}}});
    assert_eq!(property("tree"), tree);
    assert_eq!(entry("types", "all")["input_schema"]["$defs"], json!({"Tree": tree}));
}
