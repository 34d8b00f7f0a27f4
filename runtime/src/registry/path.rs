//! The path that every call takes: look the tool up, check the guards, parse the arguments, run the
//! middleware, get approval, run the handler, and record the outcome.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

use futures_util::FutureExt;
use serde_json::Value;
use tracing::Instrument;

use super::advice::check_for_mcp_failure;
use super::background::{given_up, timed_out};
use super::entry::Started;
use super::handler::{Handler, Outcome};
use super::record::Pending;
use super::span::{CallSpan, Origin};
use super::{Call, Context, Next, Registry, Tool};
use crate::arguments::{Input, Supplied};
use crate::catalog::Kind;
use crate::{Error, ErrorKind, Output, schema};

impl Registry {
    /// Calls a tool by its name, an alias, or the spelling that an export gave it. The arguments
    /// are JSON text, as a model wrote them.
    ///
    /// Dropping the future cancels an async tool. A handler that waits needs a Tokio runtime.
    ///
    /// # Errors
    ///
    /// Every failure, including a panic or a timeout, is an error with a [kind](ErrorKind) and a
    /// message meant for the model.
    pub fn call<'a>(
        &'a self,
        name: &'a str,
        arguments: &'a str,
        context: &'a Context,
    ) -> impl Future<Output = Result<Output, Error>> + Send + 'a {
        self.run(name, Input::Text(arguments), context, Origin::Direct(None))
    }

    /// Like [`call`](Registry::call), with arguments that are already parsed.
    ///
    /// # Errors
    ///
    /// Fails as `call` does.
    pub fn call_value<'a>(
        &'a self,
        name: &'a str,
        arguments: Value,
        context: &'a Context,
    ) -> impl Future<Output = Result<Output, Error>> + Send + 'a {
        self.run(name, Input::Value(arguments), context, Origin::Direct(None))
    }

    pub(crate) async fn run(
        &self,
        name: &str,
        input: Input<'_>,
        context: &Context,
        origin: Origin<'_>,
    ) -> Outcome {
        match self.start(name, input, context, origin) {
            Started::Done(outcome) => outcome,
            Started::Running(future) => future.await,
        }
    }

    /// Starts a call inside its span, turns a panic into an error, and records the outcome.
    fn start<'a>(
        &'a self,
        name: &'a str,
        input: Input,
        context: &'a Context,
        origin: Origin,
    ) -> Started<'a> {
        let tool = self.find(name);
        let name = tool.map_or(name, Tool::name);
        let span = CallSpan::open(origin, name, &input, context);
        let record = context.is_tracking().then(|| Pending::new(context, name, &input));
        let entered = span.span.enter();
        let begin = || begin(tool.ok_or_else(|| self.not_found(name, context))?, input, context);
        let started = catch_unwind(AssertUnwindSafe(begin))
            .unwrap_or_else(|panic| Err(panicked(name, &*panic, context)))
            .unwrap_or_else(|error| Started::Done(Err(error.shortened())));
        drop(entered);
        match started {
            Started::Running(future) => Started::Running(Box::pin(async move {
                let caught =
                    AssertUnwindSafe(future).catch_unwind().instrument(span.span.clone()).await;
                let outcome = caught.unwrap_or_else(|panic| Err(panicked(name, &*panic, context)));
                record_outcome(&outcome, &span, record);
                outcome
            })),
            Started::Done(ref outcome) => {
                record_outcome(outcome, &span, record);
                started
            }
        }
    }
}

fn record_outcome(outcome: &Outcome, span: &CallSpan, record: Option<Box<Pending>>) {
    span.note(outcome);
    if let Some(mut record) = record {
        record.finish(outcome);
    }
}

/// Runs the call as far as it can go without waiting. Most calls finish here.
fn begin<'a>(tool: &'a Tool, input: Input, context: &'a Context) -> Result<Started<'a>, Error> {
    let handler = guard(tool, context)?;
    let mut supplied = Supplied::default();
    tool.parser()?.supply(input, context.argument_policy(), &mut supplied)?;
    if !tool.0.middleware.is_empty() {
        let call = Call::new(tool, supplied, context);
        return Ok(Started::Running(Next::outermost(tool).run(call)));
    }
    if !tool.action().approval() && tool.retries() == 0 {
        return Ok(attempt(tool, handler, &mut supplied, context));
    }
    Ok(Started::Running(Box::pin(approve_and_run(tool, handler, supplied, context))))
}

