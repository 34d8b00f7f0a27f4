//! Our rmcp `ServerHandler`. It answers requests about our tools from a snapshot of them, and
//! passes the rest to the handler behind.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::fmt;
use std::panic::AssertUnwindSafe;
use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use futures_util::stream::BoxStream;
use futures_util::{FutureExt, StreamExt};
use rmcp::model::{
    self, CallToolRequestParams, CallToolResponse, ErrorCode, Implementation, ListToolsResult,
    ServerConfig, SubscriptionFilter,
};
use rmcp::service::SubscriptionContext;
use rmcp::{ErrorData, ServerHandler};
use tokio_util::sync::{CancellationToken, DropGuard};
use tracing::{Instrument, Span};

use super::behind::{Answer, Behind, Notification, Page, clash, parsed_arguments, passed_on};
use super::caller::{Request, attached, is_of_old_revision};
use super::confirm::Confirmation;
use super::listing::Listing;
use super::message::Admitted;
use super::progress::{Reporter, run_with_progress};
use super::trace::{Topic, note_error, note_response};
use super::work::{Work, thread_pool};
use super::{Server, reply};
use crate::arguments::Input;
use crate::registry::Serving;
use crate::registry::span::Origin;
use crate::{Error, Registry};

/// The prefix of a cursor that belongs to the handler behind, whose tools are listed after ours.
const CURSOR_BEHIND: &str = "behind:";

/// The server's side of one connection, or of one request in a revision without connections.
pub struct Handler {
    server: Arc<Server>,
    work: Arc<Work>,
    behind: Box<dyn Behind>,
    watches: Mutex<Watches>,
    closed: CancellationToken,
    _close_on_drop: DropGuard,
}

/// Streams of changes to the tools. They are opened early, because by the time rmcp starts a
/// listener the client may already have changed the tools.
struct Watches {
    /// Opened with the connection, for a client before 2026-07-28.
    since_opening: Option<BoxStream<'static, ()>>,
    /// One for each subscription that has been accepted but has not started yet.
    accepted: VecDeque<BoxStream<'static, ()>>,
}

impl Handler {
    pub(super) fn new(server: Arc<Server>, work: Arc<Work>) -> Handler {
        let closed = CancellationToken::new();
        let watches = Mutex::new(Watches {
            since_opening: server.source.changes(),
            accepted: VecDeque::new(),
        });
        let behind = (server.behind)();
        Handler {
            server,
            work,
            behind,
            watches,
            _close_on_drop: closed.clone().drop_guard(),
            closed,
        }
    }

