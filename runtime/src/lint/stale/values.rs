//! Finds the values that a text offers for a parameter but that its schema does not list.

use super::known::{Parameter, Tool};
use super::sentence::{At, List, Sentence, Style};
use super::{Stale, Topic};

const MOST_SHOWN: usize = 8;

pub(super) fn check<'t>(sentences: &[Sentence<'t>], topic: Topic) -> Vec<Stale<'t>> {
    let Some(tool) = topic.tool.filter(|tool| tool.has_values()) else { return Vec::new() };
    let (mut found, mut item_heads, mut sentence_heads) = (Vec::new(), Vec::new(), Vec::new());
    for sentence in sentences.iter().filter(|sentence| !sentence.is_history()) {
        let head = sentence.start().skip(1, "use pass choose");
        if sentence.opens_an_item
            && !is_a_title(head, tool)
            && (head.is_quoted() || head.step(1).is(": - – — ( ="))
        {
            item_heads.push(head);
        } else if head.is_quoted() {
            sentence_heads.push(head);
        }
        let names_a_tool = sentence.positions().any(|at| {
            at.is_name() && topic.catalog.tool(at.text()).is_some_and(|other| other != tool.name)
        });
        // What follows a word such as "not" is often a value to avoid.
        let denial = sentence.first("not never unsupported invalid");
        for list in sentence.lists(|at| at.is_quoted()) {
            let named = named_parameter(&list, topic).filter(|_| !names_a_tool);
            match named {
                Some(parameter) => found.extend(unlisted_values(&list.items, parameter, topic)),
                None if list.items[0].index < denial => found.extend(offered(&list.items, topic)),
                None => {}
            }
        }
        for list in sentence.lists(|at| at.is_word()).iter().filter(|list| is_a_bare_offer(list)) {
            found.extend(offered(&list.items, topic));
        }
        // In "one of: a/b/c", the tokenizer sees the values as one word.
        for at in sentence.positions().filter(|at| at.is_word() && at.text().contains('/')) {
            found.extend(judge(at.text().split('/').map(|part| (part, false)).collect(), topic));
        }
    }
    found.extend([item_heads, sentence_heads].iter().flat_map(|heads| offered(heads, topic)));
    found
}

/// The parameter that a list gives values of, as in "when `state` is 'open'", "`state='open'`" or
/// "the 'get' method".
fn named_parameter<'a>(list: &List, topic: Topic<'a>) -> Option<&'a Parameter> {
    let tool = topic.tool?;
    let subject = list.before.skip(-1, "= is set to");
    let is_compared = list.before.is("= is")
        || list.before.is("to") && list.before.step(-1).is("set")
        || list.before.is("to") && subject.step(-1).is("set");
    let noun = list.after.text();
    let parameter = match tool.parameter(subject.text()).filter(|_| is_compared) {
        Some(parameter) => parameter,
        None if list.after.is("method methods action actions operation operations mode modes") => {
            tool.parameter(noun.strip_suffix('s').unwrap_or(noun))?
        }
        None => return None,
    };
    Some(parameter).filter(|parameter| !parameter.values.is_empty())
}

/// Whether the word is a title such as "Options:" or "Warning:", and not a value.
fn is_a_title(at: At, tool: &Tool) -> bool {
    at.is_word()
        && at.step(1).is(":")
        && Style::of(at.text()) == Style::Capital
        && tool.parameter_that_takes(at.text()).is_none()
}

/// Whether a list of unquoted words offers values. It must be long and stand by itself.
fn is_a_bare_offer(list: &List) -> bool {
    list.items.len() > 2
        && list.before.is(": ( [ of either be are")
        && (list.after.ends_a_clause() || list.after.is("("))
}

fn offered<'t>(items: &[At<'_, 't>], topic: Topic) -> Vec<Stale<'t>> {
    let is_offered = |at: &&At| !at.is("etc both other others more so note example default");
    judge(items.iter().filter(is_offered).map(|at| (at.text(), at.is_quoted())).collect(), topic)
}

/// Reports the wrong values in a list, each of which comes with whether it is quoted. The list
/// counts as a parameter's values only if at least half of it is.
fn judge<'t>(items: Vec<(&'t str, bool)>, topic: Topic) -> Vec<Stale<'t>> {
    let Some(tool) = topic.tool else { return Vec::new() };
    let own = topic.parameter.filter(|parameter| !parameter.values.is_empty());
    let taken = || items.iter().find_map(|(item, _)| tool.parameter_that_takes(item));
    // In the description of a parameter with no listed values, a list may have nothing to do with
    // any other parameter.
    let Some(parameter) = own.or_else(|| taken().filter(|_| topic.parameter.is_none())) else {
        return Vec::new();
    };
    let members = items.iter().filter(|(item, _)| parameter.takes_in_any_case(item)).count();
    let is_sure = own.is_some() && items.iter().all(|(_, is_quoted)| *is_quoted);
    if members < if is_sure { 1 } else { 2 } || members * 2 < items.len() {
        return Vec::new();
    }
    let is_wrong = |&(item, is_quoted): &(&str, bool)| {
        (is_quoted || !parameter.takes_in_any_case(item))
            && is_unlisted_value(item, parameter, topic)
    };
    items.into_iter().filter(is_wrong).map(|(item, _)| not_taken(item, parameter)).collect()
}

fn unlisted_values<'t>(
    items: &[At<'_, 't>],
    parameter: &Parameter,
    topic: Topic,
) -> Vec<Stale<'t>> {
    let texts = items.iter().map(|at| at.text());
    texts
        .filter(|item| is_unlisted_value(item, parameter, topic))
        .map(|item| not_taken(item, parameter))
        .collect()
}

/// Whether `item` could be meant as a value, and is not a value, parameter or tool that exists.
fn is_unlisted_value(item: &str, parameter: &Parameter, topic: Topic) -> bool {
    let is_a_template = item.contains(['<', '{', '*', ',', '|', '=', '"']) || item.contains("..");
    let is_a_phrase = item.contains(' ')
        && !parameter.values.iter().take(MOST_SHOWN).any(|value| value.contains(' '));
    let is_something_else = topic
        .tool
        .is_some_and(|tool| tool.has_parameter(item) || tool.parameter_that_takes(item).is_some())
        || Style::of(item) != Style::OneWord && topic.catalog.tool(item).is_some();
    !matches!(item, "" | "null") && !is_a_template && !is_a_phrase && !is_something_else
}

/// The finding for a value that `parameter` does not take.
pub(super) fn not_taken<'t>(value: &'t str, parameter: &Parameter) -> Stale<'t> {
    let shown: Vec<_> =
        parameter.values.iter().take(MOST_SHOWN).map(|value| format!("`{value}`")).collect();
    let more = match parameter.values.len().saturating_sub(MOST_SHOWN) {
        0 => String::new(),
        more => format!(" and {more} more"),
    };
    let (name, shown) = (&parameter.name, shown.join(", "));
    Stale {
        word: value,
        what: format!("offers `{value}` for `{name}`, which takes only {shown}{more}"),
    }
}
