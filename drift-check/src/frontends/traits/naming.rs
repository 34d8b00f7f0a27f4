//! Finds the member of a trait that gives a tool's name, as a constant string or within a whole
//! definition.

use std::collections::HashSet;

use super::Family;
use crate::frontends::{Finder, Name};
use crate::guess;
use crate::guess::rivals::Gives;
use crate::ir::Expr;
use crate::lists::Tool;
use crate::resolve::FunctionId;

#[derive(Clone)]
pub struct Named<'a> {
    pub name: String,
    pub member: FunctionId,
    /// The expression in the member that spells the name, or else the member's result.
    pub spelling: &'a Expr,
}

impl<'a> Finder<'_, 'a> {
    /// The name of each block's tool.
    pub(super) fn names_of(&self, family: &Family<'_, 'a>) -> Vec<Option<Named<'a>>> {
        let mut names = self.constant_names(family);
        let is_described =
            |named: &Named| self.hints.names.contains(&Name::Text(named.name.clone()));
        // If no constant is a described name, the constants may be categories, so a name from a
        // definition is preferred.
        let are_names = names.iter().flatten().any(is_described);
        if family.members().any(|member| {
            self.may_get_arguments(member, None) || self.hints.definers.contains(&member)
        }) {
            for (named, block) in names.iter_mut().zip(&family.blocks) {
                if named.is_none() || !are_names {
                    let defined =
                        block.members.iter().find_map(|&member| self.defined_name(member));
                    *named = defined.or(named.take());
                }
            }
        }
        names
    }

    /// The name in each block, from the member whose constant strings look most like tool names.
    pub(super) fn constant_names(&self, family: &Family<'_, 'a>) -> Vec<Option<Named<'a>>> {
        let members =
            family.indexed_members().filter(|&(_, member)| self.plain_inputs(member) == 0);
        let texts = |members: Vec<(usize, FunctionId)>| -> Vec<_> {
            members
                .into_iter()
                .filter_map(|(block, id)| Some((block, self.constant_name(id)?)))
                .collect()
        };
        let groups = self.by_member_name(members).into_iter().map(|(name, own)| (name, texts(own)));
        let best = groups.max_by_key(|(member, texts)| {
            let distinct: HashSet<_> =
                texts.iter().map(|(_, own)| Name::Text(own.name.clone())).collect();
            let described = distinct.intersection(&self.hints.names).count();
            (described, distinct.len(), guess::members::names(member))
        });
        let mut names = vec![None; family.blocks.len()];
        let texts = best.map_or(Vec::new(), |(_, texts)| texts);
        let distinct: HashSet<_> = texts.iter().map(|(_, own)| &own.name).collect();
        if guess::is_half_or_more(distinct.len(), texts.len()) {
            texts.into_iter().rev().for_each(|(block, named)| names[block] = Some(named));
        }
        names
    }

    fn constant_name(&self, member: FunctionId) -> Option<Named<'a>> {
        let ir = self.program.function(member).ir;
        let gives_text = self.gives(member) == Gives::Text;
        let computed = || gives_text.then(|| self.result_of(member))?.text().map(str::to_owned);
        let spelling = ir.body.tail();
        let name = self.program.text(spelling, member).or_else(computed);
        let name = name.filter(|text| guess::members::may_be_a_tool_name(text))?;
        Some(Named { name, member, spelling })
    }

    pub(super) fn defined_name(&self, member: FunctionId) -> Option<Named<'a>> {
        let ir = self.program.function(member).ir;
        // One input is allowed, since rig's `definition` is given the prompt.
        let may_define = self.plain_inputs(member) <= 1
            && ir.output.as_ref().is_some_and(|ty| !matches!(ty.last(), "bool" | "str" | "String"))
            && !self.may_get_arguments(member, None);
        let name = may_define.then(|| Tool::from_json(&self.result_of(member)))??.name;
        let mut spelling = None;
        ir.body.walk(&mut |expr| {
            if spelling.is_none() && self.program.text(expr, member).as_ref() == Some(&name) {
                spelling = Some(expr);
            }
        });
        Some(Named { name, member, spelling: spelling.unwrap_or(ir.body.tail()) })
    }
}
