//! The frontend for a trait that each tool implements. Whatever holds such values is a table that
//! needs no match.
//!
//! The members are told apart by what they do. `naming` finds the one that gives the tool's name,
//! `running` those that get its arguments, and `describing` those that make its entry in the list.

mod describing;
mod naming;
mod running;

use std::collections::{BTreeMap, HashSet};

use self::naming::Named;
use super::impls::Impl;
use super::{Branch, Dispatcher, Finder, Label, Name, Route};
use crate::guess;
use crate::resolve::FunctionId;

/// The implementations of one trait in one crate.
struct Family<'f, 'a> {
    name: &'a str,
    blocks: Vec<&'f Impl<'a>>,
}

impl<'a> Finder<'_, 'a> {
    /// One dispatcher for each trait whose tools are annotated or listed.
    pub(super) fn registries(&self) -> Vec<Dispatcher<'a>> {
        let is_annotated = |family: &Family| {
            family.members().any(|member| self.hints.handlers.contains_key(&member))
        };
        let has_a_list = !self.hints.entries.is_empty();
        if !has_a_list
            && self.hints.handlers.keys().all(|&id| self.program.function(id).implements.is_none())
        {
            return Vec::new();
        }
        let registry = |family: Family<'_, 'a>| {
            if is_annotated(&family) {
                let reason = format!("The methods that implement `{}` are annotated.", family.name);
                Dispatcher::registry(self.routes_of(&family), reason)
            } else if has_a_list {
                self.listed_registry(&family)
            } else {
                None
            }
        };
        self.families().into_iter().filter_map(registry).collect()
    }

    fn listed_registry(&self, family: &Family<'_, 'a>) -> Option<Dispatcher<'a>> {
        let routes = self.routes_of(family);
        let listed =
            routes.iter().filter(|route| self.hints.names.contains(&route.label.name)).count();
        let name = family.name;
        if listed == 0 || !guess::is_half_or_more(listed, routes.len()) {
            return None;
        } else if family.members().any(|member| self.hints.definers.contains(&member)) {
            let reason =
                format!("Each type that implements `{name}` both describes and runs its tool.");
            return Dispatcher::registry(routes, reason);
        }
        let keys = |route: &Route| {
            self.hints.params.get(&route.label.name).filter(|keys| !keys.is_empty())
        };
        let reads_some = |route: &Route| {
            keys(route).is_some_and(|keys| self.keys_spelled_by(route.calls[0], keys) > 0)
        };
        let fits =
            routes.iter().any(reads_some) || routes.iter().all(|route| keys(route).is_none());
        let reason = format!(
            "The list has the names of {listed} of the {} types that implement `{name}`.",
            routes.len()
        );
        Dispatcher::registry(routes, reason).filter(|_| fits)
    }

    /// The registries of a program with no list. Only a trait's name then says that it is for
    /// tools, so each is a guess.
    pub(super) fn unlisted_registries(&self) -> Vec<Dispatcher<'a>> {
        let mut families = self.families();
        families.retain(|own| guess::unlisted::is_a_trait_for_tools(own.name, own.blocks.len()));
        let registry = |family: &Family<'_, 'a>| {
            let reason = format!(
                "Each type that implements `{}` has a name and takes arguments.",
                family.name
            );
            let found = Dispatcher::registry(self.routes_of(family), reason)?;
            Some(Dispatcher { guess: Some(guess::unlisted::guess()), ..found })
        };
        families.iter().filter_map(registry).collect()
    }

    fn families(&self) -> Vec<Family<'_, 'a>> {
        let mut families = BTreeMap::<_, Vec<_>>::new();
        for block in &self.impls().all {
            let first = block.members[0];
            if let Some(path) =
                block.implements.filter(|_| self.program.package_of(first).is_checked)
            {
                families
                    .entry((self.program.function(first).krate, path.last()))
                    .or_default()
                    .push(block);
            }
        }
        families.into_iter().map(|((_, name), blocks)| Family { name, blocks }).collect()
    }

    fn routes_of(&self, family: &Family<'_, 'a>) -> Vec<Route<'a>> {
        // A tool needs one member for its name and another to run it. That rules out most of std's
        // traits.
        if family.blocks.iter().all(|block| block.members.len() < 2) {
            return Vec::new();
        }
        let names = self.names_of(family);
        if names.iter().all(Option::is_none) {
            return Vec::new();
        }
        let runners = self.runners_of(family, &names);
        let both = names.into_iter().zip(runners);
        both.filter_map(|(named, calls)| self.route_to(named?, calls)).collect()
    }

    fn route_to(&self, named: Named<'a>, calls: Vec<FunctionId>) -> Option<Route<'a>> {
        let &runner = calls.first()?;
        let label = Label::new(Name::Text(named.name), named.spelling.at);
        let branch =
            Branch::new(named.member, named.spelling, self.program.function(runner).cfg.clone());
        Some(Route { intake: self.intake(runner), ..Route::entry(label, branch, calls) })
    }

    /// Groups members by name. Each comes with the index of its block.
    fn by_member_name(
        &self,
        members: impl IntoIterator<Item = (usize, FunctionId)>,
    ) -> BTreeMap<&'a str, Vec<(usize, FunctionId)>> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (block, member) in members {
            groups.entry(self.name_of(member)).or_default().push((block, member));
        }
        groups
    }

    /// How many inputs a member has besides `self`.
    fn plain_inputs(&self, member: FunctionId) -> usize {
        let ir = self.program.function(member).ir;
        ir.inputs.len() - usize::from(ir.has_receiver)
    }
}

impl Family<'_, '_> {
    fn members(&self) -> impl Iterator<Item = FunctionId> {
        self.indexed_members().map(|(_, member)| member)
    }

    fn indexed_members(&self) -> impl Iterator<Item = (usize, FunctionId)> {
        let blocks = self.blocks.iter().enumerate();
        blocks.flat_map(|(index, block)| block.members.iter().map(move |&member| (index, member)))
    }
}

impl Dispatcher<'_> {
    /// Whether `callees` has most of this registry's tools, so that the code which calls them is
    /// the real dispatcher.
    pub(super) fn is_run_by(&self, callees: &HashSet<FunctionId>) -> bool {
        let is_called = |route: &&Route| route.calls.first().is_some_and(|id| callees.contains(id));
        guess::is_most(self.routes.iter().filter(is_called).count(), self.routes.len())
    }
}
