//! The functions that an expression may call.

use num_traits::Signed;

use super::budget::Budget;
use super::fault::{Result, fail};
use super::numbers::{parse_float, parse_int, round_float, round_to_tens, to_float, to_int};
use super::operator::{Comparison, Operator};
use super::sequence::{iterate, length, position};
use super::value::Value;
use super::{arithmetic, compare, format};

type Function = fn(&[Value], &mut Budget) -> Result<Value>;

/// A built-in function: its name, its minimum and maximum number of arguments, and its code.
#[derive(Clone, Copy)]
pub(super) struct Builtin(&'static str, usize, usize, Function);

const ALL: [Builtin; 14] = [
    Builtin("abs", 1, 1, abs),
    Builtin("bool", 0, 1, |given, _| Ok(Value::Bool(given.first().is_some_and(Value::is_true)))),
    Builtin("dict", 0, 1, dict),
    Builtin("float", 0, 1, float),
    Builtin("int", 0, 2, int),
    Builtin("len", 1, 1, |given, budget| {
        length(&given[0], budget).and_then(|count| budget.int(count))
    }),
    Builtin("list", 0, 1, |given, budget| {
        contents(given, budget).and_then(|items| budget.items(items)).map(Value::List)
    }),
    Builtin("max", 1, usize::MAX, |given, budget| extreme(Comparison::Greater, given, budget)),
    Builtin("min", 1, usize::MAX, |given, budget| extreme(Comparison::Less, given, budget)),
    Builtin("round", 1, 2, round),
    Builtin("set", 0, 1, |given, budget| {
        contents(given, budget).and_then(|items| budget.set(items))
    }),
    Builtin("str", 0, 1, str),
    Builtin("sum", 1, 2, sum),
    Builtin("tuple", 0, 1, |given, budget| {
        contents(given, budget).and_then(|items| budget.items(items)).map(Value::Tuple)
    }),
];

impl Builtin {
    pub fn named(name: &str) -> Option<Builtin> {
        ALL.into_iter().find(|builtin| builtin.0 == name)
    }

    /// The names of all the functions, for an error message.
    pub fn list() -> String {
        ALL.map(|builtin| builtin.0).join(", ")
    }

    pub fn call(self, given: &[Value], budget: &mut Budget) -> Result<Value> {
        let Builtin(name, least, most, function) = self;
        if !(least..=most).contains(&given.len()) {
            return fail("TypeError", format!("{name}() does not take {} arguments", given.len()));
        }
        function(given, budget)
    }
}

/// The items of the first argument, if there is one.
fn contents(given: &[Value], budget: &mut Budget) -> Result<Vec<Value>> {
    given.first().map_or(Ok(Vec::new()), |first| iterate(first, budget))
}

fn abs(given: &[Value], budget: &mut Budget) -> Result<Value> {
    if let Value::Float(number) = given[0] {
        Ok(Value::Float(number.abs()))
    } else {
        budget.int(to_int(&given[0])?.abs())
    }
}

fn str(given: &[Value], budget: &mut Budget) -> Result<Value> {
    let text = given.first().map(|value| format::str(value, budget)).transpose()?;
    budget.text(text.unwrap_or_default())
}

fn dict(given: &[Value], budget: &mut Budget) -> Result<Value> {
    if let [Value::Dict(_)] = given {
        return Ok(given[0].clone());
    }
    let (mut pairs, mut fault) = (Vec::new(), Ok(()));
    for item in contents(given, budget)? {
        match iterate(&item, budget).map(<[Value; 2]>::try_from) {
            Ok(Ok(pair)) => pairs.push(pair.into()),
            other => {
                fault = other
                    .and_then(|_| fail("ValueError", "each item of a dict() has to be a pair"));
                break;
            }
        }
    }
    // The table is built before `fault` is returned, because Python reports a bad key in an earlier
    // pair first.
    let table = budget.table(pairs)?;
    fault.map(|()| Value::Dict(table))
}

/// Parses `text`, and charges for its length. `what` names the wanted type in the error.
fn parsed<T>(
    text: &str,
    what: &str,
    budget: &mut Budget,
    parse: impl FnOnce(&str) -> Option<T>,
) -> Result<T> {
    budget.step(text.len() / 4)?;
    parse(text)
        .map_or_else(|| fail("ValueError", format!("cannot read '{text:.200}' as {what}")), Ok)
}

fn float(given: &[Value], budget: &mut Budget) -> Result<Value> {
    match given {
        [] => Ok(0.0),
        [Value::Str(text)] => parsed(text, "a float", budget, parse_float),
        _ => to_float(&given[0]),
    }
    .map(Value::Float)
}

fn int(given: &[Value], budget: &mut Budget) -> Result<Value> {
    let number = match (given, given.get(1).map(position).transpose()?) {
        ([], _) => 0.into(),
        (_, Some(base)) if !matches!(base, 0 | 2..=36) => {
            return fail("ValueError", "the base has to be from 2 to 36, or 0");
        }
        ([Value::Str(text), ..], base) => {
            parsed(text, "an integer", budget, |text| parse_int(text, base.unwrap_or(10) as u32))?
        }
        (_, Some(_)) => return fail("TypeError", "only a string can be read in a base"),
        _ => to_int(&given[0])?,
    };
    budget.int(number)
}

/// `max` or `min`: the first value that no later one `beats`.
fn extreme(beats: Comparison, given: &[Value], budget: &mut Budget) -> Result<Value> {
    let mut candidates =
        if given.len() == 1 { contents(given, budget)? } else { given.to_vec() }.into_iter();
    let Some(first) = candidates.next() else { return fail("ValueError", "the sequence is empty") };
    candidates.try_fold(first, |best, next| {
        Ok(if compare::holds(beats, &next, &best, budget)? { next } else { best })
    })
}

fn round(given: &[Value], budget: &mut Budget) -> Result<Value> {
    let digits =
        given.get(1).filter(|digits| !matches!(digits, Value::None)).map(position).transpose()?;
    budget.step((given[0].weight() / 64).saturating_pow(2))?;
    match (&given[0], digits) {
        (Value::Float(number), None) => {
            budget.int(to_int(&Value::Float(number.round_ties_even()))?)
        }
        (Value::Float(number), Some(digits)) => round_float(*number, digits).map(Value::Float),
        (whole, digits) => budget.int(round_to_tens(
            &to_int(whole)?,
            digits.unwrap_or(0).min(0).unsigned_abs(),
            false,
        )),
    }
}

fn sum(given: &[Value], budget: &mut Budget) -> Result<Value> {
    let start = match given.get(1) {
        Some(Value::Str(_)) => return fail("TypeError", "sum() cannot add strings"),
        Some(start) => start.clone(),
        None => budget.int(0)?,
    };
    contents(given, budget)?
        .iter()
        .try_fold(start, |total, item| arithmetic::apply(Operator::Add, &total, item, budget))
}
