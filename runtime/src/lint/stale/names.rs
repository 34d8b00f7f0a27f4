//! Finds the tools and parameters that a sentence names but that do not exist.

use super::known::{Names, VERBS, first_word, last_word, letters, without_client_prefix};
use super::sentence::{At, List, Sentence, Style, is_among, is_identifier};
use super::{Stale, Topic};

const PARAMETER: &str = "parameter parameters param params argument arguments arg args";
/// Words that, after a name, say that it is something other than a tool.
const NOT_A_TOOL: &str = "field fields value values key keys property properties option options \
    flag flags attribute column table header variable setting type mode event events toolset \
    toolsets scope permission endpoint api crate package module feature file folder directory \
    script prompt resource macro command capability";
/// Words that the names of parameters and fields often end with.
const DATA_NOUNS: &str =
    "id ids name names url uri path type key token number count index at cursor size";

pub(super) fn check<'t>(sentence: &Sentence<'t>, topic: Topic) -> Vec<Stale<'t>> {
    let is_known = |name: &str| {
        topic.catalog.tool(name).is_some()
            || topic.tool.is_some_and(|tool| tool.words.contains(name))
    };
    if sentence.positions().all(|at| !at.is_name() || is_known(at.text())) || sentence.is_history()
    {
        return Vec::new();
    }
    let own = topic.tool.map(|tool| tool.name);
    let is_another_tool = |at: At| {
        (at.is_name() || at.step(1).is("tool") || Style::of(at.text()) != Style::OneWord)
            && topic.catalog.tool(at.text()).is_some_and(|tool| Some(tool) != own)
    };
    let reader = Reader {
        topic,
        names_another_tool: sentence.positions().any(is_another_tool),
        speaks_of_other_calls: sentence.has("tools calls subsequent later other"),
        examples: sentence.examples(),
        results: sentence.first("return returns returned response responses reply output outputs"),
    };
    let mut found = Vec::new();
    for list in sentence.lists(|at| at.is_name()) {
        for &at in list.items.iter().filter(|at| !is_known(at.text())) {
            let what = reader.parameter(at, &list).or_else(|| reader.tool(at, &list));
            found.extend(what.map(|what| Stale { word: at.text(), what }));
        }
    }
    found
}

/// Checks a list of parameters in a tool's description, such as a docstring has under `Args:`.
pub(super) fn check_list<'t>(sentences: &[Sentence<'t>], topic: Topic) -> Vec<Stale<'t>> {
    let Some(tool) = topic.tool else { return Vec::new() };
    let is_title =
        |sentence: &Sentence| sentence.start().is(PARAMETER) && sentence.start().step(1).is(":");
    let is_another_title = |head: &At| {
        head.is_word() && Style::of(head.text()) == Style::Capital && head.step(1).is(":")
    };
    let listed = sentences.iter().skip_while(|sentence| !is_title(sentence)).skip(1);
    let heads: Vec<_> = listed
        .filter(|sentence| sentence.opens_an_item)
        .map(Sentence::start)
        .take_while(|head| !is_another_title(head))
        .filter(|head| is_identifier(head.text()) && head.step(1).is(": - – — ("))
        .map(At::text)
        .collect();
    let unknown: Vec<_> = heads.iter().filter(|name| !tool.words.contains(**name)).collect();
    let is_sure = unknown.len() * 2 <= heads.len() && !tool.is_open;
    let stale = |name: &&'t str| {
        let meant = tool.respelled_parameter(name);
        (is_sure || meant.is_some())
            .then(|| Stale { word: name, what: missing("parameter", name, meant) })
    };
    unknown.into_iter().filter_map(stale).collect()
}

/// The message for a name that does not exist, or that is spelled as `meant`.
pub(super) fn missing(kind: &str, name: &str, meant: Option<&str>) -> String {
    match meant {
        Some(meant) => format!("names the {kind} `{name}`, which is spelled `{meant}`"),
        None => format!("names the {kind} `{name}`, which does not exist"),
    }
}

/// What is known about one sentence, for judging the unknown names in it.
struct Reader<'a> {
    topic: Topic<'a>,
    names_another_tool: bool,
    speaks_of_other_calls: bool,
    /// The index from which the sentence only gives examples.
    examples: usize,
    /// The index from which the sentence describes a result, whose fields few schemas list.
    results: usize,
}

