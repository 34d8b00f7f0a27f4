//! For the tests of your own tools and servers. Turn the `testing` feature on in `[dev-dependencies]`.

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

/// One report of how far a call has come.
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

    /// What the tool said.
    pub fn message(&self) -> Option<&str> {
        self.message.as_deref()
    }
}

/// Stands where a server would: it sees the progress of the calls on its context, and can cancel them.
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
    /// A probe whose context has all the settings of this one.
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

    /// Tells the calls under way that their caller has left. No later call starts.
    pub fn cancel(&self) {
        self.cancellation.cancel();
    }

    /// Waits for the next report, and takes it.
    pub async fn next_progress(&self) -> Progress {
        let report = self.reports.lock().await.recv().await;
        Progress::of(report.expect("the probe's own context holds a sender"))
    }

    /// Takes the reports that have been made.
    pub fn take_progress(&self) -> Vec<Progress> {
        // The lock is held only by one who waits, and so has the next report coming to them.
        let Ok(mut reports) = self.reports.try_lock() else { return Vec::new() };
        std::iter::from_fn(|| reports.try_recv().ok()).map(Progress::of).collect()
    }
}

impl fmt::Debug for Probe {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Probe").field("context", &self.context).finish_non_exhaustive()
    }
}
