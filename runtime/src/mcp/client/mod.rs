//! An MCP client, which offers the tools of another server as a [`ToolSource`].

mod call;
mod child;
mod connection;
mod endpoint;
mod follow;
pub(crate) mod link;
mod remote;
mod secrets;
mod tap;
pub(crate) mod tools;

use std::fmt;
use std::sync::Arc;

use futures_util::stream::BoxStream;
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

pub use self::endpoint::Endpoint;
use self::link::Link;
use self::tools::Tools;
use crate::registry::changes_of;
use crate::{Context, Error, ErrorKind, Registry, ToolSource};

/// The server's last good list, or the reason that there has been none. It is `None` until the
/// first attempt ends.
type Known = Option<Result<Arc<Tools>, Error>>;

/// The tools of an MCP server, kept up to date. It comes from an [`Endpoint`], and is cheap to clone.
///
/// A call takes the usual path, so it is guarded, repaired and validated before it is sent. A child
/// process is killed when the last clone of the client and the last of its tools are dropped. Use
/// [`close`](Client::close) to let it exit by itself first.
///
/// ```no_run
/// use std::process::Command;
/// use crewmaster::{Context, mcp::Endpoint};
///
/// # #[tokio::main] async fn main() -> Result<(), crewmaster::Error> {
/// let client = Endpoint::command(Command::new("mcp-server-memory")).connect().await?;
/// let graph = client.registry().call("read_graph", "{}", &Context::default()).await?;
/// client.close().await;
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Client {
    pub(crate) link: Arc<Link>,
    known: watch::Receiver<Known>,
    follower: Arc<AbortOnDropHandle<()>>,
}

impl Client {
    fn start(link: Link) -> Client {
        let (link, (sender, known)) = (Arc::new(link), watch::channel(None));
        let follower = tokio::spawn(follow::follow(link.clone(), sender));
        Client { link, known, follower: Arc::new(AbortOnDropHandle::new(follower)) }
    }

    /// Waits until the first attempt to list the tools has ended.
    ///
    /// # Errors
    ///
    /// Fails if no list has arrived so far. The client keeps trying.
    pub async fn ready(&self) -> Result<(), Error> {
        let mut known = self.known.clone();
        let outcome = known.wait_for(Option::is_some).await.ok().and_then(|known| known.clone());
        outcome.ok_or_else(closed)?.map(drop)
    }

    pub(crate) fn tools(&self) -> Arc<Tools> {
        self.known.borrow().clone().and_then(Result::ok).unwrap_or_default()
    }

    /// A snapshot of the server's tools.
    pub fn registry(&self) -> Registry {
        self.tools().registry.clone()
    }

    /// The tools as the server described them: one `tools/list` result, sorted by name.
    pub fn listed(&self) -> Value {
        json!({"tools": self.tools().listed})
    }

    /// Closes the connection for good. A child process has two seconds to exit, and is then killed
    /// with everything that it started.
    pub async fn close(&self) {
        self.follower.abort();
        self.link.close().await;
    }
}

impl ToolSource for Client {
    fn snapshot(&self, _: &Context) -> Registry {
        self.registry()
    }

    fn changes(&self) -> Option<BoxStream<'static, ()>> {
        Some(changes_of(self.known.clone()))
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_tuple("Client").field(&self.link.remote.label).finish()
    }
}

fn closed() -> Error {
    Error::new(ErrorKind::Unavailable, "the MCP client has been closed")
}
