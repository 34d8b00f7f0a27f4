//! The model clients, over real HTTP on loopback.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use crewmaster::agent::{Agent, Answer, Event, HttpModel};
use crewmaster::{Error, ErrorKind};
use futures_util::StreamExt;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpListener;

use crate::support::{echo, registry_of, schema};

const KEY: &str = "sk-secret";

#[derive(Clone)]
struct Response {
    head: String,
    body: String,
    /// Each piece of the body is an HTTP chunk of its own.
    piece: usize,
    stalls: bool,
}

fn status(head: &str, body: impl ToString) -> Response {
    Response { head: head.to_owned(), body: body.to_string(), piece: usize::MAX, stalls: false }
}

fn events(events: &[Value], piece: usize) -> Response {
    let event = |event: &Value| {
        format!(
            ": comment\r\nevent: x\r\ndata: {}\r\n\r\n",
            event.as_str().map_or_else(|| event.to_string(), str::to_owned)
        )
    };
    Response {
        piece,
        ..status(
            "200 OK\r\ncontent-type: text/event-stream",
            events.iter().map(event).collect::<String>(),
        )
    }
}

type Seen = Arc<Mutex<Vec<(String, Value)>>>;

/// Answers with each response in turn, and keeps the head and the body of each request.
async fn serve(responses: Vec<Response>) -> (String, Seen) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (url, seen) = (format!("http://{}", listener.local_addr().unwrap()), Seen::default());
    let log = seen.clone();
    tokio::spawn(async move {
        for response in responses {
            let (mut stream, mut head) =
                (BufReader::new(listener.accept().await.unwrap().0), String::new());
            while stream.read_line(&mut head).await.unwrap() > 2 {}
            let length =
                head.lines().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
            let mut body = vec![0; length.parse().unwrap()];
            stream.read_exact(&mut body).await.unwrap();
            log.lock().unwrap().push((head, serde_json::from_slice(&body).unwrap()));

            let mut wire = format!(
                "HTTP/1.1 {}\r\ntransfer-encoding: chunked\r\nconnection: close\r\n\r\n",
                response.head
            )
            .into_bytes();
            for piece in response.body.as_bytes().chunks(response.piece) {
                wire.extend([format!("{:x}\r\n", piece.len()).as_bytes(), piece, b"\r\n"].concat());
            }
            wire.extend(if response.stalls { &b""[..] } else { b"0\r\n\r\n" });
            stream.write_all(&wire).await.unwrap();
            tokio::spawn(async move { stream.read_u8().await });
        }
    });
    (url, seen)
}

struct Provider {
    model: fn(String) -> HttpModel,
    /// Text, two calls of which one has no arguments, and reasoning that has to go back.
    calls: (Value, Vec<Value>),
    answer: (Value, Vec<Value>),
    /// The stop reason of those calls, and the one for too many tokens.
    reasons: [&'static str; 2],
    overloaded: Value,
    request_head: [&'static str; 2],
    second_request: Value,
}

fn anthropic() -> Provider {
    let start = |index: u8, block| json!({"type": "content_block_start", "index": index, "content_block": block});
    let delta = |index: u8, key: &str, text: &str| json!({"type": "content_block_delta", "index": index, "delta": {key: text}});
    let stop = |reason: &str| json!({"type": "message_delta", "delta": {"stop_reason": reason}});
    let call = |id: &str, input| json!({"type": "tool_use", "id": id, "name": "files_read", "input": input});
    let text = |text: &str| json!({"type": "text", "text": text});
    let content = json!([{"type": "thinking", "thinking": "hm", "signature": "sig"}, text("Größe 日本"), call("a", json!({"path": "é"})), call("b", json!({}))]);
    let result =
        |id: &str, said| json!({"type": "tool_result", "tool_use_id": id, "content": [text(said)]});
    Provider {
        model: |url| HttpModel::anthropic("m").base_url(url),
        calls: (
            json!({"content": content, "stop_reason": "tool_use"}),
            vec![
                json!({"type": "message_start", "message": {"content": []}}),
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
    let message = |empty| json!({"role": "assistant", "content": "Größe 日本", "reasoning_content": "hm", "tool_calls": [call("a", "{\"path\":\"é\"}"), call("b", empty)]});
    Provider {
        model: |url| HttpModel::openai("m").base_url(url + "/v1/"),
        calls: (
            json!({"choices": [{"message": message(""), "finish_reason": "tool_calls"}]}),
            vec![
                delta(json!({"role": "assistant", "reasoning_content": "hm"})),
                delta(json!({"content": "Größe "})),
                delta(json!({"content": "日本"})),
                piece(0, call("a", "{\"path\"")),
                piece(1, call("b", "")),
                piece(0, json!({"function": {"arguments": ":\"é\"}"}})),
                stop("tool_calls"),
                json!({"choices": [], "usage": {}}),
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

/// The outcome, the streamed text, and the requests.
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

/// A reply as one body for `None`, or else as a stream in pieces of that size.
fn respond((whole, pieces): &(Value, Vec<Value>), piece: Option<usize>) -> Response {
    piece.map_or_else(|| status("200 OK", whole), |piece| events(pieces, piece))
}

#[tokio::test]
async fn parallel_calls_go_back_in_each_providers_order_however_the_stream_is_split() {
    for provider in [anthropic(), openai()] {
        for piece in [None, Some(1), Some(2), Some(3), Some(7), Some(64), Some(usize::MAX)] {
            let responses = vec![respond(&provider.calls, piece), respond(&provider.answer, piece)];
            let (outcome, text, mut requests) = run(&provider, piece.is_some(), responses).await;
            assert_eq!(outcome.unwrap().text(), "done");
            assert_eq!(text, if piece.is_some() { "Größe 日本done" } else { "" });
            let (head, body) = &mut requests[1];
            assert!(provider.request_head.iter().all(|line| head.contains(line)), "{head}");
            assert_eq!(
                body.as_object_mut().unwrap().remove("stream"),
                Some(piece.is_some().into())
            );
            assert_eq!(*body, provider.second_request);
        }
    }
}

#[tokio::test]
async fn failures_are_sorted_into_those_to_retry_and_the_rest() {
    for (provider, piece) in
        [(anthropic(), None), (anthropic(), Some(5)), (openai(), None), (openai(), Some(5))]
    {
        let (calls, answer) = (respond(&provider.calls, piece), respond(&provider.answer, piece));
        let cut_off = Response {
            body: calls.body.replace(provider.reasons[0], provider.reasons[1]),
            ..calls
        };
        for (first, failure) in [
            (status("429 Too Many Requests\r\nretry-after: 0.01", "slow down"), None),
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
    for provider in [anthropic(), openai()] {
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
