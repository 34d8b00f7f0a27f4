//! Handles rival entries: where several could be the one that an arm serves, a claim is proven only
//! if it holds for each.

use std::collections::{HashMap, HashSet};

use crewmaster_syntax::Rule;

use super::{Claim, Doubt};
use crate::contracts::{Holder, Wiring};
use crate::frontends::Name;
use crate::resolve::FunctionId;
use crate::source::Span;

#[derive(Default)]
pub(super) struct Rivals {
    /// For a dispatcher and a name with rivals: the arm, and the number of entries.
    contested: HashMap<(FunctionId, Name), (Span, usize)>,
    held: Vec<(Point, Claim)>,
    /// The entries that each point has been made about.
    support: HashMap<Point, HashSet<Span>>,
}

/// What a claim says, apart from the entry that it is about.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Point {
    route: (FunctionId, Name),
    rule: Rule,
    is_mild: bool,
    param: Option<String>,
}

impl Rivals {
    pub fn new(wiring: &Wiring) -> Rivals {
        let mut rivals = Rivals::default();
        for (dispatcher, route, link) in wiring.routes() {
            let actions = link.takes().iter().map(|&action| &wiring.actions.all[action]);
            let entries: Vec<_> = actions.filter(|action| action.holder == Holder::List).collect();
            let places: HashSet<_> = entries.iter().map(|entry| entry.at).collect();
            if places.len() > 1 {
                let key = (dispatcher.function, entries[0].name.clone());
                rivals.contested.entry(key).or_insert((route.label.at, places.len()));
            }
        }
        rivals
    }

    /// Holds back a claim about one of several rivals until all claims are in. Any other claim is
    /// returned.
    pub fn hold_back(&mut self, claim: Claim) -> Option<Claim> {
        let Some((point, entry)) = self.point_of(&claim) else { return Some(claim) };
        self.support.entry(point.clone()).or_default().insert(entry);
        self.held.push((point, claim));
        None
    }

    /// The claims that were held back, each doubted unless the same was claimed about every rival.
    pub fn release(self) -> impl Iterator<Item = Claim> {
        let Rivals { contested, held, support } = self;
        held.into_iter().map(move |(point, claim)| {
            let (arm, entries) = contested[&point.route];
            let doubt = (support[&point].len() < entries).then(|| {
                let why = format!("{entries} entries have that name, and not all fit the code");
                let remedy = "make the entries agree, or pass the served list with `--catalog`";
                Doubt::new(arm, why, remedy)
                    .asking(format!("which entry describes `{}`", point.route.1))
            });
            claim.doubt(doubt)
        })
    }

    fn point_of(&self, claim: &Claim) -> Option<(Point, Span)> {
        let entry = claim.subject.action.filter(|_| claim.doubt.is_none())?;
        let route = (claim.subject.dispatcher?, claim.subject.name.clone()?);
        self.contested.get(&route)?;
        let (rule, param) = (claim.definition.rule, claim.statement.param.clone());
        Some((Point { route, rule, is_mild: claim.is_mild, param }, entry))
    }
}
