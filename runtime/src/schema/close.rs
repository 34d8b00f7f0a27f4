//! Makes the schemas of Rust structs refuse the keys that they do not list.

use serde_json::Value;

use super::{Object, for_each_child, for_each_subschema};

const IN_PLACE: [&str; 4] = ["$ref", "allOf", "anyOf", "oneOf"];

pub(crate) fn close_structs(schema: &mut Value) {
    close(schema, false);
}

/// The same for the recursive types of `root`, unless one may share its object with another schema.
pub(crate) fn close_definitions(root: &mut Object) {
    fn has_shared_object(schema: &Object) -> bool {
        let mut found = shares_its_object(schema);
        for_each_subschema(schema, |_, child| {
            found |= child.as_object().is_some_and(has_shared_object)
        });
        found
    }
    let is_shared = has_shared_object(root);
    let definitions = root.get_mut("$defs").and_then(Value::as_object_mut);
    definitions
        .into_iter()
        .flat_map(Object::values_mut)
        .for_each(|schema| close(schema, is_shared));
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
