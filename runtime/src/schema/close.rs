//! Makes the schemas of Rust structs refuse the keys that they do not list.

use serde_json::Value;

use super::{Object, for_each_child, for_each_subschema};

/// The keywords whose subschemas describe the same value as their parent.
const IN_PLACE: [&str; 4] = ["$ref", "allOf", "anyOf", "oneOf"];

/// Adds `"additionalProperties": false` to each struct in `schema`, wherever that is safe.
pub(crate) fn close_structs(schema: &mut Value) {
    close(schema, false);
}

/// Closes the structs in the `$defs` of `root`. A definition stays open if some use of it describes
/// only a part of an object.
pub(crate) fn close_definitions(root: &mut Object) {
    /// Adds to `shared` each `$ref` that describes only a part of an object.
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

/// Whether several schemas each list some of this object's keys, as with a flattened enum. Closing
/// one of them would refuse the keys of the others.
fn shares_its_object(schema: &Object) -> bool {
    let parts = IN_PLACE.iter().chain(&["properties"]).filter(|key| schema.contains_key(**key));
    parts.count() > 1 || schema.contains_key("allOf")
}

/// `is_part` says that `schema` lists only some of its object's keys, and so must stay open.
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
