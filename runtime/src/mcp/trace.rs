//! The tracing spans of requests, following OpenTelemetry's conventions for MCP.

use std::any::Any;
use std::collections::HashMap;
use std::sync::Arc;

use rmcp::ErrorData;
use rmcp::model::CallToolResponse;
use tracing::Span;
use tracing::field::{Empty, display};

use super::Server;
use super::caller::{Request, carrier};
use crate::registry::span::tool_call_span;

/// The keys of the W3C trace context, which are in a request's `_meta` or else its HTTP headers.
const TRACE_KEYS: [&str; 3] = ["traceparent", "tracestate", "baggage"];

pub(super) type TraceParent = dyn Fn(&HashMap<String, String>) -> Box<dyn Any> + Send + Sync;

/// The prompt or resource that a request is about, if any.
pub(super) enum Topic<'a> {
    None,
    Prompt(&'a str),
    Resource(&'a str),
}

/// Opens a span with the macro `$open`, and adds the fields that every request has.
macro_rules! with_request_fields {
    ($open:ident!($($own:tt)*), $method:expr, $request:expr) => {
        $open!(
            $($own)*,
            otel.kind = "server",
            mcp.method.name = $method,
            mcp.protocol.version = $request.protocol_version().map(display),
            mcp.session.id = header($request, "mcp-session-id"),
            jsonrpc.request.id = display(&$request.id),
            network.transport = if carrier($request).is_some() { "tcp" } else { "pipe" },
            rpc.response.status_code = Empty,
            "error.type" = Empty,
        )
    };
}

impl Server {
    /// Makes the caller's trace the parent of each request's span.
    ///
    /// `enter` gets the `traceparent`, `tracestate` and `baggage` of a request that has them, and
    /// returns a guard that makes that trace the current one while the span is opened. With the
    /// `opentelemetry` crates, it is `|trace| TraceContextPropagator::new().extract(trace).attach()`.
    pub fn trace_parent<Guard: 'static>(
        self,
        enter: impl Fn(&HashMap<String, String>) -> Guard + Send + Sync + 'static,
    ) -> Server {
        Server { trace_parent: Some(Arc::new(move |trace| Box::new(enter(trace)))), ..self }
    }

    /// Makes the caller's trace the current one, until the returned guard is dropped.
    fn enter_trace(&self, request: &Request) -> Option<Box<dyn Any>> {
        let enter = self.trace_parent.as_ref()?;
        let is_in_meta = request.meta.get_traceparent().is_some();
        let value = |key: &str| match is_in_meta {
            true => request.meta.get(key)?.as_str(),
            false => header(request, key),
        };
        let entries = TRACE_KEYS.map(|key| Some((key.to_owned(), value(key)?.to_owned())));
        let trace: HashMap<_, _> = entries.into_iter().flatten().collect();
        (!trace.is_empty()).then(|| enter(&trace))
    }

    pub(super) fn call_span(&self, tool: &str, request: &Request) -> Span {
        let _parent = self.enter_trace(request);
        with_request_fields!(
            tool_call_span!(tool, otel.name = format_args!("tools/call {tool}")),
            "tools/call",
            request
        )
    }

    pub(super) fn request_span(&self, method: &str, topic: Topic, request: &Request) -> Span {
        use tracing::info_span;
        let _parent = self.enter_trace(request);
        let prompt = if let Topic::Prompt(name) = topic { Some(name) } else { None };
        let resource = if let Topic::Resource(uri) = topic { Some(uri) } else { None };
        with_request_fields!(
            info_span!(
                "mcp_request",
                otel.name = prompt.map_or(method.to_owned(), |name| format!("{method} {name}")),
                otel.status_code = Empty,
                gen_ai.prompt.name = prompt,
                mcp.resource.uri = resource
            ),
            method,
            request
        )
    }
}

fn header<'a>(request: &'a Request, name: &str) -> Option<&'a str> {
    carrier(request)?.headers.get(name)?.to_str().ok()
}

/// Records a protocol error.
pub(super) fn note_error(span: &Span, error: &ErrorData) {
    span.record("rpc.response.status_code", display(error.code.0));
    span.record("error.type", display(error.code.0)).record("otel.status_code", "ERROR");
}

/// Records a result that has `isError` set.
pub(super) fn note_response(span: &Span, response: &CallToolResponse) {
    if matches!(response, CallToolResponse::Complete(result) if result.is_error == Some(true)) {
        span.record("error.type", "tool_error").record("otel.status_code", "ERROR");
    }
}
