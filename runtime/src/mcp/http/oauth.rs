//! The server as an OAuth resource server, with the metadata of RFC 9728 and the challenges of RFC
//! 6750.

use std::collections::BTreeSet;
use std::fmt;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use axum_core::body::Body;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use http::{HeaderMap, HeaderValue, Response, StatusCode, Uri, header};
use serde_json::json;

use super::response::{json_response, refused};
use crate::mcp::Server;
use crate::registry::{busy, check_scopes, panic_text};
use crate::{Error, ErrorKind, Identity, Registry, Tool};

const WELL_KNOWN: &str = "/.well-known/oauth-protected-resource";
const TIME_TO_VERIFY: Duration = Duration::from_secs(30);

type Verifier = dyn Fn(String) -> BoxFuture<'static, Result<AccessToken, Error>> + Send + Sync;

/// What your verifier has established about a bearer token.
#[derive(Clone, Debug)]
pub struct AccessToken {
    identity: Identity,
    audiences: Vec<String>,
    expires: Option<SystemTime>,
}

impl AccessToken {
    /// A token that belongs to `identity`, and was issued for these audiences. The server refuses
    /// the token unless it is one of those audiences.
    pub fn new<S: Into<String>>(
        identity: Identity,
        audiences: impl IntoIterator<Item = S>,
    ) -> AccessToken {
        AccessToken {
            identity,
            audiences: audiences.into_iter().map(Into::into).collect(),
            expires: None,
        }
    }

    /// Sets when the token expires.
    #[must_use]
    pub fn with_expiry(self, expires: SystemTime) -> AccessToken {
        AccessToken { expires: Some(expires), ..self }
    }
}

/// How an HTTP server checks bearer tokens. See [`Server::oauth`].
///
/// ```
/// use crewmaster::mcp::{AccessToken, OAuth, Server};
/// use crewmaster::{Error, Registry};
///
/// async fn verify(token: String) -> Result<AccessToken, Error> {
///     // Check the token's signature, or ask its issuer about it.
/// #   Err(Error::new(crewmaster::ErrorKind::PermissionDenied, token))
/// }
///
/// let oauth = OAuth::new("https://tools.example.com/mcp", "https://login.example.com", verify)?;
/// let server = Server::new(Registry::new()).oauth(oauth);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct OAuth {
    resource: String,
    url: Uri,
    issuers: Vec<String>,
    other_audiences: Vec<String>,
    required_scopes: Vec<String>,
    other_scopes: Vec<String>,
    verifier: Arc<Verifier>,
}

/// Every scope that any of a registry's tools requires, as cached in that registry.
struct ToolScopes(BTreeSet<String>);

impl OAuth {
    /// `resource` is the URL at which clients reach the server, and `issuer` that of the
    /// authorization server where they get their tokens.
    ///
    /// `verify` is called with the token of every request, and has 30 seconds. An error of kind
    /// [`Unavailable`](ErrorKind::Unavailable) tells the client to try again, and any other error
    /// that the token is not valid. A panic gives status 500. The message of an error or a panic
    /// goes only to the log.
    ///
    /// # Errors
    ///
    /// Fails if either URL is not an absolute HTTP or HTTPS URL without a query or a fragment.
    pub fn new<F>(
        resource: &str,
        issuer: &str,
        verify: impl Fn(String) -> F + Send + Sync + 'static,
    ) -> Result<OAuth, Error>
    where
        F: Future<Output = Result<AccessToken, Error>> + Send + 'static,
    {
        let oauth = OAuth {
            resource: resource.to_owned(),
            url: plain_url(resource)?,
            issuers: Vec::new(),
            other_audiences: Vec::new(),
            required_scopes: Vec::new(),
            other_scopes: Vec::new(),
            verifier: Arc::new(move |token| Box::pin(verify(token))),
        };
        oauth.issuer(issuer)
    }

    /// Adds another authorization server.
    ///
    /// # Errors
    ///
    /// Fails as [`new`](OAuth::new) does.
    pub fn issuer(mut self, issuer: &str) -> Result<OAuth, Error> {
        plain_url(issuer)?;
        self.issuers.push(issuer.to_owned());
        Ok(self)
    }

    /// Accepts an audience besides the resource's URL, for an issuer that knows this server by
    /// another name.
    pub fn audience(mut self, audience: impl Into<String>) -> OAuth {
        self.other_audiences.push(audience.into());
        self
    }

