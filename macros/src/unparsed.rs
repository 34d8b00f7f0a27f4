//! What a block macro emits for code that does not parse, such as a body that is half typed.
//!
//! The compiler reports a syntax error better than we could. To keep it from reporting anything
//! else, we remove the attributes that only the block macro could have given a meaning.

use crewmaster_syntax::Kind;
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, Token, token};

use crate::attributes;

/// Removes our attributes, at any depth, from tokens that may not parse.
pub fn without_annotations(tokens: TokenStream) -> TokenStream {
    strip.parse2(tokens.clone()).unwrap_or(tokens)
}

fn strip(input: ParseStream) -> syn::Result<TokenStream> {
    let mut output = TokenStream::new();
    while !input.is_empty() {
        if input.peek(Token![#]) && input.peek2(token::Bracket) {
            let mut attrs = Attribute::parse_outer(input)?;
            attributes::take(&mut attrs, |kind| !matches!(kind, Kind::Cfg | Kind::Other));
            output.extend(quote!(#(#attrs)*));
            continue;
        }
        match input.parse()? {
            TokenTree::Group(group) if group.delimiter() != Delimiter::None => {
                let mut stripped =
                    Group::new(group.delimiter(), without_annotations(group.stream()));
                stripped.set_span(group.span());
                stripped.to_tokens(&mut output);
            }
            token => token.to_tokens(&mut output),
        }
    }
    Ok(output)
}

/// An item that fails only during code generation, which a real syntax error never reaches. If the
/// code is valid, and merely newer than our parser, this stops the program from being built without
/// its actions.
pub fn tripwire() -> TokenStream {
    quote! {
        const _: () = {
            fn fail<T>() {
                const { ::core::panic!("crewmaster cannot parse the code under this attribute") }
            }
            #[used]
            static FAIL: fn() = fail::<()>;
        };
    }
}
