//! Resolves paths, through modules, `use`, globs, `Self` and associated items.

use super::{FunctionId, Place, Program, ScopeId, TypeId};
use crate::ir::{Path, Type, TypeShape};

/// What a path can mean. Under different `cfg`s, one path may mean several things.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Def {
    Module(ScopeId),
    /// A function or a constant.
    Function(FunctionId),
    Type(TypeId),
    Variant(TypeId, usize),
    /// Something in a crate that was not read, by its full path.
    External(Vec<String>),
}

/// The lookups in progress, kept so that circular imports do not recurse forever.
type Trail<'t> = Vec<(ScopeId, &'t str)>;

/// The most aliases followed in a row. They can be circular in source that does not compile.
const MOST_ALIASES: usize = 16;

impl<'a> Program<'a> {
    pub fn resolve(&self, path: &Path, place: Place) -> Vec<Def> {
        let Some((first, rest)) = path.segments.split_first() else { return Vec::new() };
        let start = match first.as_str() {
            "Self" => place.owner.map(Def::Type).into_iter().collect(),
            _ => {
                let key = (place.scope, first.clone());
                let known = self.lookups.borrow().get(&key).cloned();
                known.unwrap_or_else(|| {
                    let found = self.first_segment(first, place.scope, &mut Trail::new());
                    self.lookups.borrow_mut().insert(key, found.clone());
                    found
                })
            }
        };
        self.descend(start, rest, &mut Trail::new())
    }

    /// The functions or constants that a path names.
    pub fn functions_at(&self, path: &Path, place: Place) -> Vec<FunctionId> {
        let function = |def| if let Def::Function(id) = def { Some(id) } else { None };
        self.resolve(path, place).into_iter().filter_map(function).collect()
    }

    pub fn variant_at(&self, path: &Path, place: Place) -> Option<(TypeId, usize)> {
        self.resolve(path, place).into_iter().find_map(|def| {
            if let Def::Variant(ty, index) = def { Some((ty, index)) } else { None }
        })
    }

    /// The struct, enum or trait that a type names, through aliases.
    pub fn named_type(&self, ty: &'a Type, place: Place) -> Option<TypeId> {
        let (ty, place) = self.unalias(ty, place);
        self.declared_type(ty, place)
    }

    pub fn unalias(&self, mut ty: &'a Type, mut place: Place) -> (&'a Type, Place) {
        for _ in 0..MOST_ALIASES {
            if let Some(target) = self.associated_type(ty, place) {
                (ty, place) = target;
                continue;
            }
            // A generic alias is not followed, because its arguments, as in `Result<T>`, say more
            // than its target does.
            let Some(alias) = self
                .declared_type(ty, place)
                .map(|id| self.ty(id))
                .filter(|_| ty.arguments.is_empty())
            else {
                break;
            };
            let TypeShape::Alias(target) = &alias.ir.shape else { break };
            (ty, place) = (target, alias.place);
        }
        (ty, place)
    }

    /// Resolves `Owner::Name` to an associated type, if exactly one of the owner's impls has one of
    /// that name.
    pub fn associated_type(&self, ty: &Type, place: Place) -> Option<(&'a Type, Place)> {
        let (name, owner) = ty.segments.split_last()?;
        if !owner.last()?.starts_with(char::is_uppercase) {
            return None;
        }
        let owner = Path { segments: owner.to_vec(), ..Path::default() };
        let given = &self.ty(self.declared_type(&owner, place)?).associated;
        let mut named = given.iter().filter(|(own, ..)| own == name);
        let &(_, target, place) = named.next()?;
        named.next().is_none().then_some((target, place))
    }

    fn declared_type(&self, ty: &Type, place: Place) -> Option<TypeId> {
        self.resolve(ty, place)
            .into_iter()
            .find_map(|def| if let Def::Type(id) = def { Some(id) } else { None })
    }

    /// The type's own members of that name or, if it has none, the default methods from its traits.
    pub fn members(&self, owner: TypeId, name: &str) -> Vec<FunctionId> {
        let of = |owner| {
            self.members_named(name)
                .iter()
                .copied()
                .filter(move |&id| self.function(id).owner == Some(owner))
        };
        let own: Vec<_> = of(owner).collect();
        if own.is_empty() {
            self.ty(owner).traits.iter().filter_map(|&(_, id)| id).flat_map(of).collect()
        } else {
            own
        }
    }

    pub fn members_named(&self, name: &str) -> &[FunctionId] {
        self.members.get(name).map_or(&[], Vec::as_slice)
    }

