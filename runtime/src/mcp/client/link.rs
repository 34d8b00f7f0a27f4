//! The way to a server, which outlasts any one connection.

use std::collections::HashMap;
use std::fmt::Display;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use http::{HeaderName, HeaderValue};
use tokio::sync::{Mutex, Notify};
use tokio_util::sync::CancellationToken;

use super::child::Program;
use super::connection::Connection;
use super::endpoint::Settings;
use super::secrets::Secrets;
use crate::{Error, ErrorKind};

const GRACE: Duration = Duration::from_secs(2);

pub(super) enum Address {
    Program(Box<Program>),
    Url(Arc<str>, HashMap<HeaderName, HeaderValue>),
}

pub(crate) struct Link {
    /// What errors call the server.
    pub(super) label: String,
    pub(super) address: Address,
    pub(super) settings: Settings,
    pub(super) secrets: Secrets,
    /// Wakes whoever waits to reconnect, when a call has done so first.
    pub(super) opened: Notify,
    current: Mutex<Option<Arc<Connection>>>,
    closed: CancellationToken,
}

impl Link {
    pub(super) fn new(
        label: String,
        address: Address,
        settings: Settings,
        secrets: Secrets,
    ) -> Link {
        let (opened, current, closed) = Default::default();
        Link { label, address, settings, secrets, opened, current, closed }
    }

    /// Every error about the server is made here, so that none holds a credential.
    pub(super) fn error(&self, kind: ErrorKind, what: impl Display) -> Error {
        let what = self.secrets.hide(what.to_string());
        Error::new(kind, format!("the server `{}` {what}", self.label)).shortened()
    }

    /// Holds work to the timeout, and ends it if the client is closed.
    pub(super) async fn in_time<T>(
        &self,
        task: &str,
        work: impl Future<Output = Result<T, Error>>,
    ) -> Result<T, Error> {
        let limit = self.settings.timeout;
        let timed = self.closed.run_until_cancelled(tokio::time::timeout(limit, work));
        timed.await.ok_or_else(super::closed)?.unwrap_or_else(|_| {
            Err(self.error(ErrorKind::Timeout, format!("did not {task} within {limit:?}")))
        })
    }

    /// The open connection, or else a new one.
    pub(super) async fn connection(&self) -> Result<Arc<Connection>, Error> {
        let connect = async {
            let mut current = self.current.lock().await;
            // Calls that are under way keep the old connection until they end.
            current.take_if(|connection| connection.news.ended.is_cancelled());
            if let Some(connection) = &*current {
                return Ok(connection.clone());
            }
            let connection = Arc::new(Connection::open(self).boxed().await?);
            self.opened.notify_waiters();
            Ok(current.insert(connection).clone())
        };
        self.in_time("finish the handshake", connect).await
    }

    #[cfg(feature = "testing")]
    pub(crate) async fn connect(&self) -> Result<(), Error> {
        self.connection().await.map(drop)
    }

    /// Ends the present connection. The next request opens another.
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
