//! Rules about arms.

use crewmaster_syntax::Rule;

use super::Finding;
use crate::contracts::{Action, Holder};
use crate::contracts::{Link, Wiring};
use crate::frontends::{Case, Dispatcher, Name, Route, Unreachable, declines};
use crate::ir::{Expr, Kind};
use crate::source::Span;

pub fn unannotated(wiring: &Wiring) -> Vec<Finding> {
    let is_a_list = wiring.actions.all.iter().all(|action| action.holder == Holder::List);
    let finding = |(dispatcher, route, link): (&Dispatcher, &Route, &Link)| {
        let (Link::Undescribed(reached), None) = (link, &route.unreachable) else { return None };
        let name = &route.label.name;
        // A list has no `ignore`, for the names that an arm only turns down.
        if is_a_list && declines(route.branch.body) {
            return None;
        }
        let finding = if let Some(at) = macro_that_may_describe(wiring, dispatcher, route) {
            Finding::new(
                Rule::Unchecked,
                route.label.at,
                format!("cannot tell whether `{name}` is described"),
            )
            .see(at, "this macro makes actions, and is not expanded")
            .help("write `allow = [unchecked]` on the dispatcher if the macro describes it")
        } else if wiring.is_respelled(name) {
            Finding::new(Rule::Unchecked, route.label.at, format!("cannot tell whether `{name}` is in the catalog, which spells every name differently"))
                .help("match on the names that the catalog gives")
        } else if let Some(at) = unread_definition(wiring, route) {
            Finding::new(
                Rule::Unchecked,
                route.label.at,
                format!("cannot tell whether `{name}` is in the catalog"),
            )
            .see(at, "this may define it, in a way that cannot be read")
            .help("save the server's own list of tools, and pass it with `--catalog`")
        } else if is_a_list && is_mostly_unlisted(wiring, dispatcher) {
            let message = format!(
                "cannot tell whether `{name}` is described: the list that was found lacks most names of its dispatcher"
            );
            Finding::new(Rule::Unchecked, route.label.at, message)
                .help("save the server's own list of tools, and pass it with `--catalog`")
        } else {
            let subject =
                if *name == Name::Unreadable { "this arm".to_owned() } else { format!("`{name}`") };
            let finding = Finding::new(
                Rule::UnannotatedArm,
                route.label.at,
                format!("{subject} is dispatched, but not described"),
            );
            advise(
                wiring,
                dispatcher,
                route,
                reached.map(|action| &wiring.actions.all[action]),
                finding.label("no action has this name"),
            )
        };
        finding.action(name).unless(wiring.allowed(dispatcher))
    };
    wiring.routes().filter_map(finding).collect()
}

/// Then the real list is elsewhere: in a prompt, say. A saved one is known to be whole.
fn is_mostly_unlisted(wiring: &Wiring, dispatcher: &Dispatcher) -> bool {
    let is_unlisted = |route: &&Route| wiring.actions.named(&route.label.name).is_empty();
    let unlisted = dispatcher.routes.iter().filter(is_unlisted).count();
    !wiring.actions.is_complete && unlisted > 3 && unlisted * 3 > dispatcher.routes.len() * 2
}

