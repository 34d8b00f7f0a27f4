//! Rules about described actions.

use std::collections::{HashMap, HashSet};

use crewmaster_syntax::{Rule, nearest};

use super::Finding;
use crate::cfg::Cfg;
use crate::contracts::{Action, Holder};
use crate::contracts::{Link, Wiring};
use crate::frontends::{Name, Route};
use crate::ir::{Expr, Kind};
use crate::source::Span;

/// Each action of the checked packages, with the routes that take one of its names.
fn routed<'w, 'a>(wiring: &Wiring<'w, 'a>) -> Vec<(&'w Action<'a>, Vec<(&'w Route<'a>, bool)>)> {
    let mut routed: Vec<_> = wiring.actions.all.iter().map(|action| (action, Vec::new())).collect();
    for (_, route, link) in wiring.routes() {
        let takes_any_name =
            matches!(link, Link::Unverified(_)) || route.label.name == Name::Unreadable;
        link.takes().iter().for_each(|&action| routed[action].1.push((route, takes_any_name)));
    }
    routed.retain(|(action, _)| action.is_checked);
    routed
}

pub fn orphans(wiring: &Wiring) -> Vec<Finding> {
    let undescribed = wiring.routes().filter(|(_, _, link)| matches!(link, Link::Undescribed(_)));
    let undescribed: Vec<_> =
        undescribed.filter_map(|(_, route, _)| route.label.name.text()).collect();
    let unpaired = wiring.routes().filter(|(_, _, link)| matches!(link, Link::Unpaired(_)));
    let unpaired: Vec<_> = unpaired.map(|(_, route, _)| &route.label.name).collect();
    let mut findings = Vec::new();
    for (action, routes) in
        routed(wiring).into_iter().filter(|(action, _)| action.holder != Holder::Tool)
    {
        for name in action.names().filter(|name| {
            !routes.iter().any(|(route, takes_any)| *takes_any || route.label.name.covers(name))
        }) {
            // If a copy has the arm, the copy is the fault, and has a rule of its own.
            let is_copy = wiring.actions.named(name).iter().any(|&other| {
                !std::ptr::eq(&wiring.actions.all[other], action)
                    && clash(wiring, action, &wiring.actions.all[other])
            });
            let finding = match other_way_to(wiring, action, name) {
                _ if is_copy && wiring.routes().any(|(_, route, _)| route.label.name == *name) => {
                    continue;
                }
                _ if wiring.is_respelled(name) || unpaired.contains(&name) => continue,
                Some((at, why)) => Finding::new(
                    Rule::Unchecked,
                    action.at,
                    format!("cannot tell whether `{name}` is dispatched"),
                )
                .see(at, why)
                .help("give it an arm, or write `allow = [unchecked]` on the action"),
                None => {
                    let removal = if *name == action.name {
                        "remove the description"
                    } else {
                        "remove the alias"
                    };
                    let help = match nearest(&name.to_string(), undescribed.iter().copied()) {
                        Some(arm) => format!("there is an arm for `{arm}`; give the two one name"),
                        None => format!("add an arm for it, or {removal}"),
                    };
                    Finding::new(
                        Rule::OrphanAction,
                        action.at,
                        format!("`{name}` is described, but never dispatched"),
                    )
                    .label("no arm takes this name")
                    .help(help)
                }
            };
            findings.extend(finding.action(name).unless(&action.allow));
        }
    }
    findings
}

/// What may serve a name that no arm takes.
fn other_way_to(wiring: &Wiring, action: &Action, name: &Name) -> Option<(Span, &'static str)> {
    let because = |why| move |at| (at, why);
    // Annotated code can mark each function that serves names. A list cannot say which do.
    let answered = || (action.holder == Holder::List).then(|| wiring.elsewhere.answers(name))?;
    (wiring
        .elsewhere
        .renames(name)
        .or_else(answered)
        .map(because("this code takes the name, and may serve it")))
    .or_else(|| {
        fallback_that_may_serve(wiring, action)
            .map(because("names that no arm takes are handed on here"))
    })
    .or_else(|| {
        list_of_others(wiring, action)
            .map(because("little of this list has an arm, so other code may serve it"))
    })
}

/// A run-time fallback can reach a handler only if some code mentions that handler.
fn fallback_that_may_serve(wiring: &Wiring, action: &Action) -> Option<Span> {
    let fallback = wiring.dispatchers.iter().find_map(|dispatcher| dispatcher.fallback)?;
    let Holder::Handler(handler) = action.holder else { return Some(fallback) };
    let name = wiring.function_name(handler);
    let is_elsewhere =
        |id| id != handler && wiring.dispatchers.iter().all(|dispatcher| dispatcher.function != id);
    let mentions = |expr: &crate::ir::Expr| {
        expr.path().is_some_and(|path| path.last() == name)
            || expr.call().is_some_and(|(called, _)| called == name)
    };
    let is_mentioned = wiring
        .program
        .functions()
        .any(|(id, function)| is_elsewhere(id) && function.ir.body.any(mentions));
    (is_mentioned || wiring.program.function(handler).implements.is_some()).then_some(fallback)
}

/// The function that lists the action, if it lists three or more, and few of them are dispatched.
fn list_of_others(wiring: &Wiring, action: &Action) -> Option<Span> {
    let is_beside =
        |other: &&Action| other.holder == Holder::List && other.function == action.function;
    let listed: HashSet<_> =
        wiring.actions.all.iter().filter(is_beside).map(|other| &other.name).collect();
    let served: HashSet<_> = wiring.routes().map(|(_, route, _)| &route.label.name).collect();
    let at = wiring.program.function(action.function).ir.at;
    (at.file == action.at.file
        && listed.len() > 2
        && listed.intersection(&served).count() * 3 <= listed.len())
    .then_some(at)
}