/// Continues a call that has passed through all its middleware. That may have changed the arguments
/// or the context, so both are checked again.
pub(super) async fn resume(call: Call) -> Outcome {
    let Call { tool, arguments, context, is_changed } = call;
    let run = async {
        let (handler, mut supplied) = (guard(&tool, &context)?, Supplied::default());
        match arguments {
            Value::Object(valid) if !is_changed => supplied = valid.into(),
            changed => {
                let (input, policy) = (Input::Value(changed), context.argument_policy());
                tool.parser()?.supply(input, policy, &mut supplied).map_err(Error::shortened)?;
            }
        }
        approve_and_run(&tool, handler, supplied, &context).await
    };
    // Caught here, so that middleware sees a handler's panic as an ordinary error.
    let caught = AssertUnwindSafe(run).catch_unwind().await;
    caught.unwrap_or_else(|panic| Err(panicked(tool.name(), &*panic, &context)))
}

/// Gets approval if the tool needs it, and then runs the handler, with retries.
async fn approve_and_run(
    tool: &Tool,
    handler: &Handler,
    mut supplied: Supplied<'_>,
    context: &Context,
) -> Outcome {
    // Approval comes last, so that the approver sees exactly what would run.
    if tool.action().approval() {
        approve(tool, &supplied, context).await?;
    }
    for _ in 0..tool.retries() {
        let outcome = attempt(tool, handler, &mut supplied.clone(), context).finish().await;
        let has_failed = outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::Handler);
        if !has_failed || context.is_cancelled() {
            return outcome;
        }
        tokio::task::yield_now().await;
    }
    attempt(tool, handler, &mut supplied, context).finish().await
}

/// Checks that this context may call the tool at all, and returns its handler.
fn guard<'a>(tool: &'a Tool, context: &Context) -> Result<&'a Handler, Error> {
    if !context.may_use(tool) {
        return Err(lacks_scopes(tool));
    }
    if tool.0.is_guarded && !tool.action().is_read_only() {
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
    let call = Call::new(tool, supplied.clone(), context);
    match context.approver() {
        Some(approver) if approver(call).await? => Ok(()),
        _ => Err(refusal(tool, "it was refused")),
    }
}

#[cold]
fn lacks_scopes(tool: &Tool) -> Error {
    let scopes = tool.action().required_scopes().join("`, `");
    let message = format!("`{}` requires a caller who was granted `{scopes}`", tool.name());
    Error::new(ErrorKind::PermissionDenied, message)
}

/// The error for a call that did not get the approval that it needs.
pub(crate) fn refusal(tool: &Tool, why: &str) -> Error {
    Error::new(ErrorKind::PermissionDenied, format!("`{}` needs approval, and {why}", tool.name()))
}

/// Starts the handler once, under the tool's timeout.
fn attempt<'a>(
    tool: &'a Tool,
    handler: &'a Handler,
    supplied: &mut Supplied,
    context: &'a Context,
) -> Started<'a> {
    if context.is_given_up() {
        return Started::Done(Err(given_up(tool)));
    }
    let future = match handler.start(tool, supplied, context) {
        Started::Running(future) => future.map(|outcome| check_result(tool, outcome)),
        Started::Done(outcome) => return Started::Done(check_result(tool, outcome)),
    };
    let Some(timeout) = tool.timeout() else { return Started::Running(Box::pin(future)) };
    let limited = tokio::time::timeout(timeout, future);
    Started::Running(Box::pin(
        limited.map(|outcome| outcome.unwrap_or_else(|_| Err(timed_out(tool)))),
    ))
}

/// Checks a handler's result for two mistakes. An `#[action]` may return a failed MCP result as
/// data, which earns a warning. A `#[tool]` may return NaN or an infinity, which serde_json writes
/// as `null`, against the output schema.
#[inline]
fn check_result(tool: &Tool, outcome: Outcome) -> Outcome {
    fn has_null(value: &Value) -> bool {
        match value {
            Value::Array(items) => items.iter().any(has_null),
            Value::Object(fields) => fields.values().any(has_null),
            other => other.is_null(),
        }
    }
    if let (Ok(output), Kind::Action) = (&outcome, tool.action().kind) {
        check_for_mcp_failure(tool, output);
    }
    if let (Ok(output), Some(promised), Kind::Tool) =
        (&outcome, tool.action().output_schema(), tool.action().kind)
        && let Some(Err(why)) = output
            .as_json()
            .filter(|value| has_null(value))
            .map(|value| schema::admits(promised, value))
    {
        return Err(Error::new(
            ErrorKind::Handler,
            format!("the result {why:.200}; a number in it may be NaN or infinite"),
        ));
    }
    outcome
}

pub(crate) fn panic_text(panic: &(dyn Any + Send)) -> &str {
    let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
    text.unwrap_or("no message")
}

fn panicked(name: &str, panic: &(dyn Any + Send), context: &Context) -> Error {
    let text = panic_text(panic);
    tracing::error!(tool = name, panic = text, "a tool panicked");
    let message = if context.shows_panics() {
        format!("`{name}` panicked: {text}")
    } else {
        format!("`{name}` panicked; the reason is in the host's log")
    };
    Error::new(ErrorKind::Panic, message).shortened()
}
