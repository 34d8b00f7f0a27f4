//! Compiles and runs every Rust example in the README and the docs.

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
    mcp = "docs/mcp.md",
    search = "docs/search.md",
    skills = "docs/skills.md",
    toolkit = "docs/toolkit.md",
    tools = "docs/tools.md",
    mesh = "docs/mesh.md",
    providers = "docs/providers.md",
    drift_check = "docs/drift-check.md",
}
