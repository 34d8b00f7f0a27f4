//! A plain ranker, by the share of the query's words that a description has.

use std::collections::HashSet;

use super::words::words;
use super::{Document, Index, Ranker};

/// Ranks by [`score_capability`] on each tool's description. It is plain to explain, and ranks far
/// worse than [`Bm25`](super::Bm25).
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct KeywordOverlap;

struct Descriptions(Vec<String>);

impl Ranker for KeywordOverlap {
    fn index(&self, documents: &[Document]) -> Box<dyn Index> {
        Box::new(Descriptions(
            documents.iter().map(|document| spaced(&document.description())).collect(),
        ))
    }
}

impl Index for Descriptions {
    fn scores(&self, query: &str) -> Vec<f32> {
        let tokens = tokenize(query);
        self.0.iter().map(|words| overlap(&tokens, words) as f32).collect()
    }
}

/// The distinct words of two or more characters, in lower case. Identifiers are split.
///
/// ```
/// assert_eq!(crewmaster::search::tokenize("readFile: a file_name"), ["read", "file", "name"]);
/// ```
pub fn tokenize(text: &str) -> Vec<String> {
    let mut seen = HashSet::new();
    let long = words(text).filter(|word| word.chars().nth(1).is_some());
    long.map(str::to_lowercase).filter(|word| seen.insert(word.clone())).collect()
}

/// The fraction of the tokens that occur inside some word of the description.
///
/// ```
/// assert_eq!(crewmaster::search::score_capability(&["visual", "sound"], "Data visualization"), 0.5);
/// ```
pub fn score_capability(tokens: &[impl AsRef<str>], description: &str) -> f64 {
    overlap(tokens, &spaced(description))
}

fn spaced(description: &str) -> String {
    tokenize(description).join("\n")
}

fn overlap(tokens: &[impl AsRef<str>], words: &str) -> f64 {
    let found = tokens.iter().filter(|token| words.contains(token.as_ref())).count();
    found as f64 / tokens.len().max(1) as f64
}
