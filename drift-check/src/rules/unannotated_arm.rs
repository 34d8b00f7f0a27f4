use std::collections::HashMap;

use crewmaster_syntax::Rule;

use super::arm_step;
use super::respelled::Respelled;
use crate::contracts::{Action, Link, Origin, Wiring};
use crate::frontends::{Dispatcher, Name, Route, declines};
use crate::guess::names::is_mostly_unlisted;
use crate::ir::Kind;
use crate::resolve::MacroItem;
use crate::verdict::{Claim, Definition, Doubt, Level, Verdict};

pub const DEFINITION: Definition = Definition {
    rule: Rule::UnannotatedArm,
    level: Level::Error,
    meaning: "A name is dispatched, but not described.",
    fix: "Describe it, or list it in the dispatcher's `ignore`.",
};

const SAVE_THE_LIST: &str = "save the server's own list of tools, and pass it with `--catalog`";

pub fn check(wiring: &Wiring, verdict: &mut Verdict) {
    let is_a_list = wiring.actions.origin != Origin::Annotations;
    let (respelled, makers) = (Respelled::new(wiring), action_makers(wiring));
    for (dispatcher, links) in wiring.dispatchers.iter().zip(&wiring.links) {
        let partial_list = partial_list(wiring, dispatcher);
        for (route, link) in dispatcher.routes.iter().zip(links) {
            let (Link::Undescribed(reached), None) = (link, &route.unreachable) else { continue };
            // A list has no `ignore`, for the names that an arm only turns down.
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
                advise(wiring, dispatcher, route, reached, claim)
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

/// If most names are missing, the real list is elsewhere: in a prompt, say. A saved one is whole.
fn partial_list(wiring: &Wiring, dispatcher: &Dispatcher) -> Option<Doubt> {
    let is_unlisted = |route: &&Route| wiring.actions.named(&route.label.name).is_empty();
    let unlisted = dispatcher.routes.iter().filter(is_unlisted).count();
    let at = wiring.program.function(dispatcher.function).ir.at;
    let why = "the list that was found lacks most names of its dispatcher";
    (wiring.actions.origin == Origin::Source
        && is_mostly_unlisted(unlisted, dispatcher.routes.len()))
    .then(|| Doubt::new(at, why, SAVE_THE_LIST))
}

/// The calls of unexpanded macros that write `#[action]`, under each word in them.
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

/// A macro may describe the arm if it has the arm's name, or that of a function that the arm calls.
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

/// Adds the help that fits the arm, and a line to insert where one would do.
fn advise(
    wiring: &Wiring,
    dispatcher: &Dispatcher,
    route: &Route,
    reached: Option<&Action>,
    claim: Claim,
) -> Claim {
    let name = &route.label.name;
    let (quoted, hide) = (quoted(name), how_to_hide(name));
    if let Some(action) = reached {
        return advise_on_other_name(name, action, claim);
    }
    let annotation = format!("#[crewmaster::action(name = {quoted})]");
    if let [handler] = route.calls[..]
        && is_one_call_of(route, wiring.function_name(handler))
    {
        let ir = wiring.program.function(handler).ir;
        return claim.help(format!("annotate `{}`, {hide}", ir.name)).fix(ir.head, annotation);
    } else if route.branch.arm.is_none() {
        return claim.help(format!("annotate its handler with `{annotation}`, {hide}"));
    }
    let spells_its_name = name.is_exact() && route.derived.is_none() && route.parser.is_none();
    let line = if spells_its_name { "#[crewmaster::action]".to_owned() } else { annotation };
    let help = match wiring.program.function(route.branch.function).ir.mark {
        Some(_) => format!("annotate the arm, {hide}"),
        None => format!(
            "mark `{}` with `#[crewmaster::dispatch]` and annotate the arm, {hide}",
            wiring.function_name(dispatcher.function)
        ),
    };
    claim.help(help).fix(route.branch.at, line)
}

/// The arm leads to the handler of an action of another name.
fn advise_on_other_name(name: &Name, action: &Action, claim: Claim) -> Claim {
    let own = &action.name;
    let whole_name = action.namespace.as_ref().map(|namespace| format!("{namespace}_{own}"));
    if whole_name.is_some() && whole_name.as_deref() == name.text() {
        return claim.help(format!(
            "an arm takes the action's own name, `{own}`; \
             to match on the whole name, put it in `name` and drop `namespace`"
        ));
    }
    claim.see(action.at, format!("it leads to `{own}`")).help(format!(
        "give the arm and the action one name, add `aliases = [{}]` to the action, {}",
        quoted(name),
        how_to_hide(name)
    ))
}

fn is_one_call_of(route: &Route, function: &str) -> bool {
    let body = route.branch.body;
    !matches!(body.kind, Kind::Block(_))
        && body.any(|expr| expr.call().is_some_and(|(called, _)| called == function))
}

/// The name as an attribute would give it.
fn quoted(name: &Name) -> String {
    match name {
        Name::Foreign(path) => path.clone(),
        _ => format!("{:?}", name.text().unwrap_or("…")),
    }
}

fn how_to_hide(name: &Name) -> String {
    let (how, entry) = match name {
        Name::Text(text) | Name::Prefix(text) => ("with", format!("{text:?}")),
        Name::Foreign(path) => ("with", path.clone()),
        Name::Unreadable => ("by putting a word of its pattern in", "..".to_owned()),
    };
    format!("or hide it {how} `#[crewmaster::dispatch(ignore = [{entry}])]`")
}
