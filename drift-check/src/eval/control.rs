//! Evaluates blocks, `if`, `match`, `?` and `return`.

use super::Evaluator;
use super::trace::{Fact, Node, Phase};
use super::value::Value;
use crate::guess;
use crate::ir::{Arm, Expr, Kind, LocalId, Match, Pat};
use crate::source::Span;

impl<'a> Evaluator<'_, 'a> {
    pub(super) fn block(&mut self, block: &'a Expr, steps: &'a [Expr]) -> Value<'a> {
        let (undecided, mut value) = (self.run.undecided, Value::Null);
        for index in self.steps_to_run(block, steps) {
            let step = &steps[index];
            if self.guards_the_arm(step) {
                value = self.perhaps_as_goal(step, |this| this.block(step, &steps[index + 1..]));
                break;
            }
            value = self.statement(step, index + 1 == steps.len());
            let is_forced_on =
                self.run.ignores_exits && !self.run.has_arrived && self.run.frames.len() == 1;
            if value.is_never() && !(is_forced_on && self.run.phase == Phase::Before) {
                break;
            }
            // After a `break` or `continue` that may have been taken, the rest of the block is
            // conditional.
            let frame = self.frame();
            if frame.may_have_broken || frame.may_have_continued {
                self.run.undecided = undecided + 1;
            }
        }
        self.run.undecided = undecided;
        value
    }

    fn statement(&mut self, step: &'a Expr, is_last: bool) -> Value<'a> {
        if !is_last && self.discard_key(step) {
            return Value::Null;
        }
        let value = self.eval(step);
        if matches!(step.kind, Kind::Let { .. }) && !value.is_never() { Value::Null } else { value }
    }

    /// Runs a statement under `#[cfg]`. Only some builds have it, so control may get past it even
    /// if it returns.
    pub(super) fn under_cfg(&mut self, step: &'a Expr) -> Value<'a> {
        let is_binding = matches!(step.kind, Kind::Let { .. });
        self.conditionally_if(!is_binding, |this| this.eval(step)).or(Value::Unknown)
    }

    /// Evaluates a `let`. In a condition, its value is whether the pattern matches.
    pub(super) fn let_binding(
        &mut self,
        pattern: &'a Pat,
        value: Option<&'a Expr>,
        otherwise: Option<&'a Expr>,
        at: Span,
    ) -> Value<'a> {
        let Some(value) = value else {
            self.bind(pattern, Value::Never, at);
            return Value::Null;
        };
        let value = self.eval(value);
        let test = self.test(pattern, value, at);
        match (otherwise, test.truth()) {
            (None, _) | (_, Some(true)) => test,
            _ if test.is_never() => test,
            (Some(otherwise), fits) => {
                self.under_condition(&test, at, |this| this.eval(otherwise));
                if fits.is_none() { Value::Null } else { Value::Never }
            }
        }
    }

    fn test(&mut self, pattern: &'a Pat, value: Value<'a>, at: Span) -> Value<'a> {
        if value.is_never() {
            return value;
        }
        let test =
            self.fits(pattern, &value).map_or_else(|| Value::made_from([&value]), Value::Bool);
        self.bind(pattern, value, at);
        test
    }

    /// Runs code that depends on a condition which could not be decided.
    pub(super) fn under_condition(
        &mut self,
        condition: &Value<'a>,
        at: Span,
        run: impl FnOnce(&mut Self) -> Value<'a>,
    ) -> Value<'a> {
        let outer = self.run.name_condition;
        if condition.depends_on_name() {
            self.run.name_condition = Some(at);
        }
        let value = self.conditionally(run);
        if !self.frame().has_name_dependent_exit {
            self.run.name_condition = outer;
        }
        value
    }

    pub(super) fn if_expr(
        &mut self,
        condition: &'a Expr,
        then: &'a Expr,
        otherwise: Option<&'a Expr>,
    ) -> Value<'a> {
        let first_event = self.run.log.events.len();
        let (test, tested) = self.condition(condition);
        if test.is_never() {
            return test;
        }
        let by_name = self.takes_if(condition, then, first_event);
        let side = |this: &mut Self, body: Option<&'a Expr>| {
            body.map_or(Value::Null, |body| this.body(body))
        };
        if let Some(holds) = by_name.or(test.truth()) {
            return side(self, if holds { Some(then) } else { otherwise });
        }
        let end_of_test = self.run.log.events.len();
        let first = self.under_condition(&test, condition.at, |this| side(this, Some(then)));
        if first.is_never() && test.depends_on_name() && self.run.phase == Phase::Before {
            self.note_screened(first_event..end_of_test);
        }
        let start_of_else = self.run.log.events.len();
        let second = self.under_condition(&test, condition.at, |this| side(this, otherwise));
        let value = first.or(second);
        if let Some(tested) = tested {
            self.note_fallbacks(tested, &value, condition.at);
            self.note_respellings(tested, start_of_else);
            if otherwise.is_none() {
                self.note_overridden(tested, then, condition.at);
            }
        }
        if test.depends_on_name() && !value.is_never() {
            value.or(Value::NameDependent)
        } else {
            value
        }
    }

    /// Notes the default in `if let Some(sent) = part { place = sent }`: it is what `place` held
    /// before.
    fn note_overridden(&mut self, part: Node, then: &'a Expr, at: Span) {
        let Kind::Block(steps) = &then.kind else { return };
        let Some(Kind::Assign(place, _)) = steps.first().map(|step| &step.kind) else { return };
        if let Value::Borrowed(slot) = self.lend(place) {
            let held = self.peek(&slot).cloned().unwrap_or_default();
            self.note_fallbacks(part, &held, at);
        }
    }

    /// Evaluates a condition. Also returns the part whose presence it tests, if it is an `if let`.
    fn condition(&mut self, condition: &'a Expr) -> (Value<'a>, Option<Node>) {
        if let Kind::Let { pattern, value: Some(value), .. } = &condition.kind {
            let value = self.eval(value);
            let tested = value
                .parts()
                .first()
                .map(|&(node, _)| node)
                .filter(|_| !self.tests_our_variant(pattern));
            return (self.test(pattern, value, condition.at), tested);
        }
        let value = self.value(condition);
        self.consume(&value, condition.at);
        (value, None)
    }

    /// Marks the parts that a condition's events are about as [`Fact::Screened`].
    fn note_screened(&mut self, test: std::ops::Range<usize>) {
        let tested: Vec<_> =
            self.run.log.events[test].iter().map(|event| (event.node, event.at)).collect();
        tested.into_iter().for_each(|(node, at)| self.log(node, at, Fact::Screened));
    }

    pub(super) fn match_expr(&mut self, matched: &'a Match, at: Span) -> Value<'a> {
        let scrutinee = self.eval(&matched.scrutinee);
        if scrutinee.is_never() {
            return scrutinee;
        } else if let Some(value) = self.steer_through(matched, &scrutinee, at) {
            return value;
        }
        let arms = self.possible_arms(matched, &scrutinee, at);
        if let [(arm, value)] = &arms[..] {
            self.bind(&arm.pattern, value.clone(), at);
            return self.body(&arm.body);
        }
        let tested = scrutinee.parts().first().map(|&(node, _)| node);
        let has_text = |arm: &Arm| arm.choices.iter().any(|choice| choice.name.is_some());
        let text_arms = arms.iter().filter(|(arm, _)| has_text(arm)).count();
        // The match may be a second dispatch, on a name that we have lost track of. Its arms then
        // depend on the name.
        let is_blind = tested.is_none()
            && self.run.phase == Phase::Arm
            && (guess::inputs::may_be_a_dispatch(text_arms)
                || scrutinee == Value::Unknown && self.is_on_a_helpers_mode(matched));
        let condition =
            if is_blind { Value::NameDependent } else { Value::made_from([&scrutinee]) };
        let values = arms.into_iter().map(|(arm, value)| {
            self.under_condition(&condition, at, |this| {
                this.bind(&arm.pattern, value, at);
                this.body(&arm.body)
            })
        });
        let value = Value::any_of(values);
        // An arm such as `Mode::Auto => Mode::Fast` replaces a value that was sent, and is no default.
        if let (Some(tested), 0) = (tested, text_arms)
            && !matched.arms.iter().any(|arm| self.tests_our_variant(&arm.pattern))
        {
            self.note_fallbacks(tested, &value, at);
        }
        if scrutinee.depends_on_name() && !value.is_never() {
            value.or(Value::NameDependent)
        } else {
            value
        }
    }

    /// Whether a helper type's method matches on an enum in its `self`, as in `match self.mode`.
    /// Each tool may have built that helper with a different variant.
    fn is_on_a_helpers_mode(&mut self, matched: &'a Match) -> bool {
        let Some(course) = &self.run.course else { return false };
        let (method, tool) =
            (self.program.function(self.function()), self.program.function(course.arm.function));
        let mut place = &matched.scrutinee;
        while let Kind::Field(base, _) = &place.kind {
            place = base;
        }
        method.ir.has_receiver
            && method.owner != tool.owner
            && matches!(place.kind, Kind::Local(LocalId(0)))
            && matched.arms.iter().any(|arm| self.is_our_variant(&arm.pattern))
    }

    /// The arms that may be taken, each with what the scrutinee can still be there.
    fn possible_arms(
        &mut self,
        matched: &'a Match,
        scrutinee: &Value<'a>,
        at: Span,
    ) -> Vec<(&'a Arm, Value<'a>)> {
        let (mut arms, mut rest) = (Vec::new(), scrutinee.clone());
        for index in self.arms_to_try(matched, scrutinee) {
            let arm = &matched.arms[index];
            let by_name = self.takes(&arm.body);
            let fits = by_name.or_else(|| self.fits(&arm.pattern, &rest));
            if fits == Some(false) {
                continue;
            }
            let holds = arm.guard.as_ref().map_or(Some(true), |guard| {
                self.bind(&arm.pattern, rest.clone(), at);
                let (test, _) = self.conditionally(|this| this.condition(guard));
                by_name.or(test.truth())
            });
            if holds == Some(false) {
                continue;
            }
            arms.push((arm, rest.clone()));
            if holds == Some(true) && arm.cfg.is_always() {
                rest = rest.map(|option| {
                    let is_taken = fits.or_else(|| self.fits(&arm.pattern, option)) == Some(true);
                    if is_taken { Value::Never } else { option.clone() }
                });
            }
            if rest.is_never() {
                break;
            }
        }
        arms
    }

    pub(super) fn try_operator(&mut self, value: &Value<'a>) -> Value<'a> {
        let (present, missing) = self.open(value);
        self.return_with(missing);
        present
    }

    /// Returns `value` from the current function or closure.
    pub(super) fn return_with(&mut self, value: Value<'a>) -> Value<'a> {
        let is_name_dependent = self.run.name_condition.is_some()
            && self.run.phase == Phase::Arm
            && !value.always_fails();
        let frame = self.frame();
        frame.has_name_dependent_exit |= is_name_dependent;
        frame.returned = std::mem::take(&mut frame.returned).or(value);
        Value::Never
    }
}
