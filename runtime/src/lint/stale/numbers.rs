//! Finds the defaults and bounds that a text states and the schema contradicts.

use std::collections::HashSet;

use serde_json::Value;

use super::known::Parameter;
use super::sentence::{At, Sentence, is_among};
use super::{Stale, Topic, values};

/// The maximums of integer types. A schema has one of these because of its type, so a text that
/// states a tighter bound does not contradict it.
const TYPE_LIMITS: [f64; 7] =
    [127.0, 255.0, 32_767.0, 65_535.0, 2_147_483_647.0, 4_294_967_295.0, 9_007_199_254_740_991.0];
/// The factors between common units of time and size, and between fractions and percentages.
const CONVERSIONS: [f64; 12] =
    [7.0, 24.0, 60.0, 100.0, 1e3, 1_024.0, 1_440.0, 3_600.0, 6e4, 86_400.0, 1e6, 1_048_576.0];
const UNITS: &str = "% k m s h d ms sec secs second seconds min mins minute minutes hour hours day \
    days week weeks kb kib mb mib gb gib percent thousand million";

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Kind {
    Default,
    Minimum,
    Maximum,
}

/// A statement in the text of a default or a bound.
struct Claim<'s, 't> {
    kind: Kind,
    value: At<'s, 't>,
    /// The part of the value's token that is claimed, since `1-100` is one token with two bounds.
    text: &'t str,
}

pub(super) fn check<'t>(sentences: &[Sentence<'t>], topic: Topic) -> Vec<Stale<'t>> {
    let Some(tool) = topic.tool else { return Vec::new() };
    let (mut wrong, mut confirmed) = (Vec::new(), HashSet::new());
    let may_claim = |at: At| {
        at.text().contains(|digit: char| digit.is_ascii_digit()) || at.is("default defaults")
    };
    for sentence in sentences.iter().filter(|sentence| sentence.positions().any(may_claim)) {
        let (mut named, mut advice) = (None, None);
        for at in sentence.positions() {
            let is_a_subject =
                at.is_name() || at.step(1).is("( defaults") || at.index == 0 && at.step(1).is(":");
            named = is_a_subject.then(|| tool.parameter(at.text())).flatten().or(named);
            for claim in claims(at) {
                let advice = *advice.get_or_insert_with(|| {
                    sentence.first("recommended typical typically usually e.g example")
                });
                let Some(parameter) = topic
                    .parameter
                    .or(named)
                    .filter(|_| at.index < advice || claim.kind == Kind::Default)
                else {
                    continue;
                };
                // The description of one parameter may state a number for another that it names.
                let fits_the_named =
                    named.is_some_and(|named| matches!(judge(&claim, named), Some(Ok(()))));
                let key = (&parameter.place, claim.kind);
                match judge(&claim, parameter) {
                    Some(Ok(())) => _ = confirmed.insert(key),
                    Some(Err(stale)) if !fits_the_named => wrong.push((key, stale)),
                    _ => {}
                }
            }
        }
    }
    // A schema can state only one of "at most 100, or at most 10 for guests". So if any claim of a
    // kind is right, the others are not reported.
    wrong.into_iter().filter(|(key, _)| !confirmed.contains(key)).map(|(_, stale)| stale).collect()
}

/// Checks a cell in a table's column of defaults.
pub(super) fn check_default<'t>(cell: &Sentence<'t>, parameter: &Parameter) -> Option<Stale<'t>> {
    let value = cell.start();
    judge(&Claim { kind: Kind::Default, value, text: value.text() }, parameter)?.err()
}

/// The claims whose wording starts at this position.
fn claims<'s, 't>(at: At<'s, 't>) -> Vec<Claim<'s, 't>> {
    if at.is("default defaults") {
        Vec::from_iter(stated_default(at))
    } else {
        stated_bound(at).map_or_else(|| stated_range(at), |bound| vec![bound])
    }
}

fn claim<'s, 't>(kind: Kind, value: At<'s, 't>) -> Claim<'s, 't> {
    Claim { kind, value, text: value.text() }
}

