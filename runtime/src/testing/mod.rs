//! Helpers for testing your own tools and servers. Turn on the `testing` feature in
//! `[dev-dependencies]`.

#[cfg(feature = "mcp")]
mod client;
mod verify;

use std::fmt;

use tokio::sync::{Mutex, Semaphore, mpsc};
use tokio_util::sync::CancellationToken;

#[cfg(feature = "mcp")]
pub use self::client::{Client, ClientBuilder};
pub use self::verify::{Finding, Report, Verify};
use crate::Context;
use crate::registry::{self, Serving};

/// One progress report from a call.
#[derive(Clone, Debug, PartialEq, serde::Deserialize)]
pub struct Progress {
    #[serde(rename = "progress")]
    done: f64,
    total: Option<f64>,
    message: Option<String>,
}

impl Progress {
    fn of((done, total, message): registry::Progress) -> Progress {
        Progress { done, total, message }
    }

    /// How much is done.
    pub fn done(&self) -> f64 {
        self.done
    }

    /// How much there is to do, if that is known.
    pub fn total(&self) -> Option<f64> {
        self.total
    }

    /// The message that came with the report.
    pub fn message(&self) -> Option<&str> {
        self.message.as_deref()
    }
}

/// Takes a server's place in a test: it receives the progress of the calls made with its context,
/// and can cancel them.
///
/// ```
/// use crewmaster::testing::Probe;
/// use crewmaster::{Context, Registry};
///
/// /// Wait until the caller leaves.
/// #[crewmaster::tool]
/// async fn linger(context: &Context) -> &'static str {
///     context.report_progress(1.0, Some(2.0), Some("waiting"));
///     context.cancelled().await;
///     "stopped"
/// }
///
/// # #[tokio::main] async fn main() -> Result<(), crewmaster::Error> {
/// let (registry, probe) = (Registry::collect()?, Probe::new(Context::default()));
/// let (output, ()) = tokio::join!(registry.call("linger", "{}", probe.context()), async {
///     assert_eq!(probe.next_progress().await.message(), Some("waiting"));
///     probe.cancel();
/// });
/// assert_eq!(output?.as_text(), Some("stopped"));
/// # Ok(()) }
/// ```
pub struct Probe {
    context: Context,
    cancellation: CancellationToken,
    reports: Mutex<mpsc::Receiver<registry::Progress>>,
}

impl Probe {
    /// A probe whose context has all the settings of `context`.
    pub fn new(context: Context) -> Probe {
        let ((sender, reports), cancellation) =
            (mpsc::channel(Semaphore::MAX_PERMITS), CancellationToken::new());
        let serving = Serving {
            cancellation: cancellation.clone(),
            progress: Some(sender),
            ..Serving::default()
        };
        Probe { context: context.serving(serving), cancellation, reports: Mutex::new(reports) }
    }

    /// The context to call with. As in a server, a sync tool then runs on a thread of its own.
    pub fn context(&self) -> &Context {
        &self.context
    }

    /// Cancels the calls in progress. Later calls with this context do not start.
    pub fn cancel(&self) {
        self.cancellation.cancel();
    }

    /// Waits for the next report, and takes it.
    pub async fn next_progress(&self) -> Progress {
        let report = self.reports.lock().await.recv().await;
        Progress::of(report.expect("the probe's own context holds a sender"))
    }

    /// Takes the reports that have been made so far.
    pub fn take_progress(&self) -> Vec<Progress> {
        // Only `next_progress` holds the lock for long, and then any report belongs to that caller.
        let Ok(mut reports) = self.reports.try_lock() else { return Vec::new() };
        std::iter::from_fn(|| reports.try_recv().ok()).map(Progress::of).collect()
    }
}

impl fmt::Debug for Probe {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Probe").field("context", &self.context).finish_non_exhaustive()
    }
}
