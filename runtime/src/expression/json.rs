//! Converts arguments from JSON, and the result back to JSON.

use num_traits::ToPrimitive;
use serde_json::{Number, Value as Json};

use super::budget::Budget;
use super::fault::{Result, fail};
use super::numbers::{float_text, int_text};
use super::value::Value;
use crate::schema::{Object, sorted};

pub(super) fn read(json: &Json, budget: &mut Budget) -> Result<Value> {
    budget.step(1)?;
    match json {
        Json::Null => Ok(Value::None),
        Json::Bool(flag) => Ok(Value::Bool(*flag)),
        Json::Number(number) => match number.as_i128() {
            Some(whole) => budget.int(whole),
            None => Ok(Value::Float(number.as_f64().unwrap_or(f64::NAN))),
        },
        Json::String(text) => budget.text(text.clone()),
        Json::Array(items) => {
            let items = items.iter().map(|item| read(item, budget)).collect::<Result<_>>()?;
            budget.items(items).map(Value::List)
        }
        Json::Object(fields) => {
            let pairs = fields
                .iter()
                .map(|(key, field)| Ok((budget.text(key.clone())?, read(field, budget)?)));
            let pairs = pairs.collect::<Result<Vec<_>>>()?;
            budget.table(pairs).map(Value::Dict)
        }
    }
}

pub(super) fn write(value: &Value) -> Result<Json> {
    unsorted(value).map(sorted)
}

fn unsorted(value: &Value) -> Result<Json> {
    let number = |number: Option<Number>, what: &str| {
        number.map_or_else(
            || fail("ValueError", format!("JSON cannot hold {what}; use str()")),
            |number| Ok(number.into()),
        )
    };
    match value {
        Value::None => Ok(Json::Null),
        Value::Bool(flag) => Ok((*flag).into()),
        Value::Int(whole) => number(
            whole.to_i64().map(Number::from).or(whole.to_u64().map(Number::from)),
            "an integer past 64 bits",
        ),
        Value::Float(float) => number(Number::from_f64(*float), "NaN or an infinity"),
        Value::Str(text) => Ok(text.as_str().into()),
        Value::List(own) | Value::Tuple(own) => own.items.iter().map(unsorted).collect(),
        Value::Set(table) => table.keys().map(unsorted).collect(),
        Value::Dict(table) => {
            let mut fields = Object::new();
            for (key, value) in &table.entries {
                let key = key_text(key)?;
                if fields.insert(key.clone(), unsorted(value)?).is_some() {
                    return fail("ValueError", format!("two keys are both \"{key:.200}\" in JSON"));
                }
            }
            Ok(fields.into())
        }
    }
}

/// A dict's key as the string that Python's `json.dumps` would write.
fn key_text(key: &Value) -> Result<String> {
    match key {
        Value::Str(text) => Ok((**text).clone()),
        Value::Int(whole) => int_text(whole),
        Value::Float(float) => unsorted(key).map(|_| float_text(*float)),
        Value::None | Value::Bool(_) => unsorted(key).map(|json| json.to_string()),
        _ => fail("TypeError", format!("a '{}' cannot be a key in JSON", key.type_name())),
    }
}
