//! Makes the schemas of Rust structs refuse the keys that they do not list.

use serde_json::Value;

use super::{Object, for_each_child, for_each_subschema};

const IN_PLACE: [&str; 4] = ["$ref", "allOf", "anyOf", "oneOf"];

pub(crate) fn close_structs(schema: &mut Value) {
    close(schema, false);
}

/// The same for the recursive types of `root`, but for any that shares an object with another schema.
pub(crate) fn close_definitions(root: &mut Object) {
    fn gather(schema: &Object, is_part: bool, shared: &mut Vec<String>) {
        let is_part = is_part || shares_its_object(schema);
        shared.extend(
            schema.get("$ref").and_then(Value::as_str).filter(|_| is_part).map(str::to_owned),
        );
        for_each_subschema(schema, |keyword, child| {
            child
                .as_object()
                .into_iter()
                .for_each(|child| gather(child, is_part && IN_PLACE.contains(&keyword), shared));
        });
    }
    let mut shared = Vec::new();
    gather(root, false, &mut shared);
    for (name, schema) in root.get_mut("$defs").and_then(Value::as_object_mut).into_iter().flatten()
    {
        close(schema, shared.contains(&format!("#/$defs/{name}")));
    }
}

/// With a flattened enum, several schemas each list some of one object's keys.
fn shares_its_object(schema: &Object) -> bool {
    let parts = IN_PLACE.iter().chain(&["properties"]).filter(|key| schema.contains_key(**key));
    parts.count() > 1 || schema.contains_key("allOf")
}

fn close(schema: &mut Value, is_part: bool) {
    let Value::Object(schema) = schema else { return };
    let is_part = is_part || shares_its_object(schema);
    for_each_child(schema, |keyword, _, child| {
        close(child, is_part && IN_PLACE.contains(&keyword))
    });
    if !is_part && schema.contains_key("properties") && !schema.contains_key("patternProperties") {
        schema.entry("additionalProperties").or_insert(false.into());
    }
}
