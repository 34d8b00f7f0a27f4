//! Reads the module tree of each crate, in parallel, and lowers it from syn's trees to ours.

mod annotation;
mod attribute;
mod expr;
mod function;
mod item;
mod layout;
mod macros;
mod nesting;
mod pattern;
mod type_def;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use crewmaster_syntax::Defaults;
use proc_macro2::{TokenStream, TokenTree};
use rayon::prelude::*;

pub use self::nesting::STACK_SIZE;
use crate::Error;
use crate::cfg::Cfg;
use crate::ir::{Item, ItemKind, LocalId, ModuleFile};
use crate::source::{File, FileId, Sources, Span};
use crate::workspace::{Package, Target, Workspace};

/// `#[path]` and `include!` can name one file many times, so files on disk are no bound.
const MOST_FILES: usize = 50_000;

pub struct Crate {
    pub package: usize,
    pub library: Option<String>,
    pub items: Vec<Item>,
    /// The names of the path dependencies that the source mentions.
    pub mentions: HashSet<String>,
}

pub fn load(workspace: &Workspace, sources: &Sources) -> Result<Vec<Crate>, Error> {
    let packages = workspace.packages.iter().enumerate();
    let targets: Vec<_> = packages
        .flat_map(|(index, package)| package.targets.iter().map(move |target| (index, target)))
        .collect();
    let crates: Vec<_> = targets
        .into_par_iter()
        .map(|(package, target)| load_crate(workspace, sources, package, target))
        .collect();
    crates.into_iter().collect()
}

fn load_crate(
    workspace: &Workspace,
    sources: &Sources,
    package: usize,
    target: &Target,
) -> Result<Crate, Error> {
    let about = &workspace.packages[package];
    let watched = crate::workspace::libraries(workspace, package).map(|(name, _)| name).collect();
    let loader = Loader {
        sources,
        package: about,
        watched,
        mentions: Mutex::default(),
        files: AtomicUsize::new(0),
    };
    let mut folder = target.root.parent().unwrap_or(Path::new("")).to_owned();
    if about.is_lone_file && target.root.with_extension("").is_dir() {
        folder = target.root.with_extension("");
    }
    let items = loader
        .module(&ModuleFile { path: target.root.clone(), folder, cfg: Cfg::default() }, &[])?;
    let mentions = loader.mentions.into_inner().unwrap_or_else(PoisonError::into_inner);
    Ok(Crate { package, library: target.library.clone(), items, mentions })
}

struct Loader<'a> {
    sources: &'a Sources,
    package: &'a Package,
    watched: Vec<String>,
    mentions: Mutex<HashSet<String>>,
    files: AtomicUsize,
}

