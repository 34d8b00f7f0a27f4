//! Chooses the fewest dispatchers that between them take the names of a hand-written list.

use std::collections::{HashMap, HashSet};

use super::candidate::Candidate;
use crate::frontends::protocol::CallPaths;
use crate::frontends::site::Form;
use crate::frontends::{Dispatcher, Finder, Name};
use crate::guess::rivals::{Evidence, Gain, Gives};
use crate::guess::{self, Guess};
use crate::resolve::FunctionId;

/// A candidate that takes some listed names.
struct Contender<'c, 'a> {
    candidate: &'c Candidate<'a>,
    evidence: Evidence,
    uses_arguments: bool,
}

/// What the dispatchers that have been chosen so far take.
#[derive(Default)]
struct Taken {
    /// The functions that take each name.
    names: HashMap<Name, Vec<FunctionId>>,
    /// The names of registries, which serve every package.
    registered: HashSet<Name>,
    functions: HashSet<FunctionId>,
    /// What the function of the first chosen dispatcher returns.
    gives: Option<Gives>,
}

impl Taken {
    fn add(&mut self, dispatcher: &Dispatcher) {
        self.functions.extend(dispatcher.functions());
        self.registered.extend(dispatcher.names().filter(|_| dispatcher.is_registry).cloned());
        for route in &dispatcher.routes {
            self.names.entry(route.label.name.clone()).or_default().push(route.branch.function);
        }
    }
}

