//! Expands `#[tool]` to a descriptor, with a closure that takes the arguments and starts the call.
//!
//! That closure is the only code generated for a tool. Nothing is derived, and the functions that
//! it calls are generic only over types that many tools share. This keeps builds short.

use crewmaster_syntax::{
    Argument, Attr, Defaults, Errors, Kind, Source, Tool, is_text, option_payload, reference,
};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{ReturnType, Signature, parse_quote};

use crate::action::reject;
use crate::attributes;
use crate::descriptor::{self, with_lifetimes};
use crate::function::Function;

pub fn expand(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let Ok(mut function) = syn::parse2::<Function>(item.clone()) else {
        return reject("`tool` does not go on this item; move it to a function with a body", item);
    };
    let mut errors = Errors::default();
    let this = Attr { conditions: Vec::new(), meta: parse_quote!(tool(#arguments)) };
    let attrs = Attr::flatten(&function.attrs);
    let tool = Tool::parse(&this, &attrs, &function.signature, &Defaults::default(), &mut errors);
    let owner = Defaults::owner(arguments);
    if let (None, Some(receiver)) = (&owner, function.signature.receiver()) {
        let message = "a method's `tool` has to be told its type, by `#[crewmaster::capabilities]` on the impl block\n\
            that attribute cannot see into a macro call, so a macro that makes tools has to write it, and the block, too";
        errors.on(receiver, message);
    }
    attributes::take(&mut function.attrs, Kind::describes_action);
    function.clean_arguments();
    // In a generic impl the owner is `Self`, and `#[capabilities]` registers the tools.
    let is_generic = matches!(&owner, Some(syn::Type::Path(ty)) if ty.path.is_ident("Self"));
    let Some(tool) = tool.filter(|_| errors.is_empty() && !is_generic) else {
        return quote!(#errors #function);
    };

    let entry = entry(&tool, &function.signature, owner.as_ref());
    let registration = descriptor::register(&tool.action, Some(quote!(&#entry)));
    if owner.is_none() {
        // The registration goes beside the function, since inside its body an argument could shadow
        // the function's name.
        return quote!(#function #registration);
    }
    let body = &function.body;
    function.body = quote!(#registration #body);
    quote!(#function)
}

/// Stands in for `tool` when the `registry` feature is off.
pub fn unavailable(item: TokenStream) -> TokenStream {
    let message = "`tool` needs crewmaster's `registry` feature; run `cargo add crewmaster --features registry`";
    match syn::parse2::<Function>(item.clone()) {
        Ok(mut function) => {
            function.clean_arguments();
            reject(message, quote!(#function))
        }
        Err(_) => reject(message, item),
    }
}

/// The `Entry` by which a registry calls the tool. `owner` is the type of its impl block.
pub fn entry(tool: &Tool, signature: &Signature, owner: Option<&syn::Type>) -> TokenStream {
    let [supplied, receiver, context] =
        ["supplied", "receiver", "context"].map(|name| Ident::new(name, Span::mixed_site()));
    let mut takes = Vec::new();
    let (mut passed, mut borrows) = (Vec::new(), false);
    for (index, argument) in tool.arguments.iter().enumerate() {
        let Argument { conditions, source, ty } = argument;
        let cfg = quote!(#(#[cfg(#conditions)])*);
        if let Source::Context = source {
            passed.push(quote_spanned!(ty.span()=> #cfg #context));
            continue;
        }
        let local = format_ident!("argument{index}", span = Span::mixed_site());
        let (owned, lent) = owned_and_borrowed(ty, &local);
        borrows |= lent.is_some();
        passed.push(lent.map_or_else(|| quote!(#cfg #local.get()), |lent| quote!(#cfg #lent)));
        takes.push(match source {
            Source::Param(name) => (0, quote!(#cfg let #local = #supplied.take::<#owned>(#name);)),
            _ => (1, quote!(#cfg let #local = #supplied.rest::<#owned>();)),
        });
    }
    // Flattened structs are taken last, since they get what the named arguments leave.
    takes.sort_by_key(|(order, _)| *order);
    let takes = takes.iter().map(|(_, take)| take);

    let name = &signature.ident;
    let (call, owner_id) = match owner {
        None => (quote!(#name(#(#passed),*)), quote!(None)),
        Some(owner) => {
            let ty = with_lifetimes(owner, "'static");
            let this = signature.receiver().map(|_| quote!(__cm::receiver::<#ty>(#receiver),));
            (quote!(<#ty>::#name(#this #(#passed),*)), quote!(Some(::core::any::TypeId::of::<#ty>)))
        }
    };
    let (result, at) = match &signature.output {
        ReturnType::Default => (parse_quote!(()), name.span()),
        ReturnType::Type(_, ty) => (with_lifetimes(ty, "'_"), ty.span()),
    };
    // A span that resolves `__cm` at the call site, but shows errors at the user's tokens.
    let here = |span| Span::call_site().located_at(span);
    let at = here(at);
    let returns = quote_spanned!(at=> __cm::Returns::<#result>::NEW);
    let finish = quote_spanned!(at=> #returns.finisher());
    let is_async = signature.asyncness.is_some();
    let boxed = |future| quote_spanned!(here(name.span())=> __cm::Box::pin(#future));
    let started = match (is_async, borrows) {
        (false, _) => quote!(__cm::Started::Done(#finish(#call))),
        (true, false) => {
            let future = boxed(call);
            quote!(__cm::running(#finish, #future))
        }
        (true, true) => {
            let future = boxed(quote!(async move { #finish(#call.await) }));
            quote!(__cm::Started::Running(#future))
        }
    };
    let schema = match is_text(&result) {
        true => quote!(__cm::None),
        false => quote!(__cm::Some(|| #returns.payload().holder())),
    };
    quote! {
        __cm::Entry {
            start: |#supplied, #receiver, #context| {
                #(#takes)*
                #supplied.check()?;
                __cm::Some(#started)
            },
            is_async: #is_async,
            owner: __cm::#owner_id,
            result: #schema,
        }
    }
}

/// The owned type to deserialize an argument as, and the expression that borrows it if the function
/// takes a reference.
fn owned_and_borrowed(ty: &syn::Type, local: &Ident) -> (TokenStream, Option<TokenStream>) {
    let ty = with_lifetimes(ty, "'static");
    let owned = |borrow: &syn::TypeReference| {
        let target = &borrow.elem;
        quote_spanned!(target.span()=> <#target as ::std::borrow::ToOwned>::Owned)
    };
    let lend = quote!(::core::borrow::Borrow::borrow);
    match (reference(&ty), option_payload(&ty).and_then(reference)) {
        (Some(borrow), _) => (owned(borrow), Some(quote!(#lend(&#local.get())))),
        (_, Some(borrow)) => {
            let owned = owned(borrow);
            (quote!(::core::option::Option<#owned>), Some(quote!(#local.get().as_ref().map(#lend))))
        }
        _ => (quote!(#ty), None),
    }
}
