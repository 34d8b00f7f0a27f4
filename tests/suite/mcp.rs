//! The MCP server, tested with raw JSON-RPC. `interop` tests it with the official clients.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use crewmaster::mcp::Server;
use crewmaster::{Category, Context, Registry};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::support::{echo, registry_of, schema};
use crate::web::MODERN;

/// The `_meta` that every request carries in the stateless revision.
pub fn modern_meta() -> Value {
    json!({"io.modelcontextprotocol/protocolVersion": MODERN, "io.modelcontextprotocol/clientCapabilities": {}})
}

/// The `fixture` server in a child process, spoken to over stdio.
struct Session {
    server: Child,
    replies: BufReader<ChildStdout>,
    meta: Value,
}

impl Session {
    fn spawn(arguments: &[&str], meta: Value) -> Session {
        let mut command = Command::new(env!("CARGO_BIN_EXE_fixture"));
        let mut server = command
            .args(arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .env("RUST_BACKTRACE", "0")
            .spawn()
            .unwrap();
        let replies = BufReader::new(server.stdout.take().unwrap());
        Session { server, replies, meta }
    }

    fn initialize(&mut self, version: &str) -> Value {
        let client = json!({"name": "test", "version": "1"});
        self.ask(
            "initialize",
            json!({"protocolVersion": version, "capabilities": {}, "clientInfo": client}),
        )
    }

    fn open(version: &str) -> Session {
        let mut session =
            Session::spawn(&[], if version == MODERN { modern_meta() } else { json!({}) });
        if version != MODERN {
            let hello = session.initialize(version);
            assert_eq!(hello["result"]["protocolVersion"], version);
            assert_eq!(
                hello["result"]["serverInfo"],
                json!({"name": "fixture", "version": "3.1.4"})
            );
            assert_eq!(hello["result"]["instructions"], "Test with these.");
            session.write(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        }
        session
    }

    fn write(&mut self, line: impl std::fmt::Display) {
        self.server.stdin.as_ref().unwrap().write_all(format!("{line}\n").as_bytes()).unwrap();
    }

    fn read(&mut self) -> Value {
        let mut line = String::new();
        self.replies.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    fn send(&mut self, id: u64, method: &str, mut params: Value) {
        params["_meta"] = self.meta.clone();
        self.write(json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}));
    }

    fn cancel(&mut self, id: u64) {
        self.write(json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}}));
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(0, method, params);
        self.read()
    }

    fn call(&mut self, name: &str, arguments: Value) -> Value {
        self.ask("tools/call", json!({"name": name, "arguments": arguments}))
    }

    fn list(&mut self) -> Vec<Value> {
        let (mut tools, mut params) = (Vec::new(), json!({}));
        loop {
            let page = self.ask("tools/list", params)["result"].take();
            assert!(page["tools"].as_array().unwrap().len() <= 4);
            tools.extend(page["tools"].as_array().unwrap().clone());
            let Some(cursor) = page.get("nextCursor") else { return tools };
            params = json!({"cursor": cursor});
        }
    }

    fn resident_pages(&self) -> Option<u64> {
        std::fs::read_to_string(format!("/proc/{}/statm", self.server.id()))
            .ok()?
            .split(' ')
            .nth(1)?
            .parse()
            .ok()
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.server.kill().unwrap();
        }
        assert!(self.server.wait().unwrap().success() || std::thread::panicking());
    }
}

#[test]
fn tools_are_listed_and_called_in_every_protocol_revision() {
    for version in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", MODERN] {
        let mut session = Session::open(version);
        let tools = session.list();
        assert!(tools.len() > 12 && tools.is_sorted_by_key(|tool| tool["name"].as_str()));
        let tool = |name: &str| tools.iter().find(|tool| tool["name"] == name).unwrap();
        assert_eq!(
            tool("test_simple_text")["annotations"],
            json!({"readOnlyHint": true, "idempotentHint": true})
        );
        assert_eq!(tool("double").get("outputSchema").is_some(), version == MODERN);
        assert_eq!(session.ask("tools/list", json!({"cursor": "x"}))["error"]["code"], -32602);

        let result = session.call("double", json!({"number": "25"}))["result"].take();
        assert_eq!(result["content"], json!([{"type": "text", "text": "50"}]));
        assert_eq!(result.get("structuredContent"), (version == MODERN).then_some(&json!(50)));
        let result = session.call("optional_text", json!({}))["result"].take();
        assert_eq!(result["content"], json!([{"type": "text", "text": "found"}]));
        assert_eq!(result.get("structuredContent"), (version == MODERN).then_some(&json!("found")));
        for name in ["double", "panic", "overrun", "test_error_handling"] {
            assert_eq!(session.call(name, json!({}))["result"]["isError"], true, "{name}");
        }
        let unknown = session.call("doubel", json!({}))["error"].take();
        assert!(
            unknown["code"] == -32602 && unknown["message"].as_str().unwrap().contains("`double`")
        );
        assert_eq!(
            session.call("test_audio_content", json!({}))["result"]["content"][0]["type"],
            "audio"
        );
    }
}

