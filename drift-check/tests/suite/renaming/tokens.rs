//! Questions about a token and its neighbours.

use std::ops::Range;

use proc_macro2::{Delimiter, Spacing, TokenTree};

/// The operators of two characters that must not be taken for their halves.
const PAIRS: [&str; 6] = ["::", "..", "=>", "==", "!=", "->"];

pub fn is_capitalised(word: &str) -> bool {
    word.starts_with(char::is_uppercase)
}

/// A place among the tokens of one group. It may lie before the first or after the last.
#[derive(Clone, Copy)]
pub struct At<'a> {
    tokens: &'a [TokenTree],
    index: usize,
}

impl<'a> At<'a> {
    pub fn new(tokens: &'a [TokenTree], index: usize) -> At<'a> {
        At { tokens, index }
    }

    pub fn shift(self, by: isize) -> At<'a> {
        At { index: self.index.wrapping_add_signed(by), ..self }
    }

    fn token(self) -> Option<&'a TokenTree> {
        self.tokens.get(self.index)
    }

    pub fn range(self) -> Range<usize> {
        self.tokens[self.index].span().byte_range()
    }

    /// The token, or the whole operator that it is half of, or the opening bracket of a group.
    pub fn text(self) -> String {
        match self.token() {
            None => String::new(),
            Some(TokenTree::Group(group)) => match group.delimiter() {
                Delimiter::Parenthesis => "(".to_owned(),
                Delimiter::Bracket => "[".to_owned(),
                Delimiter::Brace | Delimiter::None => "{".to_owned(),
            },
            Some(token) => self.shift(-1).pair().or(self.pair()).unwrap_or(token.to_string()),
        }
    }

    fn pair(self) -> Option<String> {
        match (self.token()?, self.shift(1).token()?) {
            (TokenTree::Punct(first), TokenTree::Punct(second))
                if first.spacing() == Spacing::Joint =>
            {
                Some(format!("{first}{second}")).filter(|pair| PAIRS.contains(&pair.as_str()))
            }
            _ => None,
        }
    }

    pub fn is(self, text: &str) -> bool {
        self.text() == text
    }

    pub fn follows(self, text: &str) -> bool {
        self.shift(-1).is(text)
    }

    pub fn precedes(self, text: &str) -> bool {
        self.shift(1).is(text)
    }

    pub fn is_called(self) -> bool {
        self.precedes("(") || self.precedes("::") && self.shift(3).is("<")
    }

    pub fn is_attribute(self) -> bool {
        self.is("[") && (self.follows("#") || self.follows("!") && self.shift(-1).follows("#"))
    }

    /// Whether this group holds the arguments of a macro whose strings may name variables.
    pub fn is_formatting_call(self) -> bool {
        self.follows("!") && !["json", "vec", "concat"].iter().any(|name| self.shift(-2).is(name))
    }

    /// Whether only attributes or a visibility lie between this token and the last comma.
    pub fn starts_entry(self) -> bool {
        let before = self.shift(-1);
        ["", ",", "pub"].contains(&before.text().as_str())
            || before.is_attribute()
            || before.is("(") && before.follows("pub")
    }

    pub fn ends_entry(self) -> bool {
        self.precedes(",") || self.precedes("")
    }

    /// `From`, at the `for` of `impl From<Vec<u8>> for Bytes`.
    pub fn name_before_generics(self) -> String {
        let (mut at, mut depth) = (self.shift(-1), 0);
        while depth > 0 || at.is(">") {
            depth += i32::from(at.is(">")) - i32::from(at.is("<"));
            at = at.shift(-1);
        }
        at.text()
    }

    /// Whether this is a group that has `key` among its own tokens.
    pub fn has_key(self, key: &str) -> bool {
        let Some(TokenTree::Group(group)) = self.token() else { return false };
        group.stream().into_iter().any(|token| token.to_string() == key)
    }

    /// The words inside the string literals of this group.
    pub fn quoted_words(self) -> Vec<String> {
        let text = self.tokens[self.index].to_string();
        let quoted = text.split('"').skip(1).step_by(2);
        let words = quoted.flat_map(|text| text.split(|c: char| c != '_' && !c.is_alphanumeric()));
        words.map(str::to_owned).collect()
    }
}
