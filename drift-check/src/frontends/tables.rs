//! Tables that are filled with literal names.

use super::conditions::Reader;
use super::evidence::has_word;
use super::registries::RUNNERS;
use super::{Label, Name};
use crate::ir::{Expr, Kind};
use crate::resolve::{FunctionId, Program, TypeId};

/// The names and handlers that `expr` puts in a table: `table.insert("a", f)`, `("a", f)`, `"a" => f`,
/// `Tool { name: "a", handler: f }`.
pub fn entries<'a>(reader: Reader<'_, 'a>, expr: &'a Expr) -> Vec<(Label, &'a Expr)> {
    let entry = |name: &'a Expr, handler: &'a Expr| {
        is_handler(reader, handler).then(|| Some((reader.label(name)?, handler))).flatten()
    };
    let first_and_last = |parts: &'a [Expr]| match parts {
        [name, .., handler] => entry(name, handler).into_iter().collect(),
        _ => Vec::new(),
    };
    match &expr.kind {
        Kind::Method { name, arguments, .. } if registers(name) => first_and_last(&arguments[1..]),
        Kind::Tuple(parts) => first_and_last(parts),
        Kind::Struct { fields, .. } => {
            let name = fields.iter().find(|(field, _)| field == "name");
            let handler = fields.iter().find(|(field, _)| {
                has_word(field, RUNNERS) || has_word(field, &["handler", "func", "exec"])
            });
            name.zip(handler)
                .and_then(|((_, name), (_, handler))| entry(name, handler))
                .into_iter()
                .collect()
        }
        Kind::Map(pairs) => pairs
            .iter()
            .filter(|(_, value)| !matches!(value.kind, Kind::Call { .. } | Kind::Struct { .. }))
            .filter_map(|(name, handler)| entry(name, handler))
            .collect(),
        _ => Vec::new(),
    }
}

/// Each value of a type of ours that the function puts in a table: its name, its entry and its type.
pub fn stored_values<'a>(
    program: &Program<'a>,
    function: FunctionId,
) -> Vec<(String, &'a Expr, TypeId)> {
    let mut values = Vec::new();
    program.function(function).ir.body.walk(&mut |expr| {
        for (label, entry) in entries(Reader { program, function }, expr) {
            if let (Name::Text(name), Some(ty)) =
                (label.name, program.type_of(unboxed(entry), function))
            {
                values.push((name, entry, ty));
            }
        }
    });
    values
}

fn registers(method: &str) -> bool {
    const VERBS: &[&str] = &[
        "insert", "add", "register", "route", "on", "with", "tool", "handle", "command", "method",
    ];
    has_word(method, VERBS)
}

/// A function, a closure or a boxed value. It need not be in this source.
fn is_handler<'a>(reader: Reader<'_, 'a>, expr: &'a Expr) -> bool {
    let inner = unboxed(expr);
    match &inner.kind {
        Kind::Closure { .. } => true,
        Kind::Path(path) if path.last().starts_with(char::is_lowercase) => true,
        Kind::Path(_) | Kind::Struct { .. } | Kind::Call { .. } => {
            !std::ptr::eq(inner, expr) || !handlers(reader, expr).is_empty()
        }
        _ => false,
    }
}

fn unboxed(expr: &Expr) -> &Expr {
    match &expr.kind {
        Kind::Call { callee, arguments }
            if arguments.len() == 1
                && callee
                    .path()
                    .is_some_and(|path| matches!(path.owner(), "Box" | "Arc" | "Rc")) =>
        {
            unboxed(&arguments[0])
        }
        _ => expr,
    }
}

/// The function that an entry names, or the trait methods of the value that it holds.
pub fn handlers<'a>(
    Reader { program, function }: Reader<'_, 'a>,
    entry: &'a Expr,
) -> Vec<FunctionId> {
    let inner = unboxed(entry);
    let named: Vec<_> = inner.path().map(|_| program.callees(inner, function)).unwrap_or_default();
    if !named.is_empty() {
        return named.into_iter().filter(|&id| !program.function(id).is_constant).collect();
    }
    let can_run = |ty| {
        let mut runners = RUNNERS.iter().flat_map(|name| program.members(ty, name));
        runners.any(|runner| program.function(runner).implements.is_some())
    };
    let is_stored_value = !std::ptr::eq(inner, entry) || inner.path().is_some();
    let Some(ty) = program.type_of(inner, function).filter(|&ty| is_stored_value || can_run(ty))
    else {
        return Vec::new();
    };
    let is_ours = |path: &'a crate::ir::Path| {
        program.named_type(path, program.ty(ty).place).is_some()
            || !program.ty(ty).derives(path.last())
    };
    let methods = program
        .functions()
        .filter(|(_, method)| method.owner == Some(ty) && method.ir.has_receiver);
    methods
        .filter(|(_, method)| {
            method.implements.is_some_and(is_ours) || !method.ir.annotations.is_empty()
        })
        .map(|(id, _)| id)
        .collect()
}
