//! The tower service. It authenticates a request, applies the limits, and then hands it to rmcp.

use std::convert::Infallible;
use std::fmt;
use std::sync::Arc;
use std::task::{self, Poll};

use axum_core::BoxError;
use axum_core::body::Body;
use futures_util::future::BoxFuture;
use http::{Method, Request, Response, request};
use http_body_util::BodyExt;
use hyper::body::{Body as HttpBody, Bytes};
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::Value;
use tower_service::Service;

use super::body::Bodies;
use super::mirrored::mirrored;
use super::oauth::OAuth;
use super::response::refused;
use super::sessions::Sessions;
use crate::arguments::Input;
use crate::mcp::Server;
use crate::mcp::handler::Handler;
use crate::mcp::message::{Admitted, LARGEST_ENVELOPE, Outline};
use crate::mcp::work::Work;
use crate::{Context, Error, ErrorKind, footprint};

/// An MCP server as a tower service. See [`Server::into_service`].
#[derive(Clone)]
pub struct HttpService(Arc<Shared>);

struct Shared {
    server: Arc<Server>,
    work: Arc<Work>,
    bodies: Bodies,
    sessions: Sessions,
    rmcp: StreamableHttpService<Handler, LocalSessionManager>,
}

/// A message that has passed the limits, and may go on to rmcp.
struct Accepted {
    envelope: Vec<u8>,
    admitted: Option<Admitted>,
    opens_session: bool,
}

impl HttpService {
    pub(super) fn new(server: Server, config: StreamableHttpServerConfig) -> HttpService {
        let (work, server) = (Work::new(server.limits), Arc::new(server));
        let sessions = Sessions::new(server.http.sessions);
        let handler = {
            let (server, work) = (server.clone(), work.clone());
            move || Ok(Handler::new(server.clone(), work.clone()))
        };
        let config = config.with_max_request_body_bytes(LARGEST_ENVELOPE);
        let rmcp = StreamableHttpService::new(handler, sessions.manager.clone(), config);
        let bodies = Bodies::new(server.largest_message(), server.http.client_timeout);
        HttpService(Arc::new(Shared { server, work, bodies, sessions, rmcp }))
    }

    pub(super) fn server(&self) -> &Server {
        &self.0.server
    }

    /// Whether a server made by `bind` answers at this path.
    pub(super) fn serves(&self, path: &str) -> bool {
        path == "/mcp" || self.0.oauth().is_some_and(|oauth| oauth.is_metadata(path))
    }

    /// Refuses new requests, lets those in progress end as [`Server::shutdown_on`] describes, and
    /// then closes every session and stream. This affects all clones of the service.
    pub async fn shutdown(&self) {
        self.0.work.drain().await;
        self.0.rmcp.config.cancellation_token.cancel();
    }

    /// Answers one request. It is not generic, so that it is compiled here and not in each user's
    /// crate.
    #[inline(never)]
    pub(super) fn answer(
        &self,
        request: Request<Body>,
    ) -> BoxFuture<'static, Result<Response<Body>, Infallible>> {
        let shared = self.0.clone();
        Box::pin(async move { Ok(shared.respond(request).await.unwrap_or_else(|refusal| refusal)) })
    }
}

impl Shared {
    fn oauth(&self) -> Option<&OAuth> {
        self.server.http.oauth.as_ref()
    }

    /// Answers one request. `Err` is the response for one that was refused before it reached rmcp.
    async fn respond(&self, request: Request<Body>) -> Result<Response<Body>, Response<Body>> {
        let (mut parts, body) = request.into_parts();
        if let Some(oauth) = self.oauth() {
            if parts.method == Method::GET && oauth.is_metadata(parts.uri.path()) {
                return Ok(oauth.metadata(&self.server));
            }
            parts.extensions.insert(oauth.authenticate(&parts.headers, &self.server).await?);
        }
        let context = self.server.context_with(parts.extensions.get(), parts.extensions.get());
        if self.sessions.is_foreign(&parts.headers, context.identity()) {
            let unknown = Error::new(ErrorKind::NotFound, "this caller has no such session");
            return Err(refused(&unknown, None));
        } else if parts.method == Method::POST {
            return self.post(parts, body, &context).await;
        }
        self.sessions.note_used(&parts.headers);
        Ok(self.rmcp.handle(Request::from_parts(parts, body)).await.map(Body::new))
    }

