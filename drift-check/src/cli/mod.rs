//! The command line.

mod arguments;
mod editing;

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

use crewmaster_syntax::Rule;

use self::arguments::{Arguments, Command, Format};
use crate::report::count;
use crate::resolve::Program;
use crate::rules::{self, DEFINITIONS};
use crate::spelling::Fidelity;
use crate::{Error, Report, fix, session};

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

/// Runs the command with these arguments, the program's name first, and returns whether it found
/// drift.
pub fn run_with(words: impl IntoIterator<Item = OsString>) -> Result<bool, Error> {
    execute(&Arguments::from_words(words))
}

fn execute(arguments: &Arguments) -> Result<bool, Error> {
    let (path, format) = (arguments.path()?, arguments.format);
    let is_a_check = matches!(arguments.command, None | Some(Command::Audit(_)));
    if arguments.write_baseline.is_some() && !is_a_check {
        return Err(Error::new("`--write-baseline` goes with the check or with `audit`"));
    }
    match &arguments.command {
        None => return report(arguments, session::check),
        Some(Command::Audit(project)) => {
            return report(arguments, |program| session::audit(program, &project.options));
        }
        Some(Command::Adopt { project, dry_run, returns, exact }) => {
            let fidelity = if *exact { Fidelity::Exact } else { Fidelity::Meaning };
            let plan = session::with_program(&path, |program| {
                session::adopt(program, &project.options, *returns, fidelity)
            })?;
            editing::adopt(&plan, *dry_run, format)?;
        }
        Some(Command::Fix { dry_run, .. }) => {
            let repairs = session::with_program(&path, |program| {
                let report = without_known(session::check(program)?, program, arguments)?;
                Ok(fix::plan(&report, program.sources))
            })?;
            editing::fix(&repairs, *dry_run, format)?;
        }
        Some(Command::Explain { rule }) => print(io::stdout(), &explanation(rule.as_deref())?)?,
    }
    Ok(false)
}

/// Prints what `check` finds, and returns whether that fails the run.
fn report(
    arguments: &Arguments,
    check: impl FnOnce(&Program) -> Result<Report, Error> + Send,
) -> Result<bool, Error> {
    let mut report = session::with_program(&arguments.path()?, |program| {
        without_known(check(program)?, program, arguments)
    })?;
    if arguments.explain {
        report.explain();
    }
    let has_failed = report.has_drift() || arguments.deny_warnings && !report.findings().is_empty();
    match arguments.format {
        Format::Human => print(anstream::stdout(), &(report.text(true) + "\n")),
        Format::Json => print(io::stdout(), &format!("{:#}\n", serde_json::json!(report))),
        Format::Sarif => print(io::stdout(), &format!("{:#}\n", report.sarif())),
        Format::Github => print(io::stdout(), &(report.github() + "\n")),
        Format::Cargo => print(io::stdout(), &report.cargo(!has_failed)),
    }?;
    Ok(has_failed)
}

/// Writes the baseline if asked to, and removes the known findings. A baseline on the command line
/// replaces those in the settings.
fn without_known(
    mut report: Report,
    program: &Program,
    arguments: &Arguments,
) -> Result<Report, Error> {
    if let Some(path) = &arguments.write_baseline {
        let written = report.write_baseline(path)?;
        tell(&format!("wrote {} to {}", count(written, "finding"), path.display()));
    }
    match arguments.write_baseline.as_ref().or(arguments.baseline.as_ref()) {
        Some(path) => report.compare_with(&[path.clone()].into())?,
        None if arguments.no_baseline => {}
        None => report.compare_with(&program.workspace.baselines())?,
    }
    Ok(report)
}

/// The page of a rule, or a line for each rule.
fn explanation(name: Option<&str>) -> Result<String, Error> {
    let rule = name.map(Rule::named).transpose().map_err(Error::new)?;
    Ok(match DEFINITIONS.iter().find(|definition| Some(definition.rule) == rule) {
        Some(it) => format!("# {} ({})\n\n{}\n", it.rule.id(), rules::level(it), rules::page(it)),
        None => (DEFINITIONS.iter())
            .map(|it| format!("{:<18} {:<8} {}\n", it.rule.id(), rules::level(it), it.meaning))
            .collect(),
    })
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