fn advise(
    wiring: &Wiring,
    dispatcher: &Dispatcher,
    route: &Route,
    reached: Option<&Action>,
    finding: Finding,
) -> Finding {
    let name = &route.label.name;
    if wiring.actions.all.iter().all(|action| action.annotation.is_none()) {
        return finding.help("add it to the list of tools, unless it is hidden on purpose");
    }
    let hide = match name {
        Name::Text(text) | Name::Prefix(text) => format!("or hide it with `#[crewmaster::dispatch(ignore = [{text:?}])]`"),
        Name::Foreign(path) => format!("or hide it with `#[crewmaster::dispatch(ignore = [{path}])]`"),
        Name::Unreadable => "or hide it by putting a word of its pattern in `#[crewmaster::dispatch(ignore = [..])]`".to_owned(),
    };
    let quoted = if let Name::Foreign(path) = name {
        path.clone()
    } else {
        format!("{:?}", name.text().unwrap_or("…"))
    };
    if let Some(action) = reached.filter(|action| {
        action
            .namespace
            .as_ref()
            .is_some_and(|namespace| name.text() == Some(&format!("{namespace}_{}", action.name)))
    }) {
        return finding.help(format!("an arm takes the action's own name, `{}`; to match on the whole name, put it in `name` and drop `namespace`", action.name));
    } else if let Some(action) = reached {
        let help = format!(
            "give the arm and the action one name, add `aliases = [{quoted}]` to the action, {hide}"
        );
        return finding.see(action.at, format!("it leads to `{}`", action.name)).help(help);
    }
    let is_only_call = |handler| {
        route.branch.body.any(|expr| {
            expr.call().is_some_and(|(called, _)| called == wiring.function_name(handler))
        })
    };
    let is_marked = wiring.program.function(route.branch.function).ir.mark.is_some();
    match route.calls[..] {
        [handler] if !matches!(route.branch.body.kind, Kind::Block(_)) && is_only_call(handler) => {
            let fix = (
                wiring.program.function(handler).ir.head,
                format!("#[crewmaster::action(name = {quoted})]"),
            );
            Finding {
                fix: Some(fix),
                ..finding.help(format!("annotate `{}`, {hide}", wiring.function_name(handler)))
            }
        }
        _ if route.branch.arm.is_none() => finding.help(format!(
            "annotate its handler with `#[crewmaster::action(name = {quoted})]`, {hide}"
        )),
        _ => {
            let keys = if name.is_exact() && route.derived.is_none() && route.parser.is_none() {
                String::new()
            } else {
                format!("(name = {quoted})")
            };
            let mark = if is_marked {
                String::new()
            } else {
                format!(
                    "mark `{}` with `#[crewmaster::dispatch]` and ",
                    wiring.function_name(dispatcher.function)
                )
            };
            Finding {
                fix: Some((route.branch.at, format!("#[crewmaster::action{keys}]"))),
                ..finding.help(format!("{mark}annotate the arm, {hide}"))
            }
        }
    }
}

/// In a file of a hand-written list: the name, followed by something that may be its description.
fn unread_definition(wiring: &Wiring, route: &Route) -> Option<Span> {
    let name = route.label.name.text()?;
    let mut files: Vec<_> = wiring
        .actions
        .all
        .iter()
        .filter(|action| action.holder == Holder::List)
        .map(|action| action.at.file)
        .collect();
    files.dedup();
    let is_prose =
        |expr: &Expr| expr.any(|part| part.text().is_some_and(|text| text.contains(' ')));
    let mut found = wiring
        .program
        .macros
        .iter()
        .find(|call| files.contains(&call.at.file) && call.words.iter().any(|word| word == name))
        .map(|call| call.at);
    for (_, function) in wiring.program.functions().filter(|(id, function)| {
        files.contains(&function.ir.at.file) && *id != route.branch.function
    }) {
        function.ir.body.walk(&mut |expr| {
            let mut parts = Vec::new();
            expr.for_each_child(&mut |part| parts.push(part));
            let is_a_record = matches!(
                expr.kind,
                Kind::Call { .. }
                    | Kind::Macro { .. }
                    | Kind::Struct { .. }
                    | Kind::Tuple(_)
                    | Kind::Map(_)
            );
            let spelled = parts.iter().find(|part| {
                is_a_record
                    && part.text().or(part.call().and_then(|(_, inner)| inner.first()?.text()))
                        == Some(name)
            });
            found = found.or(spelled
                .filter(|_| parts.iter().any(|part| is_prose(part)))
                .map(|part| part.at));
        });
    }
    found
}

