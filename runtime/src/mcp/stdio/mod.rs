//! The stdio transport.

mod inbox;
mod outbox;
mod streams;

use std::io;
use std::pin::pin;
use std::sync::Arc;

use futures_util::StreamExt;
use futures_util::future::BoxFuture;
use futures_util::stream::{self, BoxStream};
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::service::ServerInitializeError;
use rmcp::transport::Transport;
use rmcp::{RoleServer, ServiceExt};
use tokio::time::timeout;

use self::inbox::Inbox;
use self::outbox::Outbox;
use super::handler::Handler;
use super::listing::Listing;
use super::work::{CALL_GRACE, Work};
use super::{Server, failed};
use crate::Error;

impl Server {
    /// Serves on standard input and output, until the client leaves and any mounted actions have
    /// finished.
    ///
    /// The server takes over both streams for the rest of the process. Whatever the program or its
    /// children print from then on goes to standard error, and their standard input is empty.
    ///
    /// # Errors
    ///
    /// Fails if the streams cannot be taken over, or the client does not speak MCP.
    pub async fn serve_stdio(self) -> Result<(), Error> {
        self.serve_stdio_boxed().await
    }

    /// An unboxed future is compiled in the crate that polls it, and rmcp's takes ten seconds.
    /// Boxing it here spares each user's crate that.
    #[inline(never)]
    fn serve_stdio_boxed(self) -> BoxFuture<'static, Result<(), Error>> {
        Box::pin(run(Arc::new(self)))
    }
}

async fn run(server: Arc<Server>) -> Result<(), Error> {
    let (input, output) =
        streams::take().map_err(|error| failed("cannot take standard input and output", error))?;
    // Build the list now. Every client asks for it, and the main thread's heap grows faster than a
    // worker's.
    Listing::of(&server.snapshot(&server.context));
    let work = Work::new(server.limits);
    let outbox = Arc::new(Outbox::new(output, server.limits.unread_bytes, work.load.clone()));
    let inbox = Inbox { input, outbox: outbox.clone(), server: server.clone(), work: work.clone() };
    let messages = stream::unfold(inbox, async |mut inbox| Some((inbox.next().await?, inbox)));
    let lines = Lines { messages: messages.fuse().boxed(), outbox: outbox.clone() };
    let outcome = converse(&server, &work, lines).await;
    _ = timeout(CALL_GRACE, outbox.flush()).await;
    outcome
}

/// Runs the MCP connection until the client leaves, the output breaks, or a shutdown is signalled.
async fn converse(server: &Arc<Server>, work: &Arc<Work>, lines: Lines) -> Result<(), Error> {
    let outbox = lines.outbox.clone();
    let mut stopped = pin!(async {
        tokio::select! {
            () = server.told_to_stop() => {}
            () = outbox.broken() => {}
        }
    });
    let opened = tokio::select! {
        opened = Handler::new(server.clone(), work.clone()).serve(lines) => opened,
        () = &mut stopped => return Ok(()),
    };
    let running = match opened {
        Ok(running) => running,
        Err(ServerInitializeError::ConnectionClosed(_)) => return Ok(()),
        Err(error) => return Err(failed("the client did not open an MCP connection", error)),
    };
    let (cancellation, mut ended) = (running.cancellation_token(), pin!(running.waiting()));
    let outcome = tokio::select! {
        outcome = &mut ended => {
            work.finish_actions().await;
            outcome
        }
        () = stopped => {
            work.drain().await;
            cancellation.cancel();
            ended.await
        }
    };
    outcome.map(drop).map_err(|error| failed("the server stopped", error))
}

/// Our inbox and outbox, as an rmcp transport.
struct Lines {
    /// rmcp may drop the future of `receive` in the middle of a line. A stream keeps its place.
    messages: BoxStream<'static, ClientJsonRpcMessage>,
    outbox: Arc<Outbox>,
}

impl Transport<RoleServer> for Lines {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let (pushed, outbox) = (self.outbox.push(&message), self.outbox.clone());
        async move {
            pushed?;
            outbox.room().await
        }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.messages.next().await
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
