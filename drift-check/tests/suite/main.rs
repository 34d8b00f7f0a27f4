//! drift-check's integration tests, in one binary, and the helpers that they share.

mod adopt;
mod baseline;
mod cases;
mod catalog;
mod command;
mod editor;
mod evidence;
mod examples;
mod expansion;
mod fix;
mod formatting;
mod generated;
mod layers;
mod misspellings;
mod renaming;
mod report;
mod round_trip;
mod running;
mod scale;
mod settings;
mod workspaces;

use std::process::{Command, Output};
use std::{env, fs};

use rayon::prelude::*;
use tempfile::TempDir;

fn project(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

fn output(folder: &TempDir, arguments: &[&str]) -> Output {
    command(folder, arguments).output().unwrap()
}

fn command(folder: &TempDir, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_drift-check"));
    command.args(arguments).current_dir(folder);
    command
}

/// The exit status, stdout and stderr of the command, run in `folder`.
fn run(folder: &TempDir, arguments: &[&str]) -> (i32, String, String) {
    let output = output(folder, arguments);
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (
        output.status.code().expect("not killed by a signal"),
        text(output.stdout),
        text(output.stderr),
    )
}

/// Asks each input for its failures, in parallel, and fails with all of them.
fn assert_each<T: Sync>(inputs: &[T], failures: impl Fn(&T) -> Vec<String> + Send + Sync) {
    // Each test gets a pool of its own, since what a thread prints is captured for the test that
    // started it.
    let pool = rayon::ThreadPoolBuilder::new().build().unwrap();
    let failures: Vec<_> = pool.install(|| inputs.par_iter().flat_map_iter(failures).collect());
    assert!(failures.is_empty(), "\n{}\n", failures.join("\n"));
}

/// The seeds of a property test: `usual` of them, or as many as `SEEDS` says, or only `SEED`.
fn seeds(usual: u64) -> Vec<u64> {
    let number = |name| env::var(name).ok().map(|text| text.parse().expect("a whole number"));
    match number("SEED") {
        Some(seed) => vec![seed],
        None => (0..number("SEEDS").unwrap_or(usual)).collect(),
    }
}
