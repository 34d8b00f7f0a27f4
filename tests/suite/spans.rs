//! Spans, as an OpenTelemetry exporter gets them.

use std::sync::{Arc, Mutex};

use crewmaster::mcp::Server;
use crewmaster::testing::Client;
use crewmaster::{Context, Registry};
use opentelemetry::propagation::TextMapPropagator;
use opentelemetry::trace::{SpanKind, Status, TracerProvider};
use opentelemetry_sdk::error::OTelSdkResult;
use opentelemetry_sdk::propagation::TraceContextPropagator;
use opentelemetry_sdk::trace::{SdkTracerProvider, SpanData, SpanExporter};
use serde_json::{Value, json};
use tracing_subscriber::layer::SubscriberExt;

use crate::support::{echo, registry_of, schema};
use crate::web::Web;

const TRACE: &str = "0af7651916cd43dd8448eb211c80319c";
const PARENT: &str = "b7ad6b7169203331";

#[derive(Clone, Debug, Default)]
struct Exported(Arc<Mutex<Vec<SpanData>>>);

impl SpanExporter for Exported {
    async fn export(&self, batch: Vec<SpanData>) -> OTelSdkResult {
        self.0.lock().unwrap().extend(batch);
        Ok(())
    }
}

impl Exported {
    /// Collects the spans of this thread, until the second value returned is dropped.
    fn start() -> (Exported, impl Sized) {
        let exported = Exported::default();
        let provider = SdkTracerProvider::builder().with_simple_exporter(exported.clone()).build();
        let layer = tracing_opentelemetry::layer().with_tracer(provider.tracer("test"));
        // With a single dispatcher, a test on another thread could mark a span as unwanted for all.
        let second = tracing::Dispatch::new(tracing_subscriber::registry());
        let default = tracing::subscriber::set_default(tracing_subscriber::registry().with(layer));
        (exported, (default, second, provider))
    }

    /// Takes the one span of this name, with its attributes.
    fn only(&self, name: &str) -> (SpanData, Value) {
        let named: Vec<_> =
            self.0.lock().unwrap().extract_if(.., |span| span.name == name).collect();
        let [span] = <[_; 1]>::try_from(named).unwrap();
        let attributes =
            span.attributes.iter().map(|pair| (pair.key.as_str(), pair.value.to_string()));
        (span.clone(), attributes.collect())
    }
}

fn tools() -> Registry {
    registry_of([echo(schema("t")), echo(schema("asks")).with_approval(true)])
}

#[tokio::test]
async fn a_call_over_mcp_is_one_span_in_the_callers_trace() {
    let (exported, _collecting) = Exported::start();
    let server = Server::new(tools())
        .trace_parent(|trace| TraceContextPropagator::new().extract(trace).attach());
    let traceparent = format!("00-{TRACE}-{PARENT}-01");
    let client = Client::connect(server.clone()).await.unwrap();
    let params = json!({"name": "t", "arguments": {"key": "hunter2"}, "_meta": {"traceparent": traceparent}});
    client.request("tools/call", params).await.unwrap();
    let (span, attributes) = exported.only("tools/call t");
    assert_eq!(
        [span.span_context.trace_id().to_string(), span.parent_span_id.to_string()],
        [TRACE, PARENT]
    );
    assert_eq!((span.span_kind, span.status), (SpanKind::Server, Status::Unset));
    for (key, value) in [
        ("tool", "t"),
        ("gen_ai.operation.name", "execute_tool"),
        ("gen_ai.tool.name", "t"),
        ("mcp.method.name", "tools/call"),
        ("mcp.protocol.version", "2026-07-28"),
        ("jsonrpc.request.id", "2"),
        ("network.transport", "pipe"),
    ] {
        assert_eq!(attributes[key], value, "{key}");
    }
    assert!(!attributes.to_string().contains("hunter2"));
    assert!(exported.0.lock().unwrap().iter().all(|span| span.name != "execute_tool t"));

    for (tool, error) in [("asks", "tool_error"), ("none", "-32602")] {
        client.call(tool, json!({})).await.unwrap_err();
        let (span, attributes) = exported.only(&format!("tools/call {tool}"));
        assert!(attributes["error.type"] == error && matches!(span.status, Status::Error { .. }));
    }

    let web = Web::of(server).await.with("traceparent", &traceparent);
    web.request("resources/read", json!({"uri": "test://a"})).await;
    let (span, attributes) = exported.only("resources/read");
    assert_eq!(span.parent_span_id.to_string(), PARENT);
    let keys = ["mcp.resource.uri", "network.transport", "rpc.response.status_code"];
    assert_eq!(keys.map(|key| &attributes[key]), ["test://a", "tcp", "-32601"]);
}

#[tokio::test]
async fn any_other_call_is_an_internal_span_with_values_on_request() {
    let (exported, _collecting) = Exported::start();
    let context = Context::default().with_traced_values(true);
    tools().call("t", r#"{"a": 1}"#, &context).await.unwrap();
    let (span, attributes) = exported.only("execute_tool t");
    assert_eq!(span.span_kind, SpanKind::Internal);
    for key in ["gen_ai.tool.call.arguments", "gen_ai.tool.call.result"] {
        assert_eq!(attributes[key], r#"{"a":1}"#);
    }
    tools().call("asks", "{}", &context).await.unwrap_err();
    let (_, attributes) = exported.only("execute_tool asks");
    assert_eq!([&attributes["error"], &attributes["error.type"]], ["PermissionDenied"; 2]);
}
