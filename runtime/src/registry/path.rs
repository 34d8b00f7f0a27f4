//! The call path: look up, guard, parse, run, record.

use std::any::Any;
use std::panic::AssertUnwindSafe;
use std::task::Poll;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, poll_fn};
use serde_json::Value;
use tracing::Instrument;

use super::handler::{Handler, Outcome};
use super::record::Pending;
use super::{Call, Context, Registry, Tool};
use crate::arguments::{Input, Supplied};
use crate::link::entry::Started;
use crate::{Error, ErrorKind, Output};

impl Registry {
    /// Calls a tool, by its name, an alias, or the spelling that an export gave it. The arguments
    /// are text, as a model wrote them.
    ///
    /// Dropping the future cancels an async tool. A handler that waits needs a Tokio runtime.
    ///
    /// # Errors
    ///
    /// Every failure, a panic or a timeout too, has its [kind](ErrorKind) and a text for the model.
    pub fn call<'a>(
        &'a self,
        name: &'a str,
        arguments: &'a str,
        context: &'a Context,
    ) -> impl Future<Output = Result<Output, Error>> + Send + 'a {
        self.run(name, Input::Text(arguments), context)
    }

    /// As [`call`](Registry::call), with arguments that are already JSON.
    ///
    /// # Errors
    ///
    /// As `call`.
    pub fn call_value<'a>(
        &'a self,
        name: &'a str,
        arguments: Value,
        context: &'a Context,
    ) -> impl Future<Output = Result<Output, Error>> + Send + 'a {
        self.run(name, Input::Value(arguments), context)
    }

    pub(crate) async fn run(&self, name: &str, input: Input<'_>, context: &Context) -> Outcome {
        let tool = self.find(name);
        let name = tool.map_or(name, Tool::name);
        let span = tracing::info_span!("tool_call", tool = name, error = tracing::field::Empty);
        let record = context.is_tracking().then(|| Pending::new(context, name, &input));
        let outcome = match tool {
            Some(tool) => AssertUnwindSafe(admit_and_run(tool, input, context))
                .catch_unwind()
                .instrument(span.clone())
                .await
                .unwrap_or_else(|panic| Err(panicked(name, &*panic))),
            None => Err(self.not_found(name)),
        };
        if let Err(error) = &outcome {
            span.record("error", tracing::field::debug(error.kind()));
        }
        if let Some(record) = record {
            record.finish(&outcome);
        }
        outcome
    }
}

async fn admit_and_run(tool: &Tool, input: Input<'_>, context: &Context) -> Outcome {
    let handler = guard(tool, context)?;
    let supplied = tool.parser()?.supply(input, context.argument_policy())?;
    // Asked after parsing, so that whoever approves sees exactly what would run.
    if tool.action().approval() {
        Box::pin(approve(tool, &supplied, context)).await?;
    }
    for _ in 0..tool.retries() {
        match attempt(tool, handler.start(tool, supplied.clone(), context)).await {
            Err(error) if error.kind() == ErrorKind::Handler && !context.is_cancelled() => {
                tokio::task::yield_now().await;
            }
            outcome => return outcome,
        }
    }
    attempt(tool, handler.start(tool, supplied, context)).await
}

fn guard<'a>(tool: &'a Tool, context: &Context) -> Result<&'a Handler, Error> {
    if !tool.action().is_read_only() {
        context.enforce_write_guard(tool.name())?;
    }
    if tool.action().approval() && context.approver().is_none() {
        return Err(refusal(tool, "no one is there to give it"));
    }
    tool.0.handler.as_ref().ok_or_else(|| {
        Error::new(
            ErrorKind::NoHandler,
            format!("`{}` is described, but has no handler", tool.name()),
        )
    })
}

async fn approve(tool: &Tool, supplied: &Supplied<'_>, context: &Context) -> Result<(), Error> {
    let arguments = supplied.clone().into_object().into();
    let call = Call { tool: tool.clone(), arguments, context: context.clone() };
    match context.approver() {
        Some(approver) if approver(call).await => Ok(()),
        _ => Err(refusal(tool, "it was refused")),
    }
}

fn refusal(tool: &Tool, why: &str) -> Error {
    Error::new(ErrorKind::PermissionDenied, format!("`{}` needs approval, and {why}", tool.name()))
}

async fn attempt(tool: &Tool, started: Started<'_>) -> Outcome {
    let mut future = match started {
        Started::Done(outcome) => return outcome,
        Started::Running(future) => future,
    };
    // Most calls end without waiting, and need no timer.
    match poll_fn(|task| Poll::Ready(future.poll_unpin(task))).await {
        Poll::Ready(outcome) => outcome,
        Poll::Pending => Box::pin(within_timeout(tool, future)).await,
    }
}

async fn within_timeout(tool: &Tool, future: BoxFuture<'_, Outcome>) -> Outcome {
    let Some(timeout) = tool.timeout() else { return future.await };
    tokio::time::timeout(timeout, future).await.unwrap_or_else(|_| {
        Err(Error::new(
            ErrorKind::Timeout,
            format!("`{}` timed out after {timeout:?}", tool.name()),
        ))
    })
}

fn panicked(name: &str, panic: &(dyn Any + Send)) -> Error {
    let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
    Error::new(ErrorKind::Panic, format!("`{name}` panicked: {}", text.unwrap_or("no message")))
}
