//! `read-only-writes`: an action is described as read-only, but every call changes a file.

use crewmaster_syntax::Rule;

use super::served;
use crate::contracts::Wiring;
use crate::verdict::{Claim, Definition, Level, Verdict};

pub const DEFINITION: Definition = Definition {
    rule: Rule::ReadOnlyWrites,
    level: Level::Warning,
    meaning: "An action is described as read-only, but every call changes a file.",
    fix: "Describe it as one that writes, so that hosts ask before they run it.",
};

pub fn check(wiring: &Wiring, verdict: &mut Verdict) {
    for served in served::by_dispatcher(wiring)
        .iter()
        .flatten()
        .filter(|served| served.action.declared.is_read_only)
    {
        let Some(change) = served.reads.iter().find_map(|reads| reads.answers.change.as_ref())
        else {
            continue;
        };
        let message = format!(
            "`{}` is described as read-only, but calls `{}`",
            served.action.name, change.function
        );
        let claim = Claim::new(&DEFINITION, change.at, message)
            .see(served.action.at, "described here")
            .help("describe it as an action that writes, or allow this rule if the file is only a cache")
            .steps([served.first_step()])
            .steps(change.steps.iter().cloned());
        verdict.judge(served.about(claim));
    }
}
