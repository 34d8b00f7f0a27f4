//! schemars.

use super::{Function, Library, Macro, Method};

#[rustfmt::skip]
pub const LIBRARY: Library = Library {
    methods: &[(Method::Same, &["as_value", "to_value"])],
    functions: &[
        (Function::DeriveSchema, &["into_root_schema_for", "json_schema", "root_schema_for", "subschema_for"]),
    ],
    macros: &[(Macro::DeriveSchema, &["schema_for"]), (Macro::Json, &["json_schema"])],
};
