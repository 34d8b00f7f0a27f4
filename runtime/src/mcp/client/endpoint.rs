//! [`Endpoint`]: the builder for a [`Client`].

use std::collections::HashMap;
use std::fmt;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use http::{HeaderName, HeaderValue};
use reqwest::Url;

use super::Client;
use super::child::Program;
use super::link::Link;
use super::remote::{Address, Remote, Settings};
use super::secrets::Secrets;
use crate::{Error, ErrorKind};

/// The cap on a timeout. Adding `Duration::MAX` to an `Instant` would panic.
const LONGEST_TIMEOUT: Duration = Duration::from_secs(365 * 24 * 3600);

/// An MCP server to connect to: a program to start, or a URL.
///
/// ```no_run
/// use crewmaster::mcp::Endpoint;
///
/// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let client = Endpoint::url("https://tools.example.com/mcp")
///     .header("Authorization", format!("Bearer {}", std::env::var("TOOLS_TOKEN")?))
///     .prefix("billing")
///     .connect()
///     .await?;
/// # Ok(()) }
/// ```
#[must_use]
pub struct Endpoint {
    target: Target,
    headers: Vec<(String, String)>,
    settings: Settings,
}

enum Target {
    Command(Box<Command>),
    Url(String),
}

impl Endpoint {
    fn new(target: Target) -> Endpoint {
        let settings = Settings {
            prefix: None,
            is_trusted: false,
            timeout: Duration::from_secs(30),
            on_trouble: Arc::new(|error| tracing::warn!(%error, "trouble with an MCP server")),
        };
        Endpoint { target, headers: Vec::new(), settings }
    }

    /// A server that runs as a child process and speaks over its standard input and output. As with
    /// any [`Command`], it inherits our environment and standard error unless the command says
    /// otherwise.
    pub fn command(command: Command) -> Endpoint {
        Endpoint::new(Target::Command(Box::new(command)))
    }

    /// A server on Streamable HTTP.
    pub fn url(url: impl Into<String>) -> Endpoint {
        Endpoint::new(Target::Url(url.into()))
    }

    /// Sends a header with each HTTP request. Its value never appears in an error.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Endpoint {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Renames each tool to `PREFIX_tool`. Errors also call the server by this name.
    pub fn prefix(mut self, prefix: impl Into<String>) -> Endpoint {
        self.settings.prefix = Some(prefix.into());
        self
    }

    /// Sets whether to trust the server's `readOnlyHint`. By default each of its tools counts as
    /// one that writes, so a [read-only context](crate::Context::with_read_only) can call none.
    pub fn trusted(mut self, is_trusted: bool) -> Endpoint {
        self.settings.is_trusted = is_trusted;
        self
    }

    /// Sets how long the server may take to start, to list its tools, or to answer a call. The
    /// default is 30 seconds. A call that keeps reporting progress may take ten times as long.
    pub fn timeout(mut self, timeout: Duration) -> Endpoint {
        self.settings.timeout = timeout.min(LONGEST_TIMEOUT);
        self
    }

    /// Sets a hook for the errors that no call returns: a lost connection, a failed list, or a tool
    /// that was left out. By default they are logged.
    pub fn on_trouble(mut self, hook: impl Fn(&Error) + Send + Sync + 'static) -> Endpoint {
        self.settings.on_trouble = Arc::new(hook);
        self
    }

    /// Connects, and waits for the list of tools.
    ///
    /// # Errors
    ///
    /// Fails if the server cannot be reached, does not answer in time, or sends an invalid list.
    pub async fn connect(self) -> Result<Client, Error> {
        let client = self.start()?;
        if let Err(error) = client.ready().await {
            client.close().await;
            return Err(error);
        }
        Ok(client)
    }

    /// Connects in the background, and keeps trying. The client has no tools until it is
    /// [ready](Client::ready).
    ///
    /// # Errors
    ///
    /// Fails if the URL or a header is not valid.
    ///
    /// # Panics
    ///
    /// Panics outside a Tokio runtime.
    pub fn start(self) -> Result<Client, Error> {
        let mut secrets = Secrets::default();
        let (place, address) = match self.target {
            Target::Command(_) if !self.headers.is_empty() => {
                return Err(Error::validation("headers are for a server at a URL"));
            }
            Target::Command(command) => {
                secrets.add_environment(&command);
                let program = command.get_program().to_string_lossy().into_owned();
                (program, Address::Program(Box::new(Program::new(*command))))
            }
            Target::Url(url) => {
                let url = web_url(&url)?;
                secrets.add_url(&url);
                self.headers.iter().for_each(|(_, value)| secrets.add_header(value));
                let origin = url.origin().ascii_serialization();
                (origin, Address::Url(url.as_str().into(), header_map(&self.headers)?))
            }
        };
        let label = self.settings.prefix.clone().unwrap_or(place);
        Ok(Client::start(Link::new(Remote { label, address, settings: self.settings, secrets })))
    }
}

// Arguments, headers and the URL may all hold credentials.
impl fmt::Debug for Endpoint {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let mut fields = formatter.debug_struct("Endpoint");
        fields.field("prefix", &self.settings.prefix).finish_non_exhaustive()
    }
}

fn web_url(text: &str) -> Result<Url, Error> {
    let url = Url::parse(text)
        .map_err(|why| Error::wrap(ErrorKind::Validation, "the server's URL is not valid", why))?;
    match url.scheme() {
        "http" | "https" => Ok(url),
        _ => Err(Error::validation("the server's URL has to start with http:// or https://")),
    }
}

fn header_map(headers: &[(String, String)]) -> Result<HashMap<HeaderName, HeaderValue>, Error> {
    let mut map = HashMap::new();
    for (name, value) in headers {
        // An invalid name may be a misplaced credential, so the error does not quote it.
        let name = HeaderName::try_from(name.trim())
            .map_err(|_| Error::validation("the name of a header is not valid"))?;
        let refuse = |why| Error::validation(format!("the header `{name}` {why}"));
        let mut value =
            HeaderValue::try_from(value.trim()).map_err(|_| refuse("has no valid value"))?;
        value.set_sensitive(true);
        if map.insert(name.clone(), value).is_some() {
            return Err(refuse("is given twice"));
        }
    }
    Ok(map)
}
