//! The rule `stale-text`: words about the tools that the tools themselves contradict.
//!
//! Prose is full of names that are neither tools nor parameters, such as fields of a result. So an
//! unknown name is never enough: the words around it must also say what it is meant to be.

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

/// What a piece of text is about.
#[derive(Clone, Copy)]
struct Topic<'a> {
    catalog: &'a Names<'a>,
    tool: Option<&'a Tool<'a>>,
    parameter: Option<&'a Parameter>,
}

struct Stale<'t> {
    /// The part of the text that is wrong.
    word: &'t str,
    /// Completes a sentence whose subject is the text.
    what: String,
}

fn check<'t>(text: &'t str, topic: Topic) -> Vec<Stale<'t>> {
    let sentences = sentence::sentences(text);
    let mut found = values::check(&sentences, topic);
    found.extend(numbers::check(&sentences, topic));
    found.extend(sentences.iter().flat_map(|sentence| names::check(sentence, topic)));
    found.extend(names::check_list(&sentences, topic));
    // A word that is a wrong value may look like a wrong name too.
    let mut seen = HashSet::new();
    found.retain(|stale| seen.insert(stale.word.as_ptr()));
    found
}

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
