//! Finds the methods of a tool that may get its arguments, and ranks them by how likely each is to
//! run it.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::Family;
use super::naming::Named;
use crate::frontends::{Finder, Intake, Name};
use crate::guess;
use crate::guess::rivals::Gives;
use crate::ir::{Kind, LocalId};
use crate::resolve::{FunctionId, TypeId, holds_json};

/// The parameters that are described for a tool, if any are known.
type Keys<'k> = Option<&'k HashSet<String>>;

/// The signs that a method runs a tool, the strongest first.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct Signs {
    is_annotated: bool,
    takes_json: bool,
    gives_more_than_a_flag: bool,
    gives_a_result_with_effects: bool,
    keys: usize,
    gives_something: bool,
    by_name: usize,
}

impl<'a> Finder<'_, 'a> {
    /// For each block, the methods that may get the arguments, with the likeliest runner first.
    pub(super) fn runners_of(
        &self,
        family: &Family<'_, 'a>,
        names: &[Option<Named<'a>>],
    ) -> Vec<Vec<FunctionId>> {
        let keys_of = |named: &Option<Named>| {
            self.hints.params.get(&Name::Text(named.as_ref()?.name.clone()))
        };
        let keys: Vec<Keys> = names.iter().map(keys_of).collect();
        let is_naming = |&(block, id): &(usize, FunctionId)| {
            names[block].as_ref().is_some_and(|own| own.member == id)
        };
        let members = family.indexed_members().filter(|member| !is_naming(member));
        let mut groups: Vec<_> = self.by_member_name(members).into_values().collect();
        // The method of a tool without parameters shows no sign of arguments, so evidence from one
        // impl counts for all.
        let gets_them = |group: &Vec<_>| {
            group.iter().any(|&(block, id): &(usize, _)| self.may_get_arguments(id, keys[block]))
        };
        if groups.iter().any(gets_them) {
            groups.retain(gets_them);
        } else {
            let has_no_parameters = keys.iter().all(|keys| keys.is_some_and(HashSet::is_empty));
            groups.retain(|group| has_no_parameters && self.takes_text(group[0].1));
        }
        groups.sort_by_cached_key(|group| {
            let signs: Vec<_> =
                group.iter().map(|&(block, id)| self.signs(id, keys[block])).collect();
            let keys = signs.iter().map(|own| own.keys).sum();
            Reverse(Signs { keys, ..signs.into_iter().max().unwrap_or_default() })
        });
        let mut runners = vec![Vec::new(); family.blocks.len()];
        groups.into_iter().flatten().for_each(|(block, id)| runners[block].push(id));
        for ((own, block), keys) in runners.iter_mut().zip(&family.blocks).zip(keys) {
            // A default method counts only if it reads the arguments. Otherwise it just passes them
            // to the block's own methods.
            let provided = self.provided_members(block).into_iter();
            own.extend(provided.filter(|&id| self.footprint(id).opens_an_input));
            self.drop_unrelated_methods(own, keys);
        }
        runners
    }

    /// Like `runners_of`, for the type of a value in a table.
    pub(in crate::frontends) fn runners_of_type(&self, ty: TypeId) -> Vec<FunctionId> {
        let (mut runners, mut others) = (Vec::new(), Vec::new());
        for block in self.impls().for_type(ty) {
            for &id in block.members.iter().filter(|&&id| self.program.function(id).ir.has_receiver)
            {
                if self.is_annotated(id)
                    || block.implements.is_some() && self.may_get_arguments(id, None)
                {
                    runners.push(id);
                } else if self.trait_of(block).is_some() && self.plain_inputs(id) > 0 {
                    others.push(id);
                }
            }
        }
        let mut runners = if runners.is_empty() { others } else { runners };
        runners.sort_by_cached_key(|&id| Reverse(self.signs(id, None)));
        self.drop_unrelated_methods(&mut runners, None);
        runners
    }

    pub(super) fn may_get_arguments(&self, method: FunctionId, keys: Keys) -> bool {
        let ir = self.program.function(method).ir;
        let holds_them = |index| {
            self.input_type(method, index)
                .is_some_and(|(ty, place)| holds_json(self.program, ty, place))
        };
        let uses_self = || ir.body.any(|expr| matches!(expr.kind, Kind::Local(LocalId(0))));
        self.is_annotated(method)
            || (usize::from(ir.has_receiver)..ir.inputs.len()).any(holds_them)
            || matches!(self.intake(method), Intake::Decoded { input } if input > 0 || !ir.has_receiver || uses_self())
            || self.plain_inputs(method) > 0
                && !self.hints.definers.contains(&method)
                && (self.footprint(method).opens_an_input || self.keys_spelled(method, keys) > 0)
    }

    /// Drops the methods that may be given other JSON, such as one that formats the result.
    fn drop_unrelated_methods(&self, methods: &mut Vec<FunctionId>, keys: Keys) {
        let Some(&runner) = methods.first() else { return };
        let output = |id| self.program.function(id).ir.output.as_ref().map(|ty| &ty.segments);
        methods.retain(|&id| {
            let looked_up = &self.footprint(id).looked_up;
            output(id) == output(runner)
                || self.is_annotated(id)
                || self.keys_spelled(id, keys) > 0
                || self.keys_spelled_by(runner, looked_up) > 0
                || looked_up.is_empty() && self.has_effects(id)
        });
    }

    fn signs(&self, method: FunctionId, keys: Keys) -> Signs {
        let ir = self.program.function(method).ir;
        let gives_something = self.gives(method) != Gives::Nothing;
        Signs {
            is_annotated: self.is_annotated(method),
            takes_json: (0..ir.inputs.len()).any(|index| self.is_json_input(method, index))
                || self.intake(method) != Intake::Inferred,
            gives_more_than_a_flag: !self.only_inspects(method),
            gives_a_result_with_effects: gives_something && self.has_effects(method),
            keys: self.keys_spelled(method, keys),
            gives_something,
            by_name: guess::members::runs(&ir.name),
        }
    }

    fn keys_spelled(&self, method: FunctionId, keys: Keys) -> usize {
        keys.map_or(0, |keys| self.keys_spelled_by(method, keys))
    }

    fn takes_text(&self, method: FunctionId) -> bool {
        let inputs = &self.program.function(method).ir.inputs;
        !self.hints.definers.contains(&method)
            && inputs.iter().any(|own| matches!(own.ty.last(), "str" | "String"))
    }

    fn is_annotated(&self, method: FunctionId) -> bool {
        !self.program.function(method).ir.annotations.is_empty()
    }
}
