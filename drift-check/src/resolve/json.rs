//! Which types are JSON, or carry it.

use super::{Place, Program, TypeInfo};
use crate::ir::{Type, TypeShape};

/// The types of JSON Schema that a parameter can be read as.
pub const JSON_TYPES: &[&str] = &["string", "integer", "number", "boolean", "array", "object"];

pub fn is_json<'a>(program: &Program<'a>, ty: &'a Type, place: Place) -> bool {
    let (ty, place) = program.unwrapped(ty, place);
    match (ty.last(), &ty.arguments[..]) {
        ("Map" | "HashMap" | "BTreeMap" | "IndexMap", [_, value]) => {
            !value.last().ends_with("Map") && is_json(program, value, place)
        }
        (name, _) => {
            matches!(name, "Value" | "JsonValue" | "JsonObject" | "JsonMap" | "Json" | "RawValue")
                && program.named_type(ty, place).is_none_or(|id| is_json_enum(program.ty(id)))
        }
    }
}

/// A program's own JSON type. Its `get` and `as_str` are taken to mean what serde_json's do.
pub fn is_json_enum(ty: &TypeInfo) -> bool {
    let has = |start| ty.variants().iter().any(|variant| variant.name.starts_with(start));
    ty.ir.name.contains("Json") && has("Obj") && has("Null")
}

/// JSON, or a struct with JSON in a field, such as a tool call.
pub fn holds_json<'a>(program: &Program<'a>, ty: &'a Type, place: Place) -> bool {
    let (inner, place) = program.unwrapped(ty, place);
    is_json(program, inner, place)
        || match program.named_type(inner, place).map(|id| program.ty(id)) {
            Some(info) => {
                matches!(&info.ir.shape, TypeShape::Struct(fields) if fields.iter().any(|field| is_arguments_name(&field.name)))
            }
            None => inner.last().starts_with("CallTool") || inner.last().ends_with("ToolCall"),
        }
}

pub fn is_arguments_name(name: &str) -> bool {
    name.split('_').any(|word| {
        matches!(word, "args" | "arguments" | "params" | "parameters" | "input" | "payload")
    })
}
