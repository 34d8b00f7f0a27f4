//! Which functions dispatch tools, in a program with no annotations to go by.
//!
//! Two in three matches on strings are decoys. A tool dispatcher either takes the names of the
//! catalog, or hands JSON arguments to most of its arms.

use std::collections::HashSet;
use std::rc::Rc;

use super::body::works;
use super::evidence::is_catch_all;
use super::find::without_parts;
use super::survey::{Form, Site};
use super::{Branch, Dispatcher, Finder, Key, Name, Root, rejects};
use crate::ir::{Expr, Kind, Pat};
use crate::program::FunctionId;
use crate::program::{holds_json, is_json};

/// What the branches of one site do.
struct Candidate<'a> {
    function: FunctionId,
    site: Rc<Site<'a>>,
    names: Vec<Name>,
    /// The branches that do any work; those of them that use JSON arguments; those that call a
    /// function of the program which no other branch calls.
    working: usize,
    with_arguments: usize,
    with_own_handler: usize,
}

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
        candidates.retain(|candidate| candidate.working > 0 && !candidate.names.is_empty());
        let mut found = self.registries();
        let registered: HashSet<_> = found
            .iter()
            .flat_map(|registry| &registry.routes)
            .map(|route| route.label.name.clone())
            .collect();
        // A match on the names of a registry's tools only labels or guards them.
        candidates.retain(|candidate| {
            candidate.names.iter().filter(|name| registered.contains(name)).count() * 2
                < candidate.names.len()
        });
        found.extend(self.by_catalog(&candidates));
        if found.is_empty() {
            found = self.by_looks(&candidates);
        }
        without_parts(found)
    }

    /// The fewest dispatchers that take the catalog's names, in each package.
    fn by_catalog(&self, candidates: &[Candidate<'a>]) -> Vec<Dispatcher<'a>> {
        let known = |candidate: &Candidate| {
            candidate.names.iter().filter(|name| self.hints.names.contains(name)).count()
        };
        let mut ranked: Vec<_> = candidates
            .iter()
            .filter(|candidate| known(candidate) > 0 && !is_protocol(&candidate.names))
            .collect();
        ranked.sort_by_key(|candidate| {
            std::cmp::Reverse((
                candidate.with_arguments > 0,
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
            let is_taken = |name: &Name| {
                taken.iter().any(|(other_package, other)| {
                    other == name
                        && (*other_package == package
                            || !has_arguments
                            || candidate.with_own_handler * 2 < candidate.working)
                })
            };
            let new = candidate
                .names
                .iter()
                .filter(|name| self.hints.names.contains(name) && !is_taken(name))
                .count();
            let has_handlers = candidate.with_own_handler * 2 > candidate.working;
            let is_enough = if has_arguments {
                new * 3 >= candidate.names.len() || new >= 3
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

    fn by_looks(&self, candidates: &[Candidate<'a>]) -> Vec<Dispatcher<'a>> {
        let is_plausible = |candidate: &&Candidate<'a>| {
            candidate.site.form != Form::Table
                && !is_protocol(&candidate.names)
                && !is_command_line(&candidate.names)
                && !self.is_on_a_setting(candidate)
                && (candidate.working >= 2
                    || candidate.site.form == Form::Match && is_given(&candidate.site.key))
        };
        let takes_json = |candidate: &&Candidate| {
            candidate.with_arguments * 2 >= candidate.working
                && (candidate.with_own_handler >= 2
                    || candidate.with_arguments > 0
                        && (is_given(&candidate.site.key)
                            || candidate.site.key.steps.last().is_some_and(|field| {
                                matches!(field.as_str(), "name" | "tool" | "verb")
                            }))
                    || self.is_about_tools(candidate.function))
        };
        let has_handlers = |candidate: &&Candidate| {
            candidate.with_own_handler >= 3
                && candidate.with_own_handler * 2 > candidate.working
                && matches!(candidate.site.key.root, Root::Input(_))
                && !self
                    .program
                    .function(candidate.function)
                    .ir
                    .name
                    .split('_')
                    .any(|word| matches!(word, "main" | "cli"))
        };
        let mut chosen: Vec<_> =
            candidates.iter().filter(is_plausible).filter(takes_json).collect();
        if chosen.is_empty() {
            chosen = candidates.iter().filter(is_plausible).filter(has_handlers).collect();
        }
        chosen.sort_by_key(|candidate| {
            std::cmp::Reverse((self.is_about_tools(candidate.function), candidate.working))
        });
        let (mut found, mut covered) = (Vec::<Dispatcher>::new(), HashSet::new());
        for candidate in chosen {
            let is_shadow = found.iter().any(|dispatcher| {
                candidate
                    .names
                    .iter()
                    .filter(|name| dispatcher.routes.iter().any(|route| route.label.name == **name))
                    .count()
                    * 2
                    > candidate.names.len()
            });
            if !covered.contains(&candidate.function) && !is_shadow {
                let Some(dispatcher) =
                    self.widened(candidate, candidates).filter(|found| found.routes.len() > 1)
                else {
                    continue;
                };
                // A match below an arm is on one of that action's parameters.
                let below = self.reachable(
                    dispatcher.routes.iter().flat_map(|route| route.calls.clone()).collect(),
                );
                found.retain(|earlier| {
                    !below.contains(&earlier.function)
                        || earlier.routes.len() > dispatcher.routes.len()
                });
                let is_around_another =
                    found.iter().any(|earlier| below.contains(&earlier.function));
                covered.extend(
                    below.into_iter().chain([dispatcher.function]).chain(dispatcher.parts.clone()),
                );
                found.extend((!is_around_another).then_some(dispatcher));
            }
        }
        found
    }

    /// The dispatcher around a site, or around the site of a function that hands the name on to it.
    fn widened(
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
                && !is_protocol(&outer.names)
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
                            inner.routes.iter().all(|own| own.label.name != route.label.name)
                        })
                })
                .max_by_key(|outer| outer.routes.len())
                .unwrap_or(inner),
        )
    }

    fn reachable(&self, mut functions: Vec<FunctionId>) -> HashSet<FunctionId> {
        let mut reached: HashSet<_> = functions.iter().copied().collect();
        for _ in 0..3 {
            let calls = |&function: &FunctionId| {
                self.survey(function)
                    .calls
                    .iter()
                    .flat_map(|call| self.program.callees(call.expr, function))
                    .collect::<Vec<_>>()
            };
            functions =
                functions.iter().flat_map(calls).filter(|callee| reached.insert(*callee)).collect();
        }
        reached
    }

    /// Whether the variable's name says that it chooses a way of doing one thing.
    fn is_on_a_setting(&self, candidate: &Candidate<'a>) -> bool {
        let (ir, key) = (self.program.function(candidate.function).ir, &candidate.site.key);
        let variable = match key.root {
            Root::Input(index) if let Pat::Bind(local, _) = ir.inputs[index].pattern => {
                Some(&ir.locals[local.0])
            }
            Root::Local(local) => Some(&ir.locals[local.0]),
            _ => None,
        };
        let is_a_setting = |word: &str| {
            matches!(
                word,
                "format"
                    | "fmt"
                    | "output"
                    | "provider"
                    | "ext"
                    | "extension"
                    | "lang"
                    | "language"
                    | "level"
                    | "role"
                    | "mode"
            )
        };
        key.steps.last().or(variable).is_some_and(|name| name.split('_').any(is_a_setting))
    }

    fn is_about_tools(&self, function: FunctionId) -> bool {
        let ir = self.program.function(function).ir;
        ir.name.contains("tool")
            || ir.locals.iter().any(|local| local == "tool" || local == "tool_name")
    }

    fn candidate(&self, function: FunctionId, site: &Rc<Site<'a>>) -> Candidate<'a> {
        let working: Vec<_> = site
            .branches
            .iter()
            .filter(|branch| {
                !is_catch_all(branch)
                    && (site.form == Form::Table || works(branch.body))
                    && !(site.form == Form::If && rejects(branch.body))
            })
            .collect();
        let names: Vec<_> = working
            .iter()
            .flat_map(|branch| self.names(site, branch))
            .map(|naming| naming.label.name)
            .filter(Name::is_exact)
            .collect();
        let mut calls: Vec<_> = working
            .iter()
            .filter(|_| !names.is_empty())
            .map(|branch| self.calls(site, branch))
            .collect();
        let mut seen = HashSet::new();
        calls.retain(|callees| callees.iter().filter(|callee| seen.insert(**callee)).count() > 0);
        let with_arguments = working
            .iter()
            .filter(|branch| !names.is_empty() && self.uses_arguments(site, branch))
            .count();
        Candidate {
            function,
            site: Rc::clone(site),
            names,
            working: working.len(),
            with_arguments,
            with_own_handler: calls.len(),
        }
    }

    fn uses_arguments(&self, site: &Site<'a>, branch: &Branch<'a>) -> bool {
        let (program, function) = (self.program, branch.function);
        let is_arguments = |expr: &'a Expr| {
            let (Kind::Local(local), Some((key, _))) =
                (&expr.kind, Key::of(program, expr, function).or(Some((Key::OTHER, None))))
            else {
                return false;
            };
            let ty = match key.root {
                Root::Input(index) => Some(&program.function(function).ir.inputs[index].ty),
                _ => program.origin(function, *local).ty,
            };
            let name = &program.function(function).ir.locals[local.0];
            let is_named_so = matches!(name.as_str(), "args" | "arguments" | "params" | "input")
                && key.root != Root::Other
                && !ty.is_some_and(|ty| matches!(ty.last(), "[]" | "Vec"));
            let is_typed_so = ty.is_some_and(|ty| {
                is_json(program, ty, program.place(function, ty.at))
                    || name != "self" && holds_json(program, ty, program.place(function, ty.at))
            });
            key != site.key
                && (is_typed_so
                    || is_named_so
                        && ty.is_none_or(|ty| {
                            program.named_type(ty, program.place(function, ty.at)).is_none()
                        }))
        };
        let closure = |expr: &Expr| {
            if let Kind::Local(local) = expr.kind {
                program
                    .origin(function, local)
                    .value
                    .filter(|value| matches!(value.kind, Kind::Closure { .. }))
            } else {
                None
            }
        };
        let has_payload = |&(ty, index): &(crate::program::TypeId, usize)| {
            !program.ty(ty).variants()[index].fields.is_empty()
                && (program.ty(ty).ir.options.has("serde.tag") || self.parser_takes_json(ty))
        };
        site.form == Form::Table
            || branch.variants.iter().any(has_payload)
            || branch.body.any(|expr| {
                is_arguments(expr) || closure(expr).is_some_and(|closure| closure.any(is_arguments))
            })
    }

    fn parser_takes_json(&self, ty: crate::program::TypeId) -> bool {
        self.parser(ty).is_some_and(|parser| {
            parser
                .branches
                .iter()
                .any(|branch| branch.variants.is_empty() && self.uses_arguments(parser, branch))
        })
    }
}

/// The methods of JSON-RPC protocols, whose match lies around a tool dispatcher.
fn is_protocol(names: &[Name]) -> bool {
    names.iter().filter_map(Name::text).any(|name| {
        matches!(name, "tools/call" | "tools/list" | "notifications/initialized" | "resources/list")
    })
}

/// Whether the name is an input of its own, as no parameter's value is.
fn is_given(key: &Key) -> bool {
    matches!(key.root, Root::Input(_)) && key.steps.is_empty()
}

fn is_command_line(names: &[Name]) -> bool {
    names.iter().filter_map(Name::text).any(|name| name.starts_with('-'))
}
