//! Heuristics for finding a dispatcher in a program that has no list of tools to compare with.
//!
//! Two in three matches on strings dispatch nothing, so all that is found this way is marked as a
//! guess.

use super::{Guess, has_word};

const DISPATCHING: &[&str] =
    &["dispatch", "handle", "execute", "exec", "call", "invoke", "route", "serve"];
const REQUESTS: &[&str] = &[
    "tool", "action", "command", "cmd", "verb", "method", "op", "request", "req", "message", "msg",
    "call", "order",
];
const SETTINGS: &[&str] = &[
    "format",
    "fmt",
    "output",
    "provider",
    "ext",
    "extension",
    "lang",
    "language",
    "level",
    "role",
    "mode",
];
const SHOWING: &[&str] = &[
    "describe",
    "description",
    "detail",
    "display",
    "format",
    "label",
    "preview",
    "render",
    "summarize",
    "summary",
    "title",
];

pub fn guess() -> Guess {
    Guess::new("no list of tools has its names, and no `tools/call` request leads to it")
}

/// The outward features of a match on names, and of the function around it.
pub struct Appearance<'l> {
    pub function: &'l str,
    pub variables: &'l [String],
    /// The field or variable that is matched on.
    pub subject: Option<&'l str>,
    /// The type that is matched on, if it is an enum.
    pub on_enum: Option<&'l str>,
    /// Whether the subject is an input or a part of one, and whether it is the whole input.
    pub is_from_an_input: bool,
    pub is_an_input: bool,
    pub is_a_match: bool,
    pub gives_text: bool,
    pub has_a_flag_for_a_name: bool,
    /// How many arms do any work, how many of those use arguments, and how many call a handler of
    /// their own.
    pub working: usize,
    pub with_arguments: usize,
    pub with_own_handler: usize,
}

impl Appearance<'_> {
    pub fn is_about_tools(&self) -> bool {
        self.function.contains("tool")
            || self.variables.iter().any(|own| own == "tool" || own == "tool_name")
    }

    pub fn is_plausible(&self) -> bool {
        let only_shows = self.gives_text && has_word(self.function, SHOWING);
        !self.has_a_flag_for_a_name
            && !only_shows
            && !self.subject_is(SETTINGS)
            && (self.is_on_a_request() || self.is_about_tools())
            && (self.working >= 2 || self.is_a_match && self.is_an_input)
    }

    /// Whether most arms work on JSON arguments.
    pub fn takes_json(&self) -> bool {
        let is_on_a_name =
            self.is_an_input || matches!(self.subject, Some("name" | "tool" | "verb"));
        super::is_half_or_more(self.with_arguments, self.working)
            && (self.with_own_handler >= 2 || is_on_a_name || self.is_about_tools())
    }

    /// Whether the match looks like a dispatcher of commands that take no JSON.
    pub fn has_handlers(&self) -> bool {
        self.with_own_handler >= 3
            && super::is_most(self.with_own_handler, self.working)
            && self.is_from_an_input
            && (self.is_an_input || has_word(self.function, DISPATCHING))
            && !has_word(self.function, &["main", "cli"])
    }

    /// Whether the names around the match speak of requests. A parser or a renderer matches on many
    /// strings too, but speaks of nodes, kinds and events.
    fn is_on_a_request(&self) -> bool {
        match self.on_enum.map(str::to_lowercase) {
            Some(name) => !self.gives_text && REQUESTS.iter().any(|noun| name.ends_with(noun)),
            None => has_word(self.function, DISPATCHING) || self.subject_is(REQUESTS),
        }
    }

    fn subject_is(&self, words: &[&str]) -> bool {
        self.subject.is_some_and(|subject| has_word(subject, words))
    }
}

/// Whether a program has enough tool definitions that only dispatchers of tools are worth
/// reporting.
pub fn has_tools(definitions: usize) -> bool {
    definitions > 2
}

pub fn is_a_trait_for_tools(name: &str, implementations: usize) -> bool {
    name.contains("Tool") && implementations > 1
}
