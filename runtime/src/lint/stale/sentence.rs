//! Splits text into sentences, and those into words, quotations and punctuation.

use crate::markdown;

/// The longest quotation, in bytes. A quote mark that is not closed by then was an apostrophe.
const LONGEST_QUOTATION: usize = 300;
/// The longest remark in brackets after an item of a list, in tokens.
const LONGEST_REMARK: usize = 40;

#[derive(Clone, Copy)]
pub(super) struct Token<'t> {
    /// The token's text, without any quotes.
    pub text: &'t str,
    pub is_quoted: bool,
}

#[derive(Default)]
pub(super) struct Sentence<'t> {
    tokens: Vec<Token<'t>>,
    /// Whether the sentence starts an item of a list that has one item on each line.
    pub opens_an_item: bool,
}

/// A position in a sentence. It may be past either end, where there is no token, so rules can look
/// around a token without checking bounds.
#[derive(Clone, Copy)]
pub(super) struct At<'s, 't> {
    tokens: &'s [Token<'t>],
    pub index: usize,
}

impl<'t> At<'_, 't> {
    pub fn step(self, by: isize) -> Self {
        At { index: self.index.wrapping_add_signed(by), ..self }
    }

    /// The token's text, which is empty past the ends.
    pub fn text(self) -> &'t str {
        self.tokens.get(self.index).map_or("", |token| token.text)
    }

    pub fn is_outside(self) -> bool {
        self.index >= self.tokens.len()
    }

    pub fn is_quoted(self) -> bool {
        self.tokens.get(self.index).is_some_and(|token| token.is_quoted)
    }

    pub fn is_word(self) -> bool {
        !self.is_quoted() && self.text().starts_with(is_word_letter)
    }

    /// Whether the token is one of `words`, which are separated by spaces, and is not in quotes.
    pub fn is(self, words: &str) -> bool {
        !self.is_quoted() && is_among(self.text(), words)
    }

    /// Moves in steps of `by` past the tokens that are among `words`, but past at most four.
    pub fn skip(self, by: isize, words: &str) -> Self {
        (0..4).fold(self, |at, _| if at.is(words) { at.step(by) } else { at })
    }

    /// Whether the token looks like a name and not a plain word: it is an identifier that is
    /// quoted, or in snake or camel case.
    pub fn is_name(self) -> bool {
        let text = self.text();
        is_identifier(text)
            && (self.is_quoted() || matches!(Style::of(text), Style::Snake | Style::Camel))
    }

    pub fn ends_a_clause(self) -> bool {
        self.is_outside() || self.is(", ; . ) ] | 。 ， ）")
    }

    /// The position after a remark in brackets if one starts here, and otherwise this position.
    fn past_remark(self) -> Self {
        let inside = (1..LONGEST_REMARK as isize).map(|by| self.step(by));
        let end = inside.take_while(|_| self.is("(")).find(|at| at.is(")"));
        end.map_or(self, |end| end.step(1))
    }
}

/// Items joined by commas, slashes, "or" or "and", with the positions around them. A lone item is a
/// list too.
pub(super) struct List<'s, 't> {
    pub items: Vec<At<'s, 't>>,
    pub before: At<'s, 't>,
    pub after: At<'s, 't>,
}

impl<'t> Sentence<'t> {
    pub fn start(&self) -> At<'_, 't> {
        At { tokens: &self.tokens, index: 0 }
    }

    pub fn positions(&self) -> impl Iterator<Item = At<'_, 't>> {
        (0..self.tokens.len()).map(|index| At { tokens: &self.tokens, index })
    }

    /// The index of the first token that is among `words`, or `usize::MAX` if there is none.
    pub fn first(&self, words: &str) -> usize {
        self.positions().position(|at| at.is(words)).unwrap_or(usize::MAX)
    }

    pub fn has(&self, words: &str) -> bool {
        self.first(words) < usize::MAX
    }

    /// The index from which the sentence only gives examples, or `usize::MAX`.
    pub fn examples(&self) -> usize {
        self.first("e.g eg example examples like such")
    }

    /// Whether the sentence is about the past, and so may rightly name what is gone.
    pub fn is_history(&self) -> bool {
        self.has("deprecated formerly renamed replaces supersedes legacy obsolete alias aliases")
            || self.positions().any(|at| {
                at.is("no") && at.step(1).is("longer")
                    || at.is("was were been") && at.step(1).is("removed replaced called named")
            })
    }

    /// Groups the tokens for which `is_item` is true into lists.
    pub fn lists<'s>(&'s self, is_item: impl Fn(At) -> bool) -> Vec<List<'s, 't>> {
        const JOINTS: &str = ", / | + 、 or and nor";
        let is_item = |at: At| is_item(at) && !at.is(JOINTS);
        let (mut lists, mut at) = (Vec::new(), self.start());
        while !at.is_outside() {
            if is_item(at) {
                let (before, mut items) = (at.step(-1), vec![at]);
                loop {
                    let joint = at.step(1).past_remark();
                    let next = joint.skip(1, JOINTS);
                    if !joint.is(JOINTS) || !is_item(next) {
                        break;
                    }
                    items.push(next);
                    at = next;
                }
                lists.push(List { items, before, after: at.step(1) });
            }
            at = at.step(1);
        }
        lists
    }
}

/// How the words of a name are joined.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Style {
    Snake,
    Kebab,
    Dotted,
    Camel,
    /// The name starts with a capital, as that of a type or an environment variable does.
    Capital,
    OneWord,
}

