//! Name resolution: an index over the lowered crates that says what each name means, and where it
//! is used.

mod callers;
mod calls;
mod constants;
mod json;
mod locals;
mod paths;

use std::cell::{OnceCell, RefCell};

use foldhash::HashMap;

pub use self::json::{holds_json, is_json, is_json_enum};
pub use self::locals::Origin;
pub use self::paths::Def;
use crate::cfg::Cfg;
use crate::graph::transitive_closure;
use crate::ir::{self, Item, ItemKind, TypeShape};
use crate::source::{Sources, Span};
use crate::syntax::Crate;
use crate::workspace::{Package, Workspace, libraries};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FunctionId(usize);
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TypeId(usize);
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ScopeId(usize);

/// The context in which a path is resolved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    scope: ScopeId,
    /// What `Self` means.
    owner: Option<TypeId>,
}

pub struct Program<'a> {
    pub workspace: &'a Workspace,
    pub sources: &'a Sources,
    pub crates: &'a [Crate],
    /// For each crate, the libraries that it can name, with the index of each one's crate.
    pub externs: Vec<HashMap<String, usize>>,
    pub macros: Vec<MacroItem<'a>>,
    /// For each crate, itself and all its direct and indirect dependencies.
    linked: Vec<Vec<usize>>,
    roots: Vec<ScopeId>,
    scopes: Vec<Scope<'a>>,
    functions: Vec<Function<'a>>,
    types: Vec<TypeInfo<'a>>,
    /// Methods, associated functions and associated constants, by name.
    members: HashMap<&'a str, Vec<FunctionId>>,
    lookups: RefCell<HashMap<(ScopeId, String), Vec<Def>>>,
    uses: OnceCell<callers::Uses<'a>>,
}

/// A module, or a block that declares items.
struct Scope<'a> {
    krate: usize,
    parent: Option<ScopeId>,
    is_block: bool,
    declared: HashMap<&'a str, Vec<Def>>,
    imports: HashMap<&'a str, Vec<&'a [String]>>,
    globs: Vec<&'a [String]>,
}

/// A function or a constant.
pub struct Function<'a> {
    pub ir: &'a ir::Function,
    pub krate: usize,
    pub is_constant: bool,
    /// The function's own `cfg`, combined with those of the items around it.
    pub cfg: Cfg,
    pub owner: Option<TypeId>,
    pub implements: Option<&'a ir::Path>,
    scope: ScopeId,
    blocks: Vec<(Span, ScopeId)>,
    origins: OnceCell<Vec<Origin<'a>>>,
}

pub struct TypeInfo<'a> {
    pub ir: &'a ir::TypeDef,
    pub place: Place,
    /// The traits that the type implements: each one's name, and its id if the program defines it.
    traits: Vec<(&'a str, Option<TypeId>)>,
    /// The associated types from the type's `impl` blocks.
    associated: Vec<(&'a str, &'a ir::Type, Place)>,
}

pub struct MacroItem<'a> {
    pub krate: usize,
    pub name: &'a str,
    pub is_definition: bool,
    pub words: &'a [String],
    pub at: Span,
}

/// An impl block, whose type can be resolved only once every scope is known.
struct PendingImpl<'a> {
    scope: ScopeId,
    owner: &'a ir::Type,
    implements: Option<&'a ir::Path>,
    types: &'a [(String, ir::Type)],
    members: std::ops::Range<usize>,
}

