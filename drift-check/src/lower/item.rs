//! Items: modules, imports, functions and types.

use std::mem;

use crewmaster_syntax::Attr;
use proc_macro2::TokenStream;
use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{
    Attribute, FnArg, Ident, ImplItem, Meta, ReturnType, Signature, Token, TraitItem, UseTree,
    Visibility,
};

use super::{Lower, ModuleFile};
use crate::cfg::Cfg;
use crate::ir::{
    Expr, Field, Function, Input, Item, ItemKind, Module, Options, Pat, Type, TypeDef, TypeShape,
    Variant,
};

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
        let type_def = |ident, shape| {
            ItemKind::Type(TypeDef {
                name: name(ident),
                derives: derives(&attrs),
                options: options(&attrs),
                shape,
            })
        };
        let mut kinds = Vec::new();
        match item {
            Const(item) => kinds.push(self.constant(&item.ident, &item.ty, &item.expr)),
            Static(item) => kinds.push(self.constant(&item.ident, &item.ty, &item.expr)),
            Fn(item) => kinds.push(self.function(&item.attrs, &item.vis, &item.sig, &item.block)),
            Struct(item) => {
                kinds.push(type_def(&item.ident, TypeShape::Struct(self.fields(&item.fields))))
            }
            Enum(item) => kinds.push(type_def(
                &item.ident,
                TypeShape::Enum(
                    item.variants.iter().map(|variant| self.variant(variant)).collect(),
                ),
            )),
            Type(item) => kinds.push(type_def(&item.ident, TypeShape::Alias(self.ty(&item.ty)))),
            Trait(item) => kinds.push(type_def(
                &item.ident,
                TypeShape::Trait(
                    item.items.iter().filter_map(|item| self.trait_item(item)).collect(),
                ),
            )),
            Impl(item) => kinds.push(self.within_block(&attrs, |this| this.impl_block(item))),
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

    fn impl_block(&mut self, block: &syn::ItemImpl) -> ItemKind {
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
        let items = items.collect();
        ItemKind::Impl {
            owner: self.ty(&block.self_ty),
            implements: block.trait_.as_ref().map(|(path, _)| self.path(path)),
            items,
        }
    }

    fn trait_item(&mut self, item: &TraitItem) -> Option<Item> {
        let TraitItem::Fn(item) = item else { return None };
        let body = item.default.as_ref()?;
        self.member(&item.attrs, |this| {
            this.function(&item.attrs, &Visibility::Inherited, &item.sig, body)
        })
    }

    fn member(
        &mut self,
        attrs: &[Attribute],
        lower: impl FnOnce(&mut Self) -> ItemKind,
    ) -> Option<Item> {
        cfg(&significant(attrs)).map(|cfg| Item { cfg, kind: lower(self) })
    }

    fn function(
        &mut self,
        attrs: &[Attribute],
        visibility: &Visibility,
        signature: &Signature,
        block: &syn::Block,
    ) -> ItemKind {
        let outer_body = mem::take(&mut self.body);
        let is_documented = attrs.iter().any(|attr| attr.path().is_ident("doc"));
        let attrs = self.our_attrs(attrs);
        let annotations =
            self.function_annotations(&attrs, signature, self.span(block.brace_token.span.join()));
        let outer_defaults = self.defaults.clone();
        let mark = self.mark(&attrs);
        let inputs = signature.inputs.iter().map(|input| match input {
            FnArg::Receiver(receiver) => Input {
is_mutable: matches!(receiver.kind, syn::ReceiverKind::Reference(_, _, Some(_))),
                pattern: Pat::Bind(self.declare("self".to_owned()), None),
                ty: Type {
                    segments: vec!["Self".to_owned()],
                    arguments: Vec::new(),
                    at: self.span(receiver.self_token.span),
                },
            },
            FnArg::Typed(typed) => {
                Input { pattern: self.pattern(&typed.pat), ty: self.ty(&typed.ty), is_mutable: matches!(&*typed.ty, syn::Type::Reference(reference) if reference.mutability.is_some()) }
            }
        });
        let inputs = inputs.collect();
        let body = self.block(block);
        self.defaults = outer_defaults;
        let head = match (visibility, signature) {
            (Visibility::Inherited, Signature { constness: Some(word), .. }) => word.span,
            (Visibility::Inherited, Signature { asyncness: Some(word), .. }) => word.span,
            (Visibility::Inherited, Signature { safety: syn::Safety::Unsafe(word), .. }) => {
                word.span
            }
            (Visibility::Inherited, _) => signature.fn_token.span,
            _ => visibility.span(),
        };
        ItemKind::Function(Box::new(Function {
            head: self.span(head),
            generics: signature.generics.type_params().map(|param| name(&param.ident)).collect(),
            inputs,
            is_documented,
            takes_plain_data: crewmaster_syntax::plain_arguments(signature).next().is_some(),
            has_receiver: matches!(signature.inputs.first(), Some(FnArg::Receiver(_))),
            output: match &signature.output {
                ReturnType::Type(_, ty) => Some(self.ty(ty)),
                ReturnType::Default => None,
            },
            annotations,
            mark,
            ..self.finish_body(&signature.ident, body, outer_body)
        }))
    }

    pub(super) fn constant(
        &mut self,
        ident: &Ident,
        ty: &syn::Type,
        value: &syn::Expr,
    ) -> ItemKind {
        let outer_body = mem::take(&mut self.body);
        let body = self.expr(value);
        ItemKind::Constant(Box::new(Function {
            output: Some(self.ty(ty)),
            ..self.finish_body(ident, body, outer_body)
        }))
    }

    fn finish_body(&mut self, ident: &Ident, body: Expr, outer: super::Body) -> Function {
        let super::Body { locals, mutable, blocks, .. } = mem::replace(&mut self.body, outer);
        let at = self.span(ident.span());
        Function {
            name: name(ident),
            at,
            head: at,
            generics: Vec::new(),
            inputs: Vec::new(),
            has_receiver: false,
            is_documented: false,
            takes_plain_data: false,
            output: None,
            body,
            locals,
            mutable,
            blocks,
            annotations: Vec::new(),
            mark: None,
        }
    }

    fn variant(&self, variant: &syn::Variant) -> Variant {
        let options = options(&significant(&variant.attrs));
        Variant { name: name(&variant.ident), options, fields: self.fields(&variant.fields) }
    }

    fn fields(&self, fields: &syn::Fields) -> Vec<Field> {
        let field = |(index, field): (usize, &syn::Field)| {
            let ty = self.ty(&field.ty);
            Field {
                name: field.ident.as_ref().map_or_else(|| index.to_string(), name),
                at: field.ident.as_ref().map_or(ty.at, |ident| self.span(ident.span())),
                ty,
                options: options(&significant(&field.attrs)),
            }
        };
        fields.iter().enumerate().map(field).collect()
    }
}

