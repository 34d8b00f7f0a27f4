//! `unannotated-arm`: an arm takes a name that nothing describes.

mod advice;

use std::cell::LazyCell;
use std::collections::HashMap;

use crewmaster_syntax::Rule;

use self::advice::Adviser;
use super::SAVE_THE_LIST;
use super::arm_step;
use super::respelled::Respelled;
use crate::contracts::{Link, Origin, Wiring};
use crate::frontends::{Dispatcher, Name, Route, declines};
use crate::guess::names::is_mostly_unlisted;
use crate::resolve::MacroItem;
use crate::verdict::{Claim, Definition, Doubt, Level, Verdict};

pub const DEFINITION: Definition = Definition {
    rule: Rule::UnannotatedArm,
    level: Level::Error,
    meaning: "A name is dispatched, but not described.",
    fix: "Describe it, or list it in the dispatcher's `ignore`.",
};

pub fn check(wiring: &Wiring, verdict: &mut Verdict) {
    let is_a_list = wiring.actions.origin != Origin::Annotations;
    let (respelled, makers) = (Respelled::new(wiring), action_makers(wiring));
    let adviser = LazyCell::new(|| Adviser::new(wiring));
    for (index, (dispatcher, links)) in wiring.dispatchers.iter().zip(&wiring.links).enumerate() {
        let partial_list = partial_list(wiring, dispatcher);
        for (route, link) in dispatcher.routes.iter().zip(links) {
            let (Link::Undescribed(reached), None) = (link, &route.unreachable) else { continue };
            // An arm that only refuses its name needs no entry, since a list has no `ignore` to put
            // it in.
            if is_a_list && declines(wiring.program, route.branch.function, route.branch.body) {
                continue;
            }
            let claim = claim(wiring, dispatcher, route);
            verdict.judge(if is_a_list {
                claim
                    .help("add it to the list of tools, unless it is hidden on purpose")
                    .doubt(may_be_listed(wiring, route, &respelled))
                    .doubt(partial_list.clone())
            } else {
                let reached = reached.map(|action| &wiring.actions.all[action]);
                adviser
                    .advise(index, route, reached, claim)
                    .doubt(may_be_made(wiring, route, &makers))
            });
        }
    }
}

fn claim(wiring: &Wiring, dispatcher: &Dispatcher, route: &Route) -> Claim {
    let (name, at) = (&route.label.name, route.label.at);
    let subject = if *name == Name::Unreadable { "this arm".into() } else { format!("`{name}`") };
    Claim::new(&DEFINITION, at, format!("{subject} is dispatched, but not described"))
        .question(format!("whether {subject} is described"))
        .label("no action has this name")
        .name(name)
        .dispatcher(wiring.program, dispatcher)
        .settles(at, name)
        .steps([arm_step(wiring, dispatcher, route), (at, "no action has this name".to_owned())])
}

/// Why the list may have the tool after all.
fn may_be_listed<'a>(
    wiring: &Wiring<'_, 'a>,
    route: &Route<'a>,
    respelled: &Respelled,
) -> Option<Doubt> {
    let (name, at) = (&route.label.name, route.label.at);
    if name.text().is_none() {
        let remedy = "check by hand that the list has every name that the arm takes";
        Some(Doubt::new(at, "the names that it takes are not in this source", remedy))
    } else if respelled.has(name) {
        let remedy = "match on the names that the catalog gives";
        Some(Doubt::new(at, "the catalog spells every name differently", remedy))
    } else if wiring.actions.origin == Origin::Source {
        let elsewhere = &wiring.elsewhere;
        let gap = wiring.gap_beside(route.branch.function);
        let (at, why) = match (elsewhere.may_define(route), gap) {
            (Some(at), _) => (at, "other code uses the name, and may define the tool"),
            (None, Some(at)) => (at, "a part of the source cannot be read, and may define it"),
            (None, None) => (elsewhere.gap_in_list(route)?, "a part of the list cannot be read"),
        };
        Some(Doubt::new(at, why, SAVE_THE_LIST))
    } else {
        None
    }
}

/// A doubt if the list in the source lacks most names: the real one is then elsewhere, as in a
/// prompt. A saved list is taken to be whole.
fn partial_list(wiring: &Wiring, dispatcher: &Dispatcher) -> Option<Doubt> {
    let is_unlisted = |route: &&Route| wiring.actions.named(&route.label.name).is_empty();
    let unlisted = dispatcher.routes.iter().filter(is_unlisted).count();
    let at = wiring.program.function(dispatcher.function).ir.at;
    let why = "the list that was found lacks most names of its dispatcher";
    (wiring.actions.origin == Origin::Source
        && is_mostly_unlisted(unlisted, dispatcher.routes.len()))
    .then(|| Doubt::new(at, why, SAVE_THE_LIST))
}

/// The calls of unexpanded macros that write `#[action]`, indexed by each word in them.
type Makers<'w, 'a> = HashMap<&'a str, Vec<&'w MacroItem<'a>>>;

fn action_makers<'w, 'a>(wiring: &Wiring<'w, 'a>) -> Makers<'w, 'a> {
    let writes_actions = |words: &[String]| {
        let mut attributes = words.split(|word| word == "#").skip(1);
        attributes.any(|attribute| attribute.iter().take(2).any(|word| word == "action"))
    };
    let (definitions, calls): (Vec<_>, Vec<_>) =
        wiring.program.macros.iter().partition(|item| item.is_definition);
    let bodies: HashMap<_, _> = definitions.iter().map(|it| (it.name, it.words)).collect();
    let mut makers = Makers::new();
    for call in calls {
        let body = bodies.get(call.name).copied().unwrap_or_default();
        if writes_actions(call.words) || writes_actions(body) {
            call.words
                .iter()
                .chain(body)
                .for_each(|word| makers.entry(word).or_default().push(call));
        }
    }
    makers
}

/// A doubt if an unexpanded macro may describe the arm, because it mentions the arm's name or a
/// function that the arm calls.
fn may_be_made(wiring: &Wiring, route: &Route, makers: &Makers) -> Option<Doubt> {
    let mut words = Vec::from_iter(route.label.name.text());
    route.branch.body.tail().walk(&mut |expr| {
        let called = expr.call().map(|(called, _)| called);
        words.extend(called.filter(|called| !matches!(*called, "Ok" | "Err" | "Some")));
    });
    let krate = wiring.program.function(route.branch.function).krate;
    let mut calls = words.into_iter().filter_map(|word| makers.get(word)).flatten();
    let call = calls.find(|call| wiring.program.links(krate, call.krate))?;
    let remedy = "write `allow = [unchecked]` on the dispatcher if the macro describes it";
    Some(Doubt::new(call.at, "a macro that makes actions is not expanded", remedy))
}
