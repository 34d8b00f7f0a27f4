//! When a method may be taken on its name alone.

use crate::models;

/// On a receiver of unknown type, such a method is far more likely a library's than the program's.
#[rustfmt::skip]
pub fn is_common(name: &str) -> bool {
    const ALSO_COMMON: &[&str] = &[
        "add", "call", "clear", "close", "execute", "flush", "load", "open", "pop", "query", "recv", "send",
        "set", "spawn", "split", "status", "store", "text", "wait",
    ];
    models::method(name).is_some() || ALSO_COMMON.contains(&name)
}
