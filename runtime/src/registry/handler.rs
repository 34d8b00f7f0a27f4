//! The handler of a tool, which is a `#[tool]` function or a closure, and how to start it.

use std::convert::identity;
use std::mem::take;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;

use super::entry::{Entry, Receiver, Started, running};
use super::{Call, Context, IntoOutput, Tool, blocking};
use crate::arguments::Supplied;
use crate::{Error, Output, ToolSchema};

pub(super) type Outcome = Result<Output, Error>;

/// A type that implements one tool. It converts into a [`Tool`], whose methods then set its policy.
///
/// ```
/// use std::pin::Pin;
/// use crewmaster::{Call, Error, Output, Registry, ToolHandler, ToolSchema};
///
/// struct Motto(&'static str);
///
/// impl ToolHandler for Motto {
///     fn schema(&self) -> ToolSchema {
///         ToolSchema::new("motto", "Give the motto.", serde_json::json!({"type": "object"}))
///     }
///
///     fn call(&self, _: Call) -> Pin<Box<dyn Future<Output = Result<Output, Error>> + Send + '_>> {
///         Box::pin(async { Ok(Output::text(self.0)) })
///     }
/// }
///
/// Registry::new().register("*", Motto("Onward"))?;
/// # Ok::<(), Error>(())
/// ```
pub trait ToolHandler: Send + Sync + 'static {
    /// The tool's name, description and input schema. This is called once.
    fn schema(&self) -> ToolSchema;

    /// Runs the tool. It is called again for each retry.
    fn call(&self, call: Call) -> BoxFuture<'_, Result<Output, Error>>;
}

impl<T: ToolHandler> From<T> for Tool {
    fn from(handler: T) -> Tool {
        let handler = Arc::new(handler);
        Tool::new(handler.schema(), move |call| {
            let handler = handler.clone();
            async move { handler.call(call).await }
        })
    }
}

#[derive(Clone)]
pub(super) enum Handler {
    Annotated(&'static Entry, Arc<Receiver>),
    Closure(Arc<dyn Fn(Call) -> BoxFuture<'static, Outcome> + Send + Sync>),
}

impl Handler {
    pub fn closure<F, R>(handler: impl Fn(Call) -> F + Send + Sync + 'static) -> Handler
    where
        F: Future<Output = R> + Send + 'static,
        R: IntoOutput,
    {
        Handler::Closure(Arc::new(move |call| {
            Box::pin(handler(call).map(|reply| reply.into_output()))
        }))
    }

    /// Whether both are the same function on the same receiver, or the same closure.
    pub fn is(&self, other: &Handler) -> bool {
        match (self, other) {
            (Handler::Annotated(a, first), Handler::Annotated(b, second)) => {
                std::ptr::eq(*a, *b) && (a.owner.is_none() || Arc::ptr_eq(first, second))
            }
            (Handler::Closure(a), Handler::Closure(b)) => Arc::ptr_eq(a, b),
            _ => false,
        }
    }

    /// Starts one attempt, which takes the arguments out of `supplied`.
    pub fn start<'a>(
        &'a self,
        tool: &Tool,
        supplied: &mut Supplied,
        context: &'a Context,
    ) -> Started<'a> {
        let mut call = || Call::new(tool, take(supplied), context);
        match self {
            Handler::Closure(run) => running(identity, run(call())),
            // Moving to a thread costs far more than most calls do. So a sync function runs inline,
            // unless it would block a server or has a timeout to enforce.
            Handler::Annotated(entry, receiver)
                if !entry.is_async
                    && (context.is_serving() || tool.action().timeout().is_some()) =>
            {
                let (entry, receiver) = (*entry, receiver.clone());
                Started::Running(blocking(call(), move |mut call| {
                    let arguments = call.arguments.as_object_mut().map(take).unwrap_or_default();
                    match start(entry, &mut arguments.into(), &*receiver, &call.context) {
                        Started::Done(outcome) => outcome,
                        Started::Running(_) => unreachable!("the function is not async"),
                    }
                }))
            }
            Handler::Annotated(entry, receiver) => start(entry, supplied, &**receiver, context),
        }
    }
}

fn start<'a>(
    entry: &Entry,
    supplied: &mut Supplied,
    receiver: &'a Receiver,
    context: &'a Context,
) -> Started<'a> {
    (entry.start)(supplied, receiver, context)
        .unwrap_or_else(|| Started::Done(Err(take(supplied).into_error().shortened())))
}
