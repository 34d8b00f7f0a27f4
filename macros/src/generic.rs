//! Registers the tools of a generic impl.
//!
//! A static cannot name a type parameter. So the code that calls these tools goes in an impl of
//! `GenericTools`, which the compiler instantiates for each type in use.

use crewmaster_syntax::{Attr, Defaults, Errors, Kind, Tool};
use proc_macro2::TokenStream;
use quote::quote;
use syn::{ImplItem, ImplItemFn, ItemImpl, parse_quote};

use crate::descriptor::{self, with_lifetimes};
use crate::tool;

pub fn is_generic(block: &ItemImpl) -> bool {
    block.generics.type_params().next().is_some() || block.generics.const_params().next().is_some()
}

/// The impl of `GenericTools` for the block, if it has any tool. The block's keys must already have
/// been passed to its attributes.
pub fn listing(block: &ItemImpl) -> Option<TokenStream> {
    let tools: Vec<_> = block.items.iter().filter_map(parse).collect();
    let krate = descriptor::crate_path(&tools.first()?.0.action);
    let entries = tools.iter().map(|(tool, method)| entry(tool, method));
    let cfg = block.attrs.iter().filter(|attr| attr.path().is_ident("cfg"));
    let (owner, mut generics) = (&block.self_ty, block.generics.clone());
    let bound = parse_quote!(Self: ::core::any::Any + ::core::marker::Send + ::core::marker::Sync);
    generics.make_where_clause().predicates.push(bound);
    let (parameters, _, bounds) = generics.split_for_impl();
    Some(quote! {
        #(#cfg)*
        impl #parameters #krate::__private::GenericTools for #owner #bounds {
            fn tools() -> ::std::vec::Vec<#krate::__private::GenericTool> {
                ::std::vec![#(#entries),*]
            }
        }
    })
}

/// Parses a `#[tool]` method. One with errors is left out, and its own attribute reports them.
fn parse(item: &ImplItem) -> Option<(Tool, &ImplItemFn)> {
    let ImplItem::Fn(method) = item else { return None };
    let (attrs, mut errors) = (Attr::flatten(&method.attrs), Errors::default());
    let attr = attrs.iter().find(|attr| attr.kind() == Kind::Tool)?;
    let tool = Tool::parse(attr, &attrs, &method.sig, &Defaults::default(), &mut errors)?;
    errors.is_empty().then_some((tool, method))
}

/// One element of `GenericTools::tools`: the tool's descriptor and its entry.
fn entry(tool: &Tool, method: &ImplItemFn) -> TokenStream {
    let cfg = Attr::flatten(&method.attrs).into_iter().filter_map(|attr| attr.cfg_predicate());
    let conditions = cfg.chain(tool.action.conditions.iter().cloned());
    // A descriptor is a static, so a result whose type is generic has no schema.
    let result = match tool.concrete_result(&method.sig) {
        Some(ty) => {
            let ty = with_lifetimes(ty, "'_");
            quote!(__cm::Some(|| __cm::Returns::<#ty>::NEW.payload().holder()))
        }
        None => quote!(__cm::None),
    };
    let items = descriptor::items(&tool.action, Some(quote!(&__cm::Unbound { result: #result })));
    let entry = tool::entry(tool, &method.sig, Some(&parse_quote!(Self)));
    quote! {
        #(#[cfg(#conditions)])*
        {
            #items
            (&__CREWMASTER, &const { #entry })
        }
    }
}
