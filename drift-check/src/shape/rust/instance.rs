//! Types with their names resolved and their generic parameters filled in.

use std::collections::HashMap;

use super::Shapes;
use crate::ir::Type;
use crate::models::types::ForeignType;
use crate::resolve::{Def, Place, TypeId};

/// Generic types can make ever new arguments for each other. Past this, a type's are unknown.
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
}

impl Scope<'_> {
    pub fn at(place: Place) -> Self {
        Scope { place, parameters: Vec::new() }
    }
}

impl<'a> Shapes<'_, 'a> {
    /// The inside of a type's definition. A parameter without an argument is unknown.
    pub(super) fn scope(&self, id: TypeId, arguments: &[InstanceId]) -> Scope<'a> {
        let info = self.program.ty(id);
        let unknown = self.unknown();
        let arguments = arguments.iter().copied().chain(std::iter::repeat(unknown));
        let names = info.ir.generics.iter().map(|generic| generic.name.as_str());
        Scope { place: info.place, parameters: names.zip(arguments).collect() }
    }

    pub(super) fn instance(&self, ty: &Type, scope: &Scope) -> InstanceId {
        let first = ty.segments.first().map(String::as_str);
        if let Some(&(_, argument)) = scope.parameters.iter().find(|(name, _)| first == Some(name))
        {
            // What `T::Output` is depends on an impl.
            return if ty.segments.len() == 1 { argument } else { self.unknown() };
        }
        let head = self.head(ty, scope.place);
        let mut arguments: Vec<_> =
            ty.arguments.iter().map(|argument| self.instance(argument, scope)).collect();
        match head {
            Head::Ours(_) if ty.segments == ["Self"] => {
                arguments = scope.parameters.iter().map(|&(_, argument)| argument).collect()
            }
            Head::Ours(id) => self.fit_arguments(id, &mut arguments),
            Head::Foreign(_) => {}
            Head::Unknown => arguments.clear(),
        }
        self.instances.borrow_mut().intern(head, arguments)
    }

    /// Fills in defaults. Constants among the arguments leave it unclear which is which.
    fn fit_arguments(&self, id: TypeId, arguments: &mut Vec<InstanceId>) {
        let generics = &self.program.ty(id).ir.generics;
        if arguments.len() > generics.len() {
            return arguments.clear();
        } else if self.depth.get() >= super::DEEPEST {
            return;
        }
        // A default may name its own type, in source that does not compile.
        let depth = self.depth.replace(super::DEEPEST);
        for default in generics[arguments.len()..].iter().map_while(|each| each.default.as_ref()) {
            arguments.push(self.instance(default, &self.scope(id, arguments)));
        }
        self.depth.set(depth);
    }

    /// Unknown also if the name means different types in different builds.
    fn head(&self, ty: &Type, place: Place) -> Head {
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
