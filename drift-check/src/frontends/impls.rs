//! An index of a program's `impl` blocks, which `resolve` flattens into functions.

use std::collections::HashMap;

use super::Finder;
use crate::ir::{self, Attribute, Item, ItemKind, Type};
use crate::resolve::{FunctionId, Place, Program, TypeId};

pub struct Impl<'a> {
    pub implements: Option<&'a ir::Path>,
    pub attributes: &'a [Attribute],
    pub associated_types: &'a [(String, Type)],
    /// The block's functions and constants. There is at least one.
    pub members: Vec<FunctionId>,
}

#[derive(Default)]
pub struct Impls<'a> {
    pub all: Vec<Impl<'a>>,
    of_member: HashMap<FunctionId, usize>,
    of_type: HashMap<TypeId, Vec<usize>>,
    /// The default methods of each trait that the program defines.
    provided: HashMap<TypeId, Vec<FunctionId>>,
}

impl<'a> Impls<'a> {
    fn of(program: &Program<'a>) -> Impls<'a> {
        let ids = program.functions().map(|(id, function)| (std::ptr::from_ref(function.ir), id));
        let (ids, mut impls) = (ids.collect(), Impls::default());
        program.crates.iter().for_each(|krate| impls.add(&krate.items, &ids));
        for (index, block) in impls.all.iter().enumerate() {
            impls.of_member.extend(block.members.iter().map(|&member| (member, index)));
            if let Some(owner) = program.function(block.members[0]).owner {
                impls.of_type.entry(owner).or_default().push(index);
            }
        }
        for (id, function) in program.functions() {
            let is_a_trait =
                |ty: &TypeId| matches!(program.ty(*ty).ir.shape, ir::TypeShape::Trait(_));
            if let Some(owner) = function.owner.filter(is_a_trait) {
                impls.provided.entry(owner).or_default().push(id);
            }
        }
        impls
    }

    fn add(&mut self, items: &'a [Item], ids: &HashMap<*const ir::Function, FunctionId>) {
        for item in items {
            match &item.kind {
                ItemKind::Module(module) => self.add(&module.items, ids),
                ItemKind::Function(function) | ItemKind::Constant(function) => {
                    function.blocks.iter().for_each(|(_, inner)| self.add(inner, ids));
                }
                ItemKind::Impl { implements, attributes, types, items, .. } => {
                    let member = |item: &Item| match &item.kind {
                        ItemKind::Function(own) | ItemKind::Constant(own) => {
                            ids.get(&std::ptr::from_ref(&**own)).copied()
                        }
                        _ => None,
                    };
                    let members: Vec<_> = items.iter().filter_map(member).collect();
                    if !members.is_empty() {
                        self.all.push(Impl {
                            implements: implements.as_ref(),
                            attributes,
                            associated_types: types,
                            members,
                        });
                    }
                    self.add(items, ids);
                }
                _ => {}
            }
        }
    }

    pub fn around(&self, member: FunctionId) -> Option<&Impl<'a>> {
        self.of_member.get(&member).map(|&index| &self.all[index])
    }

    pub fn for_type(&self, ty: TypeId) -> impl Iterator<Item = &Impl<'a>> {
        self.of_type.get(&ty).into_iter().flatten().map(|&index| &self.all[index])
    }
}

impl<'a> Finder<'_, 'a> {
    pub(super) fn impls(&self) -> &Impls<'a> {
        self.impls.get_or_init(|| Impls::of(self.program))
    }

    /// The trait that the block implements, if the program defines it.
    pub(super) fn trait_of(&self, block: &Impl<'a>) -> Option<TypeId> {
        let path = block.implements?;
        self.program.named_type(path, self.program.place(block.members[0], path.at))
    }

    /// The trait's default methods that the block does not override.
    pub(super) fn provided_members(&self, block: &Impl<'a>) -> Vec<FunctionId> {
        let provided = self.trait_of(block).and_then(|id| self.impls().provided.get(&id));
        let is_overridden =
            |id| block.members.iter().any(|&own| self.name_of(own) == self.name_of(id));
        provided.into_iter().flatten().copied().filter(|&id| !is_overridden(id)).collect()
    }

    /// The type of an input, with an associated type such as `Self::Input` replaced by the impl's
    /// definition of it.
    pub(super) fn input_type(
        &self,
        function: FunctionId,
        index: usize,
    ) -> Option<(&'a Type, Place)> {
        let mut ty = &self.program.function(function).ir.inputs.get(index)?.ty;
        if ty.owner() == "Self" {
            let associated = self.impls().around(function)?.associated_types;
            ty = &associated.iter().find(|(name, _)| name == ty.last())?.1;
        }
        Some((ty, self.program.place(function, ty.at)))
    }
}
