//! Estimates how much memory JSON text would take once parsed, without parsing it.
//!
//! A limit on the text alone is not enough: `{"a":0}` takes nearly a hundred times its size.

use crate::{Error, ErrorKind};

/// The bytes of a `Value`'s slot in its list or object.
const VALUE: usize = 32;
/// The bytes of the smallest allocation, which even a one-letter string needs.
const STRING: usize = 24;
/// The bytes of a non-empty list: a `Vec` starts with room for four values.
const LIST: usize = 4 * VALUE;
/// The bytes of a non-empty object: a `BTreeMap` node has room for eleven fields.
const OBJECT: usize = 640;
/// The parsed value may take this many times the limit on the size of its text.
const GROWTH: usize = 8;

/// The estimated size of `text` once parsed, in bytes. The text need not be valid JSON.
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

/// Skips past the closing quote of the string that `text` starts inside.
fn after_string(mut text: &[u8]) -> &[u8] {
    loop {
        match text {
            [b'"', rest @ ..] => return rest,
            [b'\\', _, rest @ ..] | [_, rest @ ..] => text = rest,
            [] => return text,
        }
    }
}

/// The largest footprint that is allowed when the text is limited to `most_bytes`.
pub(crate) fn largest(most_bytes: usize) -> usize {
    most_bytes.max(1 << 20).saturating_mul(GROWTH)
}

/// Refuses text that would take too much memory once parsed, even if it is within `most_bytes`.
pub(crate) fn check(text: &[u8], most_bytes: usize) -> Result<(), Error> {
    let limit = largest(most_bytes);
    // No byte costs more than an object does, so short text can pass without being scanned.
    if text.len() < limit / (OBJECT + 1) || footprint(text) <= limit {
        return Ok(());
    }
    let message = format!(
        "there are too many values: parsed, they would be over the limit of {limit} bytes; send fewer at a time"
    );
    Err(Error::new(ErrorKind::LimitExceeded, message))
}
