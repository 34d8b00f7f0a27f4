//! Streamable HTTP.

use std::convert::Infallible;
use std::fmt;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::task::{self, Poll};

use axum::BoxError;
use axum::body::{Body, Bytes, HttpBody};
use axum::http::{Request, Response, request};
use axum::serve::ListenerExt;
use futures_util::future::BoxFuture;
use rmcp::RoleServer;
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use tokio::net::TcpListener;
use tower_service::Service;

use super::handler::Handler;
use super::{Server, failed};
use crate::{Context, Error};

const LOOPBACK: [&str; 3] = ["localhost", "127.0.0.1", "[::1]"];

/// Who may connect, beyond this machine.
#[derive(Clone, Default)]
pub(super) struct Access {
    address: Option<IpAddr>,
    hosts: Vec<String>,
    origins: Vec<String>,
}

pub(super) fn context_of(request: &RequestContext<RoleServer>) -> Option<&Context> {
    request.extensions.get::<request::Parts>()?.extensions.get()
}

impl Server {
    /// Binds to this address instead of loopback. Also name each host that clients will use, with
    /// [`allow_host`](Server::allow_host).
    pub fn address(mut self, address: impl Into<IpAddr>) -> Server {
        self.access.address = Some(address.into());
        self
    }

    /// Accepts a `Host` header besides loopback, such as `tools.example.com`.
    pub fn allow_host(mut self, host: impl Into<String>) -> Server {
        self.access.hosts.push(host.into());
        self
    }

    /// Accepts an `Origin` header besides loopback, such as `https://app.example.com:443`.
    pub fn allow_origin(mut self, origin: impl Into<String>) -> Server {
        self.access.origins.push(origin.into());
        self
    }

    /// Opens a port, or any free one for 0. The server has no authentication of its own: for that,
    /// see [`into_service`](Server::into_service).
    ///
    /// ```no_run
    /// # #[tokio::main] async fn main() -> Result<(), crewmaster::Error> {
    /// # let registry = crewmaster::Registry::new();
    /// let server = crewmaster::mcp::Server::new(registry).bind(8000).await?;
    /// eprintln!("listening on {}", server.url());
    /// server.serve().await
    /// # }
    /// ```
    ///
    /// # Errors
    ///
    /// If the port cannot be opened.
    pub async fn bind(self, port: u16) -> Result<HttpServer, Error> {
        let wanted =
            SocketAddr::new(self.access.address.unwrap_or(Ipv4Addr::LOCALHOST.into()), port);
        let refused = |error| failed(&format!("cannot listen on {wanted}"), error);
        let listener = TcpListener::bind(wanted).await.map_err(refused)?;
        let address = listener.local_addr().map_err(refused)?;
        Ok(HttpServer { listener, address, service: self.into_service() })
    }

    /// The server as a tower service, for a router of the host's own.
    ///
    /// If a layer in front puts a [`Context`] among a request's extensions, that request gets it in
    /// place of the server's. A read-only server stays read-only.
    pub fn into_service(self) -> HttpService {
        let Access { hosts, origins, .. } = self.access.clone();
        let local =
            ["http", "https"].map(|scheme| LOOPBACK.map(|host| format!("{scheme}://{host}:*")));
        let mut config = StreamableHttpServerConfig::default()
            .with_allowed_origins(local.into_iter().flatten().chain(origins))
            .with_max_request_body_bytes(self.largest_message());
        config.allowed_hosts.extend(hosts);
        let server = Arc::new(self);
        let handler = move || Ok(Handler::new(server.clone()));
        HttpService(StreamableHttpService::new(handler, Arc::default(), config))
    }
}

/// A server that has its port. See [`Server::bind`].
#[derive(Debug)]
pub struct HttpServer {
    listener: TcpListener,
    address: SocketAddr,
    service: HttpService,
}

impl HttpServer {
    /// Where clients connect, such as `http://127.0.0.1:8000/mcp`.
    pub fn url(&self) -> String {
        format!("http://{}/mcp", self.address)
    }

    /// Serves until the future is dropped.
    ///
    /// # Errors
    ///
    /// If the port fails.
    pub async fn serve(self) -> Result<(), Error> {
        self.run().await.map_err(|error| failed("the server stopped", error))
    }

    #[inline(never)]
    fn run(self) -> BoxFuture<'static, std::io::Result<()>> {
        // A reply is several small writes, which Nagle's algorithm would hold back.
        let listener = self.listener.tap_io(|stream| _ = stream.set_nodelay(true));
        let router = axum::Router::new().route_service("/mcp", self.service);
        Box::pin(axum::serve(listener, router).into_future())
    }
}

/// A server as a tower service. See [`Server::into_service`].
#[derive(Clone)]
pub struct HttpService(StreamableHttpService<Handler, LocalSessionManager>);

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

impl HttpService {
    /// Not generic, so that it is compiled here and not in each user's crate.
    #[inline(never)]
    fn answer(
        &mut self,
        request: Request<Body>,
    ) -> BoxFuture<'static, Result<Response<Body>, Infallible>> {
        let response = self.0.call(request);
        Box::pin(async move { Ok(response.await?.map(Body::new)) })
    }
}

impl fmt::Debug for HttpService {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("HttpService").finish_non_exhaustive()
    }
}