/// Whether the two can be in one program, in one namespace.
fn clash(wiring: &Wiring, a: &Action, b: &Action) -> bool {
    a.namespace == b.namespace && coexist(wiring, a, b)
}

fn coexist(wiring: &Wiring, a: &Action, b: &Action) -> bool {
    let program = wiring.program;
    let (first, second) = (program.function(a.function).krate, program.function(b.function).krate);
    // A module that a library and a binary both declare is one description, read twice.
    let is_same = a.at == b.at && first != second;
    !is_same
        && program.share_a_program(first, second)
        && a.cfg.overlaps(&b.cfg, &program.package(first).features)
}

/// A program may list one tool once for each provider, or in either branch of an `if`.
fn is_in_one_list(wiring: &Wiring, a: &Action, b: &Action) -> bool {
    let body = &wiring.program.function(a.function).ir.body;
    let holds = |list: &Expr, at: Span| list.any(|expr| expr.at == at);
    let is_in_a_saved_file = !wiring.program.sources.file(a.at.file).name.ends_with(".rs");
    a.name == b.name
        && (is_in_a_saved_file
            || a.function == b.function
                && a.at != b.at
                && body.any(|list| {
                    matches!(list.kind, Kind::List(_)) && holds(list, a.at) && holds(list, b.at)
                }))
}

pub fn duplicates(wiring: &Wiring) -> Vec<Finding> {
    let mut seen: HashMap<String, Vec<&Action>> = HashMap::new();
    let mut findings = Vec::new();
    for action in wiring.actions.all.iter() {
        for name in action.names().filter(|name| name.is_exact()) {
            let tool = action
                .namespace
                .as_ref()
                .map_or_else(|| name.to_string(), |namespace| format!("{namespace}_{name}"));
            let earlier = seen.entry(tool.clone()).or_default();
            if let Some(first) = earlier.iter().find(|first| {
                coexist(wiring, first, action)
                    && (action.annotation.is_some() || is_in_one_list(wiring, first, action))
            }) {
                let finding = Finding::new(
                    Rule::DuplicateAction,
                    action.at,
                    format!("`{tool}` is described twice"),
                )
                .action(name)
                .see(first.at, "it is first described here")
                .help("remove one, or give it another `name` or `namespace`");
                findings.extend(
                    finding.unless(&action.allow).and_then(|finding| finding.unless(&first.allow)),
                );
            }
            earlier.push(action);
        }
    }
    findings
}

pub fn cfg_mismatches(wiring: &Wiring) -> Vec<Finding> {
    let routed = routed(wiring);
    let finding = |(action, routes): &(&Action, Vec<(&Route, bool)>)| {
        let annotation = action.annotation?;
        let (first, _) = routes.first()?;
        let package = wiring.program.package_of(action.function);
        // Two packages mean different things by one feature name.
        if !std::ptr::eq(package, wiring.program.package_of(first.branch.function)) {
            return None;
        }
        let twins = wiring
            .actions
            .named(&action.name)
            .iter()
            .map(|&twin| &wiring.actions.all[twin])
            .filter(|twin| twin.namespace == action.namespace);
        // Versions for several platforms are taken to cover all that the crate builds for.
        let has_versions = twins.clone().count() > 1;
        let (described, dispatched) = (
            Cfg::any_of(twins.map(|twin| &twin.cfg)),
            Cfg::any_of(routes.iter().map(|(route, _)| &route.cfg)),
        );
        // `cfg_attr(feature = "x", crewmaster::action)` only says when crewmaster is there at all.
        let agree = action.cfg.implies(&dispatched, &package.features)
            && (has_versions
                || dispatched.and(&annotation.cfg).implies(&described, &package.features));
        let when = |cfg: &Cfg| {
            if cfg.is_always() { "always".to_owned() } else { format!("under `cfg({cfg})`") }
        };
        let finding = Finding::new(
            Rule::CfgMismatch,
            first.label.at,
            format!(
                "`{}` is dispatched {}, but described {}",
                action.name,
                when(&first.cfg),
                when(&action.cfg)
            ),
        )
        .action(&action.name)
        .see(action.at, "described here")
        .help("give both the same `#[cfg]`, or move the annotation to the arm");
        finding.unless(&action.allow).filter(|_| !agree)
    };
    routed.iter().filter_map(finding).collect()
}

pub fn undescribed(wiring: &Wiring) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (action, _) in routed(wiring) {
        let name = &action.name;
        if !action.is_described {
            let finding = Finding::new(
                Rule::Undescribed,
                action.at,
                format!("`{name}` has no summary, so a model cannot know when to use it"),
            );
            findings.extend(
                finding
                    .action(name)
                    .help("add a doc comment, or `summary = \"…\"`")
                    .unless(&action.allow),
            );
        }
        for param in action
            .annotation
            .iter()
            .flat_map(|annotation| &annotation.params)
            .filter(|param| !param.is_described && !param.is_hidden)
        {
            let is_in_schema = matches!(&param.shape, crate::ir::ParamShape::Schema(schema) if wiring.program.text(schema, action.function).is_none_or(|text| text.contains("\"description\"")));
            let Some(param_name) = param
                .name
                .as_ref()
                .and_then(|text| wiring.program.text(text, action.function))
                .filter(|_| !is_in_schema)
            else {
                continue;
            };
            let finding = Finding::new(
                Rule::Undescribed,
                param.at,
                format!("the parameter `{param_name}` of `{name}` has no description"),
            );
            let finding = finding
                .action(name)
                .param(&param_name)
                .help("add one after its type: `#[param(limit: u32, \"…\")]`");
            findings.extend(
                finding.unless(&action.allow).and_then(|finding| finding.unless(&param.allow)),
            );
        }
    }
    findings
}
