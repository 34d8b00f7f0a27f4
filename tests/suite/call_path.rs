//! The steps that every call goes through: lookup, the guards, timeouts, retries and recording.

use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crewmaster::{Call, Category, Context, Error, ErrorKind, Output, Tool, ToolSchema};
use serde_json::json;

use crate::support::{call, echo, registry_of, schema, tools_of};

#[tokio::test]
async fn a_tool_is_found_by_its_exported_name_and_a_near_miss_gets_a_suggestion() {
    let registry = registry_of(
        ["files.read", "files.list", "a.b", "a b", "secret_file"].map(|name| echo(schema(name))),
    );
    assert!(call(&registry, "files_read", json!({})).await.is_ok());
    assert_eq!(call(&registry, "a_b", json!({})).await.unwrap_err().kind(), ErrorKind::NotFound);
    let error = call(&registry, "secret_fil", json!({})).await.unwrap_err();
    assert_eq!(
        error.to_string(),
        "there is no tool named `secret_fil`; did you mean `secret_file`?"
    );

    let smaller = registry.filtered(|tool| tool.name().starts_with("files"));
    assert_eq!(
        call(&smaller, "secret_file", json!({})).await.unwrap_err().to_string(),
        "there is no tool named `secret_file`"
    );
}

#[tokio::test]
async fn a_read_only_context_allows_only_read_and_search_tools() {
    let context = Context::default().with_read_only(true);
    for (category, is_allowed) in [
        (Some(Category::Read), true),
        (Some(Category::Search), true),
        (Some(Category::Communicate), false),
        (None, false),
    ] {
        let tool = category.into_iter().fold(echo(schema("t")), Tool::with_category);
        let outcome = registry_of([tool]).call("t", "{}", &context).await;
        assert_eq!(
            outcome.err().map(|error| error.kind()),
            (!is_allowed).then_some(ErrorKind::PermissionDenied)
        );
    }
}

