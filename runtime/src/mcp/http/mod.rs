//! The Streamable HTTP transport.

mod body;
mod connection;
mod listener;
mod mirrored;
mod oauth;
mod response;
mod service;
mod sessions;

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::time::Duration;

use futures_util::future::BoxFuture;
use rmcp::transport::StreamableHttpServerConfig;
use tokio::net::TcpListener;

pub use self::oauth::{AccessToken, OAuth};
pub use self::service::HttpService;
use super::{Server, failed};
use crate::Error;

const LOOPBACK: [&str; 3] = ["localhost", "127.0.0.1", "[::1]"];

/// The settings that apply only to HTTP: who may connect, and the limits on connections.
#[derive(Clone)]
pub(super) struct Settings {
    address: Option<IpAddr>,
    hosts: Vec<String>,
    origins: Vec<String>,
    sessions: usize,
    connections: usize,
    idle_connections: usize,
    client_timeout: Duration,
    oauth: Option<OAuth>,
    pub is_stateless: bool,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            address: None,
            hosts: Vec::new(),
            origins: Vec::new(),
            sessions: 2_048,
            connections: 8_192,
            // Half of the usual limit on a process's open files.
            idle_connections: 512,
            client_timeout: Duration::from_secs(60),
            oauth: None,
            is_stateless: false,
        }
    }
}

impl Server {
    /// Binds to this address instead of loopback. Clients are also checked by their `Host` header,
    /// so name each host that they will use with [`allow_host`](Server::allow_host).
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

    /// Requires a bearer token on every HTTP request, and adds its [`Identity`](crate::Identity) to
    /// the call's context. The host in the resource's URL is [allowed](Server::allow_host) too.
    /// Over stdio this has no effect.
    pub fn oauth(mut self, oauth: OAuth) -> Server {
        self.http.oauth = Some(oauth);
        self
    }

    /// Keeps no sessions, so that any replica can answer any request. Revision 2026-07-28 has none
    /// anyway. Older clients then get no notifications of changes, and cannot be asked for
    /// approval. See also [`share_confirmations`](Server::share_confirmations).
    pub fn stateless(mut self) -> Server {
        self.http.is_stateless = true;
        self
    }

    /// Binds to a port, or to any free one for 0. Without [`oauth`](Server::oauth), anyone who can
    /// reach the port may call the tools.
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
    /// Fails if the port cannot be bound.
    pub async fn bind(self, port: u16) -> Result<HttpServer, Error> {
        let wanted = SocketAddr::new(self.http.address.unwrap_or(Ipv4Addr::LOCALHOST.into()), port);
        let refused = |error| failed(&format!("cannot listen on {wanted}"), error);
        let listener = TcpListener::bind(wanted).await.and_then(TcpListener::into_std);
        self.listen_on(listener.map_err(refused)?).await
    }

    /// Like [`bind`](Server::bind), with a socket that is already listening.
    ///
    /// # Errors
    ///
    /// Fails if the socket cannot be used.
    pub async fn listen_on(self, listener: std::net::TcpListener) -> Result<HttpServer, Error> {
        let unusable = |error| failed("cannot use the socket", error);
        listener.set_nonblocking(true).map_err(unusable)?;
        let address = listener.local_addr().map_err(unusable)?;
        let listener = TcpListener::from_std(listener).map_err(unusable)?;
        Ok(HttpServer { listener, address, service: self.into_service() })
    }

    /// Converts the server into a tower service, to mount in your own router.
    ///
    /// If a layer in front puts an [`Identity`](crate::Identity) among a request's extensions, it
    /// is added to the server's context. A [`Context`](crate::Context) there replaces the server's
    /// entirely, including its sandbox and approval hook, except that a read-only server stays
    /// read-only.
    pub fn into_service(self) -> HttpService {
        let Settings { hosts, origins, oauth, is_stateless, .. } = self.http.clone();
        let local =
            ["http", "https"].map(|scheme| LOOPBACK.map(|host| format!("{scheme}://{host}:*")));
        let mut config = StreamableHttpServerConfig::default()
            .with_allowed_origins(local.into_iter().flatten().chain(origins));
        config
            .allowed_hosts
            .extend(hosts.into_iter().chain(oauth.map(|oauth| oauth.host().to_owned())));
        config.legacy_session_mode = !is_stateless;
        HttpService::new(self, config)
    }
}

/// A server that is bound to a port, and ready to [serve](HttpServer::serve). See [`Server::bind`].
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
    /// It never fails at present: if connections cannot be accepted, it logs why and keeps trying.
    pub async fn serve(self) -> Result<(), Error> {
        self.serve_boxed().await;
        Ok(())
    }

    /// The future is boxed so that it is compiled here, and not again in each user's crate.
    #[inline(never)]
    fn serve_boxed(self) -> BoxFuture<'static, ()> {
        Box::pin(listener::serve(self.listener, self.service))
    }
}