    fn watches(&self) -> MutexGuard<'_, Watches> {
        self.watches.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Passes a request to the handler behind. A panic there becomes an error, since rmcp would
    /// otherwise never answer.
    async fn pass_on<'a, T>(
        &self,
        span: Span,
        mut request: Request,
        answer: impl FnOnce(Request) -> Answer<'a, T>,
    ) -> Result<T, ErrorData> {
        let context = self.server.context_of(&request);
        request.extensions.insert(context);
        let cancellation = request.ct.clone();
        let caught = AssertUnwindSafe(async { answer(request).await }).catch_unwind();
        let answer = pin!(caught.instrument(span.clone()).map(|caught| {
            caught.unwrap_or_else(|_| Err(ErrorData::internal_error("the handler panicked", None)))
        }));
        let answer = self.work.unless_cut_off(answer, &cancellation).await;
        answer.inspect_err(|error| note_error(&span, error))
    }

    async fn list_behind(
        &self,
        cursor: Option<&str>,
        ours: &Registry,
        request: Request,
    ) -> Result<ListToolsResult, ErrorData> {
        let params = cursor.map(|cursor| {
            model::PaginatedRequestParams::default().with_cursor(Some(cursor.to_owned()))
        });
        let listed =
            self.pass_on(Span::none(), request, |request| self.behind.list_tools(params, request));
        let mut page = match listed.await {
            Err(error) if error.code == ErrorCode::METHOD_NOT_FOUND => ListToolsResult::default(),
            listed => listed?,
        };
        if let Some(tool) = page.tools.iter().find(|tool| ours.find(&tool.name).is_some()) {
            return Err(clashing(&tool.name));
        }
        page.next_cursor = page.next_cursor.map(|cursor| format!("{CURSOR_BEHIND}{cursor}"));
        Ok(page)
    }

    /// One page of our tools, followed by those of the handler behind.
    async fn list(
        &self,
        cursor: Option<&str>,
        request: Request,
    ) -> Result<ListToolsResult, ErrorData> {
        let context = self.server.context_of(&request);
        let ours = self.server.snapshot(&context);
        if let Some(cursor) = cursor.and_then(|cursor| cursor.strip_prefix(CURSOR_BEHIND)) {
            return self.list_behind(Some(cursor), &ours, request).await;
        }
        let mut page = Listing::of(&ours).page(cursor, self.server.page_size, &context)?;
        // Their first page joins our last, since some clients never ask for a second page.
        if page.next_cursor.is_none() {
            let behind = self.list_behind(None, &ours, request).await?;
            page.tools.extend(behind.tools);
            page.next_cursor = behind.next_cursor;
        }
        Ok(page)
    }

    async fn call_behind(
        &self,
        mut params: CallToolRequestParams,
        request: Request,
        span: &Span,
    ) -> Result<CallToolResponse, ErrorData> {
        if let Some(text) = attached::<Admitted>(&request).and_then(|own| own.arguments.as_deref())
        {
            params.arguments = Some(parsed_arguments(text, self.server.most_argument_bytes())?);
        }
        let call = |request| self.behind.call_tool(params, request);
        self.pass_on(Span::none(), request, call).instrument(span.clone()).await
    }

    /// Answers `tools/call`, and sets `span` once the tool's name is known.
    async fn call(
        &self,
        mut params: CallToolRequestParams,
        request: Request,
        span: &mut Span,
    ) -> Result<CallToolResponse, ErrorData> {
        let admitted = attached::<Admitted>(&request);
        let (progress, reporter) = Reporter::of(&request).unzip();
        let mut context = self.server.context_of(&request).serving(Serving {
            cancellation: request.ct.clone(),
            deadline: None,
            progress,
            actions: self.work.actions.clone(),
            thread_pool: Some(thread_pool().clone()),
            ticket: admitted.map(|admitted| Arc::downgrade(&admitted.ticket) as _),
        });
        let registry = self.server.snapshot(&context);
        let tool = registry.find(&params.name);
        *span = self.server.call_span(tool.map_or(&params.name, |tool| tool.name()), &request);
        let is_also_behind = self.behind.tool(&params.name).is_some();
        if tool.is_some() && is_also_behind {
            return Err(clashing(&params.name));
        } else if tool.is_none()
            && (is_also_behind || self.behind.info().capabilities.tools.is_some())
        {
            return Box::pin(self.call_behind(params, request.clone(), span)).await;
        }
        let input = match admitted.and_then(|admitted| admitted.arguments.as_deref()) {
            Some(text) => Input::Text(text),
            None => Input::Value(params.arguments.take().unwrap_or_default().into()),
        };
        let discovered = self.server.discovered_tool(&params.name, &input, &context);
        let confirmation = (discovered.as_ref().or(tool))
            .filter(|tool| tool.action().approval() && context.approver().is_none())
            .map(|tool| {
                Confirmation::new(&self.server, tool, &params, &request, context.identity())
            });
        if let Some(confirmation) = confirmation.clone() {
            context = confirmation.approving(context);
        }
        let call = pin!(registry.run(&params.name, input, &context, Origin::Request(span)));
        let running = pin!(run_with_progress(call, &request, reporter));
        let outcome = self.work.unless_cut_off(running, &request.ct).await?;
        match (tool, confirmation.and_then(|confirmation| confirmation.question())) {
            (_, Some(question)) => Ok(question.into()),
            (Some(tool), None) => {
                Ok(reply::result(tool, outcome, is_of_old_revision(&request)).into())
            }
            (None, None) => {
                let unknown = outcome.unwrap_or_else(Error::into_output).into_text();
                Err(ErrorData::invalid_params(unknown, None))
            }
        }
    }
}

impl ServerHandler for Handler {
    passed_on!();

    fn get_info(&self) -> ServerConfig {
        let Server { name, version, instructions, source, .. } = &*self.server;
        let mut info = self.behind.info().with_server_info(Implementation::new(name, version));
        let tools = info.capabilities.tools.get_or_insert_default();
        tools.list_changed = source.changes().map(|_| true).or(tools.list_changed);
        let both = instructions.iter().cloned().chain(info.instructions.take());
        info.instructions = both.reduce(|ours, theirs| format!("{ours}\n\n{theirs}"));
        info
    }