#[test]
fn progress_and_cancellation_reach_async_and_blocking_handlers() {
    let mut session = Session::open("2025-11-25");
    for (id, name) in [(1, "wait"), (2, "wait_blocking")] {
        session.meta = json!({"progressToken": name});
        session.send(id, "tools/call", json!({"name": name}));
        assert_eq!(session.read()["params"]["progressToken"], name);
    }
    assert_eq!(session.call("cancellations", json!({}))["result"]["content"][0]["text"], "0");
    session.cancel(1);
    session.cancel(2);
    let mut counts = (0..100_000).map(|_| session.call("cancellations", json!({})));
    assert!(counts.any(|reply| reply["result"]["content"][0]["text"] == "2"));
}

#[test]
fn a_cancelled_call_withdraws_its_question() {
    let mut session = Session::spawn(&[], json!({}));
    let (client, capabilities) =
        (json!({"name": "test", "version": "1"}), json!({"elicitation": {}}));
    session.ask("initialize", json!({"protocolVersion": "2025-11-25", "capabilities": capabilities, "clientInfo": client}));
    let question = session.call("risky", json!({}));
    assert_eq!(question["method"], "elicitation/create");
    session.cancel(0);
    let mut messages = (0..1_000).map(|_| session.ask("ping", json!({})));
    let withdrawal =
        messages.find(|message| message["method"] == "notifications/cancelled").unwrap();
    assert_eq!(withdrawal["params"]["requestId"], question["id"]);
}

