//! In the form that both 2025-11-25 and 2026-07-28 accept.

use serde_json::{Value, json};

use super::rules::Refusal::Unconfirmed;
use super::rules::Rules;
use super::{Answer, Definition, Provider, ToolCall, object};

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
    let mut result = answer.output.to_mcp();
    if let Value::Object(fields) = &mut result {
        fields.retain(|key, value| key != "structuredContent" || value.is_object());
        fields.insert("resultType".to_owned(), "complete".into());
        fields.extend(answer.is_error.then(|| ("isError".to_owned(), true.into())));
    }
    json!({"jsonrpc": "2.0", "id": answer.call.id, "result": result})
}
