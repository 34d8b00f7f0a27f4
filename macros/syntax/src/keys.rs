//! Splits the arguments of an attribute into entries, before any meaning is given to them.

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream, Parser};
use syn::{Expr, ExprLit, Ident, Lit, Token, bracketed, parse_quote, token};

use crate::nearest::suggest;
use crate::value::ungroup;
use crate::{Errors, Text};

/// An entry of the form `@name(..)`, which an enclosing macro appends to an attribute inside it.
/// This is how one macro passes information to another.
#[derive(Clone, Copy)]
pub enum Marker {
    /// The keys of a `capabilities` or `dispatch` attribute. The outermost comes first.
    Block,
    /// The type parameters of the enclosing item.
    Generics,
    /// The names in the pattern of the annotated arm.
    Arm,
    /// The type of the enclosing impl block.
    Owner,
}

impl Marker {
    fn name(self) -> &'static str {
        match self {
            Marker::Block => "block",
            Marker::Generics => "generics",
            Marker::Arm => "arm",
            Marker::Owner => "owner",
        }
    }

    pub fn entry(self, content: impl ToTokens) -> TokenStream {
        let name = format_ident!("{}", self.name());
        quote!(@#name(#content))
    }
}

/// The entries of one attribute. A parser takes them out by key, and `finish` reports those that
/// are left as unknown.
#[derive(Default)]
pub(crate) struct Keys {
    keyed: Vec<(Ident, Option<Expr>)>,
    positional: Vec<Expr>,
    markers: Vec<(Ident, TokenStream)>,
    /// The keys that have been asked for, which are the ones to suggest for an unknown key.
    asked_for: Vec<&'static str>,
    errors: Vec<syn::Error>,
}

impl Keys {
    pub fn of(tokens: TokenStream, errors: &mut Errors) -> Keys {
        errors.keep(Keys::parse.parse2(tokens)).unwrap_or_default()
    }

    pub fn parse(input: ParseStream) -> syn::Result<Keys> {
        let mut keys = Keys::default();
        loop {
            while input.parse::<Option<Token![,]>>()?.is_some() {}
            if input.is_empty() {
                return Ok(keys);
            } else if input.parse::<Option<Token![@]>>()?.is_some() {
                keys.markers.push((input.parse()?, input.parse::<Group>()?.stream()));
            } else if starts_with_key(input) {
                let key = Ident::parse_any(input)?;
                let has_value = input.parse::<Option<Token![=]>>()?.is_some();
                let parse = if key == "allow" && input.peek(token::Bracket) {
                    rule_names
                } else {
                    Expr::parse
                };
                keys.keyed.push((key, has_value.then(|| parse(input)).transpose()?));
            } else {
                keys.positional.push(input.parse()?);
            }
            if !input.is_empty() && !input.peek(Token![,]) {
                return Err(input.error("expected `,`; entries are written `key = value, ..`"));
            }
        }
    }

    pub fn markers(&self, marker: Marker) -> impl Iterator<Item = TokenStream> {
        let named = self.markers.iter().filter(move |(name, _)| name == marker.name());
        named.map(|(_, content)| content.clone())
    }

    fn take(&mut self, key: &'static str) -> Option<(Ident, Option<Expr>)> {
        self.asked_for.push(key);
        let mut entries = self.keyed.extract_if(.., |(name, _)| name == key);
        let first = entries.next();
        for (name, _) in entries {
            let message = format!("`{key}` is given twice; remove one");
            self.errors.push(syn::Error::new(name.span(), message));
        }
        first
    }

    fn keep<T>(&mut self, result: syn::Result<T>) -> Option<T> {
        result.map_err(|error| self.errors.push(error)).ok()
    }

    pub fn value<T>(
        &mut self,
        key: &'static str,
        parse: impl FnOnce(Expr) -> syn::Result<T>,
    ) -> Option<T> {
        let (name, value) = self.take(key)?;
        let missing = || syn::Error::new(name.span(), format!("write a value: `{key} = ..`"));
        self.keep(value.ok_or_else(missing).and_then(parse))
    }

    pub fn text(&mut self, key: &'static str) -> Option<Text> {
        self.value(key, Text::parse)
    }

    /// Takes a flag, written `key`, `key = true` or `key = false`.
    pub fn flag(&mut self, key: &'static str) -> Option<bool> {
        let Some(value) = self.take(key)?.1 else { return Some(true) };
        self.keep(match ungroup(&value) {
            Expr::Lit(ExprLit { lit: Lit::Bool(flag), .. }) => Ok(flag.value),
            _ => Err(syn::Error::new_spanned(value, format!("write `{key}` or `{key} = false`"))),
        })
    }

    pub fn list<T>(
        &mut self,
        key: &'static str,
        parse: impl Fn(Expr) -> syn::Result<T>,
    ) -> Option<Vec<T>> {
        let items = self.value(key, |value| match ungroup(&value) {
            Expr::Array(array) => Ok(array.elems.clone()),
            _ => Err(syn::Error::new_spanned(value, format!("write a list: `{key} = [..]`"))),
        })?;
        Some(items.into_iter().filter_map(|item| self.keep(parse(item))).collect())
    }

    /// Takes a text that may be given with its key or as the first positional entry.
    pub fn text_or_positional(&mut self, key: &'static str) -> Option<Text> {
        if !self.positional.is_empty() {
            let value = self.positional.remove(0);
            let span = Text::from(value.clone()).span();
            self.keyed.insert(0, (Ident::new(key, span), Some(value)));
        }
        self.text(key)
    }

    /// Reports the errors so far, and each entry that nothing has taken.
    pub fn finish(self, errors: &mut Errors) {
        self.errors.into_iter().for_each(|error| errors.push(error));
        for (key, _) in self.keyed {
            let advice = suggest(&key.to_string(), &self.asked_for);
            errors.at(key.span(), format!("unknown key `{key}`; {advice}"));
        }
        for value in self.positional {
            let (example, value_text) = (self.asked_for[0], value.to_token_stream());
            errors.on(value, format!("this value needs a key, as in `{example} = {value_text}`"));
        }
    }
}

/// Parses `[unread-param, param-type]` as a list of strings. It cannot be parsed as an expression,
/// since `type` is a keyword.
fn rule_names(input: ParseStream) -> syn::Result<Expr> {
    let content;
    bracketed!(content in input);
    let tokens: Vec<_> = content.parse::<TokenStream>()?.into_iter().collect();
    let names = tokens
        .split(|token| matches!(token, TokenTree::Punct(mark) if mark.as_char() == ','))
        .filter_map(|words| {
            let name: String = words.iter().map(ToString::to_string).collect();
            Some(Text::new(name.trim_matches('"'), words.first()?.span()))
        });
    Ok(parse_quote!([#(#names),*]))
}

/// Whether the next entry is `key = ..` or a lone lower-case word. A lone upper-case word is a
/// constant.
pub(crate) fn starts_with_key(input: ParseStream) -> bool {
    let ahead = input.fork();
    let Ok(word) = Ident::parse_any(&ahead) else { return false };
    let alone = ahead.is_empty() || ahead.peek(Token![,]);
    ahead.peek(Token![=]) || alone && word.to_string().starts_with(char::is_lowercase)
}
