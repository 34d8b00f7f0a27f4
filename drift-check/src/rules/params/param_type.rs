//! `param-type`: a parameter is read as another JSON type than the described one.

use crewmaster_syntax::Rule;

use super::Subject;
use crate::contracts::{DeclaredParam, Read};
use crate::shape::JsonType;
use crate::verdict::{Claim, Definition, Level};

pub const DEFINITION: Definition = Definition {
    rule: Rule::ParamType,
    level: Level::Error,
    meaning: "A parameter is read as another type than the described one.",
    fix: "Describe the type that is read.",
};

pub fn check(subject: &Subject, param: &DeclaredParam, reads: &[&Read]) -> Option<Claim> {
    let described = param.shape.json_types().filter(|types| !types.is_empty())?;
    let taken: Vec<_> = reads.iter().flat_map(|read| &read.types).collect();
    let &&(first, at) =
        taken.first().filter(|_| reads.iter().all(|read| !read.types.is_empty()))?;
    let is_taken = |json: JsonType| taken.iter().any(|&&(own, _)| own == json);
    if described
        .iter()
        .any(|&json| is_taken(json) || json == JsonType::Integer && is_taken(JsonType::Number))
    {
        return None;
    }
    // Reading a `number` as an integer is only a warning, since whole numbers still get through.
    let is_only_narrower = described.contains(&JsonType::Number) && is_taken(JsonType::Integer);
    let described = described.iter().map(|json| json.name()).collect::<Vec<_>>().join("` or `");
    let message =
        format!("{} as `{described}`, but reads it as `{first}`", subject.says("describes", param));
    let claim = Claim::new(&DEFINITION, at, message).see(param.at, "described here");
    Some(
        claim
            .help(format!("describe it as `{first}`, or read it as `{described}`"))
            .mild(is_only_narrower),
    )
}
