//! Finds the case files, and splits them into projects.

use std::path::{Path, PathBuf};
use std::{env, fmt, fs};

use tempfile::TempDir;

use crate::project;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases");
const FOLDERS: [&str; 2] = ["check", "audit"];
const MANIFEST: &str = "[package]\nname = \"case\"\nversion = \"0.0.0\"\nedition = \"2024\"\n";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Command {
    Check,
    Audit,
}

impl Command {
    pub fn arguments(self) -> &'static [&'static str] {
        match self {
            Command::Check => &["."],
            Command::Audit => &["audit"],
        }
    }
}

#[derive(Clone)]
pub struct File {
    pub path: String,
    pub text: String,
}

#[derive(Clone)]
pub struct Case {
    /// The case file and the line of the title, such as `check/params.txt:12`.
    place: String,
    title: String,
    pub command: Command,
    pub files: Vec<File>,
}

impl Case {
    /// Writes the project to a temporary folder. It gets a manifest unless it has its own.
    pub fn write(&self) -> TempDir {
        let mut files = vec![("Cargo.toml", MANIFEST)];
        files.extend(self.files.iter().map(|file| (file.path.as_str(), file.text.as_str())));
        project(&files)
    }

    pub fn lines(&self) -> impl Iterator<Item = &str> {
        self.files.iter().flat_map(|file| file.text.lines())
    }
}

impl fmt::Display for Case {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} ({})", self.place, self.title)
    }
}

/// The cases of both commands that `CASE` selects.
pub fn all() -> Vec<Case> {
    FOLDERS.into_iter().flat_map(in_folder).collect()
}

/// The cases under `folder` that `CASE` selects.
pub fn in_folder(folder: &str) -> Vec<Case> {
    let mut cases: Vec<_> = files_under(folder).iter().flat_map(|path| in_file(path)).collect();
    assert!(!cases.is_empty(), "there are no cases in {folder}");
    if let Ok(wanted) = env::var("CASE") {
        cases.retain(|case| case.to_string().contains(&wanted));
    }
    cases
}

/// The case files that no test would run.
pub fn strays() -> Vec<PathBuf> {
    let mut files = files_under("");
    files.retain(|path| !FOLDERS.iter().any(|folder| path.starts_with(folder)));
    files
}

/// Paths relative to `ROOT`, in order.
fn files_under(folder: &str) -> Vec<PathBuf> {
    let pattern = Path::new(&glob::Pattern::escape(ROOT)).join(folder).join("**/*.txt");
    let paths = glob::glob(pattern.to_str().unwrap()).unwrap();
    paths.map(|path| path.unwrap().strip_prefix(ROOT).unwrap().to_owned()).collect()
}

fn in_file(path: &Path) -> Vec<Case> {
    let is_audit = path.iter().any(|folder| folder == "audit");
    let command = if is_audit { Command::Audit } else { Command::Check };
    let text = fs::read_to_string(Path::new(ROOT).join(path)).unwrap();
    parse(&path.display().to_string(), command, &text)
}

/// `origin` says where the text comes from.
pub fn parse(origin: &str, command: Command, text: &str) -> Vec<Case> {
    let empty_file = |path: &str| File { path: path.to_owned(), text: String::new() };

    let mut cases = Vec::new();
    for (line, number) in text.lines().zip(1..) {
        if let Some(title) = line.strip_prefix("=== ") {
            let place = format!("{origin}:{number}");
            let files = vec![empty_file("src/lib.rs")];
            cases.push(Case { place, title: title.to_owned(), command, files });
            continue;
        }
        let Some(case) = cases.last_mut() else { break };
        match line.strip_prefix("--- ") {
            Some(path) => case.files.push(empty_file(path)),
            None => case.files.last_mut().unwrap().text.extend([line, "\n"]),
        }
    }
    assert!(!cases.is_empty(), "{origin} must start with `=== title`");
    cases
}
