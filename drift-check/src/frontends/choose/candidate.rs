//! Summarises each site as a candidate, for the search for dispatchers.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use crate::frontends::outcome::works;
use crate::frontends::protocol::CallPaths;
use crate::frontends::site::{Form, Site};
use crate::frontends::{Branch, Finder, Name, diverges};
use crate::guess::{
    self,
    rivals::{Evidence, Gives},
};
use crate::ir::{Expr, Kind};
use crate::resolve::FunctionId;

/// One site, or all the `if`s of a function that test one key.
pub struct Candidate<'a> {
    /// The site to assemble a dispatcher around.
    pub site: Rc<Site<'a>>,
    /// The branches that do some work for a name.
    arms: Vec<Arm<'a>>,
    pub callees: HashSet<FunctionId>,
    /// How many arms call a function of the program that no earlier arm calls.
    pub with_own_handler: usize,
}

struct Arm<'a> {
    site: Rc<Site<'a>>,
    index: usize,
    names: Vec<Name>,
}

impl<'a> Arm<'a> {
    fn branch(&self) -> &Branch<'a> {
        &self.site.branches[self.index]
    }
}

impl Candidate<'_> {
    pub fn names(&self) -> impl Iterator<Item = &Name> {
        self.arms.iter().flat_map(|arm| &arm.names)
    }

    pub fn working(&self) -> usize {
        self.arms.len()
    }

    pub fn has_handlers(&self) -> bool {
        guess::is_most(self.with_own_handler, self.working())
    }
}

impl<'a> Finder<'_, 'a> {
    pub(super) fn candidates(&self) -> Vec<Candidate<'a>> {
        let mut candidates = Vec::new();
        for function in self.checked_functions().filter(|&id| !self.only_inspects(id)) {
            let survey = self.survey(function);
            let (mut groups, mut ifs) = (Vec::<Vec<Arm>>::new(), HashMap::new());
            for site in &survey.sites {
                let own = groups.len();
                let group =
                    if site.form == Form::If { *ifs.entry(&site.key).or_insert(own) } else { own };
                groups.resize_with(own.max(group + 1), Vec::new);
                groups[group].extend(self.working_arms(site));
            }
            candidates.extend(groups.into_iter().filter_map(|arms| self.candidate(arms)));
        }
        candidates
    }

    fn working_arms(&self, site: &Rc<Site<'a>>) -> Vec<Arm<'a>> {
        let mut arms = Vec::new();
        for (index, branch) in site.branches.iter().enumerate() {
            if !site.is_table() && !works(branch.body) {
                continue;
            }
            let names = self.names(site, branch).into_iter().map(|naming| naming.label.name);
            let names: Vec<_> = names.filter(Name::is_exact).collect();
            let is_a_guard =
                || site.form == Form::If && diverges(branch.body) && self.refuses(branch);
            if !names.is_empty() && !is_a_guard() {
                arms.push(Arm { site: Rc::clone(site), index, names });
            }
        }
        arms
    }

    fn candidate(&self, arms: Vec<Arm<'a>>) -> Option<Candidate<'a>> {
        let site = Rc::clone(&arms.iter().rev().max_by_key(|arm| self.fit(&arm.site).score)?.site);
        let (mut callees, mut with_own_handler) = (HashSet::new(), 0);
        for arm in &arms {
            let before = callees.len();
            callees.extend(self.calls(&arm.site, arm.branch()).iter());
            with_own_handler += usize::from(callees.len() > before);
        }
        Some(Candidate { site, arms, callees, with_own_handler })
    }

    /// How many of the candidate's arms use arguments.
    pub(super) fn with_arguments(&self, candidate: &Candidate<'a>) -> usize {
        candidate.arms.iter().filter(|arm| self.uses_arguments(&arm.site, arm.branch())).count()
    }

    pub(super) fn evidence(&self, candidate: &Candidate<'a>, paths: &CallPaths) -> Evidence {
        let site = &candidate.site;
        let mut evidence = Evidence {
            gives: if site.is_table() { Gives::Reply } else { self.gives(site.function) },
            has_effects: self.has_effects(site.function) || site.is_table(),
            refuses_other_names: site.is_table() || site.catch_alls().any(|arm| self.refuses(arm)),
            is_called: paths.depth(site.function).is_some() || site.is_table() && !paths.is_empty(),
            is_beside_tools_call: site.is_protocol
                && site.branches.iter().any(|arm| self.takes_calls(site, arm)),
            is_inert: !site.is_table()
                && candidate.arms.iter().all(|arm| !arm.branch().body.any(is_a_call)),
            ..Evidence::default()
        };
        let mut callers = HashMap::<_, usize>::new();
        let calls: Vec<_> = candidate.arms.iter().map(|arm| self.possible_handlers(arm)).collect();
        calls.iter().flatten().for_each(|callee| *callers.entry(callee).or_default() += 1);
        for (arm, calls) in candidate.arms.iter().zip(&calls) {
            let listed: Vec<_> =
                arm.names.iter().filter(|name| self.hints.names.contains(name)).collect();
            // An arm counts as unlisted only if none of its names is listed, since the other names
            // of an or-pattern are aliases.
            evidence.unlisted += usize::from(listed.is_empty());
            let uses_arguments = !listed.is_empty() && self.uses_arguments(&arm.site, arm.branch());
            for name in listed {
                let (read, described) = self.described_keys(&arm.site, arm.branch(), name);
                evidence.listed += 1;
                evidence.read_keys += read;
                evidence.described_keys += described;
                evidence.with_arguments += usize::from(uses_arguments && described > 0);
                evidence.with_own_call += usize::from(calls.iter().any(|own| callers[own] == 1));
            }
        }
        evidence.is_partial = evidence.listed < self.hints.names.len();
        evidence
    }

    /// What an arm calls, leaving out constructors and the methods of plain values.
    fn possible_handlers(&self, arm: &Arm<'a>) -> HashSet<Callee<'a>> {
        let mut callees: HashSet<_> =
            self.calls(&arm.site, arm.branch()).iter().copied().map(Callee::Ours).collect();
        arm.branch().body.walk(&mut |expr| {
            let is_given_a_value = |arguments: &[Expr]| {
                arguments
                    .iter()
                    .skip(1)
                    .any(|own| matches!(own.kind, Kind::Local(_) | Kind::Field(..)))
            };
            let name = match (&expr.kind, expr.call()) {
                (Kind::Call { .. }, Some((name, _))) if name.starts_with(char::is_lowercase) => {
                    name
                }
                (Kind::Method { .. }, Some((name, arguments))) if is_given_a_value(arguments) => {
                    name
                }
                _ => return,
            };
            callees.insert(Callee::Spelled(name));
        });
        callees
    }
}

/// Whether an expression is a call, other than of a constructor such as `Some`.
fn is_a_call(expr: &Expr) -> bool {
    expr.call().is_some_and(|(name, _)| !name.starts_with(char::is_uppercase))
}

#[derive(PartialEq, Eq, Hash)]
enum Callee<'a> {
    Ours(FunctionId),
    Spelled(&'a str),
}
