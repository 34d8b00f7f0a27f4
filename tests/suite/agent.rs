//! The agent loop, driven by scripted models, both one-shot and streaming.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crewmaster::agent::{Agent, Answer, Event, Message, Reply, Request};
use crewmaster::{Category, Context, Error, ErrorKind, Registry, Tool, ToolCall};
use futures_util::StreamExt;
use serde_json::json;

use crate::support::{echo, names, registry_of, schema};

/// A model's reply that makes these calls, each given as a tool's name and its arguments.
pub fn calls(calls: &[(&str, &str)]) -> Result<Reply, Error> {
    let calls = calls
        .iter()
        .enumerate()
        .map(|(id, (name, arguments))| ToolCall::new(id.to_string(), *name, *arguments));
    Ok(calls.fold(Reply::default(), Reply::with_call))
}

/// A model's reply that asks for a capability.
fn request(what: &str) -> Result<Reply, Error> {
    calls(&[("request_capability", &json!({"description": what}).to_string())])
}

pub fn done() -> Result<Reply, Error> {
    Ok(Reply::new("done"))
}

/// What happened in one run of an agent.
pub struct Run {
    pub outcome: Result<Answer, Error>,
    /// The names of the tools on offer, at each request.
    offered: Vec<String>,
    /// The text of each result that the model saw.
    pub results: Vec<String>,
    events: Vec<Event>,
}

/// Runs the agent twice, one-shot and streaming, and asserts that the runs agree. The model gives
/// the replies in `script` in order, and then repeats the last.
pub async fn run(script: &[Result<Reply, Error>], set_up: impl Fn(Agent) -> Agent) -> Run {
    let seen = Arc::new(Mutex::new(Vec::<Request>::new()));
    let (script, log) = (script.to_vec(), seen.clone());
    let agent = set_up(Agent::new(move |request: &Request| {
        let mut log = log.lock().unwrap();
        log.push(request.clone());
        script[log.len().min(script.len()) - 1].clone()
    }));
    let offered = |requests: &[Request]| {
        requests.iter().map(|request| names(request.tools().tools()).join(" ")).collect::<Vec<_>>()
    };

    let outcome = agent.execute("go").await;
    let requests = std::mem::take(&mut *seen.lock().unwrap());
    let mut events: Vec<_> = agent.execute_stream("go").collect().await;
    assert_eq!(events.pop(), Some(Event::Final(outcome.clone())));
    assert!(!events.iter().any(|event| matches!(event, Event::Final(_))));
    assert_eq!(offered(&seen.lock().unwrap()), offered(&requests));

    let results = requests.last().unwrap().messages().iter().flat_map(|message| match message {
        Message::Results(results) => results.clone(),
        _ => Vec::new(),
    });
    let results = results.map(|(_, result)| {
        result.map_or_else(|error| format!("{:?}", error.kind()), |output| output.into_text())
    });
    Run { outcome, offered: offered(&requests), results: results.collect(), events }
}

fn tools() -> Registry {
    let mut registry = Registry::new();
    for (scope, name, category) in [
        ("*", "ping", Category::Read),
        ("art", "draw_chart", Category::Read),
        ("post", "send_mail", Category::Communicate),
        ("post", "read_mail", Category::Read),
    ] {
        registry.register(scope, echo(schema(name)).with_category(category)).unwrap();
    }
    registry
}

