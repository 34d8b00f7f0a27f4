//! Answers rmcp's requests from a snapshot of the tools.

use std::collections::VecDeque;
use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use futures_util::StreamExt;
use futures_util::stream::BoxStream;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, Implementation, ListToolsResult,
    PaginatedRequestParams, ProgressNotificationParam, ProgressToken, ProtocolVersion,
    ServerCapabilities, ServerConfig, SubscriptionFilter, Tool,
};
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{ErrorData, Peer, RoleServer, ServerHandler};
use tokio::sync::mpsc;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::Server;
use super::listing::Listing;
use super::message::Admitted;
use super::reply;
use super::work::{Work, thread_pool};
use crate::arguments::Input;
use crate::registry::{Progress, Serving};
use crate::{Context, Error, Output};

const PROGRESS_BACKLOG: usize = 256;

/// One connection, or one request where there are no connections.
pub(super) struct Handler {
    server: Arc<Server>,
    work: Arc<Work>,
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
    pub fn new(server: Arc<Server>, work: Arc<Work>) -> Handler {
        let closed = CancellationToken::new();
        let watches = Mutex::new(Watches {
            since_opening: server.source.changes(),
            accepted: VecDeque::new(),
        });
        Handler { server, work, watches, _close_on_drop: closed.clone().drop_guard(), closed }
    }

    fn watches(&self) -> MutexGuard<'_, Watches> {
        self.watches.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn context(&self, _request: &RequestContext<RoleServer>) -> Context {
        #[cfg(feature = "mcp-http")]
        if let Some(own) = super::http::extension::<Context>(_request) {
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
        let admitted = admitted(&request);
        let (progress, reporter) = Reporter::of(&request).unzip();
        let context = self.context(&request).serving(Serving {
            cancellation: request.ct.clone(),
            deadline: None,
            progress,
            actions: self.work.actions.clone(),
            thread_pool: Some(thread_pool().clone()),
            ticket: admitted.map(|admitted| Arc::downgrade(&admitted.ticket) as _),
        });
        let registry = self.server.snapshot(&context);
        let input = match admitted.and_then(|admitted| admitted.arguments.as_deref()) {
            Some(text) => Input::Text(text),
            None => Input::Value(params.arguments.unwrap_or_default().into()),
        };
        let outcome =
            attend(registry.run(&params.name, input, &context), &request, reporter).await?;
        match registry.find(&params.name) {
            Some(tool) => Ok(reply::result(tool, outcome, takes_only_objects(&request)).into()),
            None => {
                let unknown = outcome.unwrap_or_else(Error::into_output).into_text();
                Err(ErrorData::invalid_params(unknown, None))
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
            () = self.work.closing.cancelled() => Ok(()),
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

fn admitted(request: &RequestContext<RoleServer>) -> Option<&Admitted> {
    #[cfg(feature = "mcp-http")]
    if let Some(admitted) = super::http::extension(request) {
        return Some(admitted);
    }
    request.extensions.get()
}

/// Runs a call until it ends or is cancelled, and passes on its progress.
async fn attend(
    call: impl Future<Output = Result<Output, Error>>,
    request: &RequestContext<RoleServer>,
    mut reporter: Option<Reporter<'_>>,
) -> Result<Result<Output, Error>, ErrorData> {
    let mut call = pin!(call);
    let outcome = loop {
        let progress = tokio::select! {
            // The call is polled first, so that it sees its own cancellation before it is dropped.
            biased;
            outcome = &mut call => break outcome,
            () = request.ct.cancelled() => return Err(ErrorData::internal_error("cancelled", None)),
            Some(progress) = async { reporter.as_mut()?.reports.recv().await } => progress,
        };
        if let Some(reporter) = &mut reporter {
            Box::pin(reporter.send(progress)).await;
        }
    };
    if let Some(mut reporter) = reporter {
        reporter.reports.close();
        while let Ok(progress) = reporter.reports.try_recv() {
            Box::pin(reporter.send(progress)).await;
        }
    }
    Ok(outcome)
}

/// Passes a call's progress to a client that asked for it.
struct Reporter<'a> {
    reports: mpsc::Receiver<Progress>,
    peer: &'a Peer<RoleServer>,
    token: ProgressToken,
    done: f64,
}

impl Reporter<'_> {
    fn of(request: &RequestContext<RoleServer>) -> Option<(mpsc::Sender<Progress>, Reporter<'_>)> {
        let token = request.meta.get_progress_token()?;
        let (sender, reports) = mpsc::channel(PROGRESS_BACKLOG);
        Some((sender, Reporter { reports, peer: &request.peer, token, done: f64::NEG_INFINITY }))
    }

    /// MCP asks that progress increases with each report, and JSON has no infinite numbers.
    async fn send(&mut self, (done, total, message): Progress) {
        if !done.is_finite() || done <= self.done {
            return;
        }
        self.done = done;
        let mut report = ProgressNotificationParam::new(self.token.clone(), done);
        (report.total, report.message) = (total.filter(|total| total.is_finite()), message);
        // If the client is gone, the call is about to be cancelled.
        _ = self.peer.notify_progress(report).await;
    }
}

fn takes_only_objects(request: &RequestContext<RoleServer>) -> bool {
    request
        .protocol_version()
        .is_none_or(|version| version.as_str() < ProtocolVersion::V_2026_07_28.as_str())
}
