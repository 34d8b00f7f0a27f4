//! Approval of a call by the client's user, through MCP's elicitation, on one server or on several
//! replicas.

use std::collections::HashSet;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crewmaster::mcp::Server;
use crewmaster::testing::Client;
use crewmaster::{Call, Context, Identity, RateLimit, Registry, Tool, ToolSchema};
use serde_json::{Value, json};

use crate::support::{registry_of, schema};
use crate::web::{MODERN, OLD, Web};

/// A registry with `delete` and `purge`, which need approval, and a function that counts their
/// runs.
pub fn guarded() -> (Registry, impl Fn() -> u32) {
    let runs = Arc::new(AtomicU32::new(0));
    let tool = |name| {
        let (runs, input) = (runs.clone(), json!({"properties": {"id": {"type": "integer"}}}));
        let run = move |_| std::future::ready(runs.fetch_add(1, SeqCst).to_string());
        Tool::new(ToolSchema::new(name, "", input), run).with_approval(true)
    };
    (registry_of(["delete", "purge"].map(tool)), move || runs.load(SeqCst))
}

fn deletion() -> Value {
    json!({"name": "delete", "arguments": {"id": 1}})
}

fn answered(question: &Value, action: &str) -> Value {
    let key = question["inputRequests"].as_object().unwrap().keys().next().unwrap();
    let mut params = deletion();
    params["inputResponses"] = json!({key: {"action": action}});
    params["requestState"] = question["requestState"].clone();
    params
}

async fn agreeable(server: Server, revision: &str) -> Client {
    Client::builder(server).revision(revision).user(|_| true).connect().await.unwrap()
}

#[tokio::test]
async fn the_user_sees_the_parsed_call_and_only_a_yes_runs_it() {
    for revision in ["2025-06-18", OLD, MODERN] {
        let (registry, runs) = guarded();
        let builder = || Client::builder(Server::new(registry.clone())).revision(revision);
        let shown = "Run `delete` with these arguments?\n{\"id\":1,\"note\":\"é\\n\\u202e\"}";
        let client = builder().user(move |question| question == shown).connect().await.unwrap();
        let refusal = client.call("delete", json!({"id": 2})).await.unwrap_err();
        assert_eq!(refusal.to_string(), "`delete` needs approval, and it was refused");
        let mute = builder().connect().await.unwrap();
        assert!(
            mute.call("delete", json!({})).await.unwrap_err().to_string().contains("cannot ask")
        );
        assert_eq!(runs(), 0);
        client.call("delete", json!({"id": "1", "note": "é\n\u{202e}"})).await.unwrap();
        assert_eq!(runs(), 1);
    }
}

#[tokio::test]
async fn a_forged_altered_or_replayed_answer_is_refused() {
    let (registry, runs) = guarded();
    let server = Server::new(registry.clone());
    let client_of = async |server: &Server, caller: &str| {
        let builder = Client::builder(server.clone()).identity(Identity::new(caller));
        builder.user(|_| true).connect().await.unwrap()
    };
    let (ada, bob) = (client_of(&server, "ada").await, client_of(&server, "bob").await);
    let elsewhere = client_of(&Server::new(registry), "ada").await;
    let send =
        async |client: &Client, params: Value| client.request("tools/call", params).await.unwrap();
    let yes = answered(&send(&ada, deletion()).await, "accept");
    let with = |key: &str, value: Value| {
        let mut params = yes.clone();
        params[key] = value;
        params
    };
    for (client, params) in [
        (&ada, with("requestState", "yes".into())),
        (&ada, with("requestState", format!("{}A", yes["requestState"].as_str().unwrap()).into())),
        (&ada, answered(&send(&elsewhere, deletion()).await, "accept")),
        (&ada, with("arguments", json!({"id": 2}))),
        (&ada, with("name", "purge".into())),
        (&bob, yes.clone()),
    ] {
        let result = send(client, params).await;
        assert!(
            result["isError"] == true && result.to_string().contains("not to a question"),
            "{result}"
        );
    }
    let unasked = json!({"name": "delete", "inputResponses": yes["inputResponses"]});
    assert_eq!(send(&ada, unasked).await["resultType"], "input_required");
    let declined = send(&ada, deletion()).await;
    assert_eq!(send(&ada, answered(&declined, "decline")).await["isError"], true);
    assert_eq!(send(&ada, answered(&declined, "accept")).await["isError"], true);
    assert_eq!(runs(), 0);

    assert_eq!(send(&ada, yes.clone()).await["isError"], false);
    assert!(send(&ada, yes).await.to_string().contains("has been used"));
    assert_eq!(runs(), 1);
}

#[tokio::test]
async fn confirmation_reaches_through_discovery_but_not_through_a_handler_or_past_a_hook() {
    for revision in [OLD, MODERN] {
        let (mut registry, runs) = guarded();
        let inner = registry.clone();
        let nested = move |call: Call| {
            let inner = inner.clone();
            async move { inner.call("delete", "{}", call.context()).await }
        };
        registry.register("*", Tool::new(schema("outer"), nested).with_approval(true)).unwrap();
        let server = Server::new(registry);

        let refusal = agreeable(server.clone(), revision).await.call("outer", json!({})).await;
        assert!(refusal.unwrap_err().to_string().starts_with("`delete` needs approval"));
        let hooked = server.clone().context(Context::default().with_approval(async |_| false));
        agreeable(hooked, revision).await.call("delete", json!({})).await.unwrap_err();
        assert_eq!(runs(), 0);
        agreeable(server.discovery(), revision).await.call("call_tool", deletion()).await.unwrap();
        assert_eq!(runs(), 1);
    }
}

#[tokio::test]
async fn a_question_and_its_answer_count_as_one_call() {
    let (registry, runs) = guarded();
    let limited = registry.with_middleware(RateLimit::new(1, Duration::from_secs(3_600)));
    let client = agreeable(Server::new(limited), MODERN).await;
    client.call("delete", json!({})).await.unwrap();
    assert!(client.call("delete", json!({})).await.unwrap_err().to_string().contains("rate limit"));
    assert_eq!(runs(), 1);
}

#[tokio::test]
async fn two_replicas_serve_one_client_in_turn() {
    let ((registry, runs), store) = (guarded(), Arc::new(Mutex::new(HashSet::new())));
    assert!(Server::new(Registry::new()).share_confirmations("short", async |_, _| true).is_err());
    let replica = async || {
        let store = store.clone();
        let is_first_use = move |id, _| std::future::ready(store.lock().unwrap().insert(id));
        let server = Server::new(registry.clone()).stateless();
        Web::of(server.share_confirmations([7; 32], is_first_use).unwrap()).await
    };
    let (first, second) = (replica().await, replica().await);

    let yes = answered(&first.request("tools/call", deletion()).await.result(), "accept");
    assert_eq!(second.request("tools/call", yes.clone()).await.result()["isError"], false);
    assert_eq!(first.request("tools/call", yes).await.result()["isError"], true);

    assert_eq!(first.initialize().await.header("mcp-session-id"), None);
    let listed = second.old(json!({"id": 1, "method": "tools/list"})).await.result();
    assert_eq!(listed["tools"][0]["name"], "delete");
    // A question cannot be asked here, since no replica would get the answer, whatever capabilities
    // the client claims.
    let mut params = deletion();
    params["_meta"] = json!({"io.modelcontextprotocol/clientCapabilities": {"elicitation": {}}});
    let result =
        first.old(json!({"id": 2, "method": "tools/call", "params": params})).await.result();
    assert!(result.to_string().contains("cannot ask"), "{result}");
    assert_eq!(runs(), 1);
}
