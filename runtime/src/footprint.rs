//! How much memory JSON text would take once parsed, found without parsing it.
//!
//! A limit on the text alone is not enough: `{"a":0}` takes nearly a hundred times its size.

use crate::{Error, ErrorKind};

/// A value's slot in its list or object.
const VALUE: usize = 32;
/// The smallest allocation, which even a string of one letter needs.
const STRING: usize = 24;
/// A list starts with room for four values.
const LIST: usize = 4 * VALUE;
/// An object starts with room for eleven fields.
const OBJECT: usize = 640;
/// How many times the limit on text the parsed value may take.
const GROWTH: usize = 8;

/// An estimate in bytes, for any text, valid or not.
pub(crate) fn footprint(text: &[u8]) -> usize {
    let (mut total, mut rest) = (text.len(), text);
    while let [byte, after @ ..] = rest {
        rest = after;
        total = total.saturating_add(match (byte, after.first()) {
            (b'{', Some(b'}')) | (b'[', Some(b']')) => 0,
            (b'{', _) => OBJECT,
            (b'[', _) => LIST,
            (b',', _) => VALUE,
            (b'"', _) => {
                rest = after_string(after);
                STRING
            }
            _ => 0,
        });
    }
    total
}

fn after_string(mut text: &[u8]) -> &[u8] {
    loop {
        match text {
            [b'"', rest @ ..] => return rest,
            [b'\\', _, rest @ ..] | [_, rest @ ..] => text = rest,
            [] => return text,
        }
    }
}

/// The largest footprint allowed where text may have `most_bytes`.
pub(crate) fn largest(most_bytes: usize) -> usize {
    most_bytes.max(1 << 20).saturating_mul(GROWTH)
}

/// Refuses text that is within `most_bytes`, but holds too many values.
pub(crate) fn check(text: &[u8], most_bytes: usize) -> Result<(), Error> {
    let limit = largest(most_bytes);
    // No byte costs more than an object does, so short text needs no look.
    if text.len() < limit / (OBJECT + 1) || footprint(text) <= limit {
        return Ok(());
    }
    let message = format!(
        "there are too many values: parsed, they would be over the limit of {limit} bytes; send fewer at a time"
    );
    Err(Error::new(ErrorKind::LimitExceeded, message))
}
