//! Serves any [`ToolSource`] over the Model Context Protocol, in every revision that rmcp supports.
//! With the `mcp-client` feature, an `Endpoint` connects to another server and makes its tools
//! callable here.
//!
//! ```no_run
//! # #[tokio::main] async fn main() -> Result<(), crewmaster::Error> {
//! crewmaster::mcp::serve_stdio(crewmaster::Registry::collect()?).await
//! # }
//! ```

mod behind;
mod caller;
#[cfg(feature = "mcp-client")]
pub(crate) mod client;
mod confirm;
#[cfg(feature = "search")]
mod discovery;
mod handler;
#[cfg(feature = "mcp-http")]
mod http;
mod limits;
mod listing;
mod message;
mod progress;
mod reply;
#[cfg(feature = "rmcp3")]
pub mod rmcp3;
mod seals;
mod stdio;
mod trace;
mod work;

use std::fmt;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};

use self::behind::{Behind, Nothing};
#[cfg(feature = "mcp-client")]
pub use self::client::{Client, Endpoint};
#[cfg(feature = "mcp-http")]
pub use self::http::{AccessToken, HttpServer, HttpService, OAuth};
use self::limits::Limits;
use self::message::LARGEST_ENVELOPE;
use self::seals::Seals;
use self::trace::TraceParent;
use crate::arguments::Input;
use crate::{Context, Error, ErrorKind, Registry, Tool, ToolSource};

/// The name of the tool by which a client calls the tools that it has discovered.
const CALL_TOOL: &str = "call_tool";

/// Serves the tools on standard input and output, until the client leaves.
///
/// # Errors
///
/// Fails as [`Server::serve_stdio`] does.
pub async fn serve_stdio(source: impl ToolSource) -> Result<(), Error> {
    Server::new(source).serve_stdio().await
}

/// An MCP server, to set up and then serve.
///
/// ```no_run
/// use crewmaster::{Context, Registry, mcp::Server};
///
/// # #[tokio::main] async fn main() -> Result<(), crewmaster::Error> {
/// Server::new(Registry::collect()?)
///     .name("files")
///     .version("1.0.0")
///     .instructions("Paths are relative to the project.")
///     .context(Context::default().with_read_only(true))
///     .serve_stdio()
///     .await
/// # }
/// ```
#[derive(Clone)]
#[must_use]
pub struct Server {
    source: Arc<dyn ToolSource>,
    /// With discovery, the real tools. `source` then has only the two that search and call these.
    discovered: Option<Arc<dyn ToolSource>>,
    /// Makes the rmcp handler that answers whatever is not about our tools.
    behind: Arc<dyn Fn() -> Box<dyn Behind> + Send + Sync>,
    seals: Arc<Seals>,
    trace_parent: Option<Arc<TraceParent>>,
    name: String,
    version: String,
    instructions: Option<String>,
    context: Context,
    page_size: usize,
    limits: Limits,
    shutdown: Option<Shared<BoxFuture<'static, ()>>>,
    #[cfg(feature = "mcp-http")]
    http: http::Settings,
}

impl Server {
    /// A server of these tools, named after the running program.
    pub fn new(source: impl ToolSource) -> Server {
        let program = std::env::current_exe().ok();
        let name = program.as_ref().and_then(|path| path.file_stem()?.to_str());
        Server {
            source: Arc::new(source),
            discovered: None,
            behind: Arc::new(|| Box::new(Nothing)),
            seals: Arc::new(Seals::local()),
            trace_parent: None,
            name: name.unwrap_or("crewmaster").to_owned(),
            version: "0.0.0".to_owned(),
            instructions: None,
            context: Context::default(),
            page_size: 1_000,
            limits: Limits::default(),
            shutdown: None,
            #[cfg(feature = "mcp-http")]
            http: http::Settings::default(),
        }
    }

    /// Sets the name that clients show.
    pub fn name(self, name: impl Into<String>) -> Server {
        Server { name: name.into(), ..self }
    }

