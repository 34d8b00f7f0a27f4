//! Decides which Rust types are JSON values, or contain one.

use super::{Def, Place, Program, TypeInfo};
use crate::ir::Type;

/// Whether a type is untyped JSON, such as `Value` or `HashMap<String, Value>`, ignoring wrappers.
pub fn is_json<'a>(program: &Program<'a>, ty: &'a Type, place: Place) -> bool {
    let (ty, place) = program.unwrapped(ty, place);
    match (ty.last(), &ty.arguments[..]) {
        ("Map" | "HashMap" | "BTreeMap" | "IndexMap", [_, value]) => {
            !value.last().ends_with("Map") && is_json(program, value, place)
        }
        _ => match (program.named_type(ty, place), &program.resolve(ty, place)[..]) {
            (Some(id), _) => is_json_enum(program.ty(id)),
            (None, [Def::External(path), ..]) => path.last().is_some_and(|name| names_json(name)),
            (None, _) => names_json(ty.last()),
        },
    }
}

fn names_json(type_name: &str) -> bool {
    matches!(type_name, "Value" | "JsonValue" | "JsonObject" | "JsonMap" | "Json" | "RawValue")
}

/// Whether an enum is the program's own JSON type. Its `get` and `as_str` are assumed to mean what
/// serde_json's do.
pub fn is_json_enum(ty: &TypeInfo) -> bool {
    let has = |start| ty.variants().iter().any(|variant| variant.name.starts_with(start));
    has("Obj") && has("Null")
}

/// Whether a type may hold a call's arguments: it is JSON, a map of strings, or a struct with one
/// of those in a field.
pub fn holds_json<'a>(program: &Program<'a>, ty: &'a Type, place: Place) -> bool {
    holds_json_within(program, ty, place, 2)
}

fn holds_json_within<'a>(program: &Program<'a>, ty: &'a Type, place: Place, depth: usize) -> bool {
    let (ty, place) = program.unwrapped(ty, place);
    let is_a_text = |ty: &Type| matches!(ty.last(), "String" | "str");
    match program.named_type(ty, place).map(|id| program.ty(id)) {
        _ if is_json(program, ty, place) => true,
        Some(info) => info.fields().iter().any(|field| {
            crate::guess::inputs::names_the_arguments(&field.name) && is_a_text(&field.ty)
                || depth > 0 && holds_json_within(program, &field.ty, info.place, depth - 1)
        }),
        None if ty.last().ends_with("Map") => ty.arguments.iter().all(is_a_text),
        None => ty.last().starts_with("CallTool") || ty.last().ends_with("ToolCall"),
    }
}
