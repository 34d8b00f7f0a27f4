//! Puts a dispatcher together from the sites of a function and of those that it hands the name to.
//!
//! A function often tests one name in several places, and only some of them dispatch. The best site
//! is taken first. Another joins it if it calls the handlers of its names, or if it ends the call
//! for names that are mostly new. The rest are shadows: labels, permissions, timeouts.

use std::rc::Rc;

use super::body::{is_stub, works};
use super::evidence::{is_catch_all, is_protocol};
use super::reach::{Reached, View};
use super::survey::{Form, Site};
use super::{Dispatcher, Finder, Key, Name, Root, diverges, rejects};
use crate::ir::Kind;
use crate::resolve::FunctionId;
use crate::source::Span;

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
            is_registry: false,
            reasons: Vec::new(),
            guess: None,
        })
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
        // `prompts/get` has a `name` too.
        let is_for_another_method = view.inside.iter().any(|&(outer, branch)| {
            is_protocol(&reached[outer].site)
                && reached[accepted[0]]
                    .view
                    .inside
                    .iter()
                    .any(|&(site, own)| site == outer && own != branch)
        });
        if is_for_another_method {
            return false;
        } else if has_annotations && (is_same_key || view.order.len() == 1)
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
        let main = &reached[accepted[0]];
        let is_the_rest = site.form == Form::Match
            && !is_elsewhere
            && view.order > main.view.order
            && (main.site.form == Form::If || main.view.order.len() > 1);
        let is_alternative = is_the_rest
            || !around.is_empty()
            || view.is_conditional
                && site.form == Form::Match
                && (!is_afterthought
                    || working.iter().any(|branch| self.uses_arguments(site, branch)))
            || site.form == Form::Table;
        is_mostly_new
            && (!working.is_empty() && (is_elsewhere && !is_afterthought || is_alternative)
                || ends_the_call && !is_elsewhere)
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
