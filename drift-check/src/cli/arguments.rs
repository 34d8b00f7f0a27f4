//! The arguments of the command line.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand, ValueEnum};

use crate::{Error, audit};

/// Checks that the actions described by crewmaster's annotations are the ones that the code dispatches.
#[derive(Parser)]
#[command(
    name = "drift-check",
    version,
    after_help = "Exit status: 0 no drift, 1 drift, 2 could not check."
)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    place: Place,
    /// How to print the report
    #[arg(long, global = true, value_enum, default_value_t = Format::Human)]
    pub format: Format,
    /// Exit with 1 on warnings too
    #[arg(long, global = true)]
    pub deny_warnings: bool,
    /// Say why each dispatcher was chosen, and give the steps behind each finding
    #[arg(long, global = true)]
    pub explain: bool,
    /// Leave out the findings that this file holds, and say which of them are mended
    #[arg(long, global = true, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
    /// Save the findings of today to this file, and pass
    #[arg(long, global = true, value_name = "FILE", conflicts_with = "baseline")]
    pub write_baseline: Option<PathBuf>,
    /// Show every finding, although the settings name a baseline
    #[arg(long, global = true, conflicts_with_all = ["baseline", "write_baseline"])]
    pub no_baseline: bool,
    #[arg(skip)]
    is_run_by_cargo: bool,
}

#[derive(Subcommand)]
pub enum Command {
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
        /// Give back the catalog's schemas byte for byte, and not only their meaning
        #[arg(long)]
        exact: bool,
    },
    /// Mend the findings that have one safe answer, by editing annotations only
    Fix {
        #[command(flatten)]
        place: Place,
        /// Print the diff, and change nothing
        #[arg(long)]
        dry_run: bool,
    },
    /// Print the page of a rule, or list the rules
    Explain {
        /// Such as `unread-param`
        rule: Option<String>,
    },
}

#[derive(Args)]
pub struct Place {
    /// A workspace, a package or one source file [default: .]
    path: Option<PathBuf>,
}

#[derive(Args)]
pub struct Project {
    #[command(flatten)]
    place: Place,
    #[command(flatten)]
    pub options: audit::Options,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    /// Source snippets and suggested fixes
    Human,
    /// The dispatchers and the findings
    Json,
    /// SARIF 2.1.0
    Sarif,
    /// Annotations for GitHub Actions
    Github,
    /// Cargo's own JSON messages, for an editor
    Cargo,
}

impl Arguments {
    /// Parses the arguments. Cargo runs `cargo drift-check ..` as
    /// `cargo-drift-check drift-check ..`, so that extra word is dropped.
    pub fn from_words(words: impl IntoIterator<Item = OsString>) -> Arguments {
        let (mut words, mut command) = (Vec::from_iter(words), Arguments::command());
        let program = words.first().and_then(|first| Path::new(first).file_stem());
        let is_run_by_cargo = program.is_some_and(|name| name == "cargo-drift-check");
        if is_run_by_cargo && words.get(1).is_some_and(|word| word == "drift-check") {
            words.remove(1);
            command = command.bin_name("cargo drift-check");
        }
        let parsed = Arguments::from_arg_matches(&command.get_matches_from(words));
        Arguments { is_run_by_cargo, ..parsed.unwrap_or_else(|error| error.exit()) }
    }

    /// The path to check. Without one, `cargo drift-check` takes the nearest package, as cargo
    /// itself does.
    pub fn path(&self) -> Result<PathBuf, Error> {
        let place = match &self.command {
            None | Some(Command::Explain { .. }) => &self.place,
            Some(_) if self.place.path.as_ref().is_some_and(|path| path.as_os_str() != ".") => {
                return Err(Error::new("write the path after `audit`, `adopt` or `fix`"));
            }
            Some(Command::Audit(project) | Command::Adopt { project, .. }) => &project.place,
            Some(Command::Fix { place, .. }) => place,
        };
        let nearest = || {
            let here = std::env::current_dir().ok().filter(|_| self.is_run_by_cargo)?;
            here.ancestors().find(|folder| folder.join("Cargo.toml").is_file()).map(Path::to_owned)
        };
        Ok(place.path.clone().or_else(nearest).unwrap_or_else(|| ".".into()))
    }
}
