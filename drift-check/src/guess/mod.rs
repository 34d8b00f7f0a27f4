//! The heuristics: every word list and threshold, one file for each topic.
//!
//! A guess may propose a dispatcher or break a tie. It never makes an error: whatever rests on one
//! carries a [`Guess`], and is reported as `unchecked`.

pub mod inputs;
pub mod lists;
pub mod members;
pub mod methods;
pub mod names;
pub mod rivals;
pub mod sites;
pub mod unlisted;

use std::fmt;

/// Marks a conclusion that only heuristics support.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Guess {
    /// Why it is no more than a guess, as a clause that can follow "because".
    pub reason: String,
}

impl Guess {
    pub fn new(reason: impl Into<String>) -> Guess {
        Guess { reason: reason.into() }
    }
}

impl fmt::Display for Guess {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.reason)
    }
}

pub fn is_most(part: usize, whole: usize) -> bool {
    part * 2 > whole
}

pub fn is_half_or_more(part: usize, whole: usize) -> bool {
    part * 2 >= whole
}

/// Drops case and separators, so that `input_schema`, `input-schema` and `inputSchema` are equal.
pub fn normalised(name: &str) -> String {
    name.replace(['_', '-'], "").to_lowercase()
}

/// Whether a snake_case identifier contains one of the words, ignoring case.
fn has_word(identifier: &str, words: &[&str]) -> bool {
    identifier.split('_').any(|own| words.iter().any(|word| word.eq_ignore_ascii_case(own)))
}
