//! An MCP client that runs in the server's own process.
//!
//! The client is itself the server's transport, so it has seen all of a call's progress by the time
//! it has the result. rmcp's own client handles notifications in separate tasks, whose timing a
//! test could not rely on.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{fmt, io};

use rmcp::RoleServer;
use rmcp::model::{ClientJsonRpcMessage, ErrorCode, ProtocolVersion, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};
use tokio_util::task::AbortOnDropHandle;

use super::Progress;
use crate::mcp::Server;
use crate::{Error, ErrorKind, Identity, Output};

type User = dyn Fn(&str) -> bool + Send + Sync;

/// A builder for a [`Client`].
#[must_use]
pub struct ClientBuilder {
    server: Server,
    revision: String,
    user: Option<Box<User>>,
}

impl ClientBuilder {
    /// Sets the revision of MCP to speak, such as `2025-11-25`. The default is `2026-07-28`.
    pub fn revision(self, revision: impl Into<String>) -> ClientBuilder {
        ClientBuilder { revision: revision.into(), ..self }
    }

    /// Makes the calls as if a token had established this identity.
    pub fn identity(self, identity: Identity) -> ClientBuilder {
        ClientBuilder { server: self.server.called_by(identity), ..self }
    }

    /// Simulates a user, who reads each approval question and accepts or declines it. Without one,
    /// the client does not support elicitation.
    pub fn user(self, accepts: impl Fn(&str) -> bool + Send + Sync + 'static) -> ClientBuilder {
        ClientBuilder { user: Some(Box::new(accepts)), ..self }
    }

    /// Starts the server in a task, which ends when the client is dropped.
    ///
    /// # Errors
    ///
    /// Fails if the server does not support the revision.
    pub async fn connect(self) -> Result<Client, Error> {
        let ClientBuilder { server, revision, user } = self;
        let capabilities = if user.is_some() { json!({"elicitation": {}}) } else { json!({}) };
        let (to_server, inbox) = mpsc::unbounded_channel();
        let link = Arc::new(Link { to_server, user, state: Mutex::default() });
        let serving = tokio::spawn(server.serve_on(Wire { inbox, link: link.clone() }));
        let mut client =
            Client { link, meta: json!({}), _serving: AbortOnDropHandle::new(serving) };
        let own = json!({"name": "crewmaster-testing", "version": env!("CARGO_PKG_VERSION")});
        if revision.as_str() >= ProtocolVersion::V_2026_07_28.as_str() {
            client.meta = json!({
                "io.modelcontextprotocol/protocolVersion": revision,
                "io.modelcontextprotocol/clientCapabilities": capabilities,
                "io.modelcontextprotocol/clientInfo": own,
            });
            return client.request("server/discover", json!({})).await.map(|_| client);
        }
        let hello =
            json!({"protocolVersion": revision, "capabilities": capabilities, "clientInfo": own});
        if client.request("initialize", hello).await?["protocolVersion"] != revision {
            return Err(Error::validation(format!("the server does not speak {revision}")));
        }
        client.link.send(json!({"method": "notifications/initialized"})).map(|()| client)
    }
}

/// An MCP client for tests, with no process or port between it and its server.
///
/// ```
/// use crewmaster::{Registry, mcp::Server, testing::Client};
/// use serde_json::json;
///
/// /// Delete a file.
/// #[crewmaster::tool(approval)]
/// async fn delete(path: String) -> String {
///     format!("{path} is gone")
/// }
///
/// # #[tokio::main] async fn main() -> Result<(), crewmaster::Error> {
/// let server = Server::new(Registry::collect()?);
/// let client = Client::builder(server).user(|question| question.contains("a.tmp")).connect().await?;
/// assert!(client.call("delete", json!({"path": "a.tmp"})).await.is_ok());
/// assert!(client.call("delete", json!({"path": "thesis.tex"})).await.is_err());
/// # Ok(()) }
/// ```
pub struct Client {
    link: Arc<Link>,
    /// The `_meta` that every request carries.
    meta: Value,
    _serving: AbortOnDropHandle<()>,
}

impl Client {
    /// A builder for a client with other than the default settings.
    pub fn builder(server: Server) -> ClientBuilder {
        ClientBuilder { server, revision: ProtocolVersion::V_2026_07_28.to_string(), user: None }
    }

    /// Connects with the default settings.
    ///
    /// # Errors
    ///
    /// Fails as [`ClientBuilder::connect`] does.
    pub async fn connect(server: Server) -> Result<Client, Error> {
        Client::builder(server).connect().await
    }

    /// The tools as the server lists them, from all pages.
    ///
    /// # Errors
    ///
    /// Fails as [`request`](Client::request) does.
    pub async fn list_tools(&self) -> Result<Vec<Value>, Error> {
        let (mut tools, mut params) = (Vec::new(), json!({}));
        loop {
            let mut page = self.request("tools/list", params).await?;
            tools.append(page["tools"].as_array_mut().unwrap_or(&mut Vec::new()));
            let Some(cursor) = page.get("nextCursor") else { return Ok(tools) };
            params = json!({"cursor": cursor});
        }
    }

