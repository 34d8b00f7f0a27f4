//! The HTTP server under clients that misbehave, and its check of results against output schemas.

use std::time::Duration;

use crewmaster::mcp::Server;
use crewmaster::{Call, Error, ErrorKind, Output, Registry, Tool, ToolSchema};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::late::{Gate, gated};
use crate::mcp::{post, serve};
use crate::support::{call, echo, registry_of, schema};

async fn send(url: &str, bytes: &str) -> TcpStream {
    let address = url.trim_start_matches("http://").trim_end_matches("/mcp");
    let mut stream = TcpStream::connect(address).await.unwrap();
    stream.write_all(bytes.as_bytes()).await.unwrap();
    stream
}

/// Reads everything that arrives until the server closes the connection.
async fn rest_of(mut stream: TcpStream) -> String {
    let mut bytes = Vec::new();
    _ = stream.read_to_end(&mut bytes).await;
    String::from_utf8(bytes).unwrap()
}

fn heading(length: usize, headers: &str) -> String {
    format!(
        "POST /mcp HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nContent-Type: application/json\r\n\
         Accept: application/json, text/event-stream\r\n{headers}Content-Length: {length}\r\n\r\n"
    )
}

async fn post_text(url: &str, headers: &str, body: &str) -> String {
    rest_of(send(url, &(heading(body.len(), headers) + body)).await).await
}

/// Opens a session, and returns the header that names it, or else the server's refusal.
async fn open_session(url: &str) -> Result<String, String> {
    let client = json!({"name": "test", "version": "1"});
    let params = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client});
    let hello = json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": params});
    let reply = post_text(url, "", &hello.to_string()).await;
    let header = reply.lines().find(|line| line.starts_with("mcp-session-id"));
    header.map(|header| format!("{header}\r\n")).ok_or(reply.clone())
}

fn call_of(tool: &str, arguments: &str) -> String {
    format!(
        r#"{{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{{"name":"{tool}","arguments":{arguments}}}}}"#
    )
}

async fn result_of(url: &str, tool: &str, arguments: Value) -> Value {
    let (_, reply) =
        post(url, "", "tools/call", json!({"name": tool, "arguments": arguments})).await;
    let data = reply.lines().find_map(|line| line.strip_prefix("data: ")).expect(&reply);
    serde_json::from_str::<Value>(data).unwrap()["result"].take()
}

