//! Each action with the code that serves it, for the rules about parameters, results and effects.

use std::collections::BTreeMap;

use crate::contracts::{Action, Link, Reads, Wiring};
use crate::frontends::{Dispatcher, Route};
use crate::source::Span;
use crate::verdict::Claim;

pub struct Served<'s, 'a> {
    pub wiring: &'s Wiring<'s, 'a>,
    pub action: &'s Action<'a>,
    /// The dispatcher, or `None` for a `#[tool]`, which has no routes either.
    pub dispatcher: Option<&'s Dispatcher<'a>>,
    routes: Vec<&'s Route<'a>>,
    /// What each route reads, or the function of a `#[tool]`.
    pub reads: Vec<&'s Reads>,
}

/// The actions of each dispatcher, and then the `#[tool]`s.
pub fn by_dispatcher<'s, 'a>(wiring: &'s Wiring<'s, 'a>) -> Vec<Vec<Served<'s, 'a>>> {
    let new = |action: usize, dispatcher| Served {
        wiring,
        action: &wiring.actions.all[action],
        dispatcher,
        routes: Vec::new(),
        reads: Vec::new(),
    };
    let mut groups = Vec::new();
    for ((dispatcher, links), reads) in
        wiring.dispatchers.iter().zip(&wiring.links).zip(&wiring.reads)
    {
        let mut group = BTreeMap::new();
        for ((route, link), reads) in dispatcher.routes.iter().zip(links).zip(reads) {
            // A miswired or unreachable arm is skipped. It has been reported, and comparing its
            // reads would only add noise.
            let (Link::Serves(_) | Link::Unverified(_), None) = (link, &route.unreachable) else {
                continue;
            };
            for &action in link.takes() {
                let served = group.entry(action).or_insert_with(|| new(action, Some(dispatcher)));
                served.routes.push(route);
                served.reads.push(reads);
            }
        }
        groups.push(group.into_values().collect());
    }
    groups.push(
        wiring
            .tools
            .iter()
            .map(|(action, reads)| Served { reads: vec![reads], ..new(*action, None) })
            .collect(),
    );
    groups
}

impl Served<'_, '_> {
    /// The first step in a claim's evidence: the arm, or the function of a `#[tool]`.
    pub fn first_step(&self) -> (Span, String) {
        match self.dispatcher.zip(self.routes.first()) {
            Some((dispatcher, route)) => super::arm_step(self.wiring, dispatcher, route),
            None => (
                self.action.at,
                format!("`{}` is called with the parsed arguments", self.action.name),
            ),
        }
    }

    /// Attaches this action and its dispatcher to a claim, so that their `allow` lists and doubts
    /// apply.
    pub fn about(&self, claim: Claim) -> Claim {
        self.in_dispatcher(claim.action(self.action))
    }

    pub fn in_dispatcher(&self, claim: Claim) -> Claim {
        self.dispatcher
            .into_iter()
            .fold(claim, |claim, dispatcher| claim.dispatcher(self.wiring.program, dispatcher))
    }
}
