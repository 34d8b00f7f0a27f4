//! A site, summed up for the search for dispatchers.

use std::collections::HashSet;
use std::rc::Rc;

use super::body::works;
use super::evidence::is_catch_all;
use super::survey::{Form, Site};
use super::{Branch, Finder, Key, Name, Root, rejects};
use crate::ir::{Expr, Kind};
use crate::resolve::{FunctionId, holds_json, is_json};
use crate::shape::{Shapes, Tagging};
use crate::source::FileId;

/// What the branches of one site do.
pub(super) struct Candidate<'a> {
    pub function: FunctionId,
    pub file: FileId,
    pub site: Rc<Site<'a>>,
    pub names: Vec<Name>,
    pub callees: Vec<FunctionId>,
    /// The branches that do any work; those of them that use JSON arguments; those that call a
    /// function of the program which no other branch calls.
    pub working: usize,
    pub with_arguments: usize,
    pub with_own_handler: usize,
}

impl Candidate<'_> {
    pub fn has_handlers(&self) -> bool {
        self.with_own_handler * 2 > self.working
    }
}

impl<'a> Finder<'_, 'a> {
    pub(super) fn candidate(&self, function: FunctionId, site: &Rc<Site<'a>>) -> Candidate<'a> {
        let working: Vec<_> = site
            .branches
            .iter()
            .filter(|branch| {
                !is_catch_all(branch)
                    && (site.form == Form::Table || works(branch.body))
                    && !(site.form == Form::If && rejects(branch.body))
            })
            .collect();
        let names: Vec<_> = working
            .iter()
            .flat_map(|branch| self.names(site, branch))
            .map(|naming| naming.label.name)
            .filter(Name::is_exact)
            .collect();
        let mut calls: Vec<_> = working
            .iter()
            .filter(|_| !names.is_empty())
            .map(|branch| self.calls(site, branch))
            .collect();
        let mut seen = HashSet::new();
        calls.retain(|callees| callees.iter().filter(|callee| seen.insert(**callee)).count() > 0);
        let with_arguments = working
            .iter()
            .filter(|branch| !names.is_empty() && self.uses_arguments(site, branch))
            .count();
        Candidate {
            function,
            file: self.program.function(function).ir.at.file,
            site: Rc::clone(site),
            names,
            callees: Vec::from_iter(seen),
            working: working.len(),
            with_arguments,
            with_own_handler: calls.len(),
        }
    }

    pub(super) fn uses_arguments(&self, site: &Site<'a>, branch: &Branch<'a>) -> bool {
        let (program, function) = (self.program, branch.function);
        let is_arguments = |expr: &'a Expr| {
            let (Kind::Local(local), Some((key, _))) =
                (&expr.kind, Key::of(program, expr, function).or(Some((Key::OTHER, None))))
            else {
                return false;
            };
            let ty = match key.root {
                Root::Input(index) => Some(&program.function(function).ir.inputs[index].ty),
                _ => program.origin(function, *local).ty,
            };
            let name = &program.function(function).ir.locals[local.0];
            let is_named_so = matches!(name.as_str(), "args" | "arguments" | "params" | "input")
                && key.root != Root::Other
                && !ty.is_some_and(|ty| matches!(ty.last(), "[]" | "Vec"));
            let is_typed_so = ty.is_some_and(|ty| {
                is_json(program, ty, program.place(function, ty.at))
                    || name != "self" && holds_json(program, ty, program.place(function, ty.at))
            });
            let is_a_reply = matches!(key.root, Root::Input(index)
                if matches!(program.function(function).ir.inputs[index].ty.last(), "Result"))
                || matches!(name.as_str(), "result" | "output" | "response" | "reply");
            key != site.key
                && !is_a_reply
                && (is_typed_so
                    || is_named_so
                        && ty.is_none_or(|ty| {
                            program.named_type(ty, program.place(function, ty.at)).is_none()
                        }))
        };
        let closure = |expr: &Expr| {
            if let Kind::Local(local) = expr.kind {
                program
                    .origin(function, local)
                    .value
                    .filter(|value| matches!(value.kind, Kind::Closure { .. }))
            } else {
                None
            }
        };
        let has_payload = |&(ty, index): &(crate::resolve::TypeId, usize)| {
            !program.ty(ty).variants()[index].fields.is_empty()
                && (matches!(
                    Shapes::new(program).tagging(ty),
                    Tagging::Internal(_) | Tagging::Adjacent(..)
                ) || self.parser_takes_json(ty))
        };
        site.form == Form::Table
            || branch.variants.iter().any(has_payload)
            || branch.body.any(|expr| {
                is_arguments(expr) || closure(expr).is_some_and(|closure| closure.any(is_arguments))
            })
    }

    fn parser_takes_json(&self, ty: crate::resolve::TypeId) -> bool {
        self.parser(ty).is_some_and(|parser| {
            parser
                .branches
                .iter()
                .any(|branch| branch.variants.is_empty() && self.uses_arguments(parser, branch))
        })
    }
}
