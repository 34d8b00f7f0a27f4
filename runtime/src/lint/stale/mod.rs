//! The rule `stale-text`, which finds statements about the tools that the tools contradict.
//!
//! Prose is full of names that are neither tools nor parameters, such as the fields of a result. So
//! an unknown name is never enough for a finding: the words around it must also say what it is
//! meant to be.
//!
//! `outline` splits a document into blocks, and `sentence` splits text into tokens. `names`,
//! `values` and `numbers` then each check one kind of statement against what `known` has indexed.

mod document;
mod known;
mod names;
mod numbers;
mod outline;
mod sentence;
mod values;

use std::collections::HashSet;

pub(super) use self::document::in_document;
use self::known::{Names, Parameter, Tool};
use super::{Finding, Level};
use crate::Catalog;

pub(super) const RULE: &str = "stale-text";

/// What a piece of text is about: the whole catalog, one tool, or one of its parameters.
#[derive(Clone, Copy)]
struct Topic<'a> {
    catalog: &'a Names<'a>,
    tool: Option<&'a Tool<'a>>,
    parameter: Option<&'a Parameter>,
}

/// One statement that is out of date.
struct Stale<'t> {
    /// The part of the text that is wrong.
    word: &'t str,
    /// What is wrong, as the rest of a sentence that starts "the text" or "the description".
    what: String,
}

/// Runs every check on one piece of text.
fn check<'t>(text: &'t str, topic: Topic) -> Vec<Stale<'t>> {
    let sentences = sentence::sentences(text);
    let mut found = values::check(&sentences, topic);
    found.extend(numbers::check(&sentences, topic));
    found.extend(sentences.iter().flat_map(|sentence| names::check(sentence, topic)));
    found.extend(names::check_list(&sentences, topic));
    // A wrong value may look like a wrong name too, so report each word once.
    let mut seen = HashSet::new();
    found.retain(|stale| seen.insert(stale.word.as_ptr()));
    found
}

/// Checks the description of each tool and of each parameter.
pub(super) fn in_descriptions(catalog: &Catalog) -> Vec<Finding> {
    let (names, mut findings) = (Names::of(catalog), Vec::new());
    for action in catalog.actions() {
        let tool = Tool::of(action);
        let mut seen = HashSet::new();
        for parameter in [None].into_iter().chain(tool.parameters.iter().map(Some)) {
            let text = parameter.map_or(action.description(), |parameter| &parameter.description);
            for Stale { what, .. } in
                check(text, Topic { catalog: &names, tool: Some(&tool), parameter })
            {
                let message = match parameter {
                    Some(parameter) => format!("at `{}`, the description {what}", parameter.place),
                    None => format!("its description {what}"),
                };
                if seen.insert(message.clone()) {
                    findings.push(Finding::new(action.name(), RULE, Level::Warning, message));
                }
            }
        }
    }
    findings
}
