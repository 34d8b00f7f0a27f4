//! Reads string and number literals. Each function returns the value and the text after it.

use std::str::Chars;

use super::fault::{Result, refuse};
use super::numbers::{parse_float, parse_int};
use super::token::Token;

pub(super) fn string(text: &str, is_raw: bool) -> Result<(String, &str)> {
    let is_triple = text.starts_with("'''") || text.starts_with("\"\"\"");
    let (quote, rest) = text.split_at(if is_triple { 3 } else { 1 });
    let (mut value, mut letters) = (String::new(), rest.chars());
    loop {
        if let Some(after) = letters.as_str().strip_prefix(quote) {
            return Ok((value, after));
        }
        match letters.next().filter(|letter| is_triple || *letter != '\n') {
            None => return refuse("a string is not closed"),
            Some('\\') if is_raw => value.extend(['\\'].into_iter().chain(letters.next())),
            Some('\\') => value.extend(escape(&mut letters)?),
            Some(letter) => value.push(letter),
        }
    }
}

/// Reads what follows a backslash. It is `None` for an escaped line break, which adds nothing.
fn escape(letters: &mut Chars) -> Result<Option<char>> {
    let rest = letters.as_str();
    let (digits, radix) = match letters.next() {
        Some('\n') | None => return Ok(None),
        Some('x') => (rest.get(1..3), 16),
        Some('u') => (rest.get(1..5), 16),
        Some('U') => (rest.get(1..9), 16),
        Some('0'..='7') => (
            rest.get(..rest.bytes().take(3).take_while(|byte| matches!(byte, b'0'..=b'7')).count()),
            8,
        ),
        Some('N') => return refuse("`\\N{..}` is not allowed; write the character itself"),
        Some(letter) => {
            let known = "\\'\"abfnrtv"
                .chars()
                .zip("\\'\"\x07\x08\x0c\n\r\t\x0b".chars())
                .find(|(name, _)| *name == letter);
            if known.is_none() {
                // In Python an unknown escape keeps its backslash, so read its letter again.
                *letters = rest.chars();
            }
            return Ok(Some(known.map_or('\\', |(_, meant)| meant)));
        }
    };
    let digits = digits
        .filter(|digits| digits.chars().all(|digit| digit.is_digit(radix)))
        .unwrap_or_default();
    let Some(meant) = u32::from_str_radix(digits, radix).ok().and_then(char::from_u32) else {
        return refuse(format!("the escape in `\\{rest:.9}` names no character"));
    };
    *letters = rest[digits.len() + usize::from(radix == 16)..].chars();
    Ok(Some(meant))
}

pub(super) fn number(text: &str) -> Result<(Token<'static>, &str)> {
    let run = |from: usize, radix| {
        text[from..]
            .find(|letter: char| !letter.is_digit(radix) && letter != '_')
            .map_or(text.len(), |length| from + length)
    };
    let prefix = text.get(..2).map(str::to_ascii_lowercase);
    let whole = match prefix.as_deref() {
        Some("0x") => run(2, 16),
        Some("0o" | "0b") => run(2, 10),
        _ => run(0, 10),
    };
    let mut end = if text[whole..].starts_with('.') { run(whole + 1, 10) } else { whole };
    if let Some(exponent) = text[end..]
        .strip_prefix(['e', 'E'])
        .map(|rest| rest.strip_prefix(['+', '-']).unwrap_or(rest))
        && exponent.starts_with(|letter: char| letter.is_ascii_digit())
    {
        end = run(text.len() - exponent.len(), 10);
    }
    let (written, rest) = text.split_at(end);
    if rest.starts_with(['j', 'J']) {
        return refuse("complex numbers are not allowed");
    }
    let token = if end == whole {
        parse_int(written, 0).map(Token::Int)
    } else {
        parse_float(written).map(Token::Float)
    };
    token.map_or_else(
        || refuse(format!("`{written:.40}` is not a valid number")),
        |token| Ok((token, rest)),
    )
}
