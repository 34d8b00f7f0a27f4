//! Puts a dispatcher together from the sites of a function and of those that it hands the name to.
//!
//! `reach` finds the sites, `join` decides which of them dispatch, `order` turns those into routes,
//! and `fallback` looks for code that may serve yet other names.

mod fallback;
mod join;
mod order;
mod reach;

use std::collections::HashSet;
use std::rc::Rc;

use self::join::Member;
use self::reach::{Focus, Reach, Reached};
use super::site::{Form, Site};
use super::{Branch, Dispatcher, Finder, Key, Root};
use crate::guess::Guess;
use crate::resolve::FunctionId;

/// The sites that make up one dispatch.
struct Assembly<'a> {
    function: FunctionId,
    key: Key,
    reach: Reach<'a>,
    /// For each reached site, whether it is a part of the dispatch.
    members: Vec<Member>,
    /// The index of the site around which the others were gathered.
    main: usize,
    /// The match that does the work, if the main site only parses the name.
    executor: Option<Rc<Site<'a>>>,
}

impl<'a> Finder<'_, 'a> {
    /// Assembles the dispatcher in a function that the user has marked or named, around its best
    /// site.
    pub(super) fn assemble_in(&self, function: FunctionId) -> Option<Dispatcher<'a>> {
        let reach = Reach::from(self, function, Focus::Anything);
        let has_names = |index: &usize| {
            let site = &reach.sites[*index].site;
            site.branches.iter().any(|branch| !self.names(site, branch).is_empty())
        };
        let named = (0..reach.sites.len()).rev().filter(has_names);
        let main = named.max_by_key(|&index| self.rank_as_main(&reach, index))?;
        Some(self.assemble(function, reach, main))
    }

    /// Ranks a site as the main one. The function's own sites are preferred, since an arm's handler
    /// may well hold a longer match.
    fn rank_as_main(&self, reach: &Reach<'a>, index: usize) -> impl Ord {
        let Reached { site, view } = &reach.sites[index];
        let is_below_an_arm = view.inside.iter().any(|&around| {
            !reach.branch(around).is_catch_all() && !reach.sites[around.site].site.is_protocol
        });
        let fit = self.fit(site);
        let is_well_placed = !view.is_elsewhere() || !is_below_an_arm && fit.score > 0;
        (
            fit.agrees,
            fit.has_described_name && !site.is_protocol && is_well_placed,
            is_well_placed && !site.is_protocol,
            fit.score.max(usize::from(!is_below_an_arm)),
        )
    }

    /// Assembles the dispatcher that a site belongs to, starting from the site's own function.
    pub(super) fn assemble_around(&self, site: &Site<'a>) -> Option<Dispatcher<'a>> {
        self.assemble_from(site.function, site.key.clone(), site)
    }

    /// Assembles the dispatcher that a site belongs to, starting from a caller of the site's
    /// function.
    pub(super) fn assemble_from_caller(
        &self,
        caller: FunctionId,
        site: &Site<'a>,
    ) -> Option<Dispatcher<'a>> {
        let Root::Input(input) = site.key.root else {
            return self.assemble_from(caller, Key::OTHER, site);
        };
        let survey = self.survey(caller);
        let mut calls = survey.calls.iter().map(|call| call.expr);
        let call =
            calls.find(|call| self.program.callees(call, caller).contains(&site.function))?;
        let (key, _) = Key::of(self.program, call.call()?.1.get(input)?, caller)?;
        self.assemble_from(caller, key.then(site.key.steps.clone()), site)
    }

    fn assemble_from(
        &self,
        function: FunctionId,
        key: Key,
        site: &Site<'a>,
    ) -> Option<Dispatcher<'a>> {
        let focus = match key {
            _ if site.is_table() => Focus::Anything,
            Key { root: Root::Other, .. } => Focus::Nothing,
            key => Focus::Name(key),
        };
        let reach = Reach::from(self, function, focus);
        let main = reach.sites.iter().position(|reached| reached.site.id() == site.id())?;
        Some(self.assemble(function, reach, main))
    }

    fn assemble(&self, function: FunctionId, reach: Reach<'a>, main: usize) -> Dispatcher<'a> {
        let key = reach.sites[main].view.key.clone().unwrap_or(Key::OTHER);
        let assembly = Assembly {
            function,
            members: join::members(self, &reach, main, &key),
            executor: self.executor(&reach.sites[main].site),
            key,
            reach,
            main,
        };
        let mut seen = HashSet::from([function]);
        let holders = assembly.in_order().into_iter().map(|index| assembly.serving(index).function);
        let parts: Vec<_> = holders.filter(|&part| seen.insert(part)).collect();
        let too_large = || Guess::new("the code that it hands the name to is too large to follow");
        Dispatcher {
            function,
            routes: order::routes(self, &assembly),
            branches: self.branches_on_key(&assembly),
            fallback: fallback::find(self, &assembly, &parts),
            parts,
            is_registry: false,
            is_generated: false,
            reasons: Vec::new(),
            guess: assembly.reach.is_cut_short.then(too_large),
            key: assembly.key,
        }
    }

    fn branches_on_key(&self, assembly: &Assembly<'a>) -> Vec<Branch<'a>> {
        let on_key =
            assembly.reach.sites.iter().filter(|own| own.view.key.as_ref() == Some(&assembly.key));
        let mut sites: Vec<_> = on_key.map(|reached| Rc::clone(&reached.site)).collect();
        let main = assembly.serving(assembly.main);
        if let Form::Enum(ty) = main.form {
            sites.extend(self.parser(ty).into_iter().chain([Rc::clone(main)]));
        }
        let mut seen = HashSet::new();
        sites.retain(|site| seen.insert(site.id()));
        sites.iter().flat_map(|site| &site.branches).cloned().collect()
    }
}

impl<'a> Assembly<'a> {
    fn has(&self, index: usize) -> bool {
        self.members[index] != Member::No
    }

    /// The sites that belong to the dispatcher, in the order in which a call meets them.
    fn in_order(&self) -> Vec<usize> {
        let mut members: Vec<_> =
            (0..self.members.len()).filter(|&index| self.has(index)).collect();
        members.sort_by_key(|&index| &self.reach.sites[index].view.order);
        members
    }

    /// The site whose branches serve a member's names: the member itself, or the executor if it is
    /// a parser.
    fn serving(&self, index: usize) -> &Rc<Site<'a>> {
        self.executor
            .as_ref()
            .filter(|_| index == self.main)
            .unwrap_or(&self.reach.sites[index].site)
    }

    /// The branches of other members that a member lies in.
    fn around(&self, index: usize) -> impl Iterator<Item = &Branch<'a>> {
        let inside = self.reach.sites[index].view.inside.iter();
        inside.filter(|at| self.has(at.site)).map(|&at| self.reach.branch(at))
    }
}
