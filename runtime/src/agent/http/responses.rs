//! The client for OpenAI's Responses API. Each request carries the whole conversation.

use serde_json::{Value, json};

use super::{Api, finish, malformed, openai_usage, push, refused};
use crate::agent::Reply;
use crate::{Error, Format};

pub(super) static API: Api = Api {
    format: Format::OpenAiResponses,
    base_url: "https://api.openai.com/v1",
    path: "/responses",
    key_header: ("authorization", "Bearer "),
    headers: &[],
    complete_body: |body, system, items| {
        body["input"] = items.into();
        if !system.is_empty() {
            body["instructions"] = system.into();
        }
    },
    message: |reply| {
        let text = Some(reply.text()).filter(|text| !text.is_empty());
        let text =
            text.map(|text| json!({"type": "message", "role": "assistant", "content": text}));
        let calls = reply.calls().iter().map(|call| {
            json!({"type": "function_call", "call_id": call.id(), "name": call.name(), "arguments": call.repaired_arguments()})
        });
        text.into_iter().chain(calls).collect()
    },
    absorb,
    stop_reason: |reply| &reply["status"],
    read,
};

fn absorb(reply: &mut Value, event: &Value) -> Result<String, Error> {
    match event["type"].as_str().and_then(|kind| kind.strip_prefix("response.")) {
        Some("output_text.delta") => {
            return Ok(event["delta"].as_str().unwrap_or_default().to_owned());
        }
        Some("output_item.done") => push(&mut reply["output"], event["item"].clone()),
        Some(status @ ("completed" | "incomplete" | "failed")) => {
            let whole = event["response"]
                .as_object()
                .ok_or_else(|| malformed("its last event has no `response`"))?;
            reply["status"] = status.into();
            for (name, value) in whole.iter().filter(|(_, value)| !value.is_null()) {
                // Some servers end with an empty list in place of the items that they have
                // streamed.
                if reply[name].is_null() || *value != json!([]) {
                    reply[name] = value.clone();
                }
            }
        }
        _ => {}
    }
    Ok(String::new())
}

fn read(body: Value) -> Result<Reply, Error> {
    let mut items =
        body["output"].as_array().ok_or_else(|| malformed("it has no `output`"))?.clone();
    let messages = items.iter().filter(|item| item["type"] == "message");
    let parts = messages.filter_map(|message| message["content"].as_array()).flatten();
    if let Some(refusal) =
        parts.clone().find_map(|part| part["refusal"].as_str().filter(|why| !why.is_empty()))
    {
        return Err(refused(refusal));
    }
    let text = parts.filter_map(|part| part["text"].as_str()).collect();
    let is_cut_off = body["incomplete_details"]["reason"] == "max_output_tokens";
    let usage = openai_usage(&body["usage"], "input_tokens", "output_tokens");
    let reply = finish(Format::OpenAiResponses, &body, text, is_cut_off, usage)?;
    // Every item is sent back unchanged, including the reasoning, except that broken arguments are
    // repaired.
    let calls = items.iter_mut().filter(|item| item["type"] == "function_call");
    for (item, call) in calls.zip(reply.calls()) {
        item["arguments"] = call.repaired_arguments().into();
    }
    Ok(reply.with_original(Format::OpenAiResponses, items.into()))
}
