//! Turns the sites of a dispatcher into its routes, in the order in which a call meets them.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::Assembly;
use super::join::Member;
use super::reach::{Reached, View};
use crate::frontends::{
    Branch, BranchId, Case, Finder, Memo, Name, Route, Unreachable, diverges, is_stub,
};
use crate::guess::Guess;
use crate::resolve::FunctionId;

pub fn routes<'a>(finder: &Finder<'_, 'a>, assembly: &Assembly<'a>) -> Vec<Route<'a>> {
    let mut order = Order {
        finder,
        assembly,
        entries: Vec::new(),
        by_name: HashMap::new(),
        by_branch: HashMap::new(),
        prefix_lengths: BTreeSet::new(),
        only_ways: Memo::default(),
    };
    assembly.in_order().into_iter().for_each(|member| order.add_member(member));
    let mut spellings = HashMap::new();
    let mut routes = Vec::new();
    for Entry { member, mut route, .. } in order.entries.into_iter().filter(|entry| entry.is_kept) {
        if let Some(case) = assembly.reach.sites[member].view.case {
            let described = spellings.entry(case).or_insert_with(|| unfolded_names(finder, case));
            route.label.name =
                described.get(&route.label.name).cloned().unwrap_or(route.label.name);
        }
        routes.push(route);
    }
    routes
}

/// Maps case-folded names back to the described ones: after `name.to_lowercase()`, the arm
/// `"getuser"` serves `getUser`.
fn unfolded_names(finder: &Finder, case: Case) -> HashMap<Name, Name> {
    let described: BTreeSet<_> = finder.hints.names.iter().collect();
    let folded = |name: &Name| Some((Name::Text(case.apply(name.text()?)), name.clone()));
    let pairs = described.iter().rev().filter_map(|name| folded(name));
    pairs.filter(|(folded, _)| !described.contains(folded)).collect()
}

struct Entry<'a> {
    member: usize,
    route: Route<'a>,
    /// False once a route of an inner match has replaced this one.
    is_kept: bool,
}

struct Order<'o, 'p, 'a> {
    finder: &'o Finder<'p, 'a>,
    assembly: &'o Assembly<'a>,
    entries: Vec<Entry<'a>>,
    by_name: HashMap<Name, Vec<usize>>,
    by_branch: HashMap<BranchId, Vec<usize>>,
    prefix_lengths: BTreeSet<usize>,
    only_ways: Memo<(FunctionId, FunctionId), bool>,
}

impl<'a> Order<'_, '_, 'a> {
    fn add_member(&mut self, member: usize) {
        let (assembly, finder) = (self.assembly, self.finder);
        let (site, Reached { view, .. }) =
            (assembly.serving(member), &assembly.reach.sites[member]);
        // The arms that hand their names over to this site.
        let delegating: Vec<_> =
            assembly.around(member).filter(|arm| !arm.is_catch_all()).collect();
        let is_on_their_key =
            view.inside.iter().any(|at| assembly.reach.sites[at.site].view.key == view.key);
        for route in finder.routes(site) {
            let mut route = seen_through(view, route);
            let name = route.label.name.clone();
            let is_handed_over =
                !is_on_their_key || delegating.iter().all(|arm| may_take(arm, &name));
            if !is_handed_over
                || is_stub(route.branch.body) && self.covering(&name).next().is_some()
            {
                continue;
            }
            self.drop_outer(&delegating, |outer| !outer.is_exact() || *outer == name);
            let is_first = |earlier: &&Entry<'a>| self.takes_first(earlier, member, &route);
            let taken_by =
                self.covering(&name).find(is_first).map(|earlier| earlier.route.label.at);
            let folded =
                view.case.filter(|case| name.text().is_some_and(|text| case.apply(text) != text));
            route.unreachable = (taken_by.map(Unreachable::TakenBy))
                .or(route.unreachable)
                .or(folded.map(Unreachable::Folded));
            if assembly.members[member] == Member::Guessed {
                route.guess = Some(Guess::new(
                    "the code that takes this name may only guard or label the call",
                ));
            }
            self.push(member, route);
        }
        // A name that is handed over to a match which refuses it is not dispatched.
        if view.is_elsewhere()
            && site.catch_alls().any(|arm| is_stub(arm.body) || finder.refuses(arm))
        {
            self.drop_outer(&delegating, |_| true);
        }
    }

