//! `crewmaster mesh`: lists, calls or serves the tools of the nodes on a NATS server.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use crewmaster::mesh::{Client, Inventory, NatsOptions, Reach};
use crewmaster::{Context, shutdown_signal};

use crate::files;
use crate::meaning::{self, Meaning};
use crate::terminal::{self, BAD, DOUBTFUL, line};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print the fleet's catalog; exit with 1 if it is incomplete
    Inventory(Fleet),
    /// Call one tool and print its result; exit with 1 if it fails
    Call {
        /// The tool's name in the catalog
        tool: String,
        /// A JSON object, with the routing parameters; `-` is standard input
        #[arg(default_value = "{}")]
        arguments: String,
        #[command(flatten)]
        fleet: Fleet,
    },
    /// Serve the fleet's tools over MCP on stdio, following nodes as they come and go
    Gateway {
        /// Refuse the tools that may write
        #[arg(long)]
        read_only: bool,
        /// List only two tools, by which to find and call the rest
        #[arg(long)]
        discovery: bool,
        #[command(flatten)]
        fleet: Fleet,
        #[command(flatten)]
        meaning: Meaning,
    },
}

#[derive(clap::Args)]
pub struct Fleet {
    /// The NATS server, as nats://[USER:PASSWORD@]HOST:PORT; also tls://, ws:// and wss://
    #[arg(long, value_name = "URL", env = "NATS_URL", hide_env_values = true)]
    server: String,
    /// A NATS credentials file
    #[arg(long, value_name = "FILE")]
    creds: Option<PathBuf>,
    /// A client certificate, as PEM
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The key of the client certificate, as PEM
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// The certificate authorities to trust, as PEM
    #[arg(long, value_name = "FILE")]
    tls_ca: Option<PathBuf>,
    /// Take the inventory of this region alone
    #[arg(long)]
    region: Option<String>,
    /// With --region, take that of this node alone
    #[arg(long, requires = "region")]
    agent: Option<String>,
    /// How long an inventory may take
    #[arg(long, value_name = "SECONDS", default_value_t = 12, value_parser = clap::value_parser!(u32).range(1..))]
    deadline: u32,
}

pub async fn run(command: Command) -> Result<ExitCode, String> {
    match command {
        Command::Inventory(fleet) => {
            let (_, inventory) = fleet.inventory(BAD, "error").await?;
            terminal::data(&format!(
                "{}\n",
                serde_json::to_string_pretty(inventory.catalog()).map_err(text)?
            ))?;
            Ok(ExitCode::from(u8::from(!inventory.is_complete())))
        }
        Command::Call { tool, arguments, fleet } => call(&tool, arguments, &fleet).await,
        Command::Gateway { read_only, discovery, fleet, meaning } => {
            let ranker = meaning.ranker()?;
            let tools = fleet.connect().await?.follow(fleet.reach()).await.map_err(text)?;
            meaning::server(tools, discovery, ranker)
                .version(env!("CARGO_PKG_VERSION"))
                .context(Context::default().with_read_only(read_only))
                .shutdown_on(shutdown_signal())
                .serve_stdio()
                .await
                .map(|()| ExitCode::SUCCESS)
                .map_err(text)
        }
    }
}

/// Calls one tool of the fleet, and prints its result or its error.
async fn call(tool: &str, arguments: String, fleet: &Fleet) -> Result<ExitCode, String> {
    let arguments = if arguments == "-" { files::text("-".as_ref())? } else { arguments };
    let (client, inventory) = fleet.inventory(DOUBTFUL, "warning").await?;
    let tools = client.runner(inventory.catalog()).map_err(text)?;
    // A tool that needs approval gets it: the user asked for this very call.
    match tools.call(tool, &arguments, &Context::default().with_approval(|_| async { true })).await
    {
        Ok(output) => terminal::data(&format!("{output}\n")).map(|()| ExitCode::SUCCESS),
        Err(error) => {
            terminal::tell(error.to_string().lines().map(|fault| line(BAD, "error", fault)));
            Ok(ExitCode::FAILURE)
        }
    }
}

impl Fleet {
    async fn connect(&self) -> Result<Client, String> {
        let mut options = NatsOptions::new();
        if let Some(path) = &self.creds {
            options = options.credentials(files::text(path)?);
        }
        if let Some((certificate, key)) = self.tls_cert.as_ref().zip(self.tls_key.as_ref()) {
            options = options.client_certificate(certificate, key);
        }
        if let Some(path) = &self.tls_ca {
            options = options.root_certificates(path);
        }
        let bus = options.connect(&self.server).await;
        Ok(Client::new(bus.map_err(text)?).deadline(Duration::from_secs(self.deadline.into())))
    }

    /// The part of the fleet that `--region` and `--agent` select.
    fn reach(&self) -> Reach {
        match (self.region.clone(), self.agent.clone()) {
            (Some(region), Some(agent)) => Reach::Node(region, agent),
            (Some(region), None) => Reach::Region(region),
            (None, _) => Reach::Global,
        }
    }

    /// Connects and takes the inventory. Each node or region that is missing from it is reported on
    /// stderr, with this `style` and `label`.
    async fn inventory(
        &self,
        style: anstyle::Style,
        label: &str,
    ) -> Result<(Client, Inventory), String> {
        let client = self.connect().await?;
        let inventory =
            client.get_capability_inventory(&self.reach(), false).await.map_err(text)?;
        let conflicts =
            inventory.conflicts().iter().map(|conflict| line(DOUBTFUL, "warning", conflict));
        terminal::tell(
            inventory.errors().iter().map(|error| line(style, label, error)).chain(conflicts),
        );
        Ok((client, inventory))
    }
}

fn text(error: impl ToString) -> String {
    error.to_string()
}
