//! In the form that both 2025-11-25 and 2026-07-28 accept.

use serde_json::{Value, json};

use super::rules::Refusal::Unconfirmed;
use super::rules::Rules;
use super::{Answer, Definition, Provider, ToolCall, object, only_if};
use crate::output::Part;

pub(super) static PROVIDER: Provider = Provider {
    id: "mcp",
    rules: Rules {
        name_marks: ".-",
        name_length: &[(128, Unconfirmed)],
        takes_output: true,
        ..Rules::OPEN
    },
    define,
    list: |tools, _| tools,
    calls,
    results: |answers| answers.iter().map(result).collect(),
};

fn define(tool: Definition) -> Value {
    let action = tool.action;
    let hints = [
        ("readOnlyHint", action.category().map(|_| action.is_read_only())),
        ("destructiveHint", action.destructive()),
        ("idempotentHint", action.idempotent()),
        ("openWorldHint", action.open_world()),
    ];
    let other_hints = action
        .mcp_extras
        .get("annotations")
        .and_then(Value::as_object)
        .into_iter()
        .flatten()
        .map(|(key, value)| (key.as_str(), value.clone()));
    let hints =
        Some(object(hints.map(|(key, hint)| (key, hint.into())).into_iter().chain(other_hints)))
            .filter(|hints| *hints != json!({}));
    let mut definition = tool.with([
        ("title", action.title().into()),
        ("inputSchema", tool.schema.clone()),
        ("outputSchema", tool.output.clone().into()),
        ("annotations", hints.into()),
    ]);
    let extras = action
        .mcp_extras
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(key, _)| *key != "annotations");
    extras.for_each(|(key, value)| definition[key] = value.clone());
    definition
}

fn calls(request: &Value) -> Result<Vec<ToolCall>, String> {
    if request["method"] != "tools/call" {
        return Err("it is not a `tools/call` request".to_owned());
    }
    ToolCall::with_id(&request["id"], &request["params"]["name"], &request["params"]["arguments"])
        .map(|call| vec![call])
}

fn result(answer: &Answer) -> Value {
    let block = |part: &Part| match part {
        Part::Image { media_type, base64 } => {
            json!({"type": "image", "mimeType": media_type, "data": base64})
        }
        text => json!({"type": "text", "text": text.to_string()}),
    };
    let structured = answer.output.as_json().filter(|value| value.is_object()).cloned();
    let content = answer.output.parts.iter().map(block).collect();
    let result = object([
        ("resultType", "complete".into()),
        ("content", content),
        ("structuredContent", structured.into()),
        ("isError", only_if(answer.is_error)),
    ]);
    json!({"jsonrpc": "2.0", "id": answer.call.id, "result": result})
}
