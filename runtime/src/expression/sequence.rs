//! Iterating, repeating, indexing and slicing.

use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive};

use super::budget::Budget;
use super::fault::{Result, fail};
use super::format;
use super::value::Value;

pub(super) fn iterate(value: &Value, budget: &mut Budget) -> Result<Vec<Value>> {
    let count = length(value, budget)?;
    budget.step(count)?;
    match value {
        Value::Str(text) => text.chars().map(|letter| budget.text(letter.into())).collect(),
        Value::List(own) | Value::Tuple(own) => Ok(own.items.clone()),
        Value::Set(table) | Value::Dict(table) => Ok(table.keys().cloned().collect()),
        _ => Ok(Vec::new()),
    }
}

pub(super) fn length(value: &Value, budget: &mut Budget) -> Result<usize> {
    match value {
        Value::Str(text) => budget.scan(text.len()).map(|()| text.chars().count()),
        Value::List(own) | Value::Tuple(own) => Ok(own.items.len()),
        Value::Set(table) | Value::Dict(table) => Ok(table.entries.len()),
        _ => fail("TypeError", format!("'{}' has no items", value.type_name())),
    }
}

/// Makes a tuple of `items` if `like` is a tuple, and otherwise a list.
fn same_kind(like: &Value, items: Vec<Value>, budget: &mut Budget) -> Result<Value> {
    budget.items(items).map(if matches!(like, Value::Tuple(_)) {
        Value::Tuple
    } else {
        Value::List
    })
}

pub(super) fn repeat(value: &Value, count: &BigInt, budget: &mut Budget) -> Result<Value> {
    let count = match count.to_i64() {
        Some(count) => usize::try_from(count.max(0)).unwrap_or(usize::MAX),
        None if value.is_true() && count.is_positive() => usize::MAX,
        None => return fail("OverflowError", "the count is too large"),
    };
    match value {
        Value::Str(text) => budget
            .admit(text.len().saturating_mul(count))
            .and_then(|()| budget.text(text.repeat(count))),
        Value::List(own) | Value::Tuple(own) => {
            budget.admit(own.weight().saturating_mul(count))?;
            same_kind(
                value,
                own.items.iter().cycle().take(own.items.len() * count).cloned().collect(),
                budget,
            )
        }
        _ => not_a_sequence(value),
    }
}

fn not_a_sequence<T>(value: &Value) -> Result<T> {
    fail("TypeError", format!("'{}' is not a sequence", value.type_name()))
}

/// Reads an integer as an index. It is clamped to half the range of `i64`, so that adding a length
/// cannot overflow.
pub(super) fn position(value: &Value) -> Result<i64> {
    const FAR: i64 = i64::MAX / 2;
    match value.as_int() {
        Some(number) => Ok(number
            .to_i64()
            .unwrap_or(if number.is_negative() { -FAR } else { FAR })
            .clamp(-FAR, FAR)),
        None => fail("TypeError", format!("expected an integer, not '{}'", value.type_name())),
    }
}

pub(super) fn index(base: &Value, key: &Value, budget: &mut Budget) -> Result<Value> {
    let at = |budget: &mut Budget| {
        let (position, count) = (position(key)?, length(base, budget)? as i64);
        match (-count..count).contains(&position) {
            true => Ok(position.rem_euclid(count) as usize),
            false => fail("IndexError", format!("{} index out of range", base.type_name())),
        }
    };
    match base {
        Value::Dict(table) => match table.get(key, budget)? {
            Some(value) => Ok(value.clone()),
            None => {
                fail("KeyError", format!("{:.200}", format::repr(key, budget).unwrap_or_default()))
            }
        },
        Value::Str(text) => {
            at(budget).and_then(|at| budget.text(text.chars().nth(at).into_iter().collect()))
        }
        Value::List(own) | Value::Tuple(own) => Ok(own.items[at(budget)?].clone()),
        _ => not_a_sequence(base),
    }
}

/// Evaluates `base[start:stop:step]`. `bounds` holds those three, with `None` for any left out.
pub(super) fn slice(base: &Value, bounds: &[Value], budget: &mut Budget) -> Result<Value> {
    if !matches!(base, Value::Str(_) | Value::List(_) | Value::Tuple(_)) {
        return not_a_sequence(base);
    }
    let given = |index: usize| {
        (!matches!(bounds[index], Value::None)).then(|| position(&bounds[index])).transpose()
    };
    let (step, count) = (given(2)?.unwrap_or(1), length(base, budget)? as i64);
    if step == 0 {
        return fail("ValueError", "slice step cannot be zero");
    }
    // Offsets count from the end where the slice starts, which is the back for a negative step.
    let offset = |position: i64| {
        let from_front = if position < 0 { position + count } else { position };
        if step > 0 { from_front } else { count - 1 - from_front }.clamp(0, count) as usize
    };
    let (start, stop) = (given(0)?.map_or(0, offset), given(1)?.map_or(count as usize, offset));
    fn pick<T, C: FromIterator<T>>(
        all: impl DoubleEndedIterator<Item = T>,
        start: usize,
        stop: usize,
        step: i64,
    ) -> C {
        let stride = usize::try_from(step.unsigned_abs()).unwrap_or(usize::MAX);
        match step > 0 {
            true => all.take(stop).skip(start).step_by(stride).collect(),
            false => all.rev().take(stop).skip(start).step_by(stride).collect(),
        }
    }
    match base {
        Value::List(own) | Value::Tuple(own) => {
            let picked: Vec<_> = pick(own.items.iter(), start, stop, step);
            same_kind(base, picked.into_iter().cloned().collect(), budget)
        }
        Value::Str(text) => budget.text(pick(text.chars(), start, stop, step)),
        _ => not_a_sequence(base),
    }
}
