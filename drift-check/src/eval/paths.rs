//! Resolves paths for the interpreter, with the type arguments of the current call filled in.

use std::rc::Rc;

use super::Evaluator;
use super::collection::{Record, Tag};
use super::state::Written;
use super::summaries::Invocation;
use super::value::{ByAddress, Value};
use crate::ir::{self, Path, Type, TypeShape};
use crate::resolve::{Def, FunctionId, Place, TypeId};

#[derive(Clone)]
pub enum Target {
    /// One function, or one for each `cfg`.
    Functions(Rc<[FunctionId]>),
    Constant(FunctionId),
    /// A struct or a variant.
    Constructor(Tag),
    /// A function that a derive gives one of the program's types.
    Derived(TypeId, Rc<str>),
    Foreign {
        owner: Rc<str>,
        name: Rc<str>,
    },
}

impl Target {
    pub fn tag(&self) -> Tag {
        if let Target::Constructor(tag) = self { *tag } else { Tag::Foreign }
    }
}

impl<'a> Evaluator<'_, 'a> {
    pub(super) fn path(&mut self, path: &'a Path) -> Value<'a> {
        let within = self.function();
        match self.resolve(path, within) {
            Target::Constant(function) if self.can_enter(function) => {
                let invocation = Invocation {
                    function,
                    arguments: Vec::new(),
                    types: Rc::default(),
                    detours: 0,
                };
                self.invoke(invocation, path.at)
            }
            Target::Constant(_) => Value::Unknown,
            Target::Constructor(tag) if self.fields_of(tag).is_empty() => Record::new(tag).into(),
            Target::Foreign { name, .. } if &*name == "None" => Value::Absent,
            Target::Foreign { name, .. } if &*name == "Null" => Value::Null,
            _ => Value::Function(ByAddress(path), within),
        }
    }

    pub(super) fn resolve(&mut self, path: &'a Path, within: FunctionId) -> Target {
        if let Some(target) = self.member_of_type_argument(path, within) {
            return target;
        } else if let Some(known) = self.targets.get(&ByAddress(path)) {
            return known.clone();
        }
        let target = self.look_up(path, self.program.place(within, path.at));
        self.targets.insert(ByAddress(path), target.clone());
        target
    }

    fn look_up(&self, path: &'a Path, place: Place) -> Target {
        let defs = self.program.resolve(path, place);
        let function = |def: &Def| if let Def::Function(id) = def { Some(*id) } else { None };
        if let Some(target) = self.functions(defs.iter().filter_map(function).collect()) {
            return target;
        }
        let foreign =
            |path: &Path| Target::Foreign { owner: path.owner().into(), name: path.last().into() };
        let found = defs.into_iter().find_map(|def| match def {
            Def::Type(_) => {
                self.program.named_type(path, place).map(|ty| Target::Constructor(Tag::Struct(ty)))
            }
            Def::Variant(ty, index) => Some(Target::Constructor(Tag::Variant(ty, index))),
            Def::External(segments) => Some(foreign(&Path { segments, ..Path::default() })),
            Def::Function(_) | Def::Module(_) => None,
        });
        found.unwrap_or_else(|| {
            let owner = Path {
                segments: path.segments[..path.segments.len().saturating_sub(1)].to_vec(),
                ..Path::default()
            };
            match self.program.resolve(&owner, place)[..] {
                [Def::Type(ty), ..]
                    if !matches!(self.program.ty(ty).ir.shape, TypeShape::Alias(_)) =>
                {
                    Target::Derived(ty, path.last().into())
                }
                _ => foreign(path),
            }
        })
    }

    fn functions(&self, functions: Vec<FunctionId>) -> Option<Target> {
        let &first = functions.first()?;
        Some(if self.program.function(first).is_constant {
            Target::Constant(first)
        } else {
            Target::Functions(functions.into())
        })
    }

    /// Resolves `T::NAME`, if the current call has given the type parameter `T`.
    fn member_of_type_argument(&self, path: &'a Path, within: FunctionId) -> Option<Target> {
        let [parameter, name] = &path.segments[..] else { return None };
        let (ty, place) = self.type_argument(parameter).filter(|_| within == self.function())?;
        let ty = self.program.named_type(ty.0, place)?;
        Some(
            self.functions(self.program.members(ty, name))
                .unwrap_or(Target::Derived(ty, name.as_str().into())),
        )
    }

    fn type_argument(&self, parameter: &str) -> Option<Written<'a>> {
        let scope = self.scope();
        let index = self
            .program
            .function(scope.function)
            .ir
            .generics
            .iter()
            .position(|name| name == parameter)?;
        scope.types.get(index).copied()
    }

    /// Replaces a type parameter with the type that the current call gives for it. Any other type
    /// is returned as it is.
    pub(super) fn substituted(&self, ty: &'a Type, place: Place) -> Written<'a> {
        let given =
            if let [parameter] = &ty.segments[..] { self.type_argument(parameter) } else { None };
        given.unwrap_or((ByAddress(ty), place))
    }

    pub(super) fn fields_of(&self, tag: Tag) -> &'a [ir::Field] {
        match tag {
            Tag::Variant(ty, index) => &self.program.ty(ty).variants()[index].fields,
            Tag::Struct(ty) => self.program.ty(ty).fields(),
            Tag::Map | Tag::Foreign => &[],
        }
    }

    pub(super) fn field_type(&self, tag: Tag, name: &str) -> Option<(&'a Type, Place)> {
        let (Tag::Struct(ty) | Tag::Variant(ty, _)) = tag else { return None };
        let field = self.fields_of(tag).iter().find(|field| field.name == name)?;
        Some((&field.ty, self.program.ty(ty).place))
    }
}
