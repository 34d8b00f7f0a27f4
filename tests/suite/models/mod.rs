//! The model clients, over real HTTP on loopback.

mod history;
mod llama;
mod mock;
mod prefix;
mod rules;

use std::time::Duration;

use crewmaster::agent::{Agent, Answer, Event, HttpModel, Message, Usage};
use crewmaster::{Error, ErrorKind};
use futures_util::StreamExt;
use serde_json::{Value, json};

use self::mock::{Response, events, serve, status};
use crate::support::{echo, registry_of, schema};

const KEY: &str = "sk-secret";

struct Provider {
    model: fn(String) -> HttpModel,
    /// A reply with text, two calls (one without arguments), and reasoning that has to be sent
    /// back. It is given twice: as one body, and as a stream's events.
    calls: (Value, Vec<Value>),
    answer: (Value, Vec<Value>),
    /// The provider's stop reasons: for those calls, and for running out of tokens.
    reasons: [&'static str; 2],
    overloaded: Value,
    request_head: [&'static str; 2],
    second_request: Value,
}

fn anthropic() -> Provider {
    let start = |index: u8, block| json!({"type": "content_block_start", "index": index, "content_block": block});
    let delta = |index: u8, key: &str, text: &str| json!({"type": "content_block_delta", "index": index, "delta": {key: text}});
    let stop = |reason: &str| json!({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"input_tokens": null, "output_tokens": 7}});
    let counts = |output: u8| json!({"input_tokens": 5, "cache_creation_input_tokens": 5, "cache_read_input_tokens": 20, "output_tokens": output});
    let call = |id: &str, input| json!({"type": "tool_use", "id": id, "name": "files_read", "input": input});
    let text = |text: &str| json!({"type": "text", "text": text});
    let content = json!([{"type": "thinking", "thinking": "hm", "signature": "sig"}, text("Größe 日本"), call("a", json!({"path": "é"})), call("b", json!({}))]);
    let result =
        |id: &str, said| json!({"type": "tool_result", "tool_use_id": id, "content": [text(said)]});
    Provider {
        model: |url| HttpModel::anthropic("m").base_url(url),
        calls: (
            json!({"content": content, "stop_reason": "tool_use", "usage": counts(7)}),
            vec![
                json!({"type": "message_start", "message": {"content": [], "usage": counts(1)}}),
                start(0, json!({"type": "thinking", "thinking": ""})),
                delta(0, "thinking", "hm"),
                delta(0, "signature", "sig"),
                start(1, text("")),
                delta(1, "text", "Größe "),
                delta(1, "text", "日本"),
                start(2, call("a", json!({}))),
                delta(2, "partial_json", "{\"path\""),
                json!({"type": "ping"}),
                delta(2, "partial_json", ":\"é\"}"),
                start(3, call("b", json!({}))),
                delta(3, "partial_json", ""),
                stop("tool_use"),
                json!({"type": "message_stop"}),
            ],
        ),
        answer: (
            json!({"content": [text("done")], "stop_reason": "end_turn"}),
            vec![start(0, text("")), delta(0, "text", "done"), stop("end_turn")],
        ),
        reasons: ["\"stop_reason\":\"tool_use\"", "\"stop_reason\":\"max_tokens\""],
        overloaded: json!({"type": "error", "error": {"type": "overloaded_error", "message": "busy"}}),
        request_head: ["POST /v1/messages ", "x-api-key: sk-secret"],
        second_request: json!({
            "model": "m", "max_tokens": 4096, "system": "Be brief.",
            "tools": [{"name": "files_read", "input_schema": {"type": "object"}}],
            "messages": [
                {"role": "user", "content": "go"},
                {"role": "assistant", "content": content},
                {"role": "user", "content": [result("a", "{\"path\":\"é\"}"), result("b", "{}")]},
            ],
        }),
    }
}

fn openai() -> Provider {
    let delta = |delta| json!({"choices": [{"index": 0, "delta": delta, "finish_reason": null}]});
    let stop = |reason: &str| json!({"choices": [{"delta": {}, "finish_reason": reason}]});
    let call = |id: &str, arguments: &str| json!({"id": id, "type": "function", "function": {"name": "files_read", "arguments": arguments}});
    let piece = |index: u8, mut piece: Value| {
        piece["index"] = index.into();
        delta(json!({"tool_calls": [piece]}))
    };
    let usage = json!({"prompt_tokens": 30, "completion_tokens": 7, "prompt_tokens_details": {"cached_tokens": 20}});
    let thought = |text: &str, signature: &str| json!({"type": "reasoning.text", "index": 0, "text": text, "signature": signature});
    let sealed = json!({"type": "reasoning.encrypted", "index": 0, "data": "x"});
    let details = json!([thought("hm", "sig"), thought("so", "sig2"), sealed]);
    let message = |empty| json!({"role": "assistant", "content": "Größe 日本", "reasoning_content": "hm", "reasoning": "hm", "reasoning_details": details, "tool_calls": [call("a", "{\"path\":\"é\"}"), call("b", empty)]});
    Provider {
        model: |url| HttpModel::openai("m").base_url(url + "/v1/"),
        calls: (
            json!({"choices": [{"message": message(""), "finish_reason": "tool_calls"}], "usage": usage}),
            vec![
                delta(
                    json!({"role": "assistant", "reasoning_content": "hm", "reasoning": "h", "reasoning_details": [thought("h", "")]}),
                ),
                delta(
                    json!({"reasoning": "m", "reasoning_details": [thought("m", ""), thought("", "sig"), thought("so", "sig2"), sealed]}),
                ),
                delta(json!({"content": "Größe "})),
                delta(json!({"content": "日本"})),
                piece(0, call("a", "{\"path\"")),
                piece(1, call("b", "")),
                piece(0, json!({"function": {"arguments": ":\"é\"}"}})),
                stop("tool_calls"),
                json!({"choices": [], "usage": usage}),
                json!("[DONE]"),
            ],
        ),
        answer: (
            json!({"choices": [{"message": {"content": "done"}, "finish_reason": "stop"}]}),
            vec![delta(json!({"content": "done"})), stop("stop"), json!("[DONE]")],
        ),
        reasons: ["\"finish_reason\":\"tool_calls\"", "\"finish_reason\":\"length\""],
        overloaded: json!({"error": {"type": "server_error", "message": "busy"}}),
        request_head: ["POST /v1/chat/completions ", "authorization: Bearer sk-secret"],
        second_request: json!({
            "model": "m",
            "tools": [{"type": "function", "function": {"name": "files_read", "parameters": {"type": "object", "properties": {}}}}],
            "messages": [
                {"role": "system", "content": "Be brief."},
                {"role": "user", "content": "go"},
                message("{}"),
                {"role": "tool", "tool_call_id": "a", "content": "{\"path\":\"é\"}"},
                {"role": "tool", "tool_call_id": "b", "content": "{}"},
            ],
        }),
    }
}

fn responses() -> Provider {
    let delta = |text: &str| json!({"type": "response.output_text.delta", "delta": text});
    let done = |item: &Value| json!({"type": "response.output_item.done", "item": item});
    let end = |response: &Value| json!({"type": "response.completed", "response": response});
    let said = |text: &str| json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]});
    let call = |id: &str, arguments: &str| json!({"type": "function_call", "id": format!("fc_{id}"), "call_id": id, "name": "files_read", "arguments": arguments});
    let result = |id: &str, output: &str| json!({"type": "function_call_output", "call_id": id, "output": output});
    let thought =
        json!({"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed"});
    let items = [thought, said("Größe 日本"), call("a", "{\"path\":\"é\"}"), call("b", "{}")];
    let usage = json!({"input_tokens": 30, "output_tokens": 7, "input_tokens_details": {"cached_tokens": 20}});
    let calls = json!({"status": "completed", "error": null, "incomplete_details": null, "output": items, "usage": usage});
    let start = [
        json!({"type": "response.created", "response": {"status": "in_progress"}}),
        delta("Größe "),
        delta("日本"),
    ];
    Provider {
        model: |url| HttpModel::openai_responses("m").base_url(url + "/v1"),
        calls: (
            calls.clone(),
            start.into_iter().chain(items.iter().map(done)).chain([end(&calls)]).collect(),
        ),
        answer: (
            json!({"status": "completed", "output": [said("done")]}),
            vec![delta("done"), done(&said("done")), end(&json!({"output": []}))],
        ),
        reasons: [
            "\"incomplete_details\":null",
            "\"incomplete_details\":{\"reason\":\"max_output_tokens\"}",
        ],
        overloaded: json!({"type": "error", "code": "server_error", "message": "busy"}),
        request_head: ["POST /v1/responses ", "authorization: Bearer sk-secret"],
        second_request: json!({
            "model": "m", "instructions": "Be brief.", "store": false, "include": ["reasoning.encrypted_content"],
            "tools": [{"type": "function", "name": "files_read", "strict": false, "parameters": {"type": "object", "properties": {}}}],
            "input": [
                {"role": "user", "content": "go"},
                items[0], items[1], items[2], items[3],
                result("a", "{\"path\":\"é\"}"), result("b", "{}"),
            ],
        }),
    }
}