#[tokio::test]
async fn limits_hold_before_a_body_is_parsed() {
    let context = crewmaster::Context::default().with_argument_limits(1 << 20, 100);
    let url = serve(Server::new(registry_of([echo(schema("echo"))])).context(context)).await;
    let session = open_session(&url).await.unwrap();
    let rows = format!(r#"{{"rows":[{}0]}}"#, r#"{"a":0},"#.repeat(20_000));
    for (body, mention) in [
        (call_of("echo", &rows), "too many values"),
        (call_of("echo", r#"{"a": 1, "a": 2}"#), "duplicate key"),
        (format!(r#"{{"jsonrpc":"2.0","id":1,"method":"ping","params":{rows}}}"#), "HTTP/1.1 413"),
        (call_of("echo", &rows)[..100_000].to_owned(), "HTTP/1.1 413"),
    ] {
        let reply = post_text(&url, &session, &body).await;
        assert!(reply.contains(mention) && reply.len() < 1_000, "{reply}");
    }
    let mut status = [0; 12];
    send(&url, &heading(1 << 30, "")).await.read_exact(&mut status).await.unwrap();
    assert_eq!(&status, b"HTTP/1.1 413");
}

#[tokio::test]
async fn mirrored_arguments_are_still_compared_with_their_headers() {
    let zone = json!({"properties": {"zone": {"type": "string", "x-mcp-header": "Zone"}}});
    let input = json!({"type": "object", "properties": {"place": zone}});
    let url = serve(Server::new(registry_of([echo(ToolSchema::new("go", "", input))]))).await;
    let params = json!({"name": "go", "arguments": {"place": {"zone": "west"}, "pace": 3}});
    let (status, reply) =
        post(&url, "Mcp-Param-Zone: west\r\n", "tools/call", params.clone()).await;
    assert!(status == 200 && reply.contains(r#""pace":3"#), "{reply}");
    for headers in ["Mcp-Param-Zone: east\r\n", ""] {
        assert_eq!(post(&url, headers, "tools/call", params.clone()).await.0, 400);
    }
}

#[tokio::test]
async fn half_sent_requests_are_closed_to_make_room_or_in_time() {
    let url = serve(Server::new(Registry::new()).max_connections(8, 4)).await;
    let mut stalled = Vec::new();
    for start in ["", "POST /mcp HT", &heading(100, "")].repeat(4) {
        stalled.push(send(&url, start).await);
    }
    assert_eq!(post(&url, "", "tools/list", json!({})).await.0, 200);
    assert_eq!(rest_of(stalled.remove(0)).await, "");

    let url = serve(Server::new(Registry::new()).client_timeout(Duration::from_millis(50))).await;
    assert_eq!(rest_of(send(&url, "POST /mcp HT").await).await, "");
}

#[tokio::test]
async fn a_slow_call_is_no_idle_connection() {
    let gate = Gate::new();
    let url = serve(Server::new(gated(&gate)).client_timeout(Duration::from_millis(500))).await;
    let open_later = async {
        gate.reached_by(1).await;
        tokio::time::sleep(Duration::from_secs(1)).await;
        gate.open();
    };
    let (result, ()) = tokio::join!(result_of(&url, "work", json!({})), open_later);
    assert_eq!(result["content"][0]["text"], "done");
}

#[tokio::test]
async fn of_two_clients_that_leave_too_much_unread_one_is_closed() {
    const SIZE: usize = 12 << 20;
    let big = Tool::new(schema("big"), async |_| "x".repeat(SIZE));
    let url = serve(Server::new(registry_of([big])).max_unread_output(1 << 20)).await;
    let (session, body) = (open_session(&url).await.unwrap(), call_of("big", "{}"));
    let mut streams = Vec::new();
    for _ in 0..2 {
        let mut stream = send(&url, &(heading(body.len(), &session) + &body)).await;
        stream.read_exact(&mut [0; 1_000]).await.unwrap();
        streams.push(stream);
    }
    tokio::time::sleep(Duration::from_secs(1)).await;
    assert!(rest_of(streams.remove(0)).await.len() < SIZE - 1_000);
    assert!(rest_of(streams.remove(0)).await.len() > SIZE - 1_000);
}

#[tokio::test]
async fn a_session_that_was_never_used_gives_way_and_one_in_use_does_not() {
    let url = serve(Server::new(Registry::new()).max_sessions(2)).await;
    let ping = async |session| {
        post_text(&url, session, r#"{"jsonrpc":"2.0","id":1,"method":"ping"}"#).await
    };
    let (used, unused) = (open_session(&url).await.unwrap(), open_session(&url).await.unwrap());
    ping(&used).await;
    tokio::time::sleep(Duration::from_millis(1_100)).await;
    let third = open_session(&url).await.unwrap();
    for (session, status) in [(&used, "200"), (&unused, "404"), (&third, "200")] {
        assert_eq!(&ping(session).await[9..12], status);
    }
    let refusal = open_session(&url).await.unwrap_err();
    assert!(refusal.starts_with("HTTP/1.1 503") && refusal.contains("retry-after: 1"), "{refusal}");
}

#[tokio::test]
async fn sessions_that_are_never_used_get_a_quarter_of_the_limit() {
    let url = serve(Server::new(Registry::new()).max_sessions(8)).await;
    let (first, second) = (open_session(&url).await.unwrap(), open_session(&url).await.unwrap());
    tokio::time::sleep(Duration::from_millis(1_100)).await;
    let third = open_session(&url).await.unwrap();
    for (session, status) in [(&first, "404"), (&second, "200"), (&third, "200")] {
        let answer = post_text(&url, session, r#"{"jsonrpc":"2.0","id":1,"method":"ping"}"#).await;
        assert_eq!(&answer[9..12], status);
    }
}

#[tokio::test]
async fn a_shutdown_answers_the_action_under_way_and_takes_no_other() {
    let (gate, (stop, stopped)) = (Gate::new(), tokio::sync::oneshot::channel::<()>());
    let server = Server::new(gated(&gate)).shutdown_on(async { _ = stopped.await });
    let server = server.bind(0).await.unwrap();
    let url = server.url();
    let serving = tokio::spawn(server.serve());
    let shut_down = async {
        let body = call_of("work", "{}");
        let mut late = send(&url, &heading(body.len(), "")).await;
        gate.reached_by(1).await;
        drop(stop);
        tokio::time::sleep(Duration::from_millis(50)).await;
        late.write_all(body.as_bytes()).await.unwrap();
        assert!(rest_of(late).await.contains("shutting down") && !serving.is_finished());
        gate.open();
    };
    let (result, ()) = tokio::join!(result_of(&url, "work", json!({})), shut_down);
    assert_eq!(result["content"][0]["text"], "done");
    serving.await.unwrap().unwrap();
    assert_eq!(gate.started(), 1);
}

#[tokio::test]
async fn a_shutdown_cancels_the_calls_that_outlast_it_and_answers_each_once() {
    for is_stateless in [false, true] {
        let (sender, mut contexts) = tokio::sync::mpsc::unbounded_channel();
        let hang = Tool::new(schema("hang"), move |call: Call| {
            sender.send(call.context().clone()).unwrap();
            std::future::pending::<String>()
        });
        let (stop, stopped) = tokio::sync::oneshot::channel::<()>();
        let server = Server::new(registry_of([hang])).shutdown_grace(Duration::from_millis(10));
        let server = if is_stateless { server.stateless() } else { server };
        let url = serve(server.shutdown_on(async { _ = stopped.await })).await;
        let session = open_session(&url).await.unwrap_or_default();
        let body = call_of("hang", "{}");
        let (old, (_, modern), contexts) = tokio::join!(
            post_text(&url, &session, &body),
            post(&url, "", "tools/call", json!({"name": "hang"})),
            async {
                let both = [contexts.recv().await.unwrap(), contexts.recv().await.unwrap()];
                drop(stop);
                both
            }
        );
        assert!(contexts.iter().all(crewmaster::Context::is_cancelled));
        for reply in [old, modern] {
            assert_eq!(reply.matches(r#""jsonrpc""#).count(), 1, "{reply}");
            let error = crate::web::Reply(reply).json()["error"].take();
            let message = error["message"].as_str().unwrap();
            assert!(message.contains("is ending") && message.contains("may have run"), "{error}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_shutdown_of_an_idle_service_is_at_once() {
    let began = tokio::time::Instant::now();
    Server::new(Registry::new()).into_service().shutdown().await;
    assert_eq!(began.elapsed(), Duration::ZERO);
}

#[crewmaster::action(namespace = "promised")]
#[returns(grams: u32, "Its weight.")]
#[returns(note: Option<String>, "A remark.")]
fn weigh(#[param(skip)] call: Call) -> Result<Output, Error> {
    let reply = call.arguments()["reply"].clone();
    match call.arguments()["as"].as_str() {
        Some("text") => Ok(Output::text(reply.to_string())),
        Some("mcp") => {
            Output::mcp(json!({"content": [{"type": "text", "text": reply.to_string()}]}))
        }
        Some("error") => Err(Error::with_output(ErrorKind::Handler, Output::json(reply))),
        Some("nothing") => Ok(Output::default()),
        _ => Ok(Output::json(reply)),
    }
}

#[tokio::test]
async fn over_mcp_a_result_keeps_the_promise_of_its_schema() {
    let mut registry = Registry::new();
    registry.mount_blocking(&crate::namespace("promised"), weigh).unwrap();
    let url = serve(Server::new(registry.clone())).await;
    let ask = async |way: &str, reply: &Value| {
        result_of(&url, "promised_weigh", json!({"as": way, "reply": reply})).await
    };
    let (good, bad) = (json!({"grams": 4, "note": null}), json!({"grams": "250 g"}));
    for way in ["json", "text", "mcp"] {
        assert_eq!(ask(way, &good).await["structuredContent"], good, "{way}");
        for reply in [&bad, &json!({"weight": 1})] {
            let result = ask(way, reply).await;
            assert!(result["isError"] == true && result.get("structuredContent").is_none());
            assert!(result["content"][0]["text"].as_str().unwrap().contains("grams"), "{result}");
        }
    }
    assert_eq!(ask("nothing", &good).await["isError"], true);
    let failure = ask("error", &json!({"error": "stuck"})).await;
    assert!(failure["isError"] == true && failure.get("structuredContent").is_none());
    assert_eq!(failure["content"][0]["text"], r#"{"error":"stuck"}"#);
    let direct = call(&registry, "promised_weigh", json!({"reply": bad})).await;
    assert_eq!(direct.unwrap(), bad.to_string());
}