    async fn post(
        &self,
        mut parts: request::Parts,
        body: Body,
        context: &Context,
    ) -> Result<Response<Body>, Response<Body>> {
        let Accepted { envelope, admitted, opens_session } =
            self.read(&parts, body, context).await?;
        let ticket = admitted.as_ref().map(|admitted| admitted.ticket.clone());
        admitted.map(|admitted| parts.extensions.insert(admitted));
        let response = self.rmcp.handle(Request::from_parts(parts, Body::from(envelope))).await;
        if opens_session {
            self.sessions.note_opened(response.headers(), context.identity()).await;
        }
        // A request counts as in flight until its answer has been read, so the body holds the
        // ticket.
        let holding_ticket = move |frame| {
            let _held = &ticket;
            frame
        };
        Ok(response.map(|body| Body::new(body.map_frame(holding_ticket))))
    }

    async fn read(
        &self,
        parts: &request::Parts,
        body: Body,
        context: &Context,
    ) -> Result<Accepted, Response<Body>> {
        let received =
            self.bodies.read(&parts.headers, body).await.map_err(|error| refused(&error, None))?;
        let mut outline = Outline::of(&received.bytes);
        // Arguments that are not an object stay in the message, for rmcp to refuse. If we repaired
        // them, they could differ from the headers that a proxy has routed by.
        outline.arguments.take_if(|arguments| !arguments.starts_with('{'));
        if let Some(refusal) = self.insufficient_scope(&outline, context) {
            return Err(refusal);
        }
        self.accept(parts, &outline).await.map_err(|error| refused(&error, outline.id()))
    }

    /// The 403 response for a call whose tool needs a scope that the caller lacks. The call path
    /// would refuse it too, but only a 403 makes a client ask for more scopes.
    fn insufficient_scope(&self, outline: &Outline, context: &Context) -> Option<Response<Body>> {
        let (oauth, name, caller) = (self.oauth()?, outline.tool.as_ref()?, context.identity()?);
        let input = Input::Text(outline.arguments.unwrap_or_default());
        let discovered = self.server.discovered_tool(name, &input, context);
        let tool = discovered.or_else(|| self.server.snapshot(context).find(name).cloned());
        oauth.insufficient_scope(caller, tool.as_ref(), &self.server)
    }

    /// Takes the arguments out of a message, and waits for room for it.
    async fn accept(
        &self,
        parts: &request::Parts,
        outline: &Outline<'_>,
    ) -> Result<Accepted, Error> {
        let envelope = outline
            .envelope(&self.mirrored_arguments(outline).unwrap_or_else(|| "{}".to_owned()))?;
        if !outline.is_request {
            return Ok(Accepted { envelope, admitted: None, opens_session: false });
        }
        self.sessions.note_used(&parts.headers);
        let ticket = self
            .work
            .admit(outline.name(), outline.weight(self.server.most_argument_bytes()))
            .await?;
        // A message whose method could not be read might be `initialize`.
        let opens_session = matches!(&*outline.method, "initialize" | "");
        if opens_session {
            self.sessions.make_room().await?;
        }
        let admitted = Admitted { ticket, arguments: outline.arguments.map(Arc::from) };
        Ok(Accepted { envelope, admitted: Some(admitted), opens_session })
    }

    /// The arguments that must stay in the message, because rmcp compares them with its headers.
    fn mirrored_arguments(&self, outline: &Outline) -> Option<String> {
        let (name, arguments) = (outline.tool.as_ref()?, outline.arguments?);
        let registry = self.server.snapshot(&self.server.context);
        let behind;
        let schema = match registry.find(name) {
            Some(tool) => tool.action().input_schema().as_object()?,
            None => {
                behind = (self.server.behind)().tool(name)?;
                &behind.input_schema
            }
        };
        footprint::check(arguments.as_bytes(), self.server.most_argument_bytes()).ok()?;
        Some(Value::from(mirrored(schema, arguments)).to_string())
    }
}

impl<B> Service<Request<B>> for HttpService
where
    B: HttpBody<Data = Bytes, Error: Into<BoxError>> + Send + 'static,
{
    type Response = Response<Body>;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Response<Body>, Infallible>>;

    fn poll_ready(&mut self, _: &mut task::Context) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        self.answer(request.map(Body::new))
    }
}

impl fmt::Debug for HttpService {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("HttpService").finish_non_exhaustive()
    }
}