fn providers() -> [Provider; 3] {
    [anthropic(), openai(), responses()]
}

/// Runs an agent against the mock, and returns the outcome, the streamed text and the requests.
async fn run(
    provider: &Provider,
    is_streamed: bool,
    responses: Vec<Response>,
) -> (Result<Answer, Error>, String, Vec<(String, Value)>) {
    let patience = if responses.iter().any(|response| response.stalls) { 200 } else { 60_000 };
    let (retries, (url, seen)) = (responses.len() as u32 - 1, serve(responses).await);
    let model = (provider.model)(url).key(KEY).timeout(Duration::from_millis(patience));
    assert!(!format!("{model:?}").contains(KEY));
    let agent = Agent::new(model)
        .system("Be brief.")
        .retries(retries)
        .tools(registry_of([echo(schema("files.read"))]));
    let (mut text, mut events) = (String::new(), agent.execute_stream("go"));
    let outcome = loop {
        match if is_streamed {
            events.next().await.unwrap()
        } else {
            Event::Final(agent.execute("go").await)
        } {
            Event::Text(more) => text += &more,
            Event::Final(outcome) => break outcome,
            _ => {}
        }
    };
    (outcome, text, seen.lock().unwrap().clone())
}

/// The response for a reply: one body if `piece` is `None`, or else a stream in chunks of that
/// size.
fn respond((whole, pieces): &(Value, Vec<Value>), piece: Option<usize>) -> Response {
    piece.map_or_else(|| status("200 OK", whole), |piece| events(pieces, piece))
}