    fn supported_protocol_versions(&self) -> Cow<'static, [model::ProtocolVersion]> {
        self.behind.revisions()
    }

    /// The handler behind may record the client or refuse it, but the answer describes our server.
    async fn initialize(
        &self,
        params: model::InitializeRequestParams,
        request: Request,
    ) -> Result<model::InitializeResult, ErrorData> {
        let span = self.server.request_span("initialize", Topic::None, &request);
        request.peer.set_peer_info(params.clone());
        self.pass_on(span, request, |request| self.behind.initialize(params.clone(), request))
            .await?;
        self.negotiate_initialize(&params)
    }

    fn get_tool(&self, name: &str) -> Option<model::Tool> {
        let ours = Listing::of(&self.server.snapshot(&self.server.context)).get(name);
        ours.or_else(|| self.behind.tool(name))
    }

    async fn list_tools(
        &self,
        params: Page,
        request: Request,
    ) -> Result<ListToolsResult, ErrorData> {
        let span = self.server.request_span("tools/list", Topic::None, &request);
        let cursor = params.and_then(|params| params.cursor);
        let page = self.list(cursor.as_deref(), request).instrument(span.clone()).await;
        page.inspect_err(|error| note_error(&span, error))
    }

    async fn call_tool(
        &self,
        params: CallToolRequestParams,
        request: Request,
    ) -> Result<CallToolResponse, ErrorData> {
        let mut span = Span::none();
        // rmcp moves this future several times, so it is boxed to keep it small.
        let answer = Box::pin(self.call(params, request, &mut span)).await;
        answer
            .inspect(|response| note_response(&span, response))
            .inspect_err(|error| note_error(&span, error))
    }

    async fn get_prompt(
        &self,
        params: model::GetPromptRequestParams,
        request: Request,
    ) -> Result<model::GetPromptResponse, ErrorData> {
        let span = self.server.request_span("prompts/get", Topic::Prompt(&params.name), &request);
        self.pass_on(span, request, |request| self.behind.get_prompt(params, request)).await
    }

    async fn read_resource(
        &self,
        params: model::ReadResourceRequestParams,
        request: Request,
    ) -> Result<model::ReadResourceResponse, ErrorData> {
        let span =
            self.server.request_span("resources/read", Topic::Resource(&params.uri), &request);
        self.pass_on(span, request, |request| self.behind.read_resource(params, request)).await
    }

    async fn on_custom_request(
        &self,
        custom: model::CustomRequest,
        request: Request,
    ) -> Result<model::CustomResult, ErrorData> {
        let span = self.server.request_span(&custom.method, Topic::None, &request);
        self.pass_on(span, request, |request| self.behind.on_custom_request(custom, request)).await
    }

    fn accepted_subscription_filter(
        &self,
        wanted: &SubscriptionFilter,
    ) -> Option<SubscriptionFilter> {
        if wanted.tools_list_changed == Some(true) {
            self.watches().accepted.extend(self.server.source.changes());
        }
        let mut accepted = self.behind.accepted(wanted).unwrap_or_default();
        accepted.tools_list_changed = Some(true);
        Some(accepted)
    }

    async fn listen(&self, subscription: SubscriptionContext) -> Result<(), ErrorData> {
        let is_wanted = subscription.accepted().tools_list_changed == Some(true);
        let changes = is_wanted.then(|| self.watches().accepted.pop_front()).flatten();
        let (sink, ended) =
            (subscription.sink().clone(), subscription.request_context().ct.clone());
        let forward = async {
            if let Some(mut changes) = changes {
                while changes.next().await.is_some()
                    && sink.notify_tool_list_changed().await.is_ok()
                {}
            }
            std::future::pending().await
        };
        tokio::select! {
            // Poll the handler behind first, so that it sees the cancellation before it is dropped.
            biased;
            outcome = self.behind.listen(subscription) => outcome,
            () = ended.cancelled() => Ok(()),
            () = self.work.closing.cancelled() => Ok(()),
            never = forward => never,
        }
    }

    /// Starts announcing changes. Before 2026-07-28, a client gets those without subscribing.
    async fn on_initialized(&self, notification: Notification) {
        if let Some(mut changes) = self.watches().since_opening.take() {
            let peer = notification.peer.clone();
            tokio::spawn(self.closed.clone().run_until_cancelled_owned(async move {
                while changes.next().await.is_some()
                    && peer.notify_tool_list_changed().await.is_ok()
                {}
            }));
        }
        self.behind.on_initialized(notification).await;
    }
}

fn clashing(name: &str) -> ErrorData {
    ErrorData::internal_error(clash(name).to_string(), None)
}

impl fmt::Debug for Handler {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Handler").field("server", &self.server).finish_non_exhaustive()
    }
}
