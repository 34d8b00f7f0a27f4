//! Calls one of a server's tools. A call is never retried here, since after a failure it is unknown
//! whether the tool ran.

use std::sync::Arc;

use rmcp::model::{
    CallToolRequest, CallToolRequestParams, CallToolResult, ClientRequest, ResultType, ServerResult,
};
use rmcp::service::{PeerRequestOptions, RequestHandle};
use rmcp::{RoleClient, ServiceError};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::Notify;
use tokio::time::{Instant, sleep_until};

use super::connection::Connection;
use super::link::Link;
use super::tap::{Caller, News};
use crate::{Context, Error, ErrorKind, Output};

const METHOD: &str = "tools/call";
/// A call that keeps reporting progress may take this many times the timeout.
const MOST_TIMEOUTS: u32 = 10;

impl Link {
    pub(crate) async fn call(
        &self,
        name: &str,
        arguments: Value,
        context: &Context,
    ) -> Result<Output, Error> {
        let connection = self.connection().await?;
        let mut params = CallToolRequestParams::new(name.to_owned());
        if let Value::Object(arguments) = arguments {
            params.arguments = Some(arguments);
        }
        let mut result =
            self.complete_result(self.exchange(&connection, params, context).await?)?;
        // Older revisions leave this field out, and a gateway's own client may need it.
        result.result_type = Some(ResultType::COMPLETE);
        let mut result = json!(result);
        if let Some(Value::Object(meta)) = result.get_mut("_meta") {
            meta.remove("io.modelcontextprotocol/serverInfo");
        }
        if result["isError"] == true {
            self.remote.secrets.hide_in(&mut result);
        }
        Output::mcp(result)
    }

    /// Sends the call and waits for its answer. Each progress report restarts the timeout.
    async fn exchange(
        &self,
        connection: &Connection,
        params: CallToolRequestParams,
        context: &Context,
    ) -> Result<ServerResult, Error> {
        let caller = Arc::new(Caller { context: context.clone(), progressed: Notify::new() });
        let mut request = CallToolRequest::new(params);
        request.extensions.insert(Arc::downgrade(&caller));
        let (request, options) =
            (ClientRequest::CallToolRequest(request), PeerRequestOptions::no_options());
        let (limit, began) = (self.remote.settings.timeout, Instant::now());
        let send = async { Ok(connection.peer.send_cancellable_request(request, options).await) };
        let handle = match self.in_time("take the call", send).await? {
            Ok(handle) => handle,
            Err(error) => return Err(connection.failure(&self.remote, METHOD, error).await),
        };
        let mut sent = Sent { waiting: None, is_answered: false, news: &connection.news };
        let (handle, caller) = sent.waiting.insert((handle, caller));
        let answer = loop {
            let deadline = (Instant::now() + limit).min(began + limit * MOST_TIMEOUTS);
            tokio::select! {
                answer = &mut handle.rx => break answer,
                () = caller.progressed.notified() => {}
                () = context.cancelled() => {
                    return Err(Error::new(ErrorKind::Timeout, "the call was cancelled"));
                }
                () = sleep_until(deadline) => {
                    let what = format!("did not answer within {:.1?}", deadline - began);
                    return Err(self.remote.error(ErrorKind::Timeout, what));
                }
            }
        };
        sent.is_answered = true;
        match answer.unwrap_or(Err(ServiceError::TransportClosed)) {
            Ok(result) => Ok(result),
            Err(error) => Err(connection.failure(&self.remote, METHOD, error).await),
        }
    }

    /// Accepts only a complete result.
    fn complete_result(&self, result: ServerResult) -> Result<CallToolResult, Error> {
        let unsupported = |what| {
            Err(self
                .remote
                .error(ErrorKind::Handler, format!("{what}, which this client does not support")))
        };
        match result {
            ServerResult::CallToolResult(result) => Ok(result),
            ServerResult::InputRequiredResult(_) => unsupported("asks for more input"),
            ServerResult::CreateTaskResult(_) => unsupported("made a task of the call"),
            // rmcp parses a result that has no `content` as some other kind of result.
            other => {
                let mut result = json!(other);
                if let Value::Object(fields) = &mut result {
                    fields.entry("content").or_insert(json!([]));
                }
                CallToolResult::deserialize(result).map_err(|why| {
                    self.remote.error(ErrorKind::Validation, format!("sent a broken result: {why}"))
                })
            }
        }
    }
}

/// A call that has been sent. If it is dropped without an answer, the server is told to cancel it.
struct Sent<'a> {
    waiting: Option<(RequestHandle<RoleClient>, Arc<Caller>)>,
    is_answered: bool,
    news: &'a News,
}

impl Drop for Sent<'_> {
    fn drop(&mut self) {
        let Some((handle, caller)) = self.waiting.take() else { return };
        drop(caller);
        self.news.callers().remove(&handle.progress_token);
        if let (false, Ok(runtime)) = (self.is_answered, tokio::runtime::Handle::try_current()) {
            runtime.spawn(handle.cancel(None));
        }
    }
}
