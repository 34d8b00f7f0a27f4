//! Reads the module tree of each crate, in parallel.

use std::collections::{HashMap, HashSet};
use std::mem;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use proc_macro2::{TokenStream, TokenTree};
use rayon::prelude::*;

use super::expand::{Linked, MacroScope, Outline};
use super::modules::{Folder, ModuleFile, Pending};
use super::{Crate, Lower, nesting};
use crate::Error;
use crate::cfg::Cfg;
use crate::ir::{Item, ItemKind};
use crate::source::{File, FileId, Gap, Sources, Span};
use crate::workspace::{Package, Target, Workspace, libraries};

/// The most files that one crate may load. `#[path]` and `include!` can name one file many times,
/// so the number on disk is no bound.
const MOST_FILES: usize = 50_000;

/// A target, with the index of its package.
type Root<'a> = (usize, &'a Target);

pub fn load(workspace: &Workspace, sources: &Sources) -> Result<Vec<Crate>, Error> {
    let packages = workspace.packages.iter().enumerate();
    let roots: Vec<Root> = packages
        .flat_map(|(index, package)| package.targets.iter().map(move |target| (index, target)))
        .collect();
    let outline = |(krate, &root)| Outline::of(krate, &root_file(workspace, root));
    let outlines: Vec<_> = roots.par_iter().enumerate().map(outline).collect();
    let dependencies = library_graph(workspace, &roots);
    let load_crate = |(own, &root): (usize, &Root)| {
        load_crate(workspace, sources, root, Linked::new(&outlines, &dependencies, own))
    };
    // All results are collected before the first error is picked, so that every run reports the
    // same one.
    roots.par_iter().enumerate().map(load_crate).collect::<Vec<_>>().into_iter().collect()
}

fn root_file(workspace: &Workspace, (package, target): Root) -> ModuleFile {
    let mut folder = target.root.parent().unwrap_or(Path::new("")).to_owned();
    if workspace.packages[package].is_lone_file && target.root.with_extension("").is_dir() {
        folder = target.root.with_extension("");
    }
    ModuleFile { path: target.root.clone(), folder: Folder::new(folder), cfg: Cfg::default() }
}

/// For each crate, the libraries that it can name: its package's own, and its path dependencies.
fn library_graph(workspace: &Workspace, roots: &[Root]) -> Vec<Vec<(String, usize)>> {
    let mut library_of = HashMap::new();
    for (krate, (package, target)) in roots.iter().enumerate() {
        library_of.extend(target.library.as_ref().map(|name| (*package, (name.clone(), krate))));
    }
    let as_crate = |(name, package)| Some((name, library_of.get(&package)?.1));
    let named_by = |&(package, _): &Root| {
        let own = library_of.get(&package).cloned();
        own.into_iter().chain(libraries(workspace, package).filter_map(as_crate)).collect()
    };
    roots.iter().map(named_by).collect()
}

fn load_crate(
    workspace: &Workspace,
    sources: &Sources,
    root @ (package, target): Root,
    linked: Linked,
) -> Result<Crate, Error> {
    let root = Pending { file: root_file(workspace, root), macros: MacroScope::of_root(&linked) };
    let loader = Loader {
        sources,
        package: &workspace.packages[package],
        linked,
        watched: libraries(workspace, package).map(|(name, _)| name).collect(),
        notes: Mutex::default(),
        files: AtomicUsize::new(0),
    };
    let items = loader.module(&root, &[])?;
    let Notes { mentions, mut gaps } = mem::take(&mut *loader.notes());
    gaps.sort_by_cached_key(|gap| (sources.file(gap.at.file).name.clone(), gap.at.start));
    Ok(Crate { package, library: target.library.clone(), items, mentions, gaps })
}

/// What the files of one crate share.
pub(super) struct Loader<'a> {
    pub sources: &'a Sources,
    pub package: &'a Package,
    pub linked: Linked<'a>,
    watched: Vec<String>,
    notes: Mutex<Notes>,
    files: AtomicUsize,
}

#[derive(Default)]
struct Notes {
    mentions: HashSet<String>,
    gaps: Vec<Gap>,
}

impl Loader<'_> {
    fn module(&self, module: &Pending, ancestors: &[FileId]) -> Result<Vec<Item>, Error> {
        let file = self.sources.read(&module.file.path)?;
        let mut lower = Lower::new(self, &file, module, ancestors);
        let items = lower.inside(&file, Lower::file);
        let Lower { error, pending, gaps, .. } = lower;
        // proc-macro2 keeps the text of every file that this thread has parsed, until told not to.
        proc_macro2::extra::invalidate_current_thread_spans();
        self.notes().gaps.extend(gaps);
        let mut items = error.map_or(Ok(items.unwrap_or_default()), Err)?;
        items.iter_mut().for_each(|item| item.cfg = module.file.cfg.and(&item.cfg));
        self.read_pending(&mut items, &pending, &[ancestors, &[file.id]].concat())?;
        Ok(items)
    }

    fn read_pending(
        &self,
        items: &mut [Item],
        pending: &[Pending],
        ancestors: &[FileId],
    ) -> Result<(), Error> {
        let modules = items.iter_mut().filter_map(|item| match &mut item.kind {
            ItemKind::Module(module) => Some(module),
            _ => None,
        });
        let outcomes = modules.collect::<Vec<_>>().into_par_iter().map(|module| {
            self.read_pending(&mut module.items, pending, ancestors)?;
            for file in &pending[mem::take(&mut module.files)] {
                module.items.extend(self.module(file, ancestors)?);
            }
            Ok(())
        });
        // All results are collected before the first error is picked, so that every run reports the
        // same one.
        outcomes.collect::<Vec<_>>().into_iter().collect()
    }

    fn notes(&self) -> MutexGuard<'_, Notes> {
        self.notes.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Refuses a file that would make the module tree endless.
    pub fn admit(&self, file: &File, ancestors: &[FileId]) -> Result<(), Error> {
        if ancestors.contains(&file.id) {
            return Err(Error::new(format!(
                "{} includes itself, through `#[path]` or `include!`",
                file.name
            )));
        } else if ancestors.len() > 256 || self.files.fetch_add(1, Ordering::Relaxed) > MOST_FILES {
            return Err(Error::new(format!(
                "{}: modules nest past 256 levels or {MOST_FILES} files",
                file.name
            )));
        }
        Ok(())
    }

    pub fn tokens(&self, file: &File) -> Result<TokenStream, Gap> {
        let has_shebang =
            file.text.strip_prefix("#!").is_some_and(|rest| !rest.trim_start().starts_with('['));
        let text = if has_shebang {
            &file.text[file.text.find('\n').unwrap_or(file.text.len())..]
        } else {
            &file.text
        };
        let gap = |span, reason: String| Gap { at: Span::new(file.id, span), reason };
        let lex = || {
            let why =
                "syntax error: a bracket, string or comment is not closed, or this is not Rust";
            text.parse::<TokenStream>().map_err(|error| gap(error.span(), why.to_owned()))
        };
        let tokens = lex()?;
        nesting::check(tokens.clone()).map_err(|(span, why)| gap(span, why.to_string()))?;
        for name in self.watched.iter().filter(|name| text.contains(*name)) {
            let is_known = self.notes().mentions.contains(name);
            if !is_known && mentions_word(tokens.clone(), name) {
                self.notes().mentions.insert(name.clone());
            }
        }
        Ok(tokens)
    }
}

fn mentions_word(tokens: TokenStream, name: &str) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(word) => word == name,
        TokenTree::Group(group) => mentions_word(group.stream(), name),
        _ => false,
    })
}
