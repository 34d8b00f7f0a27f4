//! The arithmetic operators, on every type that has them.

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{Signed, ToPrimitive, Zero};

use super::budget::Budget;
use super::fault::{Result, fail};
use super::numbers::{quotient, to_float};
use super::operator::Operator;
use super::value::Value;
use super::{format, sequence};

pub(super) fn negate(value: &Value, budget: &mut Budget) -> Result<Value> {
    match (value, value.as_int()) {
        (Value::Float(number), _) => Ok(Value::Float(-number)),
        (_, Some(number)) => budget.int(-&*number),
        _ => fail("TypeError", format!("bad operand type for unary -: '{}'", value.type_name())),
    }
}

/// Evaluates `left operator right` as Python does.
pub(super) fn apply(
    operator: Operator,
    left: &Value,
    right: &Value,
    budget: &mut Budget,
) -> Result<Value> {
    use Value::{Bool, Float, Int, List, Set, Str, Tuple};
    if let (Some(a), Some(b)) = (left.as_int(), right.as_int()) {
        return integers(operator, &a, &b, budget);
    }
    if let (Operator::Multiply, items @ (Str(_) | List(_) | Tuple(_)), count)
    | (Operator::Multiply, count, items @ (Str(_) | List(_) | Tuple(_))) =
        (operator, left, right)
        && let Some(count) = count.as_int()
    {
        return sequence::repeat(items, &count, budget);
    }
    match (operator, left, right) {
        (_, Bool(_) | Int(_) | Float(_), Bool(_) | Int(_) | Float(_)) => {
            floats(operator, to_float(left)?, to_float(right)?).map(Float)
        }
        (Operator::Add, Str(a), Str(b)) => budget.text([a.as_str(), b.as_str()].concat()),
        (Operator::Add, List(a), List(b)) => {
            budget.items([&a.items[..], &b.items[..]].concat()).map(List)
        }
        (Operator::Add, Tuple(a), Tuple(b)) => {
            budget.items([&a.items[..], &b.items[..]].concat()).map(Tuple)
        }
        (Operator::Modulo, Str(template), _) => format::percent(template, right, budget),
        (Operator::Subtract, Set(all), Set(unwanted)) => {
            let mut kept = Vec::new();
            for key in all.keys() {
                kept.extend(unwanted.get(key, budget)?.is_none().then(|| key.clone()));
            }
            budget.set(kept)
        }
        _ => {
            let (symbol, left, right) = (operator.symbol(), left.type_name(), right.type_name());
            fail(
                "TypeError",
                format!("unsupported operand types for {symbol}: '{left}' and '{right}'"),
            )
        }
    }
}

fn by_zero<T>() -> Result<T> {
    fail("ZeroDivisionError", "division by zero")
}

/// Arithmetic on two integers. The steps charged grow with the product of their sizes, as the cost
/// of multiplying and dividing does.
fn integers(operator: Operator, a: &BigInt, b: &BigInt, budget: &mut Budget) -> Result<Value> {
    budget.step(((1 + a.bits() / 512) * (1 + b.bits() / 512)) as usize)?;
    let result = match operator {
        Operator::Add => a + b,
        Operator::Subtract => a - b,
        Operator::Multiply => a * b,
        Operator::Divide | Operator::FloorDivide | Operator::Modulo if b.is_zero() => {
            return by_zero();
        }
        Operator::Divide => return quotient(a, b).map(Value::Float),
        Operator::FloorDivide => a.div_floor(b),
        Operator::Modulo => a.mod_floor(b),
        Operator::Power if b.is_negative() => {
            let [a, b] = [a, b].map(|number| to_float(&Value::Int(number.clone().into())));
            return floats(operator, a?, b?).map(Value::Float);
        }
        // Powers of 0, 1 and -1 stay small, so the exponent may be of any size.
        Operator::Power if a.bits() <= 1 && !b.is_zero() => {
            if b.is_even() {
                a.abs()
            } else {
                a.clone()
            }
        }
        Operator::Power => {
            let exponent = b.to_u32().unwrap_or(u32::MAX);
            let least_bits = a.bits().saturating_sub(1).saturating_mul(exponent.into());
            budget.admit_bits(least_bits)?;
            budget.step((least_bits / 512).saturating_pow(2) as usize)?;
            a.pow(exponent)
        }
    };
    budget.int(result)
}

fn floats(operator: Operator, a: f64, b: f64) -> Result<f64> {
    Ok(match operator {
        Operator::Add => a + b,
        Operator::Subtract => a - b,
        Operator::Multiply => a * b,
        Operator::Power => return power(a, b),
        _ if b == 0.0 => return by_zero(),
        Operator::Divide => a / b,
        Operator::FloorDivide => floored(a, b).0,
        Operator::Modulo => floored(a, b).1,
    })
}

/// Python's `divmod`: the quotient rounded down, and a remainder with the sign of `b`.
fn floored(a: f64, b: f64) -> (f64, f64) {
    let (mut remainder, mut whole) = (a % b, (a - a % b) / b);
    if remainder == 0.0 {
        remainder = 0.0_f64.copysign(b);
    } else if (b < 0.0) != (remainder < 0.0) {
        (remainder, whole) = (remainder + b, whole - 1.0);
    }
    // Rounding may have left the quotient just off the whole number that it should be.
    let nearest = whole.floor() + if whole - whole.floor() > 0.5 { 1.0 } else { 0.0 };
    (if whole == 0.0 { 0.0_f64.copysign(a / b) } else { nearest }, remainder)
}

fn power(base: f64, exponent: f64) -> Result<f64> {
    let result = base.powf(exponent);
    match result {
        _ if !base.is_finite() || !exponent.is_finite() => Ok(result),
        _ if base == 0.0 && exponent < 0.0 => {
            fail("ZeroDivisionError", "zero cannot be raised to a negative power")
        }
        _ if result.is_nan() => fail("ValueError", "the result would be a complex number"),
        _ if result.is_infinite() => fail("OverflowError", "the result is too large for a float"),
        _ => Ok(result),
    }
}
