//! The command line.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, ValueEnum};

use crate::{Error, Report};

/// Checks that the actions described by crewmaster's annotations are the ones that the code dispatches.
#[derive(Parser)]
#[command(
    name = "drift-check",
    version,
    after_help = "Exit status: 0 no drift, 1 drift, 2 could not check."
)]
struct Arguments {
    /// A workspace, a package or one source file
    #[arg(default_value = ".")]
    path: PathBuf,
    /// How to print the report
    #[arg(long, value_enum, default_value_t = Format::Human)]
    format: Format,
    /// Exit with 1 on warnings too
    #[arg(long)]
    deny_warnings: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// Source snippets and suggested fixes
    Human,
    /// The dispatchers and the findings
    Json,
}

/// Runs the `drift-check` command with this process's arguments.
///
/// A workspace member whose `main` calls this gives `cargo run -p` a pinned version of the command.
///
/// ```no_run
/// fn main() -> std::process::ExitCode {
///     drift_check::run()
/// }
/// ```
#[must_use]
pub fn run() -> ExitCode {
    let arguments = Arguments::parse();
    let outcome = crate::check(&arguments.path)
        .and_then(|report| print(&report, arguments.format).map(|()| report));
    match outcome {
        Ok(report) => ExitCode::from(u8::from(
            report.has_drift() || arguments.deny_warnings && !report.findings().is_empty(),
        )),
        Err(error) => {
            // If stderr is closed too, there is no one left to tell.
            _ = writeln!(io::stderr(), "error: {error}");
            ExitCode::from(2)
        }
    }
}

fn print(report: &Report, format: Format) -> Result<(), Error> {
    let text = match format {
        Format::Human => report.text(true),
        Format::Json => format!("{:#}", serde_json::json!(report)),
    };
    match writeln!(anstream::stdout(), "{text}") {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::new(format!("cannot write the report: {error}")))
        }
        _ => Ok(()),
    }
}
