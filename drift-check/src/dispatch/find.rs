//! Which functions are dispatchers, in a program with annotations.

use std::collections::HashSet;

use super::survey::{Form, Site};
use super::{Dispatcher, Finder};
use crate::program::FunctionId;

impl<'a> Finder<'_, 'a> {
    /// The dispatch in a function that is known to have one.
    pub fn named(&self, function: FunctionId) -> Option<Dispatcher<'a>> {
        self.gather(function, None)
    }

    /// In packages with no `dispatch` mark: every function that matches on names and calls an
    /// annotated handler from an arm.
    pub fn implied(&self) -> Vec<Dispatcher<'a>> {
        let package =
            |function: &crate::program::Function| self.program.crates[function.krate].package;
        let marked: HashSet<_> = self
            .program
            .functions()
            .filter(|(_, function)| function.ir.mark.is_some())
            .map(|(_, function)| package(function))
            .collect();
        // A match in a handler is on one of its parameters.
        let candidates = self.program.functions().filter(|(_, function)| {
            !marked.contains(&package(function)) && function.ir.annotations.is_empty()
        });
        let dispatchers = candidates
            .filter(|&(id, _)| self.program.package_of(id).is_checked)
            .filter_map(|(id, _)| {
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

    fn calls_a_handler(&self, site: &Site<'a>) -> bool {
        let calls_one = site.branches.iter().any(|branch| {
            self.calls(site, branch).iter().any(|id| self.hints.handlers.contains_key(id))
                && self.names(site, branch).iter().any(|naming| naming.label.name.is_exact())
        });
        // One `if`, or a match on an enum, is too common to count unless the names fit too.
        calls_one && (site.form == Form::Match || self.agrees(site))
    }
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
