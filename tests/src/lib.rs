//! Compiles and runs every Rust example in the README and the docs.
//!
//! They are linked into one program, and so into one catalog: no two may name a tool alike.
//! The guides are not among these pages, since `suite/guides` builds their projects whole.

#![cfg(doctest)]

macro_rules! pages {
    ($($name:ident = $path:literal,)*) => {$(
        #[doc = include_str!(concat!("../../", $path))]
        mod $name {}
    )*};
}

pages! {
    readme = "README.md",
    adopting = "docs/adopting.md",
    agent = "docs/agent.md",
    annotations = "docs/annotations.md",
    catalog = "docs/catalog.md",
    command = "docs/command.md",
    limits = "docs/limits.md",
    mcp = "docs/mcp.md",
    mcp_client = "docs/mcp-client.md",
    verify = "docs/verify.md",
    middleware = "docs/middleware.md",
    oauth = "docs/oauth.md",
    with_rmcp = "docs/rmcp.md",
    testing = "docs/testing.md",
    spans = "docs/tracing.md",
    rules = "docs/rules.md",
    search = "docs/search.md",
    skills = "docs/skills.md",
    toolkit = "docs/toolkit.md",
    tools = "docs/tools.md",
    measurements = "docs/measurements.md",
    mesh = "docs/mesh.md",
    mesh_protocol = "docs/mesh-protocol.md",
    providers = "docs/providers.md",
    workflow = "docs/workflow.md",
    drift_check = "docs/drift-check.md",
}