impl Style {
    pub fn of(name: &str) -> Style {
        match name {
            _ if name.starts_with(char::is_uppercase) => Style::Capital,
            _ if name.contains('.') => Style::Dotted,
            _ if name.contains('_') => Style::Snake,
            _ if name.contains('-') => Style::Kebab,
            _ if name.contains(char::is_uppercase) => Style::Camel,
            _ => Style::OneWord,
        }
    }
}

/// Whether `word` is one of `words`, which are separated by spaces. Case is ignored.
pub(super) fn is_among(word: &str, words: &str) -> bool {
    words.split_ascii_whitespace().any(|listed| listed.eq_ignore_ascii_case(word))
}

pub(super) fn is_identifier(text: &str) -> bool {
    text.starts_with(char::is_alphabetic)
        && text.ends_with(char::is_alphanumeric)
        && text.chars().all(|letter| letter.is_alphanumeric() || matches!(letter, '_' | '-' | '.'))
}

/// Whether the character can be part of a word. Chinese and Japanese characters cannot: those
/// scripts have no spaces, so they would run together with a name among them.
fn is_word_letter(letter: char) -> bool {
    letter == '_' || letter.is_alphanumeric() && letter < '\u{2e80}'
}

pub(super) fn sentences(text: &str) -> Vec<Sentence<'_>> {
    let (mut sentences, mut current) = (Vec::new(), Sentence::default());
    for line in markdown::lines(text) {
        let item = markdown::item(line.text);
        let tokens = if line.is_code { Vec::new() } else { tokens(item.unwrap_or(line.text)) };
        let first = At { tokens: &tokens, index: 0 };
        let opens_an_item = item.is_some()
            || first.is_name() && first.step(1).is("- – —")
            || is_identifier(first.text()) && first.step(1).past_remark().is(":");
        if opens_an_item || tokens.is_empty() {
            sentences.push(std::mem::take(&mut current));
            current.opens_an_item = opens_an_item;
        }
        for (index, token) in tokens.iter().enumerate() {
            let at = At { tokens: &tokens, index };
            if !at.is(". ! ? 。") {
                current.tokens.push(*token);
            } else if !at.step(-1).is("e.g i.e eg max min vs approx") {
                sentences.push(std::mem::take(&mut current));
            }
        }
    }
    sentences.push(current);
    sentences.retain(|sentence| !sentence.tokens.is_empty());
    sentences
}

fn tokens(line: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut rest) = (Vec::new(), line);
    while let Some(letter) = rest.chars().next() {
        let follows_a_word = line[..line.len() - rest.len()].ends_with(is_word_letter);
        let after = &rest[letter.len_utf8()..];
        if let Some((inside, after)) = quotation(letter, after).filter(|_| !follows_a_word) {
            // Split `find(limit=3)` and `limit=3` into tokens, since each part may be out of date.
            let (head, tail) = inside.split_at(word_length(inside));
            if is_identifier(head) && tail.starts_with(['(', '=']) {
                tokens.push(Token { text: head, is_quoted: true });
                tokens.extend(self::tokens(tail).into_iter().filter(|token| token.text != "."));
            } else {
                tokens.push(Token { text: inside, is_quoted: true });
            }
            rest = after;
            continue;
        }
        let is_a_sign = letter == '-'
            && !follows_a_word
            && after.starts_with(|digit: char| digit.is_ascii_digit());
        let length = match letter {
            _ if is_a_sign => 1 + word_length(after),
            _ if rest.starts_with("..") => rest.len() - rest.trim_start_matches(['.', '=']).len(),
            _ => word_length(rest).max(letter.len_utf8()),
        };
        let length = match rest[length..].starts_with("://") {
            true => rest.find(char::is_whitespace).unwrap_or(rest.len()).max(length),
            false => length,
        };
        let (text, after) = rest.split_at(length);
        if !letter.is_whitespace() && !matches!(letter, '*' | '`' | '\\' | '\u{feff}' | '\u{200b}')
        {
            tokens.push(Token { text, is_quoted: false });
        }
        rest = after;
    }
    tokens
}

/// If `opening` starts a quotation in `text`, its contents and the text after it.
fn quotation(opening: char, text: &str) -> Option<(&str, &str)> {
    let closing = match opening {
        '`' | '\'' | '"' => opening,
        '‘' => '’',
        '“' => '”',
        '「' => '」',
        _ => return None,
    };
    let mut near = text.char_indices().take_while(|(index, _)| *index <= LONGEST_QUOTATION);
    let (end, _) = near.find(|(_, letter)| *letter == closing)?;
    let (inside, after) = (&text[..end], &text[end + closing.len_utf8()..]);
    let is_a_quotation = match opening {
        '`' => !inside.is_empty(),
        _ => !after.starts_with(is_word_letter),
    };
    is_a_quotation.then_some((inside, after))
}

/// The length of the word at the start of `text`. It includes punctuation between its letters, so
/// that a path or a number such as `1,000` stays in one piece.
fn word_length(text: &str) -> usize {
    let is_digit = |letter: char| letter.is_ascii_digit();
    let ends_it = |&(index, letter): &(usize, char)| {
        let (before, after) = (&text[..index], &text[index + letter.len_utf8()..]);
        match letter {
            '-' | '.' | '/' | '@' => index == 0 || !after.starts_with(is_word_letter),
            ',' => {
                !before.ends_with(is_digit)
                    || after.chars().take(4).take_while(|digit| is_digit(*digit)).count() != 3
            }
            _ => !is_word_letter(letter),
        }
    };
    text.char_indices().find(ends_it).map_or(text.len(), |(index, _)| index)
}
