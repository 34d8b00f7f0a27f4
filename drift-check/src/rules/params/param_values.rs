//! `param-values`: every call fails for a value that the description advertises.

use std::collections::BTreeSet;

use crewmaster_syntax::Rule;

use super::{Subject, quoted};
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
    let first = own.first().filter(|_| own.len() == subject.reads.len())?;
    let is_refused_everywhere =
        |value: &&String| own.iter().all(|read| read.texts.refused.contains(value));
    let values: Vec<_> = first.texts.refused.iter().filter(is_refused_everywhere).collect();
    let refused = quoted(values.iter().copied())?;
    let taken = quoted(
        own.iter()
            .flat_map(|read| &read.texts.compared)
            .map(|(text, _)| text)
            .collect::<BTreeSet<_>>(),
    )?;
    let message = format!(
        "`{}` advertises {refused} for `{}`, which the code refuses",
        subject.served.action.name,
        subject.path_to(&param.name)
    );
    Some(
        Claim::new(&DEFINITION, first.texts.compared.last()?.1, message)
            .see(param.at, "advertised here")
            .values(values)
            .help(format!("the code takes {taken}")),
    )
}
