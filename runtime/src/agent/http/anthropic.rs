//! The Messages API.

use serde_json::{Value, json};

use super::{Api, append, finish, malformed};
use crate::agent::Reply;
use crate::{Error, Format};

pub(super) static API: Api = Api {
    format: Format::Anthropic,
    base_url: "https://api.anthropic.com",
    path: "/v1/messages",
    key_header: ("x-api-key", ""),
    headers: &[("anthropic-version", "2023-06-01")],
    complete_body: |body, system| {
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
    match event["type"].as_str() {
        Some("message_delta") if !delta["stop_reason"].is_null() => {
            reply["stop_reason"] = delta["stop_reason"].clone()
        }
        Some("content_block_start") => {
            let block = &event["content_block"];
            reply["content"]
                .as_array_mut()
                .into_iter()
                .for_each(|blocks| blocks.push(block.clone()));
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
    Ok(finish(Format::Anthropic, &body, text, is_cut_off)?
        .with_original(Format::Anthropic, message(blocks.clone())))
}

/// The API refuses an empty text block, and an `input` that is no object.
fn message(mut blocks: Vec<Value>) -> Value {
    blocks.retain(|block| block["text"].as_str().is_none_or(|text| !text.trim().is_empty()));
    for input in blocks
        .iter_mut()
        .filter_map(|block| block.get_mut("input"))
        .filter(|input| !input.is_object())
    {
        let parsed = input.as_str().and_then(|text| serde_json::from_str(text).ok());
        *input = Value::Object(parsed.unwrap_or_default());
    }
    json!({"role": "assistant", "content": blocks})
}
