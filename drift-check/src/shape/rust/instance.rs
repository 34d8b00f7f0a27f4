//! Instances of types: a type with its name resolved and its generic parameters filled in.

use std::collections::HashMap;

use super::Shapes;
use crate::ir::Type;
use crate::models::types::ForeignType;
use crate::resolve::{Def, Place, TypeId};

/// The most instances of one generic type. `struct A<T>(B<Vec<T>>)` and its like can make new ones
/// forever, so past this the arguments are unknown.
const MOST_INSTANCES: usize = 512;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct InstanceId(usize);

/// A type without its arguments.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Head {
    Ours(TypeId),
    Foreign(ForeignType),
    Unknown,
}

#[derive(Default)]
pub struct Instances {
    all: Vec<(Head, Vec<InstanceId>)>,
    ids: HashMap<(Head, Vec<InstanceId>), InstanceId>,
    counts: HashMap<TypeId, usize>,
}

impl Instances {
    pub fn get(&self, id: InstanceId) -> (Head, Vec<InstanceId>) {
        self.all[id.0].clone()
    }

    pub fn intern(&mut self, head: Head, arguments: Vec<InstanceId>) -> InstanceId {
        let key = (head, arguments);
        if let Some(&id) = self.ids.get(&key) {
            return id;
        }
        if let Head::Ours(ty) = head {
            let count = self.counts.entry(ty).or_default();
            *count += 1;
            if *count > MOST_INSTANCES && !key.1.is_empty() {
                return self.intern(head, Vec::new());
            }
        }
        let id = InstanceId(self.all.len());
        self.all.push(key.clone());
        self.ids.insert(key, id);
        id
    }
}

/// Where a type is written, and what the generic parameters stand for there.
pub struct Scope<'a> {
    pub place: Place,
    parameters: Vec<(&'a str, InstanceId)>,
    /// Whether this is the scope of a parameter's default, as in `<T = Vec<U>>`. No further default
    /// is filled in there, since defaults can be circular in source that does not compile.
    is_a_default: bool,
}

impl Scope<'_> {
    pub fn at(place: Place) -> Self {
        Scope { place, parameters: Vec::new(), is_a_default: false }
    }
}

impl<'a> Shapes<'_, 'a> {
    /// The scope inside a type's definition. A parameter without an argument is unknown.
    pub(super) fn scope(&self, id: TypeId, arguments: &[InstanceId]) -> Scope<'a> {
        let info = self.program.ty(id);
        let unknown = self.unknown();
        let arguments = arguments.iter().copied().chain(std::iter::repeat(unknown));
        let names = info.ir.generics.iter().map(|generic| generic.name.as_str());
        Scope { place: info.place, parameters: names.zip(arguments).collect(), is_a_default: false }
    }

    pub(super) fn instance(&self, ty: &Type, scope: &Scope) -> InstanceId {
        let first = ty.segments.first().map(String::as_str);
        if let Some(&(_, argument)) = scope.parameters.iter().find(|(name, _)| first == Some(name))
        {
            // A path such as `T::Output` depends on an impl, so it is unknown.
            return if ty.segments.len() == 1 { argument } else { self.unknown() };
        }
        let head = self.head(ty, scope.place);
        let mut arguments: Vec<_> =
            ty.arguments.iter().map(|argument| self.instance(argument, scope)).collect();
        match head {
            Head::Ours(_) if ty.segments == ["Self"] => {
                arguments = scope.parameters.iter().map(|&(_, argument)| argument).collect()
            }
            // More arguments than type parameters means that some are constants, and we cannot tell
            // which.
            Head::Ours(id) if arguments.len() > self.program.ty(id).ir.generics.len() => {
                arguments.clear()
            }
            Head::Ours(id) if !scope.is_a_default => self.add_defaults(id, &mut arguments),
            Head::Ours(_) | Head::Foreign(_) => {}
            Head::Unknown => arguments.clear(),
        }
        self.instances.borrow_mut().intern(head, arguments)
    }

    fn add_defaults(&self, id: TypeId, arguments: &mut Vec<InstanceId>) {
        let missing = &self.program.ty(id).ir.generics[arguments.len()..];
        for default in missing.iter().map_while(|generic| generic.default.as_ref()) {
            let scope = Scope { is_a_default: true, ..self.scope(id, arguments) };
            arguments.push(self.instance(default, &scope));
        }
    }

    /// Resolves a type's name. The head is unknown if the name means different types in different
    /// builds.
    fn head(&self, ty: &Type, place: Place) -> Head {
        let associated = self.program.associated_type(ty, place);
        let (ty, place) =
            associated.filter(|(target, _)| target.arguments.is_empty()).unwrap_or((ty, place));
        let head = |def| match def {
            Def::Type(id) => Some(Head::Ours(id)),
            Def::External(path) => {
                Some(ForeignType::at(&path).map_or(Head::Unknown, Head::Foreign))
            }
            Def::Module(_) | Def::Function(_) | Def::Variant(..) => None,
        };
        let mut heads = self.program.resolve(ty, place).into_iter().filter_map(head);
        let first = heads.next().unwrap_or(Head::Unknown);
        if heads.all(|other| other == first) { first } else { Head::Unknown }
    }

    fn unknown(&self) -> InstanceId {
        self.instances.borrow_mut().intern(Head::Unknown, Vec::new())
    }
}
