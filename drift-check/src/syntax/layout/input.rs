//! Rebuilds the item that serde's derive would be given, after the compiler has applied `cfg` and
//! `cfg_attr`, and the macros of serde_with and schemars have made their changes.

use crewmaster_syntax::Attr;
use quote::ToTokens;
use syn::punctuated::Punctuated;
use syn::{Attribute, Ident, Meta, Token, parse_quote};

use super::{Data, Definition};
use crate::cfg::{Cfg, Features};
use crate::ir::Side;
use crate::syntax::item::{name, non_doc_attrs};
use crate::syntax::type_def::{entries, last_name, live_fields, text_value};

/// The keys of `#[serde(..)]` that make no difference to the JSON.
const INERT: &[&str] = &["borrow", "bound", "crate", "expecting"];

/// The keys that `#[schemars(..)]` shares with `#[serde(..)]`, and overrides there.
const SHARED: &[&str] = &[
    "content",
    "default",
    "deny_unknown_fields",
    "flatten",
    "from",
    "rename",
    "rename_all",
    "rename_all_fields",
    "skip",
    "skip_deserializing",
    "tag",
    "transparent",
    "try_from",
    "untagged",
];

/// The longest string allowed in an attribute. Some are parsed as code, where deep nesting would
/// overflow the stack.
const LONGEST_STRING: usize = 256;

pub(super) struct Input<'s> {
    definition: &'s Definition<'s>,
    side: Side,
    /// The condition under which the derive applies, from `cfg_attr`.
    derived_in: Cfg,
    /// The names of the attributes on the type.
    macros: Vec<String>,
}

impl<'s> Input<'s> {
    pub fn new(definition: &'s Definition<'s>, side: Side, derived_in: Cfg) -> Input<'s> {
        let attrs = non_doc_attrs(definition.attrs);
        let macros = attrs.iter().map(|attr| last_name(attr.meta.path())).collect();
        Input { definition, side, derived_in, macros }
    }

    /// Builds the derive's input. `None` if the item differs between builds, or if an unknown macro
    /// rewrites it.
    pub fn build(&self) -> Option<syn::DeriveInput> {
        if self.macros.iter().any(|name| rewrites_unknowably(name)) {
            return None;
        }
        let data = match &self.definition.data {
            Data::Struct(fields) => syn::Data::Struct(syn::DataStruct {
                struct_token: Default::default(),
                fields: self.fields(fields)?,
                semi_token: None,
            }),
            Data::Enum(variants) => syn::Data::Enum(syn::DataEnum {
                enum_token: Default::default(),
                brace_token: Default::default(),
                variants: variants.iter().map(|each| self.variant(each)).collect::<Option<_>>()?,
            }),
        };
        let input = syn::DeriveInput {
            attrs: attribute(self.keys(&non_doc_attrs(self.definition.attrs))?),
            vis: syn::Visibility::Inherited,
            ident: self.definition.ident.clone(),
            generics: Default::default(),
            data,
        };
        (!breaks_camel_case(&input)).then_some(input)
    }

    fn variant(&self, variant: &syn::Variant) -> Option<syn::Variant> {
        Some(syn::Variant {
            attrs: attribute(self.keys(&non_doc_attrs(&variant.attrs))?),
            ident: variant.ident.clone(),
            fields: self.fields(&variant.fields)?,
            discriminant: None,
        })
    }

    fn fields(&self, fields: &syn::Fields) -> Option<syn::Fields> {
        let kept = live_fields(fields).map(|field| self.field(field)).collect::<Option<_>>()?;
        Some(match fields {
            syn::Fields::Named(_) => syn::Fields::Named(syn::FieldsNamed {
                brace_token: Default::default(),
                named: kept,
            }),
            syn::Fields::Unnamed(_) => syn::Fields::Unnamed(syn::FieldsUnnamed {
                paren_token: Default::default(),
                unnamed: kept,
            }),
            syn::Fields::Unit => syn::Fields::Unit,
        })
    }

    fn field(&self, field: &syn::Field) -> Option<syn::Field> {
        let attrs = non_doc_attrs(&field.attrs);
        let mut keys = self.keys(&attrs)?;
        for added in self.added_by_macros(&attrs, is_option(&field.ty)) {
            if !keys.iter().any(|key| last_name(key.path()) == last_name(added.path())) {
                keys.push(added);
            }
        }
        let mut field = field.clone();
        field.attrs = attribute(keys);
        Some(field)
    }

    /// The entries of `#[serde(..)]` that apply to this side.
    fn keys(&self, attrs: &[Attr]) -> Option<Vec<Meta>> {
        let mut keys = self.keys_of("serde", attrs, |key| !INERT.contains(&key))?;
        if self.side == Side::Schema {
            let overrides = self.keys_of("schemars", attrs, |key| SHARED.contains(&key))?;
            let overridden: Vec<_> = overrides.iter().map(|key| last_name(key.path())).collect();
            keys.retain(|key| !overridden.contains(&last_name(key.path())));
            keys.extend(overrides);
        }
        Some(keys)
    }

    fn keys_of(&self, tool: &str, attrs: &[Attr], wanted: fn(&str) -> bool) -> Option<Vec<Meta>> {
        let mut keys = Vec::new();
        for attr in attrs.iter().filter(|attr| attr.meta.path().is_ident(tool)) {
            let cfg = Cfg::parse(attr.conditions.clone());
            if cfg.is_test_only() && !self.derived_in.is_test_only() {
                continue;
            }
            let is_always_on = self.derived_in.implies(&cfg, &Features::new());
            let list = attr.meta.require_list().ok()?;
            let parsed = list.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated);
            for key in parsed.ok()?.into_iter().filter(|key| wanted(&last_name(key.path()))) {
                if is_always_on && !is_too_long(&key) {
                    keys.push(key);
                } else if !key.path().is_ident("deny_unknown_fields") {
                    return None;
                }
            }
        }
        Some(keys)
    }

    /// The `#[serde(..)]` entries that serde_with and serde-inline-default would add to a field.
    /// The functions' names are placeholders, which nothing resolves.
    fn added_by_macros(&self, attrs: &[Attr], is_option: bool) -> Vec<Meta> {
        let has = |name: &str| attrs.iter().any(|attr| attr.meta.path().is_ident(name));
        let mut added = Vec::new();
        let skips_none = self.macros.iter().any(|name| name == "skip_serializing_none");
        if skips_none && is_option && !has("serialize_always") {
            added.push(parse_quote!(skip_serializing_if = "Option::is_none"));
        }
        if has("serde_inline_default") {
            added.push(parse_quote!(default = "__generated"));
        }
        let conversions = serde_as(attrs);
        let keeps_required = conversions.iter().any(|(key, _)| key == "no_default");
        for (key, ty) in &conversions {
            if key == "as" || key == "serialize_as" {
                added.push(parse_quote!(serialize_with = "__generated"));
            }
            if key == "as" || key == "deserialize_as" {
                added.push(parse_quote!(deserialize_with = "__generated"));
                let outermost = ty.split('<').next().and_then(|path| path.rsplit("::").next());
                if is_option && !keeps_required && outermost.map(str::trim) == Some("Option") {
                    added.push(parse_quote!(default));
                }
            }
        }
        added
    }
}

