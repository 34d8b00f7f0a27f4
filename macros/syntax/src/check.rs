//! The checks that involve more than one key, with one function for each rule.

use std::collections::HashSet;

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use serde_json::Value;
use syn::{FnArg, Signature, Type};

use crate::field::outline;
use crate::{Action, Errors, Field, Json, Shape, Shared, Text};

pub(crate) fn action(action: &Action, errors: &mut Errors) {
    empty_names(action, errors);
    repeated_fields(&action.params, "parameter", errors);
    repeated_fields(&action.returns, "result field", errors);
    routing_clashes(action, errors);
    schema_beside_params(action, errors);
    whole_reply(&action.returns, errors);
    unnameable_types(action, errors);
    for field in action.params.iter().chain(&action.returns) {
        bounds(field, errors);
        default_among_values(field, errors);
    }
}

pub(crate) fn namespace(shared: &Shared, errors: &mut Errors) {
    if let Some(namespace) = shared.namespace.as_ref().filter(|text| is_blank(text)) {
        errors.on(namespace, "the namespace is empty; give it a name, or remove the key");
    }
}

/// Reports each name or alias that two of the actions share. Each action comes with the `cfg`
/// predicates around it. Actions under different predicates are not compared, since only the built
/// program shows whether both exist.
pub fn repeated_names(actions: &[(Action, Vec<TokenStream>)], errors: &mut Errors) {
    let mut seen = HashSet::new();
    for (action, cfg) in actions {
        let conditions = &action.conditions;
        let cfg = quote!(#(#cfg),*; #(#conditions),*).to_string();
        let namespace = action.shared.namespace.as_ref().map(Text::spelling);
        for name in [&action.name].into_iter().chain(&action.aliases) {
            let spelling = name.spelling();
            if !seen.insert((cfg.clone(), namespace.clone(), spelling.clone())) {
                let advice = "give this action another `name` or `namespace`";
                errors.on(name, format!("the name `{spelling}` is already taken here; {advice}"));
            }
        }
    }
}

/// Reports the plain-data arguments of a handler that declares no parameter, since they were
/// probably meant to be parameters.
pub(crate) fn undeclared_arguments(signature: &Signature, errors: &mut Errors) {
    for argument in plain_arguments(signature) {
        let name = argument.pat.to_token_stream();
        let message = format!(
            "this action declares no parameter, but its handler takes `{name}`\n\
             if the caller supplies it, write `#[param(\"What it means.\")]` before `{name}`\n\
             if not, write `#[param(skip)]` before `{name}`"
        );
        errors.on(&argument.pat, message);
    }
}

/// The arguments that are numbers, booleans or strings, or an `Option` or `Vec` of one.
pub fn plain_arguments(signature: &Signature) -> impl Iterator<Item = &syn::PatType> {
    signature.inputs.iter().filter_map(|argument| match argument {
        FnArg::Typed(argument) if is_plain_data(&argument.ty) => Some(argument),
        _ => None,
    })
}

/// Whether the type is a number, boolean or string, or an `Option` or `Vec` of one.
pub fn is_plain_data(ty: &Type) -> bool {
    const PLAIN: &[&str] = &[
        "bool", "char", "str", "String", "f32", "f64", "i8", "i16", "i32", "i64", "i128", "isize",
        "u8", "u16", "u32", "u64", "u128", "usize",
    ];
    match outline(ty) {
        Some((name, Some(inner))) => (name == "Option" || name == "Vec") && is_plain_data(inner),
        Some((name, None)) => PLAIN.contains(&name.as_str()),
        None => false,
    }
}

fn is_blank(text: &Text) -> bool {
    text.literal().is_some_and(|text| text.trim().is_empty())
}

fn names(field: &Field) -> impl Iterator<Item = &Text> {
    field.name.iter().chain(&field.aliases)
}

fn empty_names(action: &Action, errors: &mut Errors) {
    let fields = action.params.iter().chain(&action.returns).flat_map(names);
    for name in [&action.name].into_iter().chain(&action.aliases).chain(fields) {
        if is_blank(name) {
            errors.on(name, "this name is empty; write the name that callers use");
        }
    }
}

fn repeated_fields(fields: &[Field], what: &str, errors: &mut Errors) {
    let mut seen = HashSet::new();
    for field in fields {
        let conditions = &field.conditions;
        for name in names(field) {
            let spelling = name.spelling();
            if !seen.insert((quote!(#(#conditions),*).to_string(), spelling.clone())) {
                errors.on(
                    name,
                    format!("the {what} `{spelling}` is declared twice; remove or rename one"),
                );
            }
        }
    }
}

fn routing_clashes(action: &Action, errors: &mut Errors) {
    let routing: Vec<_> = action.shared.routing_params().iter().map(Text::spelling).collect();
    for name in action.params.iter().flat_map(names) {
        let spelling = name.spelling();
        if routing.contains(&spelling) {
            let message = format!(
                "`{spelling}` is a routing parameter, which the catalog adds by itself; \
                 rename this parameter, or set `routing = [..]`"
            );
            errors.on(name, message);
        }
    }
}

fn schema_beside_params(action: &Action, errors: &mut Errors) {
    // A hidden parameter is not part of the advertised schema, so the two cannot conflict.
    if let (Some(_), Some(param)) =
        (&action.input_schema, action.params.iter().find(|param| !param.hidden))
    {
        errors.at(param.span, "`input_schema` stands in place of `param`s; keep one or the other");
    }
}

/// A `#[returns]` without a name describes the whole reply, so there may be only one, and it cannot
/// have a type beside named fields.
fn whole_reply(returns: &[Field], errors: &mut Errors) {
    for (index, whole) in returns.iter().filter(|field| field.name.is_none()).enumerate() {
        let is_typed = !matches!(whole.shape, Shape::Unstated);
        if index > 0 || is_typed && returns.iter().any(|field| field.name.is_some()) {
            let advice =
                "name this one too, as in `#[returns(agents: Vec<Agent>)]`, or remove the others";
            errors.at(
                whole.span,
                format!("this describes the whole reply, beside other `returns`; {advice}"),
            );
        } else if whole.compressed {
            errors.at(
                whole.span,
                "only a named field can be `compressed`: `#[returns(body: String, compressed)]`",
            );
        }
    }
}

/// Reports each use of `Self`, `impl` or a generic parameter. A descriptor is a static, and cannot
/// name them.
fn unnameable_types(action: &Action, errors: &mut Errors) {
    let mut tokens = TokenStream::new();
    let Action { name, aliases, summary, why, title, input_schema, .. } = action;
    tokens.extend(quote!(#name, #(#aliases,)* #summary, #why, #title, #input_schema,));
    for field in action.params.iter().chain(&action.returns) {
        let Field { name, aliases, description, format, pattern, .. } = field;
        let values = [&field.default, &field.min, &field.max, &field.values];
        let values = values.into_iter().flatten().map(|json| &json.expr);
        tokens.extend(quote!(#name, #(#aliases,)* #description, #format, #pattern, #(#values,)*));
        match &field.shape {
            Shape::Rust(ty) => tokens.extend(quote!(#ty,)),
            Shape::Schema(text) => tokens.extend(quote!(#text,)),
            Shape::JsonType(_) | Shape::Unstated => {}
        }
    }
    for word in leading_words(tokens) {
        let advice = if word == "Self" {
            "write the name of the type"
        } else if word == "impl" || action.generics.contains(&word) {
            "write a concrete type, or a JSON type such as `type = \"string\"`"
        } else {
            continue;
        };
        errors.at(
            word.span(),
            format!("an annotation cannot name `{word}`, since it is read at link time; {advice}"),
        );
    }
}

/// The identifiers in `tokens` that start a path, and so are not a field, a later segment or a
/// lifetime.
pub(crate) fn leading_words(tokens: TokenStream) -> Vec<Ident> {
    let mut words = Vec::new();
    let mut continues_path = false;
    for token in tokens {
        match &token {
            TokenTree::Group(group) => words.extend(leading_words(group.stream())),
            TokenTree::Ident(word) if !continues_path => words.push(word.clone()),
            _ => {}
        }
        continues_path =
            matches!(&token, TokenTree::Punct(punct) if ":.'".contains(punct.as_char()));
    }
    words
}

/// Checks that `min` and `max` are numbers, in order, and admit the default.
fn bounds(field: &Field, errors: &mut Errors) {
    let mut number = |bound: &Option<Json>| {
        let bound = bound.as_ref()?;
        let number = bound.literal.as_ref()?.as_f64();
        if number.is_none() {
            errors.on(
                &bound.expr,
                "expected a number: the least or greatest value, length or count of items",
            );
        }
        number
    };
    let (min, max) = (number(&field.min), number(&field.max));
    if let (Some(min), Some(max), Some(written)) = (min, max, &field.min)
        && min > max
    {
        return errors
            .on(&written.expr, format!("`min` ({min}) is greater than `max` ({max}); swap them"));
    }
    let Some(Json { expr, literal: Some(default) }) = &field.default else { return };
    let (what, size) = match default {
        Value::Number(number) => ("the default", number.as_f64()),
        Value::String(text) => ("the default's length", Some(text.chars().count() as f64)),
        Value::Array(items) => ("the default's length", Some(items.len() as f64)),
        _ => return,
    };
    let breach = match (size, min, max) {
        (Some(size), Some(min), _) if size < min => format!("is less than `min` ({min})"),
        (Some(size), _, Some(max)) if size > max => format!("is greater than `max` ({max})"),
        _ => return,
    };
    errors.on(expr, format!("{what} {breach}; change the default or the bound"));
}

fn default_among_values(field: &Field, errors: &mut Errors) {
    let Some(Json { expr: written, literal: Some(values) }) = &field.values else { return };
    let Some(values) = values.as_array().filter(|values| !values.is_empty()) else {
        return errors.on(written, "list at least one value: `values = [\"fast\", \"exact\"]`");
    };
    let Some(Json { expr, literal: Some(default) }) = &field.default else { return };
    let chosen = default.as_array().map_or(std::slice::from_ref(default), Vec::as_slice);
    let is_listed = |item: &Value| {
        item.is_null()
            || values.iter().any(|value| value == item || value.as_f64().is_some_and(|n| item == n))
    };
    if !chosen.iter().all(is_listed) {
        errors.on(expr, "the default is not among `values`; add it there, or choose one of them");
    }
}
