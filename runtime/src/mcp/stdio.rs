//! Standard input and output.
//!
//! rmcp writes the messages, but we read them. Its reader never answers a request that it cannot
//! parse, such as one with arguments nested too deeply, and it drops duplicate keys.

use std::io;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use rmcp::model::{
    CallToolRequest, CallToolRequestParams, ClientJsonRpcMessage, ClientRequest, RequestId,
    RequestMetaObject, ServerJsonRpcMessage,
};
use rmcp::service::ServerInitializeError;
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::{ErrorData, RoleServer, ServiceExt};
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, BufReader, Empty};

use super::handler::{Handler, RawArguments};
use super::listing::Listing;
use super::{Server, failed};
use crate::Error;

/// How much is kept of each end of a line that is too long, to look for its id.
const KEPT_END: usize = 256;

impl Server {
    /// Serves on standard input and output, until the client leaves and the actions under way have
    /// ended. Anything else that the program prints has to go to standard error.
    ///
    /// # Errors
    ///
    /// If the client does not speak MCP.
    pub async fn serve_stdio(self) -> Result<(), Error> {
        self.compiled_here().await
    }

    /// A future is compiled in the crate that polls it, unless it is boxed. rmcp's takes ten seconds.
    #[inline(never)]
    fn compiled_here(self) -> BoxFuture<'static, Result<(), Error>> {
        Box::pin(self.run_on_stdio())
    }

    async fn run_on_stdio(self) -> Result<(), Error> {
        // Every client asks for the list, and this thread's heap grows faster than a worker's.
        Listing::of(&self.snapshot(&self.context));
        let (input, output) = rmcp::transport::io::stdio_pipes();
        let tasks = self.tasks.clone();
        let lines = Lines {
            input: BufReader::with_capacity(64 << 10, input),
            output: AsyncRwTransport::new(tokio::io::empty(), output),
            line: Vec::new(),
            is_cut: false,
            longest: self.largest_message(),
        };
        match Handler::new(Arc::new(self)).serve(lines).await {
            Ok(running) => {
                _ = running.waiting().await.map_err(|error| failed("the server stopped", error))?
            }
            Err(ServerInitializeError::ConnectionClosed(_)) => {}
            Err(error) => return Err(failed("the client did not open an MCP connection", error)),
        }
        tasks.close();
        tasks.wait().await;
        Ok(())
    }
}

struct Lines<R, W: AsyncWrite> {
    input: BufReader<R>,
    output: AsyncRwTransport<RoleServer, Empty, W>,
    /// Kept here, since `receive` may be dropped in the middle of a line.
    line: Vec<u8>,
    is_cut: bool,
    longest: usize,
}

impl<R: AsyncRead + Unpin, W: AsyncWrite> Lines<R, W> {
    /// The next line, and whether its middle was cut out.
    async fn next_line(&mut self) -> Option<(Vec<u8>, bool)> {
        loop {
            let available = self.input.fill_buf().await.ok()?;
            let end = available.iter().position(|byte| *byte == b'\n');
            let taken = end.map_or(available.len(), |end| end + 1);
            self.line.extend_from_slice(&available[..taken]);
            self.input.consume(taken);
            if self.line.len() > self.longest {
                self.line.drain(KEPT_END..self.line.len() - KEPT_END);
                self.is_cut = true;
            }
            if end.is_some() || taken == 0 {
                let line = (std::mem::take(&mut self.line), std::mem::take(&mut self.is_cut));
                return (!line.0.is_empty()).then_some(line);
            }
        }
    }
}

impl<R, W> Transport<RoleServer> for Lines<R, W>
where
    R: AsyncRead + Send + Unpin,
    W: AsyncWrite + Send + Unpin + 'static,
{
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.output.send(message)
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            let (line, is_cut) = self.next_line().await?;
            let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
            let refusal = if is_cut {
                let message = format!("the message is over the limit of {} bytes", self.longest);
                ServerJsonRpcMessage::error(
                    ErrorData::invalid_request(message, None),
                    id_at_an_end(line),
                )
            } else {
                match tool_call(line).map_or_else(|| serde_json::from_slice(line), Ok) {
                    Ok(message) => return Some(message),
                    Err(error) => match refusal(line, &error) {
                        Some(refusal) => refusal,
                        None => continue,
                    },
                }
            };
            tokio::spawn(self.output.send(refusal));
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        self.output.close().await
    }
}

/// A plain `tools/call`, with its arguments left as text.
fn tool_call(line: &[u8]) -> Option<ClientJsonRpcMessage> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Message<'a> {
        jsonrpc: &'a str,
        id: RequestId,
        method: &'a str,
        #[serde(borrow)]
        params: Params<'a>,
    }
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Params<'a> {
        name: String,
        #[serde(borrow)]
        arguments: &'a RawValue,
        #[serde(rename = "_meta")]
        meta: Option<RequestMetaObject>,
    }
    let Message { jsonrpc: "2.0", id, method: "tools/call", params } =
        serde_json::from_slice(line).ok()?
    else {
        return None;
    };
    let mut request = CallToolRequest::new(CallToolRequestParams::new(params.name));
    request.extensions.insert(RawArguments(params.arguments.get().into()));
    params.meta.map(|meta| request.extensions.insert(meta));
    Some(ClientJsonRpcMessage::request(ClientRequest::CallToolRequest(request), id))
}

/// The answer to a line that cannot be read, unless it is blank or expects none.
fn refusal(line: &[u8], error: &serde_json::Error) -> Option<ServerJsonRpcMessage> {
    #[derive(Deserialize)]
    struct Envelope {
        id: Option<RequestId>,
        method: Option<serde::de::IgnoredAny>,
    }
    let (refusal, id) = match serde_json::from_slice(line) {
        Ok(Envelope { id: Some(id), method: Some(_) }) => {
            (ErrorData::invalid_request(error.to_string(), None), Some(id))
        }
        Err(_) if !line.is_empty() => {
            (ErrorData::parse_error(error.to_string(), None), id_at_an_end(line))
        }
        _ => return None,
    };
    Some(ServerJsonRpcMessage::error(refusal, id))
}

/// Clients write the id before the parameters, or last of all.
fn id_at_an_end(line: &[u8]) -> Option<RequestId> {
    let ends = [&line[..line.len().min(KEPT_END)], &line[line.len().saturating_sub(KEPT_END)..]];
    let [head, tail] = ends.map(String::from_utf8_lossy);
    let first = || {
        let before = head.split("\"params\"").next()?.trim_end().strip_suffix(',')?;
        id_in(&format!("{before}}}"))
    };
    let last = || {
        tail.match_indices(',').find_map(|(comma, _)| id_in(&format!("{{{}", &tail[comma + 1..])))
    };
    first().or_else(last)
}

fn id_in(object: &str) -> Option<RequestId> {
    RequestId::deserialize(serde_json::from_str::<serde_json::Value>(object).ok()?.get("id")?).ok()
}
