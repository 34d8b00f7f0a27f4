//! Looks a call up in the tables of all the libraries.

use std::sync::LazyLock;

use foldhash::HashMap;

use super::{Function, JsonType, Library, Lookup, Macro, Method, OptionMethod, TextMethod};
use super::{anyhow, rmcp, schemars, serde_json, sql, standard, tracing};
use crate::ir::{Expr, Kind};

const LIBRARIES: &[Library] = &[
    standard::LIBRARY,
    serde_json::LIBRARY,
    schemars::LIBRARY,
    anyhow::LIBRARY,
    tracing::LIBRARY,
    sql::LIBRARY,
    rmcp::LIBRARY,
];

type Table<T> = &'static [(T, &'static [&'static str])];

fn index<T: Copy>(table: fn(&Library) -> Table<T>) -> HashMap<&'static str, T> {
    let rows = LIBRARIES.iter().flat_map(table);
    rows.flat_map(|&(meaning, names)| names.iter().map(move |&name| (name, meaning))).collect()
}

pub fn method(name: &str) -> Option<Method> {
    static METHODS: LazyLock<HashMap<&str, Method>> =
        LazyLock::new(|| index(|library| library.methods));
    METHODS.get(name).copied()
}

/// What a function means. `owner` is the type or module before its name, as in `Vec::new`, or
/// empty.
pub fn function(owner: &str, name: &str) -> Option<Function> {
    static FUNCTIONS: LazyLock<HashMap<&str, Function>> =
        LazyLock::new(|| index(|library| library.functions));
    FUNCTIONS.get(format!("{owner}::{name}").as_str()).or_else(|| FUNCTIONS.get(name)).copied()
}

/// What an expression means, if it is a call to one of the libraries' functions.
pub fn called_function(call: &Expr) -> Option<Function> {
    let Kind::Call { callee, .. } = &call.kind else { return None };
    let path = callee.path()?;
    function(path.owner(), path.last())
}

pub fn macro_named(name: &str) -> Option<Macro> {
    static MACROS: LazyLock<HashMap<&str, Macro>> =
        LazyLock::new(|| index(|library| library.macros));
    MACROS.get(name).copied()
}

/// Whether the method returns its receiver, or the value inside it, so that type inference can look
/// through the call.
pub fn keeps_type(name: &str) -> bool {
    matches!(
        method(name),
        Some(
            Method::Same
                | Method::SameMut
                | Method::Open
                | Method::Option(OptionMethod::Ok | OptionMethod::OkOr | OptionMethod::Unwrap)
        )
    )
}

/// Whether the method returns the same string that its receiver holds, as `as_str` and `to_string`
/// do.
pub fn keeps_text(name: &str) -> bool {
    matches!(
        method(name),
        Some(
            Method::Same
                | Method::SameMut
                | Method::Into
                | Method::Text(TextMethod::ToString | TextMethod::Trim)
                | Method::Lookup(Lookup::As(JsonType::String))
                | Method::Option(
                    OptionMethod::Ok
                        | OptionMethod::OkOr
                        | OptionMethod::Unwrap
                        | OptionMethod::UnwrapOr
                        | OptionMethod::UnwrapOrDefault
                )
        )
    )
}

/// Whether an expression never finishes normally, judging by syntax alone: it ends in `return`,
/// `panic!`, `Err(..)?` or the like.
pub fn diverges(body: &Expr) -> bool {
    let tail = body.tail();
    match &tail.kind {
        Kind::Return(_) | Kind::Jump(..) => true,
        Kind::Try(inner) => matches!(inner.call(), Some(("Err", _))),
        Kind::If { then, otherwise: Some(otherwise), .. } => diverges(then) && diverges(otherwise),
        Kind::Match(matched) => matched.arms.iter().all(|arm| diverges(&arm.body)),
        Kind::Macro { name, .. } => matches!(macro_named(name), Some(Macro::Bail | Macro::Panic)),
        _ => called_function(tail) == Some(Function::Exit),
    }
}
