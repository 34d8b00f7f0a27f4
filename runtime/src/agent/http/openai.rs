//! The client for Chat Completions. It tolerates the ways in which other servers differ from
//! OpenAI's.

use serde_json::{Value, json};

use super::{Api, append, finish, malformed, openai_usage, push, refused};
use crate::agent::Reply;
use crate::{Error, Format};

pub(super) static API: Api = Api {
    format: Format::OpenAi,
    base_url: "https://api.openai.com/v1",
    path: "/chat/completions",
    key_header: ("authorization", "Bearer "),
    headers: &[],
    complete_body: |body, system, messages| {
        let system = (!system.is_empty()).then(|| json!({"role": "system", "content": system}));
        body["messages"] = system.into_iter().chain(messages).collect();
    },
    message: |reply| message(reply, &Value::Null),
    absorb,
    stop_reason: |reply| &reply["choices"][0]["finish_reason"],
    read,
};

fn absorb(reply: &mut Value, event: &Value) -> Result<String, Error> {
    if reply["choices"].is_null() {
        reply["choices"] = json!([{"message": {"tool_calls": []}}]);
    }
    if event["usage"].is_object() {
        reply["usage"] = event["usage"].clone();
    }
    let (choice, delta) = (&mut reply["choices"][0], &event["choices"][0]["delta"]);
    if let Some(reason) =
        event["choices"][0]["finish_reason"].as_str().filter(|reason| !reason.is_empty())
    {
        choice["finish_reason"] = reason.into();
    }
    for key in ["content", "refusal", "reasoning", "reasoning_content"] {
        delta[key]
            .as_str()
            .into_iter()
            .for_each(|piece| append(&mut choice["message"][key], piece));
    }
    for piece in delta["reasoning_details"].as_array().into_iter().flatten() {
        absorb_reasoning(&mut choice["message"]["reasoning_details"], piece);
    }
    if let Value::Array(calls) = &mut choice["message"]["tool_calls"] {
        delta["tool_calls"]
            .as_array()
            .into_iter()
            .flatten()
            .for_each(|piece| absorb_call(calls, piece));
    }
    Ok(delta["content"].as_str().unwrap_or_default().to_owned())
}

/// Adds a piece of OpenRouter's `reasoning_details`. A signature covers a whole block, so the
/// pieces have to be joined again. Blocks may share an `index`, so a block also ends at its
/// signature or where the type changes.
fn absorb_reasoning(blocks: &mut Value, piece: &Value) {
    let key = match piece["type"].as_str() {
        Some("reasoning.text") => "text",
        Some("reasoning.summary") => "summary",
        _ => return push(blocks, piece.clone()),
    };
    let is_blank = |value: &Value| value.is_null() || value == "";
    let last = blocks.as_array_mut().and_then(|blocks| blocks.last_mut());
    let Some(block) = last.filter(|last| {
        last["type"] == piece["type"]
            && last["index"] == piece["index"]
            && is_blank(&last["signature"])
    }) else {
        return push(blocks, piece.clone());
    };
    for (name, value) in
        piece.as_object().into_iter().flatten().filter(|(_, value)| !is_blank(value))
    {
        match value.as_str().filter(|_| name == key) {
            Some(text) => append(&mut block[name], text),
            None => block[name] = value.clone(),
        }
    }
}

/// Adds a piece of a streamed tool call to the call that it belongs to.
fn absorb_call(calls: &mut Vec<Value>, piece: &Value) {
    let given = |value: &Value| value.as_str().is_some_and(|text| !text.is_empty());
    // Some servers give every call the index 0, or none, and only the id tells them apart.
    let is_its_own = |call: &Value| {
        call["index"] == piece["index"]
            && !(given(&piece["id"]) && given(&call["id"]) && call["id"] != piece["id"])
    };
    let position = calls.iter().rposition(is_its_own).unwrap_or_else(|| {
        let position =
            calls.partition_point(|call| call["index"].as_u64() <= piece["index"].as_u64());
        calls.insert(position, json!({"index": piece["index"], "function": {}}));
        position
    });
    let (call, function) = (&mut calls[position], &piece["function"]);
    if given(&piece["id"]) {
        call["id"] = piece["id"].clone();
    }
    if given(&function["name"]) {
        call["function"]["name"] = function["name"].clone();
    }
    if !piece["extra_content"].is_null() {
        call["extra_content"] = piece["extra_content"].clone();
    }
    match &function["arguments"] {
        Value::Null => {}
        Value::String(text) => append(&mut call["function"]["arguments"], text),
        whole => call["function"]["arguments"] = whole.clone(),
    }
}

fn read(mut body: Value) -> Result<Reply, Error> {
    let calls = body.pointer_mut("/choices/0/message/tool_calls").and_then(Value::as_array_mut);
    for (index, call) in calls.into_iter().flatten().filter(|call| call.is_object()).enumerate() {
        if call["id"].as_str().is_none_or(str::is_empty) {
            call["id"] = format!("call_{index}").into();
        }
    }
    let choice = &body["choices"][0];
    let own = Some(&choice["message"])
        .filter(|own| own.is_object())
        .ok_or_else(|| malformed("it has no `message`"))?;
    if let Some(refusal) = own["refusal"].as_str().filter(|refusal| !refusal.is_empty()) {
        return Err(refused(refusal));
    }
    let text = own["content"].as_str().unwrap_or_default().to_owned();
    let usage = openai_usage(&body["usage"], "prompt_tokens", "completion_tokens");
    let reply = finish(Format::OpenAi, &body, text, choice["finish_reason"] == "length", usage)?;
    let message = message(&reply, own);
    Ok(reply.with_original(Format::OpenAi, message))
}

/// The assistant message to send back. From the server's `own` message it keeps only the reasoning
/// and each call's `extra_content`, which some servers require.
fn message(reply: &Reply, own: &Value) -> Value {
    let mut message =
        json!({"role": "assistant", "content": Some(reply.text()).filter(|text| !text.is_empty())});
    let keep = |key: &str, from: &Value, to: &mut Value| {
        from.get(key)
            .into_iter()
            .filter(|kept| !kept.is_null())
            .for_each(|kept| to[key] = kept.clone())
    };
    for key in ["reasoning", "reasoning_content", "reasoning_details"] {
        keep(key, own, &mut message);
    }
    let calls = reply.calls().iter().enumerate().map(|(index, call)| {
        let mut sent = json!({"id": call.id(), "type": "function", "function": {"name": call.name(), "arguments": call.repaired_arguments()}});
        keep("extra_content", &own["tool_calls"][index], &mut sent);
        sent
    });
    if !reply.calls().is_empty() {
        message["tool_calls"] = calls.collect();
    }
    message
}
