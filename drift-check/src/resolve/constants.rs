//! Evaluates constant strings, for the steps that come before the interpreter.

use super::{Def, FunctionId, Program};
use crate::ir::{Expr, Kind};

const DEEPEST: usize = 32;

impl<'a> Program<'a> {
    /// The string that `expr` always evaluates to, if constants alone determine it.
    pub fn text(&self, expr: &'a Expr, within: FunctionId) -> Option<String> {
        self.text_within(expr, within, DEEPEST)
    }

    /// The strings in a constant list.
    pub fn texts(&self, expr: &'a Expr, within: FunctionId) -> Option<Vec<String>> {
        let (list, within) = self.definition(expr, within, DEEPEST)?;
        let Kind::List(items) = &list.kind else { return None };
        items.iter().map(|item| self.text(item, within)).collect()
    }

    /// The path of a constant from a crate that is not read, spelled the same however it was
    /// imported.
    pub fn foreign_constant(&self, expr: &'a Expr, within: FunctionId) -> Option<String> {
        let (expr, within) = self.definition(expr, within, DEEPEST)?;
        let path = expr.path()?;
        match self.resolve(path, self.place(within, path.at)).pop() {
            Some(Def::External(segments)) => Some(segments.join("::")),
            None => Some(path.segments.join("::")),
            Some(_) => None,
        }
    }

    fn text_within(&self, expr: &'a Expr, within: FunctionId, fuel: usize) -> Option<String> {
        let (expr, within) = self.definition(expr, within, fuel)?;
        match expr.call() {
            Some(("concat", parts)) => {
                parts.iter().map(|part| self.text_within(part, within, fuel / 2)).collect()
            }
            _ => expr.text().map(str::to_owned),
        }
    }

    /// Follows constants and conversions to the expression that spells the value out.
    fn definition(
        &self,
        expr: &'a Expr,
        within: FunctionId,
        fuel: usize,
    ) -> Option<(&'a Expr, FunctionId)> {
        let fuel = fuel.checked_sub(1)?;
        if let Some((name, [inner])) = expr.call()
            && (name == "from" || crate::models::keeps_text(name))
        {
            return self.definition(inner, within, fuel);
        }
        if let Kind::Field(base, name) = &expr.kind
            && let Some((Expr { kind: Kind::Struct { fields, .. }, .. }, within)) =
                self.definition(base, within, fuel)
        {
            return self.definition(
                &fields.iter().find(|(field, _)| field == name)?.1,
                within,
                fuel,
            );
        }
        let constant = expr.path().and_then(|_| {
            self.callees(expr, within).into_iter().find(|&id| self.function(id).is_constant)
        });
        constant.map_or(Some((expr, within)), |id| {
            self.definition(&self.function(id).ir.body, id, fuel)
        })
    }
}
