//! What the calls of anyhow mean, and those of eyre, which has the same interface.

use super::{Library, Macro, Method, OptionMethod};

pub const LIBRARY: Library = Library {
    methods: &[(
        Method::Option(OptionMethod::OkOr),
        &["context", "ok_or_eyre", "with_context", "wrap_err", "wrap_err_with"],
    )],
    functions: &[],
    macros: &[
        (Macro::MakeError, &["anyhow", "eyre", "format_err"]),
        (Macro::Bail, &["bail"]),
        (Macro::Ensure, &["ensure"]),
    ],
};
