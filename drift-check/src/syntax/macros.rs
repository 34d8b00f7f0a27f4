//! Lowers calls to the macros of other crates. These cannot be expanded, but well-known ones, such
//! as `json!` and `matches!`, are translated to what they mean.

use std::path::PathBuf;

use proc_macro2::{TokenStream, TokenTree};
use serde_json::Value;
use syn::parse::{Parse, ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Attribute, Ident, Lit, LitStr, Macro, Token, braced, bracketed, token};

use super::Lower;
use super::arguments::ungrouped;
use super::item::{cfg, name, non_doc_attrs};
use super::own_macros::sequence;
use crate::cfg::Cfg;
use crate::ir::{Expr, Item, ItemKind, Kind};
use crate::source::Gap;

pub(super) fn macro_name(call: &Macro) -> String {
    call.path.segments.last().map(|last| name(&last.ident)).unwrap_or_default()
}

impl Lower<'_> {
    pub(super) fn item_macro(&mut self, item: &syn::ItemMacro) -> Vec<Item> {
        let call = &item.mac;
        let read = match macro_name(call).as_str() {
            "macro_rules" => {
                item.ident.iter().for_each(|name| self.define_macro(name, call));
                None
            }
            _ if self.definition_of(call).is_some() => {
                self.expand(call, sequence).map(|items| self.items(&items))
            }
            "include" => self.included(call).and_then(|file| self.inside(&file, Lower::file)),
            "cfg_if" => (|input: ParseStream| self.cfg_if(input)).parse2(call.tokens.clone()).ok(),
            "lazy_static" => {
                (|input: ParseStream| self.lazy_statics(input)).parse2(call.tokens.clone()).ok()
            }
            _ => None,
        };
        read.unwrap_or_else(|| {
            vec![Item { cfg: Cfg::default(), kind: self.opaque_macro(call, item.ident.as_ref()) }]
        })
    }

    pub(super) fn opaque_macro(&self, call: &Macro, defines: Option<&Ident>) -> ItemKind {
        let word = |token| match token {
            TokenTree::Ident(word) => Some(name(&word)),
            TokenTree::Punct(mark) if mark.as_char() == '#' => Some(mark.to_string()),
            TokenTree::Literal(literal) => {
                self.literal(&Lit::new(literal)).text().map(str::to_owned)
            }
            _ => None,
        };
        ItemKind::Macro {
            name: defines.map_or_else(|| macro_name(call), name),
            is_definition: defines.is_some(),
            words: leaves(call.tokens.clone()).into_iter().filter_map(word).collect(),
            at: self.path(&call.path).at,
        }
    }

    fn cfg_if(&mut self, input: ParseStream) -> syn::Result<Vec<Item>> {
        let (mut items, mut untaken) = (Vec::new(), Cfg::default());
        while !input.is_empty() {
            input.parse::<Option<Token![else]>>()?;
            input.parse::<Option<Token![if]>>()?;
            let condition = cfg(&non_doc_attrs(&Attribute::parse_outer(input)?));
            let content;
            braced!(content in input);
            let branch: syn::File = content.parse()?;
            let Some(condition) = condition else { continue };
            let taken = untaken.and(&condition);
            items.extend(
                self.under_cfg(&taken, |this| this.file(&branch))
                    .into_iter()
                    .map(|item| Item { cfg: taken.and(&item.cfg), ..item }),
            );
            untaken = untaken.and(&condition.negated());
        }
        Ok(items)
    }

    fn lazy_statics(&mut self, input: ParseStream) -> syn::Result<Vec<Item>> {
        let tokens = input
            .parse::<TokenStream>()?
            .into_iter()
            .filter(|token| !matches!(token, TokenTree::Ident(word) if word == "ref"));
        Ok(self.file(&syn::parse2(tokens.collect())?))
    }

    pub(super) fn foreign_call(&mut self, call: &Macro) -> Expr {
        let (name, at) = (macro_name(call), self.path(&call.path).at);
        let tokens = || call.tokens.clone();
        let read = match name.as_str() {
            "json" => (|input: ParseStream| self.json(input)).parse2(tokens()).ok().map(|value| {
                match value.kind {
                    Kind::Map(_) | Kind::List(_) | Kind::Literal(_) => value,
                    _ => Expr {
                        kind: Kind::Macro { name: name.clone(), arguments: vec![value] },
                        at,
                    },
                }
            }),
            "matches" => (|input: ParseStream| self.matches(input))
                .parse2(tokens())
                .ok()
                .map(|kind| Expr { kind, at }),
            "include" => self.included(call).and_then(|file| self.inside(&file, Lower::expr)),
            "include_str" => self.included_path(call).map(|path| {
                let path =
                    Expr { kind: Kind::Literal(Box::new(path.to_string_lossy().into())), at };
                Expr { kind: Kind::Macro { name: name.clone(), arguments: vec![path] }, at }
            }),
            "stringify" | "concat" => {
                self.constant_text(call).map(|text| self.literal(&Lit::Str(text)))
            }
            "select" | "select_biased" => self.select(call),
            "vec" => self.vector(call).map(|kind| Expr { kind, at }),
            "try" => call
                .parse_body()
                .ok()
                .map(|tried| Expr { kind: Kind::Try(Box::new(self.expr(&tried))), at }),
            _ => None,
        };
        read.unwrap_or_else(|| {
            // A `json!` that failed to parse has been partly lowered. Parsing it again would double
            // the work at each level of nesting, so only its mentions are kept.
            let kind = if name == "json" {
                Kind::Macro { name: "broken json".to_owned(), arguments: self.mentioned(tokens()) }
            } else if let Some(entries) = self.pairs(call) {
                Kind::Map(entries)
            } else {
                Kind::Macro { name, arguments: self.macro_arguments(call) }
            };
            Expr { kind, at }
        })
    }

    /// Lowers `vec![a, b]`, or `vec![a; count]`, whose length is not tracked.
    fn vector(&mut self, call: &Macro) -> Option<Kind> {
        if let Ok(list) = call.parse_body_with(Punctuated::<_, Token![,]>::parse_terminated) {
            return Some(Kind::List(self.exprs(&list)));
        }
        let parts = call.parse_body_with(Punctuated::<_, Token![;]>::parse_terminated).ok()?;
        Some(Kind::Other(self.exprs(&parts)))
    }

    fn pairs(&mut self, call: &Macro) -> Option<Vec<(Expr, Expr)>> {
        let is_arrow_head =
            |token| matches!(token, TokenTree::Punct(mark) if mark.as_char() == '>');
        // Most calls have no `=>`, and looking for one costs less than parsing them twice.
        call.tokens.clone().into_iter().any(is_arrow_head).then_some(())?;
        let pairs = call.parse_body_with(Punctuated::<Pair, Token![,]>::parse_terminated).ok()?;
        Some(pairs.iter().map(|Pair(key, value)| (self.expr(key), self.expr(value))).collect())
    }

    /// The value of a `stringify!` of one token, or of a `concat!` of constants.
    pub(super) fn constant_text(&self, call: &Macro) -> Option<LitStr> {
        let ident = &call.path.segments.last()?.ident;
        if ident == "stringify" {
            // With several tokens, the compiler chooses the spaces between them, so the text is
            // unknown.
            let [token] = &leaves(call.tokens.clone())[..] else { return None };
            return Some(LitStr::new(&token.to_string(), token.span()));
        } else if ident != "concat" {
            return None;
        }
        let parts = call.parse_body_with(Punctuated::<_, Token![,]>::parse_terminated).ok()?;
        let text: Option<String> = parts.iter().map(|part| self.constant_part(part)).collect();
        Some(LitStr::new(&text?, ident.span()))
    }

    fn constant_part(&self, part: &syn::Expr) -> Option<String> {
        match ungrouped(part) {
            syn::Expr::Lit(literal) => match self.literal(&literal.lit).kind {
                Kind::Literal(value) => {
                    Some(value.as_str().map_or_else(|| value.to_string(), str::to_owned))
                }
                _ => None,
            },
            syn::Expr::Macro(inner) => match self.expand(&inner.mac, syn::Expr::parse) {
                Some(expanded) => self.constant_part(&expanded),
                None => self.constant_text(&inner.mac).map(|text| text.value()),
            },
            _ => None,
        }
    }

    fn included(&mut self, call: &Macro) -> Option<std::sync::Arc<crate::source::File>> {
        let path = self.included_path(call)?;
        if !path.exists() {
            let reason = format!("the included file is missing: {}", path.display());
            self.gaps.push(Gap { at: self.path(&call.path).at, reason });
            return None;
        }
        self.keep(self.loader.sources.read(&path))
    }

    /// The path of the file that `include!` or `include_str!` names. `None` if only a build knows
    /// it, as with `OUT_DIR`.
    fn included_path(&mut self, call: &Macro) -> Option<PathBuf> {
        fn text(expr: &Expr, package: &str) -> Option<String> {
            match expr.call() {
                Some(("concat", parts)) => parts.iter().map(|part| text(part, package)).collect(),
                Some(("env", [name])) if name.text() == Some("CARGO_MANIFEST_DIR") => {
                    Some(package.to_owned())
                }
                _ => expr.text().map(str::to_owned),
            }
        }
        let arguments =
            call.parse_body_with(Punctuated::<syn::Expr, Token![,]>::parse_terminated).ok()?;
        let argument = self.expr(arguments.first()?);
        Some(self.beside_file(&text(&argument, &self.loader.package.folder.to_string_lossy())?))
    }

    fn matches(&mut self, input: ParseStream) -> syn::Result<Kind> {
        let scrutinee: syn::Expr = input.parse()?;
        input.parse::<Token![,]>()?;
        let mut pattern: Vec<_> = input.parse::<TokenStream>()?.into_iter().collect();
        pattern.pop_if(|last| matches!(last, TokenTree::Punct(punct) if punct.as_char() == ','));
        let arms =
            [syn::parse2(quote::quote!(#(#pattern)* => true))?, syn::parse_quote!(_ => false)];
        Ok(self.matched(&scrutinee, &arms))
    }

    fn json(&mut self, input: ParseStream) -> syn::Result<Expr> {
        let at = self.span(input.span());
        // Braces or brackets are JSON only if nothing follows them: `[a, b].join(",")` is a Rust
        // expression.
        let stands_alone = input.cursor().token_tree().is_some_and(|(_, rest)| {
            rest.eof() || rest.punct().is_some_and(|(mark, _)| mark.as_char() == ',')
        });
        let content;
        let kind = if stands_alone && input.peek(token::Brace) {
            braced!(content in input);
            Kind::Map(separated(&content, |input| {
                let key = self.expr(&input.parse()?);
                input.parse::<Token![:]>()?;
                Ok((key, self.json(input)?))
            })?)
        } else if stands_alone && input.peek(token::Bracket) {
            bracketed!(content in input);
            Kind::List(separated(&content, |input| self.json(input))?)
        } else {
            let value = self.expr(&input.parse()?);
            if value.path().is_none_or(|path| path.segments != ["null"]) {
                return Ok(value);
            }
            Kind::Literal(Box::new(Value::Null))
        };
        Ok(Expr { kind, at })
    }
}

fn separated<T>(
    input: ParseStream,
    mut parse: impl FnMut(ParseStream) -> syn::Result<T>,
) -> syn::Result<Vec<T>> {
    let mut parts = Vec::new();
    while !input.is_empty() {
        parts.push(parse(input)?);
        input.parse::<Option<Token![,]>>()?;
    }
    Ok(parts)
}

/// One `key => value` entry, as in the macros that build maps.
struct Pair(syn::Expr, syn::Expr);

impl Parse for Pair {
    fn parse(input: ParseStream) -> syn::Result<Pair> {
        let key = input.parse()?;
        input.parse::<Token![=>]>()?;
        Ok(Pair(key, input.parse()?))
    }
}

pub(super) fn leaves(tokens: TokenStream) -> Vec<TokenTree> {
    let flatten = |token| match token {
        TokenTree::Group(group) => leaves(group.stream()),
        leaf => vec![leaf],
    };
    tokens.into_iter().flat_map(flatten).collect()
}
