//! Lowers modules, and finds their files as rustc does.

use std::mem;
use std::path::{Path, PathBuf};

use crewmaster_syntax::Attr;

use super::Lower;
use super::expand::MacroScope;
use super::imports::has_attribute;
use super::item::name;
use super::type_def::text_value;
use crate::cfg::Cfg;
use crate::ir::{ItemKind, Module};
use crate::source::Gap;

/// The file of a crate's root, or of a `mod name;`.
pub struct ModuleFile {
    pub path: PathBuf,
    pub folder: Folder,
    pub cfg: Cfg,
}

/// A file that is still to be lowered, with the macros that are in scope at its start.
pub struct Pending {
    pub file: ModuleFile,
    pub macros: MacroScope,
}

/// The folder in which a module's submodules have their files.
#[derive(Clone)]
pub struct Folder {
    path: PathBuf,
    is_of_inline_module: bool,
}

impl Folder {
    pub fn new(path: PathBuf) -> Folder {
        Folder { path, is_of_inline_module: false }
    }

    pub fn of_inline_module(&self, file: &Path, name: &str, attrs: &[Attr]) -> Folder {
        let stated = self.stated_paths(file, attrs).into_iter().next();
        let path = stated.map_or_else(|| self.path.join(name), |(path, _)| path);
        Folder { path, is_of_inline_module: true }
    }

    /// The files that `mod name;` refers to outside tests. With `#[cfg_attr(.., path = "..")]`
    /// there can be several.
    pub fn files_of_module(&self, file: &Path, name: &str, attrs: &[Attr]) -> Vec<ModuleFile> {
        let stated = |(path, cfg): (PathBuf, Cfg)| ModuleFile {
            folder: Folder::new(path.with_file_name("")),
            path,
            cfg,
        };
        let mut files: Vec<_> = self.stated_paths(file, attrs).into_iter().map(stated).collect();
        if files.iter().all(|file| !file.cfg.is_always()) {
            let folder = self.path.join(name);
            let inside = Some(folder.join("mod.rs")).filter(|path| path.exists());
            let path = inside.unwrap_or_else(|| self.path.join(format!("{name}.rs")));
            let cfg = files.iter().fold(Cfg::default(), |rest, file| rest.and(&file.cfg.negated()));
            files.push(ModuleFile { path, folder: Folder::new(folder), cfg });
        }
        files.retain(|file| !file.cfg.is_test_only());
        files
    }

    fn stated_paths(&self, file: &Path, attrs: &[Attr]) -> Vec<(PathBuf, Cfg)> {
        let base =
            if self.is_of_inline_module { &self.path } else { file.parent().unwrap_or(file) };
        let stated = |attr: &Attr| {
            Some((base.join(text_value(&attr.meta)?), Cfg::parse(attr.conditions.clone())))
        };
        attrs.iter().filter(|attr| attr.meta.path().is_ident("path")).filter_map(stated).collect()
    }
}

impl Lower<'_> {
    pub(super) fn module(&mut self, module: &syn::ItemMod, attrs: &[Attr], cfg: &Cfg) -> ItemKind {
        ItemKind::Module(match &module.content {
            Some((_, items)) => self.inline_module(name(&module.ident), items, attrs, cfg),
            None => self.declared_module(&module.ident, attrs, cfg),
        })
    }

    fn inline_module(
        &mut self,
        name: String,
        items: &[syn::Item],
        attrs: &[Attr],
        cfg: &Cfg,
    ) -> Module {
        let folder = self.folder.of_inline_module(&self.file.path, &name, attrs);
        let macros = self.macros.of_module(&self.loader.linked);
        let outer_folder = mem::replace(&mut self.folder, folder);
        let outer_macros = mem::replace(&mut self.macros, macros);
        let items = self.under_cfg(cfg, |this| this.items(items));
        self.folder = outer_folder;
        let inner_macros = mem::replace(&mut self.macros, outer_macros);
        if has_attribute(attrs, "macro_use") {
            self.macros.keep_definitions_of(inner_macros);
        }
        Module { name, items, files: 0..0 }
    }

    fn declared_module(&mut self, ident: &syn::Ident, attrs: &[Attr], cfg: &Cfg) -> Module {
        let (name, linked) = (name(ident), &self.loader.linked);
        let files = self.folder.files_of_module(&self.file.path, &name, attrs);
        let (present, missing): (Vec<_>, Vec<_>) =
            files.into_iter().partition(|file| file.path.exists());
        // A missing file is a gap only if every build needs it. Under a `cfg`, the crate may build
        // without it.
        let is_needed =
            cfg.is_always() && !self.is_conditional && !self.loader.package.is_lone_file;
        if let Some(expected) = missing.first().filter(|_| is_needed && present.is_empty()) {
            let path = expected.path.display();
            let reason = format!("the file of module `{name}` is missing: {path}");
            self.gaps.push(Gap { at: self.span(ident.span()), reason });
        }
        let (first, macros) = (self.pending.len(), self.macros.of_module(linked));
        for file in present {
            if has_attribute(attrs, "macro_use") {
                for definition in linked.outline().defined_in(&file.path) {
                    self.macros.define(definition.clone());
                }
            }
            self.pending.push(Pending { file, macros: macros.clone() });
        }
        Module { name, items: Vec::new(), files: first..self.pending.len() }
    }
}
