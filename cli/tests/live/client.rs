//! `mcp::Client` against servers in other processes, on stdio and over HTTP.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crewmaster::mcp::{Endpoint, Server};
use crewmaster::testing::Probe;
use crewmaster::{Call, Context, ErrorKind, Registry, Tool, ToolSchema, ToolSource};
use futures_util::StreamExt;
use futures_util::stream::{self, BoxStream};
use serde_json::json;
use tokio::sync::Notify;

use super::{Scratch, call, crewmaster, eventually};

#[tokio::test]
#[ignore = "needs Python"]
async fn a_client_follows_pages_changes_and_progress() {
    let scratch = Scratch::new();
    // This server exits if the first message uses the newer revision of MCP.
    let client = scratch.endpoint("strict").prefix("s").connect().await.unwrap();
    assert_eq!(client.registry().len(), 9);
    assert_eq!(call(&client, "s_add", json!({"a": 2, "b": "3"})).await.unwrap(), "5");
    let refused = call(&client, "s_add", json!({"a": 2})).await.unwrap_err();
    assert_eq!(refused.kind(), ErrorKind::InvalidArguments);
    assert_eq!(scratch.logged("call"), ["add"]);

    let test = Probe::new(Context::default());
    client.registry().call("s_count", "{}", test.context()).await.unwrap();
    assert_eq!(
        test.take_progress().iter().map(|one| one.done()).collect::<Vec<_>>(),
        [1.0, 2.0, 3.0]
    );

    let mut changes = client.changes().unwrap();
    call(&client, "s_grow", json!({})).await.unwrap();
    changes.next().await;
    assert_eq!(call(&client, "s_grown", json!({})).await.unwrap(), "done");

    tokio::select! {
        _ = call(&client, "s_wait", json!({})) => panic!("the tool never answers"),
        () = eventually("the call arrived", || !scratch.logged("call wait").is_empty()) => {}
    }
    eventually("the server heard of it", || scratch.logged("cancelled").len() == 1).await;
    client.close().await;
    assert_eq!(
        call(&client, "s_write", json!({})).await.unwrap_err().kind(),
        ErrorKind::Unavailable
    );
}

#[tokio::test]
#[ignore = "needs Python"]
async fn only_a_trusted_hint_passes_the_guard() {
    let (scratch, context) = (Scratch::new(), Context::default().with_read_only(true));
    for is_trusted in [false, true] {
        let tools =
            scratch.endpoint("fine").trusted(is_trusted).connect().await.unwrap().registry();
        assert_eq!(tools.call("count", "{}", &context).await.is_ok(), is_trusted);
        let refused = tools.call("write", "{}", &context).await.unwrap_err();
        assert_eq!(refused.kind(), ErrorKind::PermissionDenied);
    }
    assert_eq!(scratch.logged("call"), ["count"]);
}

#[tokio::test]
#[ignore = "needs Python"]
async fn a_call_that_goes_wrong_says_how_and_is_not_sent_again() {
    let scratch = Scratch::new();
    let client = scratch.endpoint("fine").timeout(Duration::from_secs(8)).connect().await.unwrap();
    for (tool, kind, words) in [
        ("die", ErrorKind::Transport, "ended (exit status: 3) before it answered"),
        ("flood", ErrorKind::LimitExceeded, "over 16 MiB"),
        ("wait", ErrorKind::Timeout, "did not answer within 8"),
        ("leak", ErrorKind::InvalidArguments, "the key [hidden] has expired"),
    ] {
        let error = call(&client, tool, json!({})).await.unwrap_err();
        assert!(error.kind() == kind && error.to_string().contains(words), "{error:?}");
        assert_eq!(call(&client, "write", json!({})).await.unwrap(), "done");
        assert_eq!(scratch.logged(&format!("call {tool}")).len(), 1);
    }
}

