//! From text in any script to the terms that are indexed.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;

use super::words::{humps, is_in_word};

/// English words that say nothing of a tool. In other languages, being common makes them count for little.
static STOP_WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    "a about also am an and any are as at be been being but by can could d did do does \
    for from had has have he her here him his how i if im in into is it its just ll m me might my no not of on or \
    our please re s shall she should so some t than that the their them then there these they this those to too \
    us ve very was we were what when where which who whom why will with would you your".split(' ').collect()
});
/// Words that a request is usually only wrapped in, though they can be its point.
static FILLERS: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    "able all assist best give good great hello help hey hi information interested know let like \
    looking make more need new now one other out possible provide really show something specific sure tell thank thanks \
    trying up use using want way wondering".split(' ').collect()
});
/// A longer word is a key or a hash, not language.
const LONGEST: usize = 64;
/// How many letters at the start and at the end of a word are indexed as hints.
const PREFIX: usize = 5;
const SUFFIX: usize = 8;

/// The runs of letters and digits, with full-width and decomposed forms made regular.
pub(super) fn for_each_run(text: &str, visit: impl FnMut(&str)) {
    let text: Cow<str> = if text.is_ascii() { text.into() } else { text.nfkc().collect() };
    text.split(|letter| !is_in_word(letter)).filter(|run| !run.is_empty()).for_each(visit);
}

/// Calls `emit` with each term of a run, and whether it is only a hint at the word.
pub(super) fn for_each_term(run: &str, mut emit: impl FnMut(String, bool)) {
    let letters: Vec<char> = run.chars().collect();
    for piece in letters.chunk_by(|a, b| is_unspaced(*a) == is_unspaced(*b)) {
        if is_unspaced(piece[0]) {
            // With no spaces to show the words, any two neighbours may be one.
            piece.windows(2).for_each(|pair| emit(pair.iter().collect(), false));
            let alone = piece.iter().filter(|letter| piece.len() == 1 || is_a_word_alone(**letter));
            alone.for_each(|letter| emit(letter.to_string(), true));
            continue;
        }
        let piece: String = piece.iter().collect();
        let parts: Vec<_> = humps(&piece).flat_map(digits_apart).collect();
        parts.iter().for_each(|part| word(part, &mut emit));
        // So that `github` finds `GitHub`, and `s3` is more than a 3.
        if parts.len() > 1 {
            word(&piece, &mut |term, is_hint| {
                if !is_hint {
                    emit(term, true);
                }
            });
        }
    }
}

/// Splits letters from digits: `s3` gives `s` and `3`.
fn digits_apart(word: &str) -> impl Iterator<Item = &str> {
    let mut rest = word;
    std::iter::from_fn(move || {
        let is_digit = rest.chars().next()?.is_numeric();
        let part;
        (part, rest) = rest.split_at(
            rest.find(|letter: char| letter.is_numeric() != is_digit).unwrap_or(rest.len()),
        );
        Some(part)
    })
}

/// Emits the stem of a word, and its start and its end as hints.
fn word(word: &str, emit: &mut dyn FnMut(String, bool)) {
    let word = word.to_lowercase();
    if word.len() > LONGEST || STOP_WORDS.contains(&*word) {
        return;
    }
    // The Arabic stemmer treats a word with the article otherwise than one without.
    let word = word.strip_prefix("ال").filter(|rest| rest.chars().count() > 2).unwrap_or(&word);
    let language = match word.chars().next() {
        Some('\u{370}'..='\u{3ff}') => Algorithm::Greek,
        Some('\u{400}'..='\u{4ff}') => Algorithm::Russian,
        Some('\u{600}'..='\u{6ff}') => Algorithm::Arabic,
        Some('\u{b80}'..='\u{bff}') => Algorithm::Tamil,
        _ => Algorithm::English,
    };
    let stem = without_accents(&Stemmer::create(language).stem(word));
    // Latin script does not show its language, and there a shared start stands in for a stemmer.
    let start: String = without_accents(word).chars().take(PREFIX).collect();
    let is_filler = FILLERS.contains(word);
    if !is_filler && start.chars().count() == PREFIX {
        emit(start + "*", true);
    }
    // Languages that join words put the main one last.
    if let Some((end, _)) = word.char_indices().nth_back(SUFFIX - 1).filter(|_| !is_filler) {
        emit(format!("*{}", &word[end..]), true);
    }
    emit(stem, is_filler);
}

fn without_accents(word: &str) -> String {
    word.nfd().filter(|letter| !('\u{300}'..='\u{36f}').contains(letter)).collect()
}

/// Whether one letter can be a word, as in Han and Hangul.
fn is_a_word_alone(letter: char) -> bool {
    matches!(letter, '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' | '\u{20000}'..='\u{3ffff}')
}

/// Whether the script has no spaces between words: those above, Thai, Lao, Myanmar, Khmer and kana.
/// Korean has spaces, but joins particles to its words.
fn is_unspaced(letter: char) -> bool {
    is_a_word_alone(letter)
        || matches!(letter, '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' | '\u{3005}' | '\u{3040}'..='\u{30ff}')
}
