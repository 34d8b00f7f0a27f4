//! The requests that providers refuse with status 400, according to their documentation and their
//! users' reports.

use serde_json::{Value, json};

/// The model name for which the mock applies the rules of OpenAI's reasoning models.
pub const REASONING_MODEL: &str = "reasoner";

type Verdict = Result<(), &'static str>;

/// An earlier request, and the text of the response to it.
type Exchange = (Value, String);

pub fn check(path: &str, body: &Value, earlier: &[Exchange]) -> Verdict {
    for object in objects(body) {
        let text = object
            .get("text")
            .or(object.get("output"))
            .or(object.get("content"))
            .and_then(Value::as_str);
        require(
            text.is_none_or(|text| !text.trim().is_empty()) && object["content"] != json!([]),
            "blank content",
        )?;
        let arguments = object
            .get("arguments")
            .map(|text| serde_json::from_str::<Value>(text.as_str().unwrap()).unwrap_or_default());
        let input = object.get("input").filter(|_| object["type"] == "tool_use");
        require(
            arguments.as_ref().or(input).is_none_or(Value::is_object),
            "arguments that are no object",
        )?;
        let image = ["media_type", "image_url", "url"].iter().find_map(|key| object[key].as_str());
        let is_taken = |image: &str| {
            ["png", "jpeg", "gif", "webp"]
                .iter()
                .any(|kind| image.contains(&format!("image/{kind}")))
        };
        require(image.is_none_or(is_taken), "an image of another type")?;
    }
    match path {
        "/v1/messages" => messages(body, earlier),
        "/v1/chat/completions" => chat(body, earlier),
        "/v1/responses" => responses(body),
        _ => Err("no such path"),
    }
}

fn messages(body: &Value, earlier: &[Exchange]) -> Verdict {
    let tools = list(&body["tools"]);
    require(
        tools.is_empty() || tools.iter().any(|tool| tool["defer_loading"] != true),
        "every tool is deferred",
    )?;
    let messages = list(&body["messages"]);
    for (index, message) in messages.iter().enumerate() {
        if of_type(message, "thinking").next().is_some() {
            let is_its_own = |(request, _): &Exchange| {
                prefix(request, list(&request["messages"])) == prefix(body, &messages[..index])
            };
            require(earlier.iter().any(is_its_own), "thinking that is bound to another prefix")?;
        }
        let answered: Vec<_> = messages
            .get(index + 1)
            .map(|next| list(&next["content"]))
            .unwrap_or_default()
            .iter()
            .map_while(|block| block.get("tool_use_id"))
            .collect();
        require(
            of_type(message, "tool_use").map(|call| &call["id"]).eq(answered),
            "results that do not follow their calls",
        )?;
        for result in of_type(message, "tool_result") {
            let references = of_type(result, "tool_reference").count();
            require(
                references == 0 || references == list(&result["content"]).len(),
                "references beside other content",
            )?;
            require(
                result["is_error"] != true || of_type(result, "image").next().is_none(),
                "an image in an error",
            )?;
        }
        for reference in of_type(message, "tool_reference") {
            require(
                tools.iter().any(|tool| tool["name"] == reference["tool_name"]),
                "a reference to no tool",
            )?;
        }
    }
    Ok(())
}

/// Everything that Claude sees before it answers these messages. A deferred tool is included only
/// once a message refers to it.
pub fn prefix(body: &Value, messages: &[Value]) -> Value {
    let references = messages.iter().flat_map(|message| of_type(message, "tool_reference"));
    let loaded: Vec<_> = references.map(|reference| &reference["tool_name"]).collect();
    let tools = list(&body["tools"])
        .iter()
        .filter(|tool| tool["defer_loading"] != true || loaded.contains(&&tool["name"]));
    json!({"system": body["system"], "tools": tools.collect::<Vec<_>>(), "messages": messages})
}

fn chat(body: &Value, earlier: &[Exchange]) -> Verdict {
    require(body["stream"] == true || body["stream_options"].is_null(), "options for no stream")?;
    if body["model"] == REASONING_MODEL {
        require(body["max_tokens"].is_null(), "max_tokens")?;
        require(
            body["tools"].is_null() || body["reasoning_effort"] == "none",
            "tools with reasoning",
        )?;
    }
    let has_reasoned = earlier.iter().any(|(_, response)| response.contains("reasoning_details"));
    let mut calls =
        list(&body["messages"]).iter().filter(|message| message["tool_calls"].is_array());
    require(
        !has_reasoned || calls.all(|message| message["reasoning_details"].is_array()),
        "calls without their reasoning",
    )?;
    require(
        of_type(body, "reasoning.text")
            .all(|block| block["signature"].as_str().is_some_and(|text| !text.is_empty())),
        "a piece of reasoning",
    )
}

