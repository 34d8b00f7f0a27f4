//! Puts a dispatcher together from the sites of a function and of those that it hands the name to.
//!
//! A function often tests one name in several places, and only some of them dispatch. The best site
//! is taken first. Another joins it if it calls the handlers of its names, or if it ends the call
//! for names that are mostly new. The rest are shadows: labels, permissions, timeouts.

use std::rc::Rc;

use super::body::{is_stub, works};
use super::conditions::Reader;
use super::enums::Naming;
use super::survey::{Call, Context, Form, Site};
use super::{
    Branch, Case, Dispatcher, Finder, Key, Label, Name, Root, Route, Unreachable, diverges,
    rejects, tables,
};
use crate::cfg::Cfg;
use crate::ir::Kind;
use crate::program::FunctionId;
use crate::source::Span;

/// How many calls deep a dispatch may be split.
const DEEPEST: usize = 4;

/// A site, as seen from the dispatcher.
struct Reached<'a> {
    site: Rc<Site<'a>>,
    view: View,
}

/// What the way from the dispatcher adds to a site or a call.
#[derive(Clone, Default)]
struct View {
    order: Vec<usize>,
    key: Option<Key>,
    case: Option<Case>,
    /// The branches around, as indices of a reached site and of a branch in it.
    inside: Vec<(usize, usize)>,
    cfg: Cfg,
    is_conditional: bool,
    qualifiers: Vec<String>,
    /// What `strip_prefix` took off the name on the way.
    prefix: String,
}

/// The keys that a callee's inputs have in the dispatcher. `None` in the dispatcher itself.
type Inputs = Option<Vec<Option<(Key, Option<Case>)>>>;

