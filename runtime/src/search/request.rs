//! `request_capability`, the tool by which a model asks for more tools.

use serde::Serialize;
use serde_json::{Value, json};

use crate::ToolSchema;

/// The name of the tool by which a model asks for more tools. No other tool may have it.
pub const REQUEST_CAPABILITY_NAME: &str = crate::registry::RESERVED;

/// What a model is told about that tool.
pub const REQUEST_CAPABILITY_DESCRIPTION: &str = "Find more tools. Call this when the tools that you have fall short \
    of the task, and say in plain words what you need to do.";

/// The schema of `request_capability`, which takes one required string, `description`.
pub fn request_capability_tool() -> ToolSchema {
    let description = json!({"type": "string", "description": "What the missing tool has to do."});
    let input = json!({"type": "object", "properties": {"description": description}, "required": ["description"]});
    ToolSchema::new(REQUEST_CAPABILITY_NAME, REQUEST_CAPABILITY_DESCRIPTION, input)
}

/// Whether this is `request_capability`, by its name.
pub fn is_request_capability_tool(tool: &ToolSchema) -> bool {
    tool.name() == REQUEST_CAPABILITY_NAME
}

/// A model's call of `request_capability`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct CapabilityRequest {
    id: String,
    description: String,
}

impl CapabilityRequest {
    /// The id to answer.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// What the model needs. It is empty if the model did not say.
    pub fn description(&self) -> &str {
        &self.description
    }
}

/// The newest call of `request_capability` in a conversation, in OpenAI's shape or Anthropic's.
/// Malformed entries are skipped. It is for hosts with a loop of their own.
///
/// ```
/// let call = serde_json::json!({"type": "tool_use", "id": "t1", "name": "request_capability", "input": {"description": "plot"}});
/// let messages = [serde_json::json!({"role": "assistant", "content": [call]})];
/// assert_eq!(crewmaster::search::extract_request_capability_call(&messages).unwrap().description(), "plot");
/// ```
pub fn extract_request_capability_call(raw_messages: &[Value]) -> Option<CapabilityRequest> {
    let items = |list| Value::as_array(list).into_iter().flatten();
    let turns = raw_messages.iter().filter(|message| message["role"] == "assistant");
    let calls =
        turns.flat_map(|message| {
            let blocks = items(&message["content"]).filter(|block| block["type"] == "tool_use");
            let blocks = blocks.map(|block| (&block["id"], &block["name"], &block["input"]));
            blocks.chain(items(&message["tool_calls"]).map(|call| {
                (&call["id"], &call["function"]["name"], &call["function"]["arguments"])
            }))
        });
    calls.rev().filter(|(_, name, _)| *name == REQUEST_CAPABILITY_NAME).find_map(
        |(id, _, arguments)| {
            let arguments = match arguments.as_str() {
                Some(text) if text.trim().is_empty() => Value::Null,
                Some(text) => serde_json::from_str(text).ok()?,
                None => arguments.clone(),
            };
            let description = if arguments["description"].is_null() {
                ""
            } else {
                arguments["description"].as_str()?
            };
            let id = id.as_str().filter(|_| arguments.is_object() || arguments.is_null())?;
            Some(CapabilityRequest { id: id.to_owned(), description: description.to_owned() })
        },
    )
}
