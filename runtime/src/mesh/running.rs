//! Starting a node, and [`RunningNode`], the handle that stops it.

use std::sync::Arc;

use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use super::{Bus, Node, serve};
use crate::{Error, ErrorKind};

impl Node {
    /// Joins the fleet on this bus.
    ///
    /// # Errors
    ///
    /// Fails as [`manifests`](Node::manifests) does; if a live node has the same ids, or runs the
    /// same regional or global tier; or if the bus fails, or denies one of the node's
    /// subscriptions.
    pub async fn start(self, bus: impl Bus) -> Result<RunningNode, Error> {
        let leave = CancellationToken::new();
        let serving = serve::join(self, Arc::new(bus), leave.clone()).await?;
        Ok(RunningNode { task: tokio::spawn(serving), leave })
    }
}

/// A node that has joined a fleet. If this is dropped, the node falls silent as if it had crashed.
#[derive(Debug)]
#[must_use = "the node falls silent when this is dropped"]
pub struct RunningNode {
    task: JoinHandle<Result<(), Error>>,
    leave: CancellationToken,
}

impl RunningNode {
    /// Tells the fleet that the node is leaving, and waits for the calls in progress.
    ///
    /// # Errors
    ///
    /// Fails as [`wait`](RunningNode::wait) does, or if the bus fails.
    pub async fn stop(mut self) -> Result<(), Error> {
        self.leave.cancel();
        self.ended().await
    }

    /// Serves until the node fails.
    ///
    /// # Errors
    ///
    /// Fails if an older node with the same ids appears, as one may when a split network heals; or
    /// if the bus no longer accepts the node's credentials, or denies one of its subscriptions.
    pub async fn wait(mut self) -> Result<(), Error> {
        self.ended().await
    }

    /// Serves until `signal` completes, and then [stops](RunningNode::stop). See
    /// [`shutdown_signal`](crate::shutdown_signal).
    ///
    /// # Errors
    ///
    /// Fails as `wait` and `stop` do.
    pub async fn stop_on(mut self, signal: impl Future<Output = ()>) -> Result<(), Error> {
        tokio::select! {
            outcome = self.ended() => outcome,
            () = signal => self.stop().await,
        }
    }

    async fn ended(&mut self) -> Result<(), Error> {
        (&mut self.task)
            .await
            .unwrap_or_else(|error| Err(Error::wrap(ErrorKind::Panic, "the node stopped", error)))
    }
}

impl Drop for RunningNode {
    fn drop(&mut self) {
        self.task.abort();
    }
}
