//! Answers rmcp's requests from a snapshot of the tools.

use std::collections::VecDeque;
use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use futures_util::StreamExt;
use futures_util::stream::BoxStream;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ProgressNotificationParam, ProtocolVersion,
    ServerCapabilities, ServerConfig, SubscriptionFilter, Tool,
};
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde::Deserialize;
use tokio::sync::mpsc;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::Server;
use super::listing::Listing;
use crate::arguments::Input;
use crate::output::Part;
use crate::registry::{Progress, Serving};
use crate::{Context, Error, Output};

const PROGRESS_BACKLOG: usize = 256;

/// Arguments as the client wrote them, where the transport kept them so.
#[derive(Clone)]
pub(super) struct RawArguments(pub Arc<str>);

/// One connection, or one request where there are no connections.
pub(super) struct Handler {
    server: Arc<Server>,
    watches: Mutex<Watches>,
    closed: CancellationToken,
    _close_on_drop: DropGuard,
}

/// rmcp starts a listener only after the client may have changed the tools, so we watch before.
struct Watches {
    since_opening: Option<BoxStream<'static, ()>>,
    /// One for each subscription that has been accepted, and has not started yet.
    accepted: VecDeque<BoxStream<'static, ()>>,
}

impl Handler {
    pub fn new(server: Arc<Server>) -> Handler {
        let closed = CancellationToken::new();
        let watches = Mutex::new(Watches {
            since_opening: server.source.changes(),
            accepted: VecDeque::new(),
        });
        Handler { server, watches, _close_on_drop: closed.clone().drop_guard(), closed }
    }

    fn watches(&self) -> MutexGuard<'_, Watches> {
        self.watches.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn context(&self, _request: &RequestContext<RoleServer>) -> Context {
        #[cfg(feature = "mcp-http")]
        if let Some(own) = super::http::context_of(_request) {
            let is_read_only = own.is_read_only() || self.server.context.is_read_only();
            return own.clone().with_read_only(is_read_only);
        }
        self.server.context.clone()
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        let Server { name, version, instructions, source, .. } = &*self.server;
        let mut capabilities = ServerCapabilities::builder().enable_tools().build();
        capabilities.tools.get_or_insert_default().list_changed = source.changes().map(|_| true);
        let mut info =
            ServerConfig::new(capabilities).with_server_info(Implementation::new(name, version));
        info.instructions.clone_from(instructions);
        info
    }

    fn get_tool(&self, name: &str) -> Option<Tool> {
        Listing::of(&self.server.snapshot(&self.server.context)).get(name)
    }

    async fn list_tools(
        &self,
        params: Option<PaginatedRequestParams>,
        request: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Listing::of(&self.server.snapshot(&self.context(&request)))
            .page(params.and_then(|params| params.cursor).as_deref(), self.server.page_size)
    }

    async fn call_tool(
        &self,
        params: CallToolRequestParams,
        request: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let token = request.meta.get_progress_token();
        let (progress, mut reports) =
            token.as_ref().map(|_| mpsc::channel(PROGRESS_BACKLOG)).unzip();
        let serving = Serving {
            cancellation: request.ct.clone(),
            progress,
            actions: self.server.tasks.clone(),
            ..Serving::default()
        };
        let context = self.context(&request).serving(serving);
        let registry = self.server.snapshot(&context);
        let input = match request.extensions.get() {
            Some(RawArguments(text)) => Input::Text(text),
            None => Input::Value(params.arguments.unwrap_or_default().into()),
        };
        let report = async |(progress, total, message): Progress| {
            let Some(token) = token.clone() else { return };
            let mut report = ProgressNotificationParam::new(token, progress);
            (report.total, report.message) = (total, message);
            // If the client is gone, the call is about to be cancelled.
            _ = request.peer.notify_progress(report).await;
        };

        let mut call = pin!(registry.run(&params.name, input, &context));
        let outcome = loop {
            tokio::select! {
                // The call is polled first, so that it sees its own cancellation before it is dropped.
                biased;
                outcome = &mut call => break outcome,
                () = request.ct.cancelled() => return Err(ErrorData::internal_error("cancelled", None)),
                Some(progress) = async { reports.as_mut()?.recv().await } => Box::pin(report(progress)).await,
            }
        };
        while let Some(progress) = reports.as_mut().and_then(|reports| reports.try_recv().ok()) {
            Box::pin(report(progress)).await;
        }
        match (registry.find(&params.name), outcome) {
            (None, Err(unknown)) => Err(ErrorData::invalid_params(unknown.to_string(), None)),
            (tool, outcome) => {
                let has_schema = tool.is_some_and(|tool| tool.action().output_schema().is_some());
                Ok(result(outcome, has_schema, &request).into())
            }
        }
    }

