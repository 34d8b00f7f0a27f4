//! Lowers items, and reads the attributes that decide whether a build has them.

use crewmaster_syntax::Attr;
use syn::ext::IdentExt;
use syn::{Attribute, Ident};

use super::Lower;
use crate::cfg::Cfg;
use crate::ir::{Item, ItemKind, TypeDef, TypeShape};

pub(super) fn name(ident: &Ident) -> String {
    let name = ident.to_string();
    if name.starts_with("r#") { ident.unraw().to_string() } else { name }
}

/// The attributes other than doc comments, with `cfg_attr` flattened. Doc comments are skipped
/// because there are so many.
pub(super) fn non_doc_attrs(attrs: &[Attribute]) -> Vec<Attr> {
    let kept = attrs.iter().filter(|attr| !attr.path().is_ident("doc"));
    kept.flat_map(|attr| Attr::flatten(std::slice::from_ref(attr))).collect()
}

/// The conditions that the attributes put on an item. `None` for test code, which is not analysed.
pub(super) fn cfg(attrs: &[Attr]) -> Option<Cfg> {
    let is_test =
        |attr: &Attr| attr.meta.path().segments.last().is_some_and(|last| last.ident == "test");
    Some(Cfg::parse(attrs.iter().filter_map(Attr::cfg_predicate)))
        .filter(|cfg| !cfg.is_test_only() && !attrs.iter().any(is_test))
}

/// Whether an item is an import. Imports are lowered first, since they decide what attributes and
/// macros mean.
pub(super) fn is_import(item: &syn::Item) -> bool {
    matches!(item, syn::Item::Use(_) | syn::Item::ExternCrate(_))
}

impl Lower<'_> {
    pub(super) fn file(&mut self, file: &syn::File) -> Vec<Item> {
        let Some(cfg) = cfg(&non_doc_attrs(&file.attrs)) else { return Vec::new() };
        let mut items = self.items(&file.items);
        items.iter_mut().for_each(|item| item.cfg = cfg.and(&item.cfg));
        items
    }

    pub(super) fn items(&mut self, items: &[syn::Item]) -> Vec<Item> {
        let imports = items.iter().filter(|item| is_import(item));
        let others = items.iter().filter(|item| !is_import(item));
        imports.chain(others).flat_map(|item| self.item(item, &Cfg::default())).collect()
    }

    pub(super) fn item(&mut self, item: &syn::Item, outer: &Cfg) -> Vec<Item> {
        use syn::Item::*;
        let attrs = match item {
            Const(item) => &item.attrs,
            Enum(item) => &item.attrs,
            ExternCrate(item) => &item.attrs,
            Fn(item) => &item.attrs,
            Impl(item) => &item.attrs,
            Macro(item) => &item.attrs,
            Mod(item) => &item.attrs,
            Static(item) => &item.attrs,
            Struct(item) => &item.attrs,
            Trait(item) => &item.attrs,
            Type(item) => &item.attrs,
            Use(item) => &item.attrs,
            _ => return Vec::new(),
        };
        let attrs = non_doc_attrs(attrs);
        let Some(cfg) = cfg(&attrs).map(|cfg| outer.and(&cfg)) else { return Vec::new() };
        let is_type = matches!(item, Struct(_) | Enum(_) | Trait(_));
        let attributes = if is_type { self.attributes(&attrs) } else { Vec::new() };
        let type_def = |def| ItemKind::Type(TypeDef { attributes, ..def });
        let mut kinds = Vec::new();
        match item {
            Const(item) => kinds.push(self.constant(&item.ident, &item.ty, &item.expr)),
            Static(item) => kinds.push(self.constant(&item.ident, &item.ty, &item.expr)),
            Fn(item) => kinds.push(self.function(&item.attrs, &item.vis, &item.sig, &item.block)),
            Struct(item) => kinds.push(type_def(self.struct_def(item, &attrs))),
            Enum(item) => kinds.push(type_def(self.enum_def(item, &attrs))),
            Type(item) => {
                let shape = TypeShape::Alias(self.ty(&item.ty));
                kinds.push(type_def(self.type_def(&item.ident, &item.generics, shape)))
            }
            Trait(item) => {
                let members = self.trait_members(&item.items);
                let shape = TypeShape::Trait(members);
                kinds.push(type_def(self.type_def(&item.ident, &item.generics, shape)))
            }
            Impl(item) => {
                kinds.push(self.within_block(&attrs, |this| this.impl_block(item, &attrs)))
            }
            Mod(item) => {
                kinds.push(self.within_block(&attrs, |this| this.module(item, &attrs, &cfg)))
            }
            Use(item) => kinds = self.imports(&item.tree),
            ExternCrate(item) => kinds.push(self.extern_crate(item, &attrs)),
            Macro(item) => {
                let items = self.under_cfg(&cfg, |this| this.item_macro(item)).into_iter();
                return items.map(|item| Item { cfg: cfg.and(&item.cfg), ..item }).collect();
            }
            _ => {}
        }
        kinds.into_iter().map(|kind| Item { cfg: cfg.clone(), kind }).collect()
    }
}
