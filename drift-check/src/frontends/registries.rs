//! A trait that each tool implements, with one member that names it and one method to run it.
//! Whatever holds such values is a table that needs no match.

use std::collections::BTreeMap;

use super::{Branch, Dispatcher, Finder, Key, Label, Name, Route};
use crate::ir::Expr;
use crate::lists;
use crate::resolve::FunctionId;

pub const RUNNERS: &[&str] = &["execute", "call", "run", "invoke", "handle"];
/// The members that may give the name, alone or in a whole definition.
const NAMERS: &[&str] = &["name", "NAME"];
const DEFINERS: &[&str] = &[
    "definition",
    "tool_definition",
    "tool_def",
    "metadata",
    "spec",
    "schema",
    "info",
    "descriptor",
    "tool",
];

impl<'a> Finder<'_, 'a> {
    /// One dispatcher for each such trait that serves a known name or an annotated handler.
    pub fn registries(&self) -> Vec<Dispatcher<'a>> {
        let is_known = |route: &Route| {
            self.hints.handlers.contains_key(&route.calls[0])
                || self.hints.handlers.is_empty() && self.hints.names.contains(&route.label.name)
        };
        self.traits(|_, routes| routes.iter().any(is_known))
    }

    /// With no list, a trait has to say by its name that it is for tools.
    pub(super) fn unlisted_registries(&self) -> Vec<Dispatcher<'a>> {
        self.traits(|name, routes| name.contains("Tool") && routes.len() > 1)
    }

    fn traits(&self, is_wanted: impl Fn(&str, &[Route]) -> bool) -> Vec<Dispatcher<'a>> {
        let rank = |id| {
            let name = self.program.function(id).ir.name.as_str();
            let (verb, _) = name.split_once('_').unwrap_or((name, ""));
            Some((verb != name, RUNNERS.iter().position(|runner| *runner == verb)?))
        };
        // Of `execute` and `execute_streaming`, the first.
        let mut best = BTreeMap::new();
        for (id, function) in
            self.program.functions().filter(|&(id, _)| self.program.package_of(id).is_checked)
        {
            if let (Some(implemented), Some(rank)) = (function.implements, rank(id)) {
                let leader = best.entry((function.owner, implemented.last())).or_insert((rank, id));
                *leader = (*leader).min((rank, id));
            }
        }
        let mut runners: Vec<_> = best.into_values().map(|(_, id)| id).collect();
        runners.sort_unstable();
        let mut traits: BTreeMap<_, Vec<Route>> = BTreeMap::new();
        for id in runners {
            let runner = self.program.function(id);
            if let (Some(implemented), Some(route)) = (runner.implements, self.self_named(id)) {
                traits.entry((runner.krate, implemented.last())).or_default().push(route);
            }
        }
        let dispatcher = |routes: Vec<Route<'a>>| Dispatcher {
            function: routes[0].branch.function,
            key: Key::OTHER,
            routes,
            branches: Vec::new(),
            fallback: None,
            parts: Vec::new(),
            is_registry: true,
            reasons: Vec::new(),
            guess: None,
        };
        traits
            .into_iter()
            .filter(|((_, name), routes)| is_wanted(name, routes))
            .map(|(_, routes)| dispatcher(routes))
            .collect()
    }

    /// The member of the runner's `impl` that spells the name, the expression that does, and the name.
    fn naming(&self, runner: FunctionId) -> Option<(FunctionId, &'a Expr, String)> {
        let program = self.program;
        let implemented = |id| program.function(id).implements.map(|path| path.last());
        let owner = program.function(runner).owner?;
        let siblings = |names: &'static [&str]| {
            let members = names.iter().flat_map(move |name| program.members(owner, name));
            members.filter(move |&id| implemented(id) == implemented(runner))
        };
        let plain = |id| {
            let body = program.function(id).ir.body.tail();
            Some((id, body, program.text(body, id)?))
        };
        let defined = |id| {
            let (name, mut spelling) = (lists::defined_by(program, id)?.name, None);
            program.function(id).ir.body.walk(&mut |expr| {
                spelling =
                    spelling.or((program.text(expr, id).as_ref() == Some(&name)).then_some(expr))
            });
            Some((id, spelling?, name))
        };
        siblings(NAMERS).find_map(plain).or_else(|| siblings(DEFINERS).find_map(defined))
    }

    fn self_named(&self, runner: FunctionId) -> Option<Route<'a>> {
        let (function, body, name) = self.naming(runner)?;
        let label = Label { name: Name::Text(name), at: body.at, qualifiers: Vec::new() };
        let cfg = self.program.function(runner).cfg.clone();
        let branch = Branch {
            function,
            at: body.at,
            body,
            arm: None,
            labels: vec![label.clone()],
            variants: Vec::new(),
            cfg: cfg.clone(),
            is_guarded: false,
        };
        Some(Route {
            label,
            branch,
            parser: None,
            derived: None,
            calls: vec![runner],
            is_entry: true,
            cfg,
            unreachable: None,
            intake: super::Intake::Inferred,
            guess: None,
        })
    }
}

impl Dispatcher<'_> {
    /// Whether arms call most of a registry's tools themselves, so that no table is at work.
    pub fn is_run_by(&self, callees: &[FunctionId]) -> bool {
        let called = self.routes.iter().filter(|route| callees.contains(&route.calls[0]));
        called.count() * 2 > self.routes.len()
    }
}
