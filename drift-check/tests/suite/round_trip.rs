//! `adopt` must not make drift: the check that follows it has no error that `audit` did not give,
//! but for the actions that `adopt` names in its notes.

use serde::Deserialize;

use crate::cases::{self, Case, Command};
use crate::report::{self, Fault};
use crate::{assert_each, run};

#[derive(Deserialize)]
struct Adoption {
    annotated: usize,
    notes: Vec<String>,
}

impl Adoption {
    fn announces(&self, fault: &Fault) -> bool {
        let Some(action) = &fault.action else { return false };
        self.notes.iter().any(|note| note.contains(&format!("`{action}`")))
    }
}

fn new_errors(case: &Case) -> Vec<String> {
    let folder = case.write();
    // A case that cannot be audited is skipped here, since its own test fails.
    let Ok(audit) = report::of(&folder, &["audit"]) else { return Vec::new() };
    // `adopt` refuses source that cannot be read whole.
    let has_a_gap = audit.findings.iter().any(|it| it.message.contains("this part of the source"));
    if audit.checked.actions == 0 || has_a_gap {
        return Vec::new();
    }
    let adoption: Adoption = match run(&folder, &["adopt", "--returns", "--format", "json"]) {
        (0, stdout, _) => serde_json::from_str(&stdout).unwrap(),
        (status, _, stderr) => return vec![format!("adopt exited with {status}: {stderr}")],
    };
    if adoption.annotated == 0 {
        return Vec::new();
    }
    let check = match report::of(&folder, &["."]) {
        Ok(check) => check,
        Err(failure) => return vec![format!("after adopt, {failure}")],
    };
    (&check.errors() - &audit.errors())
        .into_iter()
        .filter(|fault| !adoption.announces(fault))
        .map(|fault| format!("after adopt, {fault}"))
        .collect()
}

#[test]
fn adopting_a_list_adds_no_error() {
    let mut cases = cases::all();
    cases.retain(|case| case.command == Command::Audit);
    assert_each(&cases, |case| {
        new_errors(case).into_iter().map(|what| format!("{case}: {what}")).collect()
    });
}
