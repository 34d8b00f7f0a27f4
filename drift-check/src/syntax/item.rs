//! Items: modules, imports, functions and types.

use std::mem;

use crewmaster_syntax::Attr;
use syn::ext::IdentExt;
use syn::{Attribute, Ident, ImplItem, TraitItem, UseTree, Visibility};

use super::type_def::text_value;
use super::{Lower, ModuleFile};
use crate::cfg::Cfg;
use crate::ir::{Item, ItemKind, Module, Type, TypeDef, TypeShape};

pub(super) fn name(ident: &Ident) -> String {
    let name = ident.to_string();
    if name.starts_with("r#") { ident.unraw().to_string() } else { name }
}

/// The attributes that are not doc comments, of which there are many.
pub(super) fn significant(attrs: &[Attribute]) -> Vec<Attr> {
    let kept = attrs.iter().filter(|attr| !attr.path().is_ident("doc"));
    kept.flat_map(|attr| Attr::flatten(std::slice::from_ref(attr))).collect()
}

/// `None` for test code.
pub(super) fn cfg(attrs: &[Attr]) -> Option<Cfg> {
    let is_test =
        |attr: &Attr| attr.meta.path().segments.last().is_some_and(|last| last.ident == "test");
    Some(Cfg::parse(attrs.iter().filter_map(Attr::cfg_predicate)))
        .filter(|cfg| !cfg.is_test_only() && !attrs.iter().any(is_test))
}

/// Replaces each `Self::Alias` in `ty` with the associated type that it stands for.
fn spell_out(ty: &mut Type, aliases: &[(String, Type)]) {
    match aliases.iter().find(|(alias, _)| ty.segments == ["Self", alias]) {
        Some((_, target)) => *ty = Type { at: ty.at, ..target.clone() },
        None => ty.arguments.iter_mut().for_each(|argument| spell_out(argument, aliases)),
    }
}

