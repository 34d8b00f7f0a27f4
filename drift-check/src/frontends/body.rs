//! What the body of a branch does, at a glance.

use crate::ir::{Expr, Kind};

/// Words in the name of a function or constructor that builds a failure.
const FAILURE_WORDS: &[&str] = &[
    "error",
    "fail",
    "invalid",
    "not_found",
    "notfound",
    "reject",
    "unknown",
    "unsupported",
    "denied",
    "bad_request",
];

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
            Some(("map_err" | "ok_or" | "ok_or_else" | "unwrap_or_else", _)) | None => false,
            Some((name, _)) => FAILURE_WORDS.iter().any(|word| name.to_lowercase().contains(word)),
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
    let is_one_step = !matches!(&body.kind, Kind::Block(steps) if steps.len() > 1);
    !(is_constant(body)
        || is_stub(body)
        || is_one_step && matches!(body.tail().call(), Some(("Err" | "bail" | "panic", _))))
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