#[test]
fn a_change_that_overtakes_the_handshake_is_announced() {
    let mut session = Session::spawn(&["toolkit"], json!({}));
    session.initialize("2025-11-25");
    let parameters = json!([{"name": "x", "input_type": "integer"}]);
    let spec = json!({"type": "function", "name": "f", "description": "F.", "parameters": parameters, "__call__": "x"});
    assert_eq!(
        session.call("RegisterRuntimeTool", json!({"tool_spec": spec}))["result"]["isError"],
        false
    );
    session.write(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
    let mut messages = (0..1_000).map(|_| session.ask("ping", json!({})));
    assert!(messages.any(|message| message["method"] == "notifications/tools/list_changed"));
}

#[test]
fn every_request_is_answered_however_malformed() {
    let mut session = Session::open("2025-11-25");
    let request = |arguments: &str| {
        format!(
            r#"{{"method":"tools/call","params":{{"name":"double","arguments":{arguments}}},"jsonrpc":"2.0","id":7}}"#
        )
    };
    let deep = format!(r#"{{"padding": {}{}}}"#, "[".repeat(5_000), "]".repeat(5_000));
    for (arguments, mention) in [
        (deep.as_str(), "100 levels"),
        (r#"{"number": 1, "number": 2}"#, "duplicate"),
        (&format!(r#"{{"id": 1, "padding": "{}"}}"#, "x".repeat(3 << 20)), "over the limit"),
        ("[1]", "object"),
        ("{]", "-32700"),
    ] {
        session.write(request(arguments));
        let reply = session.read();
        assert!(reply["id"] == 7 && reply.to_string().contains(mention), "{reply}");
    }
}

#[test]
fn ten_thousand_calls_each_get_their_one_answer_in_flat_memory() {
    let (mut session, mut rng) = (Session::open(MODERN), fastrand::Rng::with_seed(3));
    session.list();
    let (mut pending, mut cancelled, mut early) = (HashMap::new(), Vec::new(), None);
    let mut ids = 1..=10_000;
    loop {
        while pending.len() < 64
            && let Some(id) = ids.next()
        {
            let (name, arguments, expected) = match rng.u8(..20) {
                0 => (
                    "panic",
                    json!({}),
                    "`panic` panicked; the reason is in the host's log".to_owned(),
                ),
                1 => ("overrun", json!({}), "`overrun` timed out after 2ms".to_owned()),
                2 => (
                    "double",
                    json!({"padding": "x".repeat(17 << 10)}),
                    "the arguments are over the limit of 16384 bytes".to_owned(),
                ),
                3 => ("wait", json!({}), String::new()),
                _ => ("double", json!({"number": id}), (id * 2).to_string()),
            };
            session.send(id, "tools/call", json!({"name": name, "arguments": arguments}));
            if name == "wait" {
                session.cancel(id);
                cancelled.push(id);
            } else {
                pending.insert(id, expected);
            }
            early = early.or_else(|| (id > 2_000).then(|| session.resident_pages())?);
        }
        if pending.is_empty() {
            break;
        }
        let reply = session.read();
        let id = reply["id"].as_u64().unwrap();
        if !cancelled.contains(&id) {
            assert_eq!(reply["result"]["content"][0]["text"], pending.remove(&id).unwrap());
        }
    }
    if let Some((early, late)) = early.zip(session.resident_pages()) {
        assert!(late < early + early / 10, "{early} pages, then {late}");
    }
}

/// Posts a request in the stateless revision, and returns the status and the whole response.
pub async fn post(url: &str, headers: &str, method: &str, mut params: Value) -> (u16, String) {
    let address = url.trim_start_matches("http://").trim_end_matches("/mcp");
    let host =
        if headers.contains("Host:") { String::new() } else { format!("Host: {address}\r\n") };
    let name =
        params["name"].as_str().map(|name| format!("Mcp-Name: {name}\r\n")).unwrap_or_default();
    params["_meta"] = modern_meta();
    let body = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).to_string();
    let request = format!(
        "POST /mcp HTTP/1.1\r\n{host}{headers}{name}Mcp-Method: {method}\r\nMCP-Protocol-Version: {MODERN}\r\nConnection: close\r\n\
         Accept: application/json, text/event-stream\r\nContent-Type: application/json\r\nContent-Length: {}\r\n\r\n{body}",
        body.len()
    );
    let (mut stream, mut reply) =
        (tokio::net::TcpStream::connect(address).await.unwrap(), String::new());
    stream.write_all(request.as_bytes()).await.unwrap();
    stream.read_to_string(&mut reply).await.unwrap();
    (reply[9..12].parse().unwrap(), reply)
}

/// Serves HTTP on a free loopback port in the background, and returns the URL.
pub async fn serve(server: Server) -> String {
    let server = server.bind(0).await.unwrap();
    let url = server.url();
    tokio::spawn(server.serve());
    url
}

#[tokio::test]
async fn only_loopback_and_allowed_hosts_and_origins_are_served() {
    let url = serve(
        Server::new(Registry::new()).allow_host("tools.test").allow_origin("https://app.test:443"),
    )
    .await;
    assert!(url.starts_with("http://127.0.0.1:"));
    for (header, status) in [
        ("Host: evil.test", 403),
        ("Origin: https://evil.test", 403),
        ("Origin: null", 403),
        ("Host: tools.test", 200),
        ("Origin: https://app.test", 200),
        ("Origin: http://localhost:6274", 200),
    ] {
        assert_eq!(
            post(&url, &format!("{header}\r\n"), "tools/list", json!({})).await.0,
            status,
            "{header}"
        );
    }
}

#[tokio::test]
async fn a_tower_layer_sets_the_context_that_chooses_each_callers_tools() {
    let mut registry = registry_of([echo(schema("look")).with_category(Category::Read)]);
    registry.register("admin", echo(schema("wipe"))).unwrap();
    let source = move |context: &Context| {
        registry.scoped(context.extension::<String>().map_or("*", String::as_str))
    };
    let authenticate = async |mut request: axum::extract::Request| {
        let role = request.headers().get("role").map(|role| role.to_str().unwrap().to_owned());
        request
            .extensions_mut()
            .insert(Context::default().with_extension(role.unwrap_or_default()));
        request
    };
    for is_read_only in [false, true] {
        let server =
            Server::new(source.clone()).context(Context::default().with_read_only(is_read_only));
        let router = axum::Router::new()
            .route_service("/mcp", server.into_service())
            .layer(axum::middleware::map_request(authenticate));
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = listener.local_addr().unwrap().to_string();
        tokio::spawn(axum::serve(listener, router).into_future());

        assert!(!post(&url, "", "tools/list", json!({})).await.1.contains("wipe"));
        assert!(
            post(&url, "", "tools/call", json!({"name": "wipe"})).await.1.contains("no tool named")
        );
        let (_, reply) = post(
            &url,
            "Role: admin\r\n",
            "tools/call",
            json!({"name": "wipe", "arguments": {"a": 1}}),
        )
        .await;
        assert!(
            reply.contains(if is_read_only {
                "read-only"
            } else {
                r#""structuredContent":{"a":1}"#
            }),
            "{reply}"
        );
    }
}

#[tokio::test]
async fn discovery_lists_two_tools_that_find_and_call_the_rest() {
    let tools =
        [echo(schema("count_beans")).with_category(Category::Read), echo(schema("burn_beans"))];
    let server = Server::new(registry_of(tools))
        .discovery()
        .context(Context::default().with_read_only(true));
    let url = serve(server).await;
    let call = async |name: &str, arguments| {
        post(&url, "", "tools/call", json!({"name": name, "arguments": arguments})).await.1
    };
    let (_, list) = post(&url, "", "tools/list", json!({})).await;
    assert!(
        list.contains("request_capability")
            && list.contains("call_tool")
            && !list.contains("beans"),
        "{list}"
    );
    assert_eq!(list.matches("readOnlyHint").count(), 1);

    let found = call("request_capability", json!({"description": "beans"})).await;
    assert!(
        found.contains("count_beans") && found.contains("input_schema") && !found.contains("burn"),
        "{found}"
    );
    assert!(
        call("request_capability", json!({"description": "peas"})).await.contains("none found")
    );
    assert!(
        call("call_tool", json!({"name": "count_beans", "arguments": "{\"a\": 1}"}))
            .await
            .contains(r#""structuredContent":{"a":1}"#)
    );
    assert!(
        call("call_tool", json!({"name": "burn_beans"}))
            .await
            .contains("`burn_beans` may change something")
    );
    assert!(call("call_tool", json!({"name": "count_bean"})).await.contains(r#""isError":true"#));
}
