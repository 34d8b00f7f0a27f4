//! Exact conversions between integers, floats and text.

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{FromPrimitive, Signed, ToPrimitive, Zero};
use unicode_general_category::{GeneralCategory, get_general_category};

use super::fault::{Result, fail};
use super::value::Value;

/// Python refuses to convert longer integers to or from decimal text.
const MOST_DIGITS: usize = 4_300;

fn finite(number: Option<f64>) -> Result<f64> {
    number
        .filter(|number| number.is_finite())
        .map_or_else(|| fail("OverflowError", "the number is too large for a float"), Ok)
}

pub(super) fn to_float(value: &Value) -> Result<f64> {
    match (value, value.as_int()) {
        (Value::Float(number), _) => Ok(*number),
        (_, Some(number)) => finite(number.to_f64()),
        _ => fail("TypeError", format!("expected a real number, not '{}'", value.type_name())),
    }
}

/// Python's `int()` of a number, which drops any fraction.
pub(super) fn to_int(value: &Value) -> Result<BigInt> {
    match (value, value.as_int()) {
        (Value::Float(number), _) if number.is_nan() => {
            fail("ValueError", "cannot convert NaN to an integer")
        }
        (Value::Float(number), _) => BigInt::from_f64(*number)
            .map_or_else(|| fail("OverflowError", "cannot convert infinity to an integer"), Ok),
        (_, Some(number)) => Ok((*number).clone()),
        _ => fail("TypeError", format!("expected a real number, not '{}'", value.type_name())),
    }
}

/// `a / b` as the nearest float. Converting each to a float first would round twice, or overflow.
pub(super) fn quotient(a: &BigInt, b: &BigInt) -> Result<f64> {
    let (top, bottom) = (a.abs(), b.abs());
    let scaled = |shift: i64| {
        if shift < 0 { (&top << -shift, bottom.clone()) } else { (top.clone(), &bottom << shift) }
    };
    let guess = top.bits() as i64 - bottom.bits() as i64;
    let (high, low) = scaled(guess);
    // The exponent of the last of the result's 53 bits, or of the smallest subnormal.
    let unit = (guess - i64::from(high < low) - 52).max(-1074);
    let (high, low) = scaled(unit);
    let half = |part: i64| 2.0_f64.powi(part.min(1_024) as i32);
    let size = nearest(&high, &low, false)
        .to_f64()
        .map(|digits| digits * half(unit / 2) * half(unit - unit / 2));
    finite(size).map(|size| if a.is_negative() == b.is_negative() { size } else { -size })
}

/// `a / b` rounded to the nearest integer, with ties to even. `is_more` says that the true `a` is
/// slightly greater than the one given, so that there is no tie.
fn nearest(a: &BigInt, b: &BigInt, is_more: bool) -> BigInt {
    let (whole, remainder) = a.div_mod_floor(b);
    let order = (remainder * 2_u8).cmp(b);
    if order.is_gt() || order.is_eq() && (is_more || whole.is_odd()) { whole + 1 } else { whole }
}

/// Rounds `number` to a multiple of `10 ** places`. `is_more` is as for `nearest`.
pub(super) fn round_to_tens(number: &BigInt, places: u64, is_more: bool) -> BigInt {
    match u32::try_from(places) {
        Ok(places) if u64::from(places) <= 1 + number.bits() / 3 => {
            let unit = BigInt::from(10).pow(places);
            nearest(number, &unit, is_more) * unit
        }
        _ => BigInt::zero(),
    }
}

/// Python's `round(number, digits)` for a float.
pub(super) fn round_float(number: f64, digits: i64) -> Result<f64> {
    match usize::try_from(digits) {
        _ if !number.is_finite() => Ok(number),
        Ok(digits) => finite(fixed(number, digits.min(EXACT_DIGITS)).parse().ok()),
        Err(_) => {
            let rounded = round_to_tens(
                &to_int(&Value::Float(number.abs()))?,
                digits.unsigned_abs(),
                number.fract() != 0.0,
            );
            finite(rounded.to_f64()).map(|size| size.copysign(number))
        }
    }
}

/// No float has more digits than this after its point.
const EXACT_DIGITS: usize = 1_074;

/// Formats a float with `digits` digits after the point, as `%.Nf` does.
pub(super) fn fixed(number: f64, digits: usize) -> String {
    match number.is_finite() {
        true => {
            format!("{number:.0$}", digits.min(EXACT_DIGITS))
                + &"0".repeat(digits.saturating_sub(EXACT_DIGITS))
        }
        false => float_text(number),
    }
}

