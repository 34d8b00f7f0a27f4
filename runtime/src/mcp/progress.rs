//! Sends a call's progress to the client, and stops the call when the client cancels it.

use std::pin::pin;

use rmcp::model::{ProgressNotificationParam, ProgressToken};
use rmcp::{ErrorData, Peer, RoleServer};
use tokio::sync::mpsc;

use super::caller::Request;
use crate::registry::Progress;
use crate::{Error, Output};

/// How many reports may wait to be sent before further ones are dropped.
const PROGRESS_BACKLOG: usize = 256;

/// Runs a call until it ends or is cancelled, and sends its progress. The outer error is for a
/// cancelled call.
pub(super) async fn run_with_progress(
    call: impl Future<Output = Result<Output, Error>>,
    request: &Request,
    mut reporter: Option<Reporter<'_>>,
) -> Result<Result<Output, Error>, ErrorData> {
    let mut call = pin!(call);
    let outcome = loop {
        let progress = tokio::select! {
            // Poll the call first, so that it sees its own cancellation before it is dropped.
            biased;
            outcome = &mut call => break outcome,
            () = request.ct.cancelled() => return Err(ErrorData::internal_error("cancelled", None)),
            Some(progress) = async { reporter.as_mut()?.reports.recv().await } => progress,
        };
        if let Some(reporter) = &mut reporter {
            Box::pin(reporter.send(progress)).await;
        }
    };
    if let Some(mut reporter) = reporter {
        reporter.reports.close();
        while let Ok(progress) = reporter.reports.try_recv() {
            Box::pin(reporter.send(progress)).await;
        }
    }
    Ok(outcome)
}

/// Passes a call's progress to a client that asked for it.
pub(super) struct Reporter<'a> {
    reports: mpsc::Receiver<Progress>,
    peer: &'a Peer<RoleServer>,
    token: ProgressToken,
    done: f64,
}

impl Reporter<'_> {
    pub fn of(request: &Request) -> Option<(mpsc::Sender<Progress>, Reporter<'_>)> {
        let token = request.meta.get_progress_token()?;
        let (sender, reports) = mpsc::channel(PROGRESS_BACKLOG);
        Some((sender, Reporter { reports, peer: &request.peer, token, done: f64::NEG_INFINITY }))
    }

    /// Sends a report, unless it is invalid: MCP requires progress to increase, and JSON has no
    /// infinite numbers.
    async fn send(&mut self, (done, total, message): Progress) {
        if !done.is_finite() || done <= self.done {
            return;
        }
        self.done = done;
        let mut report = ProgressNotificationParam::new(self.token.clone(), done);
        (report.total, report.message) = (total.filter(|total| total.is_finite()), message);
        // A failure means that the client is gone, and then the call is about to be cancelled.
        _ = self.peer.notify_progress(report).await;
    }
}
