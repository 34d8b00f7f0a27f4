//! Faults in arguments, and the error that lists them. Its text is bounded however large the
//! arguments are.

use std::fmt::{self, Display, Write};

use serde_json::Value;

use crate::clip::prefix;
use crate::place::{Place, Step};
use crate::{Error, ErrorKind};

/// The most faults that are collected. More would not fit in the error's text.
pub(super) const MOST_FAULTS: usize = 100;
/// The limits, in bytes, on the whole text and on each fault's message, path and quoted value.
const LONGEST_TEXT: usize = 4_000;
const LONGEST_MESSAGE: usize = 2_000;
const LONGEST_PLACE: usize = 1_000;
const LONGEST_QUOTE: usize = 80;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Fault {
    /// The path to the value as a caller would write it, such as `filter.tags[2]`.
    pub place: String,
    message: String,
}

impl Fault {
    pub fn new(place: &Place, message: impl Display) -> Fault {
        let steps = place.steps();
        steps.into_iter().rfold(Fault::of_the_whole(message), Fault::inside)
    }

    pub fn of_the_whole(message: impl Display) -> Fault {
        Fault { place: String::new(), message: clip(message, LONGEST_MESSAGE) }
    }

    /// Puts `step` at the front of the fault's path. A path that is too long loses its start.
    pub fn inside(mut self, step: Step) -> Fault {
        let dot = if self.place.is_empty() || self.place.starts_with('[') { "" } else { "." };
        self.place = match step {
            _ if self.place.starts_with('…') && self.place.len() > LONGEST_PLACE => return self,
            _ if self.place.len() > LONGEST_PLACE => format!("…{}", self.place),
            Step::Key(key) => format!("{}{dot}{}", clip(key, LONGEST_QUOTE), self.place),
            Step::Index(index) => format!("[{index}]{dot}{}", self.place),
        };
        self
    }
}

impl Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.place.as_str() {
            "" => formatter.write_str(&self.message),
            place => write!(formatter, "`{place}`: {}", self.message),
        }
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Error {
        invalid(&[fault])
    }
}

/// An `InvalidArguments` error that lists as many of the faults as fit.
pub(super) fn invalid(faults: &[Fault]) -> Error {
    let mut text = "invalid arguments:".to_owned();
    for (index, fault) in faults.iter().enumerate() {
        let line = format!("\n- {fault}");
        if index == MOST_FAULTS || text.len() + line.len() > LONGEST_TEXT {
            text.push_str("\n- and more");
            break;
        }
        text.push_str(&line);
    }
    Error::new(ErrorKind::InvalidArguments, text)
}

/// The start of a value as JSON, to quote in a message.
pub(super) fn quote(value: &Value) -> String {
    clip(value, LONGEST_QUOTE)
}

/// Formats at most `most_bytes` of `text`. Formatting stops there, so a large value costs no more
/// than a small one.
pub(super) fn clip(text: impl Display, most_bytes: usize) -> String {
    struct Clipped(String, usize);
    impl Write for Clipped {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            let fitting = prefix(text, self.1 - self.0.len());
            self.0.push_str(fitting);
            if fitting.len() == text.len() { Ok(()) } else { Err(fmt::Error) }
        }
    }
    let mut clipped = Clipped(String::new(), most_bytes);
    match write!(clipped, "{text}") {
        Ok(()) => clipped.0,
        Err(fmt::Error) => clipped.0 + "…",
    }
}
