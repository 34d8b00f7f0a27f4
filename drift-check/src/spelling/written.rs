//! The attributes that a file already has, with the bytes of their parts, so that they can be edited.

use std::ops::Range;

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};

use crate::source::File;

pub struct Written {
    /// The bytes from the `#` to the `]`, or the whole of a doc comment.
    pub range: Range<usize>,
    pub path: String,
    pub entries: Vec<Part>,
    /// Whether another attribute of the same item comes just before this one.
    pub follows_another: bool,
    /// Whether the attribute holds a comment, which laying it out anew would lose.
    pub has_comment: bool,
}

pub struct Part {
    pub range: Range<usize>,
    /// The word of `key = value`, or of a flag that stands alone.
    pub key: Option<String>,
    /// The bytes of each item, if the value is a list.
    pub items: Option<Vec<Range<usize>>>,
}

impl Written {
    /// All attributes of a file, in order.
    pub fn all(file: &File) -> Vec<Written> {
        let mut all = Vec::new();
        collect(file.text.parse().unwrap_or_default(), &file.text, &mut all);
        all
    }

    /// The last segment of the attribute's path.
    pub fn name(&self) -> &str {
        self.path.rsplit(':').next().unwrap_or_default()
    }

    fn new(range: Range<usize>, brackets: &Group, follows_another: bool, text: &str) -> Written {
        let tokens: Vec<_> = brackets.stream().into_iter().collect();
        let is_in_path =
            |token: &&TokenTree| matches!(token, TokenTree::Ident(_)) || is(token, ':');
        let path = tokens.iter().take_while(is_in_path).map(TokenTree::to_string).collect();
        let arguments = match tokens.last() {
            Some(TokenTree::Group(arguments)) => between_commas(arguments),
            _ => Vec::new(),
        };
        Written {
            range,
            path,
            entries: arguments.iter().map(|entry| Part::new(entry)).collect(),
            follows_another,
            has_comment: has_comment(brackets, text),
        }
    }
}

impl Part {
    fn new(tokens: &[TokenTree]) -> Part {
        let key = match tokens {
            [TokenTree::Ident(flag)] => Some(flag.to_string()),
            [TokenTree::Ident(key), sign, ..] if is(sign, '=') => Some(key.to_string()),
            _ => None,
        };
        let items = match tokens {
            [_, _, TokenTree::Group(list)] if list.delimiter() == Delimiter::Bracket => {
                Some(between_commas(list).iter().map(|item| extent(item)).collect())
            }
            _ => None,
        };
        Part { range: extent(tokens), items: items.filter(|_| key.is_some()), key }
    }
}

fn collect(tokens: TokenStream, text: &str, all: &mut Vec<Written>) {
    let (mut hash, mut follows_another) = (None, false);
    for token in tokens {
        match (&token, hash.take()) {
            (_, None) if is(&token, '#') => hash = Some(token.span().byte_range().start),
            (TokenTree::Group(group), Some(start)) if group.delimiter() == Delimiter::Bracket => {
                let range = start..group.span().byte_range().end;
                all.push(Written::new(range, group, follows_another, text));
                follows_another = true;
            }
            (TokenTree::Group(group), _) => {
                collect(group.stream(), text, all);
                follows_another = false;
            }
            _ => follows_another = false,
        }
    }
}

/// Splits an attribute's arguments at commas, except those inside a type, as in `name: Map<K, V>`.
fn between_commas(group: &Group) -> Vec<Vec<TokenTree>> {
    let (mut entries, mut entry, mut depth) = (Vec::new(), Vec::new(), 0_usize);
    for token in group.stream() {
        if entry.get(1).is_some_and(|second| is(second, ':')) {
            depth = (depth + usize::from(is(&token, '<'))).saturating_sub(is(&token, '>').into());
        }
        match is(&token, ',') && depth == 0 {
            true => entries.push(std::mem::take(&mut entry)),
            false => entry.push(token),
        }
    }
    entries.push(entry);
    entries.retain(|entry| !entry.is_empty());
    entries
}

/// Whether a group holds a comment. Only blanks and comments lie between tokens, so a `/` there
/// gives one away.
fn has_comment(group: &Group, text: &str) -> bool {
    let Range { start: mut after, end } = group.span().byte_range();
    let has_a_slash = |gap: Range<usize>| text.get(gap).is_some_and(|gap| gap.contains('/'));
    for token in group.stream() {
        let own = token.span().byte_range();
        let has_one_inside = matches!(&token, TokenTree::Group(inner) if has_comment(inner, text));
        if has_a_slash(after..own.start) || has_one_inside {
            return true;
        }
        after = own.end;
    }
    has_a_slash(after..end)
}

fn extent(tokens: &[TokenTree]) -> Range<usize> {
    tokens[0].span().byte_range().start..tokens[tokens.len() - 1].span().byte_range().end
}

fn is(token: &TokenTree, sign: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == sign)
}
