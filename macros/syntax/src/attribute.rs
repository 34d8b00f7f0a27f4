//! Recognizes crewmaster's attributes among all others, inside `cfg_attr` too.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Attribute, Expr, Meta, Token, parse_quote, parse_quote_spanned};

/// What an attribute is to us.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Action,
    Tool,
    Param,
    Returns,
    Capabilities,
    Dispatch,
    Doc,
    Cfg,
    Other,
}

impl Kind {
    /// Whether the attribute is part of the description of an action.
    pub fn describes_action(self) -> bool {
        matches!(self, Kind::Action | Kind::Param | Kind::Returns)
    }
}

/// One attribute, with the predicates of any `cfg_attr` around it.
#[derive(Clone)]
pub struct Attr {
    pub conditions: Vec<TokenStream>,
    pub meta: Meta,
}

impl Attr {
    /// Unwraps every `cfg_attr`. When the compiler calls a macro, it has not yet evaluated those on
    /// arms, arguments and inner items.
    pub fn flatten(attributes: &[Attribute]) -> Vec<Attr> {
        let mut flat = Vec::new();
        for attribute in attributes {
            flatten_into(&mut flat, &[], attribute.meta.clone());
        }
        flat
    }

    /// Classifies the attribute by the last segment of its path, since the crate may have been
    /// renamed.
    pub fn kind(&self) -> Kind {
        let path = self.meta.path();
        let Some(last) = path.segments.last() else { return Kind::Other };
        match last.ident.to_string().as_str() {
            "action" => Kind::Action,
            "tool" if path.segments[0].ident != "rmcp" => Kind::Tool,
            "param" => Kind::Param,
            "returns" => Kind::Returns,
            "capabilities" => Kind::Capabilities,
            "dispatch" => Kind::Dispatch,
            "doc" if matches!(self.meta, Meta::NameValue(_)) => Kind::Doc,
            "cfg" if path.segments.len() == 1 => Kind::Cfg,
            _ => Kind::Other,
        }
    }

    pub fn span(&self) -> Span {
        self.meta.path().span()
    }

    /// The tokens between the parentheses.
    pub fn arguments(&self) -> syn::Result<TokenStream> {
        match &self.meta {
            Meta::Path(_) => Ok(TokenStream::new()),
            Meta::List(list) => Ok(list.tokens.clone()),
            Meta::NameValue(pair) => Err(syn::Error::new_spanned(
                pair,
                "this attribute takes its arguments in parentheses, not after `=`",
            )),
        }
    }

    /// Appends `entry` to the attribute's arguments.
    pub fn append(&mut self, entry: &TokenStream) {
        let path = self.meta.path();
        match &self.meta {
            Meta::Path(_) => self.meta = parse_quote!(#path(#entry)),
            Meta::List(list) => {
                let mut list = list.clone();
                list.tokens.extend(quote!(, #entry));
                self.meta = Meta::List(list);
            }
            Meta::NameValue(_) => {}
        }
    }

    /// If this is a `cfg` attribute, the condition under which it keeps its item.
    pub fn cfg_predicate(&self) -> Option<TokenStream> {
        let (Kind::Cfg, Meta::List(list)) = (self.kind(), &self.meta) else { return None };
        let (conditions, predicate) = (&self.conditions, &list.tokens);
        Some(match conditions.as_slice() {
            [] => predicate.clone(),
            _ => quote!(any(not(all(#(#conditions),*)), #predicate)),
        })
    }

    /// The text of each doc attribute among `attrs`.
    pub fn docs(attrs: &[Attr]) -> Vec<Expr> {
        let text = |attr: &Attr| match (attr.kind(), &attr.meta) {
            (Kind::Doc, Meta::NameValue(doc)) => Some(doc.value.clone()),
            _ => None,
        };
        attrs.iter().filter_map(text).collect()
    }

    pub fn to_attribute(&self) -> Attribute {
        let Attr { conditions, meta } = self;
        match conditions.as_slice() {
            [] => parse_quote_spanned!(self.span()=> #[#meta]),
            _ => parse_quote_spanned!(self.span()=> #[cfg_attr(all(#(#conditions),*), #meta)]),
        }
    }
}

fn flatten_into(flat: &mut Vec<Attr>, conditions: &[TokenStream], meta: Meta) {
    if let Meta::List(list) = &meta
        && list.path.is_ident("cfg_attr")
        && let Ok((predicate, inner)) = list.parse_args_with(cfg_attr)
    {
        let conditions = [conditions, &[predicate]].concat();
        inner.into_iter().for_each(|meta| flatten_into(flat, &conditions, meta));
    } else {
        flat.push(Attr { conditions: conditions.to_vec(), meta });
    }
}

fn cfg_attr(input: ParseStream) -> syn::Result<(TokenStream, Punctuated<Meta, Token![,]>)> {
    let mut predicate = TokenStream::new();
    while !input.peek(Token![,]) {
        input.parse::<TokenTree>()?.to_tokens(&mut predicate);
    }
    input.parse::<Token![,]>()?;
    Ok((predicate, Punctuated::parse_terminated(input)?))
}
