//! Expands `#[action]`. The descriptor is registered from inside the handler's body, because that
//! is the only place where an attribute on a method can add an item.

use crewmaster_syntax::{Action, Attr, Defaults, Errors, Kind, repeated_names};
use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, parse_quote};

use crate::function::Function;
use crate::{attributes, descriptor};

pub fn expand(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let this = Attr { conditions: Vec::new(), meta: parse_quote!(action(#arguments)) };
    let with_this = |attrs: &[Attribute]| [vec![this.clone()], Attr::flatten(attrs)].concat();
    let outer = Defaults::default();

    if let Some(names) = Action::arm_names(arguments.clone()) {
        let actions = Action::on_arm(&with_this(&split(item).0), &names, &outer, &mut errors);
        let registrations = register(actions, &arguments, &mut errors);
        return quote!(#errors #registrations);
    }
    let Ok(mut function) = syn::parse2::<Function>(item.clone()) else {
        let advice = "move it to a function with a body, or to an arm in a `#[crewmaster::dispatch]` function";
        return reject(&format!("`action` does not go on this item; {advice}"), item);
    };
    let actions =
        Action::on_function(&with_this(&function.attrs), &function.signature, &outer, &mut errors);
    attributes::take(&mut function.attrs, Kind::describes_action);
    function.clean_arguments();
    let (registrations, body) = (register(actions, &arguments, &mut errors), &function.body);
    function.body = quote!(#registrations #body);
    quote!(#errors #function)
}

/// Expands a `#[param]` or `#[returns]` to an error. These run as macros only when no `#[action]`
/// above them has consumed them.
pub fn stray(name: &str, item: TokenStream) -> TokenStream {
    let message =
        format!("this `{name}` belongs to no action; put `#[crewmaster::action]` above it");
    let error = syn::Error::new(Span::call_site(), message).to_compile_error();
    quote!(#error #item)
}

/// The items that register each action's descriptor, or none if there are errors.
fn register(actions: Vec<Action>, arguments: &TokenStream, errors: &mut Errors) -> TokenStream {
    let actions: Vec<_> = actions.into_iter().map(|action| (action, Vec::new())).collect();
    // Inside a block attribute, that attribute has already checked for repeated names.
    if !Defaults::handed_to(arguments.clone()).in_block {
        repeated_names(&actions, errors);
    }
    actions
        .iter()
        .filter(|_| errors.is_empty())
        .map(|(action, _)| descriptor::register(action, None))
        .collect()
}

/// Emits the error together with the item, so that code which uses the item reports no more errors.
pub fn reject(message: &str, item: TokenStream) -> TokenStream {
    let error = syn::Error::new(Span::call_site(), message).to_compile_error();
    let (mut attrs, rest) = split(item);
    attributes::take(&mut attrs, Kind::describes_action);
    quote!(#error #(#attrs)* #rest)
}

/// Splits any item into its attributes and the rest.
fn split(item: TokenStream) -> (Vec<Attribute>, TokenStream) {
    let parser = |input: ParseStream| Ok((Attribute::parse_outer(input)?, input.parse()?));
    parser.parse2(item.clone()).unwrap_or((Vec::new(), item))
}
