//! Decides which of the places that branch on a name are dispatchers.
//!
//! `annotated` goes by `#[dispatch]` and `#[action]`, `listed` by the names of a hand-written list,
//! and `unlisted` by appearance alone.

mod annotated;
mod candidate;
mod listed;
mod shared;
mod unlisted;

use std::collections::{HashMap, HashSet};

use self::candidate::Candidate;
use super::protocol::CallPaths;
use super::{Dispatcher, Finder};
use crate::resolve::FunctionId;

impl<'a> Finder<'_, 'a> {
    /// Finds a program's dispatchers without the help of `#[dispatch]`. Those in `known` are left
    /// out.
    pub fn discover(&self, known: &[Dispatcher<'a>]) -> Vec<Dispatcher<'a>> {
        let (candidates, paths) = (self.candidates(), self.call_paths());
        let mut found = self.registries();
        found.retain(|registry| !is_run_by_a_match(registry, &candidates));
        found.extend(self.by_list(&candidates, &found, &paths));
        let generated = self.generated_dispatchers(&found);
        if found.is_empty() && generated.is_empty() && known.is_empty() {
            found = self.guarded_functions();
            if found.is_empty() {
                found = self.without_a_list(&candidates, &paths);
            }
        }
        found.iter_mut().for_each(|dispatcher| self.add_way_in(dispatcher, &paths));
        let known: HashSet<_> = known.iter().flat_map(Dispatcher::functions).collect();
        found.retain(|dispatcher| !dispatcher.functions().any(|own| known.contains(&own)));
        let mut found = self.with_shared_handlers(without_parts(found));
        found.extend(generated);
        self.without_copies(found)
    }

    /// The dispatcher around a candidate, or that of a caller which takes more names itself.
    fn widest(&self, candidate: &Candidate<'a>) -> Option<Dispatcher<'a>> {
        let (site, inner) = (&candidate.site, self.assemble_around(&candidate.site)?);
        let (names, handlers): (HashSet<_>, HashSet<_>) =
            (inner.names().collect(), inner.handlers().collect());
        let has_sites = |caller: &FunctionId| {
            self.survey(*caller)
                .sites
                .iter()
                .any(|own| !own.is_protocol && own.is_table() == site.is_table())
        };
        let callers = self.program.callers(&[site.function]).into_iter();
        let callers = callers.filter(|caller| !handlers.contains(caller)).filter(has_sites);
        let adds_names = |outer: &Dispatcher| {
            let mut own =
                outer.routes.iter().filter(|route| route.branch.function == outer.function);
            own.any(|route| route.guess.is_none() && !names.contains(&route.label.name))
        };
        let outers = callers.filter_map(|caller| self.assemble_from_caller(caller, site));
        let widest = outers.filter(adds_names).max_by_key(|outer| outer.routes.len());
        Some(widest.unwrap_or(inner))
    }

    fn add_way_in(&self, dispatcher: &mut Dispatcher<'a>, paths: &CallPaths) {
        if paths.depth(dispatcher.function).is_some() && !dispatcher.is_registry {
            let way = paths.way_to(dispatcher.function).into_iter();
            let way: Vec<_> = way.map(|function| format!("`{}`", self.name_of(function))).collect();
            dispatcher.reasons.push(format!(
                "A `tools/call` request reaches it through {}.",
                way.join(", then ")
            ));
        }
    }

    /// Drops the second copy of a dispatcher in a module that both a library and a binary declare.
    fn without_copies(&self, mut dispatchers: Vec<Dispatcher<'a>>) -> Vec<Dispatcher<'a>> {
        let mut crates = HashMap::new();
        dispatchers.retain(|dispatcher| {
            let function = self.program.function(dispatcher.function);
            let names: Vec<_> = dispatcher.names().cloned().collect();
            *crates.entry((function.ir.at, names)).or_insert(function.krate) == function.krate
        });
        dispatchers
    }

    /// Adds a reason that says which described names the dispatcher takes.
    fn add_shared_names(&self, dispatcher: &mut Dispatcher<'a>) {
        const MOST_SHOWN: usize = 3;
        let mut seen = HashSet::new();
        let names: Vec<_> = dispatcher.names().filter(|name| seen.insert(*name)).collect();
        let shared: Vec<_> = names.iter().filter(|name| self.hints.names.contains(name)).collect();
        let shown: Vec<_> =
            shared.iter().take(MOST_SHOWN).map(|name| format!("`{name}`")).collect();
        let more = if shared.len() > MOST_SHOWN { " and more" } else { "" };
        let reason = format!(
            "The descriptions have {} of its {} names: {}{more}.",
            shared.len(),
            names.len(),
            shown.join(", ")
        );
        dispatcher.reasons.extend((!shown.is_empty()).then_some(reason));
    }
}

/// Whether the arms of one match call most of a registry's tools, which makes that match the
/// dispatcher.
fn is_run_by_a_match(registry: &Dispatcher, candidates: &[Candidate]) -> bool {
    let is_long_enough = |own: &&Candidate| own.callees.len() * 2 > registry.routes.len();
    let mut matches = candidates.iter().filter(|own| !own.site.is_table()).filter(is_long_enough);
    matches.any(|candidate| registry.is_run_by(&candidate.callees))
}

/// Drops each dispatcher that is a part of another.
fn without_parts(mut dispatchers: Vec<Dispatcher>) -> Vec<Dispatcher> {
    let mut wholes = HashMap::<_, usize>::new();
    dispatchers
        .iter()
        .flat_map(|own| &own.parts)
        .for_each(|&part| *wholes.entry(part).or_default() += 1);
    dispatchers.retain(|dispatcher| {
        let is_a_part = wholes.get(&dispatcher.function).is_some_and(|&count| count > 0);
        // A dropped dispatcher no longer counts as holding its parts, so of two that hold each
        // other, the second stays.
        for part in dispatcher.parts.iter().filter(|_| is_a_part) {
            wholes.entry(*part).and_modify(|count| *count -= 1);
        }
        !is_a_part
    });
    dispatchers
}
