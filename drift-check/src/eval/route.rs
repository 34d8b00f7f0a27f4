//! Steering the run to the arm of the name in hand.

use super::control::Taken;
use super::value::Value;
use super::{Fact, Node, Phase, Run, identity};
use crate::frontends::Name;
use crate::ir::Expr;

impl<'a> Run<'_, 'a> {
    /// Whether the name in hand takes a branch, if the branch depends on the name.
    pub(super) fn by_name(&self, body: &'a Expr) -> Option<Taken> {
        let &(branch, is_route) = self.branches.get(&identity(body))?;
        let (route, name) = (self.route, &self.route.label.name);
        if self.is_own(body) {
            return Some(Taken::Always);
        }
        // Once the name is served, it gets to no fallback.
        if self.trace.has_arrived && branch.labels.is_empty() && branch.variants.is_empty() {
            return Some(Taken::Never);
        }
        let is_on_variant = !branch.variants.is_empty();
        let takes_it = match is_on_variant {
            true => branch.variants.iter().any(|variant| route.branch.variants.contains(variant)),
            false => {
                branch.labels.is_empty()
                    || branch.labels.iter().any(|label| {
                        label.name.covers(name) || label.name == Name::Unreadable && !is_route
                    })
            }
        };
        // Another route for the same name is another action, unless it is the way to this one.
        let is_rival = is_route
            && branch.labels.iter().all(|label| label.name.is_exact())
            && branch.labels.len() == 1;
        let is_certain = !branch.is_guarded
            && branch.arm.is_none_or(|arm| {
                arm.choices.iter().all(|choice| is_on_variant || choice.qualifiers.is_empty())
            });
        Some(match takes_it && !is_rival {
            true if is_certain
                && (branch.arm.is_none_or(|arm| arm.pattern.is_irrefutable())
                    || !branch.labels.is_empty()
                    || is_on_variant) =>
            {
                Taken::Always
            }
            true => Taken::Maybe,
            false => Taken::Never,
        })
    }

    pub(super) fn is_own(&self, body: &'a Expr) -> bool {
        [&self.route.branch]
            .into_iter()
            .chain(&self.route.parser)
            .any(|branch| identity(branch.body) == identity(body))
    }

    pub(super) fn holds_own(&self, body: &Expr) -> bool {
        let own = &self.route.branch;
        self.frames.last().is_some_and(|frame| frame.function == own.function)
            && body.any(|inner| identity(inner) == identity(own.body))
    }

    /// Runs a branch that is known to be taken, or not known not to be.
    pub(super) fn body(
        &mut self,
        body: &'a Expr,
        is_certain: bool,
        tested: Option<Node>,
    ) -> Value<'a> {
        if !self.is_own(body) || self.phase == Phase::Arm {
            return if is_certain {
                self.eval(body)
            } else {
                self.conditionally(tested, |this| this.eval(body))
            };
        }
        // Whatever guards stood on the way, the call has got here.
        let frame = self.frame();
        let outer =
            (std::mem::take(&mut frame.conditions), std::mem::take(&mut frame.may_have_ended));
        let earlier_needs: Vec<_> =
            self.frames.iter().flat_map(|frame| frame.needs.clone()).collect();
        self.phase = Phase::Arm;
        let (value, function) = (self.eval(body), self.frame().function);
        // A handler's `Result` may be turned into a reply after the match.
        let value =
            if value.sole_part().is_some() { self.as_result_of(function, value) } else { value };
        let needs = [earlier_needs, self.frame().needs.clone(), value.needs.clone()].concat();
        self.trace.needs.extend(needs);
        if identity(body) == identity(self.route.branch.body) {
            self.trace.has_arrived = true;
            self.escape(&value, body.at, || "it is returned whole".to_owned());
            self.phase = Phase::After;
        } else {
            self.payload = Some(value.opened());
            self.phase = Phase::Before;
        }
        (self.frame().conditions, self.frame().may_have_ended) = outer;
        value
    }

    pub(super) fn mark_compared_as_name(&mut self, first_event: usize) {
        let compared = self.trace.events[first_event..]
            .iter()
            .find(|event| matches!(event.fact, Fact::Compared { .. }));
        if let Some((node, at)) = compared.map(|event| (event.node, event.at)) {
            self.log(node, at, Fact::IsName);
        }
    }
}