    /// Adds a scope that every request needs, beside those that a tool requires.
    ///
    /// # Errors
    ///
    /// Fails if the scope is empty, or has a space, a quote, a backslash, or anything but printable
    /// ASCII.
    pub fn require_scope(mut self, scope: impl Into<String>) -> Result<OAuth, Error> {
        self.required_scopes.push(scope.into());
        check_scopes(&self.required_scopes, &self.resource).map(|()| self)
    }

    /// Adds a scope that clients should ask for, though none of the server's tools requires it,
    /// such as one that your own code checks.
    ///
    /// # Errors
    ///
    /// Fails as [`require_scope`](OAuth::require_scope) does.
    pub fn advertise_scope(mut self, scope: impl Into<String>) -> Result<OAuth, Error> {
        self.other_scopes.push(scope.into());
        check_scopes(&self.other_scopes, &self.resource).map(|()| self)
    }

    /// The path of the metadata, such as `/.well-known/oauth-protected-resource/mcp`. With
    /// [`into_service`](Server::into_service), route this path to the service too.
    pub fn metadata_path(&self) -> String {
        let path = self.url.path();
        format!("{WELL_KNOWN}{}", if path == "/" { "" } else { path })
    }

    pub(super) fn is_metadata(&self, path: &str) -> bool {
        path.starts_with(WELL_KNOWN) && (path == WELL_KNOWN || path == self.metadata_path())
    }

