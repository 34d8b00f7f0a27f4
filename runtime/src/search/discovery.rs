//! The handler of `request_capability`, which the agent loop and MCP share.

use std::sync::Arc;

use super::request_capability_tool;
use crate::registry::blocking;
use crate::{Call, Category, Output, Tool, ToolSource};

pub(crate) const NONE_FOUND: &str = "none found";

/// Where `request_capability` looks, and how many tools it gives.
#[derive(Clone, Debug)]
pub(crate) struct Discovery {
    pub scopes: Option<Vec<String>>,
    pub k: usize,
}

impl Default for Discovery {
    fn default() -> Discovery {
        Discovery { scopes: None, k: 5 }
    }
}

impl Discovery {
    /// `answer` makes the tool's output of what it found.
    pub fn into_tool(self, source: Arc<dyn ToolSource>, answer: fn(&[Tool]) -> Output) -> Tool {
        let handler = move |call: Call| {
            let (Discovery { scopes, k }, registry) =
                (self.clone(), source.snapshot(call.context()));
            blocking(call, move |call| {
                let text = call.arguments()["description"].as_str().unwrap_or_default();
                let scopes: Option<Vec<_>> =
                    scopes.as_ref().map(|scopes| scopes.iter().map(String::as_str).collect());
                let context = call.context();
                let may_run = |tool: &Tool| {
                    context.may_use(tool)
                        && (tool.action().is_read_only() || !context.is_read_only())
                };
                Ok(answer(&registry.search(text, k, scopes.as_deref(), may_run)))
            })
        };
        Tool::new(request_capability_tool(), handler).with_category(Category::Search)
    }
}
