//! What is known of each key that a route reads.

use std::collections::HashMap;
use std::ops::Deref;

use serde_json::Value;

use super::Reads;
use crate::eval::Event;
use crate::resolve::Program;
use crate::shape::JsonType;
use crate::source::Span;

/// In the order in which they are first read.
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
    /// Whether the arm reads or uses it. If not, only code that runs for every name does.
    pub is_own: bool,
    /// Whether code that runs for every name reads it.
    pub is_common: bool,
    /// Whether it is only put in a struct or a tuple, and never looked at.
    pub is_spare: bool,
    /// Whether the code looks for it only to tidy it, overwrite it or turn the call down.
    pub is_unwanted: bool,
    /// Where its value ends, if the value has no effect.
    pub ignored: Option<Ignored>,
    /// The key that it is a fallback or another spelling for.
    pub stands_in_for: Option<String>,
    /// The keys that stand in for it.
    pub aliases: Vec<String>,
    /// The JSON types that it is read as, unless any will do.
    pub types: Vec<(JsonType, Span)>,
    /// Whether every call without it fails.
    pub is_required: bool,
    /// The constants that stand in for it when it is missing.
    pub defaults: Vec<(Value, Span)>,
    pub texts: Texts,
    pub limits: Limits,
    /// The limits on its length.
    pub length: Limits,
    /// What is read inside it, if its description has an inside.
    pub inside: Option<Box<Reads>>,
    /// Whether what the code refuses is not known, as the budget ran out or serde reads an unknown type.
    pub is_unprobed: bool,
}

/// How sure it is that a key is read from what the caller sent.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Certainty {
    /// Unseen code is given its name, or the code sets it itself.
    #[default]
    Possible,
    /// It is read under this condition, which may hold for other actions only.
    InDoubt(Span),
    Sure,
}

#[derive(Clone, Copy)]
pub enum Ignored {
    /// In this field, which no code looks at.
    InField(Span),
    /// In this `_`, or in this variable that nothing names.
    Dropped(Span),
}

/// What the code makes of the texts that a parameter may be.
#[derive(Default)]
pub struct Texts {
    /// Those that it is compared with, and where.
    pub compared: Vec<(String, Span)>,
    /// Pairs that one arm takes: its first text, and another.
    pub synonyms: Vec<(String, String)>,
    /// The described ones for which every call fails.
    pub refused: Vec<String>,
    /// Those that are not described, that the code takes, and that are no other spelling of a described one.
    pub unlisted: Vec<(String, Span)>,
    /// Whether every call fails for a text that it is not compared with.
    pub refuses_others: bool,
}

/// What the code makes of the numbers that a parameter may be.
#[derive(Default)]
pub struct Limits {
    /// Whether the code tests the number, or limits it.
    pub is_tested: bool,
    /// Numbers that lie above, or below, all that were seen to be taken, and for which every call fails.
    pub refuses_high: Option<(f64, Span)>,
    pub refuses_low: Option<(f64, Span)>,
    pub lowered_to: Option<(f64, Span)>,
    pub raised_to: Option<(f64, Span)>,
}

impl Read {
    /// Whether it is surely read, and under its own name.
    pub fn is_a_parameter(&self) -> bool {
        self.certainty == Certainty::Sure && self.stands_in_for.is_none()
    }
}

impl Texts {
    /// The first text of the arm that takes this one.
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
