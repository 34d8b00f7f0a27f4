//! Cutting text to a length in bytes.

/// The start of `text` that fits in `bytes`, cut between two characters.
pub(crate) fn prefix(text: &str, bytes: usize) -> &str {
    (0..=bytes.min(text.len())).rev().find_map(|end| text.get(..end)).unwrap_or_default()
}
