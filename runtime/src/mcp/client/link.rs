//! [`Link`], which holds the current connection to a server and opens a new one when needed.

use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use tokio::sync::{Mutex, Notify};
use tokio_util::sync::CancellationToken;

use super::connection::Connection;
use super::remote::Remote;
use crate::{Error, ErrorKind};

/// How long a child process has to exit when the client is closed.
const GRACE: Duration = Duration::from_secs(2);

/// The way to one server. It outlasts any one connection.
pub(crate) struct Link {
    pub(super) remote: Remote,
    /// Wakes the background task, which may be waiting to reconnect, when a call has connected
    /// first.
    pub(super) opened: Notify,
    current: Mutex<Option<Arc<Connection>>>,
    closed: CancellationToken,
}

impl Link {
    pub(super) fn new(remote: Remote) -> Link {
        let (opened, current, closed) = Default::default();
        Link { remote, opened, current, closed }
    }

    /// Runs `work` under the timeout, and stops it if the client is closed. `task` names the work
    /// in the error, after "did not".
    pub(super) async fn in_time<T>(
        &self,
        task: &str,
        work: impl Future<Output = Result<T, Error>>,
    ) -> Result<T, Error> {
        let limit = self.remote.settings.timeout;
        let timed = self.closed.run_until_cancelled(tokio::time::timeout(limit, work));
        timed.await.ok_or_else(super::closed)?.unwrap_or_else(|_| {
            Err(self.remote.error(ErrorKind::Timeout, format!("did not {task} within {limit:?}")))
        })
    }

    /// The open connection, or a new one if there is none.
    pub(super) async fn connection(&self) -> Result<Arc<Connection>, Error> {
        let connect = async {
            let mut current = self.current.lock().await;
            // Calls in progress keep their own reference to the old connection.
            current.take_if(|connection| connection.news.ended.is_cancelled());
            if let Some(connection) = &*current {
                return Ok(connection.clone());
            }
            let connection = Arc::new(Connection::open(&self.remote).boxed().await?);
            self.opened.notify_waiters();
            Ok(current.insert(connection).clone())
        };
        self.in_time("finish the handshake", connect).await
    }

    #[cfg(feature = "testing")]
    pub(crate) async fn connect(&self) -> Result<(), Error> {
        self.connection().await.map(drop)
    }

    /// Closes the current connection. The next request opens another.
    pub(crate) async fn disconnect(&self, grace: Duration) {
        if let Some(connection) = self.current.lock().await.take() {
            connection.close(grace).await;
        }
    }

    pub(super) async fn close(&self) {
        self.closed.cancel();
        self.disconnect(GRACE).await;
    }
}