    /// Calls a tool, and puts any approval question to the user. Dropping the future cancels the
    /// call.
    ///
    /// # Errors
    ///
    /// Fails with [`Handler`](ErrorKind::Handler) for a result with `isError`, or as
    /// [`request`](Client::request) does.
    pub async fn call(&self, name: &str, arguments: Value) -> Result<Output, Error> {
        let mut params = json!({"name": name, "arguments": arguments});
        for _ in 0..rmcp::model::DEFAULT_MRTR_MAX_ROUNDS {
            let result = self.request("tools/call", params).await?;
            if result["resultType"] != "input_required" {
                return Output::mcp(result);
            }
            let questions = result["inputRequests"].as_object().into_iter().flatten();
            let answers: Value =
                questions.map(|(key, asked)| (key, self.link.answer(asked))).collect();
            params = json!({"name": name, "arguments": arguments, "inputResponses": answers});
            if let Some(state) = result.get("requestState") {
                params["requestState"] = state.clone();
            }
        }
        Err(Error::new(ErrorKind::LimitExceeded, format!("`{name}` keeps asking for input")))
    }

    /// Sends any request, such as `resources/read`, and returns its result. Keys in the `_meta` of
    /// `params` override the client's own.
    ///
    /// # Errors
    ///
    /// Fails with [`Transport`](ErrorKind::Transport) for a protocol error, whose JSON is the
    /// error's [output](Error::output).
    pub async fn request(&self, method: &str, mut params: Value) -> Result<Value, Error> {
        if !params.is_object() || !(params["_meta"].is_object() || params["_meta"].is_null()) {
            return Err(Error::validation(
                "the parameters of a request, and their `_meta`, are objects",
            ));
        }
        let (waiting, reply) = Waiting::new(&self.link);
        let mut meta = self.meta.clone();
        meta["progressToken"] = waiting.id.into();
        for (key, value) in params["_meta"].as_object().into_iter().flatten() {
            meta[key] = value.clone();
        }
        params["_meta"] = meta;
        self.link.send(json!({"id": waiting.id, "method": method, "params": params}))?;
        let mut reply = tokio::select! {
            biased;
            Ok(reply) = reply => reply,
            () = self.link.to_server.closed() => return Err(ended()),
        };
        match reply.get("error") {
            Some(error) => {
                Err(Error::with_output(ErrorKind::Transport, Output::json(error.clone())))
            }
            None => Ok(reply["result"].take()),
        }
    }

    /// Takes the progress reports that have arrived so far, for all requests.
    pub fn take_progress(&self) -> Vec<Progress> {
        std::mem::take(&mut self.link.state().progress)
    }
}

/// What the client shares with the server's transport.
struct Link {
    to_server: mpsc::UnboundedSender<ClientJsonRpcMessage>,
    user: Option<Box<User>>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    last_id: u64,
    waiting: HashMap<u64, oneshot::Sender<Value>>,
    progress: Vec<Progress>,
}

impl Link {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn send(&self, mut message: Value) -> Result<(), Error> {
        message["jsonrpc"] = "2.0".into();
        let message = serde_json::from_value(message).map_err(|error| {
            Error::wrap(ErrorKind::Validation, "the request is malformed", error)
        })?;
        self.to_server.send(message).map_err(|_| ended())
    }

    fn answer(&self, question: &Value) -> Value {
        let text = question["params"]["message"].as_str().unwrap_or_default();
        match self.user.as_ref().is_some_and(|accepts| accepts(text)) {
            true => json!({"action": "accept", "content": {}}),
            false => json!({"action": "decline"}),
        }
    }

    fn receive(&self, mut message: Value) {
        let id = message["id"].take();
        match message["method"].as_str() {
            None => {
                let waiting = id.as_u64().and_then(|id| self.state().waiting.remove(&id));
                _ = waiting.map(|waiting| waiting.send(message));
            }
            Some("notifications/progress") => {
                self.state().progress.extend(serde_json::from_value(message["params"].take()).ok());
            }
            Some("elicitation/create") => {
                _ = self.send(json!({"id": id, "result": self.answer(&message)}))
            }
            Some(method) if !id.is_null() => {
                let error = json!({"code": ErrorCode::METHOD_NOT_FOUND, "message": method});
                _ = self.send(json!({"id": id, "error": error}));
            }
            Some(_) => {}
        }
    }
}

/// A request in progress, which is cancelled if this is dropped before its answer.
struct Waiting<'a> {
    link: &'a Link,
    id: u64,
}

impl Waiting<'_> {
    fn new(link: &Link) -> (Waiting<'_>, oneshot::Receiver<Value>) {
        let (mut state, (sender, reply)) = (link.state(), oneshot::channel());
        state.last_id += 1;
        let id = state.last_id;
        state.waiting.insert(id, sender);
        (Waiting { link, id }, reply)
    }
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        if self.link.state().waiting.remove(&self.id).is_some() {
            let params = json!({"requestId": self.id});
            _ = self.link.send(json!({"method": "notifications/cancelled", "params": params}));
        }
    }
}

/// The server's end of the link, as an rmcp transport.
struct Wire {
    inbox: mpsc::UnboundedReceiver<ClientJsonRpcMessage>,
    link: Arc<Link>,
}

impl Transport<RoleServer> for Wire {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let sent = serde_json::to_value(message).map(|message| self.link.receive(message));
        std::future::ready(sent.map_err(Into::into))
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.inbox.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn ended() -> Error {
    Error::new(ErrorKind::Transport, "the server has ended")
}

impl fmt::Debug for Client {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Client").finish_non_exhaustive()
    }
}

impl fmt::Debug for ClientBuilder {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter
            .debug_struct("ClientBuilder")
            .field("revision", &self.revision)
            .finish_non_exhaustive()
    }
}
