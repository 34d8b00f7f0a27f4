//! The part of a context that links one call to its host: cancellation, progress and shutdown.

use std::any::Any;
use std::sync::{Arc, Weak};

use tokio::runtime::Handle;
use tokio::sync::mpsc;
use tokio::time::Instant;
use tokio_util::sync::{CancellationToken, DropGuard};
use tokio_util::task::TaskTracker;
use tokio_util::task::task_tracker::TaskTrackerToken;

use super::Context;

/// What a host that runs calls concurrently, such as a server, attaches to the context of each.
#[derive(Clone, Default)]
pub(crate) struct Serving {
    pub cancellation: CancellationToken,
    /// When the caller will stop waiting, for a transport that has no cancellation.
    pub deadline: Option<Instant>,
    pub progress: Option<mpsc::Sender<Progress>>,
    /// Tracks the mounted actions in progress, which a shutdown waits for.
    pub actions: TaskTracker,
    /// The runtime whose blocking threads run sync handlers, if it is not the host's own.
    pub thread_pool: Option<Handle>,
    /// The ticket that counts this call as in flight. It is weak, since a handler may keep its
    /// context after the call.
    pub ticket: Option<Weak<dyn Any + Send + Sync>>,
}

/// A progress report: the amount done, the total, and a message.
pub(crate) type Progress = (f64, Option<f64>, Option<String>);

impl Context {
    /// Whether the caller has stopped waiting. A blocking handler can poll this.
    pub fn is_cancelled(&self) -> bool {
        self.serving.as_ref().is_some_and(|serving| serving.cancellation.is_cancelled())
    }

    /// Completes when the caller stops waiting.
    pub async fn cancelled(&self) {
        match &self.serving {
            Some(serving) => serving.cancellation.cancelled().await,
            None => std::future::pending().await,
        }
    }

    /// Reports progress to an MCP client that asked for it. This never blocks: a report is dropped
    /// if the client is far behind, or if `done` has not increased.
    pub fn report_progress(&self, done: f64, total: Option<f64>, message: Option<&str>) {
        if let Some(sender) = self.serving.as_ref().and_then(|serving| serving.progress.as_ref()) {
            _ = sender.try_send((done, total, message.map(str::to_owned)));
        }
    }

    /// A copy of this context for one call that a host is serving.
    pub(crate) fn serving(&self, serving: Serving) -> Context {
        Context { settings: self.settings.clone(), serving: Some(Arc::new(serving)) }
    }

    /// A child context, and a guard that cancels it when dropped.
    pub(crate) fn cancellable(&self) -> (Context, DropGuard) {
        let outer = self.serving.as_deref().cloned().unwrap_or_default();
        let cancellation = outer.cancellation.child_token();
        let guard = cancellation.clone().drop_guard();
        (self.serving(Serving { cancellation, ..outer }), guard)
    }

    pub(super) fn is_serving(&self) -> bool {
        self.serving.is_some()
    }

    /// Whether the caller has cancelled or its deadline has passed, so that no handler should
    /// start.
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

    /// A handle that keeps the call counted as in flight, even after its caller has left.
    pub(super) fn ticket(&self) -> Option<Arc<dyn Any + Send + Sync>> {
        self.serving.as_ref()?.ticket.as_ref()?.upgrade()
    }

    /// A token that makes a shutdown wait for as long as it is held.
    pub(super) fn delay_shutdown(&self) -> Option<TaskTrackerToken> {
        self.serving.as_ref().map(|serving| serving.actions.token())
    }
}
