//! Lowers doc comments, and the attributes of other crates.

use crewmaster_syntax::Attr;
use proc_macro2::{TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Ident, Meta, Token, token};

use super::Lower;
use super::item::name;
use super::type_def::text_value;
use crate::ir::Attribute;

/// Common attributes that say nothing about tools, or that are read elsewhere.
const SKIPPED: &[&str] = &[
    "allow",
    "async_trait",
    "cfg",
    "cold",
    "deny",
    "deprecated",
    "derive",
    "doc",
    "expect",
    "forbid",
    "inline",
    "instrument",
    "must_use",
    "non_exhaustive",
    "repr",
    "schemars",
    "serde",
    "strum",
    "track_caller",
    "warn",
];

/// The text of the doc comment, with each line trimmed.
pub(super) fn docs(attrs: &[syn::Attribute]) -> String {
    let comments = attrs.iter().filter(|attr| attr.path().is_ident("doc"));
    let lines: Vec<_> = comments.filter_map(|attr| text_value(&attr.meta)).collect();
    lines.iter().map(|line| line.trim()).collect::<Vec<_>>().join("\n")
}

impl Lower<'_> {
    pub(super) fn attributes(&mut self, attrs: &[Attr]) -> Vec<Attribute> {
        attrs.iter().filter_map(|attr| self.attribute(attr)).collect()
    }

    fn attribute(&mut self, attr: &Attr) -> Option<Attribute> {
        let last = &attr.meta.path().segments.last()?.ident;
        if SKIPPED.iter().any(|skipped| last == skipped) || self.is_ours(attr) {
            return None;
        }
        let path = self.path(attr.meta.path());
        let (value, arguments) = match &attr.meta {
            Meta::Path(_) => (None, Vec::new()),
            Meta::NameValue(pair) => (Some(self.expr(&pair.value)), Vec::new()),
            Meta::List(list) => (None, self.attribute_arguments(list.tokens.clone())),
        };
        Some(Attribute { path: path.segments, at: path.at, value, arguments })
    }

    /// Lowers an attribute's arguments. An attribute may have any grammar, so an argument that does
    /// not parse is left out.
    fn attribute_arguments(&mut self, tokens: TokenStream) -> Vec<Attribute> {
        let list = |input: ParseStream| {
            let mut arguments = Vec::new();
            while !input.is_empty() {
                arguments.extend(self.attribute_argument(input).ok());
                while !input.is_empty() && input.parse::<Option<Token![,]>>()?.is_none() {
                    input.parse::<TokenTree>()?;
                }
            }
            Ok(arguments)
        };
        list.parse2(tokens).unwrap_or_default()
    }

    fn attribute_argument(&mut self, input: ParseStream) -> syn::Result<Attribute> {
        let at = self.span(input.span());
        let mut argument = Attribute { path: Vec::new(), at, value: None, arguments: Vec::new() };
        if !input.peek(Ident::peek_any) {
            argument.value = Some(self.expr(&input.parse()?));
            return Ok(argument);
        }
        let path =
            Punctuated::<_, Token![::]>::parse_separated_nonempty_with(input, Ident::parse_any)?;
        argument.path = path.iter().map(name).collect();
        if input.parse::<Option<Token![=]>>()?.is_some() {
            argument.value = Some(self.expr(&input.parse()?));
        } else if input.peek(token::Paren) {
            let list: proc_macro2::Group = input.parse()?;
            argument.arguments = self.attribute_arguments(list.stream());
        }
        Ok(argument)
    }
}
