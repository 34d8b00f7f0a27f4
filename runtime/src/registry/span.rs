//! The tracing span of a call, with the fields of OpenTelemetry's conventions for tools.

use tracing::Span;
use tracing::field::{self, Empty};

use super::Context;
use super::handler::Outcome;
use crate::arguments::Input;

/// Opens the span of a call, with the fields that all calls have and then those that a host adds.
macro_rules! tool_call_span {
    ($tool:expr, $($fields:tt)*) => {
        tracing::info_span!(
            "tool_call",
            tool = $tool,
            error = tracing::field::Empty,
            gen_ai.operation.name = "execute_tool",
            gen_ai.tool.name = $tool,
            gen_ai.tool.call.arguments = tracing::field::Empty,
            gen_ai.tool.call.result = tracing::field::Empty,
            otel.status_code = tracing::field::Empty,
            $($fields)*
        )
    };
}
#[cfg(feature = "mcp")]
pub(crate) use tool_call_span;

/// Where a call comes from, which decides who opens its span.
#[derive(Clone, Copy)]
pub(crate) enum Origin<'a> {
    /// A call by the program itself, or by a model, which gives it an id.
    Direct(Option<&'a str>),
    /// A request to a server, which has already opened the span and will record its status.
    #[cfg_attr(not(feature = "mcp"), expect(dead_code, reason = "only MCP has spans of its own"))]
    Request(&'a Span),
}

pub(super) struct CallSpan {
    pub span: Span,
    /// Whether the span was opened here, and not by a server.
    is_own: bool,
    shows_values: bool,
}

impl CallSpan {
    #[inline]
    pub fn open(origin: Origin, tool: &str, input: &Input, context: &Context) -> CallSpan {
        let own = |id: Option<&str>| {
            tool_call_span!(
                tool,
                otel.name = format_args!("execute_tool {tool}"),
                gen_ai.tool.call.id = id,
                "error.type" = Empty,
            )
        };
        let (span, is_own) = match origin {
            Origin::Direct(id) => (own(id), true),
            Origin::Request(span) => (span.clone(), false),
        };
        let shows_values = !span.is_disabled() && context.traces_values();
        if shows_values {
            let arguments = input.to_value(context.argument_policy());
            span.record("gen_ai.tool.call.arguments", field::display(arguments));
        }
        CallSpan { span, is_own, shows_values }
    }

    /// Records how the call ended.
    #[inline]
    pub fn note(&self, outcome: &Outcome) {
        match outcome {
            Ok(output) if self.shows_values => {
                self.span.record("gen_ai.tool.call.result", field::display(output));
            }
            Ok(_) => {}
            Err(error) => {
                self.span.record("error", field::debug(error.kind()));
                if self.is_own {
                    self.span.record("error.type", field::debug(error.kind()));
                    self.span.record("otel.status_code", "ERROR");
                }
            }
        }
    }
}
