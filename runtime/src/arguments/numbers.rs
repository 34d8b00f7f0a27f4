//! Handles the numbers that parsing as `f64` would change: those with too many digits, and those
//! meant for an `f32` or a 128-bit integer.

use std::cell::OnceCell;

use serde_json::{Value, json};

use super::Policy;
use super::text::outside_strings;
use crate::footprint;
use crate::place::{Place, Step};
use crate::rust_types::Width;

/// Marks the schema of a 128-bit integer, which accepts a large value as a string of digits.
pub(super) const TAKES_DIGITS: &str = "x-crewmaster-digits";
/// From this size up, several integers round to the same `f64`.
const INEXACT: f64 = (1_u64 << 53) as f64;
/// From this size up, rounding to `f64` may have erased a fraction of a tenth.
const COARSE: f64 = (1_u64 << 49) as f64;
/// The shortest decimal that rounds to `f32::MAX`.
const LARGEST_F32: f64 = 3.402_823_5e38;

/// Adjusts the schema of a number to accept exactly what its Rust type holds.
pub(super) fn fit_to_width(schema: &mut Value, width: Width) {
    match width {
        Width::Float32 => {
            for (keyword, bound) in [("minimum", -LARGEST_F32), ("maximum", LARGEST_F32)] {
                if schema[keyword].as_f64().is_none_or(|own| own.abs() > LARGEST_F32) {
                    schema[keyword] = bound.into();
                }
            }
        }
        Width::Integer128 => {
            let Some(sign) = unbounded_sign(schema) else { return };
            let digits =
                json!({"type": "string", "pattern": format!("^{sign}[1-9][0-9]{{18,38}}$")});
            let default = schema["default"].clone();
            *schema =
                json!({"anyOf": [schema.take(), digits], "default": default, TAKES_DIGITS: true});
        }
    }
}

/// A regular expression for the signs with which the schema accepts every integer of 19 digits or
/// more, or `None` if it has other limits on them.
fn unbounded_sign(schema: &Value) -> Option<&'static str> {
    let other_limits = ["enum", "const", "multipleOf", "exclusiveMinimum", "exclusiveMaximum"];
    if other_limits.iter().any(|keyword| schema.get(keyword).is_some()) {
        return None;
    }
    match (schema["minimum"].as_f64(), schema["maximum"].as_f64()) {
        (None, None) => Some("-?"),
        (Some(least), None) if least <= 1e18 => Some(""),
        (None, Some(most)) if most >= -1e18 => Some("-"),
        _ => None,
    }
}

/// The integer that a whole float stands for, if that is certain. `literal` is the number as the
/// caller wrote it, if known.
pub(super) fn exact_integer(float: f64, literal: Option<&str>) -> Option<i64> {
    let is_exact = match literal {
        Some(literal) => float.abs() < INEXACT && is_whole(literal),
        None => float.abs() < COARSE,
    };
    is_exact.then_some(float as i64)
}

/// Whether a JSON number, as it is written, has no fraction.
pub(super) fn is_whole(literal: &str) -> bool {
    let (mantissa, exponent) = literal.split_once(['e', 'E']).unwrap_or((literal, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = whole.bytes().chain(fraction.bytes()).filter(u8::is_ascii_digit);
    let Some(trailing_zeros) = digits.rev().position(|digit| digit != b'0') else { return true };
    let places = fraction.len() as i64 - trailing_zeros as i64;
    exponent.parse::<i64>().is_ok_and(|exponent| exponent >= places)
}

pub(super) fn is_plain_digits(literal: &str) -> bool {
    !literal.contains(['.', 'e', 'E'])
}

/// Looks up the numbers of the arguments as the caller wrote them, if they came as text.
pub(super) struct Literals<'a> {
    text: Option<&'a str>,
    most_bytes: usize,
    /// The arguments parsed again with each number as a string. Few calls need this.
    quoted: OnceCell<Option<Value>>,
}

impl<'a> Literals<'a> {
    pub fn of(text: Option<&'a str>, policy: Policy) -> Literals<'a> {
        Literals { text, most_bytes: policy.most_bytes, quoted: OnceCell::new() }
    }

    pub fn at(&self, place: &Place) -> Option<&str> {
        let quoted = self.quoted.get_or_init(|| self.read_quoted()).as_ref()?;
        Step::follow(&place.steps(), quoted)?.as_str()
    }

    fn read_quoted(&self) -> Option<Value> {
        let text = with_numbers_quoted(self.text?);
        footprint::check(text.as_bytes(), self.most_bytes).ok()?;
        serde_json::from_str(&text).ok()
    }
}

fn with_numbers_quoted(text: &str) -> String {
    let (mut quoted, mut in_number) = (String::with_capacity(text.len()), false);
    for (_, letter, is_outside) in outside_strings(text) {
        let is_of_number = match letter {
            '0'..='9' | '-' => is_outside,
            '.' | 'e' | 'E' | '+' => in_number,
            _ => false,
        };
        if is_of_number != in_number {
            quoted.push('"');
        }
        in_number = is_of_number;
        quoted.push(letter);
    }
    quoted
}