#[tokio::test]
async fn parallel_calls_go_back_in_each_providers_order_however_the_stream_is_split() {
    for provider in providers() {
        for piece in [None, Some(1), Some(2), Some(3), Some(7), Some(64), Some(usize::MAX)] {
            let responses = vec![respond(&provider.calls, piece), respond(&provider.answer, piece)];
            let (outcome, text, mut requests) = run(&provider, piece.is_some(), responses).await;
            let (answer, usage) = (outcome.unwrap(), Usage::new(30, 7).with_cached_tokens(20));
            assert_eq!((answer.text(), answer.usage()), ("done", usage));
            assert!(
                matches!(&answer.messages()[1], Message::Assistant(reply) if reply.usage() == Some(usage))
            );
            assert_eq!(text, if piece.is_some() { "Größe 日本done" } else { "" });
            let (head, body) = &mut requests[1];
            assert!(provider.request_head.iter().all(|line| head.contains(line)), "{head}");
            assert_eq!(
                body.as_object_mut().unwrap().remove("stream"),
                Some(piece.is_some().into())
            );
            body.as_object_mut().unwrap().remove("stream_options");
            assert_eq!(*body, provider.second_request);
        }
    }
}

#[tokio::test]
async fn failures_are_sorted_into_those_to_retry_and_the_rest() {
    for (provider, piece) in
        [None, Some(5)].into_iter().flat_map(|piece| providers().map(|provider| (provider, piece)))
    {
        let (calls, answer) = (respond(&provider.calls, piece), respond(&provider.answer, piece));
        let cut_off = Response {
            body: calls.body.replace(provider.reasons[0], provider.reasons[1]),
            ..calls
        };
        for (first, failure) in [
            (status("429 Too Many Requests\r\nretry-after: 0.01", "slow down"), None),
            (status("429 Too Many Requests\r\nretry-after-ms: 1.5\r\nretry-after: 999", ""), None),
            (
                status("429 Too Many Requests\r\nretry-after-ms: 61000", ""),
                Some(ErrorKind::Unavailable),
            ),
            (status("400 Bad Request\r\nx-should-retry: true\r\nretry-after: 0", ""), None),
            (status("529 Overloaded\r\nx-should-retry: false", ""), Some(ErrorKind::Model)),
            (
                status("429 Too Many Requests\r\nretry-after: Fri, 31 Dec 2100 00:00:00 GMT", ""),
                Some(ErrorKind::Unavailable),
            ),
            (status("401 Unauthorized", format!("bad key {KEY}")), Some(ErrorKind::Model)),
            (status("307 Moved\r\nlocation: /elsewhere", ""), Some(ErrorKind::Model)),
            (status("200 OK\r\ncontent-type: application/json", "<html>"), Some(ErrorKind::Model)),
            (cut_off, Some(ErrorKind::LimitExceeded)),
        ] {
            let (outcome, _, requests) =
                run(&provider, piece.is_some(), vec![first.clone(), answer.clone()]).await;
            assert!(!format!("{outcome:?}").contains(KEY));
            assert_eq!(outcome.err().map(|error| error.kind()), failure, "{}", first.head);
            assert_eq!(requests.len(), if failure.is_some() { 1 } else { 2 });
        }
        let stalled = Response { stalls: true, body: answer.body[..9].to_owned(), ..answer };
        let error = run(&provider, piece.is_some(), vec![stalled]).await.0.unwrap_err();
        assert!(
            error.kind() == ErrorKind::Unavailable && error.to_string().contains("silent"),
            "{error}"
        );
    }
}

