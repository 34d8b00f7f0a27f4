//! Calls that hang, wait or fail: none starts after its caller gave up or starves another tool, and
//! no error gives away a panic's text or grows without limit.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use crewmaster::{Call, Catalog, Context, ErrorKind, Registry, Tool};
use futures_util::future::join_all;
use serde_json::{Value, json};
use tokio::sync::Semaphore;

use crate::support::{call, echo, registry_of, schema, tools_of};

/// Counts the handlers that have started, and blocks them until the gate is opened.
pub struct Gate {
    started: AtomicUsize,
    opened: Semaphore,
}

impl Gate {
    pub fn new() -> Arc<Gate> {
        Arc::new(Gate { started: AtomicUsize::new(0), opened: Semaphore::new(0) })
    }

    pub async fn pass(&self) {
        self.started.fetch_add(1, SeqCst);
        _ = self.opened.acquire().await;
    }

    pub fn open(&self) {
        self.opened.close();
    }

    pub fn started(&self) -> usize {
        self.started.load(SeqCst)
    }

    pub async fn reached_by(&self, handlers: usize) {
        while self.started() < handlers {
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
    }
}

#[crewmaster::tool(namespace = "late", timeout_ms = 200)]
fn pay(context: &Context) {
    let gate = context.extension::<Arc<Gate>>().unwrap();
    tokio::runtime::Handle::current().block_on(gate.pass());
}

#[crewmaster::tool(namespace = "late", timeout_ms = 60_000)]
fn quick() -> u8 {
    7
}

#[tokio::test]
async fn hung_calls_hold_only_their_share_of_threads_and_those_behind_them_never_start() {
    let (registry, gate) = (tools_of("late"), Gate::new());
    let context = Context::default().with_extension(gate.clone()).with_threads_per_tool(3);
    let outcomes = join_all((0..520).map(|_| registry.call("late_pay", "", &context))).await;
    let errors: Vec<_> = outcomes.into_iter().map(Result::unwrap_err).collect();
    assert!(errors.iter().all(|error| error.kind() == ErrorKind::Timeout));
    assert_eq!(errors[0].to_string(), "`late_pay` timed out after 200ms");
    let behind = registry.call("late_pay", "", &context).await.unwrap_err();
    assert_eq!(
        behind.to_string(),
        "`late_pay` did not run: it waited 200ms for earlier calls to end"
    );
    assert_eq!(call(&registry, "late_quick", json!({})).await.unwrap(), "7");
    gate.open();
    registry.call("late_pay", "", &context).await.unwrap();
    assert_eq!(gate.started(), 3 + 1);
}

#[test]
fn a_call_that_times_out_in_a_full_pool_never_starts() {
    let mut builder = tokio::runtime::Builder::new_current_thread();
    builder.enable_time().max_blocking_threads(1).build().unwrap().block_on(async {
        let (registry, gate) = (tools_of("late"), Gate::new());
        let context = Context::default().with_extension(gate.clone());
        let (release, released) = std::sync::mpsc::channel::<()>();
        tokio::task::spawn_blocking(move || released.recv());
        for outcome in join_all((0..3).map(|_| registry.call("late_pay", "", &context))).await {
            assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Timeout);
        }
        gate.open();
        drop(release);
        assert_eq!(call(&registry, "late_quick", json!({})).await.unwrap(), "7");
        assert_eq!(gate.started(), 0);
    });
}

/// A catalog of one action, `work`.
pub fn one_action() -> Catalog {
    crate::read(json!([{"name": "work", "inputSchema": {"type": "object"}}]))
}

/// A registry whose mounted action `work` waits at the gate, one call at a time.
pub fn gated(gate: &Arc<Gate>) -> Registry {
    let mut registry = Registry::new();
    let work = async |gate: crewmaster::Locked<Arc<Gate>>, _| {
        gate.pass().await;
        "done"
    };
    registry.mount_mut(&one_action(), gate.clone(), work).unwrap();
    registry
}

#[tokio::test]
async fn a_mounted_action_that_is_dropped_before_its_task_runs_never_starts() {
    let (gate, context) = (Gate::new(), Context::default());
    gate.open();
    let registry = gated(&gate);
    assert!(futures_util::FutureExt::now_or_never(registry.call("work", "", &context)).is_none());
    assert_eq!(call(&registry, "work", json!({})).await.unwrap(), "done");
    assert_eq!(gate.started(), 1);
}

#[tokio::test]
async fn the_text_of_a_panic_is_told_only_if_the_host_asks() {
    async fn leak(_: Call) -> Value {
        panic!("password=hunter2")
    }
    let registry = registry_of([Tool::new(schema("leak"), leak)]);
    let error = call(&registry, "leak", json!({})).await.unwrap_err();
    assert_eq!(error.to_string(), "`leak` panicked; the reason is in the host's log");
    let asking = Context::default().with_panic_messages(true);
    let error = registry.call("leak", "", &asking).await.unwrap_err();
    assert_eq!(error.to_string(), "`leak` panicked: password=hunter2");
}

#[tokio::test]
async fn arguments_of_too_many_values_are_refused_and_the_same_text_in_a_string_is_not() {
    let registry = registry_of([echo(schema("echo"))]);
    let context = Context::default().with_argument_limits(1 << 20, 100);
    let rows = format!(r#"{{"rows": [{}0]}}"#, r#"{"a":0},"#.repeat(20_000));
    let error = registry.call("echo", &rows, &context).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::LimitExceeded);
    assert!(error.to_string().contains("too many values"), "{error}");
    registry.call("echo", &json!({"text": rows}).to_string(), &context).await.unwrap();
    registry.call("echo", &rows, &Context::default()).await.unwrap();
}

#[tokio::test]
async fn a_refusal_is_short_whatever_it_quotes() {
    let (registry, key) = (registry_of([echo(schema("echo"))]), "é".repeat(300_000));
    let twice = format!(r#"{{"{key}": 1, "{key}": 2}}"#);
    let error = registry.call("echo", &twice, &Context::default()).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidArguments);
    assert!(error.to_string().len() <= 4_096);
}
