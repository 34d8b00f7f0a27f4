//! Hands expanded tokens to syn, and remembers where each came from.
//!
//! A proc-macro2 span is only a range of some text that was lexed, with no room for anything else.
//! So we lex a line of filler, give each expanded token one column of it as its span, and keep the
//! token's origin in a table under that number.

use proc_macro2::{Group, Ident, Punct, Spacing, TokenStream, TokenTree};

use super::token::{self, Leaf, Origin, Token};
use crate::source::{Expanded, Span};

const SHORTEST_FILLER: usize = 256;

#[derive(Default)]
pub struct Ledger {
    origins: Vec<Origin>,
    /// A span in each line of filler, and the number of its first column.
    fillers: Vec<(proc_macro2::Span, usize)>,
    /// The columns of the last line of filler that are not yet given to a token.
    unused: std::vec::IntoIter<proc_macro2::Span>,
}

impl Ledger {
    /// The number that the next token will get.
    pub fn next_number(&self) -> usize {
        self.origins.len()
    }

    /// The numbers of the first and last tokens in `span`, if they come from an expansion.
    pub fn numbers(&self, span: proc_macro2::Span) -> Option<(usize, usize)> {
        if self.fillers.is_empty() || span.start().line != 1 {
            return None;
        }
        let (_, base) =
            self.fillers.iter().rev().find(|(filler, _)| filler.join(span).is_some())?;
        Some((base + span.start().column, base + span.end().column.saturating_sub(1)))
    }

    /// Where the tokens at `span` were written. `None` unless they come from an expansion.
    pub fn origin(&self, span: proc_macro2::Span) -> Option<Origin> {
        let (from, to) = self.numbers(span)?;
        let (first, last) = (self.origins.get(from)?, self.origins.get(to)?);
        let (start, end) = (first.at?, last.at?);
        // A span that starts in the call and ends in the definition has no single range, so it is
        // cut to its first token.
        let end = if first.mark == last.mark { start.end.max(end.end) } else { start.end };
        let expanded = Expanded::tokens(from..to + 1);
        Some(Origin { at: Some(Span { end, expanded, ..start }), mark: first.mark })
    }

    pub fn emit(&mut self, tokens: Vec<Token>) -> Option<TokenStream> {
        self.reserve(token::cost(&tokens))?;
        self.stream(tokens)
    }

    /// Makes sure that the current line of filler has `needed` free columns. Spans can be joined
    /// only within one line, so a whole expansion has to fit in it.
    fn reserve(&mut self, needed: usize) -> Option<()> {
        if self.unused.len() < needed {
            let length = needed.max(self.origins.len()).max(SHORTEST_FILLER);
            let filler: TokenStream = ";".repeat(length).parse().ok()?;
            let columns: Vec<_> = filler.into_iter().map(|token| token.span()).collect();
            self.fillers.push((*columns.first()?, self.origins.len()));
            self.unused = columns.into_iter();
        }
        Some(())
    }

    fn enter(&mut self, origin: Origin) -> Option<proc_macro2::Span> {
        self.origins.push(origin);
        self.unused.next()
    }

    fn stream(&mut self, tokens: Vec<Token>) -> Option<TokenStream> {
        let mut trees = Vec::with_capacity(tokens.len());
        for token in tokens {
            let span = self.enter(token.origin())?;
            match token {
                Token::Leaf(leaf, _) => push_leaf(&leaf, span, &mut trees)?,
                Token::Group(delimiter, inside, origin) => {
                    let mut group = Group::new(delimiter, self.stream(inside)?);
                    group.set_span(span.join(self.enter(origin)?)?);
                    trees.push(group.into());
                }
            }
        }
        Some(trees.into_iter().collect())
    }
}

fn push_leaf(leaf: &Leaf, span: proc_macro2::Span, out: &mut Vec<TokenTree>) -> Option<()> {
    let mut push = |mut tree: TokenTree| {
        tree.set_span(span);
        out.push(tree);
    };
    let ident = |word: &str| match word.strip_prefix("r#") {
        Some(raw) => Ident::new_raw(raw, span),
        None => Ident::new(word, span),
    };
    match leaf {
        Leaf::Ident(word) => push(ident(word).into()),
        Leaf::Literal(text) => push(TokenTree::Literal(text.parse().ok()?)),
        Leaf::Lifetime(word) => {
            push(Punct::new('\'', Spacing::Joint).into());
            push(ident(word).into());
        }
        Leaf::Punct(operator) => {
            for (index, symbol) in operator.char_indices() {
                let is_last = index + 1 == operator.len();
                let spacing = if is_last { Spacing::Alone } else { Spacing::Joint };
                push(Punct::new(symbol, spacing).into());
            }
        }
    }
    Some(())
}
