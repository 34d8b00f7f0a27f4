//! Middleware on the call path, and the rate limit.

#[path = "../../examples/hosts/examples/tracker/audit.rs"]
mod audit;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use crewmaster::mcp::Server;
use crewmaster::mesh::{self, LocalBus, Node};
use crewmaster::testing::{Client, Probe};
use crewmaster::{
    Call, Category, Context, Error, ErrorKind, Identity, Middleware, Next, Output, RateLimit,
    Registry, Tool,
};
use serde_json::json;

use crate::support::{call, echo, registry_of, schema, tools_of};

type Log = Arc<Mutex<Vec<String>>>;

fn logging(log: &Log, label: &'static str) -> impl Middleware + use<> {
    let log = log.clone();
    move |call: Call, next: Next| {
        let log = log.clone();
        async move {
            log.lock().unwrap().push(format!("{label} {} {}", call.name(), call.arguments()));
            let outcome = next.run(call).await;
            let ending = outcome.as_ref().map(drop).map_err(Error::kind);
            log.lock().unwrap().push(format!("{label} {ending:?}"));
            outcome
        }
    }
}

fn taken(log: &Log) -> Vec<String> {
    std::mem::take(&mut log.lock().unwrap())
}

/// Scale a number.
#[crewmaster::tool(namespace = "wrapped", aliases = ["times"], title = "Scale", tags = ["t"], category = "read")]
fn scale(number: u8, #[param("The factor.", default = 2)] by: u8) -> u32 {
    assert!(number != 13, "unlucky");
    u32::from(number) * u32::from(by)
}

#[tokio::test]
async fn middleware_sees_the_parsed_call_and_every_outcome_and_changes_no_definition() {
    let (log, plain) = (Log::default(), tools_of("wrapped"));
    let wrapped =
        plain.clone().with_middleware(logging(&log, "in")).with_middleware(logging(&log, "out"));
    assert_eq!(json!(wrapped.catalog().unwrap()), json!(plain.catalog().unwrap()));

    assert_eq!(call(&wrapped, "wrapped_times", json!({"number": "4"})).await.unwrap(), "8");
    let seen = format!("wrapped_scale {}", json!({"by": 2, "number": 4}));
    assert_eq!(
        taken(&log),
        [&format!("out {seen}"), &format!("in {seen}"), "in Ok(())", "out Ok(())"]
    );
    call(&wrapped, "wrapped_scale", json!({"number": 13})).await.unwrap_err();
    assert_eq!(taken(&log)[2..], ["in Err(Panic)", "out Err(Panic)"]);
    call(&wrapped, "wrapped_scale", json!({})).await.unwrap_err();
    call(&plain, "wrapped_scale", json!({"number": 1})).await.unwrap();
    assert!(taken(&log).is_empty());
}

#[tokio::test]
async fn a_changed_call_is_checked_again_and_is_what_is_approved() {
    let doubled = async |mut call: Call, next: Next| {
        let Some(number @ 1..) = call.arguments()["number"].as_u64() else {
            return Err(Error::new(ErrorKind::PermissionDenied, "not zero"));
        };
        call.arguments_mut()["number"] = (2 * number).into();
        next.run(call).await
    };
    let tool = tools_of("wrapped").tools().next().unwrap().clone();
    let registry = registry_of([tool.with_approval(true).with_middleware(doubled)]);
    let context =
        Context::default().with_approval(async |call: Call| call.arguments()["number"] == 6);
    let run = async |number: u8| {
        registry.call_value("wrapped_scale", json!({"number": number}), &context).await
    };
    assert_eq!(run(3).await.unwrap().to_string(), "12");
    assert!(run(6).await.unwrap_err().to_string().contains("refused"));
    assert_eq!(run(0).await.unwrap_err().to_string(), "not zero");
    assert_eq!(run(200).await.unwrap_err().kind(), ErrorKind::InvalidArguments);
}

#[tokio::test]
async fn a_changed_context_is_guarded_and_keeps_its_progress() {
    let report = async |call: Call| {
        call.context().report_progress(1.0, None, None);
        call.context().plan_id().unwrap().to_owned()
    };
    let replaced = |call: Call, next: Next| {
        next.run(call.map_context(|_| Context::default().with_plan_id("p").with_read_only(true)))
    };
    let tools =
        [Tool::new(schema("look"), report).with_category(Category::Read), echo(schema("wipe"))];
    let (registry, probe) =
        (registry_of(tools).with_middleware(replaced), Probe::new(Context::default()));
    assert_eq!(registry.call("look", "{}", probe.context()).await, Ok(Output::text("p")));
    assert_eq!(probe.take_progress().len(), 1);
    assert_eq!(
        call(&registry, "wipe", json!({})).await.unwrap_err().kind(),
        ErrorKind::PermissionDenied
    );
}

