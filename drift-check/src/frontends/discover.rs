//! Which functions dispatch tools, in a program with no annotations to go by.
//!
//! Two in three matches on strings are decoys. A tool dispatcher either takes the names of the
//! catalog, or hands JSON arguments to most of its arms.

use std::collections::HashSet;

use super::candidate::Candidate;
use super::evidence::is_protocol;
use super::find::without_parts;
use super::survey::Form;
use super::{Dispatcher, Finder, Name};

impl<'a> Finder<'_, 'a> {
    pub fn discover(&self) -> Vec<Dispatcher<'a>> {
        let functions =
            self.program.functions().filter(|&(id, _)| self.program.package_of(id).is_checked);
        let mut candidates: Vec<_> = functions
            .flat_map(|(id, _)| {
                self.survey(id)
                    .sites
                    .iter()
                    .map(|site| self.candidate(id, site))
                    .collect::<Vec<_>>()
            })
            .collect();
        candidates.retain(|candidate| {
            candidate.working > 0
                && !candidate.names.is_empty()
                && !self.only_inspects(candidate.function)
        });
        let mut found = self.registries();
        found.retain(|registry| {
            let mut matches =
                candidates.iter().filter(|candidate| candidate.site.form != Form::Table);
            !matches.any(|candidate| registry.is_run_by(&candidate.callees))
        });
        let registered: HashSet<_> = found
            .iter()
            .flat_map(|registry| &registry.routes)
            .map(|route| route.label.name.clone())
            .collect();
        let routes = found.iter().flat_map(|registry| &registry.routes);
        let registry_files: HashSet<_> = routes.map(|route| route.label.at.file).collect();
        // A match on the names of a registry's tools only labels or guards them.
        candidates.retain(|candidate| {
            let file = candidate.file;
            let is_shadowed = |name: &&Name| {
                registered.contains(name)
                    && (registry_files.contains(&file)
                        || !self.hints.listed_in.contains(&(file, (*name).clone())))
            };
            candidate.names.iter().filter(is_shadowed).count() * 2 < candidate.names.len()
        });
        found.extend(self.by_catalog(&candidates, &registered));
        if found.is_empty() {
            found = self.by_looks(&candidates);
        }
        if found.is_empty() {
            found = self.unlisted_registries();
        }
        without_parts(found)
    }

    /// The fewest dispatchers that take the catalog's names, in each package.
    fn by_catalog(
        &self,
        candidates: &[Candidate<'a>],
        registered: &HashSet<Name>,
    ) -> Vec<Dispatcher<'a>> {
        let known = |candidate: &Candidate| {
            candidate.names.iter().filter(|name| self.hints.names.contains(name)).count()
        };
        let is_beside_its_list = |candidate: &Candidate| {
            let file = candidate.file;
            let is_here = |name: &&Name| self.hints.listed_in.contains(&(file, (*name).clone()));
            let listed = self.hints.listed_in.iter().filter(|(own, _)| *own == file).count();
            candidate.has_handlers()
                && candidate.names.iter().filter(is_here).count() * 4 > listed * 3
        };
        let mut ranked: Vec<_> = candidates
            .iter()
            .filter(|candidate| known(candidate) > 0 && !is_protocol(&candidate.site))
            .collect();
        ranked.sort_by_cached_key(|candidate| {
            std::cmp::Reverse((
                candidate.with_arguments > 0,
                is_beside_its_list(candidate),
                known(candidate).min(candidate.working)
                    + candidate.with_own_handler.min(known(candidate)),
                candidate.with_arguments,
            ))
        });
        let (mut found, mut taken) = (Vec::<Dispatcher>::new(), HashSet::new());
        for candidate in ranked {
            let package =
                self.program.crates[self.program.function(candidate.function).krate].package;
            let has_arguments = candidate.with_arguments > 0;
            let has_handlers = candidate.has_handlers();
            let file = candidate.file;
            // A second server has a list of its own, whatever names it shares with the first.
            let is_listed_here = |name: &Name| {
                has_arguments
                    && has_handlers
                    && self.hints.listed_in.contains(&(file, name.clone()))
                    && found
                        .iter()
                        .flat_map(|other| &other.routes)
                        .all(|route| route.label.at.file != file)
            };
            let is_taken = |name: &Name| {
                registered.contains(name)
                    || taken.iter().any(|(other_package, other)| {
                        other == name
                            && (*other_package == package
                                || !has_arguments
                                || candidate.with_own_handler * 2 < candidate.working)
                    })
            };
            let new = candidate
                .names
                .iter()
                .filter(|name| {
                    self.hints.names.contains(name) && (!is_taken(name) || is_listed_here(name))
                })
                .count();
            let is_first = found.is_empty() && registered.is_empty();
            let is_enough = if has_arguments {
                new >= 3 || new * if is_first { 3 } else { 2 } >= candidate.names.len()
            } else {
                has_handlers && new * 2 > candidate.names.len()
            };
            let is_part = found.iter().any(|dispatcher| {
                dispatcher.function == candidate.function
                    || dispatcher.parts.contains(&candidate.function)
            });
            if is_enough
                && !is_part
                && (!found.is_empty() || candidate.site.form != Form::If || has_arguments)
            {
                let dispatcher = self.widened(candidate, candidates);
                taken.extend(
                    dispatcher
                        .iter()
                        .flat_map(|dispatcher| &dispatcher.routes)
                        .map(|route| (package, route.label.name.clone())),
                );
                found.extend(dispatcher);
            }
        }
        found
    }

    /// The dispatcher around a site, or around the site of a function that hands the name on to it.
    pub(super) fn widened(
        &self,
        candidate: &Candidate<'a>,
        candidates: &[Candidate<'a>],
    ) -> Option<Dispatcher<'a>> {
        let inner = self.gather(candidate.function, Some(&candidate.site))?;
        let leads_here = |outer: &&Candidate<'a>| {
            let calls_it = |call: &super::survey::Call<'a>| {
                call.expr.call().is_some_and(|(name, _)| {
                    name == self.program.function(candidate.function).ir.name
                })
            };
            outer.function != candidate.function
                && inner.routes.iter().all(|route| !route.calls.contains(&outer.function))
                && !is_protocol(&outer.site)
                && self.survey(outer.function).calls.iter().any(calls_it)
        };
        let outer = candidates
            .iter()
            .filter(leads_here)
            .filter_map(|outer| self.gather(outer.function, Some(&outer.site)));
        Some(
            outer
                .filter(|outer| {
                    outer.parts.contains(&candidate.function)
                        && outer.routes.iter().any(|route| {
                            inner.routes.iter().any(|own| own.label.name == route.label.name)
                        })
                        && outer.routes.iter().any(|route| {
                            inner.routes.iter().all(|own| own.label.name != route.label.name)
                        })
                })
                .max_by_key(|outer| outer.routes.len())
                .unwrap_or(inner),
        )
    }
}