    pub(super) fn metadata(&self, server: &Server) -> Response<Body> {
        let mut metadata = json!({
            "resource": self.resource,
            "resource_name": server.name,
            "authorization_servers": self.issuers,
            "bearer_methods_supported": ["header"],
        });
        let scopes = self.all_scopes(server);
        if !scopes.is_empty() {
            metadata["scopes_supported"] = json!(scopes);
        }
        let mut response = json_response(StatusCode::OK, &metadata);
        // The metadata is public, and a client in a browser must be able to read it.
        let any = HeaderValue::from_static("*");
        response.headers_mut().insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, any);
        response
    }

    /// Verifies the request's token. Returns the caller, or the response that refuses them.
    pub(super) async fn authenticate(
        &self,
        headers: &HeaderMap,
        server: &Server,
    ) -> Result<Identity, Response<Body>> {
        // The challenge lists every scope. A caller does not see the tools whose scopes they lack,
        // so they would never learn to ask for those later.
        let unauthorized =
            |fault| self.challenge(StatusCode::UNAUTHORIZED, fault, &self.all_scopes(server));
        let invalid = |why| unauthorized(Some(("invalid_token", why)));
        let token = bearer_token(headers).ok_or_else(|| unauthorized(None))?;
        let verify =
            async { tokio::time::timeout(TIME_TO_VERIFY, (self.verifier)(token.to_owned())).await };
        let verified = AssertUnwindSafe(verify).catch_unwind().await.map_err(|panic| {
            tracing::error!(panic = panic_text(&*panic), "the verifier of tokens panicked");
            let why = "the token could not be verified; the reason is in the host's log";
            let body = json!({"error": "server_error", "error_description": why});
            json_response(StatusCode::INTERNAL_SERVER_ERROR, &body)
        })?;
        let AccessToken { identity, audiences, expires } = match verified {
            Ok(Ok(token)) => token,
            Ok(Err(error)) if error.kind() != ErrorKind::Unavailable => {
                tracing::debug!(%error, "a token was refused");
                return Err(invalid("the token is not valid"));
            }
            failed => {
                let error = failed.ok().and_then(Result::err).map(tracing::field::display);
                tracing::warn!(error, "the verifier of tokens gave no verdict");
                return Err(refused(&busy("it cannot verify tokens now"), None));
            }
        };
        if expires.is_some_and(|expires| expires <= SystemTime::now()) {
            return Err(invalid("the token has expired"));
        } else if !audiences.iter().any(|audience| self.is_known_as(audience)) {
            return Err(invalid("the token was issued for another resource"));
        }
        self.insufficient_scope(&identity, None, server).map_or(Ok(identity), Err)
    }

    /// The 403 response, if the caller lacks a scope that the server or `tool` requires.
    pub(super) fn insufficient_scope(
        &self,
        caller: &Identity,
        tool: Option<&Tool>,
        server: &Server,
    ) -> Option<Response<Body>> {
        let of_tool = tool.map_or(&[][..], |tool| tool.action().required_scopes());
        let needed = self.required_scopes.iter().chain(of_tool);
        if needed.clone().all(|scope| caller.has_scope(scope)) {
            return None;
        }
        // A client asks for exactly the scopes in the challenge, so include those that it already
        // has.
        let mut scopes = self.all_scopes(server);
        scopes.retain(|scope| caller.has_scope(scope));
        scopes.extend(needed.cloned());
        let fault = ("insufficient_scope", "the token lacks a scope that this request needs");
        Some(self.challenge(StatusCode::FORBIDDEN, Some(fault), &scopes))
    }

    fn is_known_as(&self, audience: &str) -> bool {
        // Clients and issuers disagree on whether a URL ends with a slash.
        audience.trim_end_matches('/') == self.resource.trim_end_matches('/')
            || self.other_audiences.iter().any(|other| other == audience)
    }

    fn all_scopes(&self, server: &Server) -> BTreeSet<String> {
        let required = |registry: &Registry| {
            let scopes = registry.tools().flat_map(|tool| tool.action().required_scopes());
            ToolScopes(scopes.cloned().collect())
        };
        let source = server.discovered.as_ref().unwrap_or(&server.source);
        let of_tools = source.snapshot(&server.context).derived(required);
        of_tools.0.iter().chain(&self.required_scopes).chain(&self.other_scopes).cloned().collect()
    }

    /// A response with a `WWW-Authenticate` header. `fault` is the error's code and description,
    /// which RFC 6750 leaves out for a request that had no token at all.
    fn challenge(
        &self,
        status: StatusCode,
        fault: Option<(&str, &str)>,
        scopes: &BTreeSet<String>,
    ) -> Response<Body> {
        let (code, why) = fault.unzip();
        let scheme = self.url.scheme_str().unwrap_or_default();
        let metadata = format!("{scheme}://{}{}", self.host(), self.metadata_path());
        let scopes = Vec::from_iter(scopes.iter().map(String::as_str)).join(" ");
        let parameters = [
            ("error", code),
            ("error_description", why),
            ("resource_metadata", Some(metadata.as_str())),
            ("scope", Some(scopes.as_str()).filter(|scopes| !scopes.is_empty())),
        ];
        let quoted =
            parameters.iter().filter_map(|(key, value)| Some(format!("{key}=\"{}\"", (*value)?)));
        let challenge = format!("Bearer {}", Vec::from_iter(quoted).join(", "));
        let body = json!({
            "error": code.unwrap_or("unauthorized"),
            "error_description": why.unwrap_or("the request needs a bearer token"),
        });
        let mut response = json_response(status, &body);
        let challenge =
            HeaderValue::try_from(challenge).expect("URLs and scopes have been checked");
        response.headers_mut().insert(header::WWW_AUTHENTICATE, challenge);
        response
    }

    pub(super) fn host(&self) -> &str {
        self.url.authority().map_or("", |authority| authority.as_str())
    }
}

impl fmt::Debug for OAuth {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("OAuth").field("resource", &self.resource).finish_non_exhaustive()
    }
}

/// The token in the `Authorization` header. With two such headers there is none, since a proxy in
/// front might have checked the other.
fn bearer_token(headers: &HeaderMap) -> Option<&str> {
    let mut all = headers.get_all(header::AUTHORIZATION).iter();
    let (Some(only), None) = (all.next(), all.next()) else { return None };
    let (scheme, token) = only.to_str().ok()?.trim().split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(token.trim_start())
}

/// Parses an absolute HTTP or HTTPS URL that can be quoted in a header as it is.
fn plain_url(text: &str) -> Result<Uri, Error> {
    let is_plain = text.bytes().all(|byte| byte.is_ascii_graphic() && !b"\"\\?#@".contains(&byte));
    let is_absolute = |url: &Uri| matches!(url.scheme_str(), Some("http" | "https"));
    text.parse().ok().filter(|url| is_plain && is_absolute(url)).ok_or_else(|| {
        Error::validation(format!(
            "{text:?} is not an absolute HTTP or HTTPS URL without a user, a query or a fragment"
        ))
    })
}
