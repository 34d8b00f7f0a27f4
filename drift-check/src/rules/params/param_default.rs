//! `param-default`: the code falls back to another value than the advertised default.

use crewmaster_syntax::Rule;
use serde_json::Value;

use super::Subject;
use crate::contracts::{DeclaredParam, Read};
use crate::spelling::{Change, literal};
use crate::verdict::{Claim, Definition, Level};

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
    let (_, fallback, at) = defaults.clone().next()?;
    if reads.iter().any(|read| read.is_required || read.defaults.is_empty())
        || defaults.any(|(read, own, _)| may_act_as(own, advertised, read))
    {
        return None;
    }
    let message = format!(
        "{} the default {advertised}, but falls back to {fallback}",
        subject.says("gives", param)
    );
    // A mounted dispatcher is sent the advertised default, so its own is never used, and a
    // difference is only a warning.
    let is_mounted = subject.served.action.annotation.is_some()
        && subject.served.wiring.is_mounted(subject.served.action);
    let claim =
        Claim::new(&DEFINITION, at, message).see(param.at, "advertised here").mild(is_mounted);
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
