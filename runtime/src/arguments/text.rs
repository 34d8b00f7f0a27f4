//! Parses the text of arguments, and repairs its syntax: a code fence, a trailing comma, a raw line
//! break in a string, no text at all, or JSON inside a string.

use std::borrow::Cow;

use serde_json::Value;

use super::Policy;
use super::fault::Fault;
use super::json::{Strict, TOO_DEEP, check_size, too_deep};
use crate::{Error, ToolCall};

/// Parsed arguments, with the repaired text that they were parsed from.
pub(super) struct Read<'a> {
    pub value: Value,
    pub text: Option<Cow<'a, str>>,
}

pub(super) fn read(text: &str, policy: Policy) -> Result<Read<'_>, Error> {
    check_size(text, policy)?;
    let strict = Strict(policy.most_levels);
    let read =
        |text: &str| strict.read(text).map_err(|error| refusal(&error, policy).with_source(error));
    match read(text) {
        Ok(value) => Ok(Read { value, text: Some(text.into()) }),
        Err(error) if !policy.repairs => Err(error),
        Err(_) => match without_fence(text.trim_start_matches('\u{feff}').trim()) {
            "" => Ok(Read { value: Value::Null, text: None }),
            bare => {
                let mended = mend(bare);
                Ok(Read { value: read(&mended)?, text: Some(mended.into()) })
            }
        },
    }
}

/// Words a syntax error so that the model can correct it.
fn refusal(error: &serde_json::Error, policy: Policy) -> Error {
    let why = error.to_string();
    let message = if why.starts_with(TOO_DEEP) || why.starts_with("recursion limit") {
        return too_deep(policy);
    } else if error.is_eof() {
        "the JSON is incomplete: it stops before the object ends; send it again, whole".to_owned()
    } else if error.is_data() {
        format!("{why}; give each key once")
    } else {
        format!("this is not valid JSON ({why}); send one JSON object and nothing else")
    };
    Fault::of_the_whole(message).into()
}

impl Read<'_> {
    /// Turns `null` into no arguments, and parses a string that holds the object.
    pub fn unwrap_root(self, policy: Policy) -> Result<Self, Error> {
        match &self.value {
            Value::Null => Ok(Read { value: serde_json::json!({}), text: None }),
            Value::String(text) if text.trim_start().starts_with('{') => {
                let Read { value, text } = read(text, policy)?;
                Ok(Read { value, text: text.map(|text| text.into_owned().into()) })
            }
            _ => Ok(self),
        }
    }
}

impl ToolCall {
    /// The arguments as the text of a JSON object, to send back in the model's turn: some servers
    /// refuse a history with anything else. Broken syntax is repaired as it is for a call, and what
    /// is beyond repair becomes `{}`.
    ///
    /// ```
    /// let call = crewmaster::ToolCall::new("1", "count", "```json\n{\"n\": 1}\n```");
    /// assert_eq!(call.repaired_arguments(), r#"{"n": 1}"#);
    /// ```
    pub fn repaired_arguments(&self) -> String {
        object_text(self.arguments())
    }
}

/// The repaired text if it is a JSON object, and otherwise `{}`.
pub(crate) fn object_text(text: &str) -> String {
    let policy = Policy::default();
    match read(text, policy).and_then(|read| read.unwrap_root(policy)) {
        Ok(Read { value: Value::Object(_), text: Some(text) }) => text.into_owned(),
        _ => "{}".to_owned(),
    }
}

/// The text inside a Markdown code fence, or all of it if there is no fence.
pub(crate) fn without_fence(text: &str) -> &str {
    let inside = text.strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
    inside.map_or(text, |inside| {
        let is_labelled = inside.get(..4).is_some_and(|label| label.eq_ignore_ascii_case("json"));
        inside[if is_labelled { 4 } else { 0 }..].trim()
    })
}

/// Blanks out trailing commas, and escapes raw line breaks and tabs in strings. A line break after
/// a backslash is ambiguous, so it is left for the parser to refuse.
pub(super) fn mend(text: &str) -> String {
    let mut mended = String::with_capacity(text.len());
    let (mut previous, mut is_escaped) = (',', false);
    for (index, letter, is_outside) in outside_strings(text) {
        let is_raw = !is_outside && !is_escaped;
        let follows_value = is_outside && !matches!(previous, ',' | '[' | '{' | ':');
        match letter {
            '\n' if is_raw => mended.push_str("\\n"),
            '\r' if is_raw => mended.push_str("\\r"),
            '\t' if is_raw => mended.push_str("\\t"),
            ',' if follows_value && text[index + 1..].trim_start().starts_with([']', '}']) => {
                mended.push(' ');
            }
            _ => mended.push(letter),
        }
        is_escaped = is_raw && letter == '\\';
        if !letter.is_whitespace() {
            previous = letter;
        }
    }
    mended
}

/// Yields each character's index, the character, and whether it is outside all strings and their
/// quotes.
pub(super) fn outside_strings(text: &str) -> impl Iterator<Item = (usize, char, bool)> {
    let (mut in_string, mut is_escaped) = (false, false);
    text.char_indices().map(move |(index, letter)| {
        in_string ^= letter == '"' && !is_escaped;
        is_escaped = in_string && letter == '\\' && !is_escaped;
        (index, letter, !in_string && letter != '"')
    })
}