    fn first_segment<'t>(
        &'t self,
        name: &'t str,
        mut scope: ScopeId,
        trail: &mut Trail<'t>,
    ) -> Vec<Def> {
        let krate = self.scopes[scope.0].krate;
        match name {
            "crate" => return vec![Def::Module(self.roots[krate])],
            "self" => return vec![Def::Module(self.module_around(scope))],
            "super" => return self.parent_module(scope),
            _ => {}
        }
        let library =
            self.externs[krate].get(name).map(|&library| Def::Module(self.roots[library]));
        loop {
            let found = self.in_scope(name, scope, trail);
            match self.scopes[scope.0].parent.filter(|_| self.scopes[scope.0].is_block) {
                _ if !found.is_empty() => return found.into_iter().chain(library).collect(),
                Some(parent) => scope = parent,
                None => {
                    return vec![library.unwrap_or_else(|| Def::External(vec![name.to_owned()]))];
                }
            }
        }
    }

    fn descend<'t>(
        &'t self,
        mut defs: Vec<Def>,
        segments: &'t [String],
        trail: &mut Trail<'t>,
    ) -> Vec<Def> {
        for name in segments {
            defs = defs.iter().flat_map(|def| self.inside(def, name, trail)).collect();
            defs.dedup();
        }
        defs
    }

    fn inside<'t>(&'t self, def: &Def, name: &'t str, trail: &mut Trail<'t>) -> Vec<Def> {
        match *def {
            Def::Module(scope) if name == "super" => self.parent_module(scope),
            Def::Module(scope) => self.in_scope(name, scope, trail),
            Def::Type(id) => {
                let info = self.ty(id);
                let id = match &info.ir.shape {
                    TypeShape::Alias(target) if trail.is_empty() && target.segments.len() == 1 => {
                        self.named_type(target, info.place).unwrap_or(id)
                    }
                    _ => id,
                };
                match self.ty(id).variants().iter().position(|variant| variant.name == name) {
                    Some(index) => vec![Def::Variant(id, index)],
                    None => self.members(id, name).into_iter().map(Def::Function).collect(),
                }
            }
            Def::External(ref path) => vec![Def::External([path, &[name.to_owned()][..]].concat())],
            Def::Function(_) | Def::Variant(..) => Vec::new(),
        }
    }

    /// What `name` means among the items and imports of one scope.
    fn in_scope<'t>(&'t self, name: &'t str, id: ScopeId, trail: &mut Trail<'t>) -> Vec<Def> {
        let scope = &self.scopes[id.0];
        let mut found = scope.declared.get(name).cloned().unwrap_or_default();
        if trail.contains(&(id, name)) {
            return found;
        }
        let depth = trail.len();
        trail.push((id, name));
        for path in scope.imports.get(name).into_iter().flatten() {
            found.extend(self.imported(path, id, trail));
        }
        if found.is_empty() {
            for source in self.glob_sources(id) {
                // A glob from a crate that is not read could supply any name, so it is assumed to
                // supply none.
                found.extend(
                    self.inside(&source, name, trail)
                        .into_iter()
                        .filter(|_| !matches!(source, Def::External(_))),
                );
            }
        }
        // A failed lookup stays on the trail. Otherwise modules that glob-import each other would
        // be searched along every possible route.
        if !found.is_empty() {
            trail.truncate(depth);
        }
        found.dedup();
        found
    }

    /// The modules and enums that a scope imports everything from.
    fn glob_sources(&self, id: ScopeId) -> Vec<Def> {
        let key = (id, "*".to_owned());
        if let Some(known) = self.lookups.borrow().get(&key) {
            return known.clone();
        }
        self.lookups.borrow_mut().insert(key.clone(), Vec::new());
        // The entry grows one glob at a time, since each glob's path may rely on those before it.
        for path in &self.scopes[id.0].globs {
            let sources = self.imported(path, id, &mut Trail::new());
            self.lookups.borrow_mut().entry(key.clone()).or_default().extend(sources);
        }
        self.glob_sources(id)
    }

    fn imported<'t>(
        &'t self,
        path: &'t [String],
        scope: ScopeId,
        trail: &mut Trail<'t>,
    ) -> Vec<Def> {
        let Some((first, rest)) = path.split_first() else { return Vec::new() };
        let start = self.first_segment(first, scope, trail);
        self.descend(start, rest, trail)
    }

    fn module_around(&self, scope: ScopeId) -> ScopeId {
        let about = &self.scopes[scope.0];
        about.parent.filter(|_| about.is_block).map_or(scope, |parent| self.module_around(parent))
    }

    fn parent_module(&self, scope: ScopeId) -> Vec<Def> {
        let parent = self.scopes[self.module_around(scope).0].parent;
        parent.map(|parent| Def::Module(self.module_around(parent))).into_iter().collect()
    }
}
