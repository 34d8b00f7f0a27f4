//! The command line.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, Parser, Subcommand, ValueEnum};

use crate::adopt::Plan;
use crate::{Error, Report, audit, session};

/// Checks that the actions described by crewmaster's annotations are the ones that the code dispatches.
#[derive(Parser)]
#[command(
    name = "drift-check",
    version,
    after_help = "Exit status: 0 no drift, 1 drift, 2 could not check."
)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// A workspace, a package or one source file
    #[arg(default_value = ".")]
    path: PathBuf,
    /// How to print the report
    #[arg(long, global = true, value_enum, default_value_t = Format::Human)]
    format: Format,
    /// Exit with 1 on warnings too
    #[arg(long, global = true)]
    deny_warnings: bool,
    /// Say why each dispatcher was chosen, and give the steps behind each finding
    #[arg(long, global = true)]
    explain: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Find the dispatchers of a project with no annotations, and compare them with its hand-written catalog
    Audit(Project),
    /// Write the missing annotations, from the hand-written catalog or else from the code
    Adopt {
        #[command(flatten)]
        project: Project,
        /// Print the diff, and change nothing
        #[arg(long)]
        dry_run: bool,
        /// Also describe the results that nothing describes yet, by what the code is proven to return
        #[arg(long)]
        returns: bool,
    },
}

#[derive(Args)]
struct Project {
    /// A workspace, a package or one source file
    #[arg(default_value = ".")]
    path: PathBuf,
    #[command(flatten)]
    options: audit::Options,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// Source snippets and suggested fixes
    Human,
    /// The dispatchers and the findings
    Json,
    /// SARIF 2.1.0
    Sarif,
    /// Annotations for GitHub Actions
    Github,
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
    match run_with(std::env::args_os()) {
        Ok(has_failed) => ExitCode::from(u8::from(has_failed)),
        Err(error) => {
            tell(&format!("error: {error}"));
            ExitCode::from(2)
        }
    }
}

/// Runs the command that `words` spell, the program's name first, and says whether it found drift.
pub fn run_with(words: impl IntoIterator<Item = OsString>) -> Result<bool, Error> {
    execute(&Arguments::parse_from(words))
}

fn execute(arguments: &Arguments) -> Result<bool, Error> {
    let mut report = match &arguments.command {
        None => crate::check(&arguments.path)?,
        Some(_) if arguments.path.as_os_str() != "." => {
            return Err(Error::new("write the path after `audit` or `adopt`"));
        }
        Some(Command::Audit(project)) => session::with_program(&project.path, |program| {
            session::audit(program, &project.options)
        })?,
        Some(Command::Adopt { project, dry_run, returns }) => {
            let plan = session::with_program(&project.path, |program| {
                session::adopt(program, &project.options, *returns)
            })?;
            return carry_out(&plan, *dry_run, arguments.format).map(|()| false);
        }
    };
    if arguments.explain {
        report.explain();
    }
    show(&report, arguments.format)?;
    Ok(report.has_drift() || arguments.deny_warnings && !report.findings().is_empty())
}

fn show(report: &Report, format: Format) -> Result<(), Error> {
    match format {
        Format::Human => print(anstream::stdout(), &(report.text(true) + "\n")),
        Format::Json => print(io::stdout(), &format!("{:#}\n", serde_json::json!(report))),
        Format::Sarif => print(io::stdout(), &format!("{:#}\n", report.sarif())),
        Format::Github => print(io::stdout(), &(report.github() + "\n")),
    }
}

fn carry_out(plan: &Plan, is_dry_run: bool, format: Format) -> Result<(), Error> {
    let files: Vec<_> = plan.edits.files().collect();
    if !is_dry_run {
        plan.edits.write()?;
    }
    if let Format::Json = format {
        let outcome = serde_json::json!({"annotated": plan.annotated, "files": files, "notes": plan.notes, "manifests": plan.manifests, "diff": plan.edits.diff()});
        return print(io::stdout(), &format!("{outcome:#}\n"));
    }
    let mut lines: Vec<_> = plan.notes.iter().map(|note| format!("note: {note}")).collect();
    lines.push(match (files.len(), is_dry_run) {
        (0, _) => "nothing to annotate".to_owned(),
        (files, true) => format!(
            "would annotate {} in {}",
            crate::report::count(plan.annotated, "action"),
            crate::report::count(files, "file")
        ),
        (files, false) => format!(
            "annotated {} in {}",
            crate::report::count(plan.annotated, "action"),
            crate::report::count(files, "file")
        ),
    });
    let dependency = concat!(
        "crewmaster = \"",
        env!("CARGO_PKG_VERSION_MAJOR"),
        ".",
        env!("CARGO_PKG_VERSION_MINOR"),
        "\""
    );
    lines.extend(
        plan.manifests
            .iter()
            .map(|manifest| format!("add to [dependencies] in {manifest}:\n    {dependency}")),
    );
    if is_dry_run {
        // Only the diff goes to stdout, so that it can be piped to `patch`.
        tell(&lines.join("\n"));
        print(io::stdout(), &plan.edits.diff())
    } else {
        print(io::stdout(), &(lines.join("\n") + "\n"))
    }
}

fn print(mut stdout: impl Write, text: &str) -> Result<(), Error> {
    match stdout.write_all(text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::new(format!("cannot write the report: {error}")))
        }
        _ => Ok(()),
    }
}

fn tell(message: &str) {
    // If stderr is closed too, there is no one left to tell.
    _ = writeln!(io::stderr(), "{message}");
}
