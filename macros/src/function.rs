//! A parsed function whose body stays raw tokens, so that a half-typed body does not break the
//! macro or the editor's completion.

use crewmaster_syntax::Kind;
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::ToTokens;
use syn::parse::{Parse, ParseStream, Parser};
use syn::{Attribute, FnArg, Signature, Token, Visibility, braced, token};

use crate::attributes;

pub struct Function {
    pub attrs: Vec<Attribute>,
    visibility: Visibility,
    pub signature: Signature,
    braces: token::Brace,
    inner_attrs: Vec<Attribute>,
    pub body: TokenStream,
}

impl Parse for Function {
    fn parse(input: ParseStream) -> syn::Result<Function> {
        let content;
        Ok(Function {
            attrs: Attribute::parse_outer(input)?,
            visibility: input.parse()?,
            signature: input.parse()?,
            braces: braced!(content in input),
            inner_attrs: Attribute::parse_inner(&content)?,
            body: content.parse()?,
        })
    }
}

impl ToTokens for Function {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        self.attrs.iter().for_each(|attr| attr.to_tokens(tokens));
        self.visibility.to_tokens(tokens);
        self.signature.to_tokens(tokens);
        self.braces.surround(tokens, |tokens| {
            self.inner_attrs.iter().for_each(|attr| attr.to_tokens(tokens));
            self.body.to_tokens(tokens);
        });
    }
}

impl Function {
    /// Removes `#[param]` and doc comments from the arguments, where the compiler allows neither.
    pub fn clean_arguments(&mut self) {
        let mut had_any = false;
        for argument in &mut self.signature.inputs {
            let attrs = match argument {
                FnArg::Receiver(receiver) => &mut receiver.attrs,
                FnArg::Typed(typed) => &mut typed.attrs,
            };
            had_any |= !attributes::take(attrs, is_for_us).is_empty();
        }
        // `#[async_trait]` removes `async`, and copies each argument's attributes to a `let` in the
        // body. They have to be removed there too.
        if had_any && self.signature.asyncness.is_none() {
            self.body = clean_lets.parse2(self.body.clone()).unwrap_or_else(|_| self.body.clone());
        }
    }
}

fn is_for_us(kind: Kind) -> bool {
    kind.describes_action() || kind == Kind::Doc
}

/// Removes our attributes from each `let` in a body.
fn clean_lets(input: ParseStream) -> syn::Result<TokenStream> {
    let mut output = TokenStream::new();
    while !input.is_empty() {
        if input.peek(Token![#]) && input.peek2(token::Bracket) {
            let mut attrs = Attribute::parse_outer(input)?;
            if input.peek(Token![let]) {
                attributes::take(&mut attrs, is_for_us);
            }
            attrs.iter().for_each(|attr| attr.to_tokens(&mut output));
            continue;
        }
        match input.parse()? {
            TokenTree::Group(group) if group.delimiter() != Delimiter::None => {
                let content = clean_lets.parse2(group.stream()).unwrap_or_else(|_| group.stream());
                let mut cleaned = Group::new(group.delimiter(), content);
                cleaned.set_span(group.span());
                cleaned.to_tokens(&mut output);
            }
            token => token.to_tokens(&mut output),
        }
    }
    Ok(output)
}