impl<'a> Finder<'_, 'a> {
    pub(super) fn by_list(
        &self,
        candidates: &[Candidate<'a>],
        registries: &[Dispatcher<'a>],
        paths: &CallPaths,
    ) -> Vec<Dispatcher<'a>> {
        let mut taken =
            Taken { gives: registries.first().map(|_| Gives::Reply), ..Taken::default() };
        registries.iter().for_each(|registry| taken.add(registry));
        let (mut chosen, mut passed_over) = (Vec::new(), Vec::new());
        for contender in self.ranked(candidates, paths) {
            let function = contender.candidate.site.function;
            if taken.functions.contains(&function) {
                continue;
            } else if !self.adds_enough(&contender, &taken) {
                passed_over.push(contender);
            } else if let Some(dispatcher) = self.widest(contender.candidate) {
                taken.add(&dispatcher);
                taken.gives.get_or_insert(contender.evidence.gives);
                chosen.push((contender, dispatcher));
            }
        }
        passed_over.retain(|rival| !taken.functions.contains(&rival.candidate.site.function));
        let rivals = best_by_name(&passed_over);
        let explained = chosen.into_iter().map(|(contender, mut dispatcher)| {
            self.explain(&mut dispatcher, &contender, self.rival(&contender, &rivals));
            dispatcher
        });
        explained.collect()
    }

    fn ranked<'c>(
        &self,
        candidates: &'c [Candidate<'a>],
        paths: &CallPaths,
    ) -> Vec<Contender<'c, 'a>> {
        let listed = candidates.iter().filter(|own| self.fit(&own.site).has_described_name);
        let contenders = listed.map(|candidate| {
            let evidence = self.evidence(candidate, paths);
            Contender {
                uses_arguments: evidence.reads_its_keys() || self.with_arguments(candidate) > 0,
                candidate,
                evidence,
            }
        });
        let mut contenders: Vec<_> = contenders.filter(|own| own.evidence.listed > 0).collect();
        contenders.sort_by(|a, b| b.evidence.points().total_cmp(&a.evidence.points()));
        contenders
    }

    fn adds_enough(&self, contender: &Contender<'_, 'a>, taken: &Taken) -> bool {
        let Contender { candidate, evidence, uses_arguments } = contender;
        let may_be_a_server = *uses_arguments
            && candidate.has_handlers()
            && (evidence.reads_its_keys() || evidence.described_keys == 0);
        let is_new = |name: &&Name| {
            !taken.names.contains_key(name)
                || may_be_a_server && self.is_a_second_server(candidate.site.function, name, taken)
        };
        // Tools without parameters may be answered in their arms, with no handler to call.
        let answers_calls =
            taken.gives.is_none() && evidence.is_called && evidence.gives == Gives::Reply;
        let gain = Gain {
            names: candidate.names().count(),
            new: candidate
                .names()
                .filter(|name| self.hints.names.contains(name))
                .filter(is_new)
                .count(),
            described: self.hints.names.len(),
            is_first: taken.gives.is_none(),
            uses_arguments: *uses_arguments,
            has_handlers: candidate.has_handlers() || answers_calls,
        };
        gain.is_enough()
            && match taken.gives {
                Some(first) => evidence.may_serve_beside(first),
                None => *uses_arguments || candidate.site.form != Form::If,
            }
    }

    /// Whether a function serves a name that is already taken as a second server, because it has a
    /// package or a list of its own.
    fn is_a_second_server(&self, function: FunctionId, name: &Name, taken: &Taken) -> bool {
        let (program, takers) = (self.program, &taken.names[name]);
        let here = program.function(function);
        let shares =
            |is_shared: &dyn Fn(FunctionId) -> bool| takers.iter().any(|&id| is_shared(id));
        let is_in_file = |id| program.function(id).ir.at.file == here.ir.at.file;
        let is_in_module = |id| program.function(id).is_beside(here);
        let entries = self.hints.entries.get(name).map_or(&[][..], Vec::as_slice);
        let has_own_package = !taken.registered.contains(name)
            && !shares(&|id| {
                self.program.package_index(id) == self.program.package_index(function)
            });
        has_own_package
            || entries.iter().any(|&id| is_in_file(id)) && !shares(&is_in_file)
            || entries.len() > 1
                && entries.iter().any(|&id| is_in_module(id))
                && !shares(&is_in_module)
    }

    /// The best match that was passed over, if it takes most of the same names.
    fn rival<'r, 'c>(
        &self,
        chosen: &Contender<'_, 'a>,
        rivals: &HashMap<&Name, &'r Contender<'c, 'a>>,
    ) -> Option<&'r Contender<'c, 'a>> {
        let place = |own: &Contender| self.program.function(own.candidate.site.function).ir.at;
        let others = chosen.candidate.names().filter_map(|name| rivals.get(name).copied());
        // A module that is in both a library and a binary is loaded twice, and its copy is no
        // rival.
        let others: Vec<_> = others.filter(|rival| place(rival) != place(chosen)).collect();
        let best = others.iter().max_by(|a, b| a.evidence.points().total_cmp(&b.evidence.points()));
        best.copied().filter(|_| guess::is_most(others.len(), chosen.evidence.listed))
    }

    fn explain(
        &self,
        dispatcher: &mut Dispatcher<'a>,
        chosen: &Contender,
        rival: Option<&Contender>,
    ) {
        let evidence = &chosen.evidence;
        self.add_shared_names(dispatcher);
        if chosen.candidate.site.is_table() {
            dispatcher
                .reasons
                .push("It fills a table with those names and their handlers.".to_owned());
        }
        if evidence.read_keys > 0 {
            let (read, all) = (evidence.read_keys, evidence.described_keys);
            dispatcher
                .reasons
                .push(format!("At a glance, its code spells {read} of their {all} parameters."));
        }
        dispatcher.guess = dispatcher.guess.take().or(evidence.doubt());
        let Some(rival) = rival else { return };
        let other = self.name_of(rival.candidate.site.function);
        if evidence.cannot_be_told_from(&rival.evidence) {
            dispatcher.guess = Some(Guess::new(format!(
                "`{other}` matches on the same names, and is as likely to run the tools"
            )));
        } else {
            dispatcher.reasons.push(format!(
                "`{other}` matches on the same names, but is less likely to run the tools."
            ));
        }
    }
}

/// For each name, the first of the contenders that takes it.
fn best_by_name<'r, 'c, 'a>(
    ranked: &'r [Contender<'c, 'a>],
) -> HashMap<&'r Name, &'r Contender<'c, 'a>> {
    let worst_first = ranked.iter().rev();
    worst_first.flat_map(|own| own.candidate.names().map(move |name| (name, own))).collect()
}
