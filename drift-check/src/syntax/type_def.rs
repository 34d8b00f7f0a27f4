//! Lowers the definitions of structs, enums, aliases and traits, with their fields, variants and
//! derives.

use crewmaster_syntax::Attr;
use proc_macro2::TokenStream;
use syn::punctuated::Punctuated;
use syn::{Generics, Ident, Meta, Token};

use super::Lower;
use super::item::{cfg, name, non_doc_attrs};
use super::layout::{Data, Definition};
use crate::ir::{Field, Generic, Options, Side, TypeDef, TypeShape, Variant};

pub(super) fn entries<T: syn::parse::Parse>(tokens: TokenStream) -> impl Iterator<Item = T> {
    syn::parse::Parser::parse2(Punctuated::<T, Token![,]>::parse_terminated, tokens)
        .into_iter()
        .flatten()
}

pub(super) fn text_value(meta: &Meta) -> Option<String> {
    crewmaster_syntax::Text::from(meta.require_name_value().ok()?.value.clone()).literal()
}

/// The paths in the `derive`s, each with the attribute that holds it.
pub(super) fn derives(attrs: &[Attr]) -> impl Iterator<Item = (syn::Path, &Attr)> {
    let lists = attrs.iter().filter(|attr| attr.meta.path().is_ident("derive"));
    lists.flat_map(|attr| {
        attr.arguments().into_iter().flat_map(entries).map(move |path| (path, attr))
    })
}

pub(super) fn last_name(path: &syn::Path) -> String {
    path.segments.last().map(|last| name(&last.ident)).unwrap_or_default()
}

/// The fields that some build other than a test's has.
pub(super) fn live_fields(fields: &syn::Fields) -> impl Iterator<Item = &syn::Field> {
    fields.iter().filter(|field| cfg(&non_doc_attrs(&field.attrs)).is_some())
}

fn strum_options(attrs: &[Attr]) -> Options {
    let lists = attrs.iter().filter(|attr| attr.meta.path().is_ident("strum"));
    let entries = lists.filter_map(|attr| attr.arguments().ok()).flat_map(entries::<Meta>);
    Options(entries.map(|entry| (last_name(entry.path()), strum_value(&entry))).collect())
}

fn strum_value(entry: &Meta) -> String {
    match entry.require_name_value().map(|pair| &pair.value) {
        Ok(syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Bool(flag), .. })) => {
            flag.value.to_string()
        }
        _ => text_value(entry).unwrap_or_default(),
    }
}

impl Lower<'_> {
    pub(super) fn struct_def(&self, item: &syn::ItemStruct, attrs: &[Attr]) -> TypeDef {
        let shape = TypeShape::Struct(self.fields(&item.fields));
        let definition =
            Definition { ident: &item.ident, attrs: &item.attrs, data: Data::Struct(&item.fields) };
        self.derived_def(&definition, &item.generics, attrs, shape)
    }

    pub(super) fn enum_def(&self, item: &syn::ItemEnum, attrs: &[Attr]) -> TypeDef {
        let is_live = |variant: &&syn::Variant| cfg(&non_doc_attrs(&variant.attrs)).is_some();
        let variants: Vec<_> = item.variants.iter().filter(is_live).collect();
        let shape = TypeShape::Enum(variants.iter().map(|variant| self.variant(variant)).collect());
        let definition =
            Definition { ident: &item.ident, attrs: &item.attrs, data: Data::Enum(variants) };
        self.derived_def(&definition, &item.generics, attrs, shape)
    }

    /// Lowers a type's name and generics, leaving its derives and layouts empty.
    pub(super) fn type_def(&self, ident: &Ident, generics: &Generics, shape: TypeShape) -> TypeDef {
        let generic = |param: &syn::TypeParam| Generic {
            name: name(&param.ident),
            default: param.default.as_ref().map(|(_, ty)| self.ty(ty)),
        };
        TypeDef {
            name: name(ident),
            generics: generics.type_params().map(generic).collect(),
            attributes: Vec::new(),
            derives: Vec::new(),
            layouts: Default::default(),
            strum: Options::default(),
            shape,
        }
    }

    fn derived_def(
        &self,
        definition: &Definition,
        generics: &Generics,
        attrs: &[Attr],
        shape: TypeShape,
    ) -> TypeDef {
        let derives: Vec<_> = derives(attrs).collect();
        TypeDef {
            derives: derives.iter().map(|(path, _)| last_name(path)).collect(),
            layouts: Side::ALL.map(|side| self.layout(definition, &derives, side).map(Box::new)),
            strum: strum_options(attrs),
            ..self.type_def(definition.ident, generics, shape)
        }
    }

    fn variant(&self, variant: &syn::Variant) -> Variant {
        Variant {
            name: name(&variant.ident),
            is_default: variant.attrs.iter().any(|attr| attr.path().is_ident("default")),
            strum: strum_options(&non_doc_attrs(&variant.attrs)),
            fields: self.fields(&variant.fields),
        }
    }

    fn fields(&self, fields: &syn::Fields) -> Vec<Field> {
        let field = |(index, field): (usize, &syn::Field)| {
            let ty = self.ty(&field.ty);
            Field {
                name: field.ident.as_ref().map_or_else(|| index.to_string(), name),
                at: field.ident.as_ref().map_or(ty.at, |ident| self.span(ident.span())),
                ty,
            }
        };
        live_fields(fields).enumerate().map(field).collect()
    }
}