/// A call of a macro that makes actions, if it names the arm or what the arm calls.
fn macro_that_may_describe(
    wiring: &Wiring,
    dispatcher: &Dispatcher,
    route: &Route,
) -> Option<Span> {
    let program = wiring.program;
    let makes_actions = |words: &[String]| {
        words
            .split(|word| word == "#")
            .skip(1)
            .any(|attribute| attribute.iter().take(2).any(|word| word == "action"))
    };
    let is_about_route = |word: &String| {
        route.label.name.text() == Some(word)
            || route.branch.body.tail().any(|expr| {
                word.starts_with(char::is_lowercase)
                    && expr.call().is_some_and(|(called, _)| called == word)
            })
    };
    let mut calls = program.macros.iter().filter(|call| {
        !call.is_definition
            && program.links(program.function(dispatcher.function).krate, call.krate)
    });
    let call = calls.find(|call| {
        let definition = program
            .macros
            .iter()
            .find(|other| other.is_definition && other.name == call.name)
            .map_or(&[][..], |other| other.words);
        (makes_actions(call.words) || makes_actions(definition))
            && call.words.iter().chain(definition).any(is_about_route)
    });
    call.map(|call| call.at)
}

pub fn miswired(wiring: &Wiring) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (dispatcher, links) in wiring.dispatchers.iter().zip(&wiring.links) {
        // What qualifies a name is a message type only if some action's message type is spelled so.
        let is_a_msg_type =
            |word: &String| {
                wiring.actions.all.iter().any(|action| {
                    action.msg_type.as_ref().is_some_and(|own| is_same_word(own, word))
                })
            };
        let selects_by_type =
            dispatcher.routes.iter().flat_map(|route| &route.label.qualifiers).any(is_a_msg_type);
        for (route, link) in dispatcher.routes.iter().zip(links) {
            let Some(action) = link.takes().first().map(|&action| &wiring.actions.all[action])
            else {
                continue;
            };
            let finding = match link {
                Link::Miswired { reached, .. } => Some(wrong_handler(
                    wiring,
                    route,
                    action,
                    reached.map(|other| &wiring.actions.all[other]),
                )),
                _ => wrong_msg_type(wiring, dispatcher, route, action, selects_by_type),
            };
            findings.extend(finding.and_then(|finding| {
                finding
                    .action(&route.label.name)
                    .unless(&action.allow)?
                    .unless(wiring.allowed(dispatcher))
            }));
        }
    }
    findings
}

fn wrong_handler(
    wiring: &Wiring,
    route: &Route,
    own: &Action,
    reached: Option<&Action>,
) -> Finding {
    let name = &route.label.name;
    let fault = reached.map_or("leaves its handler to another arm".to_owned(), |other| {
        format!("leads to the handler of `{}`", other.name)
    });
    let help = match own.holder {
        Holder::Handler(handler) => {
            format!("call the `{}` that is described there", wiring.function_name(handler))
        }
        _ => "give each arm the annotation and the handler of its own name".to_owned(),
    };
    Finding::new(Rule::MiswiredArm, route.branch.at, format!("the arm for `{name}` {fault}"))
        .see(own.at, format!("`{name}` is described here"))
        .help(help)
}

fn wrong_msg_type(
    wiring: &Wiring,
    dispatcher: &Dispatcher,
    route: &Route,
    action: &Action,
    selects_by_type: bool,
) -> Option<Finding> {
    let described = action.msg_type.as_ref()?;
    let mark = wiring
        .program
        .function(dispatcher.function)
        .ir
        .mark
        .as_ref()
        .filter(|_| matches!(action.holder, Holder::Handler(_)));
    let of_dispatcher =
        mark.and_then(|mark| wiring.program.text(mark.msg_type.as_ref()?, dispatcher.function));
    // An or-pattern may take the name under several types.
    let siblings = dispatcher
        .routes
        .iter()
        .filter(|other| other.branch.at == route.branch.at && other.label.name == route.label.name);
    let qualifiers: Vec<_> =
        siblings.flat_map(|other| &other.label.qualifiers).filter(|_| selects_by_type).collect();
    let taken = if qualifiers.is_empty() { of_dispatcher.iter().collect() } else { qualifiers };
    let actual =
        taken.last().filter(|_| !taken.iter().any(|word| is_same_word(word, described)))?;
    let message = format!(
        "`{}` is described as a `{described}` message, but dispatched as `{actual}`",
        route.label.name
    );
    let help =
        format!("write `msg_type = {:?}` on the action, or move the arm", actual.to_uppercase());
    Some(
        Finding::new(Rule::MiswiredArm, route.label.at, message)
            .see(action.at, format!("described as `{described}`"))
            .help(help),
    )
}

