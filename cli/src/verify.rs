//! `crewmaster verify`: runs [`Verify`] against an MCP server, and prints its report.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use crewmaster::mcp::Client;
use crewmaster::testing::{Finding, Report, Verify};
use serde_json::{Value, json};

use crate::Style;
use crate::files;
use crate::json_file::{self, Entries};
use crate::server::{Server, seconds};
use crate::terminal::{self, BAD, DOUBTFUL, FINE, line};

pub const AFTER_HELP: &str = "\
The calls are real. Without --tool or --all, only tools that the server marks read-only are called.

Exit status: 0 fine; 1 errors found; 2 could not run.";

/// The least time that a server gets to start, however short `--timeout` is for a call.
const LEAST_TIME_TO_START: Duration = Duration::from_secs(30);

#[derive(clap::Args)]
pub struct Arguments {
    /// Call only this tool, even if it may write; may repeat
    #[arg(long, value_name = "NAME", conflicts_with = "all")]
    tool: Vec<String>,
    /// Call every tool, even those that may write or destroy
    #[arg(long)]
    all: bool,
    /// Calls to start from, as {"TOOL": {ARGUMENTS}}, or with a list of arguments for a tool
    #[arg(long, value_name = "FILE")]
    examples: Option<PathBuf>,
    /// The seed of the arguments
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How often one tool may be called
    #[arg(long, value_name = "COUNT", default_value_t = 300)]
    max_calls: usize,
    /// How long one call may take
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = seconds)]
    timeout: Duration,
    /// The time after which no more calls are started
    #[arg(long, value_name = "SECONDS", default_value = "600", value_parser = seconds)]
    deadline: Duration,
    /// Exit with 1 on warnings too
    #[arg(long)]
    deny_warnings: bool,
    /// How to print the findings
    #[arg(long, value_enum, default_value_t = Style::Human)]
    format: Style,
    #[command(flatten)]
    server: Server,
}

pub async fn run(arguments: Arguments) -> Result<ExitCode, String> {
    let mut verify = (arguments.tool.iter().fold(Verify::new(), Verify::tool))
        .all(arguments.all)
        .seed(arguments.seed)
        .max_calls(arguments.max_calls)
        .timeout(arguments.timeout)
        .deadline(arguments.deadline)
        .on_tool(|name, done, count| {
            terminal::progress(&format!("[{}/{count}] {name:.60}", done + 1))
        });
    if let Some(path) = &arguments.examples {
        verify = with_examples(verify, path)?;
    }
    let work = async |client: &Client| verify.run_on_server(client).await;
    let report =
        arguments.server.with_client(arguments.timeout.max(LEAST_TIME_TO_START), work).await;
    terminal::progress("");
    let report = report?;
    match arguments.format {
        Style::Json => terminal::data(&format!("{:#}\n", json!(report)))?,
        Style::Human => terminal::report(lines(&report))?,
    }
    let fails = |finding: &Finding| finding.is_error() || arguments.deny_warnings;
    Ok(ExitCode::from(u8::from(report.findings().iter().any(fails))))
}

/// Adds the calls in the `--examples` file.
fn with_examples(mut verify: Verify, path: &Path) -> Result<Verify, String> {
    for (tool, calls) in json_file::read::<Entries>(path)?.0 {
        for call in if let Value::Array(calls) = calls { calls } else { vec![calls] } {
            if !call.is_object() {
                let file = files::name(path);
                return Err(format!("{file}: the arguments for `{tool}` are not an object"));
            }
            verify = verify.example(&tool, call);
        }
    }
    Ok(verify)
}

/// The report for a person to read: the findings, what was not checked, and the totals.
fn lines(report: &Report) -> Vec<String> {
    let finding = |finding: &Finding| {
        let (style, level) =
            if finding.is_error() { (BAD, "error") } else { (DOUBTFUL, "warning") };
        line(style, &format!("{level}[{}]", finding.rule()), finding)
    };
    let mut lines: Vec<_> = report.findings().iter().map(finding).collect();
    let unchecked = |(tool, reason)| line(DOUBTFUL, "unchecked", format!("`{tool}`: {reason}"));
    lines.extend(report.unchecked().map(unchecked));
    if let Some((_, reason)) = report.skipped().next() {
        let names: Vec<_> = report.skipped().map(|(tool, _)| format!("`{tool}`")).collect();
        let text = format!("{}: {reason}; see --tool and --all", names.join(", "));
        lines.push(line(DOUBTFUL, "skipped", text));
    }
    let errors = report.findings().iter().filter(|finding| finding.is_error()).count();
    let (tools, calls) = (report.checked().len(), report.calls());
    let warnings = report.findings().len() - errors;
    let counts = format!("tools {tools}, calls {calls}, errors {errors}, warnings {warnings}");
    lines.push(line(if errors > 0 { BAD } else { FINE }, "checked", counts));
    lines
}