/// The value that follows a word such as "default" or "maximum", past any "is" or ":".
fn value_after<'s, 't>(word: At<'s, 't>) -> At<'s, 't> {
    word.step(1).skip(1, ": = is of to value allowed length")
}

/// As in "defaults to 5", "5 (default)" and "5 by default". `at` is the word "default".
fn stated_default<'s, 't>(at: At<'s, 't>) -> Option<Claim<'s, 't>> {
    let (last, next) = (at.step(-1), at.step(1));
    if last.is("(") && next.is(")") || last.is("by") && next.ends_a_clause() {
        return Some(claim(Kind::Default, at.step(-2)));
    }
    // In "the default branch", the next word is not a value.
    let is_stated =
        !next.is_word() || next.is("is of to value true false") || number(next.text()).is_some();
    is_stated.then(|| claim(Kind::Default, value_after(at)))
}

/// As in "max 5", "at least 5" and "no more than 5".
fn stated_bound<'s, 't>(at: At<'s, 't>) -> Option<Claim<'s, 't>> {
    let (last, next) = (at.step(-1), at.step(1));
    let is_after_no = last.is("no not");
    let is_after_its_number = number(last.text()).is_some() && next.ends_a_clause();
    if at.is("max maximum") && is_after_its_number {
        Some(claim(Kind::Maximum, last))
    } else if at.is("exceed") && last.is("not cannot never") {
        Some(claim(Kind::Maximum, next))
    } else if at.is("max maximum") {
        Some(claim(Kind::Maximum, value_after(at)))
    } else if at.is("min minimum") && number(last.text()).is_none() {
        Some(claim(Kind::Minimum, value_after(at)))
    } else if at.is("at") && next.is("most")
        || at.is("up") && next.is("to")
        || at.is("capped") && next.is("at")
        || is_after_no && at.is("more") && next.is("than")
    {
        Some(claim(Kind::Maximum, at.step(2)))
    } else if at.is("at") && next.is("least") {
        Some(claim(Kind::Minimum, at.step(2)))
    } else {
        None
    }
}

/// As in "(1-100)" and "between 1 and 100". `at` is the first number.
fn stated_range<'s, 't>(at: At<'s, 't>) -> Vec<Claim<'s, 't>> {
    if !at.text().starts_with(|first: char| first.is_ascii_digit() || first == '-') {
        return Vec::new();
    }
    let (last, next) = (at.step(-1), at.step(1));
    let opens_a_range = last.is("( [ : , range between from");
    let (low, high) = match at.text().split_once('-').filter(|(low, _)| !low.is_empty()) {
        Some((low, high)) => (low, Claim { kind: Kind::Maximum, value: at, text: high }),
        None if next.is("to - – .. ..=") || last.is("between") && next.is("and") => {
            (at.text(), claim(Kind::Maximum, at.step(2)))
        }
        None => return Vec::new(),
    };
    // In "1-3 is low, 4-6 is high", neither is the whole range.
    let is_whole = !high.value.step(1).is("is are = : for means");
    match opens_a_range && is_whole && number(low).is_some() && number(high.text).is_some() {
        true => vec![Claim { kind: Kind::Minimum, value: at, text: low }, high],
        false => Vec::new(),
    }
}

/// Compares a claim with the schema. `None` if the schema says nothing about it, or the claim is
/// too unclear to compare.
fn judge<'t>(claim: &Claim<'_, 't>, parameter: &Parameter) -> Option<Result<(), Stale<'t>>> {
    let (agrees, actual, noun) = match claim.kind {
        Kind::Default => match parameter.keywords.get("default") {
            Some(default) => (is_the_default(claim, default, parameter)?, default, "default"),
            None => {
                let is_refused = claim.value.is_quoted()
                    && !claim.text.is_empty()
                    && !parameter.values.is_empty()
                    && !parameter.takes_in_any_case(claim.text);
                return is_refused.then(|| Err(values::not_taken(claim.text, parameter)));
            }
        },
        Kind::Minimum | Kind::Maximum => {
            let (agrees, actual) = is_the_bound(claim, parameter)?;
            (agrees, actual, if claim.kind == Kind::Minimum { "minimum" } else { "maximum" })
        }
    };
    let (name, text) = (&parameter.name, claim.text);
    let what = format!("gives {text} as the {noun} of `{name}`, but the schema has {actual}");
    Some(if agrees { Ok(()) } else { Err(Stale { word: text, what }) })
}