/// Python's `repr` of a float: the shortest text that reads back as the same number.
pub(super) fn float_text(number: f64) -> String {
    let shortest = format!("{number:e}");
    let Some((mantissa, _)) = shortest.split_once('e') else { return shortest.to_lowercase() };
    // If two texts are equally close, Rust picks the higher and Python the even one.
    let even = format!("{number:.0$e}", mantissa.bytes().filter(u8::is_ascii_digit).count() - 1);
    let chosen = if even.parse() == Ok(number) { &even } else { &shortest };
    let (mantissa, exponent) = chosen.split_once('e').unwrap_or_default();
    let (sign, digits) =
        (if number.is_sign_negative() { "-" } else { "" }, mantissa.replace(['-', '.'], ""));
    match exponent.parse::<isize>().unwrap_or_default() {
        exponent @ -4..0 => format!("{sign}0.{}{digits}", "0".repeat(exponent.unsigned_abs() - 1)),
        exponent @ 0..16 => {
            let padded = format!("{digits:0<width$}", width = exponent.unsigned_abs() + 2);
            let (whole, fraction) = padded.split_at(exponent.unsigned_abs() + 1);
            format!("{sign}{whole}.{fraction}")
        }
        exponent => format!("{mantissa}e{exponent:+03}"),
    }
}

pub(super) fn int_text(number: &BigInt) -> Result<String> {
    let text = (number.bits() <= 4 * MOST_DIGITS as u64).then(|| number.to_string());
    text.filter(|text| text.trim_start_matches('-').len() <= MOST_DIGITS).map_or_else(
        || {
            fail(
                "ValueError",
                format!("an integer of over {MOST_DIGITS} digits cannot be written as text"),
            )
        },
        Ok,
    )
}

/// Trims and lowercases the text of a number, and turns the digits of any script into ASCII.
fn normalize(text: &str) -> String {
    let is_digit = |code| {
        char::from_u32(code)
            .is_some_and(|letter| get_general_category(letter) == GeneralCategory::DecimalNumber)
    };
    let in_ascii = |letter: char| match letter.is_ascii() || !is_digit(letter.into()) {
        true => letter.to_ascii_lowercase(),
        // Unicode keeps each script's ten digits together and in order, so a digit's value is the
        // number of digits just before it.
        false => char::from(
            b'0' + ((0..u32::from(letter)).rev().take_while(|code| is_digit(*code)).count() % 10)
                as u8,
        ),
    };
    text.trim().chars().map(in_ascii).collect()
}

/// Removes the underscores from a number, or fails if one is not between two digits.
fn without_underscores(text: &str, radix: u32) -> Option<String> {
    let is_digit = |letter: char| letter.is_digit(radix);
    let is_between = |(at, _): (usize, &str)| {
        text[..at].ends_with(is_digit) && text[at + 1..].starts_with(is_digit)
    };
    text.match_indices('_').all(is_between).then(|| text.replace('_', ""))
}

/// Python's `int(text, base)`. With base 0, a prefix such as `0x` gives the base, as in a literal.
pub(super) fn parse_int(text: &str, base: u32) -> Option<BigInt> {
    let text = normalize(text);
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(&text);
    let prefixed = [("0x", 16), ("0o", 8), ("0b", 2)]
        .into_iter()
        .filter(|(_, radix)| base == 0 || base == *radix)
        .find_map(|(prefix, radix)| {
            unsigned
                .strip_prefix(prefix)
                .map(|rest| (rest.strip_prefix('_').unwrap_or(rest), radix))
        });
    let (digits, radix) = prefixed.unwrap_or((unsigned, if base == 0 { 10 } else { base }));
    let digits = without_underscores(digits, radix)
        .filter(|digits| digits.chars().all(|digit| digit.is_digit(radix)))?;
    if digits.len() > MOST_DIGITS && !radix.is_power_of_two() {
        return None;
    }
    let size = BigInt::parse_bytes(digits.as_bytes(), radix)?;
    let is_old_octal =
        base == 0 && prefixed.is_none() && digits.starts_with('0') && !size.is_zero();
    (!is_old_octal).then(|| if text.starts_with('-') { -size } else { size })
}

pub(super) fn parse_float(text: &str) -> Option<f64> {
    without_underscores(&normalize(text), 10)?.parse().ok()
}