    /// Sets the version that clients show.
    pub fn version(self, version: impl Into<String>) -> Server {
        Server { version: version.into(), ..self }
    }

    /// Sets advice on using the tools, which a client may give its model.
    pub fn instructions(self, instructions: impl Into<String>) -> Server {
        Server { instructions: Some(instructions.into()), ..self }
    }

    /// Sets the context of every call.
    pub fn context(self, context: Context) -> Server {
        Server { context, ..self }
    }

    /// Sets how many tools one page of the list has. The default is 1,000.
    pub fn page_size(self, tools: usize) -> Server {
        Server { page_size: tools.max(1), ..self }
    }

    /// Shuts the server down gracefully when `signal` completes. New requests are refused. Calls in
    /// progress have five seconds to answer, and mounted actions have the [grace
    /// period](Server::shutdown_grace) on top. A call that is still running then is cancelled, and
    /// answered with an error.
    ///
    /// ```no_run
    /// # #[tokio::main] async fn main() -> Result<(), crewmaster::Error> {
    /// let server = crewmaster::mcp::Server::new(crewmaster::Registry::collect()?);
    /// server.shutdown_on(crewmaster::shutdown_signal()).serve_stdio().await
    /// # }
    /// ```
    pub fn shutdown_on(self, signal: impl Future<Output = ()> + Send + 'static) -> Server {
        Server { shutdown: Some(signal.boxed().shared()), ..self }
    }

    /// Completes when the shutdown signal does, or never if there is none.
    async fn told_to_stop(&self) {
        match self.shutdown.clone() {
            Some(signal) => signal.await,
            None => std::future::pending().await,
        }
    }

    fn snapshot(&self, context: &Context) -> Registry {
        self.source.snapshot(context)
    }

    /// With discovery, the tool that a call of `call_tool` names.
    fn discovered_tool(&self, name: &str, input: &Input, context: &Context) -> Option<Tool> {
        #[derive(serde::Deserialize)]
        struct Named {
            name: String,
        }
        let source = self.discovered.as_ref().filter(|_| name == CALL_TOOL)?;
        let Named { name } = match input {
            Input::Text(text) => serde_json::from_str(text).ok()?,
            Input::Value(value) => serde::Deserialize::deserialize(value).ok()?,
        };
        source.snapshot(context).find(&name).cloned()
    }

    /// Whether the client's answer to a request of ours would reach the call that waits for it.
    /// Over stateless HTTP it would not.
    fn can_ask_mid_call(&self, _request: &caller::Request) -> bool {
        #[cfg(feature = "mcp-http")]
        if self.http.is_stateless {
            return caller::carrier(_request).is_none();
        }
        true
    }

    /// The limit on a whole message. It is well above the limit on arguments, so that a model which
    /// exceeds that one gets an error that it can read.
    fn largest_message(&self) -> usize {
        self.most_argument_bytes().saturating_mul(2).saturating_add(LARGEST_ENVELOPE)
    }

    fn most_argument_bytes(&self) -> usize {
        self.context.argument_policy().most_bytes
    }
}

#[cfg(feature = "testing")]
impl Server {
    pub(crate) fn called_by(self, identity: crate::Identity) -> Server {
        Server { context: self.context.with_identity(identity), ..self }
    }

    /// Serves one connection, until the client leaves.
    pub(crate) fn serve_on(
        self,
        transport: impl rmcp::transport::Transport<rmcp::RoleServer> + 'static,
    ) -> BoxFuture<'static, ()> {
        let (work, server) = (work::Work::new(self.limits), Arc::new(self));
        Box::pin(async move {
            let handler = handler::Handler::new(server, work);
            if let Ok(running) = rmcp::serve_server(handler, transport).await {
                _ = running.waiting().await;
            }
        })
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Server").field("name", &self.name).finish_non_exhaustive()
    }
}

/// A `Transport` error that says what failed, and keeps the cause.
fn failed(what: &str, cause: impl std::error::Error + Send + Sync + 'static) -> Error {
    Error::wrap(ErrorKind::Transport, what, cause)
}
