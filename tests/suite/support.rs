//! Helpers for the tests that call tools.

use crewmaster::{Call, Catalog, Context, Error, Registry, Tool, ToolSchema};
use serde_json::{Value, json};

/// A registry of the `#[tool]` functions in one namespace, without the methods.
pub fn tools_of(namespace: &str) -> Registry {
    Catalog::builder().namespace(namespace).registry().unwrap()
}

pub fn schema(name: &str) -> ToolSchema {
    ToolSchema::new(name, "", json!({"type": "object"}))
}

/// A tool that returns its arguments.
pub fn echo(schema: ToolSchema) -> Tool {
    Tool::new(schema, |call: Call| async move { call.into_arguments() })
}

pub fn registry_of(tools: impl IntoIterator<Item = Tool>) -> Registry {
    let mut registry = Registry::new();
    tools.into_iter().for_each(|tool| registry.register("*", tool).unwrap());
    registry
}

pub fn names<'a>(tools: impl IntoIterator<Item = &'a Tool>) -> Vec<&'a str> {
    tools.into_iter().map(Tool::name).collect()
}

pub async fn call(registry: &Registry, name: &str, arguments: Value) -> Result<String, Error> {
    let output = registry.call(name, &arguments.to_string(), &Context::default()).await?;
    Ok(output.into_text())
}
