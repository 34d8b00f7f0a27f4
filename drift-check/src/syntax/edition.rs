//! Parses the syntax that later editions removed, and that syn does not accept.
//!
//! Source that fails to parse is rewritten as `cargo fix --edition` would, and parsed again. Every
//! token keeps its span.

use proc_macro2::{Delimiter, Group, Ident, Punct, Spacing, TokenStream, TokenTree};
use syn::parse::{ParseStream, Parser};

use crate::workspace::Edition;

pub fn parse<T>(
    parser: fn(ParseStream) -> syn::Result<T>,
    tokens: TokenStream,
    edition: Edition,
) -> syn::Result<T> {
    let rewrites: &[&[Rewrite]] = match edition {
        Edition::Since2021 => return parser.parse2(tokens),
        Edition::Of2018 => &[&[add_dyn]],
        Edition::Of2015 => &[&[add_dyn], &[escape_keywords, add_dyn, name_parameters]],
    };
    let mut error = match parser.parse2(tokens.clone()) {
        Ok(parsed) => return Ok(parsed),
        Err(error) => error,
    };
    for steps in rewrites {
        match parser.parse2(rewrite(tokens.clone(), Delimiter::Brace, steps)) {
            Ok(parsed) => return Ok(parsed),
            // The attempt that got furthest has found the real mistake.
            Err(other) if other.span().start() > error.span().start() => error = other,
            Err(_) => {}
        }
    }
    Err(error)
}

/// A rewrite of the tokens in one group, given the group's delimiter.
type Rewrite = fn(&[TokenTree], Delimiter) -> Vec<TokenTree>;

fn rewrite(tokens: TokenStream, delimiter: Delimiter, steps: &[Rewrite]) -> TokenStream {
    let descend = |token| match token {
        TokenTree::Group(group) => {
            refill(&group, rewrite(group.stream(), group.delimiter(), steps))
        }
        leaf => leaf,
    };
    let tokens: Vec<_> = tokens.into_iter().map(descend).collect();
    steps.iter().fold(tokens, |tokens, step| step(&tokens, delimiter)).into_iter().collect()
}

fn refill(group: &Group, tokens: impl IntoIterator<Item = TokenTree>) -> TokenTree {
    let mut refilled = Group::new(group.delimiter(), tokens.into_iter().collect());
    refilled.set_span(group.span());
    refilled.into()
}

fn is_word(token: &TokenTree, words: &[&str]) -> bool {
    matches!(token, TokenTree::Ident(word) if words.iter().any(|wanted| word == wanted))
}

fn is_punct(token: &TokenTree, symbols: &str) -> bool {
    matches!(token, TokenTree::Punct(punct) if symbols.contains(punct.as_char()))
}

fn group(token: &TokenTree, delimiter: Delimiter) -> Option<&Group> {
    match token {
        TokenTree::Group(group) if group.delimiter() == delimiter => Some(group),
        _ => None,
    }
}

/// Writes `r#async` and so on. In the 2015 edition `async`, `await` and `try` are identifiers, and
/// so is a `dyn` that no trait follows.
fn escape_keywords(tokens: &[TokenTree], _: Delimiter) -> Vec<TokenTree> {
    let starts_trait = |next: &TokenTree| {
        matches!(next, TokenTree::Ident(_)) && !is_word(next, &["as", "in", "else", "if"])
    };
    let escape = |(index, token): (usize, &TokenTree)| {
        let is_name = is_word(token, &["async", "await", "try"])
            || is_word(token, &["dyn"]) && !tokens.get(index + 1).is_some_and(starts_trait);
        if is_name {
            Ident::new_raw(&token.to_string(), token.span()).into()
        } else {
            token.clone()
        }
    };
    tokens.iter().enumerate().map(escape).collect()
}

/// Turns `Box<Fn(u8)>` into `Box<dyn Fn(u8)>`. syn reads other bare trait objects as paths, but
/// rejects those with parentheses.
fn add_dyn(tokens: &[TokenTree], delimiter: Delimiter) -> Vec<TokenTree> {
    let mut out: Vec<TokenTree> = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        if is_word(token, &["Fn", "FnMut", "FnOnce"])
            && let [inputs, after @ ..] = &tokens[index + 1..]
            && group(inputs, Delimiter::Parenthesis).is_some()
        {
            let start = start_of_bound(&out);
            // Between commas in braces, `Fn(u8)` may be an enum's variant, which must not get a
            // `dyn`.
            let may_be_variant = delimiter == Delimiter::Brace
                && !after.first().is_some_and(|next| is_punct(next, "-+>"));
            if expects_type(&out[..start], may_be_variant) {
                out.insert(start, Ident::new("dyn", token.span()).into());
            }
        }
        out.push(token.clone());
    }
    out
}

