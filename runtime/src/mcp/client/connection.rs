//! One connection to a server, from its handshake to its end.

use std::sync::Arc;
use std::time::Duration;

use rmcp::model::{ClientConfig, ErrorCode, Implementation, ProtocolVersion};
use rmcp::service::{
    ClientCacheConfig, ClientInitializeError, ClientLifecycleMode, RunningService,
    serve_client_with_lifecycle,
};
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::transport::common::client_side_sse::ExponentialBackoff;
use rmcp::transport::streamable_http_client::{
    StreamableHttpClientTransportConfig, StreamableHttpError,
};
use rmcp::transport::{DynamicTransportError, StreamableHttpClientTransport};
use rmcp::{Peer, RoleClient, ServiceError};
use tokio::sync::Mutex;
use tokio::time::timeout;

use super::child::Child;
use super::remote::{Address, Remote};
use super::tap::{News, Tap};
use crate::error::root_cause;
use crate::{Error, ErrorKind};

/// How long to wait for a process that has closed its output to exit, so that an error can give its
/// status.
const TIME_TO_EXIT: Duration = Duration::from_millis(500);
const MOST_HTTP_REQUESTS: usize = 256;

type HttpError = StreamableHttpError<reqwest::Error>;

pub(super) struct Connection {
    pub peer: Peer<RoleClient>,
    pub news: Arc<News>,
    service: Mutex<RunningService<RoleClient, ClientConfig>>,
    child: Mutex<Option<Child>>,
}

impl Connection {
    /// Connects, trying the newest revision first. Some older servers exit on any first message but
    /// `initialize`, so after a failure it starts once more with that.
    pub async fn open(remote: &Remote) -> Result<Connection, Error> {
        let either = ClientLifecycleMode::Auto {
            preferred_versions: vec![ProtocolVersion::V_2026_07_28],
            legacy_version: None,
        };
        match Connection::open_as(remote, either).await {
            Err(error) if matches!(error.kind(), ErrorKind::Transport | ErrorKind::Unavailable) => {
                Connection::open_as(remote, ClientLifecycleMode::Initialize).await
            }
            outcome => outcome,
        }
    }

    async fn open_as(remote: &Remote, lifecycle: ClientLifecycleMode) -> Result<Connection, Error> {
        let mut about = ClientConfig::default();
        about.client_info = Implementation::new("crewmaster", env!("CARGO_PKG_VERSION"));
        about.protocol_version = ProtocolVersion::LATEST_WITH_INITIALIZE;
        let (news, mut child) = (Arc::new(News::default()), None);
        let service = match &remote.address {
            Address::Program(program) => {
                let (process, output, input) = program.spawn().map_err(|why| {
                    remote.wrap(ErrorKind::Unavailable, format!("cannot be started: {why}"), why)
                })?;
                child = Some(process);
                let pipes = Tap(AsyncRwTransport::new(output, input), news.clone());
                serve_client_with_lifecycle(about, pipes, lifecycle).await
            }
            Address::Url(url, headers) => {
                let mut config = StreamableHttpClientTransportConfig::with_uri(url.clone());
                // By default rmcp would try for ever to resume the stream of a server that has
                // died.
                let mut resumption = ExponentialBackoff::default();
                resumption.max_times = Some(2);
                config.retry_config = Arc::new(resumption);
                config.custom_headers = headers.clone();
                config.max_concurrent_requests = MOST_HTTP_REQUESTS;
                let http = Tap(StreamableHttpClientTransport::from_config(config), news.clone());
                serve_client_with_lifecycle(about, http, lifecycle).await
            }
        };
        match service {
            Ok(service) => {
                let peer = service.peer().clone();
                // rmcp's cache would hide a changed list, or a server that has died.
                peer.set_response_cache_config(ClientCacheConfig::disabled()).await;
                Ok(Connection { peer, news, service: service.into(), child: child.into() })
            }
            Err(error) => Err(handshake_failure(remote, error, &mut child).await),
        }
    }

    /// Marks the connection as ended, and says how, as a phrase to follow the server's name.
    pub async fn ending(&self) -> String {
        self.news.ended.cancel();
        ending(&mut *self.child.lock().await).await
    }

    /// Ends the session, which closes a child's input, and stops the child if it outlasts `grace`.
    pub async fn close(&self, grace: Duration) {
        self.news.ended.cancel();
        let session = async { _ = timeout(grace, self.service.lock().await.close()).await };
        let process = async {
            if let Some(child) = &mut *self.child.lock().await {
                child.stop(grace).await;
            }
        };
        tokio::join!(session, process);
    }

