//! A quick first look at a crate, for the macros that one file defines and another may call.
//!
//! Files are lowered in parallel, so these have to be known beforehand. Only files that define
//! macros or declare modules are lexed, and no function is parsed.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crewmaster_syntax::Attr;
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use syn::parse::Parser;

use super::definition::Definition;
use super::token::Origin;
use crate::source::read_text;
use crate::syntax::imports::{self, has_attribute};
use crate::syntax::item::{cfg, name, non_doc_attrs};
use crate::syntax::modules::{Folder, ModuleFile};
use crate::syntax::nesting;

const DEEPEST_MODULE: usize = 256;

#[derive(Default)]
pub struct Outline {
    /// The macros that a path can name, by its last segment.
    pub named: HashMap<String, Vec<Named>>,
    /// The names of all the crate's modules.
    pub modules: HashSet<String>,
    /// The macros that `#[macro_use]` would take from each file, by its canonical path.
    by_file: HashMap<PathBuf, Vec<Arc<Definition>>>,
}

pub struct Named {
    pub definition: Arc<Definition>,
    /// The module whose `use` gives the macro a path. `None` for a `#[macro_export]` macro.
    pub module: Option<String>,
}

impl Outline {
    pub fn of(krate: usize, root: &ModuleFile) -> Outline {
        let mut skimmer = Skimmer { krate, outline: Outline::default() };
        skimmer.file(root, "crate", false, 0);
        proc_macro2::extra::invalidate_current_thread_spans();
        skimmer.outline
    }

    pub fn defined_in(&self, file: &Path) -> &[Arc<Definition>] {
        let found = file.canonicalize().ok().and_then(|path| self.by_file.get(&path));
        found.map_or(&[], Vec::as_slice)
    }
}

struct Skimmer {
    krate: usize,
    outline: Outline,
}

/// The module that is being skimmed.
#[derive(Clone, Copy)]
struct Place<'a> {
    file: &'a Path,
    folder: &'a Folder,
    module: &'a str,
    is_conditional: bool,
    depth: usize,
}

/// The macros in textual scope at the end of a module.
type Defined = Vec<Arc<Definition>>;

impl Skimmer {
    /// Skims one file. A file that cannot be read is skipped here, and reported when it is lowered.
    fn file(&mut self, file: &ModuleFile, module: &str, is_conditional: bool, depth: usize) {
        let Ok(path) = file.path.canonicalize() else { return };
        if self.outline.by_file.contains_key(&path) {
            return;
        }
        self.outline.by_file.insert(path.clone(), Vec::new());
        let text = read_text(&path).ok().filter(|text| is_worth_lexing(text));
        let Some(tokens) = text.and_then(|text| text.parse().ok()) else { return };
        let is_conditional = is_conditional || !file.cfg.is_always();
        let place = Place { file: &path, folder: &file.folder, module, is_conditional, depth };
        let mut defined = Vec::new();
        self.items(tokens, place, &mut defined);
        self.outline.by_file.insert(path, defined);
    }

    fn items(&mut self, tokens: TokenStream, place: Place, defined: &mut Defined) {
        if place.depth > DEEPEST_MODULE {
            return;
        }
        let place = Place { depth: place.depth + 1, ..place };
        let mut tokens = tokens.into_iter();
        while let Some(item) = RawItem::next(&mut tokens) {
            self.item(&item, place, defined);
        }
    }

    fn item(&mut self, item: &RawItem, place: Place, defined: &mut Defined) {
        use TokenTree::{Group, Ident, Punct};
        match &item.tokens[..] {
            [Ident(keyword), _, Ident(ident), Group(body), ..] if keyword == "macro_rules" => {
                defined.extend(self.definition(item, name(ident), body.stream(), place));
            }
            [.., Ident(keyword), Ident(ident), end] if keyword == "mod" => {
                self.module(item, &name(ident), end, place, defined);
            }
            _ if item.is_import() => self.import(item, place, defined),
            // Calls such as `cfg_if! { .. }` may hold items. The next arm handles the `if` and
            // `else` branches inside one.
            [.., Punct(bang), Group(body)] if bang.as_char() == '!' => {
                self.items(body.stream(), Place { is_conditional: true, ..place }, defined);
            }
            [Ident(keyword), .., Group(body)]
                if (keyword == "if" || keyword == "else") && item.attributes(place).is_some() =>
            {
                self.items(body.stream(), place, defined);
            }
            _ => {}
        }
    }

