//! The rules about parameters. Each is given one action at a time, with what its routes read.

pub mod param_required;
pub mod param_type;
pub mod param_values;
pub mod undeclared_param;
pub mod unread_param;

use std::collections::{BTreeMap, HashSet};

use crate::contracts::{Action, DeclaredParam, Link, Read, Reads, Wiring};
use crate::frontends::{Dispatcher, Route};
use crate::source::Span;
use crate::verdict::{Claim, Verdict};

/// An action, and each of its routes in one dispatcher.
pub struct Subject<'s, 'a> {
    wiring: &'s Wiring<'s, 'a>,
    dispatcher: &'s Dispatcher<'a>,
    action: &'s Action<'a>,
    routes: Vec<(&'s Route<'a>, &'s Reads)>,
}

/// The keys that concern a whole dispatcher.
pub struct Shared<'s> {
    /// Those that no action has to declare.
    exempt: HashSet<String>,
    /// Those that any of its actions declares.
    declared: HashSet<&'s str>,
}

pub fn check(wiring: &Wiring, verdict: &mut Verdict) {
    for (index, dispatcher) in wiring.dispatchers.iter().enumerate() {
        let subjects = subjects(wiring, index);
        let declared = subjects
            .iter()
            .flat_map(|subject| &subject.action.declared.params)
            .flat_map(DeclaredParam::names);
        let mut shared = Shared {
            exempt: wiring.envelope(dispatcher),
            declared: declared.map(String::as_str).collect(),
        };
        let mut claims = undeclared_param::check_common(&subjects, &mut shared);
        for subject in &subjects {
            let mut own = undeclared_param::check(subject, &shared);
            own.extend(unread_param::check(subject, verdict));
            for param in &subject.action.declared.params {
                let reads: Vec<_> = subject.reads_of(param).collect();
                let checks = [param_type::check, param_values::check, param_required::check];
                let found = checks.into_iter().filter_map(|check| check(subject, param, &reads));
                own.extend(found.map(|claim| {
                    subject.about(claim, reads[0]).param(&param.name).allow(&param.allow)
                }));
            }
            claims.extend(own.into_iter().map(|claim| claim.action(subject.action)));
        }
        verdict
            .extend(claims.into_iter().map(|claim| claim.dispatcher(wiring.program, dispatcher)));
    }
}

fn subjects<'s, 'a>(wiring: &'s Wiring<'s, 'a>, index: usize) -> Vec<Subject<'s, 'a>> {
    let dispatcher = &wiring.dispatchers[index];
    let mut routes: BTreeMap<usize, Vec<_>> = BTreeMap::new();
    for ((route, link), reads) in
        dispatcher.routes.iter().zip(&wiring.links[index]).zip(&wiring.reads[index])
    {
        // A miswired or unreachable arm has been reported, and what it reads says nothing more.
        if let (Link::Serves(_) | Link::Unverified(_), None) = (link, &route.unreachable) {
            link.takes()
                .iter()
                .for_each(|&action| routes.entry(action).or_default().push((route, reads)));
        }
    }
    let subject = |(action, routes): (usize, _)| Subject {
        wiring,
        dispatcher,
        action: &wiring.actions.all[action],
        routes,
    };
    routes.into_iter().map(subject).collect()
}

impl<'s> Subject<'s, '_> {
    fn reads(&self) -> impl Iterator<Item = &'s Reads> + Clone {
        self.routes.iter().map(|&(_, reads)| reads)
    }

    fn reads_of(&self, param: &DeclaredParam) -> impl Iterator<Item = &'s Read> {
        self.reads().flat_map(|reads| param.names().filter_map(|name| reads.get(name)))
    }

    /// A model sends the advertised name, so to read an alias alone is not enough.
    fn unread(&self) -> impl Iterator<Item = &'s DeclaredParam> {
        let params = self.action.declared.params.iter();
        params.filter(|param| {
            self.reads().all(|reads| reads.get(&param.name).is_none_or(|read| read.is_ignored))
        })
    }

    fn arm_step(&self) -> (Span, String) {
        super::arm_step(self.wiring, self.dispatcher, self.routes[0].0)
    }

    /// Gives a claim the steps from the arm to the read.
    fn about(&self, claim: Claim, read: &Read) -> Claim {
        claim.steps([self.arm_step()]).steps(read.steps.iter().cloned())
    }
}
