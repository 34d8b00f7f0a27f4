//! `undescribed`: an action or a parameter has no text that tells a model what it is for.

use crewmaster_syntax::Rule;

use crate::contracts::{Action, Wiring};
use crate::ir::{Param, ParamShape};
use crate::resolve::Program;
use crate::verdict::{Claim, Definition, Level, Verdict};

pub const DEFINITION: Definition = Definition {
    rule: Rule::Undescribed,
    level: Level::Warning,
    meaning: "An action or a parameter has no description.",
    fix: "Write one.",
};

pub fn check(wiring: &Wiring, verdict: &mut Verdict) {
    for action in wiring.actions.checked() {
        verdict.extend((!action.is_described).then(|| no_summary(action)));
        let params = action.annotation.into_iter().flat_map(|annotation| &annotation.params);
        verdict.extend(params.filter_map(|param| no_description(wiring.program, action, param)));
    }
}

fn no_summary(action: &Action) -> Claim {
    let name = &action.name;
    let message = format!("`{name}` has no summary, so a model cannot know when to use it");
    Claim::new(&DEFINITION, action.at, message)
        .action(action)
        .help("add a doc comment, or `summary = \"…\"`")
        .steps([(action.at, format!("`{name}` is declared here, with no summary"))])
}

fn no_description<'a>(program: &Program<'a>, action: &Action, param: &'a Param) -> Option<Claim> {
    let text = |expr| program.text(expr, action.function);
    let may_be_in_schema = match &param.shape {
        ParamShape::Schema(schema) => text(schema).is_none_or(|it| it.contains("\"description\"")),
        _ => false,
    };
    if param.is_described || param.is_hidden || may_be_in_schema {
        return None;
    }
    let name = text(param.name.as_ref()?)?;
    let message = format!("the parameter `{name}` of `{}` has no description", action.name);
    let claim = Claim::new(&DEFINITION, param.at, message)
        .action(action)
        .param(&name)
        .allow(&param.allow)
        .help("add one after its type: `#[param(limit: u32, \"…\")]`")
        .steps([(param.at, format!("`{name}` is declared here, with no description"))]);
    Some(claim)
}