/// The entries of `#[serde_as(..)]`. `as` is a keyword, so they do not parse as other entries do.
fn serde_as(attrs: &[Attr]) -> Vec<(String, String)> {
    struct Entry(Ident, Option<syn::LitStr>);

    impl syn::parse::Parse for Entry {
        fn parse(input: syn::parse::ParseStream) -> syn::Result<Entry> {
            let key = input.call(syn::ext::IdentExt::parse_any)?;
            let equals: Option<Token![=]> = input.parse()?;
            Ok(Entry(key, equals.map(|_| input.parse()).transpose()?))
        }
    }

    let lists = attrs.iter().filter(|attr| attr.meta.path().is_ident("serde_as"));
    let entries = lists.filter_map(|attr| attr.arguments().ok()).flat_map(entries::<Entry>);
    entries
        .map(|Entry(key, ty)| (name(&key), ty.map(|ty| ty.value()).unwrap_or_default()))
        .collect()
}

fn attribute(keys: Vec<Meta>) -> Vec<Attribute> {
    if keys.is_empty() { Vec::new() } else { vec![parse_quote!(#[serde(#(#keys),*)])] }
}

pub(super) fn is_too_long(key: &Meta) -> bool {
    text_value(key).is_some_and(|text| text.len() > LONGEST_STRING)
}

fn rewrites_unknowably(attribute: &str) -> bool {
    attribute == "apply"
        || attribute.starts_with("serde_")
            && !matches!(attribute, "serde_as" | "serde_inline_default")
}

/// Whether a type is spelled `Option<..>`. serde_with goes by the spelling too.
fn is_option(ty: &syn::Type) -> bool {
    matches!(serde_derive_internals::ungroup(ty), syn::Type::Path(ty) if last_name(&ty.path) == "Option")
}

/// Whether serde_derive would panic on this input, as it does when it converts a name that starts
/// with a non-ASCII letter to camelCase.
fn breaks_camel_case(input: &syn::DeriveInput) -> bool {
    let is_odd = |ident: &Ident| {
        !name(ident).trim_start_matches('_').starts_with(|first: char| first.is_ascii())
    };
    let has_odd = |fields: &syn::Fields| fields.iter().flat_map(|field| &field.ident).any(is_odd);
    let has_odd_name = match &input.data {
        syn::Data::Struct(data) => has_odd(&data.fields),
        syn::Data::Enum(data) => {
            data.variants.iter().any(|variant| is_odd(&variant.ident) || has_odd(&variant.fields))
        }
        syn::Data::Union(_) => false,
    };
    has_odd_name && input.to_token_stream().to_string().contains("camelCase")
}
