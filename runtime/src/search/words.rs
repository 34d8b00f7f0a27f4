//! Splits text into words, and identifiers into their parts.

use unicode_normalization::char::is_combining_mark;

pub(super) fn is_in_word(letter: char) -> bool {
    letter.is_alphanumeric() || !letter.is_ascii() && is_combining_mark(letter)
}

/// `getHTTPStatus_v2` gives `get`, `HTTP`, `Status` and `v2`.
pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter| !is_in_word(letter)).flat_map(humps)
}

/// Splits one identifier where its case changes.
pub(super) fn humps(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let mut pairs = rest.chars().zip(rest.char_indices().skip(1));
        let hump = pairs.find(|&(before, (index, letter))| {
            // The `s` of `URLs` starts no word.
            let starts_a_word = || {
                let mut lower =
                    rest[index..].chars().skip(1).take_while(|next| next.is_lowercase());
                lower.next().is_some_and(|first| first != 's' || lower.next().is_some())
            };
            letter.is_uppercase() && (before.is_lowercase() || starts_a_word())
        });
        let word;
        (word, rest) = rest.split_at(hump.map_or(rest.len(), |(_, (index, _))| index));
        (!word.is_empty()).then_some(word)
    })
}
