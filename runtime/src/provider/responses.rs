//! OpenAI's Responses API.

use serde_json::{Value, json};

use super::answer::COMMON_IMAGE_TYPES;
use super::rules::Refusal::{Known, Unconfirmed};
use super::rules::Rules;
use super::{Answer, Provider, ToolCall, finished_list, only_if, openai};

pub(super) static PROVIDER: Provider = Provider {
    id: "openai-responses",
    rules: Rules {
        name_length: &[(128, Known), (64, Unconfirmed)],
        deferred_count: Some(&[]),
        loose: openai::LOOSE,
        strict: Some(openai::STRICT),
        clients: openai::CLIENTS,
        ..Rules::OPEN
    },
    // This API turns `strict` on if it is left out, so it is always sent.
    define: |tool| {
        tool.with([
            ("type", "function".into()),
            ("parameters", tool.schema.clone()),
            ("strict", tool.is_strict.into()),
            ("defer_loading", only_if(tool.is_deferred)),
        ])
    },
    list: |mut tools, has_deferred| {
        tools.extend(has_deferred.then(|| json!({"type": "tool_search"})));
        tools
    },
    calls,
    image_types: Some(COMMON_IMAGE_TYPES),
    results: |answers| answers.iter().map(result).collect(),
};

fn calls(reply: &Value) -> Result<Vec<ToolCall>, String> {
    let reason = reply.pointer("/incomplete_details/reason").filter(|reason| !reason.is_null());
    let items =
        finished_list(reply, "/output", reason.unwrap_or(&reply["status"]), &["completed"])?;
    items
        .iter()
        .filter(|item| item["type"] == "function_call")
        .map(|item| ToolCall::with_id(&item["call_id"], &item["name"], &item["arguments"]))
        .collect()
}

fn result(answer: &Answer) -> Value {
    let mut parts: Vec<_> = answer
        .output
        .image_urls()
        .map(|url| json!({"type": "input_image", "image_url": url}))
        .collect();
    let output = if parts.is_empty() {
        answer.flagged_text().into()
    } else {
        parts.insert(0, json!({"type": "input_text", "text": answer.flagged_text()}));
        Value::from(parts)
    };
    json!({"type": "function_call_output", "call_id": answer.call.id, "output": output})
}
