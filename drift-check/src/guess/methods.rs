//! Heuristics for resolving a method call by its name alone.

use crate::models;

/// Whether libraries commonly have a method of this name. On a receiver of unknown type, such a
/// call must not be taken for the program's own method.
#[rustfmt::skip]
pub fn is_common(name: &str) -> bool {
    const ALSO_COMMON: &[&str] = &[
        "add", "call", "clear", "close", "execute", "flush", "load", "open", "pop", "query", "recv", "send",
        "set", "spawn", "split", "status", "store", "text", "wait",
    ];
    models::method(name).is_some() || ALSO_COMMON.contains(&name)
}
