//! Classifies what a branch or a function does: it fails, gives a constant, or does some work.

use super::key::converts;
use super::{Branch, Finder};
use crate::eval::Evaluator;
use crate::guess::rivals::Gives;
use crate::ir::{Expr, Kind, Type};
use crate::models::{self, Macro};
use crate::resolve::{FunctionId, Program};
use crate::shape::Partial;

impl<'a> Finder<'_, 'a> {
    /// Whether the expression is proven to give a failure or a `None`.
    pub(super) fn always_fails(&self, expr: &'a Expr, function: FunctionId) -> bool {
        let prove = || self.evaluator.borrow_mut().always_fails(function, expr);
        self.failures.get_or(expr, prove)
    }

    /// Whether the branch always ends in a failure. A `None` does not count, since it may only
    /// leave the name to other code.
    pub(super) fn refuses(&self, branch: &Branch<'a>) -> bool {
        !gives_none(branch.body) && self.always_fails(branch.body, branch.function)
    }

    pub(super) fn result_of(&self, function: FunctionId) -> Partial {
        self.evaluator.borrow_mut().result_of(function, &[])
    }

    pub(super) fn value_of(&self, expr: &'a Expr, function: FunctionId) -> Partial {
        self.evaluator.borrow_mut().value_of(function, expr)
    }

    /// Whether the function is async or can fail.
    pub(super) fn has_effects(&self, function: FunctionId) -> bool {
        let ir = self.program.function(function).ir;
        let output = ir
            .output
            .as_ref()
            .map(|ty| self.program.unalias(ty, self.program.place(function, ty.at)).0);
        match output.map(Type::last) {
            _ if ir.is_async => true,
            Some("Result" | "Pin" | "Future" | "BoxFuture") => true,
            Some("Option") | None => false,
            // The type may be another crate's alias of `Result`, which a `?` in the body gives
            // away.
            Some(_) => ir.body.any(|expr| matches!(expr.kind, Kind::Try(_))),
        }
    }

    /// Classifies the function's return type.
    pub(super) fn gives(&self, function: FunctionId) -> Gives {
        let is_unit = |ty: &Type| ty.last() == "()" && ty.arguments.is_empty();
        let Some(output) = &self.program.function(function).ir.output else {
            return Gives::Nothing;
        };
        let inner = match (output.last(), output.arguments.first()) {
            ("Result", Some(inner)) if is_unit(inner) => inner,
            ("Option" | "Cow" | "Vec", Some(inner)) => inner,
            _ => output,
        };
        match inner.last() {
            "String" | "str" => Gives::Text,
            _ if is_unit(inner) => Gives::Nothing,
            _ => Gives::Reply,
        }
    }

    /// Whether the function only tests a call, prints it or amends its arguments, and so cannot be
    /// a dispatcher.
    pub(super) fn only_inspects(&self, function: FunctionId) -> bool {
        let about = self.program.function(function);
        let amends =
            |index: usize| about.ir.inputs[index].is_mutable && self.is_json_input(function, index);
        about
            .implements
            .is_some_and(|path| matches!(path.last(), "Display" | "Debug" | "Serialize"))
            || match &about.ir.output {
                Some(output) => output.last() == "bool",
                None => (0..about.ir.inputs.len()).any(amends),
            }
    }
}

fn is_one_step(body: &Expr) -> bool {
    !matches!(&body.kind, Kind::Block(steps) if steps.len() > 1)
}

/// Whether a branch gives up on the request before doing any work.
pub fn declines<'a>(program: &Program<'a>, function: FunctionId, body: &'a Expr) -> bool {
    is_one_step(body) && Evaluator::new(program).always_fails(function, body)
}

fn gives_none(body: &Expr) -> bool {
    match &body.tail().kind {
        Kind::Return(Some(value)) => gives_none(value),
        _ => body.tail().path().is_some_and(|path| path.last() == "None"),
    }
}

/// Whether an arm is only `unreachable!()`, kept to show that its name is handled elsewhere.
pub fn is_stub(body: &Expr) -> bool {
    matches!(&body.tail().kind, Kind::Macro { name, .. } if name == "unreachable")
}

/// Whether a body does more than give a constant or an `Err`, judging by syntax alone.
pub fn works(body: &Expr) -> bool {
    !(is_constant(body)
        || is_stub(body)
        || is_one_step(body) && matches!(body.tail().call(), Some(("Err" | "bail" | "panic", _))))
}

fn is_constant(expr: &Expr) -> bool {
    match &expr.kind {
        Kind::Literal(_)
        | Kind::Path(_)
        | Kind::Local(_)
        | Kind::Return(None)
        | Kind::Jump(_, None) => true,
        Kind::Return(Some(inner)) => is_constant(inner),
        Kind::Block(parts) | Kind::Tuple(parts) | Kind::List(parts) => {
            parts.iter().all(is_constant)
        }
        _ => expr.call().is_some_and(|(name, parts)| {
            (converts(expr) || matches!(models::macro_named(name), Some(Macro::Format)))
                && parts.iter().all(is_constant)
        }),
    }
}
