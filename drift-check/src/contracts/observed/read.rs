//! What is known of each key that a route reads.

use std::collections::HashMap;
use std::ops::Deref;

use serde_json::Value;

use super::Reads;
use crate::eval::Event;
use crate::resolve::Program;
use crate::shape::JsonType;
use crate::source::Span;

/// The reads of an object's keys, in the order in which they are first read.
#[derive(Default)]
pub struct Keys {
    reads: Vec<Read>,
    by_name: HashMap<String, usize>,
}

#[derive(Default)]
pub struct Read {
    pub name: String,
    pub at: Span,
    /// The calls on the way from the arm, and then the read.
    pub steps: Vec<(Span, String)>,
    pub certainty: Certainty,
    /// Whether the arm reads or uses the key. If not, only code that runs for every name does.
    pub is_own: bool,
    /// Whether code that runs for every name reads the key.
    pub is_common: bool,
    /// Whether the value is only put in a struct or a tuple, and never looked at.
    pub is_only_carried: bool,
    /// Whether the code looks for the key only to tidy it, overwrite it or refuse the call.
    pub is_unwanted: bool,
    /// Where the value ends up, if it has no effect.
    pub ignored: Option<Ignored>,
    /// The key that this one is a fallback or another spelling for.
    pub stands_in_for: Option<String>,
    /// The keys that stand in for this one.
    pub aliases: Vec<String>,
    /// The JSON types that the value is read as. Empty if any type will do.
    pub types: Vec<(JsonType, Span)>,
    /// Whether every call without the key fails.
    pub is_required: bool,
    /// The constants that are used when the key is missing.
    pub defaults: Vec<(Value, Span)>,
    /// Where a value that we cannot work out is used when the key is missing.
    pub unknown_default: Option<Span>,
    pub texts: Texts,
    pub limits: Limits,
    /// The limits on the value's length.
    pub length: Limits,
    /// What is read inside the value, if the description has fields or items for it.
    pub inside: Option<Box<Reads>>,
    /// Whether we do not know what the code refuses, because the budget ran out or serde reads an
    /// unknown type.
    pub is_unprobed: bool,
}

/// How sure it is that a key is read from what the caller sent.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Certainty {
    /// Code that we cannot see is given the key's name, or the code sets the key itself.
    #[default]
    Possible,
    /// The key is read under this condition, which may hold for other actions only.
    InDoubt(Span),
    Sure,
}

#[derive(Clone, Copy)]
pub enum Ignored {
    /// In this field, which no code looks at.
    InField(Span),
    /// In this `_`, or in this variable that is never used.
    Dropped(Span),
}

/// How the code treats the strings that a parameter may be.
#[derive(Default)]
pub struct Texts {
    /// The strings that the value is compared with, and where.
    pub compared: Vec<(String, Span)>,
    /// Pairs of strings that one arm takes: its first, and another.
    pub synonyms: Vec<(String, String)>,
    /// The described strings for which every call fails.
    pub refused: Vec<String>,
    /// The strings that the code accepts, but that are neither described nor another spelling of a
    /// described one.
    pub unlisted: Vec<(String, Span)>,
    /// Whether every call fails for a string that the value is not compared with.
    pub refuses_others: bool,
}

/// How the code treats the numbers that a parameter may be.
#[derive(Default)]
pub struct Limits {
    /// Whether the code tests the number, or limits it.
    pub is_tested: bool,
    /// The nearest number above, or below, all accepted ones for which every call fails.
    pub refuses_high: Option<(f64, Span)>,
    pub refuses_low: Option<(f64, Span)>,
    pub lowered_to: Option<(f64, Span)>,
    pub raised_to: Option<(f64, Span)>,
}

impl Read {
    /// Whether the key is surely read, and does not merely stand in for another.
    pub fn is_a_parameter(&self) -> bool {
        self.certainty == Certainty::Sure && self.stands_in_for.is_none()
    }
}

impl Texts {
    /// The first string of the arm that takes `text`, as `"gray"` is in `"gray" | "grey"`.
    pub fn main_spelling<'t>(&'t self, text: &'t str) -> &'t str {
        self.synonyms.iter().find(|(_, other)| other == text).map_or(text, |(first, _)| first)
    }

    pub fn are_synonyms(&self, one: &str, other: &str) -> bool {
        self.main_spelling(one) == self.main_spelling(other)
    }
}

impl Keys {
    pub fn get(&self, key: &str) -> Option<&Read> {
        Some(&self.reads[*self.by_name.get(key)?])
    }

    /// The read of that key, which is added if it is new.
    pub(super) fn entry(&mut self, key: &str) -> &mut Read {
        let index = *self.by_name.entry(key.to_owned()).or_insert(self.reads.len());
        if index == self.reads.len() {
            self.reads.push(Read { name: key.to_owned(), ..Read::default() });
        }
        &mut self.reads[index]
    }
}

impl Deref for Keys {
    type Target = [Read];

    fn deref(&self) -> &[Read] {
        &self.reads
    }
}

/// The calls on the way to an event, and then the event.
pub(super) fn steps_to(
    program: &Program,
    event: &Event,
    what_happens: String,
) -> Vec<(Span, String)> {
    let calls = event
        .calls()
        .map(|call| (call.at, format!("it calls `{}`", program.function(call.callee).ir.name)));
    calls.chain([(event.at, what_happens)]).collect()
}
