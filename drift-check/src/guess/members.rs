//! Heuristics for what the name of a trait's method, or of a field, suggests about its job.
//!
//! Each function gives a rank: 0 for no sign, and higher for a stronger one. Ranks only break ties
//! between members that have the same structure.

use super::has_word;

const RUNNERS: &[&str] = &["execute", "call", "run", "invoke", "handle", "handler", "exec", "func"];
const NAMERS: &[&str] = &["name", "id"];
const DESCRIBERS: &[&str] = &["description", "desc", "summary", "about", "help"];
const SCHEMAS: &[&str] = &["input", "parameters", "params", "arguments", "args", "schema"];
const RESULTS: &[&str] = &["output", "result", "response", "return", "returns", "config"];
/// The keys under which a tagged enum usually keeps a tool's name. The next list has those for its
/// arguments.
const NAME_TAGS: &[&str] = &["name", "tool", "tool_name", "toolName", "function"];
const ARGUMENT_TAGS: &[&str] = &["arguments", "args", "input", "parameters", "params"];

/// Ranks an identifier against a word list. Being one of the words beats containing one, and
/// earlier words beat later ones.
fn rank(identifier: &str, words: &[&str]) -> usize {
    let position = |fits: &dyn Fn(&str) -> bool| words.iter().rposition(|word| fits(word));
    let exact = position(&|word| word.eq_ignore_ascii_case(identifier));
    let partial = position(&|word| has_word(identifier, &[word]));
    match (exact, partial) {
        (Some(index), _) => 2 * words.len() - index,
        (None, Some(index)) => words.len() - index,
        (None, None) => 0,
    }
}

pub fn runs(identifier: &str) -> usize {
    rank(identifier, RUNNERS)
}

pub fn names(identifier: &str) -> usize {
    rank(identifier, NAMERS)
}

pub fn describes(identifier: &str) -> usize {
    rank(identifier, DESCRIBERS)
}

pub fn gives_the_input_schema(identifier: &str) -> usize {
    if has_word(identifier, RESULTS) { 0 } else { rank(identifier, SCHEMAS) }
}

/// Providers allow little more than letters, digits, `_` and `-` in the name of a tool.
pub fn may_be_a_tool_name(text: &str) -> bool {
    let is_allowed = |letter: char| letter.is_alphanumeric() || "_-./:".contains(letter);
    text.ends_with(char::is_alphanumeric) && text.chars().all(is_allowed)
}

/// Whether the keys of a tagged enum are those of a tool call.
pub fn tags_a_tool_call(tag: &str, content: Option<&str>) -> bool {
    NAME_TAGS.contains(&tag) && content.map_or(tag != "name", |key| ARGUMENT_TAGS.contains(&key))
}
