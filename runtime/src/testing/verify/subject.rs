//! Calls a tool in a registry or on a server, so that the rest need not know which.

use std::time::Duration;

use serde_json::Value;
use tokio::sync::mpsc;
use tokio::time::timeout;

use crate::registry::{OutputValidator, Serving};
use crate::{Context, Error, ErrorKind, Output, Registry};

pub(super) enum Subject<'a> {
    Local(&'a Registry, Context),
    #[cfg(feature = "mcp-client")]
    Remote(&'a crate::mcp::Client),
}

/// What came of one call.
pub(super) enum Reply {
    /// A success, with its structured result.
    Done(Option<Value>),
    Failed(Error),
    /// No result came in time, but progress did.
    Slow,
    /// Nothing came in time.
    Silent,
    /// The handler panicked, or the connection was lost.
    Died(Error),
    /// The server could not be reached, so the call was not made.
    #[cfg_attr(
        not(feature = "mcp-client"),
        expect(dead_code, reason = "a registry is always there")
    )]
    Unreachable(Error),
}

impl<'a> Subject<'a> {
    /// A registry to verify. Repair is turned off, since it could hide a fault in valid arguments.
    pub fn local(registry: &'a Registry, context: &Context) -> Subject<'a> {
        Subject::Local(registry, context.clone().with_repair(false))
    }

    pub async fn call(&self, name: &str, arguments: Value, limit: Duration) -> Reply {
        let (sender, reports) = mpsc::channel(1);
        let serving = Serving { progress: Some(sender), ..Serving::default() };
        let _cancel_at_the_end = serving.cancellation.clone().drop_guard();
        let late = || if reports.is_empty() { Reply::Silent } else { Reply::Slow };
        match self {
            Subject::Local(registry, context) => {
                let context = context.serving(serving);
                match timeout(limit, registry.call_value(name, arguments, &context)).await {
                    Ok(Ok(output)) => Reply::Done(structured(registry, name, &output)),
                    Ok(Err(error)) if error.kind() == ErrorKind::Panic => Reply::Died(error),
                    Ok(Err(error)) => Reply::Failed(error),
                    Err(_) => late(),
                }
            }
            #[cfg(feature = "mcp-client")]
            Subject::Remote(client) => {
                // Connect first, so that restarting a server does not count against the call's
                // timeout.
                if let Err(error) = client.link.connect().await {
                    return Reply::Unreachable(error);
                }
                let context = Context::default().serving(serving);
                match timeout(limit, client.link.call(name, arguments, &context)).await {
                    Ok(Ok(output)) => {
                        Reply::Done(output.to_mcp().get("structuredContent").cloned())
                    }
                    Ok(Err(error)) if error.kind() == ErrorKind::Transport => Reply::Died(error),
                    Ok(Err(error)) if error.kind() != ErrorKind::Timeout => Reply::Failed(error),
                    _ => {
                        // Reconnect, or a server that is stuck in this call would seem to hang in
                        // all that follow.
                        client.link.disconnect(Duration::from_millis(200)).await;
                        late()
                    }
                }
            }
        }
    }
}

/// The part of an output that an MCP server would send as its structured content.
fn structured(registry: &Registry, name: &str, output: &Output) -> Option<Value> {
    use crate::output::Part;

    let validator = OutputValidator::of(registry.find(name)?)?;
    let readings = output.parts().iter().filter_map(|part| match part {
        Part::Json(value) => Some(value.clone()),
        Part::Text(text) => Some(validator.reading_of(text)),
        Part::Image(_) => None,
    });
    readings.min_by_key(|reading| !validator.admits(reading))
}
