//! Lowers `use` and `extern crate`.

use crewmaster_syntax::Attr;
use syn::{Ident, UseTree};

use super::Lower;
use super::item::name;
use crate::ir::ItemKind;

/// A path, and the name that it is imported under. A glob has none.
type Import = (Vec<String>, Option<String>);

pub(super) fn has_attribute(attrs: &[Attr], name: &str) -> bool {
    attrs.iter().any(|attr| attr.meta.path().is_ident(name))
}

pub(super) fn flatten(tree: &UseTree) -> Vec<Import> {
    let mut imports = Vec::new();
    flatten_under(&[], tree, &mut imports);
    imports
}

fn flatten_under(prefix: &[String], tree: &UseTree, out: &mut Vec<Import>) {
    let extended = |last: &Ident| match last == "self" && !prefix.is_empty() {
        true => prefix.to_vec(),
        false => [prefix, &[name(last)]].concat(),
    };
    match tree {
        UseTree::Path(step) => flatten_under(&extended(&step.ident), &step.tree, out),
        UseTree::Group(group) => {
            group.items.iter().for_each(|tree| flatten_under(prefix, tree, out))
        }
        UseTree::Glob(_) => out.push((prefix.to_vec(), None)),
        UseTree::Name(leaf) => {
            let path = extended(&leaf.ident);
            let name = path.last().cloned();
            out.push((path, name));
        }
        UseTree::Rename(leaf) => out.push((extended(&leaf.ident), Some(name(&leaf.rename)))),
    }
}

impl Lower<'_> {
    pub(super) fn imports(&mut self, tree: &UseTree) -> Vec<ItemKind> {
        flatten(tree).into_iter().map(|import| self.import(import)).collect()
    }

    pub(super) fn extern_crate(&mut self, item: &syn::ItemExternCrate, attrs: &[Attr]) -> ItemKind {
        let path = vec![name(&item.ident)];
        if has_attribute(attrs, "macro_use") {
            self.macros.import_all(&path, &self.loader.linked);
        }
        let alias = item.rename.as_ref().map_or(&item.ident, |(_, alias)| alias);
        self.import((path, Some(name(alias))))
    }

    fn import(&mut self, (path, name): Import) -> ItemKind {
        match &name {
            Some(name) => {
                self.note_import(&path, name.clone());
                self.macros.import(&path, name, &self.loader.linked);
            }
            None => self.macros.import_all(&path, &self.loader.linked),
        }
        ItemKind::Use { path, name }
    }
}
