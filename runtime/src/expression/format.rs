//! Formats values as text: Python's `str`, `repr` and `%` operator.

use std::fmt::Write;

use unicode_general_category::{GeneralCategory, get_general_category};

use super::budget::Budget;
use super::fault::{Result, fail};
use super::numbers::{fixed, float_text, int_text, to_float, to_int};
use super::value::Value;

pub(super) fn str(value: &Value, budget: &mut Budget) -> Result<String> {
    if let Value::Str(text) = value { Ok((**text).clone()) } else { repr(value, budget) }
}

pub(super) fn repr(value: &Value, budget: &mut Budget) -> Result<String> {
    let mut text = String::new();
    write(value, &mut text, budget).map(|()| text)
}

/// Appends the `repr` of `value` to `out`.
fn write(value: &Value, out: &mut String, budget: &mut Budget) -> Result<()> {
    budget.step(1)?;
    let mut list =
        |[open, close]: [&str; 2], entries: &mut dyn Iterator<Item = (&Value, Option<&Value>)>| {
            out.push_str(open);
            for (index, (item, paired)) in entries.enumerate() {
                out.push_str(if index > 0 { ", " } else { "" });
                write(item, out, budget)?;
                if let Some(paired) = paired {
                    out.push_str(": ");
                    write(paired, out, budget)?;
                }
            }
            out.push_str(close);
            Ok(())
        };
    match value {
        Value::List(own) => list(["[", "]"], &mut own.items.iter().map(|item| (item, None)))?,
        Value::Tuple(own) => list(
            ["(", if own.items.len() == 1 { ",)" } else { ")" }],
            &mut own.items.iter().map(|item| (item, None)),
        )?,
        Value::Set(table) if table.entries.is_empty() => out.push_str("set()"),
        Value::Set(table) => list(["{", "}"], &mut table.keys().map(|key| (key, None)))?,
        Value::Dict(table) => {
            list(["{", "}"], &mut table.entries.iter().map(|(key, value)| (key, Some(value))))?
        }
        Value::None => out.push_str("None"),
        Value::Bool(flag) => out.push_str(if *flag { "True" } else { "False" }),
        Value::Int(number) => out.push_str(
            &int_text(number).and_then(|text| budget.step(text.len() / 8).map(|()| text))?,
        ),
        Value::Float(number) => out.push_str(&float_text(*number)),
        Value::Str(text) => quote(text, out, budget)?,
    }
    budget.admit(out.len())
}

/// Appends `text` in quotes, with the escapes that Python's `repr` uses.
fn quote(text: &str, out: &mut String, budget: &mut Budget) -> Result<()> {
    budget.step(text.len() / 16)?;
    let mark = if text.contains('\'') && !text.contains('"') { '"' } else { '\'' };
    out.push(mark);
    for letter in text.chars() {
        _ = match (letter, u32::from(letter)) {
            ('\t' | '\n' | '\r' | '\\', _) => write!(out, "{}", letter.escape_default()),
            _ if letter == mark => write!(out, "\\{mark}"),
            _ if is_printable(letter) => out.write_char(letter),
            (_, code @ ..=0xff) => write!(out, "\\x{code:02x}"),
            (_, code @ ..=0xffff) => write!(out, "\\u{code:04x}"),
            (_, code) => write!(out, "\\U{code:08x}"),
        };
        // Escapes can make a text four times as long.
        budget.admit(out.len())?;
    }
    out.push(mark);
    Ok(())
}

fn is_printable(letter: char) -> bool {
    use GeneralCategory::{
        Control, Format, LineSeparator, ParagraphSeparator, PrivateUse, SpaceSeparator, Unassigned,
    };
    if letter.is_ascii() {
        return !letter.is_ascii_control();
    }
    !matches!(
        get_general_category(letter),
        Control
            | Format
            | PrivateUse
            | Unassigned
            | LineSeparator
            | ParagraphSeparator
            | SpaceSeparator
    )
}

/// A part of a `%` template: literal text, or one of `%s`, `%r`, `%d` and `%.Nf`.
enum Piece<'a> {
    Text(&'a str),
    Str,
    Repr,
    Int,
    Fixed(usize),
}

fn pieces(mut rest: &str) -> impl Iterator<Item = Result<Piece<'_>>> {
    std::iter::from_fn(move || {
        let Some(spec) = rest.strip_prefix('%') else {
            let text;
            (text, rest) = rest.split_at(rest.find('%').unwrap_or(rest.len()));
            return (!text.is_empty()).then_some(Ok(Piece::Text(text)));
        };
        let after = spec.strip_prefix('.').map_or(spec, |digits| {
            digits.trim_start_matches(|letter: char| letter.is_ascii_digit())
        });
        let (precision, mut letters) = (&spec[..spec.len() - after.len()], after.chars());
        let piece = match (precision, letters.next()) {
            ("", Some('%')) => Ok(Piece::Text("%")),
            ("", Some('s')) => Ok(Piece::Str),
            ("", Some('r')) => Ok(Piece::Repr),
            ("", Some('d')) => Ok(Piece::Int),
            ("", Some('f')) => Ok(Piece::Fixed(6)),
            (_, Some('f')) => {
                Ok(Piece::Fixed(format!("0{}", &precision[1..]).parse().unwrap_or(usize::MAX)))
            }
            _ => fail(
                "ValueError",
                format!("the format `%{spec:.4}` is not allowed; use %s, %r, %d, %f, %.Nf or %%"),
            ),
        };
        rest = letters.as_str();
        Some(piece)
    })
}

/// Checks a literal template, so that a bad one is refused when the tool is defined.
pub(super) fn check(template: &str) -> Result<()> {
    pieces(template).try_for_each(|piece| piece.map(drop))
}

/// Evaluates `template % given`.
pub(super) fn percent(template: &str, given: &Value, budget: &mut Budget) -> Result<Value> {
    let mut values =
        if let Value::Tuple(own) = given { &own.items } else { std::slice::from_ref(given) }.iter();
    let mut out = String::new();
    for piece in pieces(template) {
        let mut next = || {
            values
                .next()
                .map_or_else(|| fail("TypeError", "not enough arguments for format string"), Ok)
        };
        let text = match piece? {
            Piece::Text(text) => text.to_owned(),
            Piece::Str => str(next()?, budget)?,
            Piece::Repr => repr(next()?, budget)?,
            Piece::Int => repr(&Value::Int(to_int(next()?)?.into()), budget)?,
            Piece::Fixed(digits) => {
                let number = to_float(next()?)?;
                budget
                    .admit(digits)
                    .and_then(|()| budget.step(digits.min(1_000)))
                    .map(|()| fixed(number, digits))?
            }
        };
        budget.scan(text.len()).and(budget.admit(out.len() + text.len()))?;
        out += &text;
    }
    // Python allows an unused argument if it could be a mapping, which includes a list.
    if values.len() > 0 && !matches!(given, Value::List(_) | Value::Dict(_)) {
        return fail("TypeError", "not all arguments converted during string formatting");
    }
    budget.text(out)
}
