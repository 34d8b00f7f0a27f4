//! Every word list and threshold, one file for each topic.
//!
//! A guess may propose a dispatcher or break a tie. It never makes an error: whatever rests on one
//! carries a [`Guess`], and is reported as `unchecked`.

pub mod names;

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