impl Loader<'_> {
    fn module(&self, module: &ModuleFile, ancestors: &[FileId]) -> Result<Vec<Item>, Error> {
        let file = self.sources.read(&module.path)?;
        let mut lower = Lower {
            loader: self,
            ancestors: ancestors.to_vec(),
            file: Arc::clone(&file),
            folder: module.folder.clone(),
            in_inline_module: false,
            foreign_imports: Vec::new(),
            imports_our_tool: false,
            crate_aliases: Vec::new(),
            defaults: Defaults::default(),
            body: Body::default(),
            error: None,
        };
        let items = lower.inside(&file, Lower::file);
        // proc-macro2 keeps the text of every file that this thread has parsed, until told not to.
        let (error, ancestors) = (lower.error.take(), [ancestors, &[file.id]].concat());
        drop(lower);
        proc_macro2::extra::invalidate_current_thread_spans();
        let mut items = error.map_or(Ok(items.unwrap_or_default()), Err)?;
        items.iter_mut().for_each(|item| item.cfg = module.cfg.and(&item.cfg));
        self.read_pending(&mut items, &ancestors)?;
        Ok(items)
    }

    fn read_pending(&self, items: &mut [Item], ancestors: &[FileId]) -> Result<(), Error> {
        let modules = items.iter_mut().filter_map(|item| match &mut item.kind {
            ItemKind::Module(module) => Some(module),
            _ => None,
        });
        let outcomes = modules.collect::<Vec<_>>().into_par_iter().map(|module| {
            self.read_pending(&mut module.items, ancestors)?;
            for file in std::mem::take(&mut module.pending) {
                module.items.extend(self.module(&file, ancestors)?);
            }
            Ok(())
        });
        // Collected in order first, so that the same error is reported on every run.
        outcomes.collect::<Vec<_>>().into_iter().collect()
    }

    fn tokens(&self, file: &File, ancestors: &[FileId]) -> Result<TokenStream, Error> {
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
        let has_shebang =
            file.text.strip_prefix("#!").is_some_and(|rest| !rest.trim_start().starts_with('['));
        let text = if has_shebang {
            &file.text[file.text.find('\n').unwrap_or(file.text.len())..]
        } else {
            &file.text
        };
        let at = |span| Span::new(file.id, span).start;
        let lex = || {
            let why =
                "syntax error: a bracket, string or comment is not closed, or this is not Rust";
            text.parse::<TokenStream>().map_err(|error| file.error(at(error.span()), why))
        };
        let tokens = lex()?;
        nesting::check(tokens.clone()).map_err(|(span, why)| file.error(at(span), why))?;
        for name in self.watched.iter().filter(|name| text.contains(*name)) {
            let mut mentions = self.mentions.lock().unwrap_or_else(PoisonError::into_inner);
            if !mentions.contains(name) && mentions_word(tokens.clone(), name) {
                mentions.insert(name.clone());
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

/// The state of lowering one file.
struct Lower<'a> {
    loader: &'a Loader<'a>,
    ancestors: Vec<FileId>,
    file: Arc<File>,
    /// Where the files of the current module's modules are.
    folder: PathBuf,
    in_inline_module: bool,
    /// Attribute names like ours that this file imports from another crate.
    foreign_imports: Vec<String>,
    /// Many crates have a `tool` attribute, so a bare one is ours only if it was imported from us.
    imports_our_tool: bool,
    /// What this file calls crewmaster.
    crate_aliases: Vec<String>,
    defaults: Defaults,
    body: Body,
    /// The first error. Lowering goes on past it, which spares every step a `Result`.
    error: Option<Error>,
}

/// The state of lowering one function.
#[derive(Default)]
struct Body {
    locals: Vec<String>,
    mutable: Vec<LocalId>,
    in_scope: Vec<LocalId>,
    blocks: Vec<(Span, Vec<Item>)>,
}

impl Lower<'_> {
    fn span(&self, span: proc_macro2::Span) -> Span {
        Span::new(self.file.id, span)
    }

    fn fail(&mut self, span: proc_macro2::Span, message: impl std::fmt::Display) {
        let error = self.file.error(self.span(span).start, message);
        self.error.get_or_insert(error);
    }

    fn keep<T>(&mut self, result: Result<T, Error>) -> Option<T> {
        result.map_err(|error| _ = self.error.get_or_insert(error)).ok()
    }

    /// Parses `file`, and lowers it as if it stood here.
    fn inside<Syntax: syn::parse::Parse, T>(
        &mut self,
        file: &Arc<File>,
        lower: impl FnOnce(&mut Self, &Syntax) -> T,
    ) -> Option<T> {
        let tokens = self.keep(self.loader.tokens(file, &self.ancestors))?;
        let outer = std::mem::replace(&mut self.file, Arc::clone(file));
        self.ancestors.push(file.id);
        let lowered = match syn::parse2(tokens) {
            Ok(syntax) => Some(lower(self, &syntax)),
            Err(error) => {
                self.fail(error.span(), format_args!("syntax error: {error}"));
                None
            }
        };
        self.ancestors.pop();
        self.file = outer;
        lowered
    }

    fn beside_file(&self, relative: &str) -> PathBuf {
        self.file.path.parent().unwrap_or(Path::new("")).join(relative)
    }
}