fn responses(body: &Value) -> Verdict {
    require(body["max_tokens"].is_null(), "max_tokens")?;
    let mut has_reasoned = false;
    for item in list(&body["input"]) {
        match item["type"].as_str() {
            Some("reasoning") => {
                require(
                    body["store"] != false || item["encrypted_content"].is_string(),
                    "reasoning that was not stored",
                )?;
                has_reasoned = true;
            }
            Some("function_call") => {
                require(has_reasoned || item["id"].is_null(), "calls without their reasoning")?
            }
            Some("function_call_output") => has_reasoned = false,
            _ => {}
        }
    }
    Ok(())
}

fn require(holds: bool, fault: &'static str) -> Verdict {
    holds.then_some(()).ok_or(fault)
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Every object in the value, at any depth.
fn objects(value: &Value) -> Vec<&Value> {
    match value {
        Value::Object(fields) => {
            [value].into_iter().chain(fields.values().flat_map(objects)).collect()
        }
        other => list(other).iter().flat_map(objects).collect(),
    }
}

pub fn of_type<'a>(value: &'a Value, kind: &'a str) -> impl Iterator<Item = &'a Value> {
    objects(value).into_iter().filter(move |object| object["type"] == kind)
}

#[test]
fn each_rule_refuses_a_request_that_breaks_it() {
    let user = json!({"role": "user", "content": "go"});
    let earlier = [(json!({"messages": [user]}), "reasoning_details".to_owned())];
    let thought = json!({"content": [{"type": "thinking"}]});
    let call = json!({"content": [{"type": "tool_use", "id": "a", "input": {}}]});
    let result = |content: Value| json!({"messages": [call, {"content": [{"type": "tool_result", "tool_use_id": "a", "is_error": true, "content": content}]}]});
    let reference = json!({"type": "tool_reference", "tool_name": "t"});
    let messages = vec![
        (
            json!({"tools": [{"name": "t"}], "messages": [user, thought]}),
            "thinking that is bound to another prefix",
        ),
        (
            json!({"system": "new", "messages": [user, thought]}),
            "thinking that is bound to another prefix",
        ),
        (json!({"messages": [user, user, thought]}), "thinking that is bound to another prefix"),
        (json!({"tools": [{"defer_loading": true}]}), "every tool is deferred"),
        (json!({"messages": [call, user]}), "results that do not follow their calls"),
        (result(json!([reference, {"text": "a"}])), "references beside other content"),
        (result(json!([reference])), "a reference to no tool"),
        (result(json!([{"type": "image"}])), "an image in an error"),
        (result(json!([{"media_type": "image/bmp"}])), "an image of another type"),
        (result(json!([{"text": " "}])), "blank content"),
    ];
    let chat = vec![
        (json!({"stream_options": {}}), "options for no stream"),
        (json!({"model": REASONING_MODEL, "max_tokens": 1}), "max_tokens"),
        (json!({"model": REASONING_MODEL, "tools": []}), "tools with reasoning"),
        (json!({"messages": [{"tool_calls": []}]}), "calls without their reasoning"),
        (
            json!({"messages": [{"reasoning_details": [{"type": "reasoning.text"}]}]}),
            "a piece of reasoning",
        ),
        (
            json!({"messages": [{"tool_calls": [{"arguments": "{,}"}]}]}),
            "arguments that are no object",
        ),
    ];
    let responses = vec![
        (
            json!({"store": false, "input": [{"type": "reasoning"}]}),
            "reasoning that was not stored",
        ),
        (
            json!({"input": [{"type": "function_call", "id": "fc"}]}),
            "calls without their reasoning",
        ),
    ];
    for (path, cases) in
        [("/v1/messages", messages), ("/v1/chat/completions", chat), ("/v1/responses", responses)]
    {
        for (body, fault) in cases {
            assert_eq!(check(path, &body, &earlier), Err(fault), "{body}");
        }
    }
}
