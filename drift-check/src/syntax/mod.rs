//! Reads each crate, expands its own macros, and lowers syn's trees to the IR.

mod annotation;
mod arguments;
mod attribute;
mod block;
mod edition;
mod expand;
mod expr;
mod function;
mod imports;
mod item;
mod layout;
mod load;
mod macros;
mod members;
mod modules;
mod nesting;
mod own_macros;
mod pattern;
mod select;
mod type_def;

use std::cell::RefCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crewmaster_syntax::Defaults;

use self::expand::{Expander, MacroScope, Mark};
use self::load::Loader;
pub use self::load::load;
use self::modules::{Folder, Pending};
pub use self::nesting::STACK_SIZE;
use crate::Error;
use crate::ir::{Item, LocalId};
use crate::source::{File, FileId, Gap, Sources, Span};
use crate::workspace::Workspace;

pub struct Crate {
    pub package: usize,
    pub library: Option<String>,
    pub items: Vec<Item>,
    /// The names of the path dependencies that the source mentions.
    pub mentions: HashSet<String>,
    /// The modules and includes whose files are missing or do not parse.
    pub gaps: Vec<Gap>,
}

/// Collects the source that is needed but cannot be read: workspace members, module files and
/// included files.
pub fn gaps(workspace: &Workspace, crates: &[Crate], sources: &Sources) -> Result<Vec<Gap>, Error> {
    let mut gaps = workspace.gaps(sources)?;
    gaps.extend(crates.iter().flat_map(|krate| krate.gaps.iter().cloned()));
    Ok(gaps)
}

/// The state of lowering one file.
struct Lower<'a> {
    loader: &'a Loader<'a>,
    ancestors: Vec<FileId>,
    file: Arc<File>,
    folder: Folder,
    /// The files of the `mod name;` declarations met so far, which are lowered after this one.
    pending: Vec<Pending>,
    gaps: Vec<Gap>,
    macros: MacroScope,
    /// The macro expander. It is in a cell so that lowering a type, which may hold a macro, needs
    /// only `&self`.
    expander: RefCell<Expander>,
    /// Whether some builds lack the item that is being lowered.
    is_conditional: bool,
    /// The names, such as `action`, that this file imports from a crate other than crewmaster.
    foreign_imports: Vec<String>,
    /// Whether this file imports `tool` from crewmaster. Many crates have a `tool` attribute, so a
    /// bare one is ours only then.
    imports_our_tool: bool,
    /// The names under which this file imports the crewmaster crate.
    crate_aliases: Vec<String>,
    defaults: Defaults,
    body: Body,
    /// The first error. Lowering goes on after it, so that no step has to return a `Result`.
    error: Option<Error>,
}

/// The state of lowering one function.
#[derive(Default)]
struct Body {
    locals: Vec<String>,
    mutable: Vec<LocalId>,
    in_scope: Vec<(LocalId, Mark)>,
    blocks: Vec<(Span, Vec<Item>)>,
}

impl<'a> Lower<'a> {
    fn new(loader: &'a Loader, file: &Arc<File>, module: &Pending, ancestors: &[FileId]) -> Self {
        Lower {
            loader,
            ancestors: ancestors.to_vec(),
            file: Arc::clone(file),
            folder: module.file.folder.clone(),
            pending: Vec::new(),
            gaps: Vec::new(),
            macros: module.macros.clone(),
            expander: RefCell::new(Expander::new(file.text.len())),
            is_conditional: false,
            foreign_imports: Vec::new(),
            imports_our_tool: false,
            crate_aliases: Vec::new(),
            defaults: Defaults::default(),
            body: Body::default(),
            error: None,
        }
    }

    fn span(&self, span: proc_macro2::Span) -> Span {
        self.expander.borrow().origin(self.file.id, span).at.unwrap_or_default()
    }

    fn fail(&mut self, span: proc_macro2::Span, message: impl std::fmt::Display) {
        let error = self.file.error(self.span(span).start, message);
        self.error.get_or_insert(error);
    }

    fn keep<T>(&mut self, result: Result<T, Error>) -> Option<T> {
        result.map_err(|error| _ = self.error.get_or_insert(error)).ok()
    }

    /// Parses `file` and lowers it in the current context, as `include!` requires.
    fn inside<Syntax: syn::parse::Parse, T>(
        &mut self,
        file: &Arc<File>,
        lower: impl FnOnce(&mut Self, &Syntax) -> T,
    ) -> Option<T> {
        self.keep(self.loader.admit(file, &self.ancestors))?;
        let tokens = self.loader.tokens(file).map_err(|gap| self.gaps.push(gap)).ok()?;
        let outer = std::mem::replace(&mut self.file, Arc::clone(file));
        self.ancestors.push(file.id);
        let lowered = match edition::parse(Syntax::parse, tokens, self.loader.package.edition) {
            Ok(syntax) => Some(lower(self, &syntax)),
            Err(error) => {
                let at = Span { file: file.id, ..self.span(error.span()) };
                self.gaps.push(Gap { at, reason: format!("syntax error: {error}") });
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
