//! Requests to Claude only ever append to the conversation. A thinking block is signed over
//! everything before it, so the mock refuses a request in which any of that has changed.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use crewmaster::agent::{Agent, Event, HttpModel, Usage};
use crewmaster::{Context, Registry, ToolSchema};
use futures_util::StreamExt;
use serde_json::{Value, json};

use super::mock::{Response, Seen, events, serve, status};
use super::rules::{list, of_type, prefix};
use crate::support::{echo, registry_of, schema};

fn call(name: &str, description: &str) -> Value {
    json!({"type": "tool_use", "id": format!("{name}_{description}"), "name": name, "input": {"description": description}})
}

fn ask(description: &str) -> Value {
    call("request_capability", description)
}

fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

/// A reply that starts with a thinking block.
fn reply(blocks: &[Value], reason: &str) -> Value {
    let thought = [json!({"type": "thinking", "thinking": "", "signature": "sig"})];
    let content = [&thought, blocks].concat();
    json!({"content": content, "stop_reason": reason, "usage": {"input_tokens": 10, "output_tokens": 1}})
}

fn whole(blocks: &[Value]) -> Response {
    status("200 OK", reply(blocks, "end_turn"))
}

fn streamed(blocks: &[Value]) -> Response {
    let reply = reply(blocks, "end_turn");
    let starts = list(&reply["content"])
        .iter()
        .map(|block| json!({"type": "content_block_start", "content_block": block}));
    let stop = json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}});
    events(&starts.chain([stop]).collect::<Vec<_>>(), 64)
}

async fn claude(script: Vec<Response>) -> (HttpModel, Seen) {
    let (url, seen) = serve(script).await;
    (HttpModel::anthropic("m").base_url(url), seen)
}

fn discoverer(model: HttpModel) -> Agent {
    let tools = ["draw.chart", "send_mail", "play_song"].map(|name| echo(schema(name)));
    Agent::new(model).tools(registry_of(tools)).start_without_tools().max_retrieval_rounds(4)
}

fn bodies(seen: &Seen) -> Vec<Value> {
    seen.lock().unwrap().iter().map(|(_, body)| body.clone()).collect()
}

/// Asserts that each request starts with the one before it, and has all the thinking so far.
fn assert_append_only(bodies: &[Value]) {
    for (replies, pair) in bodies.windows(2).enumerate() {
        let before = list(&pair[0]["messages"]);
        assert_eq!(
            prefix(&pair[0], before),
            prefix(&pair[1], &list(&pair[1]["messages"])[..before.len()])
        );
        assert_eq!(of_type(&pair[1], "thinking").count(), replies + 1);
    }
}

/// The names of the tools that the model can see.
fn visible(body: &Value) -> Vec<Value> {
    list(&prefix(body, list(&body["messages"]))["tools"])
        .iter()
        .map(|tool| tool["name"].clone())
        .collect()
}

#[tokio::test]
async fn discovery_only_appends() {
    let script: [&[Value]; 5] = [
        &[ask("zebra"), ask("chart"), ask("mail")],
        &[call("draw_chart", "x"), ask("song")],
        &[ask("more")],
        &[call("play_song", "x")],
        &[text("done")],
    ];
    let (model, seen) = claude(script.map(streamed).into()).await;
    let events: Vec<_> = discoverer(model).system("Be brief.").execute_stream("go").collect().await;
    assert!(matches!(events.last(), Some(Event::Final(Ok(_)))), "{:?}", events.last());
    let results = events.iter().filter_map(|event| match event {
        Event::Result(_, result) => Some(
            result.as_ref().map_or_else(|error| format!("{:?}", error.kind()), ToString::to_string),
        ),
        _ => None,
    });
    let echoed = r#"{"description":"x"}"#;
    assert_eq!(
        results.collect::<Vec<_>>(),
        [
            "none found",
            "Now available: draw.chart",
            "Now available: send_mail",
            echoed,
            "Now available: play_song",
            "NotFound",
            echoed
        ]
    );
    let bodies = bodies(&seen);
    assert_append_only(&bodies);
    assert_eq!(visible(&bodies[1]), ["request_capability", "draw_chart", "send_mail"]);
    assert_eq!(visible(&bodies[2]).last().unwrap(), "play_song");
    assert_eq!(bodies[1]["messages"][2]["content"][3], text("Now available: draw.chart"));
}

