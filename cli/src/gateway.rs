//! `crewmaster gateway`: connects to several MCP servers, and serves all their tools as one.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use crewmaster::mcp::Client;
use crewmaster::search::Hybrid;
use crewmaster::{Context, Registry, ResultLimit, ToolSource, shutdown_signal};
use futures_util::future::join_all;
use futures_util::stream::{self, BoxStream};
use futures_util::{FutureExt, StreamExt};
use tokio::sync::watch;

use crate::meaning::{self, Meaning};
use crate::server::seconds;
use crate::terminal::{self, FINE, line};
use crate::{files, servers_file};

#[derive(clap::Args)]
pub struct Arguments {
    /// The servers, as {"mcpServers": {"NAME": {"command": .., "args": [..]} or {"url": ..}}}
    file: PathBuf,
    /// Serve on this port of loopback, and not on stdio; 0 takes a free one
    #[arg(long, value_name = "PORT")]
    http: Option<u16>,
    /// Refuse every tool but those that a trusted server marks read-only
    #[arg(long)]
    read_only: bool,
    /// Believe this server's read-only marks, as "trusted": true in FILE does; may repeat
    #[arg(long, value_name = "SERVER")]
    trust: Vec<String>,
    /// List only two tools, by which to find and call the rest
    #[arg(long)]
    discovery: bool,
    /// Cut a result that has more text than this
    #[arg(long, value_name = "BYTES", default_value_t = 128 << 10)]
    result_limit: usize,
    /// How long a server may take to start or to answer
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    timeout: Duration,
    /// How long to wait for the servers before serving; a slower one joins later
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = seconds)]
    wait: Duration,
    #[command(flatten)]
    meaning: Meaning,
}

/// Serves until the input ends or a signal comes, then closes every server that it started.
pub async fn run(arguments: Arguments) -> Result<ExitCode, String> {
    if arguments.file.as_os_str() == "-" && arguments.http.is_none() {
        return Err("FILE cannot be standard input, which is where the gateway serves".to_owned());
    }
    // Read the file before taking over Ctrl+C, or a read that blocks could not be interrupted.
    let entries = servers_file::read(&arguments.file)?;
    let ranker = arguments.meaning.ranker()?;
    let stop = shutdown_signal().shared();
    let clients = start(entries, &arguments)?;
    let outcome = tokio::select! {
        () = wait_for(&clients, arguments.wait) => serve(&clients, &arguments, ranker, stop.clone()).await,
        () = stop.clone() => Ok(()),
    };
    join_all(clients.iter().map(|(_, client)| client.close())).await;
    outcome.map(|()| ExitCode::SUCCESS).map_err(|error| error.to_string())
}

/// Starts a client for each server, and returns them with their names. A server that cannot be
/// started is left out with a warning.
fn start(
    entries: Vec<servers_file::Entry>,
    arguments: &Arguments,
) -> Result<Vec<(String, Client)>, String> {
    let file = files::name(&arguments.file);
    let is_there = |name: &&String| entries.iter().any(|entry| entry.name == **name);
    if let Some(name) = arguments.trust.iter().find(|name| !is_there(name)) {
        return Err(format!("--trust {name}: {file} has no such server"));
    }
    let mut clients = Vec::new();
    for servers_file::Entry { name, is_trusted, endpoint } in entries {
        let is_trusted = is_trusted || arguments.trust.contains(&name);
        if arguments.read_only && !is_trusted {
            terminal::warn(format!(
                "--read-only refuses every tool of `{name}`; to believe its read-only marks, add --trust {name}"
            ));
        }
        let started = endpoint.and_then(|endpoint| {
            let endpoint = endpoint.trusted(is_trusted).timeout(arguments.timeout);
            endpoint
                .on_trouble(|error| terminal::warn(error))
                .start()
                .map_err(|why| why.to_string())
        });
        match started {
            Ok(client) => clients.push((name, client)),
            Err(why) => terminal::warn(format!("{file}: the server `{name}` is left out: {why}")),
        }
    }
    if clients.is_empty() { Err(format!("{file} has no server to start")) } else { Ok(clients) }
}

/// Waits until every server is ready, or for `wait` at most, and warns of those that are not.
async fn wait_for(clients: &[(String, Client)], wait: Duration) {
    join_all(clients.iter().map(async |(name, client)| {
        if tokio::time::timeout(wait, client.ready()).await.is_err() {
            terminal::warn(format!("the server `{name}` is not ready; its tools come when it is"));
        }
    }))
    .await;
}

async fn serve(
    clients: &[(String, Client)],
    arguments: &Arguments,
    ranker: Option<Hybrid>,
    stop: impl Future<Output = ()> + Send + 'static,
) -> Result<(), crewmaster::Error> {
    let clients: Vec<Client> = clients.iter().map(|(_, client)| client.clone()).collect();
    let tools = Joined::new(clients, ResultLimit::new(arguments.result_limit));
    let server = meaning::server(tools, arguments.discovery, ranker)
        .version(env!("CARGO_PKG_VERSION"))
        .context(Context::default().with_read_only(arguments.read_only))
        .shutdown_on(stop);
    let Some(port) = arguments.http else { return server.serve_stdio().await };
    let bound = server.bind(port).await?;
    terminal::tell([line(FINE, "serving", bound.url())]);
    bound.serve().await
}

/// The tools of all the servers in one registry, which is rebuilt when any server's tools change.
struct Joined(watch::Receiver<Registry>);

impl Joined {
    fn new(clients: Vec<Client>, limit: ResultLimit) -> Joined {
        let mut changes = stream::select_all(clients.iter().filter_map(Client::changes));
        let (sender, receiver) = watch::channel(join(&clients, limit));
        tokio::spawn(async move {
            while changes.next().await.is_some() {
                sender.send_replace(join(&clients, limit));
            }
        });
        Joined(receiver)
    }
}

/// Puts every client's current tools in one registry. If two have the same name, the first stays.
fn join(clients: &[Client], limit: ResultLimit) -> Registry {
    let mut joined = Registry::new().with_middleware(limit);
    for registry in clients.iter().map(Client::registry) {
        for tool in registry.tools() {
            if let Err(why) = joined.register("*", tool.clone()) {
                terminal::warn(format!("a tool is left out: {why}"));
            }
        }
    }
    joined
}

impl ToolSource for Joined {
    fn snapshot(&self, _: &Context) -> Registry {
        self.0.borrow().clone()
    }

    fn changes(&self) -> Option<BoxStream<'static, ()>> {
        let mut tools = self.0.clone();
        tools.mark_unchanged();
        let next =
            async |mut tools: watch::Receiver<_>| tools.changed().await.ok().map(|()| ((), tools));
        Some(stream::unfold(tools, next).boxed())
    }
}
