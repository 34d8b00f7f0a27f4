//! Where a server is, and how to treat it.

use std::collections::HashMap;
use std::fmt;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use http::{HeaderName, HeaderValue};
use reqwest::Url;

use super::Client;
use super::child::Program;
use super::link::{Address, Link};
use super::secrets::Secrets;
use crate::Error;

/// Longer than anyone waits, and short enough to add to a clock.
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

pub(super) struct Settings {
    pub prefix: Option<String>,
    pub is_trusted: bool,
    pub timeout: Duration,
    pub on_trouble: Arc<dyn Fn(&Error) + Send + Sync>,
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

    /// A server on the standard input and output of a child process. As with any [`Command`], it
    /// has our environment and standard error unless the command says otherwise.
    pub fn command(command: Command) -> Endpoint {
        Endpoint::new(Target::Command(Box::new(command)))
    }

    /// A server on Streamable HTTP.
    pub fn url(url: impl Into<String>) -> Endpoint {
        Endpoint::new(Target::Url(url.into()))
    }

    /// Sends a header with each HTTP request. Its value never shows in an error.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Endpoint {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Names each tool `PREFIX_tool`, and the server by this name in errors.
    pub fn prefix(mut self, prefix: impl Into<String>) -> Endpoint {
        self.settings.prefix = Some(prefix.into());
        self
    }

    /// Sets whether to believe the server's `readOnlyHint`. By default each of its tools counts as
    /// writing, so a [read-only context](crate::Context::with_read_only) can call none.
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

    /// Sets who hears of a lost connection, a list that failed, or a tool that was left out. By
    /// default that is the log.
    pub fn on_trouble(mut self, hook: impl Fn(&Error) + Send + Sync + 'static) -> Endpoint {
        self.settings.on_trouble = Arc::new(hook);
        self
    }

    /// Connects, and waits for the list of tools.
    ///
    /// # Errors
    ///
    /// If the server cannot be reached, does not answer in time, or sends a list that is not valid.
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
    /// If the URL or a header is not valid.
    ///
    /// # Panics
    ///
    /// Outside a Tokio runtime.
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
        Ok(Client::start(Link::new(label, address, self.settings, secrets)))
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
        .map_err(|why| Error::validation(format!("the server's URL is not valid: {why}")))?;
    match url.scheme() {
        "http" | "https" => Ok(url),
        _ => Err(Error::validation("the server's URL has to start with http:// or https://")),
    }
}

fn header_map(headers: &[(String, String)]) -> Result<HashMap<HeaderName, HeaderValue>, Error> {
    let mut map = HashMap::new();
    for (name, value) in headers {
        // A name that is not valid may be a misplaced credential, so it is not quoted.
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
