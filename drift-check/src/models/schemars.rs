//! What the calls of schemars mean.

use super::{Function, Library, Macro, Method};

/// The field of `RootSchema`, in schemars 0.8, that holds the schema itself.
pub const ROOT_SCHEMA_FIELD: &str = "schema";

#[rustfmt::skip]
pub const LIBRARY: Library = Library {
    methods: &[(Method::Same, &["as_value", "to_value"])],
    functions: &[
        (Function::DeriveSchema, &["into_root_schema_for", "json_schema", "root_schema_for", "subschema_for"]),
    ],
    macros: &[(Macro::DeriveSchema, &["schema_for"]), (Macro::Json, &["json_schema"])],
};
