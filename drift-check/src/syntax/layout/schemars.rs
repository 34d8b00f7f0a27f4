//! Reads what schemars uses beyond serde's attributes: doc comments, limits and `with` types.

use syn::{Attribute, Expr, Lit, Meta, UnOp};

use super::input::is_too_long;
use crate::ir::{Codec, Limits, Notes};
use crate::syntax::Lower;
use crate::syntax::item::non_doc_attrs;
use crate::syntax::type_def::{entries, text_value};

/// The attributes that may hold limits: schemars also reads those of two validation crates.
const VALIDATORS: &[&str] = &["schemars", "validate", "garde"];

pub(super) fn notes(attrs: &[Attribute]) -> Notes {
    let limits = |key| find(attrs, VALIDATORS, key).map(|meta| limits(&meta)).unwrap_or_default();
    let description = match find(attrs, &["schemars"], "description") {
        Some(meta) => text_value(&meta),
        None => doc_comment(attrs),
    };
    Notes {
        description: description.filter(|text| !text.is_empty()),
        range: limits("range"),
        length: limits("length"),
    }
}

pub(super) fn is_required(attrs: &[Attribute]) -> bool {
    find(attrs, VALIDATORS, "required").is_some()
}

pub(super) fn codec(lower: &Lower, attrs: &[Attribute]) -> Codec {
    let is_converted =
        non_doc_attrs(attrs).iter().any(|attr| attr.meta.path().is_ident("serde_as"));
    if let Some(with) = find(attrs, &["schemars"], "with") {
        named_type(&with).map_or(Codec::Custom, |ty| Codec::Like(lower.ty(&ty)))
    } else if is_converted
        || find(attrs, &["schemars"], "schema_with").is_some()
        || find(attrs, &["schemars"], "transform").is_some()
        || find(attrs, &["serde"], "with").is_some()
    {
        Codec::Custom
    } else {
        Codec::Own
    }
}

fn named_type(with: &Meta) -> Option<syn::Type> {
    match &with.require_name_value().ok()?.value {
        Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }) if !is_too_long(with) => {
            text.parse().ok()
        }
        _ => None,
    }
}

/// The entry with this key, from the first of the attributes named in `tools` that has one.
fn find(attrs: &[Attribute], tools: &[&str], key: &str) -> Option<Meta> {
    let attrs = non_doc_attrs(attrs);
    tools.iter().find_map(|tool| {
        let lists = attrs.iter().filter(|attr| attr.meta.path().is_ident(tool));
        let mut entries = lists.filter_map(|attr| attr.arguments().ok()).flat_map(entries::<Meta>);
        entries.find(|entry| entry.path().is_ident(key))
    })
}

/// The text of the doc comment. `None` if a line of it comes from a macro.
fn doc_comment(attrs: &[Attribute]) -> Option<String> {
    let is_a_line =
        |attr: &&Attribute| attr.path().is_ident("doc") && matches!(attr.meta, Meta::NameValue(_));
    let lines = attrs.iter().filter(is_a_line).map(|attr| text_value(&attr.meta));
    let lines: Vec<_> = lines.collect::<Option<_>>()?;
    let lines: Vec<_> = lines.iter().map(|line| line.strip_prefix(' ').unwrap_or(line)).collect();
    Some(lines.join("\n").trim().to_owned())
}

fn limits(meta: &Meta) -> Limits {
    let mut limits = Limits::default();
    let Meta::List(list) = meta else { return limits };
    for entry in entries::<syn::MetaNameValue>(list.tokens.clone()) {
        let is_equal = entry.path.is_ident("equal");
        if is_equal || entry.path.is_ident("min") {
            limits.min = number(&entry.value);
        }
        if is_equal || entry.path.is_ident("max") {
            limits.max = number(&entry.value);
        }
    }
    limits
}

fn number(expr: &Expr) -> Option<f64> {
    match expr {
        Expr::Lit(syn::ExprLit { lit: Lit::Int(number), .. }) => number.base10_parse().ok(),
        Expr::Lit(syn::ExprLit { lit: Lit::Float(number), .. }) => number.base10_parse().ok(),
        Expr::Unary(syn::ExprUnary { op: UnOp::Neg(_), expr, .. }) => Some(-number(expr)?),
        _ => None,
    }
}
