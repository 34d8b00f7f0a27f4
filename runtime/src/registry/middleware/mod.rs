//! Middleware: the host's own code, which runs around each call after parsing and before approval.

mod cut;
mod rate_limit;
mod result_limit;

use std::fmt;
use std::sync::Arc;

use futures_util::future::BoxFuture;

pub use self::rate_limit::RateLimit;
pub use self::result_limit::ResultLimit;
use super::{Call, Tool, path};
use crate::{Error, Output};

/// Code that runs around every call of a tool, from any host. It gets each call once the arguments
/// are valid, and may refuse it, change it, or pass it on and see the outcome.
///
/// Any async closure that takes a [`Call`] and a [`Next`] is middleware.
///
/// A cancelled call is dropped, so code after `next.run` may be skipped even if the tool ran. Put
/// what must always happen before `next.run`, or in a value's `Drop`.
///
/// ```
/// use crewmaster::{Call, Next, Registry};
///
/// let audited = Registry::new().with_middleware(|call: Call, next: Next| async move {
///     eprintln!("{} was called", call.name());
///     next.run(call).await
/// });
/// ```
pub trait Middleware: Send + Sync + 'static {
    /// Handles one call. The tool runs only if `next` is run.
    fn call(&self, call: Call, next: Next) -> BoxFuture<'_, Result<Output, Error>>;
}

impl<F, R> Middleware for F
where
    F: Fn(Call, Next) -> R + Send + Sync + 'static,
    R: Future<Output = Result<Output, Error>> + Send + 'static,
{
    fn call(&self, call: Call, next: Next) -> BoxFuture<'_, Result<Output, Error>> {
        Box::pin(self(call, next))
    }
}

/// The rest of a call's path: the inner middleware, then approval, then the handler.
#[derive(Clone)]
pub struct Next {
    tool: Tool,
    /// How many of the tool's middleware are still to run.
    remaining: usize,
}

impl Next {
    pub(super) fn outermost(tool: &Tool) -> Next {
        Next { tool: tool.clone(), remaining: tool.0.middleware.len() }
    }

    /// Passes the call on. Arguments that were changed are validated again before the tool runs.
    ///
    /// # Errors
    ///
    /// Fails as [`Registry::call`](crate::Registry::call) does.
    pub fn run(self, mut call: Call) -> BoxFuture<'static, Result<Output, Error>> {
        let Next { tool, remaining } = self;
        // Middleware may pass in a call that was made for another tool. Its arguments must then be
        // validated for this one.
        if !Arc::ptr_eq(&call.tool.0, &tool.0) {
            (call.tool, call.is_changed) = (tool.clone(), true);
        }
        Box::pin(async move {
            let Some(remaining) = remaining.checked_sub(1) else { return path::resume(call).await };
            let next = Next { tool: tool.clone(), remaining };
            tool.0.middleware[remaining].call(call, next).await
        })
    }
}

impl fmt::Debug for Next {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Next").field("tool", &self.tool.name()).finish_non_exhaustive()
    }
}

impl Tool {
    /// Adds middleware outside any that the tool already has. The tool's definition does not
    /// change.
    #[must_use]
    pub fn with_middleware(self, middleware: impl Middleware) -> Tool {
        self.wrapped_in(&[Arc::new(middleware)])
    }

    /// Adds each of `layers` that the tool does not have yet, so that registering a tool twice does
    /// not run its middleware twice.
    pub(super) fn wrapped_in(self, layers: &[Arc<dyn Middleware>]) -> Tool {
        layers.iter().fold(self, |tool, layer| {
            if tool.0.middleware.iter().any(|own| Arc::ptr_eq(own, layer)) {
                return tool;
            }
            tool.edit(|tool| tool.middleware.push(layer.clone()))
        })
    }
}
