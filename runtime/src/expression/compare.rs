//! Equality, order and membership.

use std::cmp::Ordering;

use num_bigint::BigInt;
use num_traits::FromPrimitive;

use super::budget::Budget;
use super::fault::{Result, fail};
use super::operator::Comparison;
use super::value::{Table, Value};

/// Evaluates `left comparison right` as Python does.
pub(super) fn holds(
    comparison: Comparison,
    left: &Value,
    right: &Value,
    budget: &mut Budget,
) -> Result<bool> {
    let test = match comparison {
        Comparison::Equal | Comparison::NotEqual => {
            return Ok(equal(left, right, budget)? == (comparison == Comparison::Equal));
        }
        Comparison::In | Comparison::NotIn => {
            return Ok(contains(right, left, budget)? == (comparison == Comparison::In));
        }
        Comparison::Less => Ordering::is_lt,
        Comparison::LessOrEqual => Ordering::is_le,
        Comparison::Greater => Ordering::is_gt,
        Comparison::GreaterOrEqual => Ordering::is_ge,
    };
    Ok(order(left, right, budget)?.is_some_and(test))
}

fn is_number(value: &Value) -> bool {
    matches!(value, Value::Bool(_) | Value::Int(_) | Value::Float(_))
}

fn equal(left: &Value, right: &Value, budget: &mut Budget) -> Result<bool> {
    budget.step(1)?;
    match (left, right) {
        (Value::None, Value::None) => Ok(true),
        (Value::List(a), Value::List(b)) | (Value::Tuple(a), Value::Tuple(b)) => Ok(a.items.len()
            == b.items.len()
            && first_difference(&a.items, &b.items, budget)?.is_none()),
        (Value::Set(a), Value::Set(b)) | (Value::Dict(a), Value::Dict(b)) => {
            Ok(a.entries.len() == b.entries.len() && is_subset(a, b, budget)?)
        }
        (Value::Str(a), Value::Str(b)) => budget.scan(a.len().min(b.len())).map(|()| a == b),
        _ if is_number(left) && is_number(right) => {
            Ok(order(left, right, budget)? == Some(Ordering::Equal))
        }
        _ => Ok(false),
    }
}

fn first_difference<'v>(
    a: &'v [Value],
    b: &'v [Value],
    budget: &mut Budget,
) -> Result<Option<(&'v Value, &'v Value)>> {
    for (a, b) in a.iter().zip(b) {
        if !equal(a, b, budget)? {
            return Ok(Some((a, b)));
        }
    }
    Ok(None)
}

/// Whether every entry of `part` is also in `whole`.
fn is_subset(part: &Table, whole: &Table, budget: &mut Budget) -> Result<bool> {
    for (key, value) in &part.entries {
        if !whole.get(key, budget)?.map_or(Ok(false), |other| equal(value, other, budget))? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Orders two values. It is `None` for NaN, and for two sets of which neither contains the other.
fn order(left: &Value, right: &Value, budget: &mut Budget) -> Result<Option<Ordering>> {
    if let (Some(a), Some(b)) = (left.as_int(), right.as_int()) {
        return budget.step(left.weight() / 64).map(|()| Some(a.cmp(&b)));
    }
    Ok(match (left, right) {
        (Value::Float(a), Value::Float(b)) => a.partial_cmp(b),
        (Value::Float(a), Value::Bool(_) | Value::Int(_)) => {
            right.as_int().and_then(|b| compare_exactly(*a, &b))
        }
        (Value::Bool(_) | Value::Int(_), Value::Float(b)) => {
            left.as_int().and_then(|a| compare_exactly(*b, &a)).map(Ordering::reverse)
        }
        (Value::Str(a), Value::Str(b)) => {
            budget.scan(a.len().min(b.len())).map(|()| Some(a.cmp(b)))?
        }
        (Value::List(a), Value::List(b)) | (Value::Tuple(a), Value::Tuple(b)) => {
            match first_difference(&a.items, &b.items, budget)? {
                Some((a, b)) => order(a, b, budget)?,
                None => Some(a.items.len().cmp(&b.items.len())),
            }
        }
        (Value::Set(a), Value::Set(b)) => {
            let by_size = a.entries.len().cmp(&b.entries.len());
            if by_size.is_le() { is_subset(a, b, budget) } else { is_subset(b, a, budget) }?
                .then_some(by_size)
        }
        _ => {
            return fail(
                "TypeError",
                format!("'{}' and '{}' have no order", left.type_name(), right.type_name()),
            );
        }
    })
}

/// Compares a float with an integer, without rounding the integer to a float.
fn compare_exactly(float: f64, integer: &BigInt) -> Option<Ordering> {
    match BigInt::from_f64(float) {
        Some(whole) => Some(whole.cmp(integer).then(float.fract().partial_cmp(&0.0)?)),
        None => float.partial_cmp(&0.0),
    }
}

fn contains(whole: &Value, part: &Value, budget: &mut Budget) -> Result<bool> {
    match (whole, part) {
        (Value::Str(text), Value::Str(piece)) => {
            budget.scan(text.len() + piece.len()).map(|()| text.contains(piece.as_str()))
        }
        (Value::List(own) | Value::Tuple(own), _) => own
            .items
            .iter()
            .map(|item| equal(item, part, budget))
            .find(|is_equal| !matches!(is_equal, Ok(false)))
            .unwrap_or(Ok(false)),
        // Python would look for the set as a frozenset, and this language has none.
        (Value::Set(_), Value::Set(_)) => Ok(false),
        (Value::Set(table) | Value::Dict(table), _) => Ok(table.get(part, budget)?.is_some()),
        _ => fail(
            "TypeError",
            format!("cannot look for '{}' in '{}'", part.type_name(), whole.type_name()),
        ),
    }
}
