//! What the calls of serde and serde_json mean.

use super::{Function, JsonType, Library, Lookup, Macro, Method};

#[rustfmt::skip]
pub const LIBRARY: Library = Library {
    methods: &[
        (Method::Same, &["into_deserializer"]),
        (Method::Lookup(Lookup::Pointer), &["pointer", "pointer_mut"]),
        (Method::Lookup(Lookup::IsNull), &["is_null"]),
        (Method::Lookup(Lookup::As(JsonType::String)), &["as_str", "as_string"]),
        (Method::Lookup(Lookup::As(JsonType::Boolean)), &["as_bool"]),
        (Method::Lookup(Lookup::As(JsonType::Integer)), &["as_i64", "as_u64"]),
        (Method::Lookup(Lookup::As(JsonType::Number)), &["as_f64", "as_number"]),
        (Method::Lookup(Lookup::As(JsonType::Array)), &["as_array"]),
        (Method::Lookup(Lookup::As(JsonType::Object)), &["as_object"]),
        (Method::Lookup(Lookup::AsMut(JsonType::Array)), &["as_array_mut"]),
        (Method::Lookup(Lookup::AsMut(JsonType::Object)), &["as_object_mut"]),
        (Method::Lookup(Lookup::Is(JsonType::String)), &["is_string"]),
        (Method::Lookup(Lookup::Is(JsonType::Boolean)), &["is_boolean"]),
        (Method::Lookup(Lookup::Is(JsonType::Integer)), &["is_i64", "is_u64"]),
        (Method::Lookup(Lookup::Is(JsonType::Number)), &["is_f64", "is_number"]),
        (Method::Lookup(Lookup::Is(JsonType::Array)), &["is_array"]),
        (Method::Lookup(Lookup::Is(JsonType::Object)), &["is_object"]),
    ],
    functions: &[
        (Function::Same, &[
            "Number::from", "Value::Array", "Value::Bool", "Value::Number", "Value::Object", "Value::String",
            "Value::from",
        ]),
        (Function::Serialize, &["to_value"]),
        (Function::SerializeToText, &["serde_json::to_string", "serde_json::to_vec", "to_string_pretty", "to_vec_pretty"]),
        (Function::Deserialize, &["deserialize", "from_reader", "from_slice", "from_str", "from_value"]),
        (Function::EmptyMap, &["Map::default", "Map::new", "Map::with_capacity"]),
        (Function::MapOfPairs, &["Map::from_iter"]),
    ],
    macros: &[(Macro::Json, &["json"])],
};

/// The type that a variant of `serde_json::Value` holds.
pub fn json_variant(name: &str) -> Option<JsonType> {
    Some(match name {
        "String" => JsonType::String,
        "Bool" => JsonType::Boolean,
        "Number" => JsonType::Number,
        "Array" => JsonType::Array,
        "Object" => JsonType::Object,
        _ => return None,
    })
}
