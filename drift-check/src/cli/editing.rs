//! Writes the edits of `adopt` and `fix`, and prints what they did.

use std::io;

use serde_json::{Value, json};

use super::arguments::Format;
use super::{print, tell};
use crate::Error;
use crate::adopt::Plan;
use crate::edits::Rewrites;
use crate::fix::Repairs;
use crate::report::{Finding, count, printable};

/// crewmaster is in no registry, so a bare version would find nothing, or someone else's crate.
const ADD_DEPENDENCY: &str = "cargo add --path CHECKOUT/runtime crewmaster";

pub fn adopt(plan: &Plan, is_dry_run: bool, format: Format) -> Result<(), Error> {
    let (actions, files) = (count(plan.annotated, "action"), plan.rewrites.files().len());
    let mut lines: Vec<_> = plan.notes.iter().map(|note| format!("note: {note}")).collect();
    lines.push(match (files, is_dry_run) {
        (0, _) => "nothing to annotate".to_owned(),
        (_, true) => format!("would annotate {actions} in {}", count(files, "file")),
        (_, false) => format!("annotated {actions} in {}", count(files, "file")),
    });
    let advice = |manifest| {
        format!(
            "add crewmaster to {manifest}, from where you got drift-check:\n    {ADD_DEPENDENCY}"
        )
    };
    lines.extend(plan.manifests.iter().map(advice));
    let outcome =
        json!({"annotated": plan.annotated, "notes": plan.notes, "manifests": plan.manifests});
    carry_out(&plan.rewrites, &lines, outcome, is_dry_run, format)
}

pub fn fix(repairs: &Repairs, is_dry_run: bool, format: Format) -> Result<(), Error> {
    let Repairs { rewrites, mended, left } = repairs;
    let verb = if is_dry_run { "would fix" } else { "fixed" };
    let line = |it: &Finding| {
        printable(&format!("{}:{}: {verb} {}: {}", it.file(), it.line(), it.rule(), it.message()))
    };
    let mut lines: Vec<_> = mended.iter().map(line).collect();
    let (findings, files) = (count(mended.len(), "finding"), count(rewrites.files().len(), "file"));
    lines.push(match mended.len() {
        0 => "nothing to fix".to_owned(),
        _ => format!("{verb} {findings} in {files}"),
    });
    if !left.is_empty() {
        let left = count(left.len(), "finding");
        lines.push(format!("left {left} with no one safe answer; the check shows each"));
    }
    carry_out(rewrites, &lines, json!({"fixed": mended, "left": left}), is_dry_run, format)
}

/// Writes the files, unless this is a dry run, and prints `lines` for a person or `outcome` as
/// JSON.
fn carry_out(
    rewrites: &Rewrites,
    lines: &[String],
    mut outcome: Value,
    is_dry_run: bool,
    format: Format,
) -> Result<(), Error> {
    if !is_dry_run {
        rewrites.write()?;
    }
    if let Format::Json = format {
        (outcome["files"], outcome["diff"]) = (json!(rewrites.files()), rewrites.diff().into());
        print(io::stdout(), &format!("{outcome:#}\n"))
    } else if is_dry_run {
        // Only the diff goes to stdout, so that it can be piped to `patch`.
        tell(&lines.join("\n"));
        print(io::stdout(), &rewrites.diff())
    } else {
        print(io::stdout(), &(lines.join("\n") + "\n"))
    }
}
