//! Splits the text of an expression into tokens.

use unicode_ident::{is_xid_continue, is_xid_start};

use super::fault::{Result, refuse};
use super::literal;
use super::token::Token;

const KEYWORDS: [&str; 35] = [
    "False", "None", "True", "and", "as", "assert", "async", "await", "break", "class", "continue",
    "def", "del", "elif", "else", "except", "finally", "for", "from", "global", "if", "import",
    "in", "is", "lambda", "nonlocal", "not", "or", "pass", "raise", "return", "try", "while",
    "with", "yield",
];
/// The operators of two characters. The parser refuses some of them, and can name them only if they
/// are one token.
const PAIRS: [&str; 9] = ["**", "//", "==", "!=", "<=", ">=", "<<", ">>", ":="];

/// Whether an expression could refer to a parameter of this name.
#[cfg(feature = "toolkit")]
pub(crate) fn is_name(text: &str) -> bool {
    !text.is_empty() && word(text) == text && !KEYWORDS.contains(&text)
}

/// The identifier at the start of `text`, which may be empty.
fn word(text: &str) -> &str {
    let is_end = |&(index, letter): &(usize, char)| {
        !if index == 0 { letter == '_' || is_xid_start(letter) } else { is_xid_continue(letter) }
    };
    &text[..text.char_indices().find(is_end).map_or(text.len(), |(index, _)| index)]
}

pub(super) fn tokens(mut rest: &str) -> Result<Vec<Token<'_>>> {
    let (mut tokens, mut brackets, mut has_ended) = (Vec::new(), 0_usize, false);
    while let Some(letter) = rest.chars().next() {
        let skipped = match letter {
            ' ' | '\t' | '\x0c' | '\n' => 1,
            '#' => rest.find('\n').unwrap_or(rest.len()),
            '\\' if rest.starts_with("\\\n") => 2,
            _ => 0,
        };
        if skipped > 0 {
            has_ended |= letter == '\n' && brackets == 0 && !tokens.is_empty();
            rest = &rest[skipped..];
            continue;
        } else if has_ended {
            return refuse(
                "only one expression is allowed; to go on over a line break, put it in parentheses",
            );
        }
        let token;
        (token, rest) = next(rest, letter)?;
        match token {
            Token::Symbol("(" | "[" | "{") => brackets += 1,
            Token::Symbol(")" | "]" | "}") => brackets = brackets.saturating_sub(1),
            _ => {}
        }
        tokens.push(token);
    }
    Ok(tokens)
}

/// The token at the start of `text`, whose first character is `first`, and the text after it.
fn next(text: &str, first: char) -> Result<(Token<'_>, &str)> {
    let (word, after) = text.split_at(word(text).len());
    if after.starts_with(['\'', '"']) {
        match word.to_ascii_lowercase().as_str() {
            prefix @ ("" | "u" | "r") => {
                return literal::string(after, prefix == "r")
                    .map(|(text, rest)| (Token::Str(text), rest));
            }
            "f" | "fr" | "rf" => return refuse("f-strings are not allowed; use `%`"),
            "b" | "br" | "rb" => return refuse("bytes are not allowed"),
            _ => {}
        }
    }
    if !word.is_empty() {
        return Ok((
            if KEYWORDS.contains(&word) { Token::Symbol(word) } else { Token::Name(word) },
            after,
        ));
    } else if text
        .strip_prefix('.')
        .unwrap_or(text)
        .starts_with(|letter: char| letter.is_ascii_digit())
    {
        return literal::number(text);
    }
    let is_pair = PAIRS.iter().any(|pair| text.starts_with(pair));
    let (mark, rest) = text.split_at(if is_pair { 2 } else { first.len_utf8() });
    Ok((Token::Symbol(mark), rest))
}
