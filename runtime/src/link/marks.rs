//! Temporary keywords that preserve two facts which tidying a generated schema would erase: where
//! `null` differs from an absent key, and which numbers are `f32` or 128-bit integers.
//!
//! The marks stay in the schema while it is assembled, so they move with their subschema. At the
//! end, [`Marks::take`] removes them and says where they were.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::place::Place;
use crate::rust_types::{Reader, Width};
use crate::schema::{self, Object, child_place, for_each_child};

/// Marks a value for which `null` differs from an absent key.
pub(super) const NULLABLE: &str = "x-crewmaster-nullable";
/// Keeps the `format` of a number whose range is not that of JSON's numbers.
const NUMBER_FORMAT: &str = "x-crewmaster-format";

/// Adds marks to the generated schema of one type, and to the recursive `definitions` that it
/// refers to.
pub(super) fn mark(schema: &mut Value, definitions: &mut Object, reader: Option<Reader>) {
    Marker { definitions, reader, entered: HashSet::new() }.mark(schema, &Place::Root);
}

struct Marker<'a> {
    definitions: &'a mut Object,
    reader: Option<Reader>,
    /// The definitions visited so far, so that recursion ends.
    entered: HashSet<String>,
}

impl Marker<'_> {
    fn mark(&mut self, schema: &mut Value, place: &Place) {
        let Value::Object(fields) = schema else { return };
        let format = fields.get("format").and_then(Value::as_str);
        if let Some(format) = format.filter(|format| Width::of(format).is_some()) {
            fields.insert(NUMBER_FORMAT.to_owned(), format.into());
        }
        if fields.get("nullable") == Some(&Value::Bool(true)) {
            fields.remove("nullable");
            fields.insert(NULLABLE.to_owned(), true.into());
        }
        if let Some(reference) = fields.get("$ref").and_then(Value::as_str) {
            self.mark_definition(reference.trim_start_matches("#/$defs/"), place);
        }
        let required = required(fields);
        for_each_child(fields, |keyword, name, child| match (keyword, name) {
            ("properties", Some(name)) => {
                let place = place.key(name);
                if !required.contains(name) && lists_null(child) && self.wants_null(child, &place) {
                    child[NULLABLE] = true.into();
                }
                self.mark(child, &place);
            }
            // Any common type of map key, whether string or integer, can be read from "0".
            ("additionalProperties" | "patternProperties", _) => self.mark(child, &place.key("0")),
            ("items" | "prefixItems", index) => {
                let index = index.and_then(|index| index.parse().ok());
                self.mark(child, &place.index(index.unwrap_or(0)));
            }
            _ => self.mark(child, place),
        });
    }

    fn mark_definition(&mut self, name: &str, place: &Place) {
        if self.entered.insert(name.to_owned())
            && let Some(mut definition) = self.definitions.get_mut(name).map(Value::take)
        {
            self.mark(&mut definition, place);
            self.definitions[name] = definition;
        }
    }

    /// Whether the optional property at `place` tells `null` from an absent key. If its type cannot
    /// be asked, `#[serde(default)]` is the hint: such a field needs that attribute, a plain
    /// `Option` does not, and schemars shows it as `"default": null`.
    fn wants_null(&self, property: &Value, place: &Place) -> bool {
        let answer = self.reader.and_then(|reader| reader.tells_null_from_absent(&place.steps()));
        answer.unwrap_or_else(|| property.get("default").is_some_and(Value::is_null))
    }
}

fn required(fields: &Object) -> HashSet<String> {
    schema::strings(fields, "required").map(str::to_owned).collect()
}

/// Whether the schema lists `null` as a type, as that of an `Option` does.
fn lists_null(schema: &Value) -> bool {
    let Value::Object(fields) = schema else { return false };
    let options = schema["anyOf"].as_array();
    schema::types(fields).contains(&"null")
        || options.is_some_and(|options| options.contains(&json!({"type": "null"})))
}

/// The marks that were found in one schema.
#[derive(Default)]
pub(super) struct Marks {
    /// The place of each optional property for which `null` is not the same as leaving it out.
    pub nullable: Vec<String>,
    /// The JSON pointer of each marked number.
    pub numbers: Vec<(String, Width)>,
}

impl Marks {
    /// Removes the marks, and lets each schema that was marked as nullable take `null`.
    pub fn take(root: &mut Value) -> Marks {
        let mut marks = Marks::default();
        if has_marks(root) {
            marks.take_at(root, "", "", false);
        }
        marks.nullable.sort();
        marks.nullable.dedup();
        marks
    }

    fn take_at(&mut self, schema: &mut Value, pointer: &str, place: &str, is_optional: bool) {
        if schema.as_object_mut().and_then(|fields| fields.remove(NULLABLE)).is_some() {
            self.nullable.extend(is_optional.then(|| place.to_owned()));
            make_nullable(schema);
        }
        let Value::Object(fields) = schema else { return };
        let width = fields.remove(NUMBER_FORMAT).and_then(|format| Width::of(format.as_str()?));
        self.numbers.extend(width.map(|width| (pointer.to_owned(), width)));
        let required = required(fields);
        for_each_child(fields, |keyword, name, child| {
            let is_optional =
                keyword == "properties" && name.is_some_and(|name| !required.contains(name));
            let pointer = schema::child_pointer(pointer, keyword, name);
            self.take_at(child, &pointer, &child_place(place, keyword, name), is_optional);
        });
    }
}

/// Whether the schema has any mark. Most have none, and this is cheaper than `take_at`, which
/// builds the path of every subschema.
fn has_marks(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(has_marks),
        Value::Object(fields) => fields
            .iter()
            .any(|(key, field)| key == NULLABLE || key == NUMBER_FORMAT || has_marks(field)),
        _ => false,
    }
}

/// Lets the schema take `null`. If that makes a union, the default stays outside it, which is where
/// a call looks for defaults.
fn make_nullable(schema: &mut Value) {
    let default = schema.as_object_mut().and_then(|fields| fields.remove("default"));
    schema::allow_null(schema);
    if let Some(default) = default {
        schema["default"] = default;
    }
}
