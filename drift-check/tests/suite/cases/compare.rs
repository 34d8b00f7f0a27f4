//! Compares what a case's comments expect with what the command reports.

use std::collections::{BTreeMap, BTreeSet};

use super::Case;
use crate::report::{self, Action, Dispatcher, Report};

/// One line for each difference.
pub fn mismatches(case: &Case) -> Vec<String> {
    let report = match report::of(&case.write(), case.command.arguments()) {
        Ok(report) => report,
        Err(failure) => return vec![failure.to_string()],
    };
    let checks = [findings, dispatchers, compared_actions];
    checks.into_iter().flat_map(|check| check(case, &report)).collect()
}

/// `found` maps each line to a detail that helps if the line is unexpected.
fn differences(expected: &BTreeSet<String>, found: &BTreeMap<String, &str>) -> Vec<String> {
    let missing = expected.iter().filter(|line| !found.contains_key(*line));
    let unexpected = found.iter().filter(|(line, _)| !expected.contains(*line));
    missing
        .map(|line| format!("missing {line}"))
        .chain(unexpected.map(|(line, detail)| format!("unexpected {line} {detail}")))
        .collect()
}

fn findings(case: &Case, report: &Report) -> Vec<String> {
    let expected = match expected_findings(case) {
        Ok(expected) => expected,
        Err(mistake) => return vec![mistake],
    };
    let found = report.findings.iter().map(|finding| {
        let line = format!("{}:{}: {}:{}", finding.file, finding.line, finding.level, finding.rule);
        (line, finding.message.as_str())
    });
    differences(&expected, &found.collect())
}

fn expected_findings(case: &Case) -> Result<BTreeSet<String>, String> {
    let mut expected = BTreeSet::new();
    for file in &case.files {
        for (line, number) in file.text.lines().zip(1..) {
            let Some((_, marks)) = line.split_once("//~ ").or(line.split_once("#~ ")) else {
                continue;
            };
            for mark in marks.split_whitespace() {
                expected.insert(format!("{}:{number}: {}", file.path, with_level(mark)?));
            }
        }
    }
    Ok(expected)
}

fn with_level(mark: &str) -> Result<&str, String> {
    match mark.split_once(':') {
        Some(("error" | "warning", _)) => Ok(mark),
        None if mark == "unchecked" => Ok("warning:unchecked"),
        _ => Err(format!("`{mark}` needs a level: write `error:rule` or `warning:rule`")),
    }
}

fn dispatchers(case: &Case, report: &Report) -> Vec<String> {
    let expected: BTreeSet<_> =
        case.lines().filter_map(|line| line.strip_prefix("//@ ")).map(str::to_owned).collect();
    if expected.is_empty() {
        return Vec::new();
    }
    let with_params = expected.iter().any(|line| line.contains('('));
    let found = report.dispatchers.iter().map(|found| (dispatcher_line(found, with_params), ""));
    differences(&expected, &found.collect())
}

fn dispatcher_line(dispatcher: &Dispatcher, with_params: bool) -> String {
    let actions: Vec<_> =
        dispatcher.actions.iter().map(|action| action_text(action, with_params)).collect();
    format!("{}: {}", dispatcher.function, actions.join(", "))
}

fn action_text(action: &Action, with_params: bool) -> String {
    let name = spellings(&action.name, &action.aliases);
    if !with_params {
        return name;
    }
    let mut params: Vec<_> =
        action.params.iter().map(|param| spellings(&param.name, &param.aliases)).collect();
    if action.open {
        params.push("..".to_owned());
    }
    format!("{name}({})", params.join(", "))
}

fn spellings(name: &str, aliases: &[String]) -> String {
    aliases.iter().fold(name.to_owned(), |text, alias| format!("{text}|{alias}"))
}

fn compared_actions(case: &Case, report: &Report) -> Vec<String> {
    let Some(names) = case.lines().find_map(|line| line.strip_prefix("//= ")) else {
        return Vec::new();
    };
    let expected: BTreeSet<_> = names.split(", ").collect();
    let dispatched: BTreeSet<_> = report.actions().map(|action| action.name.as_str()).collect();
    let compared = report.checked.actions;
    if dispatched == expected && compared >= expected.len() {
        return Vec::new();
    }
    vec![format!("expected {expected:?}, but compared {compared} and dispatched {dispatched:?}")]
}
