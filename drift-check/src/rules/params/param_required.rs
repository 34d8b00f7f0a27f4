//! `param-required`: a parameter is described as optional, but every call without it fails.

use crewmaster_syntax::Rule;

use super::Subject;
use crate::contracts::{DeclaredParam, Read};
use crate::shape::Presence;
use crate::spelling::Change;
use crate::verdict::{Claim, Definition, Level};

pub const DEFINITION: Definition = Definition {
    rule: Rule::ParamRequired,
    level: Level::Warning,
    meaning: "A parameter is described as optional, but the call fails without it.",
    fix: "Require it, or give it a default in the code.",
};

pub fn check(subject: &Subject, param: &DeclaredParam, reads: &[&Read]) -> Option<Claim> {
    let is_required_everywhere =
        reads.len() == subject.reads.len() && reads.iter().all(|read| read.is_required);
    let read =
        reads.first().filter(|_| param.presence == Presence::Optional && is_required_everywhere)?;
    let message = format!("{} as optional, but fails without it", subject.says("describes", param));
    Some(
        Claim::new(&DEFINITION, read.at, message)
            .see(param.at, "described here")
            .help("make it required, or fall back to a default in the code")
            .fix(subject.if_annotated(Some(Change::Require(param.at)))),
    )
}