/// Whether the claimed value is the default. `None` if that cannot be told.
fn is_the_default(claim: &Claim, default: &Value, parameter: &Parameter) -> Option<bool> {
    let (text, at) = (claim.text, claim.value);
    match default {
        Value::Number(actual) => is_same_number(claim, actual.as_f64()?),
        Value::Bool(actual) => {
            is_among(text, "true false").then(|| text.eq_ignore_ascii_case("true") == *actual)
        }
        // An empty default often stands for one that the handler computes.
        Value::String(actual) if !actual.is_empty() => {
            if text.eq_ignore_ascii_case(actual) {
                return Some(true);
            }
            let is_a_word =
                at.is_word() && at.step(1).ends_a_clause() && !at.is("none null empty all");
            let is_listed = !parameter.values.is_empty();
            let is_a_value = at.is_quoted() || is_a_word && (is_listed || at.step(-1).is(": ="));
            (is_a_value && !text.contains(['{', '<', '$'])).then_some(false)
        }
        _ => None,
    }
}

/// Whether the claimed number is the schema's bound, and that bound. The unit after the number says
/// which keyword is meant.
fn is_the_bound<'p>(claim: &Claim, parameter: &'p Parameter) -> Option<(bool, &'p Value)> {
    let unit = claim.value.step(1);
    let [value, exclusive, length, items] = match claim.kind {
        Kind::Minimum => ["minimum", "exclusiveMinimum", "minLength", "minItems"],
        _ => ["maximum", "exclusiveMaximum", "maxLength", "maxItems"],
    };
    let keywords = if unit.is("characters character chars char letters")
        || claim.value.step(-1).skip(-1, ": = is of").is("length")
    {
        vec![length, value]
    } else if unit.is("words bytes tokens lines digits") {
        vec![value]
    } else {
        vec![value, exclusive, items]
    };
    let mut verdicts = keywords.into_iter().filter_map(|keyword| {
        let actual = parameter.keywords.get(keyword)?;
        let bound = actual.as_f64()?;
        let agrees = is_same_number(claim, bound)?
            || keyword == exclusive && (number(claim.text)?.0 - bound).abs() <= 1.0;
        let is_of_the_type = keyword == "minimum"
            && (bound == 0.0
                || TYPE_LIMITS.contains(&(-bound - 1.0))
                || TYPE_LIMITS.contains(&-bound))
            || keyword == "maximum" && TYPE_LIMITS.contains(&bound);
        let (stated, _) = number(claim.text)?;
        let is_within = if claim.kind == Kind::Minimum { stated > bound } else { stated < bound };
        (agrees || !(is_of_the_type && is_within)).then_some((agrees, actual))
    });
    let first = verdicts.next()?;
    Some(verdicts.find(|(agrees, _)| *agrees).unwrap_or(first))
}

/// Whether the claimed number is `actual`, allowing for units: "30 seconds" agrees with 30,000,
/// which may well be in milliseconds.
fn is_same_number(claim: &Claim, actual: f64) -> Option<bool> {
    let (stated, suffix) = number(claim.text)?;
    let is_close = |a: f64, b: f64| (a - b).abs() <= 1e-6 * a.abs().max(b.abs());
    let has_a_unit = !suffix.is_empty() || claim.value.step(1).is(UNITS);
    let converts =
        |factor: &f64| is_close(stated * factor, actual) || is_close(stated, actual * factor);
    Some(is_close(stated, actual) || has_a_unit && CONVERSIONS.iter().any(converts))
}

/// Parses a word such as `1,000ms` into its number and its unit.
fn number(word: &str) -> Option<(f64, &str)> {
    let digits = word.trim_end_matches(char::is_alphabetic);
    let suffix = &word[digits.len()..];
    if !digits.ends_with(|digit: char| digit.is_ascii_digit())
        || !suffix.is_empty() && !is_among(suffix, UNITS)
    {
        return None;
    }
    Some((digits.replace([',', '_'], "").parse().ok()?, suffix))
}
