//! Truncates text and JSON to fit a number of bytes. Throughout, `room` is the bytes available.

use std::io;

use serde::Serialize;
use serde_json::Value;

use crate::clip::prefix;
use crate::schema::Object;

const ELLIPSIS: &str = "…";
/// The smallest useful share of bytes. Below it, keeping a few items whole is better than cutting
/// all of them.
const LEAST_SHARE: usize = 64;

/// The length of a value as JSON text.
pub(super) fn length_of(value: &(impl Serialize + ?Sized)) -> usize {
    struct Counter(usize);
    impl io::Write for Counter {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0 += bytes.len();
            Ok(bytes.len())
        }
        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let mut counter = Counter(0);
    _ = serde_json::to_writer(&mut counter, value);
    counter.0
}

/// The length to cut each of several items to so that all fit in `room`. Short items stay whole,
/// and the long ones share the rest equally. `None` if that share is too small to be useful.
pub(super) fn fair_share(mut lengths: Vec<usize>, mut room: usize) -> Option<usize> {
    lengths.sort_unstable();
    for (index, length) in lengths.iter().enumerate() {
        let share = room / (lengths.len() - index);
        if *length > share {
            return (share >= LEAST_SHARE).then_some(share);
        }
        room -= length;
    }
    lengths.last().copied()
}

/// How many items from the front fit in `room` together.
pub(super) fn how_many_fit(lengths: impl Iterator<Item = usize>, room: usize) -> usize {
    let left = |room: &mut usize, length| room.checked_sub(length).map(|left| *room = left);
    lengths.scan(room, left).count()
}

pub(super) fn cut_text(text: &mut String, room: usize) {
    if text.len() > room {
        end_at(text, room.saturating_sub(ELLIPSIS.len()));
    }
}

fn end_at(text: &mut String, length: usize) {
    *text = format!("{}{ELLIPSIS}", prefix(text, length));
}

/// Cuts a value to fit in `room`, and adds a phrase to `losses` for each place that lost something.
/// `pointer` is the JSON pointer of the value.
pub(super) fn cut_json(value: &mut Value, room: usize, pointer: &str, losses: &mut Vec<String>) {
    if length_of(value) <= room {
        return;
    }
    let inside = room.saturating_sub("[]".len());
    let (kept, all, unit) = match value {
        Value::String(text) => {
            let (all, room) = (text.len(), inside.saturating_sub(ELLIPSIS.len()));
            let escaped = text.chars().map(|letter| length_of(&letter) - r#""""#.len());
            let letters = how_many_fit(escaped, room);
            let kept = text.chars().take(letters).map(char::len_utf8).sum();
            end_at(text, kept);
            (kept, all, "bytes")
        }
        Value::Array(items) => {
            let all = items.len();
            let whole = how_many_fit(items.iter().map(|item| length_of(item) + ",".len()), inside);
            items.truncate(whole.max(1));
            if let (0, [first]) = (whole, &mut items[..]) {
                cut_json(first, inside, &format!("{pointer}/0"), losses);
            }
            (items.len(), all, "items")
        }
        Value::Object(fields) => {
            let all = fields.len();
            cut_fields(fields, inside, pointer, losses);
            (fields.len(), all, "keys")
        }
        _ => return,
    };
    if kept < all {
        let place = if pointer.is_empty() { "it".to_owned() } else { format!("`{pointer}`") };
        losses.push(format!("{place} has the first {kept} of {all} {unit}"));
    }
}

/// Cuts the values of an object. Keys are dropped only if there are too many to give each a useful
/// share, so a record keeps small fields such as a total or a cursor.
fn cut_fields(fields: &mut Object, room: usize, pointer: &str, losses: &mut Vec<String>) {
    let heading = |key: &String| length_of(key) + ":,".len();
    let share_of = |fields: &Object| {
        let room = room.checked_sub(fields.keys().map(heading).sum())?;
        fair_share(fields.values().map(length_of).collect(), room)
    };
    let share = share_of(fields).or_else(|| {
        let lengths = fields.iter().map(|(key, value)| heading(key) + length_of(value));
        let kept = how_many_fit(lengths, room).max(1);
        *fields = std::mem::take(fields).into_iter().take(kept).collect();
        share_of(fields)
    });
    for (key, value) in fields {
        cut_json(value, share.unwrap_or(LEAST_SHARE), &format!("{pointer}/{key:.40}"), losses);
    }
}
