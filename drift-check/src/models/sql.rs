//! What the macros of rusqlite and sqlx mean.

use super::{Library, Macro};

pub const LIBRARY: Library = Library {
    methods: &[],
    functions: &[],
    macros: &[(Macro::Call, &["named_params", "params", "query", "query_as", "query_scalar"])],
};
