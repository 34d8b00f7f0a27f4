//! The tests that cross crates, and the helpers that they share.
//!
//! They are one binary, because linking each binary is slow. So every annotation here lands in one
//! catalog, and each test has to keep to a namespace of its own.

mod adopted;
mod agent;
mod arguments;
mod beside;
mod call_path;
mod catalog;
mod clients;
mod confirmation;
mod consumer;
mod context;
mod diff;
mod errors;
mod export;
mod expressions;
mod faithful;
mod generate;
mod guides;
mod http;
mod interop;
mod keys;
mod late;
mod link_errors;
mod lint;
mod mcp;
mod meaning;
mod mesh;
mod mesh_access;
mod mesh_faults;
mod middleware;
mod models;
mod mount;
mod nats;
mod oauth;
mod onnx;
mod placements;
mod properties;
mod python;
mod registry;
mod replies;
mod result_limit;
mod schemas;
mod search;
mod skills;
mod spans;
mod stale;
mod stale_documents;
mod stdio;
mod stored;
mod support;
mod toolkit;
mod tools;
mod traps;
mod web;

use crewmaster::Catalog;
use serde_json::Value;

fn namespace(name: &str) -> Catalog {
    Catalog::builder().namespace(name).build().unwrap()
}

/// The JSON of one annotated action, as the catalog file has it.
fn entry(namespace_name: &str, action: &str) -> Value {
    serde_json::json!(
        namespace(namespace_name).action(&format!("{namespace_name}_{action}")).unwrap()
    )
}

/// Reads a catalog from a list of tools in any provider's format.
fn read(tools: Value) -> Catalog {
    Catalog::read(tools.to_string().as_bytes()).unwrap()
}

/// A catalog of one tool, `t`, with this input schema.
fn tool(schema: Value) -> Catalog {
    read(serde_json::json!([{"name": "t", "description": "Does it.", "inputSchema": schema}]))
}

/// The schema of the first tool, as a provider gets it.
fn exported(catalog: &Catalog, options: impl Into<crewmaster::ExportOptions>) -> Value {
    read(serde_json::json!(catalog.export(options).unwrap()))
        .actions()
        .next()
        .unwrap()
        .input_schema()
        .clone()
}
