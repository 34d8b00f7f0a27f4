//! `crewmaster snapshot`, and the arguments by which it and `verify` connect to one MCP server.

use std::ffi::OsString;
use std::process::{Command, ExitCode};
use std::time::Duration;

use crewmaster::mcp::{Client, Endpoint};
use crewmaster::shutdown_signal;

use crate::terminal;

#[derive(clap::Args)]
pub struct Server {
    /// The server's address, on Streamable HTTP
    #[arg(long, required_unless_present = "command", conflicts_with = "command")]
    url: Option<String>,
    /// With --url, a header to send, as `Name: value`; may repeat
    #[arg(long, short = 'H', conflicts_with = "command")]
    header: Vec<String>,
    /// The program that serves on stdio, and its arguments
    #[arg(last = true)]
    command: Vec<OsString>,
}

#[derive(clap::Args)]
pub struct Snapshot {
    /// How long the server may take to start, and then to list its tools
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = seconds)]
    timeout: Duration,
    #[command(flatten)]
    server: Server,
}

/// Parses an argument that is a positive number of seconds, which may have a fraction.
pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.filter(|seconds| !seconds.is_zero()).ok_or("it has to be a number above zero")
}

impl Server {
    fn endpoint(&self) -> Result<Endpoint, String> {
        if let Some((program, arguments)) = self.command.split_first() {
            let mut command = Command::new(program);
            command.args(arguments);
            return Ok(Endpoint::command(command));
        }
        let endpoint = Endpoint::url(self.url.as_deref().unwrap_or_default());
        self.header.iter().try_fold(endpoint, |endpoint, header| {
            let (name, value) =
                header.split_once(':').ok_or("a header is written as `Name: value`")?;
            Ok(endpoint.header(name, value))
        })
    }

    /// Connects, runs `work` with the client, and closes the client whatever happens.
    ///
    /// A server that we started does not get our Ctrl+C, so the signal is caught here in order to
    /// stop that process before we exit.
    pub async fn with_client<T>(
        &self,
        timeout: Duration,
        work: impl AsyncFnOnce(&Client) -> Result<T, crewmaster::Error>,
    ) -> Result<T, String> {
        let interrupted = shutdown_signal();
        let client =
            self.endpoint()?.timeout(timeout).start().map_err(|error| error.to_string())?;
        let outcome = tokio::select! {
            outcome = async { client.ready().await?; work(&client).await } => {
                outcome.map_err(|error| error.to_string())
            }
            () = interrupted => Err("interrupted".to_owned()),
        };
        client.close().await;
        outcome
    }
}

/// Prints the server's tools as it listed them.
pub async fn snapshot(arguments: Snapshot) -> Result<ExitCode, String> {
    let list = async |client: &Client| Ok(client.listed());
    let tools = arguments.server.with_client(arguments.timeout, list).await?;
    terminal::data(&format!("{tools:#}\n")).map(|()| ExitCode::SUCCESS)
}
