//! The fields and variants of a type, and what its derives are told about them.

use super::Lower;
use super::item::{name, significant};
use crate::ir::{Field, Options, Variant};
use crewmaster_syntax::Attr;
use proc_macro2::TokenStream;
use syn::punctuated::Punctuated;
use syn::{Meta, Token};

pub(super) fn entries<T: syn::parse::Parse>(tokens: TokenStream) -> impl Iterator<Item = T> {
    syn::parse::Parser::parse2(Punctuated::<T, Token![,]>::parse_terminated, tokens)
        .into_iter()
        .flatten()
}

pub(super) fn derives(attrs: &[Attr]) -> Vec<String> {
    let lists = attrs
        .iter()
        .filter(|attr| attr.meta.path().is_ident("derive"))
        .filter_map(|attr| attr.arguments().ok());
    lists
        .flat_map(entries::<syn::Path>)
        .filter_map(|path| path.segments.last().map(|last| name(&last.ident)))
        .collect()
}

pub(super) fn options(attrs: &[Attr]) -> Options {
    let mut options = Vec::new();
    for attr in attrs {
        // serde_with turns it into this.
        options.extend(
            attr.meta.path().is_ident("serde_as").then(|| ("serde.with".to_owned(), String::new())),
        );
        let Some(tool) =
            attr.meta.path().get_ident().filter(|tool| *tool == "serde" || *tool == "strum")
        else {
            continue;
        };
        for entry in attr.arguments().into_iter().flat_map(entries::<Meta>) {
            let Some(key) = entry.path().get_ident() else { continue };
            let value = match &entry {
                // `rename(serialize = "..", deserialize = "..")`
                Meta::List(list) => entries::<Meta>(list.tokens.clone())
                    .find(|side| side.path().is_ident("deserialize"))
                    .and_then(|side| text_value(&side)),
                _ => Some(text_value(&entry).unwrap_or_default()),
            };
            options.extend(value.map(|value| (format!("{tool}.{key}"), value)));
        }
    }
    Options(options)
}

pub(super) fn text_value(meta: &Meta) -> Option<String> {
    crewmaster_syntax::Text::from(meta.require_name_value().ok()?.value.clone()).literal()
}

impl Lower<'_> {
    pub(super) fn variant(&self, variant: &syn::Variant) -> Variant {
        let options = options(&significant(&variant.attrs));
        Variant { name: name(&variant.ident), options, fields: self.fields(&variant.fields) }
    }

    pub(super) fn fields(&self, fields: &syn::Fields) -> Vec<Field> {
        let field = |(index, field): (usize, &syn::Field)| {
            let ty = self.ty(&field.ty);
            Field {
                name: field.ident.as_ref().map_or_else(|| index.to_string(), name),
                at: field.ident.as_ref().map_or(ty.at, |ident| self.span(ident.span())),
                ty,
                options: options(&significant(&field.attrs)),
            }
        };
        fields.iter().enumerate().map(field).collect()
    }
}
