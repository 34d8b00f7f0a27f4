//! How the SDKs' constructors and builders make the definition of a tool, a schema or a parameter.

/// The JSON object that a constructor such as `Tool::new(name, description, schema)` stands for.
pub struct Constructor {
    /// The key under which each argument goes.
    pub keys: &'static [&'static str],
    /// The entries that the object has besides the arguments, as JSON text.
    pub preset: &'static str,
}

/// What a step of a builder does with its argument.
pub enum BuilderStep<'n> {
    Set(&'n str),
    Append(&'n str),
}

/// What `owner::function(..)` of another crate builds from that many arguments, if it is a known
/// constructor.
pub fn constructor(owner: &str, function: &str, arguments: usize) -> Option<Constructor> {
    const TOOL: &[&str] = &["name", "description", "schema"];
    let is_a_tool = owner.contains("Tool") || owner.contains("Function");
    let (keys, preset): (&[&str], _) = match (owner, arguments) {
        _ if !matches!(function, "new" | "new_with_raw" | "builder" | "default") => return None,
        // The `llm` crate.
        ("FunctionBuilder", 1) => {
            (&["name"], r#"{"description": "", "parameters": [], "required": []}"#)
        }
        ("ParamBuilder", 1) => (&["name"], r#"{"type": "string"}"#),
        // rust-mcp-sdk.
        (_, 2..) if owner.ends_with("InputSchema") => {
            (&["required", "properties"], r#"{"type": "object"}"#)
        }
        (_, 3) if owner.ends_with("Schema") => (&["type", "properties", "required"], "{}"),
        (_, 0) if owner.ends_with("Annotations") => (&[], "{}"),
        // rmcp, async-openai, genai and most others.
        (_, 0..=3) if is_a_tool => (&TOOL[..arguments], "{}"),
        _ => return None,
    };
    Some(Constructor { keys, preset })
}

pub fn builder_step(method: &str) -> BuilderStep<'_> {
    match method {
        "annotate" => BuilderStep::Set("annotations"),
        "json_schema" => BuilderStep::Set("parameters"),
        "type_of" => BuilderStep::Set("type"),
        "param" => BuilderStep::Append("parameters"),
        _ => BuilderStep::Set(method.trim_start_matches("with_")),
    }
}

/// Whether this key holds a schema, or part of one. A builder step that we do not know may have
/// changed such a value.
pub fn holds_a_schema(key: &str) -> bool {
    matches!(key, "schema" | "input_schema" | "parameters" | "properties" | "required")
}