    fn push(&mut self, member: usize, route: Route<'a>) {
        let index = self.entries.len();
        if let Name::Prefix(prefix) = &route.label.name {
            self.prefix_lengths.insert(prefix.len());
        }
        self.by_name.entry(route.label.name.clone()).or_default().push(index);
        self.by_branch.entry(route.branch.id()).or_default().push(index);
        self.entries.push(Entry { member, route, is_kept: true });
    }

    /// The routes so far that take a call for the name.
    fn covering(&self, name: &Name) -> impl Iterator<Item = &Entry<'a>> {
        let text =
            if let Name::Text(text) | Name::Prefix(text) = name { text.as_str() } else { "" };
        let starts = self.prefix_lengths.iter().filter_map(|&length| text.get(..length));
        let names = starts.map(|start| Name::Prefix(start.to_owned())).chain([name.clone()]);
        let indices = names.filter(|own| own.covers(name)).filter_map(|own| self.by_name.get(&own));
        indices.flatten().map(|&index| &self.entries[index]).filter(|entry| entry.is_kept)
    }

    fn drop_outer(&mut self, arms: &[&Branch<'a>], is_replaced: impl Fn(&Name) -> bool) {
        for &index in arms.iter().filter_map(|arm| self.by_branch.get(&arm.id())).flatten() {
            let entry = &mut self.entries[index];
            if entry.is_kept && is_replaced(&entry.route.label.name) {
                entry.is_kept = has_own_annotation(self.finder, &entry.route);
            }
        }
    }

    /// Whether the earlier route takes every call for the name, so that `route` is unreachable.
    fn takes_first(&self, earlier: &Entry<'a>, member: usize, route: &Route<'a>) -> bool {
        let (assembly, first) = (self.assembly, &earlier.route);
        let runs_first = if earlier.member == member {
            first.branch.id() != route.branch.id()
        } else {
            let is_its_else = assembly.around(member).next().is_some();
            !assembly.reach.sites[earlier.member].view.is_conditional
                && assembly.around(member).all(Branch::is_catch_all)
                && (is_its_else || diverges(first.branch.body))
        };
        let features = &self.finder.program.package_of(assembly.function).features;
        // An entry that is made under a condition may replace an earlier one.
        runs_first
            && !(route.is_entry && route.branch.is_guarded)
            && first.guess.is_none()
            && !first.branch.is_guarded
            && first.parser.as_ref().is_none_or(|parser| !parser.is_guarded)
            && first.label.qualifiers.iter().all(|own| route.label.qualifiers.contains(own))
            && route.cfg.implies(&first.cfg, features)
            && self.is_only_way(first.branch.function, route.branch.function)
    }

    /// Whether every call of `inner` comes through `outer`, or through the one caller that they share.
    fn is_only_way(&self, outer: FunctionId, inner: FunctionId) -> bool {
        let program = self.finder.program;
        outer == inner
            || self.only_ways.get_or((outer, inner), || {
                let (outer_callers, mut seen, mut current) =
                    (program.callers(&[outer]), HashSet::from([outer]), inner);
                while seen.insert(current) {
                    match program.callers(&[current])[..] {
                        [] => break,
                        [caller] if outer_callers.contains(&caller) => break,
                        [caller] => current = caller,
                        _ => return false,
                    }
                }
                true
            })
    }
}

/// Adds to a route the qualifiers, the stripped prefix and the `cfg` from the way to its site.
fn seen_through<'a>(view: &View, mut route: Route<'a>) -> Route<'a> {
    route.label.qualifiers.extend(view.qualifiers.iter().cloned());
    if let Name::Text(name) = &mut route.label.name {
        name.insert_str(0, &view.prefix);
    }
    route.cfg = view.cfg.and(&route.cfg);
    route
}

fn may_take(branch: &Branch, name: &Name) -> bool {
    branch.labels.iter().any(|label| label.name.covers(name) || label.name == Name::Unreadable)
}

/// Whether the route's arm has an annotation that is not merely for another name of its or-pattern.
fn has_own_annotation<'a>(finder: &Finder<'_, 'a>, route: &Route<'a>) -> bool {
    let annotations: Vec<_> = route.arms().flat_map(|arm| &arm.annotations).collect();
    let spellings = annotations.iter().flat_map(|own| [&own.name].into_iter().chain(&own.aliases));
    let described: Vec<_> = spellings
        .filter_map(|name| Name::of(finder.program, name, route.branch.function))
        .collect();
    let is_described = |name: &Name| described.iter().any(|own| name.covers(own));
    !annotations.is_empty()
        && (is_described(&route.label.name)
            || !route.branch.labels.iter().any(|label| is_described(&label.name)))
}