impl<'a> Program<'a> {
    pub fn new(workspace: &'a Workspace, sources: &'a Sources, crates: &'a [Crate]) -> Program<'a> {
        let library_of = |package| {
            crates.iter().position(|other| other.package == package && other.library.is_some())
        };
        let externs = crates.iter().map(|krate| {
            let own =
                library_of(krate.package).and_then(|own| Some((crates[own].library.clone()?, own)));
            libraries(workspace, krate.package)
                .filter_map(|(name, package)| Some((name, library_of(package)?)))
                .chain(own)
                .collect()
        });
        let externs: Vec<HashMap<_, _>> = externs.collect();
        let linked = (0..crates.len())
            .map(|krate| transitive_closure(vec![krate], |next| externs[next].values().copied()))
            .collect();
        let mut program = Program {
            linked,
            workspace,
            sources,
            crates,
            externs,
            macros: Vec::new(),
            roots: Vec::new(),
            scopes: Vec::new(),
            functions: Vec::new(),
            types: Vec::new(),
            members: HashMap::default(),
            lookups: RefCell::default(),
            uses: OnceCell::new(),
        };
        let mut impls = Vec::new();
        for (index, krate) in crates.iter().enumerate() {
            let root = program.add_scope(index, None, false);
            program.roots.push(root);
            program.add_items(&krate.items, root, &Cfg::default(), false, &mut impls);
        }
        // An impl can be nested in a method of another, whose range of members then includes the
        // inner one's. Inner impls are listed first, so going backwards lets them claim their own
        // functions last.
        impls.into_iter().rev().for_each(|block| program.attach(&block));
        program
    }

    pub fn function(&self, id: FunctionId) -> &Function<'a> {
        &self.functions[id.0]
    }

    pub fn functions(&self) -> impl Iterator<Item = (FunctionId, &Function<'a>)> {
        self.functions.iter().enumerate().map(|(index, function)| (FunctionId(index), function))
    }

