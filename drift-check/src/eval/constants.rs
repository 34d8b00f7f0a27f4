//! Queries on values that need no interpreter: equality, JSON type, and whether a value is a
//! failure.

use std::rc::Rc;

use super::collection::{ListKind, Record, Tag};
use super::value::Value;
use crate::models;
use crate::shape::JsonType;

/// How deep in a reply its mark of failure is looked for: `result.content[].text` is the deepest.
const DEEPEST_MARK: usize = 4;

impl<'a> Value<'a> {
    /// Replaces `Never` with `Unknown`, for a variable that must be bound although no path seems to
    /// give it a value.
    pub fn or_unknown(self) -> Value<'a> {
        if self.is_never() { Value::Unknown } else { self }
    }

    /// What is inside an `Option` or a `Result`, if anything is.
    pub fn opened(&self) -> Value<'a> {
        self.map(|option| match option {
            Value::Present(inner) => (**inner).clone(),
            Value::Absent | Value::Failed => Value::Never,
            other => other.clone(),
        })
    }

    pub fn is_text(&self) -> bool {
        matches!(self, Value::Text(..))
            || matches!(self, Value::List(list) if list.kind == ListKind::Pieces)
    }

    /// `Some(true)` if the values are equal on every path, `Some(false)` if on none, and otherwise
    /// `None`.
    pub fn equals(&self, other: &Value<'a>) -> Option<bool> {
        let pairs = self
            .options()
            .iter()
            .flat_map(|left| other.options().iter().map(move |right| (left, right)));
        let mut answers = pairs.map(|(left, right)| left.option_equals(right));
        let first = answers.next()??;
        answers.all(|answer| answer == Some(first)).then_some(first)
    }

    fn option_equals(&self, other: &Value<'a>) -> Option<bool> {
        let is_unit_variant = |record: &Record| {
            matches!(record.tag, Tag::Variant(..)) && record.fields.is_empty() && !record.is_open
        };
        match (self, other) {
            (Value::Present(left), Value::Present(right)) => left.equals(right),
            (Value::Text(left, _), Value::Text(right, _)) => Some(left == right),
            (Value::Number(left), Value::Number(right)) => Some(left.as_f64() == right.as_f64()),
            (Value::Record(left), Value::Record(right))
                if is_unit_variant(left) && is_unit_variant(right) =>
            {
                Some(left.tag == right.tag)
            }
            (Value::Absent, Value::Present(_)) | (Value::Present(_), Value::Absent) => Some(false),
            _ if self.is_scalar() && other.is_scalar() => Some(self == other),
            _ => None,
        }
    }

    fn is_scalar(&self) -> bool {
        matches!(
            self,
            Value::Absent | Value::Null | Value::Bool(_) | Value::Number(_) | Value::Text(..)
        )
    }

    /// Whether the value has this JSON type, where `None` is the type of `null`. The answer is
    /// `None` if we cannot tell.
    pub fn is_json(&self, json: Option<JsonType>) -> Option<bool> {
        let own = match self {
            Value::Null | Value::Absent => None,
            Value::Bool(_) => Some(JsonType::Boolean),
            Value::Number(number) if number.is_f64() || json == Some(JsonType::Number) => {
                Some(JsonType::Number)
            }
            Value::Number(_) => Some(JsonType::Integer),
            _ if self.is_text() => Some(JsonType::String),
            Value::List(_) => Some(JsonType::Array),
            Value::Record(record) if record.tag == Tag::Map => Some(JsonType::Object),
            _ => return None,
        };
        Some(own == json)
    }

    /// Whether every alternative of the value tells the caller that the call failed. `Never`, as
    /// after a panic, counts too.
    pub fn always_fails(&self) -> bool {
        self.fails_within(DEEPEST_MARK)
    }

    fn fails_within(&self, depth: usize) -> bool {
        self.options().iter().all(|option| match option {
            Value::Failed => true,
            Value::Present(inner) => inner.fails_within(depth),
            Value::Text(text, _) => models::complains(text),
            Value::List(list) if list.kind == ListKind::Pieces || list.entries.len() == 1 => list
                .entries
                .first()
                .is_some_and(|first| first.is_certain && first.value.fails_within(depth)),
            Value::Record(record) => depth > 0 && is_marked_as_failure(record, depth - 1),
            _ => false,
        })
    }
}

fn is_marked_as_failure(record: &Record, depth: usize) -> bool {
    let mut fields = record.fields.iter().filter(|(_, entry)| entry.is_certain);
    fields.any(|(key, entry): (&Rc<str>, _)| match &entry.value {
        Value::Bool(flag) => models::flags_a_failure(key, *flag),
        Value::Absent | Value::Null => false,
        // An unknown `error` marks a failure only in a JSON object with no other payload. In a
        // struct it may well be a `None`.
        Value::Unknown | Value::NameDependent | Value::Either(_) if &**key == models::ERROR_KEY => {
            record.tag == Tag::Map
                && record.fields.keys().all(|key| models::goes_with_an_error(key))
        }
        _ if &**key == models::ERROR_KEY => true,
        inner => models::holds_the_reply(key) && inner.fails_within(depth),
    })
}