    /// The error for a failed request. It also marks the connection as ended if that is at fault.
    pub async fn failure(&self, remote: &Remote, method: &str, error: ServiceError) -> Error {
        let (kind, what) = match error {
            ServiceError::McpError(error) => {
                let kind = match error.code {
                    ErrorCode::INVALID_PARAMS => ErrorKind::InvalidArguments,
                    ErrorCode::METHOD_NOT_FOUND => ErrorKind::NotFound,
                    _ => ErrorKind::Handler,
                };
                (kind, format!("answered with error {}: {}", error.code.0, error.message))
            }
            ServiceError::ResponseTooLarge { max_line_length } => too_large(max_line_length),
            ServiceError::TransportSend(error) if matches!(remote.address, Address::Url(..)) => {
                if !spares_the_session(&error) {
                    self.news.ended.cancel();
                }
                return http_failure(remote, error);
            }
            ServiceError::TransportSend(_) | ServiceError::TransportClosed => {
                let ending = self.ending().await;
                (ErrorKind::Transport, format!("{ending} before it answered `{method}`"))
            }
            other => {
                (ErrorKind::Validation, format!("gave a broken answer to `{method}`: {other}"))
            }
        };
        remote.error(kind, what)
    }
}

async fn ending(child: &mut Option<Child>) -> String {
    let status = match child {
        Some(child) => child.stop(TIME_TO_EXIT).await,
        None => None,
    };
    status.map_or("closed the connection".to_owned(), |status| format!("ended ({status})"))
}

fn too_large(bytes: usize) -> (ErrorKind, String) {
    (ErrorKind::LimitExceeded, format!("sent a message of over {} MiB", bytes >> 20))
}

async fn handshake_failure(
    remote: &Remote,
    error: ClientInitializeError,
    child: &mut Option<Child>,
) -> Error {
    let error = match error {
        ClientInitializeError::LegacyFallbackFailed { fallback, .. } => *fallback,
        other => other,
    };
    let (kind, what) = match error {
        ClientInitializeError::TransportError { error, .. } if child.is_none() => {
            return http_failure(remote, error);
        }
        ClientInitializeError::TransportError { .. }
        | ClientInitializeError::ConnectionClosed(_) => {
            (ErrorKind::Transport, format!("{} during the handshake", ending(child).await))
        }
        ClientInitializeError::ResponseTooLarge { max_line_length } => too_large(max_line_length),
        other => (ErrorKind::Transport, format!("failed the handshake: {other}")),
    };
    remote.error(kind, what)
}

/// Whether the server refused only this request, as when it is busy. A session may hold state, so
/// it is kept after such a failure.
fn spares_the_session(failure: &DynamicTransportError) -> bool {
    matches!(
        failure.error.downcast_ref::<HttpError>(),
        Some(
            HttpError::HttpStatus(_)
                | HttpError::InsufficientScope(_)
                | HttpError::ResponseBodyTooLarge { .. }
        )
    )
}

/// The error for a failed HTTP request.
fn http_failure(remote: &Remote, failure: DynamicTransportError) -> Error {
    let error = match failure.error.downcast::<HttpError>() {
        Ok(error) => *error,
        Err(other) => return remote.error(ErrorKind::Transport, format!("was lost: {other}")),
    };
    // Only reqwest's own errors are kept as a source. The others hold what the server sent, which
    // may repeat a credential in a form that we would not recognize.
    let (kind, what) = match error {
        HttpError::AuthRequired(_) => {
            (ErrorKind::PermissionDenied, "wants other credentials (HTTP 401)".to_owned())
        }
        HttpError::InsufficientScope(_) => {
            (ErrorKind::PermissionDenied, "wants a token with more scopes (HTTP 403)".to_owned())
        }
        HttpError::ResponseBodyTooLarge { max_size } => too_large(max_size),
        HttpError::HttpStatus(error) => {
            (ErrorKind::Unavailable, format!("answered with HTTP status {}", error.status))
        }
        // Errors show only the origin of a URL, so nothing else would point to a wrong path.
        HttpError::UnexpectedServerResponse(what) if what.starts_with("HTTP 404") => {
            let what = "has nothing at the URL's path (HTTP 404); MCP is often at `/mcp`";
            (ErrorKind::Unavailable, what.to_owned())
        }
        HttpError::UnexpectedServerResponse(what) => {
            (ErrorKind::Unavailable, format!("gave no MCP answer: {what}"))
        }
        HttpError::Client(error) => {
            // The URL may hold a credential, and the innermost cause is the most specific.
            let (was_sent, error) = (!error.is_connect(), error.without_url());
            let cause = root_cause(&error);
            let (kind, what) = match was_sent {
                true => (ErrorKind::Transport, format!("was lost: {cause}")),
                false => (ErrorKind::Unavailable, format!("cannot be reached: {cause}")),
            };
            return remote.wrap(kind, what, error);
        }
        other => (ErrorKind::Transport, format!("gave no MCP answer: {other}")),
    };
    remote.error(kind, what)
}
