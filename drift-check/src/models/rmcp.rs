//! What the calls of rmcp mean. Other MCP SDKs take the same names from the protocol, so this table
//! serves them too.

use super::{Function, Library, Macro};

#[rustfmt::skip]
pub const LIBRARY: Library = Library {
    methods: &[],
    functions: &[
        (Function::Same, &["Json", "Parameters", "object"]),
        (Function::Fail, &["error", "structured_error", "with_error"]),
        (Function::Carry("structuredContent"), &["CallToolResult::structured"]),
        (Function::Carry("content"), &["CallToolResult::success", "CallToolResult::text_content"]),
        (Function::Carry("text"), &["Content::json", "Content::text", "ContentBlock::json", "ContentBlock::text", "TextContent::from"]),
        (Function::Deserialize, &["parse_json_object"]),
        (Function::DeriveSchema, &["cached_schema_for_type", "schema_for_input", "schema_for_output", "schema_for_type"]),
        (Function::EmptyMap, &["JsonObject::default", "JsonObject::new"]),
    ],
    macros: &[(Macro::Json, &["object"])],
};