#[tokio::test]
async fn a_stream_that_breaks_is_retried_only_before_any_text() {
    for provider in providers() {
        let (answer, error) = (events(&provider.answer.1, 9), [provider.overloaded.clone()]);
        let (outcome, text, _) =
            run(&provider, true, vec![events(&error, 9), answer.clone()]).await;
        assert!(outcome.is_ok() && text == "done");
        for ending in [&error[..], &[]] {
            let broken = events(&[&provider.calls.1[..6], ending].concat(), 9);
            let (outcome, text, requests) =
                run(&provider, true, vec![broken, answer.clone()]).await;
            assert_eq!((outcome.unwrap_err().kind(), requests.len()), (ErrorKind::Unavailable, 1));
            assert!(text.starts_with("Größe"));
        }
    }
}

#[tokio::test]
async fn a_reply_that_stops_for_another_reason_runs_no_call() {
    let reasons = [
        "\"stop_reason\":\"refusal\"",
        "\"finish_reason\":\"error\"",
        "\"incomplete_details\":{\"reason\":\"steered\"}",
    ];
    for (provider, reason) in providers().iter().zip(reasons) {
        for piece in [None, Some(9)] {
            let mut calls = respond(&provider.calls, piece);
            calls.body = calls.body.replace(provider.reasons[0], reason);
            let error = run(provider, piece.is_some(), vec![calls]).await.0.unwrap_err();
            assert!(
                error.kind() == ErrorKind::Model && error.to_string().contains("must not be run"),
                "{error}"
            );
        }
    }
}

#[tokio::test]
async fn headers_are_sent_and_secret_ones_stay_out_of_errors() {
    let (url, seen) = serve(vec![status("401 Unauthorized", "no hunter2 for beta-1")]).await;
    let model = HttpModel::anthropic("m")
        .base_url(url)
        .header("anthropic-beta", "beta-1")
        .header("Anthropic-Version", "2030-01-01")
        .header("Authorization", "Bearer hunter2");
    let error = Agent::new(model.clone()).execute("go").await.unwrap_err();
    assert!(error.to_string().ends_with("no [key] for beta-1"), "{error}");
    let head = seen.lock().unwrap()[0].0.clone();
    for line in
        ["anthropic-beta: beta-1", "anthropic-version: 2030-01-01", "authorization: Bearer hunter2"]
    {
        assert!(head.contains(line) && !head.contains("2023-06-01"), "{head}");
    }
    for (name, value) in [("a b", "c"), ("x-note", "a\r\nb: c")] {
        let error = Agent::new(model.clone().header(name, value)).execute("go").await.unwrap_err();
        assert!(error.to_string().contains(name), "{error}");
    }
}

#[tokio::test]
async fn a_reasoning_model_takes_tools_only_through_responses() {
    for (provider, is_taken) in [(openai(), false), (responses(), true)] {
        let (url, _) =
            serve(vec![respond(&provider.calls, None), respond(&provider.answer, None)]).await;
        let model = (provider.model)(url).parameter("model", rules::REASONING_MODEL);
        let outcome =
            Agent::new(model).tools(registry_of([echo(schema("files.read"))])).execute("go").await;
        assert_eq!(outcome.is_ok(), is_taken, "{outcome:?}");
    }
}