#[tokio::test]
async fn middleware_runs_once_for_each_call_from_every_host() {
    let log = Log::default();
    let mut registry = Registry::new().with_middleware(logging(&log, "m")).filtered(|_| true);
    registry.register("*", echo(schema("t"))).unwrap();
    registry.register("again", registry.find("t").unwrap().clone()).unwrap();

    let client = Client::connect(Server::new(registry.clone()).discovery()).await.unwrap();
    client.call("call_tool", json!({"name": "t"})).await.unwrap();
    assert_eq!(taken(&log), ["m t {}", "m Ok(())"]);

    let bus = LocalBus::new();
    let _node = crate::mesh::start(Node::new("west", "w1").tools(registry.clone()), &bus).await;
    let destination = "agent/west/w1".parse().unwrap();
    mesh::Client::new(bus).send(&destination, "EXEC", "t", json!({})).await.unwrap();
    assert_eq!(taken(&log), ["m t {}", "m Ok(())"]);

    // `run` plays the script twice: one-shot and streaming.
    let script = [crate::agent::calls(&[("t", "{}")]), crate::agent::done()];
    crate::agent::run(&script, |agent| agent.tools(registry.clone())).await;
    assert_eq!(taken(&log), ["m t {}", "m Ok(())"].repeat(2));
}

#[tokio::test(start_paused = true)]
async fn each_caller_has_an_allowance_that_is_earned_back() {
    let limit = RateLimit::new(3, Duration::from_secs(30));
    let registry = registry_of([echo(schema("a")), echo(schema("b"))]).with_middleware(limit);
    let run = async |tool, caller: &str| {
        registry.call(tool, "{}", &Context::default().with_identity(Identity::new(caller))).await
    };
    for tool in ["a", "b", "a"] {
        run(tool, "ada").await.unwrap();
    }
    let refusal = run("b", "ada").await.unwrap_err();
    assert_eq!(
        (refusal.kind(), refusal.retry_after()),
        (ErrorKind::Unavailable, Some(Duration::from_secs(10)))
    );
    assert!(refusal.to_string().ends_with("try again in 10s"), "{refusal}");
    for other in 0..100 {
        run("a", &other.to_string()).await.unwrap();
    }
    run("a", "ada").await.unwrap_err();
    tokio::time::advance(Duration::from_secs(10)).await;
    assert!(run("a", "ada").await.is_ok() && run("a", "ada").await.is_err());
}

#[tokio::test]
async fn a_rate_limit_takes_any_key_and_any_numbers() {
    let tools = registry_of([echo(schema("a")), echo(schema("b"))]);
    for (calls, period, expected) in [
        (1, Duration::MAX, [true, true, false]),
        (0, Duration::from_secs(1), [false; 3]),
        (u32::MAX, Duration::ZERO, [true; 3]),
    ] {
        let limit = RateLimit::new(calls, period).by(|call| call.name().to_owned());
        let registry = tools.clone().with_middleware(limit);
        for (tool, runs) in ["a", "b", "a"].into_iter().zip(expected) {
            assert_eq!(call(&registry, tool, json!({})).await.is_ok(), runs, "{calls} {tool}");
        }
    }
}

#[tokio::test]
async fn the_audit_of_the_example_logs_a_cancelled_call() {
    static LINES: Mutex<Vec<String>> = Mutex::new(Vec::new());
    let gate = crate::late::Gate::new();
    let audit = audit::Audit(|line| LINES.lock().unwrap().push(line.to_owned()));
    let registry = crate::late::gated(&gate).with_middleware(audit);
    tokio::select! {
        outcome = call(&registry, "work", json!({})) => panic!("{outcome:?}"),
        () = gate.reached_by(1) => gate.open(),
    }
    call(&registry, "work", json!({})).await.unwrap();
    let endings = ["cancelled, and the tool may have run", "Ok(())"];
    let expected = endings.map(|ending| format!(r#""the local user" called work: {ending}"#));
    assert_eq!(*LINES.lock().unwrap(), expected);
}
