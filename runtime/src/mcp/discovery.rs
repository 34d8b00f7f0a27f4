//! Serves a large catalog through two tools: one that searches, and one that calls.

use std::sync::Arc;

use serde_json::json;

use super::{CALL_TOOL, Server};
use crate::search::{Discovery, NONE_FOUND};
use crate::{Call, Output, Registry, Tool, ToolSchema, ToolSource};

impl Server {
    /// Lists only two tools: `request_capability`, which returns the definitions of the five tools
    /// that best fit a description, and `call_tool`, which calls any tool by name.
    ///
    /// MCP forbids a list that differs between connections, so found tools cannot be added to it.
    /// This is the way to serve a large catalog.
    ///
    /// ```no_run
    /// # #[tokio::main] async fn main() -> Result<(), crewmaster::Error> {
    /// crewmaster::mcp::Server::new(crewmaster::Registry::collect()?).discovery().serve_stdio().await
    /// # }
    /// ```
    pub fn discovery(self) -> Server {
        let mut two = Registry::new();
        for tool in [
            Discovery::default().into_tool(self.source.clone(), definitions),
            caller(self.source.clone()),
        ] {
            two.insert(tool, Vec::new()).expect("their names differ");
        }
        Server { source: Arc::new(two), discovered: Some(self.source), ..self }
    }
}

fn definitions(found: &[Tool]) -> Output {
    let lines = found.iter().map(|tool| format!("\n{}", json!(tool.schema())));
    Output::text(match found {
        [] => NONE_FOUND.to_owned(),
        _ => format!("Use `call_tool` to call any of these:{}", lines.collect::<String>()),
    })
}

/// The tool `call_tool`.
fn caller(source: Arc<dyn ToolSource>) -> Tool {
    let input = json!({
        "type": "object",
        "properties": {
            "name": {"type": "string", "description": "The tool's name."},
            "arguments": {"type": "object", "description": "Arguments that fit the tool's input schema."},
        },
        "required": ["name"],
        "additionalProperties": false,
    });
    let schema =
        ToolSchema::new(CALL_TOOL, "Call a tool that `request_capability` has found.", input);
    let handler = move |call: Call| {
        let (registry, context) = (source.snapshot(call.context()), call.context().clone());
        let mut given = call.into_arguments();
        async move {
            let arguments =
                given.get_mut("arguments").map_or_else(|| json!({}), serde_json::Value::take);
            registry
                .call_value(given["name"].as_str().unwrap_or_default(), arguments, &context)
                .await
        }
    };
    // The tool that it calls has its own guard and timeout.
    Tool::new(schema, handler)
        .edit(|tool| (tool.is_guarded, tool.has_default_timeout) = (false, false))
}
