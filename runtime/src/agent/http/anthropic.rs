//! The client for Anthropic's Messages API.

use serde_json::{Value, json};

use super::{Api, append, finish, malformed, push};
use crate::agent::{Reply, Usage};
use crate::arguments::object_text;
use crate::{Error, Format};

pub(super) static API: Api = Api {
    format: Format::Anthropic,
    base_url: "https://api.anthropic.com",
    path: "/v1/messages",
    key_header: ("x-api-key", ""),
    headers: &[("anthropic-version", "2023-06-01")],
    complete_body: |body, system, messages| {
        body["messages"] = messages.into();
        if !system.is_empty() {
            body["system"] = system.into();
        }
        if body["max_tokens"].is_null() {
            body["max_tokens"] = 4096.into();
        }
    },
    message: |reply| {
        let calls = reply.calls().iter();
        let calls = calls.map(|call| json!({"type": "tool_use", "id": call.id(), "name": call.name(), "input": call.arguments()}));
        message([json!({"type": "text", "text": reply.text()})].into_iter().chain(calls).collect())
    },
    absorb,
    stop_reason: |reply| &reply["stop_reason"],
    read,
};

fn absorb(reply: &mut Value, event: &Value) -> Result<String, Error> {
    let delta = &event["delta"];
    if !reply["content"].is_array() {
        reply["content"] = json!([]);
    }
    // Token counts come in the first event and again in the last, where some are absent or null.
    let counts = event.get("usage").unwrap_or(&event["message"]["usage"]).as_object();
    for (name, count) in counts.into_iter().flatten().filter(|(_, count)| count.is_u64()) {
        reply["usage"][name] = count.clone();
    }
    match event["type"].as_str() {
        Some("message_delta") if !delta["stop_reason"].is_null() => {
            reply["stop_reason"] = delta["stop_reason"].clone()
        }
        Some("content_block_start") => {
            let block = &event["content_block"];
            push(&mut reply["content"], block.clone());
            return Ok(block["text"].as_str().unwrap_or_default().to_owned());
        }
        Some("content_block_delta") => {
            let index = event["index"].as_u64().and_then(|index| usize::try_from(index).ok());
            let block = index
                .and_then(|index| reply["content"].get_mut(index))
                .filter(|block| block.is_object());
            let block = block.ok_or_else(|| malformed("a delta belongs to no block"))?;
            for (from, to) in [
                ("text", "text"),
                ("thinking", "thinking"),
                ("signature", "signature"),
                ("partial_json", "input"),
            ] {
                delta[from].as_str().into_iter().for_each(|piece| append(&mut block[to], piece));
            }
            if let Some(citation) = delta.get("citation") {
                push(&mut block["citations"], citation.clone());
            }
            return Ok(delta["text"].as_str().unwrap_or_default().to_owned());
        }
        _ => {}
    }
    Ok(String::new())
}

fn read(body: Value) -> Result<Reply, Error> {
    let blocks = body["content"].as_array().ok_or_else(|| malformed("it has no `content`"))?;
    let text = blocks.iter().filter_map(|block| block["text"].as_str()).collect();
    let is_cut_off = matches!(
        body["stop_reason"].as_str(),
        Some("max_tokens" | "model_context_window_exceeded")
    );
    let mut reply = finish(Format::Anthropic, &body, text, is_cut_off, usage(&body["usage"]))?;
    reply.is_paused = body["stop_reason"] == "pause_turn";
    Ok(reply.with_original(Format::Anthropic, message(blocks.clone())))
}

/// Reads the token counts. Anthropic's `input_tokens` excludes the tokens read from or written to
/// the cache, and ours includes them.
fn usage(counts: &Value) -> Option<Usage> {
    let [read, written] = ["cache_read_input_tokens", "cache_creation_input_tokens"]
        .map(|name| counts[name].as_u64().unwrap_or(0));
    let input = counts["input_tokens"].as_u64()?.saturating_add(read).saturating_add(written);
    Some(Usage::new(input, counts["output_tokens"].as_u64()?).with_cached_tokens(read))
}

/// The assistant message to send back. The API refuses an empty text block and an `input` that is
/// not an object, so those are dropped and repaired.
fn message(mut blocks: Vec<Value>) -> Value {
    blocks.retain(|block| block["text"].as_str().is_none_or(|text| !text.trim().is_empty()));
    for input in blocks
        .iter_mut()
        .filter_map(|block| block.get_mut("input"))
        .filter(|input| !input.is_object())
    {
        let parsed = input.as_str().and_then(|text| serde_json::from_str(&object_text(text)).ok());
        *input = Value::Object(parsed.unwrap_or_default());
    }
    json!({"role": "assistant", "content": blocks})
}
