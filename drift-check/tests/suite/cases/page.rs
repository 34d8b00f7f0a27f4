//! The examples in `docs/rules.md` give the findings that their comments claim.
//!
//! Each section is one project. A block is `src/main.rs` unless its first line is a path.

use std::collections::BTreeSet;

use crewmaster_syntax::Rule;

use super::read::{Case, parse};
use super::{Command, assert_hold};

const PAGE: &str = include_str!("../../../../docs/rules.md");

/// The title and the text of each section.
fn sections() -> impl Iterator<Item = (&'static str, &'static str)> {
    PAGE.split("\n## ").skip(1).filter_map(|section| section.split_once('\n'))
}

/// The code blocks of a section, rewritten as a case file.
fn case(title: &str, section: &str) -> Vec<Case> {
    let mut text = format!("=== {title}\n");
    for block in section.split("```").skip(1).step_by(2) {
        let lines: Vec<_> = block.lines().skip(1).collect();
        let comment = lines[0].strip_prefix("// ").or(lines[0].strip_prefix("# "));
        text += &format!("--- {}\n", comment.unwrap_or("src/main.rs"));
        text.extend(lines.into_iter().map(|line| with_mark(line) + "\n"));
    }
    parse("docs/rules.md", Command::Check, &text)
}

/// Turns `// error[rule]` into `//~ error:rule`.
fn with_mark(line: &str) -> String {
    let claim = line.strip_suffix(']').and_then(|line| line.rsplit_once(' '));
    match claim.and_then(|(code, claim)| Some((code, claim.split_once('[')?))) {
        Some((code, (level @ ("error" | "warning"), rule))) => format!("{code}~ {level}:{rule}"),
        _ => line.to_owned(),
    }
}

#[test]
fn each_example_gives_the_findings_that_it_claims() {
    assert_hold(&sections().flat_map(|(title, text)| case(title, text)).collect::<Vec<_>>());
}

#[test]
fn each_rule_has_an_example_at_the_level_of_its_row_and_a_fix() {
    let titles: BTreeSet<_> = sections().map(|(title, _)| title).collect();
    assert_eq!(titles, Rule::ALL.iter().map(|rule| rule.id()).collect());
    for (rule, text) in sections() {
        let has_row_and_example = |level| {
            PAGE.contains(&format!("(#{rule}) | {level} |"))
                && text.contains(&format!(" {level}[{rule}]\n"))
        };
        assert!(["error", "warning"].into_iter().any(has_row_and_example), "{rule}");
        assert!(text.contains("**Fix:**"), "{rule}");
    }
}