    fn accepted_subscription_filter(
        &self,
        wanted: &SubscriptionFilter,
    ) -> Option<SubscriptionFilter> {
        if wanted.tools_list_changed == Some(true) {
            self.watches().accepted.extend(self.server.source.changes());
        }
        Some(SubscriptionFilter::builder().tools_list_changed().build())
    }

    async fn listen(&self, subscription: SubscriptionContext) -> Result<(), ErrorData> {
        let is_wanted = subscription.accepted().tools_list_changed == Some(true);
        let changes = is_wanted.then(|| self.watches().accepted.pop_front()).flatten();
        let forward = async {
            if let Some(mut changes) = changes {
                while changes.next().await.is_some()
                    && subscription.sink().notify_tool_list_changed().await.is_ok()
                {
                }
            }
            std::future::pending().await
        };
        tokio::select! {
            () = subscription.cancelled() => Ok(()),
            never = forward => never,
        }
    }

    /// Before 2026-07-28 a client hears of changes without asking.
    async fn on_initialized(&self, notification: NotificationContext<RoleServer>) {
        let Some(mut changes) = self.watches().since_opening.take() else { return };
        tokio::spawn(self.closed.clone().run_until_cancelled_owned(async move {
            while changes.next().await.is_some()
                && notification.peer.notify_tool_list_changed().await.is_ok()
            {}
        }));
    }
}

fn result(
    outcome: Result<Output, Error>,
    has_schema: bool,
    request: &RequestContext<RoleServer>,
) -> CallToolResult {
    let is_error = outcome.is_err();
    let output = outcome.unwrap_or_else(Error::into_output);
    let mut result = match output.finished() {
        None => {
            let mut result = from_parts(output.into_parts(), has_schema && !is_error);
            // rmcp would move the value into the content, which has it already.
            result
                .structured_content
                .take_if(|value| !value.is_object() && takes_only_objects(request));
            result
        }
        Some(finished) => CallToolResult::deserialize(finished).unwrap_or_else(|error| {
            let message = format!("the tool gave an MCP result that is not valid: {error}");
            CallToolResult::error(vec![ContentBlock::text(message)])
        }),
    };
    if is_error {
        result.is_error = Some(true);
    }
    result
}

fn takes_only_objects(request: &RequestContext<RoleServer>) -> bool {
    request
        .protocol_version()
        .is_none_or(|version| version.as_str() < ProtocolVersion::V_2026_07_28.as_str())
}

fn from_parts(parts: Vec<Part>, has_schema: bool) -> CallToolResult {
    let (mut result, is_alone) = (CallToolResult::success(Vec::new()), parts.len() == 1);
    for part in parts {
        let (block, value) = match part {
            Part::Image(image) => (ContentBlock::image(image.base64, image.media_type), None),
            Part::Json(value) => {
                (ContentBlock::text(serde_json::to_string(&value).unwrap_or_default()), Some(value))
            }
            // A schema promises structured content, even where the value is a string.
            Part::Text(text) => {
                let value = (has_schema && is_alone).then(|| text.clone().into());
                (ContentBlock::text(text), value)
            }
        };
        result.content.push(block);
        result.structured_content = result.structured_content.or(value);
    }
    result
}
