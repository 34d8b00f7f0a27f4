//! Credentials and TLS for a connection to NATS.

use std::fmt;
use std::path::PathBuf;

use async_nats::{ConnectOptions, ServerAddr};
use futures_util::future::{self, BoxFuture};
use percent_encoding::percent_decode_str;

use super::refusals::Refusals;
use super::{NatsBus, failed};
use crate::{Error, ErrorKind};

/// The credentials and certificates for a connection to NATS.
///
/// ```no_run
/// # #[tokio::main] async fn main() -> Result<(), crewmaster::Error> {
/// let bus = crewmaster::mesh::NatsOptions::new()
///     .root_certificates("ca.pem")
///     .client_certificate("node.pem", "node.key")
///     .connect("tls://nats.example.com:4222")
///     .await?;
/// # Ok(()) }
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct NatsOptions {
    credentials: Option<String>,
    client_certificate: Option<(PathBuf, PathBuf)>,
    root_certificates: Option<PathBuf>,
}

impl NatsOptions {
    /// Options with no credentials except those in the URL, and the system's root certificates.
    pub fn new() -> NatsOptions {
        NatsOptions::default()
    }

    /// Sets the text of a `.creds` file.
    pub fn credentials(self, text: impl Into<String>) -> NatsOptions {
        NatsOptions { credentials: Some(text.into()), ..self }
    }

    /// Sets the PEM files of a client certificate and its key. The connection then requires TLS.
    pub fn client_certificate(
        self,
        certificate: impl Into<PathBuf>,
        key: impl Into<PathBuf>,
    ) -> NatsOptions {
        NatsOptions { client_certificate: Some((certificate.into(), key.into())), ..self }
    }

    /// Sets a PEM file of the certificate authorities to trust. The connection then requires TLS.
    pub fn root_certificates(self, file: impl Into<PathBuf>) -> NatsOptions {
        NatsOptions { root_certificates: Some(file.into()), ..self }
    }

    /// Like [`NatsBus::connect`], with these options.
    ///
    /// # Errors
    ///
    /// Fails as `NatsBus::connect` does, or if the credentials or the certificates cannot be read.
    pub async fn connect(self, url: &str) -> Result<NatsBus, Error> {
        self.open(url).await
    }

    /// The future is boxed so that it is compiled here, and not in each user's crate.
    fn open(self, url: &str) -> BoxFuture<'_, Result<NatsBus, Error>> {
        Box::pin(async move {
            // The URL may hold a password, so no error quotes it.
            let servers: Result<Vec<ServerAddr>, _> =
                url.split(',').map(|url| url.trim().parse()).collect();
            let servers = servers.map_err(|_| {
                Error::validation("the NATS URL is not valid; write it as nats://HOST:4222")
            })?;
            let refusals = Refusals::default();
            let noted = refusals.clone();
            let options = with_login(self.for_client()?, &servers).event_callback(move |event| {
                noted.note(event);
                future::ready(())
            });
            match options.connect(servers).await {
                Ok(client) => Ok(NatsBus { client, refusals }),
                Err(error) => {
                    Err(failed(format_args!("cannot connect to {}: {error}", addresses(url)))
                        .with_source(error))
                }
            }
        })
    }

    fn for_client(self) -> Result<ConnectOptions, Error> {
        let mut options = match &self.credentials {
            Some(text) => ConnectOptions::with_credentials(text).map_err(|error| {
                Error::wrap(ErrorKind::Validation, "the NATS credentials are not valid", error)
            })?,
            None => ConnectOptions::new(),
        };
        if let Some((certificate, key)) = self.client_certificate {
            options = options
                .add_client_certificate(readable(certificate)?, readable(key)?)
                .require_tls(true);
        }
        if let Some(file) = self.root_certificates {
            options = options.add_root_certificates(readable(file)?).require_tls(true);
        }
        Ok(options)
    }
}

/// Checks that a file can be opened. The NATS client's own error would not say which file it cannot
/// read.
fn readable(path: PathBuf) -> Result<PathBuf, Error> {
    match std::fs::File::open(&path) {
        Ok(_) => Ok(path),
        Err(error) => Err(Error::wrap(
            ErrorKind::Validation,
            format!("cannot read {}", path.display()),
            error,
        )),
    }
}

/// Adds the user and password, or the token, of the first URL that has any.
fn with_login(options: ConnectOptions, servers: &[ServerAddr]) -> ConnectOptions {
    let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
    match servers.iter().find_map(|server| Some((server.username()?, server.password()))) {
        Some((user, Some(password))) => options.user_and_password(decoded(user), decoded(password)),
        Some((token, None)) => options.token(decoded(token)),
        None => options,
    }
}

/// The hosts and ports in a list of URLs, without credentials, for an error message. It works on
/// the text, since a URL parser would take part of a secret with a bare `/` or `,` for a host.
fn addresses(urls: &str) -> String {
    let mut hosts = Vec::new();
    for (index, url) in urls.split("://").enumerate() {
        let after_login = url.rsplit('@').next().unwrap_or_default();
        let mut listed: Vec<_> = after_login.split(',').collect();
        // The last item before the next `://` is that URL's scheme.
        if index < urls.matches("://").count() {
            listed.pop();
        }
        hosts.extend(
            listed.into_iter().filter_map(|host| host.trim().split(['/', '?', '#']).next()),
        );
    }
    hosts.join(", ")
}

// The credentials stay out of logs.
impl fmt::Debug for NatsOptions {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("NatsOptions").finish_non_exhaustive()
    }
}
