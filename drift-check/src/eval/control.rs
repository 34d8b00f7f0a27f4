//! Branches: which can be taken, and what a request needs to get past them.

use super::value::{Shape, Value};
use super::{Fact, Need, Node, Phase, Run, identity};
use crate::frontends::{Key, diverges, fails};
use crate::ir::{BinaryOp, Expr, Kind, Match, Pat};
use crate::source::Span;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Taken {
    Always,
    Maybe,
    Never,
}

impl<'a> Run<'_, 'a> {
    pub(super) fn block(&mut self, steps: &'a [Expr]) -> Value<'a> {
        let mut value = Value::unknown();
        for step in steps {
            let had_arrived = self.phase != Phase::Before;
            value = Some(self.eval(step))
                .filter(|_| !matches!(step.kind, Kind::Let { .. }))
                .unwrap_or_else(Value::unknown);
            // What follows an arm that returns is for other names.
            if !had_arrived
                && self.phase == Phase::After
                && self.route.parser.is_none()
                && (diverges(self.route.branch.body) || self.frame().has_answered)
            {
                break;
            }
        }
        value
    }

    /// Makes the current call fail unless the needs are met, as far as that holds on every path.
    pub(super) fn demand(&mut self, needs: &[Need]) {
        let frame = self.frame();
        let holds = |need: &&Need| match need {
            Need::Present(_) => frame.conditions.is_empty() && !frame.may_have_ended,
            Need::Listed(node, _) | Need::Converts(node) => {
                frame.conditions.iter().all(|tested| *tested == Some(*node))
            }
        };
        let held: Vec<_> = needs.iter().filter(holds).copied().collect();
        frame.needs.extend(held);
    }

    pub(super) fn conditionally(
        &mut self,
        tested: Option<Node>,
        run: impl FnOnce(&mut Self) -> Value<'a>,
    ) -> Value<'a> {
        self.frame().conditions.push(tested);
        let mut value = run(self);
        self.frame().conditions.pop();
        value.needs.retain(|need| matches!(need, Need::Listed(node, _) | Need::Converts(node) if tested == Some(*node)));
        value
    }

    pub(super) fn let_binding(
        &mut self,
        pattern: &'a Pat,
        value: Option<&'a Expr>,
        otherwise: Option<&'a Expr>,
        at: Span,
    ) -> Value<'a> {
        let value = value.map_or_else(Value::unknown, |value| self.eval(value));
        if let Some(otherwise) = otherwise {
            self.conditionally(None, |this| this.eval(otherwise));
            if fails(otherwise) {
                self.demand(&value.needs);
            }
        }
        self.bind(pattern, value.clone(), at);
        // As a condition, it tests this value.
        match self.fits(pattern, &value) {
            _ if otherwise.is_some() || pattern.is_irrefutable() => Value::unknown(),
            Taken::Maybe => value.without_constants(),
            taken => Shape::Flag(taken == Taken::Always).into(),
        }
    }

    pub(super) fn branch(
        &mut self,
        condition: &'a Expr,
        then: &'a Expr,
        otherwise: Option<&'a Expr>,
    ) -> Value<'a> {
        let first_event = self.trace.events.len();
        let test = self.eval(condition);
        let taken = self.by_name(then).inspect(|_| self.mark_compared_as_name(first_event));
        let taken = match (taken, &test.shape) {
            (Some(taken @ (Taken::Always | Taken::Never)), _) => taken,
            (_, Shape::Flag(true)) => Taken::Always,
            (_, Shape::Flag(false)) => Taken::Never,
            _ => Taken::Maybe,
        };
        let is_pattern = matches!(condition.kind, Kind::Let { .. });
        let compared = self.trace.events[first_event..]
            .iter()
            .find(|event| matches!(event.fact, Fact::Compared { .. }))
            .map(|event| event.node);
        let tested = test.sole_part().map(|(node, _)| node).filter(|_| is_pattern).or(compared);
        if taken == Taken::Maybe && fails(then) {
            self.trace.is_screened |= self.screens(condition);
            let missing = test.options().iter().filter_map(|option| {
                if let Shape::IsMissing(node) = option { Some(Need::Present(*node)) } else { None }
            });
            self.demand(&missing.collect::<Vec<_>>());
            // `if !MODES.contains(&mode) { return Err(..) }`
            let events = &self.trace.events[first_event..];
            if let (Some(node), Kind::Not(_)) = (compared, &condition.kind)
                && !events.iter().any(|event| event.node == node && event.fact == Fact::Consulted)
            {
                self.demand(&[Need::Listed(node, condition.at)]);
            }
        } else if is_pattern
            && otherwise.is_some_and(fails)
            && (diverges(otherwise.unwrap_or(then)) || !diverges(then))
        {
            self.demand(&test.needs);
        }
        // The last `else` of `if mode == "a" {..} else if ..`, or `if mode != "a" && ..`.
        let refusal = [(otherwise, BinaryOp::Equal), (Some(then), BinaryOp::NotEqual)]
            .into_iter()
            .filter(|_| taken == Taken::Maybe)
            .find_map(|(body, op)| {
                let (body, node) = (body?, self.chosen_by(condition, op, first_event)?);
                self.refuses(body, node, first_event)
                    .then_some((body, Need::Listed(node, condition.at)))
            });
        if let Some((_, need)) = refusal.filter(|(body, _)| diverges(body)) {
            self.demand(&[need]);
        }
        let first_of_rest = self.trace.events.len();
        let mut values = Vec::new();
        for (body, other, skipped) in
            [(Some(then), otherwise, Taken::Never), (otherwise, Some(then), Taken::Always)]
        {
            let Some(body) = body.filter(|_| taken != skipped) else { continue };
            let value = self.body(
                body,
                taken != Taken::Maybe || other.is_some_and(fails) && !fails(body),
                tested,
            );
            values.extend(outcome(body, value));
        }
        if let (Some(first), Some(Kind::If { .. })) =
            (tested.filter(|_| is_pattern), otherwise.map(|otherwise| &otherwise.kind))
        {
            self.mark_respellings(first, first_of_rest);
        }
        let value = if is_pattern && tested.is_some() {
            self.alternatives(values, condition.at)
        } else {
            Value::any_of(values)
        };
        if otherwise.is_some() {
            value.needing(refusal.map(|(_, need)| need))
        } else {
            Value::unknown()
        }
    }

    /// `has_branch && !self.scoped.contains(name)`, before the match.
    fn screens(&mut self, condition: &'a Expr) -> bool {
        let (program, dispatcher) = (self.program, self.dispatcher);
        let is_the_name = |expr: &'a Expr| {
            Key::of(program, expr, dispatcher.function)
                .is_some_and(|(key, _)| key == dispatcher.key)
        };
        self.phase != Phase::Arm
            && self.frame().function == dispatcher.function
            && matches!(condition.kind, Kind::Binary(BinaryOp::And, ..))
            && condition.any(
                |expr| matches!(expr.call(), Some(("contains", [_, item])) if is_the_name(item)),
            )
    }

    /// In `if let .. = get("age_days") {..} else if let .. = get("age") {..}`, the second key is the
    /// first one respelled. An unlike one would be a parameter of its own.
    fn mark_respellings(&mut self, first: Node, first_event: usize) {
        let plain = |node| {
            self.tree
                .key(node)
                .map(|(object, key)| (object, key.replace(['_', '-'], "").to_lowercase()))
        };
        let Some((object, key)) = plain(first) else { return };
        let is_alike = |node| {
            node != first
                && plain(node).is_some_and(|(parent, other)| {
                    parent == object && (key.starts_with(&other) || other.starts_with(&key))
                })
        };
        let alike: Vec<_> = self.trace.events[first_event..]
            .iter()
            .filter(|event| event.fact == Fact::Read && is_alike(event.node))
            .map(|event| (event.node, event.at))
            .collect();
        alike.into_iter().for_each(|(node, at)| self.log(node, at, Fact::StandsInFor(first)));
    }

    pub(super) fn select(&mut self, matched: &'a Match, at: Span) -> Value<'a> {
        let scrutinee = self.eval(&matched.scrutinee);
        let is_by_name = matched
            .arms
            .first()
            .is_some_and(|arm| self.branches.contains_key(&identity(&arm.body)))
            || matched.arms.iter().any(|arm| self.is_own(&arm.body));
        if is_by_name {
            let name = matched
                .position
                .iter()
                .fold(scrutinee.clone(), |value, step| self.field(&value, step));
            name.parts().into_iter().for_each(|(node, _)| self.log(node, at, Fact::IsName));
        }
        // A match around the dispatch, on a method or a server's name, has other requests in its other arms.
        let leads_to_own = |arm: &crate::ir::Arm| {
            self.phase == Phase::Before
                && arm.choices.iter().any(|choice| choice.name.is_some())
                && self.holds_own(&arm.body)
        };
        let own = matched.arms.iter().position(|arm| is_by_name && self.is_own(&arm.body));
        let own = own.or_else(|| matched.arms.iter().position(leads_to_own));
        let mut arms = Vec::new();
        for arm in own.map_or(&matched.arms[..], |index| &matched.arms[index..=index]) {
            let taken =
                self.by_name(&arm.body).unwrap_or_else(|| self.fits(&arm.pattern, &scrutinee));
            if taken != Taken::Never {
                arms.push(arm);
            }
            if taken == Taken::Always && arm.guard.is_none() && arm.cfg.is_always() {
                break;
            }
        }

        let tested = scrutinee.sole_part().map(|(node, _)| node);
        let mut needs = Vec::new();
        let last_resort = arms.iter().find(|arm| {
            arm.guard.is_none() && (arm.pattern.is_irrefutable() || is_absence(&arm.pattern))
        });
        if let Some(arm) = last_resort.filter(|arm| fails(&arm.body) && arms.len() > 1) {
            needs.extend(scrutinee.needs.iter().copied());
            if diverges(&arm.body) {
                self.demand(&needs);
            }
        }
        let takes_any_text = |arm: &&&crate::ir::Arm| {
            arm.choices.iter().all(|choice| choice.name.is_none()) && !is_absence(&arm.pattern)
        };
        let has_texts = arms.iter().any(|arm| {
            arm.choices
                .iter()
                .any(|choice| choice.name.as_ref().is_some_and(|name| name.text().is_some()))
        });
        let others: Vec<_> = arms.iter().filter(takes_any_text).collect();
        if let Some(node) = tested.filter(|&node| {
            has_texts
                && !others.is_empty()
                && others.iter().all(|arm| self.refuses(&arm.body, node, self.trace.events.len()))
        }) {
            needs.push(Need::Listed(node, at));
            if others.iter().all(|arm| diverges(&arm.body)) {
                self.demand(&[Need::Listed(node, at)]);
            }
        }

        // Another dispatch, on a name that is neither a constant nor a parameter.
        let is_blind = has_texts
            && !is_by_name
            && tested.is_none()
            && scrutinee.texts().is_none()
            && arms.len() > 3
            && self.phase == Phase::Arm;
        let tests_presence =
            tested.is_some() && !has_texts && arms.iter().any(|arm| is_absence(&arm.pattern));
        let first_event = self.trace.events.len();
        self.doubts += usize::from(is_blind);
        let succeeding = arms.iter().filter(|arm| !fails(&arm.body)).count();
        let mut values = Vec::new();
        for arm in arms {
            let matched_value = if identity(&arm.body) == identity(self.route.branch.body) {
                self.own_payload(arm.at)
            } else {
                None
            };
            self.bind(&arm.pattern, matched_value.unwrap_or_else(|| scrutinee.opened()), arm.at);
            arm.guard
                .iter()
                .for_each(|guard| _ = self.conditionally(tested, |this| this.eval(guard)));
            let value = self.body(&arm.body, succeeding == 1 && !fails(&arm.body), tested);
            values.extend(outcome(&arm.body, value));
        }
        self.doubts -= usize::from(is_blind);
        if let Some(event) = self.trace.events[first_event..]
            .iter()
            .find(|event| is_blind && event.fact == Fact::MayBeRead)
        {
            let object = self.tree.lineage(event.node).nth(1).unwrap_or(event.node);
            self.log(
                object,
                at,
                Fact::Escapes(
                    "it is handed to one of many arms, by a name that is not known here".to_owned(),
                ),
            );
        }
        if tests_presence { self.alternatives(values, at) } else { Value::any_of(values) }
            .needing(needs)
    }
}

/// What a branch adds to the value of its `if` or `match`.
fn outcome<'a>(body: &Expr, value: Value<'a>) -> Option<Value<'a>> {
    (!diverges(body)).then(|| if fails(body) { Value::unknown() } else { value })
}

/// `None`, `Err(_)`, `Value::Null`.
fn is_absence(pattern: &Pat) -> bool {
    match pattern {
        Pat::Fields { path: Some(path), .. } => matches!(path.last(), "None" | "Err" | "Null"),
        Pat::Or(cases) => cases.iter().any(is_absence),
        _ => false,
    }
}
