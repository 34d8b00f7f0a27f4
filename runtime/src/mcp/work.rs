//! The state that a running server's requests share: admission, threads and shutdown.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use futures_util::FutureExt;
use rmcp::ErrorData;
use tokio::runtime::{Builder, Handle, Runtime};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::limits::Limits;
use crate::Error;
use crate::registry::{Load, Ticket, busy};

/// How long ordinary calls have to answer once a shutdown begins. rmcp gives them the same.
pub(super) const CALL_GRACE: Duration = Duration::from_secs(5);
/// How long a shutdown then allows for a handler to notice its cancellation, or a reply to be sent.
pub(super) const REPLY_GRACE: Duration = Duration::from_millis(500);
const MOST_THREADS: usize = 4_096;
const CUT_OFF: &str =
    "the server is ending, and cannot wait for this request; the tool may have run";

pub(super) struct Work {
    pub load: Arc<Load>,
    /// The mounted actions in progress.
    pub actions: TaskTracker,
    /// Cancelled when a shutdown begins.
    pub closing: CancellationToken,
    /// Cancelled when a shutdown stops waiting for the requests in progress.
    cut_off: CancellationToken,
    grace: Duration,
}

impl Work {
    pub fn new(limits: Limits) -> Arc<Work> {
        Arc::new(Work {
            load: Load::new(limits.in_flight),
            actions: TaskTracker::new(),
            closing: CancellationToken::new(),
            cut_off: CancellationToken::new(),
            grace: limits.shutdown_grace,
        })
    }

    pub async fn admit(&self, name: &str, bytes: usize) -> Result<Arc<Ticket>, Error> {
        let ticket = self.load.admit(name, bytes).await?;
        if self.closing.is_cancelled() { Err(busy("it is shutting down")) } else { Ok(ticket) }
    }

    /// Waits for a request's answer, or fails if a shutdown cannot wait any longer. The request is
    /// then cancelled while its transport can still carry the error.
    pub async fn unless_cut_off<T>(
        &self,
        mut answer: impl Future<Output = Result<T, ErrorData>> + Unpin,
        cancellation: &CancellationToken,
    ) -> Result<T, ErrorData> {
        tokio::select! {
            biased;
            answer = &mut answer => return answer,
            () = self.cut_off.cancelled() => cancellation.cancel(),
        }
        // One more poll lets the handler see its cancellation before it is dropped.
        _ = answer.now_or_never();
        Err(ErrorData::internal_error(CUT_OFF, None))
    }

    /// Refuses new requests, lets those in progress finish, and cuts off the ones that take too
    /// long.
    pub async fn drain(&self) {
        self.closing.cancel();
        _ = timeout(CALL_GRACE.min(self.grace), self.load.idle()).await;
        self.finish_actions().await;
        self.cut_off.cancel();
        _ = timeout(REPLY_GRACE, self.load.idle()).await;
    }

    /// Waits for the mounted actions, for up to the grace period.
    pub async fn finish_actions(&self) {
        self.actions.close();
        if timeout(self.grace, self.actions.wait()).await.is_err() {
            tracing::warn!(count = self.actions.len(), "mounted actions are left unfinished");
        }
        _ = timeout(REPLY_GRACE, self.load.idle()).await;
    }
}

/// The threads for work that may block for ever. The host's own runtime would not do: a runtime
/// waits for its threads when it is dropped, so one hung call would keep the program from exiting.
pub(super) fn thread_pool() -> &'static Handle {
    static POOL: LazyLock<Runtime> = LazyLock::new(|| {
        let mut pool = Builder::new_current_thread();
        pool.max_blocking_threads(MOST_THREADS).thread_name("crewmaster");
        pool.build().expect("a runtime without drivers asks nothing of the system")
    });
    POOL.handle()
}
