//! The work of a running server: what it lets in, where that runs, and how it ends.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use tokio::runtime::{Builder, Handle, Runtime};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::limits::Limits;
use crate::Error;
use crate::registry::{Load, Ticket, busy};

/// How long ordinary calls have to answer once the server is ending. It is what rmcp gives them.
pub(super) const LAST_CALLS: Duration = Duration::from_secs(5);
/// How long a handler has to notice its cancellation, or a reply to be sent.
pub(super) const LAST_WORDS: Duration = Duration::from_millis(500);
const MOST_THREADS: usize = 4_096;

pub(super) struct Work {
    pub load: Arc<Load>,
    /// The mounted actions under way.
    pub actions: TaskTracker,
    pub closing: CancellationToken,
    grace: Duration,
}

impl Work {
    pub fn new(limits: Limits) -> Arc<Work> {
        Arc::new(Work {
            load: Load::new(limits.in_flight),
            actions: TaskTracker::new(),
            closing: CancellationToken::new(),
            grace: limits.shutdown_grace,
        })
    }

    pub async fn admit(&self, name: &str, bytes: usize) -> Result<Arc<Ticket>, Error> {
        let ticket = self.load.admit(name, bytes).await?;
        if self.closing.is_cancelled() { Err(busy("it is shutting down")) } else { Ok(ticket) }
    }

    /// Refuses new requests, and lets those under way end.
    pub async fn drain(&self) {
        self.closing.cancel();
        _ = timeout(LAST_CALLS.min(self.grace), self.load.idle()).await;
        self.finish_actions().await;
    }

    pub async fn finish_actions(&self) {
        self.actions.close();
        if timeout(self.grace, self.actions.wait()).await.is_err() {
            tracing::warn!(count = self.actions.len(), "mounted actions are left unfinished");
        }
        _ = timeout(LAST_WORDS, self.load.idle()).await;
    }
}

/// Threads for work that may block for good. The host's own would not do: a runtime waits for its
/// threads when it is dropped, so one hung call would keep the program from ending.
pub(super) fn thread_pool() -> &'static Handle {
    static POOL: LazyLock<Runtime> = LazyLock::new(|| {
        let mut pool = Builder::new_current_thread();
        pool.max_blocking_threads(MOST_THREADS).thread_name("crewmaster");
        pool.build().expect("a runtime without drivers asks nothing of the system")
    });
    POOL.handle()
}
