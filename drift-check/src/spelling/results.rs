//! Writes the `returns` attributes for what an action is proven to reply.

use serde_json::{Map, Value, json};

use super::layout::{Attribute, Entry};
use super::literal;
use crate::shape::{Field, JsonType, Kind, Presence, Rest, Shape};

/// One attribute for each field of the replies. There is none unless every reply is an object.
pub fn returns_from_replies(replies: &[Shape]) -> Vec<Attribute> {
    proven_fields(&Shape::one_of(replies.iter().cloned())).iter().map(attribute).collect()
}

/// The fields that the alternatives of a shape are seen to have, each with only what holds for all
/// alternatives.
fn proven_fields(shape: &Shape) -> Vec<Field> {
    let objects = shape.options().iter().map(|option| option.object());
    let (Some(objects), Some(merged)) = (objects.collect::<Option<Vec<_>>>(), shape.object())
    else {
        return Vec::new();
    };
    let proven = |field: &Field| {
        let mut proven = field.clone();
        for object in &objects {
            match object.field(&field.name) {
                Some(own) if own.presence == Presence::Unknown || !own.is_certain => return None,
                // An object that may have any key may have this one, with any value.
                None if matches!(object.rest, Rest::Unknown(_) | Rest::Values(_)) => {
                    proven.shape = Shape::default();
                }
                _ => {}
            }
        }
        if shape.is_nullable {
            proven.presence = Presence::Optional;
        }
        Some(proven)
    };
    merged.fields.iter().filter(|field| !field.name.trim().is_empty()).filter_map(proven).collect()
}

fn attribute(field: &Field) -> Attribute {
    let (name, is_required) = (&field.name, field.presence == Presence::Required);
    let rust = rust_type(&field.shape);
    let is_an_option = rust.is_some() && field.shape.is_nullable;
    let mut entries = match rust {
        Some(rust) => vec![Entry::Code(format!("{}: {rust}", literal::field_name(name)))],
        None => {
            vec![Entry::text("name", name), Entry::Json("schema", schema(&field.shape, DEEPEST))]
        }
    };
    match (is_required, is_an_option) {
        (true, true) => entries.push(Entry::code("required")),
        (false, false) => entries.push(Entry::code("required = false")),
        _ => {}
    }
    Attribute::new("returns", entries)
}

/// The Rust type for a shape. `None` if it would need a definition or an import.
fn rust_type(shape: &Shape) -> Option<String> {
    let plain = match &shape.kind {
        Kind::Text(_) => "String".to_owned(),
        Kind::Boolean => "bool".to_owned(),
        Kind::Integer => "i64".to_owned(),
        Kind::Number => "f64".to_owned(),
        Kind::Array(items) => format!("Vec<{}>", rust_type(items)?),
        _ => return None,
    };
    Some(if shape.is_nullable { format!("Option<{plain}>") } else { plain })
}

/// How deep a result's schema goes: enough for the fields of the objects in a list. More would bury
/// the handler under its attributes.
const DEEPEST: usize = 2;

fn schema(shape: &Shape, depth: usize) -> Value {
    let Some(&[json_type]) = shape.json_types().as_deref() else { return json!({}) };
    let name = json_type.name();
    let mut schema =
        json!({"type": if shape.is_nullable { json!([name, "null"]) } else { json!(name) }});
    match json_type {
        _ if depth == 0 => {}
        JsonType::Array => {
            if let Some(items) = shape.items().filter(|items| items.json_types().is_some()) {
                schema["items"] = self::schema(&items, depth - 1);
            }
        }
        JsonType::Object => {
            let (mut properties, mut required) = (Map::new(), Vec::new());
            for field in proven_fields(shape) {
                properties.insert(field.name.clone(), self::schema(&field.shape, depth - 1));
                required.extend((field.presence == Presence::Required).then_some(field.name));
            }
            if !properties.is_empty() {
                schema["properties"] = properties.into();
            }
            if !required.is_empty() {
                schema["required"] = required.into();
            }
        }
        _ => {}
    }
    schema
}
