//! The dispatchers of a program with annotations: those that are marked, and those that call
//! annotated handlers.

use std::collections::HashSet;

use super::without_parts;
use crate::Error;
use crate::frontends::site::{Form, Site};
use crate::frontends::{Dispatcher, Finder};
use crate::resolve::FunctionId;

impl<'a> Finder<'_, 'a> {
    /// The dispatchers in functions that the user has marked or named. A function with no match on
    /// names is an error, since it must not pass as checked.
    pub fn named(&self, functions: &[FunctionId]) -> Result<Vec<Dispatcher<'a>>, Error> {
        let (named, mut dispatchers) =
            (functions.iter().copied().collect::<HashSet<_>>(), Vec::new());
        for &id in functions {
            let ir = self.program.function(id).ir;
            let is_another = |function: FunctionId| function != id && named.contains(&function);
            match self.assemble_in(id) {
                // The function only forwards to other named dispatchers, which share names, so each
                // of them stands alone.
                Some(found)
                    if has_repeats(&found)
                        && found.routes.iter().all(|route| is_another(route.branch.function)) => {}
                Some(mut found) => {
                    let reason = match ir.mark {
                        Some(_) => "It is marked `#[crewmaster::dispatch]`.",
                        None => "`--dispatch` or the settings name it.",
                    };
                    found.reasons.push(reason.to_owned());
                    self.add_shared_names(&mut found);
                    dispatchers.push(found);
                }
                None if self.callees_in(&ir.body, id).into_iter().any(is_another) => {}
                None => {
                    let why = format!(
                        "no match on names found in the dispatcher `{}`; one that another crate's macro writes cannot be read",
                        ir.name
                    );
                    return Err(self.program.sources.file(ir.at.file).error(ir.at.start, why));
                }
            }
        }
        Ok(self.with_shared_handlers(without_parts(dispatchers)))
    }

    /// The dispatchers of some packages: in each, the marked ones, or else those that are implied.
    pub fn annotated(
        &self,
        packages: &HashSet<usize>,
        named: &[FunctionId],
    ) -> Result<Vec<Dispatcher<'a>>, Error> {
        let marked =
            self.program.functions().filter(|(id, it)| it.ir.mark.is_some() || named.contains(id));
        let marked: Vec<_> = marked
            .map(|(id, _)| id)
            .filter(|&id| packages.contains(&self.program.package_index(id)))
            .collect();
        let unmarked =
            packages - &marked.iter().map(|&id| self.program.package_index(id)).collect();
        let mut dispatchers = self.named(&marked)?;
        dispatchers.extend(self.implied(&unmarked));
        Ok(dispatchers)
    }

    /// Adds a dispatcher for each trait whose methods are annotated, unless the arms of a match
    /// call those methods.
    pub fn with_registries(
        &self,
        mut dispatchers: Vec<Dispatcher<'a>>,
        named: &[FunctionId],
    ) -> Vec<Dispatcher<'a>> {
        let called = dispatchers.iter().flat_map(Dispatcher::handlers).collect();
        let mut registries = self.registries();
        registries.retain(|registry| !registry.is_run_by(&called));
        // An unmarked match that calls only a registry's tools merely uses them, and is dropped.
        let registered: HashSet<_> = registries.iter().flat_map(Dispatcher::handlers).collect();
        dispatchers.retain(|dispatcher| {
            let is_its_own =
                |id: FunctionId| self.hints.handlers.contains_key(&id) && !registered.contains(&id);
            self.program.function(dispatcher.function).ir.mark.is_some()
                || named.contains(&dispatcher.function)
                || dispatcher.handlers().any(is_its_own)
        });
        dispatchers.extend(registries);
        dispatchers
    }

    /// Every function in the packages that matches on names and calls an annotated handler from an arm.
    fn implied(&self, packages: &HashSet<usize>) -> Vec<Dispatcher<'a>> {
        if packages.is_empty() {
            return Vec::new();
        }
        let mut dispatchers = Vec::new();
        for id in self.users_of_handlers() {
            // A match in a handler is on one of its parameters.
            if !packages.contains(&self.program.package_index(id))
                || self.hints.handlers.contains_key(&id)
            {
                continue;
            }
            let survey = self.survey(id);
            let sites = survey.sites.iter().rev().filter(|site| self.implies_a_dispatch(site));
            let best = sites.max_by_key(|site| self.fit(site).score);
            if let Some(mut found) = best.and_then(|site| self.assemble_around(site)) {
                found.reasons.push(
                    "Its arms call annotated handlers, and its package has no marked dispatcher."
                        .to_owned(),
                );
                self.add_shared_names(&mut found);
                dispatchers.push(found);
            }
        }
        self.with_shared_handlers(without_parts(dispatchers))
    }

    fn users_of_handlers(&self) -> Vec<FunctionId> {
        let handlers: Vec<_> = self.hints.handlers.keys().copied().collect();
        // A table may hold a value without ever naming the trait method that runs it, so any
        // function may be a user.
        if handlers.iter().any(|&id| self.program.function(id).implements.is_some()) {
            return self.program.functions().map(|(id, _)| id).collect();
        }
        let owners = handlers.iter().filter_map(|&id| self.program.function(id).owner);
        let owners: HashSet<_> = owners.map(|ty| self.program.ty(ty).ir.name.as_str()).collect();
        let mut users = [self.program.users(&handlers), self.program.mentioners(owners)].concat();
        users.sort_unstable();
        users.dedup();
        users
    }

    /// Whether an unmarked site that calls handlers is a dispatcher. An `if`, a table or a match on
    /// an enum is too common to count unless its names fit too.
    fn implies_a_dispatch(&self, site: &Site<'a>) -> bool {
        self.calls_a_handler(site)
            && match site.form {
                Form::Match => true,
                Form::If => self.fit(site).agrees,
                Form::Enum(_) | Form::Table(_) => {
                    self.fit(site).agrees
                        || site.branches.len() > 1 && self.fit(site).has_described_name
                }
            }
    }
}

fn has_repeats(dispatcher: &Dispatcher) -> bool {
    let mut seen = HashSet::new();
    !dispatcher.names().all(|name| seen.insert(name))
}