impl<'a> Finder<'_, 'a> {
    /// The dispatch in `function`, around the given site or else around its best one.
    pub(super) fn gather(
        &self,
        function: FunctionId,
        around: Option<&Rc<Site<'a>>>,
    ) -> Option<Dispatcher<'a>> {
        let mut reached = Vec::new();
        self.reach(function, &None, &View::default(), &mut vec![function], &mut reached);
        let scores: Vec<_> = reached.iter().map(|found| self.score(&found.site)).collect();
        let has_names = |index: &usize| !self.routes(&reached[*index]).is_empty();
        let main = match around {
            Some(site) => reached.iter().position(|found| Rc::ptr_eq(&found.site, site))?,
            // A function's own site is its dispatch unless another is much better: an arm's handler
            // may well hold a longer match.
            None => (0..reached.len()).rev().filter(has_names).max_by_key(|&index| {
                let is_below_an_arm = reached[index]
                    .view
                    .inside
                    .iter()
                    .any(|&(site, branch)| !is_catch_all(&reached[site].site.branches[branch]));
                let is_own = reached[index].view.order.len() == 1;
                (
                    self.agrees(&reached[index].site),
                    is_own || !is_below_an_arm && scores[index] > 0,
                    scores[index].max(usize::from(!is_below_an_arm)),
                )
            })?,
        };
        let key = reached[main].view.key.clone().unwrap_or(Key::OTHER);
        let mut branches: Vec<_> = reached
            .iter()
            .filter(|found| found.view.key.as_ref() == Some(&key))
            .flat_map(|found| found.site.branches.clone())
            .collect();
        if let Some(site) = self.executor(&reached[main].site).filter(|site| {
            self.score(site) > scores[main]
                || !self.calls_a_handler(&reached[main].site)
                    && !self.handles_inline(&reached[main].site)
        }) {
            reached[main].site = site;
        }
        if let Form::Enum(ty) = reached[main].site.form {
            branches.extend(
                self.parser(ty)
                    .into_iter()
                    .chain([&reached[main].site])
                    .flat_map(|site| site.branches.clone()),
            );
        }

        let mut accepted = vec![main];
        let mut others: Vec<_> = (0..reached.len()).filter(|&index| index != main).collect();
        others.sort_by_key(|&index| std::cmp::Reverse(scores[index]));
        // A site may depend on the one around it, which may come later in this order.
        while let Some(position) =
            others.iter().position(|&index| self.joins(&reached, &accepted, index, &key))
        {
            accepted.push(others.remove(position));
        }
        accepted.sort_by_key(|&index| &reached[index].view.order);

        let mut parts: Vec<_> = accepted
            .iter()
            .map(|&index| reached[index].site.branches[0].function)
            .filter(|&part| part != function)
            .collect();
        parts.dedup();
        let holds_another = |index: usize| {
            accepted.iter().any(|&other| {
                reached[other].view.order.len() == reached[index].view.order.len()
                    && reached[other].view.inside.iter().any(|&(site, _)| site == index)
            })
        };
        let fallback = accepted
            .iter()
            .filter(|&&index| !holds_another(index))
            .find_map(|&index| self.fallback(&reached[index].site, &parts));
        Some(Dispatcher {
            function,
            routes: self.ordered_routes(&reached, &accepted, function),
            key,
            branches,
            fallback,
            parts,
        })
    }

    fn reach(
        &self,
        function: FunctionId,
        inputs: &Inputs,
        outer: &View,
        stack: &mut Vec<FunctionId>,
        reached: &mut Vec<Reached<'a>>,
    ) {
        let survey = self.survey(function);
        let first = reached.len();
        let view = |order: usize, context: &Context, key: Option<(Key, Option<Case>)>| View {
            order: [&outer.order[..], &[order]].concat(),
            case: key.as_ref().and_then(|(_, case)| *case),
            key: key.map(|(key, _)| key),
            inside: outer
                .inside
                .iter()
                .copied()
                .chain(context.inside.iter().map(|&(site, branch)| (first + site, branch)))
                .collect(),
            cfg: outer.cfg.and(&context.cfg),
            is_conditional: outer.is_conditional || context.is_conditional,
            qualifiers: [&outer.qualifiers[..], &context.qualifiers].concat(),
            prefix: String::new(),
        };
        let translate = |(key, case): (Key, Option<Case>)| match (inputs, key.root) {
            (None, _) => Some((key, case)),
            (Some(inputs), Root::Input(index)) => inputs
                .get(index)?
                .clone()
                .map(|(outer, folded)| (outer.then(key.steps), case.or(folded))),
            _ => None,
        };
        for site in &survey.sites {
            let key = translate((site.key.clone(), site.case))
                .or((site.form == Form::Table).then_some((Key::OTHER, None)));
            let mut view = view(site.order, &site.context, key);
            for &(outer, branch) in &view.inside {
                let (outer_key, labels) =
                    (&reached[outer].view.key, &reached[outer].site.branches[branch].labels);
                if let [Label { name: Name::Prefix(prefix), .. }] = &labels[..]
                    && view.key == outer_key.clone().map(|key| key.then([prefix]))
                {
                    (view.key, view.prefix) = (outer_key.clone(), prefix.clone());
                }
            }
            reached.push(Reached { site: Rc::clone(site), view });
        }
        for Call { order, expr, context } in
            survey.calls.iter().filter(|_| stack.len() <= DEEPEST).collect::<Vec<_>>()
        {
            let view = view(*order, context, None);
            let arguments = expr.call().map_or(&[][..], |(_, arguments)| arguments);
            let keys = || {
                arguments
                    .iter()
                    .map(|argument| Key::of(self.program, argument, function).and_then(&translate))
                    .collect::<Vec<_>>()
            };
            // An arm for one name has arrived. An arm for several may hand the name on.
            let mut around = view
                .inside
                .iter()
                .map(|&(site, branch)| (&reached[site], &reached[site].site.branches[branch]));
            let is_worth_following = around.all(|(found, branch)| match &branch.labels[..] {
                [] => branch.variants.is_empty(),
                [only] if only.name.is_exact() => {
                    !self.agrees(&found.site) && self.score(&found.site) < 64 && stack.len() == 1
                }
                _ => keys().iter().flatten().any(|(key, _)| {
                    found.view.key.as_ref().is_some_and(|matched| matched.starts_with(key))
                }),
            });
            for callee in
                if is_worth_following { self.program.callees(expr, function) } else { Vec::new() }
            {
                let about = self.program.function(callee);
                let stands_alone = !about.ir.annotations.is_empty() && about.ir.mark.is_none();
                let keys = keys();
                if !stands_alone
                    && !stack.contains(&callee)
                    && (about.is_constant || keys.iter().any(Option::is_some))
                    && reached.len() < 4096
                {
                    stack.push(callee);
                    self.reach(callee, &Some(keys), &view, stack, reached);
                    stack.pop();
                }
            }
        }
    }

    /// Whether the site at `index` is part of the same dispatch as those accepted so far.
    fn joins(&self, reached: &[Reached<'a>], accepted: &[usize], index: usize, key: &Key) -> bool {
        let Reached { site, view } = &reached[index];
        let around: Vec<_> = view
            .inside
            .iter()
            .filter(|(site, _)| accepted.contains(site))
            .map(|&(site, branch)| &reached[site].site.branches[branch])
            .collect();
        let is_in_named_arm = around.iter().any(|branch| !is_catch_all(branch));
        let has_annotations = site
            .branches
            .iter()
            .any(|branch| branch.arm.is_some_and(|arm| !arm.annotations.is_empty()));
        let is_same_key = view.key.as_ref() == Some(key)
            && (*key != Key::OTHER || site.form == reached[accepted[0]].site.form);
        if has_annotations && (is_same_key || view.order.len() == 1)
            || self.agrees(site) && (is_same_key || !is_in_named_arm && view.order.len() == 1)
        {
            return true;
        } else if !is_same_key || matches!(site.form, Form::Enum(_)) {
            return false;
        }
        let working: Vec<_> = site
            .branches
            .iter()
            .filter(|branch| !is_catch_all(branch) && works(branch.body) && !rejects(branch.body))
            .collect();
        let is_elsewhere = view.order.len() > 1;
        if is_in_named_arm {
            // Within one function, such a test only tells the names of an or-pattern apart.
            return !working.is_empty()
                && (is_elsewhere && site.form == Form::Match
                    || around
                        .iter()
                        .any(|branch| branch.labels.iter().any(|label| !label.name.is_exact())));
        }
        let holds_the_dispatch = accepted
            .iter()
            .any(|&other| reached[other].view.inside.iter().any(|&(site, _)| site == index));
        let ends_the_call = site
            .branches
            .iter()
            .any(|branch| !is_catch_all(branch) && diverges(branch.body) && !rejects(branch.body));
        if holds_the_dispatch
            || site.form == Form::If
                && ends_the_call
                && !is_elsewhere
                && !view.is_conditional
                && !site.branches[0].is_guarded
        {
            return true;
        }
        let is_taken = |name: &Name| {
            let mut rivals = accepted
                .iter()
                .filter(|&&other| reached[other].view.qualifiers == view.qualifiers)
                .flat_map(|&other| &reached[other].site.branches);
            rivals.any(|branch| {
                !is_stub(branch.body) && branch.labels.iter().any(|label| label.name == *name)
            })
        };
        let names: Vec<_> = site.branches.iter().flat_map(|branch| &branch.labels).collect();
        let is_mostly_new =
            names.iter().filter(|label| is_taken(&label.name)).count() * 2 < names.len();
        // After the dispatch, a helper that calls no handlers only adds to the reply.
        let is_afterthought = around.is_empty()
            && view.order > reached[accepted[0]].view.order
            && working.iter().filter(|branch| !self.calls(site, branch).is_empty()).count() * 2
                <= working.len();
        let is_alternative = !around.is_empty()
            || view.is_conditional && site.form == Form::Match
            || site.form == Form::Table;
        is_mostly_new
            && (!working.is_empty() && (is_elsewhere && !is_afterthought || is_alternative)
                || ends_the_call && !is_elsewhere)
    }

    fn ordered_routes(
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
                        || outer.arms().any(|arm| !arm.annotations.is_empty())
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
                        && earlier.label.name.covers(name)
                        && earlier
                            .label
                            .qualifiers
                            .iter()
                            .all(|qualifier| route.label.qualifiers.contains(qualifier))
                        && route.cfg.implies(&earlier.cfg, features)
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
                        || outer.arms().any(|arm| !arm.annotations.is_empty())
                });
            }
        }
        routes.into_iter().map(|(_, route)| route).collect()
    }

    fn routes(&self, Reached { site, view }: &Reached<'a>) -> Vec<Route<'a>> {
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

    /// Whether some branch is annotated, or calls the handler of its own name.
    pub(super) fn agrees(&self, site: &Site<'a>) -> bool {
        !self.hints.names.is_empty()
            && site.branches.iter().any(|branch| self.branch_agrees(site, branch))
    }

    fn branch_agrees(&self, site: &Site<'a>, branch: &Branch<'a>) -> bool {
        let handled: Vec<_> = self
            .calls(site, branch)
            .iter()
            .filter_map(|id| self.hints.handlers.get(id))
            .flatten()
            .collect();
        let is_for = |name: &Name| {
            handled
                .iter()
                .any(|own| name.covers(own) || !matches!(name, Name::Text(_) | Name::Prefix(_)))
        };
        branch.arm.is_some_and(|arm| !arm.annotations.is_empty())
            || !handled.is_empty()
                && self.names(site, branch).iter().any(|naming| is_for(&naming.label.name))
    }

    /// Whether the arms do the work themselves, and the variants that they build are only replies.
    fn handles_inline(&self, site: &Site<'a>) -> bool {
        let built: Vec<_> = site
            .branches
            .iter()
            .filter(|branch| !is_catch_all(branch))
            .filter_map(|branch| self.built_variant(branch))
            .collect();
        let is_reply = |&(ty, _): &(crate::program::TypeId, usize)| {
            ["Reply", "Response", "Result", "Output", "Outcome", "Value"]
                .iter()
                .any(|word| self.program.ty(ty).ir.name.contains(word))
        };
        built.first().is_some_and(is_reply)
    }

    /// How much a site looks like the dispatch.
    pub(super) fn score(&self, site: &Site<'a>) -> usize {
        let score = |branch: &Branch<'a>| {
            if is_catch_all(branch)
                || !(works(branch.body)
                    || site.form == Form::Table
                    || branch.arm.is_some_and(|arm| !arm.annotations.is_empty()))
            {
                return 0;
            }
            let names = self.names(site, branch);
            let is_known = names.iter().any(|naming| self.hints.names.contains(&naming.label.name));
            let uses_variables = branch.body.any(|expr| matches!(expr.kind, Kind::Local(_)));
            let evidence = 1
                + usize::from(uses_variables)
                + 4 * usize::from(is_known)
                + 8 * usize::from(self.branch_agrees(site, branch));
            evidence * usize::from(!names.is_empty())
        };
        site.branches.iter().map(score).sum()
    }

    /// A catch-all that passes the name and something more to code that is no part of the dispatch.
    fn fallback(&self, site: &Site<'a>, parts: &[FunctionId]) -> Option<Span> {
        let branch =
            site.branches.iter().find(|branch| is_catch_all(branch) && !rejects(branch.body))?;
        let mut found = None;
        branch.body.walk(&mut |expr| {
            let (Kind::Call { arguments, .. } | Kind::Method { arguments, .. }) = &expr.kind else {
                return;
            };
            let passes_name = || {
                arguments.iter().any(|argument| {
                    Key::of(self.program, argument, branch.function)
                        .is_some_and(|(key, _)| site.key.starts_with(&key))
                })
            };
            let is_followed = || {
                self.program
                    .callees(expr, branch.function)
                    .iter()
                    .any(|id| parts.contains(id) || self.program.function(*id).ir.mark.is_some())
            };
            let is_on_a_registry = matches!(&expr.kind, Kind::Method { .. })
                && Key::of(self.program, &arguments[0], branch.function).is_none_or(|(key, _)| {
                    !key.steps.is_empty()
                        || key.root != Root::Input(0)
                        || !self.program.function(branch.function).ir.has_receiver
                });
            let is_foreign = || self.program.callees(expr, branch.function).is_empty();
            if arguments.len() > 1
                && (is_on_a_registry || !is_foreign())
                && !rejects(expr)
                && passes_name()
                && !is_followed()
            {
                found = Some(expr.at);
            }
        });
        found
    }
}

pub(super) fn is_catch_all(branch: &Branch) -> bool {
    branch.labels.is_empty() && branch.variants.is_empty()
}
