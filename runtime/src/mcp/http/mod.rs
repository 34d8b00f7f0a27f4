//! Streamable HTTP.

mod body;
mod connection;
mod listener;
mod mirrored;
mod service;
mod sessions;

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::time::Duration;

use futures_util::future::BoxFuture;
use rmcp::RoleServer;
use rmcp::service::RequestContext;
use rmcp::transport::StreamableHttpServerConfig;
use tokio::net::TcpListener;

pub use self::service::HttpService;
use super::{Server, failed};
use crate::Error;

const LOOPBACK: [&str; 3] = ["localhost", "127.0.0.1", "[::1]"];

/// Who may connect, beyond this machine, and how many.
#[derive(Clone)]
pub(super) struct Settings {
    address: Option<IpAddr>,
    hosts: Vec<String>,
    origins: Vec<String>,
    sessions: usize,
    connections: usize,
    idle_connections: usize,
    client_timeout: Duration,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            address: None,
            hosts: Vec::new(),
            origins: Vec::new(),
            sessions: 2_048,
            connections: 8_192,
            // Half of the files that a process is commonly allowed to open.
            idle_connections: 512,
            client_timeout: Duration::from_secs(60),
        }
    }
}

/// What was attached to the HTTP request that carried this one.
pub(super) fn extension<T: Send + Sync + 'static>(
    request: &RequestContext<RoleServer>,
) -> Option<&T> {
    request.extensions.get::<axum::http::request::Parts>()?.extensions.get()
}

impl Server {
    /// Binds to this address instead of loopback. Also name each host that clients will use, with
    /// [`allow_host`](Server::allow_host).
    pub fn address(mut self, address: impl Into<IpAddr>) -> Server {
        self.http.address = Some(address.into());
        self
    }

    /// Accepts a `Host` header besides loopback, such as `tools.example.com`.
    pub fn allow_host(mut self, host: impl Into<String>) -> Server {
        self.http.hosts.push(host.into());
        self
    }

    /// Accepts an `Origin` header besides loopback, such as `https://app.example.com:443`.
    pub fn allow_origin(mut self, origin: impl Into<String>) -> Server {
        self.http.origins.push(origin.into());
        self
    }

    /// Sets how many sessions may be open. The default is 2,048.
    pub fn max_sessions(mut self, sessions: usize) -> Server {
        self.http.sessions = sessions.max(1);
        self
    }

    /// Sets how many connections a [bound](Server::bind) server keeps open, and how many of them may
    /// be waiting for their client to send or to read. The defaults are 8,192 and 512.
    pub fn max_connections(mut self, open: usize, idle: usize) -> Server {
        (self.http.connections, self.http.idle_connections) = (open.max(1), idle.max(1));
        self
    }

    /// Sets how long a client may take to send a request, or stall in reading an answer. The default
    /// is 60 seconds.
    pub fn client_timeout(mut self, timeout: Duration) -> Server {
        self.http.client_timeout = timeout;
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
        let wanted = SocketAddr::new(self.http.address.unwrap_or(Ipv4Addr::LOCALHOST.into()), port);
        let refused = |error| failed(&format!("cannot listen on {wanted}"), error);
        let listener = TcpListener::bind(wanted).await.map_err(refused)?;
        let address = listener.local_addr().map_err(refused)?;
        Ok(HttpServer { listener, address, service: self.into_service() })
    }

    /// The server as a tower service, for a router of the host's own.
    ///
    /// If a layer in front puts a [`Context`](crate::Context) among a request's extensions, that request gets it in
    /// place of the server's. A read-only server stays read-only.
    pub fn into_service(self) -> HttpService {
        let Settings { hosts, origins, .. } = self.http.clone();
        let local =
            ["http", "https"].map(|scheme| LOOPBACK.map(|host| format!("{scheme}://{host}:*")));
        let mut config = StreamableHttpServerConfig::default()
            .with_allowed_origins(local.into_iter().flatten().chain(origins));
        config.allowed_hosts.extend(hosts);
        HttpService::new(self, config)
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

    /// Serves until the future is dropped, or the server is [shut down](Server::shutdown_on).
    ///
    /// # Errors
    ///
    /// None at present: while connections cannot be accepted, it logs why and keeps trying.
    pub async fn serve(self) -> Result<(), Error> {
        self.compiled_here().await;
        Ok(())
    }

    /// Boxed, so that it is not compiled again in each user's crate.
    #[inline(never)]
    fn compiled_here(self) -> BoxFuture<'static, ()> {
        Box::pin(listener::serve(self.listener, self.service))
    }
}
