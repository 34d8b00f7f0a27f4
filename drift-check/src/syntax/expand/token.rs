//! Tokens for the expander. Unlike proc-macro2's, they can cross threads, and an operator such as
//! `=>` is one token, as it is to rustc.

use proc_macro2::{Delimiter, Spacing, TokenTree};
use syn::buffer::Cursor;

use super::hygiene::Mark;
use crate::source::Span;

/// The operators of several characters. Each prefix of one is an operator too, so they can be read
/// greedily.
const OPERATORS: &[&str] = &[
    "::", "->", "<-", "=>", "==", "!=", "<=", ">=", "&&", "||", "+=", "-=", "*=", "/=", "%=", "^=",
    "&=", "|=", "<<", ">>", "<<=", ">>=", "..", "...", "..=",
];

const BYTES_PER_TOKEN: usize = 16;

/// Where a token was written, and which variables it can name.
#[derive(Clone, Copy, Default)]
pub struct Origin {
    /// The token's span. `None` in a definition that was read for an outline, before its file had
    /// an id.
    pub at: Option<Span>,
    pub mark: Mark,
}

pub type Locate<'a> = &'a dyn Fn(proc_macro2::Span) -> Origin;

#[derive(Clone)]
pub enum Token {
    Leaf(Leaf, Origin),
    Group(Delimiter, Vec<Token>, Origin),
}

#[derive(Clone, PartialEq)]
pub enum Leaf {
    Ident(String),
    Lifetime(String),
    Literal(String),
    Punct(String),
}

impl Token {
    /// Reads one token. An operator is cut short at `end`, since a type may end between the halves
    /// of a `>>`.
    pub fn read<'c>(
        cursor: Cursor<'c>,
        end: Cursor,
        locate: Locate,
    ) -> Option<(Token, Cursor<'c>)> {
        if let Some((inside, delimiter, span, rest)) = cursor.any_group() {
            let tokens = Token::read_all(inside, locate);
            return Some((Token::Group(delimiter, tokens, locate(span.join())), rest));
        }
        let (leaf, rest) = Leaf::read(cursor, end)?;
        Some((Token::Leaf(leaf, locate(cursor.span())), rest))
    }

    pub fn read_all(mut cursor: Cursor, locate: Locate) -> Vec<Token> {
        let mut tokens = Vec::new();
        while let Some((token, rest)) = Token::read(cursor, Cursor::empty(), locate) {
            tokens.push(token);
            cursor = rest;
        }
        tokens
    }

    pub fn origin(&self) -> Origin {
        match self {
            Token::Leaf(_, origin) | Token::Group(_, _, origin) => *origin,
        }
    }

    pub fn is_punct(&self, expected: &str) -> bool {
        matches!(self, Token::Leaf(Leaf::Punct(punct), _) if punct == expected)
    }
}

impl Leaf {
    /// What the token takes from the budget. A long string costs as much as several tokens.
    pub fn cost(&self) -> usize {
        let (Leaf::Ident(text) | Leaf::Lifetime(text) | Leaf::Literal(text) | Leaf::Punct(text)) =
            self;
        1 + text.len() / BYTES_PER_TOKEN
    }

    /// Reads one token that is not a group. An invisible group gives `None` too, so that a fragment
    /// passed on by another macro stays whole.
    pub fn read<'c>(cursor: Cursor<'c>, end: Cursor) -> Option<(Leaf, Cursor<'c>)> {
        let (tree, mut rest) = cursor.token_tree()?;
        let mut last = match tree {
            TokenTree::Group(_) => return None,
            TokenTree::Ident(word) => return Some((Leaf::Ident(word.to_string()), rest)),
            TokenTree::Literal(value) => return Some((Leaf::Literal(value.to_string()), rest)),
            TokenTree::Punct(punct) => punct,
        };
        if let Some((lifetime, rest)) = cursor.lifetime() {
            return Some((Leaf::Lifetime(lifetime.ident.to_string()), rest));
        }
        let mut operator = last.to_string();
        while last.spacing() == Spacing::Joint
            && rest != end
            && let Some((TokenTree::Punct(next), after)) = rest.token_tree()
            && OPERATORS.contains(&format!("{operator}{next}").as_str())
        {
            operator.push(next.as_char());
            (last, rest) = (next, after);
        }
        Some((Leaf::Punct(operator), rest))
    }
}

/// What the tokens take from the budget: at least one for each, at any depth, and two for a group's
/// delimiters.
pub fn cost(tokens: &[Token]) -> usize {
    let size = |token: &Token| match token {
        Token::Leaf(leaf, _) => leaf.cost(),
        Token::Group(_, inside, _) => 2 + cost(inside),
    };
    tokens.iter().map(size).sum()
}
