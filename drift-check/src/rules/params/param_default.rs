//! `param-default`: the code falls back to another value than the advertised default.

use crewmaster_syntax::Rule;
use serde_json::Value;

use super::Subject;
use crate::contracts::{DeclaredParam, Read};
use crate::source::Span;
use crate::spelling::{Change, literal};
use crate::verdict::{Claim, Definition, Doubt, Level};

pub const DEFINITION: Definition = Definition {
    rule: Rule::ParamDefault,
    level: Level::Error,
    meaning: "The code falls back to another value than the advertised default.",
    fix: "Give both the same default.",
};

pub fn check(subject: &Subject, param: &DeclaredParam, reads: &[&Read]) -> Option<Claim> {
    let advertised = param.shape.default.as_ref()?;
    let mut defaults = reads
        .iter()
        .flat_map(|read| read.defaults.iter().map(move |(value, at)| (*read, value, *at)));
    let first = defaults.clone().next();
    let has_no_fallback = |read: &&Read| {
        read.is_required || read.defaults.is_empty() && read.unknown_default.is_none()
    };
    if reads.iter().any(has_no_fallback)
        || defaults.any(|(read, own, _)| may_act_as(own, advertised, read))
    {
        return None;
    }
    if let Some(at) = reads.iter().find_map(|read| read.unknown_default) {
        return (!is_mounted(subject)).then(|| unknown_fallback(subject, param, advertised, at));
    }

    /// Whether a registry sends the dispatcher the advertised default, so that its own is never used.
    fn is_mounted(subject: &Subject) -> bool {
        let action = subject.served.action;
        action.annotation.is_some() && subject.served.wiring.is_mounted(action)
    }

    /// The question for a fallback that only running the program could tell, such as a setting.
    fn unknown_fallback(
        subject: &Subject,
        param: &DeclaredParam,
        advertised: &Value,
        at: Span,
    ) -> Claim {
        let (action, path) = (&subject.served.action.name, subject.path_to(&param.name));
        let question = format!("whether `{action}` falls back to {advertised} for `{path}`");
        let remedy = "check it by hand, then allow `unchecked` for this parameter";
        let doubt = Doubt::new(at, "the value of its fallback cannot be worked out", remedy);
        Claim::new(&DEFINITION, at, String::new())
            .question(question)
            .see(param.at, "advertised here")
            .doubt(Some(doubt))
    }
    let (_, fallback, at) = first?;
    let message = format!(
        "{} the default {advertised}, but falls back to {fallback}",
        subject.says("gives", param)
    );
    let claim = Claim::new(&DEFINITION, at, message)
        .see(param.at, "advertised here")
        .mild(is_mounted(subject));
    let change = literal::value(fallback).map(|source| Change::SetDefault(param.at, source));
    let help = format!("advertise {fallback}, or fall back to {advertised}");
    Some(claim.help(help).suggest(subject.if_annotated(change)))
}

/// Whether the fallback may have the same effect as the advertised default.
fn may_act_as(fallback: &Value, advertised: &Value, read: &Read) -> bool {
    let is_compared =
        |text: &str| read.texts.compared.iter().any(|(own, _)| own.eq_ignore_ascii_case(text));
    match (fallback, advertised) {
        // A fallback such as 0, which the code goes on to test or clamp, may only be a marker for
        // "not given".
        (Value::Number(own), Value::Number(advertised)) => {
            let is_a_mark = own.as_f64() <= Some(0.0) && read.limits.is_tested;
            let is_limited_to_it = [read.limits.lowered_to, read.limits.raised_to]
                .iter()
                .flatten()
                .any(|&(limit, _)| Some(limit) == advertised.as_f64());
            own.as_f64() == advertised.as_f64() || is_a_mark || is_limited_to_it
        }
        // Two strings act alike if both fall to the catch-all, or if one arm takes both.
        (Value::String(own), Value::String(advertised)) => {
            let are_alike =
                !read.texts.compared.is_empty() && !is_compared(own) && !is_compared(advertised);
            own.is_empty()
                || own.eq_ignore_ascii_case(advertised)
                || are_alike
                || read.texts.are_synonyms(own, advertised)
        }
        (Value::Bool(own), Value::Bool(advertised)) => own == advertised,
        // Values of different types may agree: on a map of strings, `"10"` is 10. Any real mismatch
        // is for `param-type` to find.
        _ => true,
    }
}
