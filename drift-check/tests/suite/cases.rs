//! Each file in `cases/` holds small projects that say, in comments, what a check must find.
//!
//! `=== title` starts a project, and `--- path` a file in it; the first is `src/lib.rs`.
//! `//~ rule` expects a finding on its line, and no other finding may appear.
//! `//@ function: a, b|alias` expects a dispatcher with exactly these actions. Written
//! `a(key, ..)`, they also give the parameters that are read, and `..` if there may be more.

use std::collections::BTreeSet;
use std::fs;

use serde_json::Value;

use crate::{project, run};

const MANIFEST: &str = "[package]\nname = \"case\"\nversion = \"0.0.0\"\nedition = \"2024\"\n";

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn spellings(entry: &Value) -> String {
    [text(&entry["name"])]
        .into_iter()
        .chain(list(&entry["aliases"]).map(text))
        .collect::<Vec<_>>()
        .join("|")
}

fn dispatcher_line(dispatcher: &Value, with_params: bool) -> String {
    let action = |action: &Value| {
        let params: Vec<_> = list(&action["params"])
            .map(spellings)
            .chain((action["open"] == true).then(|| "..".to_owned()))
            .collect();
        if with_params {
            format!("{}({})", spellings(action), params.join(", "))
        } else {
            spellings(action)
        }
    };
    format!(
        "{}: {}",
        text(&dispatcher["function"]),
        list(&dispatcher["actions"]).map(action).collect::<Vec<_>>().join(", ")
    )
}

/// What differs between the comments and the report.
fn mismatches(command: &str, source: &str) -> Vec<String> {
    let source = format!("src/lib.rs\n{source}");
    let mut files: Vec<_> =
        source.split("\n--- ").filter_map(|file| file.split_once('\n')).collect();
    files.insert(0, ("Cargo.toml", MANIFEST));
    let mut expected = BTreeSet::new();
    for (name, content) in &files {
        for (index, line) in content.lines().enumerate() {
            let rules = line
                .split_once("//~ ")
                .or(line.split_once("#~ "))
                .into_iter()
                .flat_map(|(_, rules)| rules.split(' '));
            expected.extend(rules.map(|rule| format!("{name}:{}: {rule}", index + 1)));
            expected.extend(line.strip_prefix("//@ ").map(str::to_owned));
        }
    }

    let (status, stdout, stderr) = run(&project(&files), &[command, "--format", "json"]);
    let Ok(report) = serde_json::from_str::<Value>(&stdout) else { return vec![stderr] };
    let finding_line = |finding: &Value| {
        format!("{}:{}: {}", text(&finding["file"]), finding["line"], text(&finding["rule"]))
    };
    let mut found: BTreeSet<_> = list(&report["findings"]).map(finding_line).collect();
    let with_params = source.lines().any(|line| line.starts_with("//@ ") && line.contains('('));
    found.extend(
        list(&report["dispatchers"])
            .map(|dispatcher| dispatcher_line(dispatcher, with_params))
            .filter(|_| source.contains("//@ ")),
    );
    assert_eq!(
        status,
        i32::from(list(&report["findings"]).any(|finding| finding["level"] == "error"))
    );

    let message = |line: &String| {
        list(&report["findings"])
            .find(|finding| finding_line(finding) == *line)
            .map_or("", |finding| text(&finding["message"]))
    };
    let missing = expected.difference(&found).map(|line| format!("missing {line}"));
    missing
        .chain(
            found.difference(&expected).map(|line| format!("unexpected {line} {}", message(line))),
        )
        .collect()
}

fn check(command: &str, file: &str) {
    let cases =
        fs::read_to_string(format!("{}/tests/cases/{file}.txt", env!("CARGO_MANIFEST_DIR")))
            .unwrap();
    let cases: Vec<_> = cases.split("=== ").filter_map(|case| case.split_once('\n')).collect();
    assert!(!cases.is_empty());
    let failures: Vec<_> = cases
        .iter()
        .flat_map(|(title, source)| {
            mismatches(command, source).into_iter().map(move |what| format!("{title}: {what}"))
        })
        .collect();
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

#[test]
fn name_rules() {
    check(".", "name-rules");
}

#[test]
fn shapes() {
    check(".", "shapes");
}

#[test]
fn resolution() {
    check(".", "resolution");
}

#[test]
fn params() {
    check(".", "params");
}

#[test]
fn audit() {
    check("audit", "audit");
}

#[test]
fn lists() {
    check("audit", "lists");
}

#[test]
fn layers() {
    check("audit", "layers");
}
