//! Which sites dispatch, where there is not even a list of tools to go by.

use std::collections::HashSet;

use super::candidate::Candidate;
use super::evidence::{has_word, is_protocol};
use super::survey::Form;
use super::{Dispatcher, Finder, Key, Name, Root};
use crate::ir::Pat;
use crate::resolve::FunctionId;

impl<'a> Finder<'_, 'a> {
    pub(super) fn by_looks(&self, candidates: &[Candidate<'a>]) -> Vec<Dispatcher<'a>> {
        let is_plausible = |candidate: &&Candidate<'a>| {
            candidate.site.form != Form::Table
                && !is_protocol(&candidate.site)
                && !is_command_line(&candidate.names)
                && candidate.names.iter().any(|name| name.text().is_some())
                && !self.is_on_a_setting(candidate)
                && self.is_named_like_a_dispatch(candidate)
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
                && candidate.has_handlers()
                && matches!(candidate.site.key.root, Root::Input(_))
                && (is_given(&candidate.site.key)
                    || self.has_a_dispatchers_name(candidate.function))
                && !has_word(&self.program.function(candidate.function).ir.name, &["main", "cli"])
        };
        let mut chosen: Vec<_> =
            candidates.iter().filter(is_plausible).filter(takes_json).collect();
        if chosen.is_empty() {
            chosen = candidates.iter().filter(is_plausible).filter(has_handlers).collect();
        }
        // A program that lists tools has a dispatcher for them, and no other is wanted.
        if self.hints.listed_in.len() > 2
            || chosen.iter().any(|candidate| self.is_about_tools(candidate.function))
        {
            chosen.retain(|candidate| self.is_about_tools(candidate.function));
        }
        // An MCP server's tools are where its `tools/call` leads.
        let mut served = Vec::new();
        for server in candidates.iter().filter(|candidate| is_protocol(&candidate.site)) {
            served.extend([server.function].iter().chain(&server.callees));
        }
        if !served.is_empty() {
            let served = self.reachable(served);
            chosen.retain(|candidate| {
                served.contains(&candidate.function) || self.is_about_tools(candidate.function)
            });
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

    /// The name of the field or variable that is matched on.
    fn subject<'c>(&'c self, candidate: &'c Candidate<'a>) -> Option<&'c String> {
        let (ir, key) = (self.program.function(candidate.function).ir, &candidate.site.key);
        let variable = match key.root {
            Root::Input(index) if let Pat::Bind(local, _) = ir.inputs[index].pattern => {
                Some(&ir.locals[local.0])
            }
            Root::Local(local) => Some(&ir.locals[local.0]),
            _ => None,
        };
        key.steps.last().or(variable)
    }

    fn has_a_dispatchers_name(&self, function: FunctionId) -> bool {
        const VERBS: &[&str] =
            &["dispatch", "handle", "execute", "exec", "call", "invoke", "route", "serve"];
        has_word(&self.program.function(function).ir.name, VERBS)
    }

    /// A parser or a renderer matches on many names too, but speaks of nodes, kinds and events.
    fn is_named_like_a_dispatch(&self, candidate: &Candidate<'a>) -> bool {
        const NOUNS: &[&str] = &[
            "tool", "action", "command", "cmd", "verb", "method", "op", "request", "req",
            "message", "msg", "call", "order",
        ];
        let is_asked = match candidate.site.form {
            Form::Enum(ty) => {
                let name = self.program.ty(ty).ir.name.to_lowercase();
                NOUNS.iter().any(|noun| name.ends_with(noun))
                    && !self.only_describes(candidate.function)
            }
            _ => {
                self.has_a_dispatchers_name(candidate.function)
                    || self.subject(candidate).is_some_and(|subject| has_word(subject, NOUNS))
            }
        };
        is_asked || self.is_about_tools(candidate.function)
    }

    /// Whether the variable's name says that it chooses a way of doing one thing.
    fn is_on_a_setting(&self, candidate: &Candidate<'a>) -> bool {
        const SETTINGS: &[&str] = &[
            "format",
            "fmt",
            "output",
            "provider",
            "ext",
            "extension",
            "lang",
            "language",
            "level",
            "role",
            "mode",
        ];
        self.subject(candidate).is_some_and(|name| has_word(name, SETTINGS))
    }

    fn is_about_tools(&self, function: FunctionId) -> bool {
        let ir = self.program.function(function).ir;
        ir.name.contains("tool")
            || ir.locals.iter().any(|local| local == "tool" || local == "tool_name")
    }
}

/// Whether the name is an input of its own, as no parameter's value is.
fn is_given(key: &Key) -> bool {
    matches!(key.root, Root::Input(_)) && key.steps.is_empty()
}

fn is_command_line(names: &[Name]) -> bool {
    names.iter().filter_map(Name::text).any(|name| name.starts_with('-'))
}