fn entries<T: syn::parse::Parse>(tokens: TokenStream) -> impl Iterator<Item = T> {
    syn::parse::Parser::parse2(Punctuated::<T, Token![,]>::parse_terminated, tokens)
        .into_iter()
        .flatten()
}

fn derives(attrs: &[Attr]) -> Vec<String> {
    let lists = attrs
        .iter()
        .filter(|attr| attr.meta.path().is_ident("derive"))
        .filter_map(|attr| attr.arguments().ok());
    lists
        .flat_map(entries::<syn::Path>)
        .filter_map(|path| path.segments.last().map(|last| name(&last.ident)))
        .collect()
}

fn options(attrs: &[Attr]) -> Options {
    let mut options = Vec::new();
    for attr in attrs {
        // serde_with turns it into this.
        options.extend(
            attr.meta.path().is_ident("serde_as").then(|| ("serde.with".to_owned(), String::new())),
        );
        let Some(tool) =
            attr.meta.path().get_ident().filter(|tool| *tool == "serde" || *tool == "strum")
        else {
            continue;
        };
        for entry in attr.arguments().into_iter().flat_map(entries::<Meta>) {
            let Some(key) = entry.path().get_ident() else { continue };
            let value = match &entry {
                // `rename(serialize = "..", deserialize = "..")`
                Meta::List(list) => entries::<Meta>(list.tokens.clone())
                    .find(|side| side.path().is_ident("deserialize"))
                    .and_then(|side| text_value(&side)),
                _ => Some(text_value(&entry).unwrap_or_default()),
            };
            options.extend(value.map(|value| (format!("{tool}.{key}"), value)));
        }
    }
    Options(options)
}

fn text_value(meta: &Meta) -> Option<String> {
    crewmaster_syntax::Text::from(meta.require_name_value().ok()?.value.clone()).literal()
}