#[tokio::test]
#[ignore = "needs Python"]
async fn no_process_outlives_its_client() {
    let scratch = Scratch::new();
    drop(scratch.endpoint("parent").connect().await.unwrap());
    assert_eq!(crewmaster("snapshot --", &scratch.unruly("parent")).0, 0);
    assert_eq!(scratch.logged("pid").len(), 4);
    scratch.all_processes_end().await;
}

#[tokio::test]
#[ignore = "needs Python"]
async fn a_server_that_gives_no_good_list_gets_a_clear_error() {
    let scratch = Scratch::new();
    for (mode, seconds, words) in [
        ("mute", 2, "did not finish the handshake within 2s"),
        ("no-list", 3, "did not list its tools within 3s"),
        ("broken", 30, "tools[0].name"),
        ("twice", 30, "`add` is in it twice"),
        ("circle", 30, "go round in a circle"),
        ("endless", 120, "lists over 10000 pages or 64 MiB"),
    ] {
        let command = format!("snapshot --timeout {seconds} --");
        let (status, out, errors) = crewmaster(&command, &scratch.unruly(mode));
        assert!(status == 2 && out.is_empty() && errors.contains(words), "{mode}: {errors}");
    }
    scratch.all_processes_end().await;
    assert!(crewmaster("snapshot --", &["false"]).2.contains("ended (exit status: 1)"));
    assert!(crewmaster("snapshot --", &["./nothing"]).2.contains("cannot be started"));
}

#[test]
fn an_http_error_shows_no_credential() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/mcp?key=in-the-query", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let mut request = [0; 8192];
            let length = stream.read(&mut request).unwrap();
            let head = format!("HTTP/1.1 400 Bad Request\r\ncontent-length: {length}\r\n\r\n");
            _ = stream.write_all(&[head.as_bytes(), &request[..length]].concat());
        }
    });
    let (status, _, errors) =
        crewmaster("snapshot --url", &[&url, "--header", "Authorization: Bearer in-the-header"]);
    assert!(status == 2 && errors.contains("400") && !errors.contains("in-the-"), "{errors}");
}

#[tokio::test]
async fn a_wrong_path_is_named_as_the_cause() {
    let server = Server::new(Registry::new()).bind(0).await.unwrap();
    let endpoint = Endpoint::url(server.url().trim_end_matches("/mcp"));
    tokio::spawn(server.serve());
    let error = endpoint.connect().await.err().unwrap();
    assert_eq!(error.kind(), ErrorKind::Unavailable);
    assert!(error.to_string().contains("has nothing at the URL's path (HTTP 404)"), "{error}");
}

#[derive(Clone, Default)]
struct Growing(Arc<(Mutex<Registry>, Notify)>);

impl ToolSource for Growing {
    fn snapshot(&self, _: &Context) -> Registry {
        self.0.0.lock().unwrap().clone()
    }

    fn changes(&self) -> Option<BoxStream<'static, ()>> {
        let next = async |tools: Growing| {
            tools.0.1.notified().await;
            Some(((), tools))
        };
        Some(stream::unfold(self.clone(), next).boxed())
    }
}

#[tokio::test]
async fn the_newer_revision_is_followed_over_http() {
    let tools = Growing::default();
    let server = Server::new(tools.clone()).stateless().bind(0).await.unwrap();
    let endpoint = Endpoint::url(server.url());
    tokio::spawn(server.serve());
    let client = endpoint.connect().await.unwrap();
    for name in ["first", "second"] {
        let schema = ToolSchema::new(name, "Echo.", json!({"type": "object"}));
        let echo = Tool::new(schema, async |call: Call| call.into_arguments());
        tools.0.0.lock().unwrap().register("*", echo).unwrap();
        tools.0.1.notify_one();
        eventually("the tool was listed", || client.registry().find(name).is_some()).await;
        assert_eq!(call(&client, name, json!({"a": 1})).await.unwrap(), r#"{"a":1}"#);
    }
}
