//! The `crewmaster` command: its arguments, and the choice of the module that runs each subcommand.
//!
//! The doc comments on the argument types, here and in those modules, are the text of `--help`.

mod commands;
mod files;
#[cfg(feature = "mcp")]
mod gateway;
#[cfg(feature = "mcp")]
mod json_file;
mod left_out;
mod meaning;
#[cfg(feature = "mesh")]
mod mesh;
mod search;
#[cfg(feature = "mcp")]
mod server;
#[cfg(feature = "mcp")]
mod servers_file;
mod terminal;
#[cfg(feature = "mcp")]
mod verify;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::{NonEmptyStringValueParser, PossibleValuesParser, TypedValueParser};
use clap::{CommandFactory, Parser, ValueEnum};
use crewmaster::Format;

const AFTER_HELP: &str = "\
FILE is a crewmaster catalog, or any provider's list of tools: bare, or wrapped as in a request or a
`tools/list` reply. `-` is standard input.

Exit status: 0 fine; 1 errors found, a tool that cannot be exported, a table that is out of date, a breaking change, or no match; 2 could not run.";

/// Export, lint, compare and search lists of tools for language models.
#[derive(Parser)]
#[command(name = "crewmaster", version, after_help = AFTER_HELP)]
enum Command {
    /// Print the tools in a provider's format, as Markdown, or as a page to browse
    #[command(after_help = AFTER_HELP)]
    Export(Export),
    /// Report what a provider or client would refuse, what makes a model choose badly, and stale text
    #[command(after_help = AFTER_HELP)]
    Lint(Lint),
    /// List the changes between two lists of tools, and say which break callers
    #[command(after_help = AFTER_HELP)]
    Diff(Diff),
    /// Find the tools that fit a request in plain words
    #[command(after_help = AFTER_HELP)]
    Search(Search),
    /// Print the tools of a running MCP server, for the other commands to read
    #[cfg(feature = "mcp")]
    Snapshot(server::Snapshot),
    /// Call the tools of an MCP server, and report where it breaks its own schemas
    #[cfg(feature = "mcp")]
    #[command(after_help = verify::AFTER_HELP)]
    Verify(verify::Arguments),
    /// Serve several MCP servers as one
    #[cfg(feature = "mcp")]
    Gateway(gateway::Arguments),
    /// List, call or serve the tools of a fleet on NATS
    #[cfg(feature = "mesh")]
    #[command(subcommand)]
    Mesh(mesh::Command),
    /// Print a completion script for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

#[derive(clap::Args)]
struct Export {
    /// The tools
    file: PathBuf,
    /// What to print
    #[arg(long, value_name = "FORMAT", value_parser = PossibleValuesParser::new(format_names().chain(["markdown".into(), "html".into()])))]
    to: String,
    /// Have the provider hold the model to each schema
    #[arg(long)]
    strict: bool,
    /// Hide the tools until the model searches for them (anthropic, openai-responses)
    #[arg(long)]
    defer: bool,
    /// With --defer, a tool to leave visible; may repeat
    #[arg(long, value_name = "TOOL", requires = "defer")]
    keep: Vec<String>,
    /// With --to markdown, update the table of tools between `<!-- crewmaster:start -->` and `<!-- crewmaster:end -->` in this file
    #[arg(long, value_name = "FILE", conflicts_with_all = ["strict", "defer"])]
    into: Option<PathBuf>,
    /// With --into, write nothing, and exit with 1 if the table is out of date
    #[arg(long, requires = "into")]
    check: bool,
}

#[derive(clap::Args)]
struct Lint {
    /// The tools
    file: PathBuf,
    /// A provider to check for; may repeat [default: all]
    #[arg(long = "for", value_name = "FORMAT", value_parser = PossibleValuesParser::new(format_names()).try_map(|name| name.parse::<Format>()))]
    formats: Vec<Format>,
    /// Check for strict mode, where a provider has one
    #[arg(long)]
    strict: bool,
    /// A README or a prompt to check against the tools; may repeat
    #[arg(long = "text", value_name = "FILE")]
    texts: Vec<PathBuf>,
    /// The name that users give the MCP server, which clients put before each tool's name; implies --for mcp
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    server_name: Option<String>,
    /// Exit with 1 on warnings too
    #[arg(long)]
    deny_warnings: bool,
    /// How to print the findings
    #[arg(long, value_enum, default_value_t = Style::Human)]
    format: Style,
}

#[derive(clap::Args)]
struct Diff {
    /// The tools that callers know
    old: PathBuf,
    /// The tools that are to replace them
    new: PathBuf,
    /// How to print the changes
    #[arg(long, value_enum, default_value_t = Style::Human)]
    format: Style,
}

#[derive(clap::Args)]
struct Search {
    /// The tools
    file: PathBuf,
    /// What the tool has to do
    #[arg(required_unless_present = "queries", conflicts_with = "queries")]
    query: Option<String>,
    /// Read one {"query": ..} a line, and print one {"query": .., "tools": [..]} a line
    #[arg(long, value_name = "FILE")]
    queries: Option<PathBuf>,
    /// How many tools to give at most
    #[arg(short, default_value_t = 5)]
    k: usize,
    #[command(flatten)]
    meaning: meaning::Meaning,
}

// The values of `--format`.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Style {
    Human,
    Json,
}

fn format_names() -> impl Iterator<Item = String> {
    Format::ALL.iter().map(Format::to_string)
}

/// Runs an async command to its end on a new tokio runtime.
#[cfg(any(feature = "mcp", feature = "mesh"))]
fn block_on(command: impl Future<Output = Result<ExitCode, String>>) -> Result<ExitCode, String> {
    let runtime =
        tokio::runtime::Runtime::new().map_err(|error| format!("cannot start threads: {error}"))?;
    let outcome = runtime.block_on(command);
    // Do not wait for blocking threads: one may still be looking up a host name.
    runtime.shutdown_background();
    outcome
}

fn run() -> Result<ExitCode, String> {
    let command = Command::try_parse()
        .map_err(|error| left_out::advice(&error).unwrap_or_else(|| error.exit()))?;
    match command {
        Command::Export(arguments) => commands::export(&arguments),
        Command::Lint(arguments) => commands::lint(&arguments),
        Command::Diff(arguments) => commands::diff(&arguments),
        Command::Search(arguments) => search::run(&arguments),
        #[cfg(feature = "mcp")]
        Command::Snapshot(arguments) => block_on(server::snapshot(arguments)),
        #[cfg(feature = "mcp")]
        Command::Verify(arguments) => block_on(verify::run(arguments)),
        #[cfg(feature = "mcp")]
        Command::Gateway(arguments) => block_on(gateway::run(arguments)),
        #[cfg(feature = "mesh")]
        Command::Mesh(command) => block_on(mesh::run(command)),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "crewmaster", &mut script);
            terminal::data(&String::from_utf8_lossy(&script)).map(|()| ExitCode::SUCCESS)
        }
    }
}

fn main() -> ExitCode {
    run().unwrap_or_else(|error| {
        terminal::tell([terminal::line(terminal::BAD, "error", error)]);
        ExitCode::from(2)
    })
}