    pub fn ty(&self, id: TypeId) -> &TypeInfo<'a> {
        &self.types[id.0]
    }

    pub fn types(&self) -> impl Iterator<Item = (TypeId, &TypeInfo<'a>)> {
        self.types.iter().enumerate().map(|(index, ty)| (TypeId(index), ty))
    }

    /// Every struct, enum and trait, with its crate.
    pub fn type_definitions(&self) -> impl Iterator<Item = (usize, &'a ir::TypeDef)> {
        self.types.iter().map(|ty| (self.scopes[ty.place.scope.0].krate, ty.ir))
    }

    pub fn package(&self, krate: usize) -> &'a Package {
        &self.workspace.packages[self.crates[krate].package]
    }

    pub fn package_of(&self, function: FunctionId) -> &'a Package {
        self.package(self.function(function).krate)
    }

    /// The index of the function's package in the workspace.
    pub fn package_index(&self, function: FunctionId) -> usize {
        self.crates[self.function(function).krate].package
    }

    /// The context for resolving a path that is written at `at` in a function.
    pub fn place(&self, function: FunctionId, at: Span) -> Place {
        let function = self.function(function);
        let block = function.blocks.iter().rev().find(|(block, _)| block.contains(at));
        Place { scope: block.map_or(function.scope, |&(_, scope)| scope), owner: function.owner }
    }

    /// Whether `krate` is `dependency`, or can name it through any number of libraries.
    pub fn links(&self, krate: usize, dependency: usize) -> bool {
        self.linked[krate].contains(&dependency)
    }

    /// Whether some crate links both `a` and `b`, so that they can end up in one binary.
    pub fn share_a_program(&self, a: usize, b: usize) -> bool {
        self.linked.iter().any(|linked| linked.contains(&a) && linked.contains(&b))
    }

    fn add_scope(&mut self, krate: usize, parent: Option<ScopeId>, is_block: bool) -> ScopeId {
        self.scopes.push(Scope {
            krate,
            parent,
            is_block,
            declared: HashMap::default(),
            imports: HashMap::default(),
            globs: Vec::new(),
        });
        ScopeId(self.scopes.len() - 1)
    }

    fn declare(&mut self, scope: ScopeId, name: &'a str, def: Def) {
        self.scopes[scope.0].declared.entry(name).or_default().push(def);
    }

    fn add_items(
        &mut self,
        items: &'a [Item],
        scope: ScopeId,
        outer: &Cfg,
        are_members: bool,
        impls: &mut Vec<PendingImpl<'a>>,
    ) {
        let krate = self.scopes[scope.0].krate;
        for item in items {
            let cfg = outer.and(&item.cfg);
            let first_function = self.functions.len();
            match &item.kind {
                ItemKind::Module(module) => {
                    let inner = self.add_scope(krate, Some(scope), false);
                    self.declare(scope, &module.name, Def::Module(inner));
                    self.add_items(&module.items, inner, &cfg, false, impls);
                }
                ItemKind::Use { path, name: Some(name) } => {
                    self.scopes[scope.0].imports.entry(name).or_default().push(path)
                }
                ItemKind::Use { path, name: None } => self.scopes[scope.0].globs.push(path),
                ItemKind::Function(function) | ItemKind::Constant(function) => {
                    let is_constant = matches!(item.kind, ItemKind::Constant(_));
                    let id = self.add_function(function, is_constant, scope, cfg, impls);
                    match are_members {
                        true => self.members.entry(&function.name).or_default().push(id),
                        false => self.declare(scope, &function.name, Def::Function(id)),
                    }
                }
                ItemKind::Type(ty) => self.add_type(ty, scope, &cfg, impls),
                ItemKind::Impl { owner, implements, types, items, .. } => {
                    self.add_items(items, scope, &cfg, true, impls);
                    impls.push(PendingImpl {
                        scope,
                        owner,
                        implements: implements.as_ref(),
                        types,
                        members: first_function..self.functions.len(),
                    });
                }
                ItemKind::Macro { name, is_definition, words, at } => {
                    self.macros.push(MacroItem {
                        krate,
                        name,
                        is_definition: *is_definition,
                        words,
                        at: *at,
                    });
                }
            }
        }
    }

    fn add_type(
        &mut self,
        ir: &'a ir::TypeDef,
        scope: ScopeId,
        cfg: &Cfg,
        impls: &mut Vec<PendingImpl<'a>>,
    ) {
        let id = TypeId(self.types.len());
        let place = Place { scope, owner: Some(id) };
        self.types.push(TypeInfo { ir, place, traits: Vec::new(), associated: Vec::new() });
        self.declare(scope, &ir.name, Def::Type(id));
        if let TypeShape::Trait(members) = &ir.shape {
            let first = self.functions.len();
            self.add_items(members, scope, cfg, true, impls);
            self.functions[first..].iter_mut().for_each(|member| member.owner = Some(id));
        }
    }

    fn add_function(
        &mut self,
        ir: &'a ir::Function,
        is_constant: bool,
        scope: ScopeId,
        cfg: Cfg,
        impls: &mut Vec<PendingImpl<'a>>,
    ) -> FunctionId {
        let krate = self.scopes[scope.0].krate;
        let mut blocks: Vec<(Span, ScopeId)> = Vec::new();
        for (at, items) in ir.blocks.iter().rev() {
            let parent = blocks
                .iter()
                .rev()
                .find(|(outer, _)| outer.contains(*at))
                .map_or(scope, |&(_, outer)| outer);
            let inner = self.add_scope(krate, Some(parent), true);
            blocks.push((*at, inner));
            self.add_items(items, inner, &cfg, false, impls);
        }
        self.functions.push(Function {
            ir,
            krate,
            is_constant,
            cfg,
            owner: None,
            implements: None,
            scope,
            blocks,
            origins: OnceCell::new(),
        });
        FunctionId(self.functions.len() - 1)
    }

    fn attach(&mut self, block: &PendingImpl<'a>) {
        let place = Place { scope: block.scope, owner: None };
        let owner = self.named_type(block.owner, place);
        for member in &mut self.functions[block.members.clone()] {
            (member.owner, member.implements) = (owner, block.implements);
        }
        if let (Some(owner), Some(path)) = (owner, block.implements) {
            let implemented = (path.last(), self.named_type(path, place));
            self.types[owner.0].traits.push(implemented);
            let place = Place { owner: Some(owner), ..place };
            let associated = block.types.iter().map(|(name, ty)| (name.as_str(), ty, place));
            self.types[owner.0].associated.extend(associated);
        }
    }
}

impl Function<'_> {
    /// Whether the two functions are in the same module.
    pub fn is_beside(&self, other: &Function) -> bool {
        self.scope == other.scope
    }
}

impl<'a> TypeInfo<'a> {
    pub fn derives(&self, name: &str) -> bool {
        self.ir.derives.iter().any(|derived| derived == name)
    }

    pub fn fields(&self) -> &'a [ir::Field] {
        match &self.ir.shape {
            TypeShape::Struct(fields) => fields,
            _ => &[],
        }
    }

    pub fn variants(&self) -> &'a [ir::Variant] {
        match &self.ir.shape {
            TypeShape::Enum(variants) => variants,
            _ => &[],
        }
    }
}