#[tokio::test(start_paused = true)]
async fn calls_run_concurrently_and_are_answered_in_order() {
    let nap = Tool::new(schema("nap"), |call| async move {
        tokio::time::sleep(Duration::from_secs(call.arguments()["s"].as_u64().unwrap())).await;
        call.into_arguments()
    });
    let (registry, start) = (registry_of([nap]), tokio::time::Instant::now());
    let script = [
        calls(&[
            ("nap", r#"{"s": 9}"#),
            ("nap", r#"{"s": 5}"#),
            ("nap", "{"),
            ("nap", ""),
            ("gone", ""),
        ]),
        done(),
    ];
    let run = run(&script, |agent| agent.tools(registry.clone())).await;
    assert_eq!(run.results, [r#"{"s":9}"#, r#"{"s":5}"#, "InvalidArguments", "Panic", "NotFound"]);
    assert_eq!((run.outcome.unwrap().text(), start.elapsed().as_secs()), ("done", 2 * 9));
}

#[tokio::test]
async fn a_typed_answer_is_repaired_or_corrected() {
    #[derive(Debug, PartialEq, serde::Deserialize, schemars::JsonSchema)]
    struct Count {
        beans: u8,
    }
    let model = |request: &Request| {
        assert!(request.system().starts_with("Be brief.") && request.system().contains("beans"));
        Ok(Reply::new(match request.messages() {
            [.., Message::User(text)] if text.contains("`beans`: is required") => {
                "```json\n{\"beans\": \"3\"}\n```"
            }
            _ => "{}",
        }))
    };
    assert_eq!(
        Agent::new(model).system("Be brief.").execute_as("count").await,
        Ok(Count { beans: 3 })
    );
    assert_eq!(
        Agent::new(|_: &Request| Ok(Reply::new("[1]"))).execute_as("list").await,
        Ok(vec![1])
    );
    assert_eq!(
        Agent::new(|_: &Request| done()).execute_as::<Count>("count").await.unwrap_err().kind(),
        ErrorKind::Model
    );
}

#[tokio::test]
async fn without_retrieval_rounds_or_a_registry_discovery_is_not_offered() {
    let script = [request("chart"), done()];
    let no_rounds = run(&script, |agent| agent.tools(tools()).scope("post")).await;
    assert_eq!(
        (no_rounds.offered, no_rounds.results),
        (vec!["ping send_mail read_mail".to_owned(); 2], vec!["NotFound".to_owned()])
    );
    assert_eq!(run(&script, |agent| agent.max_retrieval_rounds(2)).await.offered, ["", ""]);
}

#[tokio::test]
async fn each_retrieval_round_adds_tools_until_the_rounds_run_out() {
    let script = [request("chart"), request("mail"), calls(&[("draw_chart", "")]), done()];
    let one = run(&script, |agent| agent.tools(tools()).max_retrieval_rounds(1)).await;
    assert_eq!(one.offered[..2], ["ping request_capability", "ping draw_chart"]);
    assert_eq!(one.results, ["Now available: draw_chart", "NotFound", "{}"]);

    let two = run(&script, |agent| agent.tools(tools()).max_retrieval_rounds(2)).await;
    assert_eq!(
        two.offered[1..3],
        ["ping draw_chart request_capability", "ping draw_chart read_mail send_mail"]
    );
    assert_eq!(two.results[1], "Now available: read_mail, send_mail");
}

#[tokio::test]
async fn a_search_that_finds_nothing_uses_a_round_and_other_calls_are_answered() {
    let asks = |what| ("request_capability", what);
    let script = [
        calls(&[
            asks(r#"{"description": "zebra"}"#),
            ("ping", ""),
            asks(r#"{"description": "chart"}"#),
        ]),
        done(),
    ];
    let run = run(&script, |agent| agent.tools(tools()).max_retrieval_rounds(1)).await;
    assert_eq!(run.results, ["none found", "{}", "LimitExceeded"]);
    assert_eq!(run.offered[1], "ping");
}

#[tokio::test]
async fn scopes_and_the_read_only_guard_limit_a_request() {
    let script = [request("mail, chart or ping"), done()];
    let discovering =
        |agent: Agent| agent.tools(tools()).start_without_tools().max_retrieval_rounds(1);
    let limited = run(&script, |agent| discovering(agent).search_scopes(["art"])).await;
    assert_eq!(limited.offered, ["request_capability", "draw_chart ping"]);
    let read_only =
        run(&script, |agent| discovering(agent).context(Context::default().with_read_only(true)))
            .await;
    assert!(
        read_only.offered[1].contains("read_mail") && !read_only.offered[1].contains("send_mail")
    );
}

#[tokio::test]
async fn events_come_in_order() {
    let call = ToolCall::new("1", "request_capability", r#"{"description": "chart"}"#);
    let script = [Ok(Reply::new("Looking.").with_call(call.clone())), done()];
    assert_eq!(
        run(&script, |agent| agent.tools(tools()).max_retrieval_rounds(1)).await.events,
        [
            Event::Text("Looking.".into()),
            Event::Call(call.clone()),
            Event::Result(call, Ok(crewmaster::Output::text("Now available: draw_chart"))),
            Event::Expansion(vec!["draw_chart".into()]),
            Event::Text("done".into()),
        ]
    );
}

#[tokio::test]
async fn an_endless_cut_off_or_empty_reply_fails_the_run() {
    let count = Arc::new(AtomicUsize::new(0));
    let counted = count.clone();
    let registry = registry_of([Tool::new(schema("t"), move |_| {
        counted.fetch_add(1, SeqCst);
        async {}
    })]);
    for (reply, kind, requests, runs) in [
        (calls(&[("t", "")]), ErrorKind::LimitExceeded, 32, 31),
        (calls(&[("t", "")]).map(Reply::cut_off), ErrorKind::LimitExceeded, 1, 0),
        (Ok(Reply::new(" ")), ErrorKind::Model, 1, 0),
    ] {
        let run = run(&[reply], |agent| agent.tools(registry.clone())).await;
        assert_eq!(
            (run.outcome.unwrap_err().kind(), run.offered.len(), count.swap(0, SeqCst)),
            (kind, requests, 2 * runs)
        );
    }
}

#[tokio::test(start_paused = true)]
async fn only_transient_errors_are_retried_with_back_off() {
    let busy = Error::new(ErrorKind::Unavailable, "busy");
    let after = |seconds| Err(busy.clone().with_retry_after(Duration::from_secs(seconds)));
    for (script, requests, millis) in [
        (vec![Err(busy.clone())], 3, 1_125..=1_505),
        (vec![after(7), done()], 2, 7_000..=7_005),
        (vec![after(3_600), done()], 1, 0..=0),
        (vec![Err(Error::new(ErrorKind::Model, "no")), done()], 1, 0..=0),
    ] {
        let start = tokio::time::Instant::now();
        assert_eq!(run(&script, |agent| agent).await.offered.len(), requests);
        assert!(millis.contains(&(start.elapsed().as_millis() / 2)), "{:?}", start.elapsed());
    }
}
