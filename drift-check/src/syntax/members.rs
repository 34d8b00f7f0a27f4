//! Lowers the members of `impl` blocks and traits.

use crewmaster_syntax::Attr;
use syn::{Attribute, ImplItem, TraitItem, Visibility};

use super::Lower;
use super::item::{cfg, name, non_doc_attrs};
use super::own_macros::sequence;
use crate::cfg::Cfg;
use crate::ir::{Item, ItemKind, Type};

#[derive(Default)]
struct Members {
    items: Vec<Item>,
    types: Vec<(String, Type)>,
}

/// Replaces each `Self::Alias` in `ty` with the associated type that it stands for.
fn spell_out(ty: &mut Type, aliases: &[(String, Type)]) {
    match aliases.iter().find(|(alias, _)| ty.segments == ["Self", alias]) {
        Some((_, target)) => *ty = Type { at: ty.at, ..target.clone() },
        None => ty.arguments.iter_mut().for_each(|argument| spell_out(argument, aliases)),
    }
}

/// The `cfg` of a member, within that of the macro call that wrote it. `None` for test code.
fn member_cfg(outer: &Cfg, attrs: &[Attribute]) -> Option<Cfg> {
    Some(outer.and(&cfg(&non_doc_attrs(attrs))?))
}

impl Lower<'_> {
    pub(super) fn impl_block(&mut self, block: &syn::ItemImpl, attrs: &[Attr]) -> ItemKind {
        let mut members = Members::default();
        self.impl_items(&block.items, &Cfg::default(), &mut members);
        let Members { mut items, types: written } = members;
        let mut types = written.clone();
        types.iter_mut().for_each(|(_, ty)| spell_out(ty, &written));
        for item in &mut items {
            if let ItemKind::Function(function) = &mut item.kind {
                let inputs = function.inputs.iter_mut().map(|input| &mut input.ty);
                inputs.chain(&mut function.output).for_each(|ty| spell_out(ty, &types));
            }
        }
        ItemKind::Impl {
            owner: self.ty(&block.self_ty),
            implements: block.trait_.as_ref().map(|(path, _)| self.path(path)),
            attributes: self.attributes(attrs),
            types,
            items,
        }
    }

    pub(super) fn trait_members(&mut self, items: &[TraitItem]) -> Vec<Item> {
        let mut members = Members::default();
        self.trait_items(items, &Cfg::default(), &mut members);
        members.items
    }

    fn impl_items(&mut self, items: &[ImplItem], outer: &Cfg, out: &mut Members) {
        for item in items {
            let (ImplItem::Fn(syn::ImplItemFn { attrs, .. })
            | ImplItem::Const(syn::ImplItemConst { attrs, .. })
            | ImplItem::Type(syn::ImplItemType { attrs, .. })
            | ImplItem::Macro(syn::ImplItemMacro { attrs, .. })) = item
            else {
                continue;
            };
            let Some(cfg) = member_cfg(outer, attrs) else { continue };
            let mut push = |kind| out.items.push(Item { cfg: cfg.clone(), kind });
            match item {
                ImplItem::Fn(item) => push(self.function(attrs, &item.vis, &item.sig, &item.block)),
                ImplItem::Const(item) => push(self.constant(&item.ident, &item.ty, &item.expr)),
                ImplItem::Type(alias) => out.types.push((name(&alias.ident), self.ty(&alias.ty))),
                ImplItem::Macro(item) => match self.expand(&item.mac, sequence) {
                    Some(items) => self.impl_items(&items, &cfg, out),
                    None => push(self.opaque_macro(&item.mac, None)),
                },
                _ => {}
            }
        }
    }

    fn trait_items(&mut self, items: &[TraitItem], outer: &Cfg, out: &mut Members) {
        for item in items {
            let (TraitItem::Fn(syn::TraitItemFn { attrs, .. })
            | TraitItem::Macro(syn::TraitItemMacro { attrs, .. })) = item
            else {
                continue;
            };
            let Some(cfg) = member_cfg(outer, attrs) else { continue };
            let mut push = |kind| out.items.push(Item { cfg: cfg.clone(), kind });
            match item {
                TraitItem::Fn(syn::TraitItemFn { sig, default: Some(body), .. }) => {
                    push(self.function(attrs, &Visibility::Inherited, sig, body))
                }
                TraitItem::Macro(item) => match self.expand(&item.mac, sequence) {
                    Some(items) => self.trait_items(&items, &cfg, out),
                    None => push(self.opaque_macro(&item.mac, None)),
                },
                _ => {}
            }
        }
    }
}
