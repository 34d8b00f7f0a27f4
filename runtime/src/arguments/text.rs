//! Repairs of syntax: a code fence, a trailing comma, no text at all, or JSON quoted twice.

use serde_json::Value;

use super::json::{Strict, TOO_DEEP, too_deep, too_large};
use super::{Policy, invalid};
use crate::Error;
use crate::schema::Object;

pub(super) fn read(text: &str, policy: Policy) -> Result<Value, Error> {
    if text.len() > policy.most_bytes {
        return Err(too_large(policy));
    }
    crate::footprint::check(text.as_bytes(), policy.most_bytes)?;
    let strict = Strict(policy.most_levels);
    let read = strict.read(text).or_else(|error| {
        match without_fence(text.trim_start_matches('\u{feff}').trim()) {
            _ if !policy.repairs => Err(error),
            "" => Ok(Value::Null),
            bare => strict.read(&without_trailing_commas(bare)),
        }
    });
    read.map_err(|error| {
        let why = error.to_string();
        let fault = if why.starts_with(TOO_DEEP) || why.starts_with("recursion limit") {
            return too_deep(policy);
        } else if error.is_eof() {
            "the JSON is incomplete: it stops before the object ends; send it again, whole"
                .to_owned()
        } else if error.is_data() {
            format!("{why}; give each key once")
        } else {
            format!("this is not valid JSON ({why}); send one JSON object and nothing else")
        };
        invalid(vec![fault])
    })
}

/// `null` stands for no arguments, and a string may hold the object.
pub(super) fn unwrap_root(value: Value, policy: Policy) -> Result<Value, Error> {
    match value {
        Value::Null => Ok(Object::new().into()),
        Value::String(text) if text.trim_start().starts_with('{') => read(&text, policy),
        other => Ok(other),
    }
}

pub(crate) fn without_fence(text: &str) -> &str {
    let inside = text.strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
    inside.map_or(text, |inside| {
        let is_labelled = inside.get(..4).is_some_and(|label| label.eq_ignore_ascii_case("json"));
        inside[if is_labelled { 4 } else { 0 }..].trim()
    })
}

/// Blanks each comma between a value and a closing bracket, so that positions stay as they were.
fn without_trailing_commas(text: &str) -> String {
    let (mut in_string, mut is_escaped, mut previous) = (false, false, ',');
    let mend = |(index, letter): (usize, char)| {
        let is_trailing = !in_string
            && letter == ','
            && !matches!(previous, ',' | '[' | '{' | ':')
            && text[index + 1..].trim_start().starts_with([']', '}']);
        in_string ^= letter == '"' && !is_escaped;
        is_escaped = in_string && letter == '\\' && !is_escaped;
        if !letter.is_whitespace() {
            previous = letter;
        }
        if is_trailing { ' ' } else { letter }
    };
    text.char_indices().map(mend).collect()
}
