//! What a branch or a function comes to: a failure, a constant, or some work.

use super::{Branch, Finder};
use crate::guess::rivals::Gives;
use crate::ir::{Expr, Kind, Type};
use crate::resolve::FunctionId;

impl<'a> Finder<'_, 'a> {
    pub(super) fn always_fails(&self, expr: &'a Expr, function: FunctionId) -> bool {
        let gives_a_failure = |id: &FunctionId| rejects(&self.program.function(*id).ir.body);
        let call = match &expr.tail().kind {
            Kind::Return(Some(inner)) => inner,
            _ => expr.tail(),
        };
        rejects(expr) || self.program.callees(call, function).first().is_some_and(gives_a_failure)
    }

    /// Whether it is proven that the branch ends in a failure.
    pub(super) fn refuses(&self, branch: &Branch<'a>) -> bool {
        self.always_fails(branch.body, branch.function)
    }

    /// Whether the branch gives up on the request before doing any work.
    pub(super) fn declines(&self, branch: &Branch<'a>) -> bool {
        is_one_step(branch.body) && (is_none(branch.body) || self.refuses(branch))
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
            // Another crate's alias of `Result` shows in the use of `?`.
            Some(_) => ir.body.any(|expr| matches!(expr.kind, Kind::Try(_))),
        }
    }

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

    /// Whether the function answers a question about a call, prints it, or amends its arguments.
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

/// Whether control never comes out of its end.
pub fn diverges(body: &Expr) -> bool {
    let tail = body.tail();
    match &tail.kind {
        Kind::Return(_) | Kind::Jump(..) => true,
        Kind::Try(inner) => matches!(inner.call(), Some(("Err", _))),
        Kind::If { then, otherwise: Some(otherwise), .. } => diverges(then) && diverges(otherwise),
        Kind::Match(matched) => matched.arms.iter().all(|arm| diverges(&arm.body)),
        Kind::Macro { name, .. } => {
            matches!(name.as_str(), "bail" | "panic" | "unreachable" | "todo" | "unimplemented")
        }
        _ => matches!(tail.call(), Some(("exit", _))),
    }
}

/// Whether all that it gives is a failure.
pub fn rejects(body: &Expr) -> bool {
    let tail = body.tail();
    match &tail.kind {
        Kind::Return(Some(inner)) | Kind::Try(inner) => rejects(inner),
        // `json!({"error": ..})`
        Kind::Map(entries) => entries.iter().any(|(key, value)| {
            key.text().is_some_and(|key| key == "error" || flags_a_failure(key, value))
        }),
        Kind::Struct { fields, .. } => {
            fields.iter().any(|(name, value)| flags_a_failure(name, value))
        }
        Kind::Method { name, arguments, .. } if matches!(name.as_str(), "into" | "to_string") => {
            rejects(&arguments[0])
        }
        _ => match tail.call() {
            Some(("Err" | "bail" | "panic" | "err", _)) => true,
            Some(("Ok" | "Some", [inner])) => rejects(inner),
            _ => false,
        },
    }
}

fn flags_a_failure(field: &str, value: &Expr) -> bool {
    let value = if let Some(("Some", [inner])) = value.call() { inner } else { value };
    match (field, &value.kind) {
        ("isError" | "is_error", Kind::Literal(flag)) => **flag == true,
        ("success" | "ok", Kind::Literal(flag)) => **flag == false,
        _ => false,
    }
}

/// Whether a branch gives up on the request.
pub fn fails(body: &Expr) -> bool {
    rejects(body)
        || is_none(body)
        || matches!(&body.tail().kind, Kind::Return(Some(value)) if is_none(value))
}

/// Whether it does so at once.
pub fn declines(body: &Expr) -> bool {
    fails(body) && !matches!(&body.kind, Kind::Block(steps) if steps.len() > 1)
}

pub fn is_none(expr: &Expr) -> bool {
    expr.tail().path().is_some_and(|path| path.last() == "None")
}

/// An arm kept only to show that its name is handled elsewhere.
pub fn is_stub(body: &Expr) -> bool {
    matches!(&body.tail().kind, Kind::Macro { name, .. } if name == "unreachable")
}

/// Whether it does more than give a constant or a failure.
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
        _ => match expr.call() {
            Some((
                "Some" | "Ok" | "from" | "into" | "to_string" | "to_owned" | "format",
                parts,
            )) => parts.iter().all(is_constant),
            _ => false,
        },
    }
}
