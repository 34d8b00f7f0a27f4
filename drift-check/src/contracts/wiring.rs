//! Joins the actions and the dispatchers into the one structure that the rules look at.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashSet};

use super::link::Linker;
use super::pairing::Pairing;
use super::{Action, Actions, Declared, Elsewhere, Holder, Link, Reads, marks};
use crate::eval::Evaluator;
use crate::frontends::{Dispatcher, Finder, Route};
use crate::ir::Mark;
use crate::resolve::{FunctionId, Program};
use crate::source::{Gap, Span};

pub struct Wiring<'w, 'a> {
    pub program: &'w Program<'a>,
    pub actions: &'w Actions<'a>,
    pub dispatchers: &'w [Dispatcher<'a>],
    pub elsewhere: Elsewhere<'w, 'a>,
    /// For each dispatcher, the link of each route.
    pub links: Vec<Vec<Link>>,
    /// For each dispatcher, what each route reads.
    pub reads: Vec<Vec<Reads>>,
    /// The index of each `#[tool]` among the actions, and what its function reads.
    pub tools: Vec<(usize, Reads)>,
    /// The source that could not be read. Only an audit goes on without it.
    pub gaps: Vec<Gap>,
    /// The packages that mount their dispatcher in a registry.
    mounting: OnceCell<HashSet<usize>>,
    /// For each dispatcher, the evidence that chose between actions of one name, worded to follow
    /// "the one that".
    pub evidence: Vec<BTreeSet<&'static str>>,
}

impl<'w, 'a> Wiring<'w, 'a> {
    pub fn new(
        finder: &Finder<'w, 'a>,
        actions: &'w Actions<'a>,
        dispatchers: &'w [Dispatcher<'a>],
    ) -> Wiring<'w, 'a> {
        let program = finder.program;
        let elsewhere = Elsewhere::new(program, actions, dispatchers);
        let pairing = Pairing::new(program, actions, dispatchers, &elsewhere);
        let linker = Linker::new(program, actions, dispatchers, &pairing);
        let mut links: Vec<_> = (0..dispatchers.len()).map(|index| linker.links(index)).collect();
        pairing.unpair(&mut links);
        let mut reads = Vec::new();
        for (index, (dispatcher, links)) in dispatchers.iter().zip(&mut links).enumerate() {
            let described: Vec<_> = links.iter().map(|link| declared(actions, link)).collect();
            let own = Reads::of(program, dispatcher, &described);
            for (link, reads) in links.iter_mut().zip(&own) {
                pairing.narrow_by_keys(index, link, reads);
            }
            reads.push(own);
        }
        let evidence = pairing.into_evidence();
        let mut evaluator = Evaluator::new(program);
        let tools = actions
            .all
            .iter()
            .enumerate()
            .filter(|(_, action)| action.holder == Holder::Tool && action.is_checked);
        let tools = tools
            .map(|(index, tool)| (index, Reads::of_tool(program, &mut evaluator, tool)))
            .collect();
        Wiring {
            program,
            actions,
            dispatchers,
            elsewhere,
            links,
            reads,
            tools,
            gaps: Vec::new(),
            mounting: OnceCell::new(),
            evidence,
        }
    }

    /// Whether the action's package mounts a dispatcher, so that calls come validated and with their defaults.
    pub fn is_mounted(&self, action: &Action) -> bool {
        let package = |function| self.program.package_index(function);
        let mounting = || {
            self.program
                .mentioners(["mount", "mount_mut", "mount_blocking", "mount_blocking_mut"])
                .into_iter()
                .map(package)
                .collect()
        };
        self.mounting.get_or_init(mounting).contains(&package(action.function))
    }

    /// Unreadable source that may hide code of the same program as `function`.
    pub fn gap_beside(&self, function: FunctionId) -> Option<Span> {
        let (program, own) = (self.program, self.program.function(function).krate);
        let mut broken = program.crates.iter().enumerate().filter(|(_, it)| !it.gaps.is_empty());
        let linked = broken.find(|&(krate, _)| program.share_a_program(own, krate));
        // A member that is missing altogether may be a part of any program.
        let of_a_member = || self.gaps.first().filter(|_| program.workspace.lacks_a_member());
        linked.map(|(_, krate)| &krate.gaps[0]).or_else(of_a_member).map(|gap| gap.at)
    }

    /// The keys that the dispatcher's marks say are not parameters.
    pub fn envelope(&self, dispatcher: &Dispatcher) -> HashSet<String> {
        marks::envelope(self.program, dispatcher)
    }

    /// The functions of the dispatcher that have a `dispatch` attribute.
    pub fn marks(&self, dispatcher: &Dispatcher) -> Vec<(FunctionId, &'a Mark)> {
        marks::marks(self.program, dispatcher).collect()
    }

    pub fn routes(&self) -> impl Iterator<Item = (&'w Dispatcher<'a>, &'w Route<'a>, &Link)> {
        let per_dispatcher = self.dispatchers.iter().zip(&self.links);
        per_dispatcher.flat_map(|(dispatcher, links)| {
            dispatcher.routes.iter().zip(links).map(move |(route, link)| (dispatcher, route, link))
        })
    }

    /// For each action, the routes that take one of its names.
    pub fn routes_by_action(&self) -> Vec<Vec<(&'w Route<'a>, &Link)>> {
        let mut routes = vec![Vec::new(); self.actions.all.len()];
        for (_, route, link) in self.routes() {
            link.takes().iter().for_each(|&action| routes[action].push((route, link)));
        }
        routes
    }

    pub fn function_name(&self, function: FunctionId) -> &'a str {
        &self.program.function(function).ir.name
    }
}

fn declared<'s>(actions: &'s Actions, link: &Link) -> Vec<&'s Declared> {
    link.takes().iter().map(|&action| &actions.all[action].declared).collect()
}