#[tokio::test]
async fn without_append_only_the_tools_are_sent_as_they_are() {
    let (model, seen) = claude(vec![whole(&[ask("chart")]), whole(&[text("done")])]).await;
    let error = discoverer(model.append_only(false)).execute("go").await.unwrap_err();
    assert!(error.to_string().contains("bound to another prefix"), "{error}");
    assert!(!bodies(&seen)[1].to_string().contains("defer_loading"));
}

#[tokio::test]
async fn another_server_gets_deferred_tools_only_after_signed_thinking_or_on_request() {
    let plain = |block: Value| status("200 OK", json!({"content": [block]}));
    let script = vec![plain(ask("chart")), whole(&[ask("mail")]), plain(text("done"))];
    let (model, seen) = claude([script.clone(), script].concat()).await;
    discoverer(model.clone()).execute("go").await.unwrap();
    discoverer(model.append_only(true)).execute("go").await.unwrap();
    let references = bodies(&seen).into_iter().map(|body| of_type(&body, "tool_reference").count());
    assert_eq!(references.collect::<Vec<_>>(), [0, 0, 1, 0, 1, 2]);
}

#[tokio::test]
async fn a_source_may_add_withdraw_and_change_tools_during_a_run() {
    let changed = || echo(ToolSchema::new("ping", "Changed.", json!({"type": "object"})));
    let (ping, pong) = (|| echo(schema("ping")), || echo(schema("pong")));
    let snapshots: [Registry; 5] = [
        registry_of([ping()]),
        registry_of([pong(), ping()]),
        registry_of([ping()]),
        registry_of([changed()]),
        registry_of([changed()]),
    ];
    let turn = AtomicUsize::new(0);
    let script = ["a", "b", "c", "d"].map(|id| whole(&[call("ping", id)]));
    let (model, seen) = claude(script.into_iter().chain([whole(&[text("done")])]).collect()).await;
    let source = move |_: &Context| snapshots[turn.fetch_add(1, SeqCst)].clone();
    Agent::new(model).tools(source).execute("go").await.unwrap();
    let bodies = bodies(&seen);
    assert_append_only(&bodies[..3]);
    assert_eq!(visible(&bodies[1]), ["ping", "pong"]);
    // A changed definition cannot be appended, so the conversation goes on from a new prefix.
    assert_eq!(bodies[3]["tools"][0]["description"], "Changed.");
    assert_append_only(&bodies[3..]);
}

#[tokio::test]
async fn a_later_run_keeps_the_thinking_only_if_nothing_has_changed() {
    let (model, seen) = claude(
        [vec![whole(&[text("1")]); 4], vec![whole(&[ask("chart")])], vec![whole(&[text("2")]); 2]]
            .concat(),
    )
    .await;
    let agent = discoverer(model);
    let history = agent.execute("go").await.unwrap().messages().to_vec();
    let thoughts = async |agent: Agent| {
        let answer = agent.execute("more").await.unwrap();
        assert_eq!(answer.usage(), Usage::new(10, 1));
        of_type(bodies(&seen).last().unwrap(), "thinking").count()
    };
    assert_eq!(thoughts(agent.clone().history(history.clone())).await, 1);
    assert_eq!(thoughts(agent.clone().history(history.clone()).system("New.")).await, 0);
    assert_eq!(thoughts(agent.clone().history([&history[..1], &history].concat())).await, 0);
    let with_discovery = agent.execute("go").await.unwrap().messages().to_vec();
    assert_eq!(thoughts(agent.history(with_discovery)).await, 0);
    assert_eq!(visible(bodies(&seen).last().unwrap()), ["request_capability"]);
}

#[tokio::test]
async fn a_paused_turn_goes_on() {
    let search = json!({"type": "server_tool_use", "id": "s", "name": "web_search", "input": {}});
    let paused = reply(&[search], "pause_turn");
    let (model, seen) = claude(vec![status("200 OK", &paused), whole(&[text("done")])]).await;
    let model =
        model.parameter("tools", json!([{"type": "web_search_20250305", "name": "web_search"}]));
    let answer = discoverer(model).execute("go").await.unwrap();
    assert_eq!((answer.text(), answer.usage()), ("done", Usage::new(20, 2)));
    let bodies = bodies(&seen);
    assert_append_only(&bodies);
    assert_eq!(visible(&bodies[1]), ["web_search", "request_capability"]);
    assert_eq!(list(&bodies[1]["messages"]).last().unwrap()["content"], paused["content"]);
}