impl Lower<'_> {
    pub(super) fn file(&mut self, file: &syn::File) -> Vec<Item> {
        let Some(cfg) = cfg(&significant(&file.attrs)) else { return Vec::new() };
        let mut items = self.items(&file.items);
        items.iter_mut().for_each(|item| item.cfg = cfg.and(&item.cfg));
        items
    }

    pub(super) fn items<'s>(
        &mut self,
        items: impl IntoIterator<Item = &'s syn::Item> + Clone,
    ) -> Vec<Item> {
        let mut lowered = Vec::new();
        // Imports come first: they decide which attributes are ours.
        for imports in [true, false] {
            let is_import = |item: &&syn::Item| {
                matches!(item, syn::Item::Use(_) | syn::Item::ExternCrate(_)) == imports
            };
            items
                .clone()
                .into_iter()
                .filter(is_import)
                .for_each(|item| self.item(item, &mut lowered));
        }
        lowered
    }

    fn item(&mut self, item: &syn::Item, out: &mut Vec<Item>) {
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
            _ => return,
        };
        let attrs = significant(attrs);
        let Some(cfg) = cfg(&attrs) else { return };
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
                let members = item.items.iter().filter_map(|item| self.trait_item(item)).collect();
                let shape = TypeShape::Trait(members);
                kinds.push(type_def(self.type_def(&item.ident, &item.generics, shape)))
            }
            Impl(item) => {
                kinds.push(self.within_block(&attrs, |this| this.impl_block(item, &attrs)))
            }
            Mod(item) => {
                kinds.push(self.within_block(&attrs, |this| this.module(item, &attrs, &cfg)))
            }
            Use(item) => self.imports(&item.tree, &[], &mut kinds),
            ExternCrate(item) => kinds.push(self.import(
                vec![name(&item.ident)],
                item.rename.as_ref().map_or(&item.ident, |(_, rename)| rename),
            )),
            Macro(item) => out.extend(
                self.item_macro(item)
                    .into_iter()
                    .map(|item| Item { cfg: cfg.and(&item.cfg), ..item }),
            ),
            _ => {}
        }
        out.extend(kinds.into_iter().map(|kind| Item { cfg: cfg.clone(), kind }));
    }

    fn imports(&mut self, tree: &UseTree, prefix: &[String], out: &mut Vec<ItemKind>) {
        let extended = |last: &Ident| match last == "self" && !prefix.is_empty() {
            true => prefix.to_vec(),
            false => [prefix, &[name(last)]].concat(),
        };
        match tree {
            UseTree::Path(step) => self.imports(&step.tree, &extended(&step.ident), out),
            UseTree::Group(group) => {
                group.items.iter().for_each(|tree| self.imports(tree, prefix, out))
            }
            UseTree::Glob(_) => out.push(ItemKind::Use { path: prefix.to_vec(), name: None }),
            UseTree::Name(leaf) if leaf.ident == "self" => {
                out.push(ItemKind::Use { path: prefix.to_vec(), name: prefix.last().cloned() })
            }
            UseTree::Name(leaf) => out.push(self.import(extended(&leaf.ident), &leaf.ident)),
            UseTree::Rename(leaf) => out.push(self.import(extended(&leaf.ident), &leaf.rename)),
        }
    }

    fn import(&mut self, path: Vec<String>, as_name: &Ident) -> ItemKind {
        self.note_import(&path, name(as_name));
        ItemKind::Use { path, name: Some(name(as_name)) }
    }

    fn module(&mut self, module: &syn::ItemMod, attrs: &[Attr], cfg: &Cfg) -> ItemKind {
        let name = name(&module.ident);
        let paths =
            attrs.iter().filter(|attr| attr.meta.path().is_ident("path")).filter_map(|attr| {
                let relative = text_value(&attr.meta)?;
                let path = if self.in_inline_module {
                    self.folder.join(relative)
                } else {
                    self.beside_file(&relative)
                };
                Some((path, Cfg::parse(attr.conditions.clone())))
            });
        let paths: Vec<_> = paths.collect();
        let folder = self.folder.join(&name);
        if let Some((_, items)) = &module.content {
            let outer_folder = mem::replace(
                &mut self.folder,
                paths.into_iter().next().map_or(folder, |(path, _)| path),
            );
            let was_inline = mem::replace(&mut self.in_inline_module, true);
            let items = self.items(items);
            (self.folder, self.in_inline_module) = (outer_folder, was_inline);
            return ItemKind::Module(Module { name, items, pending: Vec::new() });
        }
        let file_at = |(path, cfg): (std::path::PathBuf, Cfg)| ModuleFile {
            folder: path.with_file_name(""),
            path,
            cfg,
        };
        let mut pending: Vec<_> = paths.into_iter().map(file_at).collect();
        if pending.iter().all(|file| !file.cfg.is_always()) {
            let path = Some(folder.join("mod.rs"))
                .filter(|path| path.exists())
                .unwrap_or(self.folder.join(format!("{name}.rs")));
            let otherwise =
                pending.iter().fold(Cfg::default(), |rest, file| rest.and(&file.cfg.negated()));
            pending.push(ModuleFile { path, folder, cfg: otherwise });
        }
        let expected = pending[0].path.clone();
        pending.retain(|file| file.path.exists() && !file.cfg.is_test_only());
        // Under a `cfg`, the crate may build without the file.
        if pending.is_empty() && cfg.is_always() && !self.loader.package.is_lone_file {
            self.fail(
                module.ident.span(),
                format_args!("the file of module `{name}` is missing: {}", expected.display()),
            );
        }
        ItemKind::Module(Module { name, items: Vec::new(), pending })
    }

    fn impl_block(&mut self, block: &syn::ItemImpl, attrs: &[Attr]) -> ItemKind {
        let items = block.items.iter().filter_map(|item| match item {
            ImplItem::Fn(item) => self.member(&item.attrs, |this| {
                this.function(&item.attrs, &item.vis, &item.sig, &item.block)
            }),
            ImplItem::Const(item) => {
                self.member(&item.attrs, |this| this.constant(&item.ident, &item.ty, &item.expr))
            }
            ImplItem::Macro(item) => {
                self.member(&item.attrs, |this| this.opaque_macro(&item.mac, None))
            }
            _ => None,
        });
        let mut items: Vec<_> = items.collect();
        let types = self.associated_types(block);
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

    fn associated_types(&self, block: &syn::ItemImpl) -> Vec<(String, Type)> {
        let alias = |item: &ImplItem| match item {
            ImplItem::Type(alias) => Some((name(&alias.ident), self.ty(&alias.ty))),
            _ => None,
        };
        let written: Vec<_> = block.items.iter().filter_map(alias).collect();
        let mut types = written.clone();
        types.iter_mut().for_each(|(_, ty)| spell_out(ty, &written));
        types
    }

    fn trait_item(&mut self, item: &TraitItem) -> Option<Item> {
        let TraitItem::Fn(item) = item else { return None };
        self.member(&item.attrs, |this| match &item.default {
            Some(body) => this.function(&item.attrs, &Visibility::Inherited, &item.sig, body),
            None => this.required(&item.sig),
        })
    }

    fn member(
        &mut self,
        attrs: &[Attribute],
        lower: impl FnOnce(&mut Self) -> ItemKind,
    ) -> Option<Item> {
        cfg(&significant(attrs)).map(|cfg| Item { cfg, kind: lower(self) })
    }
}
