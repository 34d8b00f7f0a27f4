//! Resolves a macro call to its definition.
//!
//! Textual scope is followed as rustc does. A path is not followed through each re-export: its
//! first segment gives the crate, and its last the macro. If several definitions fit, none is
//! expanded.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::definition::Definition;
use super::outline::{Named, Outline};

/// The crates whose macros one crate can call.
pub struct Linked<'a> {
    outlines: &'a [Outline],
    pub own: usize,
    /// The libraries that the crate depends on, direct ones first, each with the name that it would
    /// use for it.
    libraries: Vec<(String, usize)>,
}

impl<'a> Linked<'a> {
    /// Finds what the crate `own` can reach. `dependencies` gives, for each crate, the libraries
    /// that it can name.
    pub fn new(outlines: &'a [Outline], dependencies: &[Vec<(String, usize)>], own: usize) -> Self {
        let direct = dependencies[own].iter().filter(|&&(_, krate)| krate != own);
        let mut reached: Vec<_> = direct.collect();
        let mut libraries: Vec<_> = reached.iter().copied().cloned().collect();
        let mut seen: HashSet<_> = libraries.iter().map(|&(_, krate)| krate).chain([own]).collect();
        while let Some(&(_, nearer)) = reached.pop() {
            for library in dependencies[nearer].iter().filter(|&&(_, krate)| seen.insert(krate)) {
                reached.push(library);
                // An indirect dependency matters only if it has macros, which a direct one may
                // re-export.
                if !outlines[library.1].named.is_empty() {
                    libraries.push(library.clone());
                }
            }
        }
        Linked { outlines, own, libraries }
    }

    pub fn outline(&self) -> &Outline {
        &self.outlines[self.own]
    }

    pub fn name_of(&self, krate: usize) -> &str {
        let library = self.libraries.iter().find(|(_, library)| *library == krate);
        library.map_or("crate", |(name, _)| name)
    }

    /// The crate that a path begins in, if it is one that we read.
    fn crate_of(&self, path: &[String]) -> Option<usize> {
        let first = path.first()?;
        let is_own = matches!(first.as_str(), "crate" | "self" | "super");
        let library = self.libraries.iter().find(|(name, _)| name == first);
        let by_module = || (is_own || self.outline().modules.contains(first)).then_some(self.own);
        library.map(|&(_, krate)| krate).or_else(by_module)
    }

    fn resolve(&self, path: &[String]) -> Option<Arc<Definition>> {
        let (name, modules) = path.split_last()?;
        let krate = if modules.is_empty() { self.own } else { self.crate_of(path)? };
        // The libraries are searched too, since the crate may re-export one of their macros.
        let mut crates = [krate].into_iter().chain(self.libraries.iter().map(|&(_, other)| other));
        crates.find_map(|krate| self.find(krate, name, modules.last()))
    }

    fn find(&self, krate: usize, name: &str, module: Option<&String>) -> Option<Arc<Definition>> {
        let mut candidates: Vec<&Named> = self.outlines[krate].named.get(name)?.iter().collect();
        let is_in_module = |named: &&Named| named.module.as_ref() == module;
        if candidates.iter().any(is_in_module) {
            candidates.retain(is_in_module);
        }
        let first = &candidates.first()?.definition;
        let is_alone = candidates.iter().all(|other| Arc::ptr_eq(&other.definition, first));
        Some(if is_alone { Arc::clone(first) } else { Arc::new(first.ambiguous()) })
    }

    fn has_macro(&self, name: &str) -> bool {
        let mut crates = self.libraries.iter().map(|&(_, krate)| krate).chain([self.own]);
        crates.any(|krate| self.outlines[krate].named.contains_key(name))
    }
}

/// The macros that can be called by a bare name at one place in the source. Cloning it is cheap.
#[derive(Clone, Default)]
pub struct MacroScope {
    textual: Arc<HashMap<String, Arc<Definition>>>,
    /// The macros imported with `use`. `None` is an import from a crate that we do not read, which
    /// shadows any macro of ours with that name.
    imported: Arc<HashMap<String, Option<Arc<Definition>>>>,
    /// The crates whose macros a glob import or `#[macro_use] extern crate` brings in.
    opened: Arc<Vec<usize>>,
}

impl MacroScope {
    /// The scope at the root of a crate, where its `#[macro_export]` macros live.
    pub fn of_root(linked: &Linked) -> MacroScope {
        MacroScope { opened: Arc::new(vec![linked.own]), ..MacroScope::default() }
    }

    /// The scope at the start of a module declared here. It keeps the imports, which the module can
    /// take with `use super::*`.
    pub fn of_module(&self, linked: &Linked) -> MacroScope {
        let libraries = self.opened.iter().copied().filter(|&krate| krate != linked.own);
        MacroScope { opened: Arc::new(libraries.collect()), ..self.clone() }
    }

    pub fn define(&mut self, mut definition: Arc<Definition>) {
        if definition.is_conditional && self.textual.contains_key(&definition.name) {
            definition = Arc::new(definition.ambiguous());
        }
        Arc::make_mut(&mut self.textual).insert(definition.name.clone(), definition);
    }

    /// Takes over what an inline `#[macro_use]` module has defined.
    pub fn keep_definitions_of(&mut self, module: MacroScope) {
        self.textual = module.textual;
    }

    pub fn import(&mut self, path: &[String], alias: &str, linked: &Linked) {
        let definition = match path.last() {
            Some(name) if linked.has_macro(name) => linked.resolve(path),
            _ => None,
        };
        if definition.is_some() || linked.has_macro(alias) && linked.crate_of(path).is_none() {
            Arc::make_mut(&mut self.imported).insert(alias.to_owned(), definition);
        }
    }

    pub fn import_all(&mut self, path: &[String], linked: &Linked) {
        if let Some(krate) = linked.crate_of(path).filter(|krate| !self.opened.contains(krate)) {
            Arc::make_mut(&mut self.opened).push(krate);
        }
    }

    pub fn resolve(&self, path: &[String], linked: &Linked) -> Option<Arc<Definition>> {
        let [name] = path else { return linked.resolve(path) };
        match (self.textual.get(name), self.imported.get(name)) {
            (Some(definition), _) => Some(Arc::clone(definition)),
            (None, Some(imported)) => imported.clone(),
            (None, None) => self.opened.iter().find_map(|&krate| linked.find(krate, name, None)),
        }
    }
}