    fn definition(
        &mut self,
        item: &RawItem,
        name: String,
        body: TokenStream,
        place: Place,
    ) -> Option<Arc<Definition>> {
        let (attrs, is_conditional) = item.attributes(place)?;
        nesting::check(body.clone()).ok()?;
        let definition = Definition::new(name.clone(), self.krate, body, &|_| Origin::default());
        let definition = Arc::new(Definition { is_conditional, ..definition });
        if has_attribute(&attrs, "macro_export") {
            let named = Named { definition: Arc::clone(&definition), module: None };
            self.outline.named.entry(name).or_default().push(named);
        }
        Some(definition)
    }

    fn module(
        &mut self,
        item: &RawItem,
        module: &str,
        end: &TokenTree,
        outer: Place,
        defined: &mut Defined,
    ) {
        let Some((attrs, is_conditional)) = item.attributes(outer) else { return };
        self.outline.modules.insert(module.to_owned());
        let mut inner = Vec::new();
        if let TokenTree::Group(body) = end {
            let folder = &outer.folder.of_inline_module(outer.file, module, &attrs);
            self.items(
                body.stream(),
                Place { folder, module, is_conditional, ..outer },
                &mut inner,
            );
        } else {
            for file in outer.folder.files_of_module(outer.file, module, &attrs) {
                self.file(&file, module, is_conditional, outer.depth);
                inner.extend_from_slice(self.outline.defined_in(&file.path));
            }
        }
        if has_attribute(&attrs, "macro_use") {
            // Known definitions are skipped, or a file that is declared twice would double the list
            // at each level.
            let known: HashSet<_> = defined.iter().map(Arc::as_ptr).collect();
            defined.extend(inner.into_iter().filter(|new| !known.contains(&Arc::as_ptr(new))));
        }
    }

    /// Records the macros that an import such as `pub(crate) use name;` gives a path to.
    fn import(&mut self, item: &RawItem, place: Place, defined: &Defined) {
        let tokens: TokenStream = item.tokens.iter().cloned().collect();
        if defined.is_empty() || nesting::check(tokens.clone()).is_err() {
            return;
        }
        let Ok(import) = syn::parse2::<syn::ItemUse>(tokens) else { return };
        for (path, alias) in imports::flatten(&import.tree) {
            let is_local = path.len() == 1 || path.first().is_some_and(|first| first == "crate");
            let Some(alias) = alias.filter(|_| is_local) else { continue };
            for definition in defined.iter().filter(|known| Some(&known.name) == path.last()) {
                let module = Some(place.module.to_owned());
                let named = Named { definition: Arc::clone(definition), module };
                self.outline.named.entry(alias.clone()).or_default().push(named);
            }
        }
    }
}

fn is_worth_lexing(text: &str) -> bool {
    let declares_file = |(index, keyword): (usize, &str)| {
        let rest = text[index + keyword.len()..].trim_start();
        let after_name = rest.trim_start_matches(|c: char| c.is_alphanumeric() || "_#".contains(c));
        after_name.trim_start().starts_with(';')
    };
    text.contains("macro_rules") || text.match_indices("mod ").any(declares_file)
}

/// The tokens of an item, up to its `;` or its braces.
#[derive(Default)]
struct RawItem {
    attributes: Vec<TokenTree>,
    tokens: Vec<TokenTree>,
}

impl RawItem {
    fn next(tokens: &mut impl Iterator<Item = TokenTree>) -> Option<RawItem> {
        let mut item = RawItem::default();
        while let Some(token) = tokens.next() {
            let is_last = match &token {
                TokenTree::Punct(pound) if pound.as_char() == '#' => {
                    // Inner attributes, which have a `!`, belong to the module around the item.
                    match tokens.next()? {
                        list @ TokenTree::Group(_) => item.attributes.extend([token, list]),
                        _ => drop(tokens.next()),
                    }
                    continue;
                }
                TokenTree::Punct(punct) => punct.as_char() == ';',
                TokenTree::Group(group) => {
                    group.delimiter() == Delimiter::Brace && !item.is_import()
                }
                _ => false,
            };
            item.tokens.push(token);
            if is_last {
                return Some(item);
            }
        }
        None
    }

    fn is_import(&self) -> bool {
        // `use` may be the third token, as in `pub(crate) use`.
        self.tokens
            .iter()
            .take(3)
            .any(|token| matches!(token, TokenTree::Ident(word) if word == "use"))
    }

    /// The item's attributes, and whether some builds lack the item. `None` for test code.
    fn attributes(&self, place: Place) -> Option<(Vec<Attr>, bool)> {
        let tokens: TokenStream = self.attributes.iter().cloned().collect();
        nesting::check(tokens.clone()).ok()?;
        let attrs = non_doc_attrs(&syn::Attribute::parse_outer.parse2(tokens).ok()?);
        let is_conditional = !cfg(&attrs)?.is_always() || place.is_conditional;
        Some((attrs, is_conditional))
    }
}
