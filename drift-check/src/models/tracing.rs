//! What the calls of tracing and log mean.

use super::{Library, Macro, Method};

#[rustfmt::skip]
pub const LIBRARY: Library = Library {
    methods: &[(Method::Same, &["in_current_span", "instrument"])],
    functions: &[],
    macros: &[(Macro::Show, &[
        "debug", "debug_span", "error", "event", "info", "info_span", "log", "span", "trace", "trace_span",
        "warn",
    ])],
};
