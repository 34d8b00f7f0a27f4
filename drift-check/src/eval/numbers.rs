//! Numbers: arithmetic on constants, and the limits that the code sets on a parameter.

use serde_json::Number;

use super::Evaluator;
use super::patterns::all;
use super::trace::Fact;
use super::value::Value;
use crate::ir::{BinaryOp, Expr, Kind};
use crate::models::{Limit, Method};
use crate::source::Span;

impl<'a> Value<'a> {
    pub fn as_number(&self) -> Option<&Number> {
        if let Value::Number(number) = self { Some(number) } else { None }
    }
}

/// Folds `+`, `-` and `*`. `None` unless both sides are known integers and the result fits.
pub(super) fn arithmetic<'a>(op: BinaryOp, left: &Value, right: &Value) -> Option<Value<'a>> {
    let (left, right) = (left.as_number()?.as_i64()?, right.as_number()?.as_i64()?);
    let result = match op {
        BinaryOp::Add => left.checked_add(right),
        BinaryOp::Subtract => left.checked_sub(right),
        BinaryOp::Multiply => left.checked_mul(right),
        _ => None,
    };
    Some(Value::Number(result?.into()))
}

impl<'a> Evaluator<'_, 'a> {
    /// Evaluates `left < right`, or `left <= right`.
    pub(super) fn is_below(
        &mut self,
        left: &Value<'a>,
        right: &Value<'a>,
        or_equal: bool,
        at: Span,
    ) -> Value<'a> {
        for (value, other) in [(left, right), (right, left)] {
            other
                .as_number()
                .into_iter()
                .for_each(|limit| self.log_parts(value, at, Fact::ComparedWith(limit.clone())));
        }
        let unknown = self.opaque_operation(&[left.clone(), right.clone()], at);
        let [left, right] = [left, right].map(|side| side.as_number().and_then(Number::as_f64));
        left.zip(right)
            .map_or(unknown, |(left, right)| Value::Bool(left < right || or_equal && left == right))
    }

    /// Evaluates `(start..end).contains(&item)`.
    pub(super) fn is_in_range(
        &mut self,
        start_item_end: [&'a Expr; 3],
        is_inclusive: bool,
        at: Span,
    ) -> Value<'a> {
        let [start, item, end] = start_item_end.map(|expr| self.value(expr));
        let answers =
            [self.is_below(&start, &item, true, at), self.is_below(&item, &end, is_inclusive, at)];
        all(answers.map(|answer| answer.truth())).map_or(Value::Unknown, Value::Bool)
    }

    /// Whether a limit applies only to a copy: after `let short = wait.min(9)`, later code may
    /// still use all of `wait`.
    pub(super) fn limits_only_a_copy(&self, meaning: Method, receiver: &Expr) -> bool {
        let (Method::Limit(_), Kind::Local(limited)) = (meaning, &receiver.kind) else {
            return false;
        };
        self.program.function(self.function()).ir.body.any(|other| {
            matches!(other.kind, Kind::Local(local) if local == *limited)
                && other.at.start > receiver.at.start
        })
    }

    /// Evaluates `min`, `max` or `clamp`. `None` unless the limits are constants.
    pub(super) fn limit(
        &mut self,
        limit: Limit,
        value: &Value<'a>,
        limits: &[Value<'a>],
        at: Span,
    ) -> Option<Value<'a>> {
        let limits: Vec<_> = limits.iter().map(Value::as_number).collect::<Option<_>>()?;
        let (least, most) = match (limit, &limits[..]) {
            (Limit::AtLeast, &[least]) => (Some(least), None),
            (Limit::AtMost, &[most]) => (None, Some(most)),
            (Limit::Between, &[least, most]) => (Some(least), Some(most)),
            _ => return None,
        };
        least
            .into_iter()
            .for_each(|least| self.log_parts(value, at, Fact::RaisedTo(least.clone())));
        most.into_iter().for_each(|most| self.log_parts(value, at, Fact::LoweredTo(most.clone())));
        Some(value.map(|option| match option {
            Value::Number(number) => {
                let too_low = least.filter(|least| number.as_f64() < least.as_f64());
                let too_high = most.filter(|most| number.as_f64() > most.as_f64());
                Value::Number(too_low.or(too_high).unwrap_or(number).clone())
            }
            Value::Part(..) => option.clone(),
            other => self.opaque_operation(std::slice::from_ref(other), at),
        }))
    }
}
