use std::collections::BTreeSet;

use crewmaster_syntax::Rule;

use super::Subject;
use crate::contracts::{DeclaredParam, Read};
use crate::verdict::{Claim, Definition, Level};

pub const DEFINITION: Definition = Definition {
    rule: Rule::ParamValues,
    level: Level::Error,
    meaning: "The code refuses an advertised value.",
    fix: "Handle the value, or stop advertising it.",
};

pub fn check(subject: &Subject, param: &DeclaredParam, reads: &[&Read]) -> Option<Claim> {
    let own: Vec<_> = reads.iter().filter(|read| read.name == param.name).collect();
    let first = own.first().filter(|_| own.len() == subject.routes.len())?;
    let is_refused_everywhere =
        |value: &&String| own.iter().all(|read| read.refused.contains(value));
    let refused = quoted(first.refused.iter().filter(is_refused_everywhere))?;
    let taken = quoted(own.iter().flat_map(|read| &read.compared).collect::<BTreeSet<_>>())?;
    let message = format!(
        "`{}` advertises {refused} for `{}`, which the code refuses",
        subject.action.name, param.name
    );
    Some(
        Claim::new(&DEFINITION, first.compared_at, message)
            .see(param.at, "advertised here")
            .help(format!("the code takes {taken}")),
    )
}

/// `None` if there are no values.
fn quoted<'v>(values: impl IntoIterator<Item = &'v String>) -> Option<String> {
    let values: Vec<_> = values.into_iter().map(|value| format!("`{value}`")).collect();
    (!values.is_empty()).then(|| values.join(", "))
}
