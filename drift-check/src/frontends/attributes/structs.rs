//! Structs that rust-mcp-sdk's `#[mcp_tool]` makes tools of. The struct is the arguments.
//!
//! `tool_box!` makes an enum with a variant for each such struct, under the struct's name. The
//! user matches on it, and each arm usually hands the struct to one function.

use std::collections::HashMap;

use super::{Generated, Keys, find};
use crate::frontends::{Finder, Intake};
use crate::guess::Guess;
use crate::ir::{Expr, Kind, Pat};
use crate::resolve::{FunctionId, TypeId};
use crate::shape::Side;

impl<'a> Finder<'_, 'a> {
    pub(super) fn of_structs(&self) -> Vec<Generated<'a>> {
        let marked = self
            .program
            .types()
            .filter_map(|(id, ty)| Some((id, find(&ty.ir.attributes, &["mcp_tool"])?)));
        let marked: Vec<_> = marked.collect();
        let takers = if marked.is_empty() { HashMap::new() } else { self.takers() };
        let generated = |(ty, attribute)| {
            let (takers, arms) =
                (takers.get(&ty).map_or(&[][..], Vec::as_slice), self.arms_for(ty));
            let within = takers.first().map(|own| own.0).or(arms.first().map(|own| own.0))?;
            let shape = self.shapes.of_named(ty, Side::Schema);
            let name = &self.program.ty(ty).ir.name;
            let tool = self.described(Keys { attribute, within }, name, "", shape.to_schema())?;
            let mut route =
                self.generated_route(&tool, within, takers.iter().map(|own| own.0).collect());
            if let Some(&(_, input)) = takers.first() {
                route.intake = Intake::Decoded { input };
            }
            if takers.len() != 1 || arms.iter().any(|&(_, uses_fields)| uses_fields) {
                route.guess =
                    Some(Guess::new(format!("no one function is all that uses `{name}`")));
            }
            Some(Generated { tool, route, maker: "mcp_tool", may_have_an_arm: true })
        };
        marked.into_iter().filter_map(generated).collect()
    }

    /// For each deserializable type, the functions that take it, with the index of that input.
    fn takers(&self) -> HashMap<TypeId, Vec<(FunctionId, usize)>> {
        let mut takers = HashMap::<_, Vec<_>>::new();
        for id in self.checked_functions() {
            for input in 0..self.program.function(id).ir.inputs.len() {
                if let Some(ty) = self.decoded_input(id, input) {
                    takers.entry(ty).or_default().push((id, input));
                }
            }
        }
        takers
    }

    /// The functions with an arm for the struct's variant, and whether the arm uses its fields itself.
    fn arms_for(&self, ty: TypeId) -> Vec<(FunctionId, bool)> {
        let (name, mut arms) = (self.program.ty(ty).ir.name.as_str(), Vec::new());
        for function in self.program.mentioners([name]) {
            self.program.function(function).ir.body.walk(&mut |expr| {
                let Kind::Match(matched) = &expr.kind else { return };
                for arm in &matched.arms {
                    if let Pat::Fields { path: Some(path), fields } = &arm.pattern
                        && let (true, [(_, payload)]) = (path.last() == name, &fields[..])
                    {
                        arms.push((function, uses_fields(payload, &arm.body)));
                    }
                }
            });
        }
        arms
    }
}

fn uses_fields(payload: &Pat, body: &Expr) -> bool {
    let &Pat::Bind(local, None) = payload else { return !matches!(payload, Pat::Wild) };
    let is_payload = |expr: &Expr| matches!(expr.kind, Kind::Local(own) if own == local);
    body.any(|expr| match &expr.kind {
        Kind::Field(base, _) | Kind::Let { value: Some(base), .. } => is_payload(base),
        _ => false,
    })
}
