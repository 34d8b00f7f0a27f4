//! From the sites of a dispatcher to its routes, in the order in which a name meets them.

use super::body::is_stub;
use super::conditions::Reader;
use super::enums::Naming;
use super::evidence::is_catch_all;
use super::reach::Reached;
use super::survey::{Form, Site};
use super::{Branch, Case, Finder, Name, Route, Unreachable, diverges, rejects, tables};
use crate::ir::Kind;
use crate::resolve::FunctionId;
use std::cell::LazyCell;
use std::rc::Rc;

impl<'a> Finder<'_, 'a> {
    pub(super) fn ordered_routes(
        &self,
        reached: &[Reached<'a>],
        accepted: &[usize],
        root: FunctionId,
    ) -> Vec<Route<'a>> {
        let features = &self.program.package_of(root).features;
        let mut routes: Vec<(usize, Route<'a>)> = Vec::new();
        for &index in accepted {
            let Reached { site, view } = &reached[index];
            let around = || {
                view.inside
                    .iter()
                    .filter(|(site, _)| accepted.contains(site))
                    .map(|&(site, branch)| &reached[site].site.branches[branch])
            };
            let delegating: Vec<_> = around().filter(|branch| !is_catch_all(branch)).collect();
            for mut route in self.routes(&reached[index]) {
                let name = &route.label.name;
                let is_same_key =
                    view.inside.iter().any(|&(site, _)| reached[site].view.key == view.key);
                let is_handed_over = |branch: &&Branch| {
                    branch
                        .labels
                        .iter()
                        .any(|label| label.name.covers(name) || label.name == Name::Unreadable)
                };
                if is_stub(route.branch.body)
                    && routes.iter().any(|(_, earlier)| earlier.label.name.covers(name))
                    || is_same_key && !delegating.iter().all(is_handed_over)
                {
                    continue;
                }
                // The inner arm stands in for the one that handed its name over.
                routes.retain(|(_, outer)| {
                    !delegating.iter().any(|branch| branch.at == outer.branch.at)
                        || outer.label.name.is_exact() && outer.label.name != *name
                        || self.is_annotated(outer)
                });
                let takes_first = |(earlier_site, earlier): &&(usize, Route)| {
                    let earlier_view = &reached[*earlier_site].view;
                    let runs_first = *earlier_site == index && earlier.branch.at != route.branch.at
                        || *earlier_site != index
                            && !earlier_view.is_conditional
                            && delegating.is_empty()
                            && (diverges(earlier.branch.body) || around().next().is_some());
                    runs_first
                        && !earlier.branch.is_guarded
                        // An entry that is made under a condition may replace an earlier one.
                        && !(route.is_entry && route.branch.is_guarded)
                        && earlier.label.name.covers(name)
                        && earlier
                            .label
                            .qualifiers
                            .iter()
                            .all(|qualifier| route.label.qualifiers.contains(qualifier))
                        && route.cfg.implies(&earlier.cfg, features)
                        && self.is_only_way(earlier.branch.function, route.branch.function)
                };
                let takes_all = |branch: &&Branch| {
                    branch
                        .arm
                        .is_some_and(|arm| arm.pattern.is_irrefutable() && arm.guard.is_none())
                        && route.cfg.implies(&branch.cfg, features)
                };
                let catch_all = site
                    .branches
                    .iter()
                    .take_while(|branch| branch.at != route.branch.at)
                    .find(takes_all)
                    .map(|branch| branch.at);
                let taken_by = routes
                    .iter()
                    .find(takes_first)
                    .map(|(_, earlier)| earlier.label.at)
                    .or(catch_all);
                let folded = view
                    .case
                    .filter(|case| name.text().is_some_and(|text| case.apply(text) != text));
                route.unreachable =
                    taken_by.map(Unreachable::TakenBy).or(folded.map(Unreachable::Folded));
                routes.push((index, route));
            }
            // A name that is handed over to a match which refuses it is not dispatched.
            if site.branches.iter().any(|branch| {
                is_catch_all(branch) && (rejects(branch.body) || is_stub(branch.body))
            }) && view.order.len() > 1
            {
                routes.retain(|(_, outer)| {
                    !delegating.iter().any(|branch| branch.at == outer.branch.at)
                        || self.is_annotated(outer)
                });
            }
        }
        let respelled = |(index, mut route): (usize, Route<'a>)| {
            let described =
                reached[index].view.case.and_then(|case| self.unfolded(&route.label.name, case));
            route.label.name = described.unwrap_or(route.label.name);
            route
        };
        routes.into_iter().map(respelled).collect()
    }

    /// Whether every call of `inner` comes through `outer`, or through the one caller that they share.
    fn is_only_way(&self, outer: FunctionId, mut inner: FunctionId) -> bool {
        let outer_callers = LazyCell::new(|| self.program.callers(&[outer]));
        let mut seen = vec![outer];
        while !seen.contains(&inner) {
            seen.push(inner);
            match self.program.callers(&[inner])[..] {
                [] => break,
                [caller] if outer_callers.contains(&caller) => break,
                [caller] => inner = caller,
                _ => return false,
            }
        }
        true
    }

    /// The described name that becomes this one when its case is folded.
    fn unfolded(&self, name: &Name, case: Case) -> Option<Name> {
        let text = name.text().filter(|_| !self.hints.names.contains(name))?;
        let folds_to_it = |own: &&Name| own.text().is_some_and(|own| case.apply(own) == text);
        self.hints.names.iter().filter(folds_to_it).min().cloned()
    }

    pub(super) fn routes(&self, Reached { site, view }: &Reached<'a>) -> Vec<Route<'a>> {
        let mut routes = Vec::new();
        for branch in &site.branches {
            let calls = self.calls(site, branch);
            for Naming { mut label, parser, derived } in self.names(site, branch) {
                label.qualifiers.extend(view.qualifiers.iter().cloned());
                if let Name::Text(name) = &mut label.name {
                    name.insert_str(0, &view.prefix);
                }
                let cfg = parser
                    .iter()
                    .fold(view.cfg.and(&branch.cfg), |cfg, parser| cfg.and(&parser.cfg));
                let is_entry = site.form == Form::Table;
                routes.push(Route {
                    label,
                    branch: branch.clone(),
                    parser,
                    derived,
                    calls: calls.clone(),
                    is_entry,
                    cfg,
                    unreachable: None,
                    intake: super::Intake::Inferred,
                    guess: None,
                });
            }
        }
        // A name that the parser serves itself, or whose variant is left to a working catch-all.
        if let Form::Enum(ty) = site.form
            && let Some(parser) = self.parser(ty)
        {
            let takes_the_rest = site.branches.iter().any(|branch| {
                is_catch_all(branch) && !rejects(branch.body) && !is_stub(branch.body)
            });
            let is_served = |route: &Route<'a>| {
                self.built_variant(&route.branch)
                    .map_or(!rejects(route.branch.body), |_| takes_the_rest)
            };
            let mut rest = self.routes(&Reached { site: Rc::clone(parser), view: view.clone() });
            rest.retain(|route| {
                is_served(route) && routes.iter().all(|known| known.label.at != route.label.at)
            });
            routes.extend(rest);
        }
        routes
    }

    /// Whether its arm has an annotation that is not merely for another name of the or-pattern.
    fn is_annotated(&self, route: &Route<'a>) -> bool {
        let annotations = || route.arms().flat_map(|arm| &arm.annotations);
        let described: Vec<_> = annotations()
            .flat_map(|annotation| [&annotation.name].into_iter().chain(&annotation.aliases))
            .filter_map(|name| Name::of(self.program, name, route.branch.function))
            .collect();
        let is_described = |name: &Name| described.iter().any(|own| name.covers(own));
        annotations().next().is_some()
            && (is_described(&route.label.name)
                || !route.branch.labels.iter().any(|label| is_described(&label.name)))
    }

    pub(super) fn names(&self, site: &Site<'a>, branch: &Branch<'a>) -> Vec<Naming<'a>> {
        match site.form {
            Form::Enum(ty) => self.namings(ty, branch),
            _ => branch
                .labels
                .iter()
                .map(|label| Naming { label: label.clone(), parser: None, derived: None })
                .collect(),
        }
    }

    pub(super) fn calls(&self, site: &Site<'a>, branch: &Branch<'a>) -> Vec<FunctionId> {
        let reader = Reader { program: self.program, function: branch.function };
        let mut calls = if site.form == Form::Table {
            tables::handlers(reader, branch.body)
        } else {
            Vec::new()
        };
        branch.body.walk(&mut |expr| {
            let callees = if matches!(expr.kind, Kind::Path(_) | Kind::Method { .. }) {
                self.program.callees(expr, branch.function)
            } else {
                Vec::new()
            };
            let new: Vec<_> = callees
                .into_iter()
                .filter(|id| !calls.contains(id) && !self.program.function(*id).is_constant)
                .collect();
            calls.extend(new);
        });
        calls
    }
}
