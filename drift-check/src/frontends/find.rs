//! Which functions are dispatchers, in a program with annotations.

use std::collections::HashSet;

use super::survey::{Form, Site};
use super::{Dispatcher, Finder};
use crate::Error;
use crate::resolve::FunctionId;

impl<'a> Finder<'_, 'a> {
    /// The dispatch in functions that are said to have one. One that shows no names must not pass as checked.
    pub fn named(&self, functions: &[FunctionId]) -> Result<Vec<Dispatcher<'a>>, Error> {
        let mut dispatchers = Vec::new();
        for &id in functions {
            let survey = self.survey(id);
            let hands_over = survey.calls.iter().any(|call| {
                self.program
                    .callees(call.expr, id)
                    .iter()
                    .any(|callee| *callee != id && functions.contains(callee))
            });
            match self.gather(id, None) {
                // Its callees are dispatchers in their own right, which may share names.
                Some(dispatcher)
                    if hands_over
                        && dispatcher.routes.iter().all(|route| {
                            route.branch.function != id
                                && functions.contains(&route.branch.function)
                        })
                        && has_repeats(&dispatcher) => {}
                Some(dispatcher) => dispatchers.push(dispatcher),
                None if hands_over => {}
                None => {
                    let ir = self.program.function(id).ir;
                    let why = format!(
                        "no match on names found in the dispatcher `{}`; one that a macro writes cannot be read",
                        ir.name
                    );
                    return Err(self.program.sources.file(ir.at.file).error(ir.at.start, why));
                }
            }
        }
        Ok(without_parts(dispatchers))
    }

    /// Every function in the packages that matches on names and calls an annotated handler from an arm.
    pub fn implied(&self, packages: &HashSet<usize>) -> Vec<Dispatcher<'a>> {
        // A match in a handler is on one of its parameters.
        let candidates = self.program.functions().filter(|(_, function)| {
            packages.contains(&self.program.crates[function.krate].package)
                && function.ir.annotations.is_empty()
        });
        let dispatchers =
            candidates.filter(|_| !self.hints.handlers.is_empty()).filter_map(|(id, _)| {
                let survey = self.survey(id);
                let site = survey
                    .sites
                    .iter()
                    .rev()
                    .filter(|site| self.calls_a_handler(site))
                    .max_by_key(|site| self.score(site))?;
                self.gather(id, Some(site))
            });
        without_parts(dispatchers.collect())
    }

    pub(super) fn calls_a_handler(&self, site: &Site<'a>) -> bool {
        let calls_one = site.branches.iter().any(|branch| {
            self.calls(site, branch).iter().any(|id| self.hints.handlers.contains_key(id))
                && self.names(site, branch).iter().any(|naming| naming.label.name.is_exact())
        });
        // One `if`, or a match on an enum, is too common to count unless the names fit too.
        let has_known_name = || {
            site.branches
                .iter()
                .flat_map(|branch| self.names(site, branch))
                .any(|naming| self.hints.names.contains(&naming.label.name))
        };
        calls_one
            && (site.form == Form::Match
                || self.agrees(site)
                || site.branches.len() > 1 && site.form != Form::If && has_known_name())
    }
}

fn has_repeats(dispatcher: &Dispatcher) -> bool {
    let mut seen = HashSet::new();
    !dispatcher.routes.iter().all(|route| seen.insert(&route.label.name))
}

/// Drops each dispatcher that is a part of another.
pub(super) fn without_parts(mut dispatchers: Vec<Dispatcher>) -> Vec<Dispatcher> {
    let mut index = 0;
    while let Some(dispatcher) = dispatchers.get(index) {
        if dispatchers.iter().any(|other| other.parts.contains(&dispatcher.function)) {
            dispatchers.remove(index);
        } else {
            index += 1;
        }
    }
    dispatchers
}
