//! One binary for all tests, since each costs a link. Every annotation in it lands in one catalog,
//! so each test keeps to a namespace of its own.

mod adopted;
mod catalog;
mod consumer;
mod export;
mod keys;
mod link_errors;
mod placements;
mod schemas;

use crewmaster::Catalog;
use serde_json::Value;

fn namespace(name: &str) -> Catalog {
    Catalog::builder().namespace(name).build().unwrap()
}

/// An action as the catalog file has it.
fn entry(namespace_name: &str, action: &str) -> Value {
    serde_json::json!(
        namespace(namespace_name).action(&format!("{namespace_name}_{action}")).unwrap()
    )
}

#[test]
fn compile_errors() {
    trybuild::TestCases::new().compile_fail("ui/*.rs");
}
