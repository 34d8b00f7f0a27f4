//! How much of a query is read, and where its sentences end.

use crate::clip::prefix;

const LONGEST_QUERY: usize = 16 << 10;
/// How many of a query's sentences are scored on their own.
pub(super) const MOST_SENTENCES: usize = 32;

/// The start of the query that rankers read.
pub(super) fn clipped(query: &str) -> &str {
    prefix(query, LONGEST_QUERY)
}

/// The sentences of a text, each with the mark that ends it. A full stop ends a sentence only
/// before a space, so that `main.rs` and `2.5` stay whole.
pub(super) fn sentences(text: &str) -> impl Iterator<Item = &str> {
    text.split_inclusive(['?', '!', ';', '\n', '。', '？', '！', '；', '؟', '।'])
        .flat_map(|part| part.split_inclusive(". "))
}
