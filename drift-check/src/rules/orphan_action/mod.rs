//! `orphan-action`: an action is described, but no arm takes its name.

mod other_ways;

use std::collections::{HashMap, HashSet};

use crewmaster_syntax::{Rule, nearest};

use self::other_ways::OtherWays;
use super::duplicate_action::coexist;
use super::respelled::Respelled;
use crate::contracts::{Action, Holder, Link, Wiring};
use crate::frontends::{Dispatcher, Name, Route};
use crate::guess::names::MOST_SUGGESTIONS;
use crate::resolve::FunctionId;
use crate::verdict::{Claim, Definition, Doubt, Level, Verdict};

pub const DEFINITION: Definition = Definition {
    rule: Rule::OrphanAction,
    level: Level::Error,
    meaning: "An action is described, but not dispatched.",
    fix: "Add an arm for it, or remove the description.",
};

pub fn check(wiring: &Wiring, verdict: &mut Verdict) {
    let (arms, other_ways) = (Arms::new(wiring), OtherWays::new(wiring));
    let respelled = Respelled::new(wiring);
    for (action, routes) in wiring.actions.all.iter().zip(wiring.routes_by_action()) {
        if !action.is_checked || action.holder == Holder::Tool {
            continue;
        }
        for name in action.names().filter(|name| !routes.iter().any(|it| takes(it, name))) {
            // Skip the names that have been reported at their arm.
            if respelled.has(name) || arms.unpaired.contains(name) {
                continue;
            } else if arms.taken.contains(name) && has_a_copy(wiring, action, name) {
                verdict.record_name(action);
                continue;
            }
            let dispatcher = arms.dispatcher_for(action);
            let guess = dispatcher.and_then(|it| Doubt::about_dispatcher(wiring, it));
            let claim = claim(wiring, action, name, dispatcher).help(arms.help(action, name));
            verdict.judge(claim.doubt(other_ways.to(action, name)).doubt(guess));
        }
    }
}

fn takes((route, link): &(&Route, &Link), name: &Name) -> bool {
    let may_take_any = matches!(link, Link::Unverified(_)) || route.label.name == Name::Unreadable;
    may_take_any || route.label.name.covers(name)
}

/// Whether the name has a second description, to which the arm went: a rival entry, or a duplicate,
/// which `duplicate-action` reports.
fn has_a_copy(wiring: &Wiring, action: &Action, name: &Name) -> bool {
    let mut namesakes = wiring.actions.named(name).iter().map(|&it| &wiring.actions.all[it]);
    namesakes.any(|other| {
        !std::ptr::eq(other, action)
            && other.namespace == action.namespace
            && (other.at == action.at || coexist(wiring, action, other))
    })
}

fn claim(wiring: &Wiring, action: &Action, name: &Name, dispatcher: Option<&Dispatcher>) -> Claim {
    let lacks_it = dispatcher.map(|dispatcher| {
        let ir = wiring.program.function(dispatcher.function).ir;
        (ir.at, format!("no arm of `{}`, or of another dispatcher, takes it", ir.name))
    });
    Claim::new(&DEFINITION, action.at, format!("`{name}` is described, but never dispatched"))
        .question(format!("whether `{name}` is dispatched"))
        .label("no arm takes this name")
        .action(action)
        .name(name)
        .settles(action.at, &action.name)
        .steps([(action.at, format!("`{name}` is described here"))])
        .steps(lacks_it)
}

/// What the arms take, gathered once for all actions.
#[derive(Default)]
struct Arms<'w, 'a> {
    taken: HashSet<&'w Name>,
    unpaired: HashSet<&'w Name>,
    undescribed: Vec<&'w str>,
    /// For each function that holds descriptions, the surest dispatcher that serves some of them.
    serving: HashMap<FunctionId, &'w Dispatcher<'a>>,
    surest: Option<&'w Dispatcher<'a>>,
}

impl<'w, 'a> Arms<'w, 'a> {
    fn new(wiring: &Wiring<'w, 'a>) -> Arms<'w, 'a> {
        let surest = wiring.dispatchers.iter().min_by_key(|it| it.guess.is_some());
        let mut arms = Arms { surest, ..Arms::default() };
        for (dispatcher, route, link) in wiring.routes() {
            let name = &route.label.name;
            arms.taken.insert(name);
            match link {
                Link::Unpaired(_) => _ = arms.unpaired.insert(name),
                Link::Undescribed(_) => arms.undescribed.extend(name.text()),
                _ => {}
            }
            for &action in link.takes() {
                let list = wiring.actions.all[action].function;
                let known = arms.serving.entry(list).or_insert(dispatcher);
                if known.guess.is_some() {
                    *known = dispatcher;
                }
            }
        }
        arms
    }

    /// The dispatcher in which the arm is missing.
    fn dispatcher_for(&self, action: &Action) -> Option<&'w Dispatcher<'a>> {
        self.serving.get(&action.function).copied().or(self.surest)
    }

    fn help(&self, action: &Action, name: &Name) -> String {
        let is_few = self.undescribed.len() <= MOST_SUGGESTIONS;
        let candidates = if is_few { &self.undescribed[..] } else { &[] };
        match nearest(&name.to_string(), candidates.iter().copied()) {
            Some(arm) => format!("there is an arm for `{arm}`; give the two one name"),
            None if *name == action.name => "add an arm for it, or remove the description".into(),
            None => "add an arm for it, or remove the alias".into(),
        }
    }
}