/// The index at which a prefix such as `for<'a> std::ops::` starts, at the end of `before`.
fn start_of_bound(mut before: &[TokenTree]) -> usize {
    while let [rest @ .., first, second] = before
        && matches!(first, TokenTree::Punct(colon) if colon.spacing() == Spacing::Joint)
        && is_punct(first, ":")
        && is_punct(second, ":")
    {
        before = match rest {
            [rest @ .., module] if is_word(module, &["std", "core", "ops"]) => rest,
            _ => rest,
        };
    }
    let [binder @ .., close] = before else { return 0 };
    let is_in_binder =
        |token: &TokenTree| matches!(token, TokenTree::Ident(_)) || is_punct(token, "',");
    let open = is_punct(close, ">").then(|| binder.iter().rposition(|token| !is_in_binder(token)));
    match open.flatten() {
        Some(open @ 1..) if is_word(&binder[open - 1], &["for"]) => open - 1,
        _ => before.len(),
    }
}

/// Whether a type follows these tokens, as opposed to a bound.
fn expects_type(before: &[TokenTree], may_be_variant: bool) -> bool {
    match before {
        [] => !may_be_variant,
        [.., comma] if is_punct(comma, ",") => !may_be_variant,
        [.., quote, _lifetime] if is_punct(quote, "'") => true,
        [.., last] => is_punct(last, "<&=") || is_word(last, &["mut", "const", "for", "as"]),
    }
}

/// Turns `fn f(u8)` into `fn f(_: u8)`, since in the 2015 edition a trait's method may leave a
/// parameter unnamed.
///
/// Every other parameter has a colon or is `self`, so this can be applied to all functions without
/// finding the traits.
fn name_parameters(tokens: &[TokenTree], _: Delimiter) -> Vec<TokenTree> {
    let (mut out, mut in_signature, mut angles) = (Vec::new(), false, Angles::default());
    for (index, token) in tokens.iter().enumerate() {
        if is_word(token, &["fn"]) && matches!(tokens.get(index + 1), Some(TokenTree::Ident(_))) {
            (in_signature, angles) = (true, Angles::default());
        }
        let is_outside_generics = angles.are_closed_after(token);
        match group(token, Delimiter::Parenthesis) {
            Some(inputs) if in_signature && is_outside_generics => {
                in_signature = false;
                out.push(refill(inputs, named(inputs.stream())));
            }
            _ => out.push(token.clone()),
        }
    }
    out
}

fn named(inputs: TokenStream) -> Vec<TokenTree> {
    let inputs: Vec<_> = inputs.into_iter().collect();
    let (mut out, mut angles) = (Vec::new(), Angles::default());
    for input in
        inputs.split_inclusive(|token| angles.are_closed_after(token) && is_punct(token, ","))
    {
        let is_name = |token: &TokenTree| is_word(token, &["self"]) || is_punct(token, ".");
        if !has_lone_colon(input) && !input.iter().any(is_name) {
            out.push(Ident::new("_", input[0].span()).into());
            out.push(Punct::new(':', Spacing::Alone).into());
        }
        out.extend_from_slice(input);
    }
    out
}

fn has_lone_colon(tokens: &[TokenTree]) -> bool {
    tokens.split(|token| !is_punct(token, ":")).any(|colons| colons.len() % 2 == 1)
}

/// Counts the `<` that are open in a signature.
#[derive(Default)]
struct Angles {
    open: usize,
    follows_minus: bool,
}

impl Angles {
    fn are_closed_after(&mut self, token: &TokenTree) -> bool {
        if is_punct(token, "<") {
            self.open += 1;
        } else if is_punct(token, ">") && !self.follows_minus {
            self.open = self.open.saturating_sub(1);
        }
        self.follows_minus = is_punct(token, "-");
        self.open == 0
    }
}
