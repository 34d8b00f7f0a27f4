//! `unlisted-value`: the code accepts a value that the advertised list lacks.

use crewmaster_syntax::Rule;

use super::{Subject, quoted};
use crate::contracts::{DeclaredParam, Read};
use crate::spelling::{Change, literal};
use crate::verdict::{Claim, Definition, Level};

pub const DEFINITION: Definition = Definition {
    rule: Rule::UnlistedValue,
    level: Level::Warning,
    meaning: "The code handles a value that the advertised list lacks.",
    fix: "Advertise the value, or stop handling it.",
};

pub fn check(subject: &Subject, param: &DeclaredParam, reads: &[&Read]) -> Option<Claim> {
    let unlisted =
        reads.iter().map(|read| &read.texts.unlisted).find(|unlisted| !unlisted.is_empty())?;
    let texts = || unlisted.iter().map(|(text, _)| text);
    let (values, path) = (quoted(texts())?, subject.path_to(&param.name));
    let change = Change::AddValues(param.at, texts().map(|text| literal::string(text)).collect());
    let message = format!(
        "`{}` handles {values} for `{path}`, which it does not advertise",
        subject.served.action.name
    );
    Some(
        Claim::new(&DEFINITION, unlisted[0].1, message)
            .see(param.at, "advertised here")
            .help("add it to the values, so that a model can choose it")
            .values(texts())
            .fix(subject.if_annotated(Some(change))),
    )
}
