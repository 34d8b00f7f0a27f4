//! Collects the names of the types that the program uses outside their own definitions and impls.
//!
//! Names are not resolved. Two types of one name both count as used, which can only hide a warning.

use std::collections::{HashMap, HashSet};

use crate::contracts::reach::may_register;
use crate::guess::names::INERT_DERIVES;
use crate::ir::{Attribute, Expr, Function, Item, ItemKind, Kind, Pat, Path, TypeDef, TypeShape};
use crate::resolve::Program;
use crate::source::Span;

#[derive(Default)]
pub struct Uses<'a> {
    /// Where the body of a function or a constant first has each name.
    in_bodies: HashMap<&'a str, Span>,
    /// The types that are named in any other way, or that a macro is given.
    others: HashSet<&'a str>,
}

impl<'a> Uses<'a> {
    pub fn of(program: &Program<'a>) -> Uses<'a> {
        let mut uses = Uses::default();
        program.crates.iter().for_each(|krate| uses.items(&krate.items, ""));
        uses
    }

    pub fn in_a_body(&self, name: &str) -> Option<Span> {
        self.in_bodies.get(name).copied()
    }

    pub fn may_be_used(&self, name: &str) -> bool {
        self.in_bodies.contains_key(name) || self.others.contains(name)
    }

    /// `own` is the type whose impl holds the items, and whose name therefore does not count.
    fn items(&mut self, items: &'a [Item], own: &'a str) {
        for item in items {
            match &item.kind {
                ItemKind::Module(module) => self.items(&module.items, own),
                // A plain import is no use. A renaming one counts, since the real uses then have
                // another name.
                ItemKind::Use { path, name } => {
                    let renamed =
                        path.last().filter(|&last| name.as_ref().is_some_and(|it| it != last));
                    self.others.extend(renamed.map(String::as_str));
                }
                ItemKind::Function(function) | ItemKind::Constant(function) => {
                    self.function(function, own);
                }
                ItemKind::Type(ty) => self.definition(ty),
                ItemKind::Impl { owner, implements, attributes, types, items } => {
                    let own = owner.last();
                    self.attributes(attributes, own);
                    let associated = types.iter().map(|(_, ty)| ty);
                    associated.chain(implements).chain([owner]).for_each(|ty| self.ty(ty, own));
                    self.items(items, own);
                }
                ItemKind::Macro { words, .. } => {
                    self.others.extend(words.iter().map(String::as_str))
                }
            }
        }
    }

    fn definition(&mut self, ty: &'a TypeDef) {
        let own = ty.name.as_str();
        self.attributes(&ty.attributes, own);
        if ty.derives.iter().any(|derive| !INERT_DERIVES.contains(&derive.as_str())) {
            self.others.insert(own);
        }
        match &ty.shape {
            TypeShape::Struct(fields) => fields.iter().for_each(|field| self.ty(&field.ty, own)),
            TypeShape::Enum(variants) => {
                for variant in variants {
                    // With `enum_dispatch`, a bare variant stands for the type of its name.
                    self.others.insert(&variant.name);
                    variant.fields.iter().for_each(|field| self.ty(&field.ty, own));
                }
            }
            TypeShape::Alias(target) => self.ty(target, own),
            TypeShape::Trait(members) => self.items(members, own),
        }
    }

    /// Another crate's attribute may register the type that it is on.
    fn attributes(&mut self, attributes: &'a [Attribute], own: &'a str) {
        if attributes.iter().any(may_register) {
            self.others.insert(own);
        }
    }

    fn function(&mut self, function: &'a Function, own: &'a str) {
        let inputs = function.inputs.iter().map(|input| &input.ty);
        inputs.chain(&function.output).for_each(|ty| self.ty(ty, own));
        function.blocks.iter().for_each(|(_, items)| self.items(items, own));
        function.body.walk(&mut |expr| {
            for path in paths_in(expr) {
                for name in names_in(path).into_iter().filter(|&name| name != own) {
                    self.in_bodies.entry(name).or_insert(path.at);
                }
            }
        });
    }

    fn ty(&mut self, ty: &'a Path, own: &str) {
        self.others.extend(names_in(ty).into_iter().filter(|&name| name != own));
    }
}

/// The paths through which an expression can make a value of a type.
fn paths_in(expr: &Expr) -> Vec<&Path> {
    match &expr.kind {
        Kind::Path(path) | Kind::Struct { path, .. } => vec![path],
        Kind::Method { turbofish, .. } => turbofish.iter().collect(),
        Kind::Let { pattern, .. } => written_type(pattern).into_iter().collect(),
        Kind::Closure { inputs, .. } => inputs.iter().filter_map(written_type).collect(),
        _ => Vec::new(),
    }
}

fn written_type(pattern: &Pat) -> Option<&Path> {
    if let Pat::Typed(_, ty) = pattern { Some(ty) } else { None }
}

fn names_in(path: &Path) -> Vec<&str> {
    let segments = path.segments.iter().map(String::as_str);
    segments.chain(path.arguments.iter().flat_map(names_in)).collect()
}