/// `Kind::KeepAlive` and `"KEEP_ALIVE"`.
fn is_same_word(a: &str, b: &str) -> bool {
    let letters = |word: &str| {
        word.chars()
            .filter(|letter| letter.is_alphanumeric())
            .flat_map(char::to_lowercase)
            .collect::<String>()
    };
    letters(a) == letters(b)
}

pub fn unreachable(wiring: &Wiring) -> Vec<Finding> {
    let finding = |(dispatcher, route, link): (&Dispatcher, &Route, &Link)| {
        let name = &route.label.name;
        let finding = Finding::new(
            Rule::UnreachableArm,
            route.label.at,
            format!("the arm for `{name}` can never be reached"),
        )
        .action(name);
        let finding = match *route.unreachable.as_ref()? {
            Unreachable::TakenBy(earlier) => finding
                .see(earlier, "this takes the name first")
                .help("remove one of the two, or change their order"),
            Unreachable::Folded(case) => finding
                .label(format!(
                    "the name is in {} case by now",
                    if case == Case::Lower { "lower" } else { "upper" }
                ))
                .help(format!("write {:?}", case.apply(&name.to_string()))),
        };
        link.takes()
            .iter()
            .try_fold(finding, |finding, &action| {
                finding.unless(&wiring.actions.all[action].allow)
            })?
            .unless(wiring.allowed(dispatcher))
    };
    wiring.routes().filter_map(finding).collect()
}

pub fn unverified(wiring: &Wiring) -> Vec<Finding> {
    let finding = |(dispatcher, route, link): (&Dispatcher, &Route, &Link)| {
        let Link::Unverified(action) = link else { return None };
        let action = &wiring.actions.all[*action];
        Finding::new(
            Rule::Unchecked,
            route.label.at,
            format!("cannot tell whether this arm takes the name `{}`", action.name),
        )
        .action(&action.name)
        .label("its name is not in this source")
        .see(action.at, "it leads to this action")
        .help("use one constant in both places, or write `allow = [unchecked]` on the action")
        .unless(&action.allow)?
        .unless(wiring.allowed(dispatcher))
    };
    wiring.routes().filter_map(finding).collect()
}

pub fn unpaired(wiring: &Wiring) -> Vec<Finding> {
    let finding = |(_, route, link): (&Dispatcher, &Route, &Link)| {
        let (Link::Unpaired(action), name) = (link, &route.label.name) else { return None };
        let finding = Finding::new(
            Rule::Unchecked,
            route.label.at,
            format!("cannot tell which list describes this `{name}`"),
        )
        .see(wiring.actions.all[*action].at, "this entry seems to be another dispatcher's")
        .help("audit this server alone, with `--dispatch` and `--catalog`");
        Some(finding.action(name))
    };
    wiring.routes().filter_map(finding).collect()
}

pub fn fallbacks(wiring: &Wiring) -> Vec<Finding> {
    let finding = |dispatcher: &Dispatcher| {
        let message = format!(
            "cannot tell which other names `{}` serves",
            wiring.function_name(dispatcher.function)
        );
        Finding::new(Rule::Unchecked, dispatcher.fallback?, message)
            .label("names that no arm takes are handed on here")
            .help("check them by hand, then allow `unchecked` for the dispatcher")
            .unless(wiring.allowed(dispatcher))
    };
    wiring.dispatchers.iter().filter_map(finding).collect()
}
