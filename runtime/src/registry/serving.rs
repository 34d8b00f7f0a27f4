//! The part of a context that ties a call to the host that runs it beside others.

use std::any::Any;
use std::sync::{Arc, Weak};

use tokio::runtime::Handle;
use tokio::sync::mpsc;
use tokio::time::Instant;
use tokio_util::sync::{CancellationToken, DropGuard};
use tokio_util::task::TaskTracker;
use tokio_util::task::task_tracker::TaskTrackerToken;

use super::Context;

#[derive(Clone, Default)]
pub(crate) struct Serving {
    pub cancellation: CancellationToken,
    /// When the caller stops waiting, if it has no way to cancel.
    pub deadline: Option<Instant>,
    pub progress: Option<mpsc::Sender<Progress>>,
    /// The mounted actions under way, which a shutdown waits for.
    pub actions: TaskTracker,
    /// Where sync handlers run, if not on the threads of the host's runtime.
    pub thread_pool: Option<Handle>,
    /// The call's place among those in flight. It is weak, since a handler may keep its context.
    pub ticket: Option<Weak<dyn Any + Send + Sync>>,
}

/// How much is done, of how much, and a message.
pub(crate) type Progress = (f64, Option<f64>, Option<String>);

impl Context {
    /// Whether the caller has stopped waiting. A blocking handler can poll this.
    pub fn is_cancelled(&self) -> bool {
        self.serving.as_ref().is_some_and(|serving| serving.cancellation.is_cancelled())
    }

    /// Ends when the caller stops waiting.
    pub async fn cancelled(&self) {
        match &self.serving {
            Some(serving) => serving.cancellation.cancelled().await,
            None => std::future::pending().await,
        }
    }

    /// Tells an MCP client that asked for it how far the call has come. It never waits: a report
    /// is dropped if the client is far behind, or if `done` is no greater than before.
    pub fn report_progress(&self, done: f64, total: Option<f64>, message: Option<&str>) {
        if let Some(sender) = self.serving.as_ref().and_then(|serving| serving.progress.as_ref()) {
            _ = sender.try_send((done, total, message.map(str::to_owned)));
        }
    }

    pub(crate) fn serving(&self, serving: Serving) -> Context {
        Context { settings: self.settings.clone(), serving: Some(Arc::new(serving)) }
    }

    /// A context that is also cancelled when the guard is dropped.
    pub(crate) fn cancellable(&self) -> (Context, DropGuard) {
        let outer = self.serving.as_deref().cloned().unwrap_or_default();
        let cancellation = outer.cancellation.child_token();
        let guard = cancellation.clone().drop_guard();
        (self.serving(Serving { cancellation, ..outer }), guard)
    }

    pub(super) fn is_serving(&self) -> bool {
        self.serving.is_some()
    }

    /// Whether it is too late to start a handler.
    #[inline]
    pub(super) fn is_given_up(&self) -> bool {
        self.is_cancelled() || self.deadline().is_some_and(|deadline| deadline <= Instant::now())
    }

    pub(super) fn deadline(&self) -> Option<Instant> {
        self.serving.as_ref()?.deadline
    }

    pub(super) fn thread_pool(&self) -> Option<&Handle> {
        self.serving.as_ref()?.thread_pool.as_ref()
    }

    /// While this is held, the call counts as in flight, even if its caller has left.
    pub(super) fn ticket(&self) -> Option<Arc<dyn Any + Send + Sync>> {
        self.serving.as_ref()?.ticket.as_ref()?.upgrade()
    }

    /// While this is held, a shutdown waits.
    pub(super) fn delay_shutdown(&self) -> Option<TaskTrackerToken> {
        self.serving.as_ref().map(|serving| serving.actions.token())
    }
}
