//! The attribute macros of crewmaster, which documents and re-exports them.
//!
//! Only `action` and `tool` emit a descriptor. `capabilities` and `dispatch` pass their keys to the
//! attributes inside them, and leave expanding those to the compiler, which alone can evaluate
//! `cfg`.

mod action;
mod attributes;
mod block;
mod descriptor;
mod function;
mod generic;
mod tool;
mod unparsed;

use proc_macro::TokenStream;

#[proc_macro_attribute]
pub fn action(arguments: TokenStream, item: TokenStream) -> TokenStream {
    action::expand(arguments.into(), item.into()).into()
}

#[proc_macro_attribute]
pub fn tool(arguments: TokenStream, item: TokenStream) -> TokenStream {
    tool::expand(arguments.into(), item.into()).into()
}

#[proc_macro_attribute]
pub fn tool_without_registry(_: TokenStream, item: TokenStream) -> TokenStream {
    tool::unavailable(item.into()).into()
}

#[proc_macro_attribute]
pub fn capabilities(arguments: TokenStream, item: TokenStream) -> TokenStream {
    block::capabilities(arguments.into(), item.into()).into()
}

#[proc_macro_attribute]
pub fn dispatch(arguments: TokenStream, item: TokenStream) -> TokenStream {
    block::dispatch(arguments.into(), item.into()).into()
}

#[proc_macro_attribute]
pub fn param(_: TokenStream, item: TokenStream) -> TokenStream {
    action::stray("param", item.into()).into()
}

#[proc_macro_attribute]
pub fn returns(_: TokenStream, item: TokenStream) -> TokenStream {
    action::stray("returns", item.into()).into()
}