impl Reader<'_> {
    /// The message for the unknown name at `at`, if the words around it say that it is a parameter.
    fn parameter(&self, at: At, list: &List) -> Option<String> {
        let (name, Topic { catalog, tool, parameter }) = (at.text(), self.topic);
        let may_be_elsewhere =
            self.names_another_tool || self.speaks_of_other_calls || tool.is_none();
        if tool.is_none() && !self.names_another_tool
            || may_be_elsewhere && catalog.words.contains(name)
            || matches!(Style::of(name), Style::Capital | Style::Dotted)
            || is_among(name, "true false null none")
        {
            return None;
        }
        let is_labelled = list.after.is(PARAMETER)
            || list.before.is(PARAMETER) && !list.before.step(-1).is("query url path this these");
        let is_given = is_given_a_value(at, list, parameter.is_some());
        if at.index > self.examples && !is_labelled
            || at.index > self.results && !is_labelled && !is_given
        {
            return None;
        }
        let meant = match tool {
            Some(tool) => tool.respelled_parameter(name),
            None => catalog.parameter_spellings.get(&letters(name)).copied(),
        };
        let may_be_a_key =
            parameter.map_or(tool.is_some_and(|tool| tool.is_open), |parameter| parameter.is_open);
        let is_meant = meant.is_some() && !list.after.is("tool tools")
            || !may_be_a_key && (is_labelled || is_given);
        is_meant.then(|| match (tool, meant) {
            (Some(_), None) => {
                format!("names the parameter `{name}`, which the tool does not have")
            }
            _ => missing("parameter", name, meant),
        })
    }

    /// The message for the unknown name at `at`, if the words around it say that it is a tool.
    fn tool(&self, at: At, list: &List) -> Option<String> {
        let (name, catalog) = (without_client_prefix(at.text()), self.topic.catalog);
        let (style, cue) = (Style::of(name), list.before.skip(-1, "the also ["));
        let is_labelled = list.after.is("tool tools") && !list.after.step(1).is(PARAMETER)
            || cue.is("tool") && !cue.step(-1).is("this each every a any");
        if !is_labelled
            && (catalog.words.contains(name)
                || list.after.is(NOT_A_TOOL)
                || list.after.is(PARAMETER)
                || list.after.is("= :"))
        {
            return None;
        }
        let is_called = cue.is("call calls calling invoke invoking")
            || cue.is("to") && cue.step(-1).is("call calls");
        let is_used = is_called || cue.is("use using via try prefer run see");
        let is_an_example = at.index > self.examples;
        if let Some(meant) = catalog.respelled_tool(name) {
            let is_meant = is_labelled || style != Style::Capital && is_used && !is_an_example;
            return is_meant.then(|| missing("tool", at.text(), Some(meant)));
        }
        let is_pointed_to = is_used
            || cue.is("from by with after before then")
            || cue.is("of") && cue.step(-1).is("instead result results output")
            || list.items.iter().take(8).any(|item| catalog.tool(item.text()).is_some());
        let prefixed = catalog.prefixed_tool(name).filter(|_| catalog.styles.contains(&style));
        if prefixed.is_some() && (is_labelled || is_pointed_to && !ends_like_data(name, catalog)) {
            return Some(missing("tool", at.text(), prefixed));
        }
        let namesakes = catalog.first_words.get(first_word(name)).copied().unwrap_or(0);
        let is_meant = if !catalog.styles.contains(&style) {
            false
        } else if matches!(style, Style::OneWord | Style::Capital) && first_word(name) == name {
            is_labelled && is_used
        } else if is_labelled {
            true
        } else if ends_like_data(name, catalog) || is_an_example && self.topic.parameter.is_some() {
            is_called && namesakes > 0
        } else {
            // Most tools may share a prefix, as `browser_click` and `browser_type` do. Another name
            // with that prefix is then probably a tool.
            let has_the_prefix = namesakes >= 3 && namesakes * 2 > catalog.count;
            let starts_with_a_verb = is_among(first_word(name), VERBS) && !list.after.is("(");
            namesakes > 0 && is_pointed_to
                || has_the_prefix && at.index < self.results
                || is_used && starts_with_a_verb
        };
        is_meant.then(|| missing("tool", at.text(), None))
    }
}

/// Whether the sentence gives the name a value, as in "set `a_b` to", "when `a_b` is true" and
/// "`a_b=true`". In a parameter's own description, "pass `a_b`" more likely offers a value for that
/// parameter.
fn is_given_a_value(at: At, list: &List, describes_a_parameter: bool) -> bool {
    let (before, after) = (list.before, list.after);
    let is_compound = Style::of(at.text()) != Style::OneWord;
    let is_tested = after.is("is are")
        && after
            .step(1)
            .skip(1, "not also")
            .is("true false set provided given specified omitted required");
    let is_assigned = after.is("=") && (after.step(1).is("true false") || !describes_a_parameter);
    let is_passed = !describes_a_parameter
        && before.is("set pass provide specify supply omit")
        && !after.is("from as");
    let is_taken = !describes_a_parameter
        && at.is_quoted()
        && (before.is("requires accepts takes") && !after.is(NOT_A_TOOL) || before.is("optional"));
    is_compound && (is_tested || is_assigned || is_passed || is_taken)
        || before.is("set") && after.is("to")
        || before.is("with") && before.step(-1).is("exclusive together combined") && is_compound
}

/// Whether the name ends like a field, such as `user_id`, and not like any of the tools.
fn ends_like_data(name: &str, catalog: &Names) -> bool {
    let last = last_word(name);
    let is_a_noun = is_among(last, DATA_NOUNS)
        || catalog.last_words_of_parameters.contains(&last.to_lowercase());
    is_a_noun && !catalog.last_words.contains(last) && !is_among(first_word(name), VERBS)
}
