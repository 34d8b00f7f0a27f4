//! Warnings about things that are allowed, but are usually a mistake in the host's code.

use std::io::Write;
use std::sync::OnceLock;

use super::Tool;
use crate::Output;

/// Logs the warning, or prints it to standard error if no subscriber would record it.
fn warn(message: &str) {
    if tracing::enabled!(tracing::Level::WARN) {
        tracing::warn!("{message}");
    } else {
        _ = writeln!(std::io::stderr(), "crewmaster: warning: {message}");
    }
}

/// Warns, once for each tool, if it returns a failed MCP result as plain JSON.
pub(super) fn check_for_mcp_failure(tool: &Tool, output: &Output) {
    let Some(value) = output.as_json().filter(|_| output.as_mcp().is_none()) else { return };
    if value["isError"] == true && value.get("content").is_some() {
        tool.0.has_warned.get_or_init(|| {
            warn(&format!(
                "`{}` returned JSON with `content` and `\"isError\": true`, which its caller gets as a success; \
                 to send it as an MCP result, return `Output::mcp(value)`",
                tool.name()
            ));
        });
    }
}

/// A pending warning that `Registry::collect` found no `#[tool]` functions, only methods. It is
/// given if the registry is still empty when it is used.
#[derive(Clone)]
pub(super) struct OnlyMethods {
    /// The name of one of the methods.
    example: String,
    has_warned: OnceLock<()>,
}

impl OnlyMethods {
    pub fn such_as(example: &str) -> OnlyMethods {
        OnlyMethods { example: example.to_owned(), has_warned: OnceLock::new() }
    }

    pub fn warn(&self) {
        self.has_warned.get_or_init(|| {
            warn(&format!(
                "the registry has no tools: `Registry::collect()` takes only free functions, and `{}` is a method; \
                 add the value that has it, with `registry.add(value)`",
                self.example
            ));
        });
    }
}
