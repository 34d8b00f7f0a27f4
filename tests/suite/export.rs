//! Export to a provider's format.

#![expect(dead_code, reason = "the handlers are only described")]

use crewmaster::{Format, action};
use serde_json::json;

use crate::namespace;

#[test]
fn anthropic_gets_no_binding_and_a_legal_name() {
    /// Reads.
    #[action(namespace = "export", name = "files.read", category = "read")]
    fn read() {}

    let export = namespace("export").export(Format::Anthropic).unwrap();
    assert_eq!(
        json!(export),
        json!([{"name": "export_files_read", "description": "Reads.", "input_schema": {"type": "object", "properties": {}}}])
    );
    assert_eq!(export.losses()[0].tool(), "export_files.read");
}

#[test]
fn what_anthropic_refuses_is_an_error() {
    #[action(namespace = "refused", name = "a.b")]
    #[action(namespace = "refused", name = "a_b")]
    #[param(größe: u32)]
    fn handler() {}

    let error = namespace("refused").export(Format::Anthropic).unwrap_err().to_string();
    assert!(
        error.contains("would both be named `refused_a_b`") && error.contains("`größe`"),
        "{error}"
    );
}