#[tokio::test]
async fn approval_sees_what_would_run() {
    let amount = ToolSchema::new(
        "pay",
        "",
        json!({"type": "object", "properties": {"amount": {"type": "integer"}}}),
    );
    let registry = registry_of([echo(amount).with_approval(true)]);
    let small_only = Context::default()
        .with_approval(|call: Call| async move { call.arguments()["amount"] == 1 });
    assert!(registry.call("pay", r#"{"amount": "1"}"#, &small_only).await.is_ok());
    for (text, context) in
        [(r#"{"amount": 2}"#, &small_only), (r#"{"amount": 1}"#, &Context::default())]
    {
        assert_eq!(
            registry.call("pay", text, context).await.unwrap_err().kind(),
            ErrorKind::PermissionDenied
        );
    }
}

#[tokio::test(start_paused = true)]
async fn each_failure_has_its_kind_and_only_handler_errors_are_retried() {
    let attempts = Arc::new(AtomicU32::new(0));
    let counted = attempts.clone();
    let how = ToolSchema::new("t", "", json!({"type": "object", "required": ["how"]}));
    let tool = Tool::new(how, move |call: Call| {
        let attempt = counted.fetch_add(1, SeqCst);
        async move {
            match call.arguments()["how"].as_str().unwrap() {
                "panic" => panic!("attempt {attempt}"),
                "hang" => std::future::pending().await,
                "recover" if attempt == 1 => Ok(1),
                _ => Err("no"),
            }
        }
    });
    let registry = registry_of([tool.with_retries(2)]);
    for (arguments, kind, tries) in [
        (json!({"how": "panic"}), Some(ErrorKind::Panic), 1),
        (json!({"how": "hang"}), Some(ErrorKind::Timeout), 1),
        (json!({"how": "fail"}), Some(ErrorKind::Handler), 3),
        (json!({"how": "recover"}), None, 2),
        (json!({}), Some(ErrorKind::InvalidArguments), 0),
    ] {
        let outcome = call(&registry, "t", arguments).await;
        assert_eq!(
            (outcome.err().map(|error| error.kind()), attempts.swap(0, SeqCst)),
            (kind, tries)
        );
    }
}

/// Locked while `hold` runs, to show that cancelling a call drops its future.
static HELD: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());

#[crewmaster::tool(namespace = "stop")]
async fn hold() {
    let _held = HELD.lock().await;
    std::future::pending().await
}

#[crewmaster::tool(namespace = "stop", timeout_ms = 5)]
fn spin(context: &Context) {
    while !context.is_cancelled() {
        std::thread::yield_now();
    }
}

#[crewmaster::tool(namespace = "stop")]
fn crash() {
    panic!("at once");
}

#[tokio::test]
async fn annotated_tools_are_cancelled_timed_out_and_caught() {
    let (registry, context) = (tools_of("stop"), Context::default().with_tracking(true));
    assert!(
        tokio::time::timeout(Duration::from_millis(1), registry.call("stop_hold", "", &context))
            .await
            .is_err()
    );
    assert!(HELD.try_lock().is_ok());
    assert_eq!(context.invocations()[0].output(), &json!({"cancelled": true}));
    assert_eq!(
        call(&registry, "stop_spin", json!({})).await.unwrap_err().kind(),
        ErrorKind::Timeout
    );
    assert_eq!(
        call(&registry, "stop_crash", json!({})).await.unwrap_err().to_string(),
        "`stop_crash` panicked; the reason is in the host's log"
    );
}

/// Collects what a tracing subscriber writes.
#[derive(Clone, Default)]
struct Log(Arc<Mutex<Vec<u8>>>);

impl std::io::Write for Log {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

#[tokio::test]
async fn spans_hold_no_arguments_and_calls_are_recorded_only_on_request() {
    let log = Log::default();
    let writer = log.clone();
    let spans = tracing_subscriber::fmt::format::FmtSpan::CLOSE;
    // With only one dispatcher, tracing caches whether a span is wanted from whichever thread meets
    // it first, so another test could turn it off. A second dispatcher prevents that.
    let _second = tracing::Dispatch::new(tracing_subscriber::registry());
    let _default = tracing::subscriber::set_default(
        tracing_subscriber::fmt()
            .with_span_events(spans)
            .with_writer(move || writer.clone())
            .finish(),
    );
    let (registry, quiet) = (registry_of([echo(schema("t"))]), Context::default());
    registry.call("t", r#"{"key": "hunter2"}"#, &quiet).await.unwrap();
    assert!(quiet.invocations().is_empty());

    let tracking = quiet.with_tracking(true);
    registry.call("t", r#"{"key": "hunter2"}"#, &tracking).await.unwrap();
    registry.call("t", "hunter2", &tracking).await.unwrap_err();
    let records = tracking.take_invocations();
    assert_eq!(
        (records[0].input(), records[0].output()),
        (&json!({"key": "hunter2"}), &json!({"key": "hunter2"}))
    );
    assert_eq!(
        (records[1].input(), &records[1].output()["kind"]),
        (&json!("hunter2"), &json!("InvalidArguments"))
    );
    assert!(tracking.invocations().is_empty());

    let log = String::from_utf8(log.0.lock().unwrap().clone()).unwrap();
    assert_eq!(log.matches("tool_call{tool=\"t\"").count(), 3, "{log}");
    assert!(log.contains("error=InvalidArguments") && !log.contains("hunter2"), "{log}");
}

#[tokio::test]
async fn mcp_results_and_errors_with_an_output_pass_through() {
    let finished =
        json!({"content": [{"type": "text", "text": "{\"a\": 1}"}], "structuredContent": {"a": 1}});
    assert_eq!(Output::mcp(finished).unwrap().as_json(), Some(&json!({"a": 1})));
    let failed = Output::mcp(json!({"content": [{"type": "text", "text": "no"}], "isError": true}))
        .unwrap_err();
    assert_eq!((failed.kind(), failed.to_string()), (ErrorKind::Handler, "no".to_owned()));

    let reply = Output::json(json!({"status": 500}));
    let marked = Error::with_output(ErrorKind::Handler, reply.clone());
    let registry = registry_of([Tool::new(schema("t"), move |_| {
        std::future::ready(Err::<(), _>(marked.clone()))
    })]);
    assert_eq!(call(&registry, "t", json!({})).await.unwrap_err().output(), Some(&reply));
}
