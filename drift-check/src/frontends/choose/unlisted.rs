//! Chooses dispatchers in a program that has neither annotations nor a list of tools.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::candidate::Candidate;
use crate::frontends::protocol::CallPaths;
use crate::frontends::site::Form;
use crate::frontends::{Dispatcher, Finder, Name, Root};
use crate::guess::rivals::Gives;
use crate::guess::unlisted::Appearance;
use crate::guess::{self, Guess};
use crate::ir::Pat;
use crate::resolve::FunctionId;

/// How many calls below an arm a match is still taken to be on that action's parameters.
const DEEPEST: usize = 3;

impl<'a> Finder<'_, 'a> {
    pub(super) fn without_a_list(
        &self,
        candidates: &[Candidate<'a>],
        paths: &CallPaths,
    ) -> Vec<Dispatcher<'a>> {
        let is_a_match = |own: &&Candidate| !own.site.is_table() && !own.site.is_protocol;
        let matches: Vec<_> = candidates.iter().filter(is_a_match).collect();
        let mut found = self.by_protocol(&matches, paths);
        if found.is_empty() {
            found = self.by_looks(&matches, paths);
        }
        if found.is_empty() { self.unlisted_registries() } else { found }
    }

    /// The matches on the name that `tools/call` gives.
    fn by_protocol(&self, matches: &[&Candidate<'a>], paths: &CallPaths) -> Vec<Dispatcher<'a>> {
        let is_called = |own: &&Candidate<'a>| {
            paths.brings_name_to(&own.site)
                && own.site.form == Form::Match
                && !self.is_for_another_method(&own.site)
                && self.with_arguments(own) > 0
        };
        let mut called: Vec<_> = matches.iter().copied().filter(is_called).collect();
        called.sort_by_key(|own| {
            let function = own.site.function;
            (
                Reverse(own.with_own_handler),
                self.gives(function) != Gives::Reply,
                paths.depth(function),
            )
        });
        self.distinct(called, "It matches on the name that a `tools/call` request gives.", None)
    }

    fn by_looks(&self, matches: &[&Candidate<'a>], paths: &CallPaths) -> Vec<Dispatcher<'a>> {
        let mut chosen: Vec<_> = matches.iter().map(|&own| (own, self.looks(own))).collect();
        chosen.retain(|(own, looks)| {
            looks.is_plausible() && own.names().any(|name| name.text().is_some())
        });
        let any_takes_json = chosen.iter().any(|(_, looks)| looks.takes_json());
        chosen.retain(
            |(_, looks)| if any_takes_json { looks.takes_json() } else { looks.has_handlers() },
        );
        let has_tools = guess::unlisted::has_tools(self.hints.entries.len())
            || chosen.iter().any(|(_, looks)| looks.is_about_tools());
        // In an MCP server, only a match that `tools/call` leads to can dispatch tools.
        let may_be_called =
            |own: &Candidate| paths.is_empty() || paths.depth(own.site.function).is_some();
        chosen.retain(|(own, looks)| looks.is_about_tools() || !has_tools && may_be_called(own));
        chosen.sort_by_key(|(_, looks)| Reverse(looks.working));
        let chosen = chosen.into_iter().map(|(candidate, _)| candidate).collect();
        let reason =
            "It matches on names, and looks like a dispatcher by its arms and its spelling.";
        let mut found = self.distinct(chosen, reason, Some(guess::unlisted::guess()));
        found.retain(|dispatcher| dispatcher.routes.len() > 1);
        found
    }

    /// A dispatcher for each candidate that neither repeats an earlier one nor lies below another.
    fn distinct(
        &self,
        ranked: Vec<&Candidate<'a>>,
        reason: &str,
        guess: Option<Guess>,
    ) -> Vec<Dispatcher<'a>> {
        let (mut found, mut names) = (Vec::<Dispatcher>::new(), HashSet::new());
        let (mut covered, mut below) = (HashSet::new(), HashSet::new());
        for candidate in ranked {
            let repeats = candidate.names().filter(|name| names.contains(*name)).count();
            let function = candidate.site.function;
            if covered.contains(&function)
                || below.contains(&function)
                || guess::is_most(repeats, candidate.names().count())
            {
                continue;
            }
            let Some(mut dispatcher) = self.widest(candidate) else { continue };
            let reached = self.reachable(dispatcher.handlers().collect(), &below);
            // A match whose handlers lead to a better-ranked dispatcher only forwards requests to
            // it.
            if reached.iter().any(|function| {
                covered.contains(function)
                    && !dispatcher.parts.contains(function)
                    && *function != dispatcher.function
            }) {
                continue;
            }
            below.extend(reached);
            covered.extend(dispatcher.functions());
            names.extend(dispatcher.names().cloned());
            dispatcher.reasons.push(reason.to_owned());
            dispatcher.guess = dispatcher.guess.or(guess.clone());
            found.push(dispatcher);
        }
        found
    }

    /// The functions in `level` and those that they call, a few levels down, leaving out the
    /// `known` ones.
    fn reachable(
        &self,
        mut level: Vec<FunctionId>,
        known: &HashSet<FunctionId>,
    ) -> HashSet<FunctionId> {
        let mut reached = HashSet::new();
        for _ in 0..=DEEPEST {
            level.retain(|function| !known.contains(function) && reached.insert(*function));
            let callees =
                |&id: &FunctionId| self.callees_in(&self.program.function(id).ir.body, id);
            level = level.iter().flat_map(callees).collect();
        }
        reached
    }

    fn looks<'l>(&'l self, candidate: &'l Candidate<'a>) -> Appearance<'l> {
        let (site, ir) = (&candidate.site, self.program.function(candidate.site.function).ir);
        let variable = match site.key.root {
            Root::Input(index) => match ir.inputs[index].pattern {
                Pat::Bind(local, _) => Some(local),
                _ => None,
            },
            Root::Local(local) => Some(local),
            Root::Other => None,
        };
        let is_from_an_input = matches!(site.key.root, Root::Input(_));
        Appearance {
            function: &ir.name,
            variables: &ir.locals,
            subject: site
                .key
                .steps
                .last()
                .or(variable.map(|local| &ir.locals[local.0]))
                .map(String::as_str),
            on_enum: if let Form::Enum(ty) = site.form {
                Some(&self.program.ty(ty).ir.name)
            } else {
                None
            },
            is_from_an_input,
            is_an_input: is_from_an_input && site.key.steps.is_empty(),
            is_a_match: site.form == Form::Match,
            gives_text: self.gives(site.function) == Gives::Text,
            has_a_flag_for_a_name: candidate
                .names()
                .filter_map(Name::text)
                .any(|name| name.starts_with('-')),
            working: candidate.working(),
            with_arguments: self.with_arguments(candidate),
            with_own_handler: candidate.with_own_handler,
        }
    }
}
