//! Coverage: how much was compared to a definite answer, and how much was not.

use std::collections::{HashMap, HashSet};

use serde::Serialize;

use super::Claim;
use crate::contracts::{Holder, Link, Wiring};
use crate::frontends::Name;
use crate::source::Span;

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Coverage {
    /// The described actions, and the arms that have no description.
    pub names: Tally,
    /// The described parameters.
    pub params: Tally,
    /// The actions that describe their result.
    pub results: Tally,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Tally {
    pub proven: usize,
    pub unproven: usize,
}

impl Tally {
    fn add(&mut self, is_proven: bool) {
        *(if is_proven { &mut self.proven } else { &mut self.unproven }) += 1;
    }
}

/// Identifies an action or an arm by where it is written, so that a module that two crates declare
/// counts once.
type Place = (Span, Name);

/// Whether each name, parameter and result is proven. One comparison without an answer leaves it
/// unproven.
#[derive(Default)]
pub(super) struct Record {
    names: HashMap<Place, bool>,
    params: HashMap<(Place, String), bool>,
    results: HashMap<Place, bool>,
    /// The actions that a guessed dispatcher or route serves.
    guessed: HashSet<Place>,
}

impl Record {
    /// Starts with the names that need no rule: those that an arm takes, or that need no arm.
    pub fn new(wiring: &Wiring) -> Record {
        let mut record = Record::default();
        for (dispatcher, route, link) in wiring.routes() {
            let is_guess = dispatcher.guess.is_some() || route.guess.is_some();
            let actions = link.takes().iter().map(|&action| &wiring.actions.all[action]);
            for action in actions.filter(|action| action.is_checked) {
                let is_compared = !matches!(link, Link::Unverified(_));
                record.name(action.at, &action.name, is_compared && !is_guess);
                record.guessed.extend(is_guess.then(|| (action.at, action.name.clone())));
            }
        }
        // The macro makes a `#[tool]`'s description and its dispatch from one signature.
        for tool in wiring.actions.checked().filter(|action| action.holder == Holder::Tool) {
            record.name(tool.at, &tool.name, true);
            record.result(tool.at, &tool.name, true);
        }
        record
    }

    pub fn name(&mut self, at: Span, name: &Name, is_proven: bool) {
        *self.names.entry((at, name.clone())).or_insert(true) &= is_proven;
    }

    pub fn param(&mut self, at: Span, action: &Name, param: &str, is_proven: bool) {
        *self.params.entry(((at, action.clone()), param.to_owned())).or_insert(true) &= is_proven;
    }

    pub fn result(&mut self, at: Span, action: &Name, is_proven: bool) {
        *self.results.entry((at, action.clone())).or_insert(true) &= is_proven;
    }

    pub fn claim(&mut self, claim: &Claim) {
        let (subject, is_proven) = (&claim.subject, claim.doubt.is_none());
        if let Some((at, name)) = &subject.settles {
            self.name(*at, name, is_proven);
        }
        if let (Some(at), Some(name), Some(param), false) =
            (subject.action, &subject.name, &claim.statement.param, is_proven)
        {
            self.param(at, name, param, false);
        }
    }

    pub fn has_proven_a_name(&self) -> bool {
        self.names.values().any(|&is_proven| is_proven)
    }

    /// Adds up the records. Whatever is described and has no record is unproven.
    pub fn coverage(mut self, wiring: &Wiring) -> Coverage {
        let mut coverage = Coverage::default();
        for action in wiring.actions.checked() {
            let place = (action.at, action.name.clone());
            let is_sure = !self.guessed.contains(&place);
            for param in &action.declared.params {
                let record = self.params.get(&(place.clone(), param.name.clone()));
                coverage.params.add(is_sure && record == Some(&true));
            }
            if action.declared.result.is_some() {
                coverage.results.add(is_sure && self.results.get(&place) == Some(&true));
            }
            self.names.entry(place).or_insert(false);
        }
        self.names.into_values().for_each(|is_proven| coverage.names.add(is_proven));
        coverage
    }
}
