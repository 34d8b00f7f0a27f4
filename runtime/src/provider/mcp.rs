//! The Model Context Protocol, in the form that revisions 2025-11-25 and 2026-07-28 both accept.

use serde_json::{Value, json};

use super::clients::{Clients, Prefix};
use super::rules::Refusal::Unconfirmed;
use super::rules::Rules;
use super::{Answer, Definition, Provider, ToolCall, gemini, object};
use crate::output::{Image, Part};
use crate::{Error, ErrorKind, Output};

pub(super) static PROVIDER: Provider = Provider {
    id: "mcp",
    rules: Rules {
        name_marks: ".-",
        name_length: &[(128, Unconfirmed)],
        takes_output: true,
        // An MCP client passes the tools on to whichever provider its user has chosen, so the
        // limits of several providers apply.
        clients: Clients {
            prefixes: &[
                Prefix { client: "Claude Code", before: "mcp__", between: "__", longest: 64 },
                Prefix { client: "Cursor", before: "", between: ":", longest: 60 },
            ],
            cuts_descriptions: Some(("Claude Code", 2_048)),
            needs_items: Some("VS Code"),
            needs_types: Some("Claude Code"),
            needs_simple_patterns: Some("OpenAI"),
            needs_simple_enums: Some(gemini::OLDER_FIELD),
            justify_a_loss: false,
        },
        ..Rules::OPEN
    },
    define,
    list: |tools, _| tools,
    calls,
    image_types: None,
    results: |answers| answers.iter().map(result).collect(),
};

fn define(tool: Definition) -> Value {
    let action = tool.action;
    let hints = [
        ("readOnlyHint", action.category().map(|_| action.is_read_only())),
        ("destructiveHint", action.destructive()),
        ("idempotentHint", action.idempotent()),
        ("openWorldHint", action.open_world()),
    ];
    let other_hints = action
        .mcp_extras
        .get("annotations")
        .and_then(Value::as_object)
        .into_iter()
        .flatten()
        .map(|(key, value)| (key.as_str(), value.clone()));
    let hints =
        Some(object(hints.map(|(key, hint)| (key, hint.into())).into_iter().chain(other_hints)))
            .filter(|hints| *hints != json!({}));
    let mut definition = tool.with([
        ("title", action.title().into()),
        ("inputSchema", tool.schema.clone()),
        ("outputSchema", tool.output.clone().into()),
        ("annotations", hints.into()),
    ]);
    let extras = action
        .mcp_extras
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(key, _)| *key != "annotations");
    extras.for_each(|(key, value)| definition[key] = value.clone());
    definition
}

fn calls(request: &Value) -> Result<Vec<ToolCall>, String> {
    if request["method"] != "tools/call" {
        return Err("it is not a `tools/call` request".to_owned());
    }
    ToolCall::with_id(&request["id"], &request["params"]["name"], &request["params"]["arguments"])
        .map(|call| vec![call])
}

fn result(answer: &Answer) -> Value {
    let mut result = answer.output.to_mcp();
    if let Value::Object(fields) = &mut result {
        fields.retain(|key, value| key != "structuredContent" || value.is_object());
        fields.insert("resultType".to_owned(), "complete".into());
        fields.extend(answer.is_error.then(|| ("isError".to_owned(), true.into())));
    }
    json!({"jsonrpc": "2.0", "id": answer.call.id, "result": result})
}

impl Output {
    /// Wraps a complete result of MCP's `tools/call`. An MCP client gets it unchanged, and any
    /// other caller gets its content.
    ///
    /// # Errors
    ///
    /// Fails with [`Handler`](ErrorKind::Handler) if the result has `isError` set, or no `content`
    /// list.
    pub fn mcp(result: Value) -> Result<Output, Error> {
        let Some(content) = result["content"].as_array() else {
            return Err(Error::new(ErrorKind::Handler, "the MCP result has no `content` list"));
        };
        let structured = result.get("structuredContent");
        let part = |block: &Value| {
            let field = |key: &str| block[key].as_str().map(str::to_owned);
            match (block["type"].as_str(), field("text"), field("mimeType").zip(field("data"))) {
                (Some("text"), Some(text), _) => structured
                    .filter(|value| {
                        serde_json::from_str(&text).is_ok_and(|read: Value| read == **value)
                    })
                    .map_or(Part::Text(text), |value| Part::Json(value.clone())),
                (Some("image"), _, Some((media_type, base64))) => {
                    Part::Image(Box::new(Image { media_type, base64 }))
                }
                _ => Part::Json(block.clone()),
            }
        };
        let mut parts: Vec<_> = content.iter().map(part).collect();
        let structured_part = structured.map(|value| Part::Json(value.clone()));
        parts.extend(structured_part.filter(|part| !parts.contains(part)));
        let is_error = result["isError"] == true;
        let output = Output::from_mcp(result, parts);
        if is_error { Err(Error::with_output(ErrorKind::Handler, output)) } else { Ok(output) }
    }

    /// This output as the result of MCP's `tools/call`, without `isError`.
    pub(crate) fn to_mcp(&self) -> Value {
        if let Some(finished) = self.as_mcp() {
            return finished.clone();
        }
        let block = |part: &Part| match part {
            Part::Image(image) => {
                json!({"type": "image", "mimeType": image.media_type, "data": image.base64})
            }
            text => json!({"type": "text", "text": text.to_string()}),
        };
        let mut result = json!({"content": self.parts().iter().map(block).collect::<Value>()});
        if let Some(value) = self.as_json() {
            result["structuredContent"] = value.clone();
        }
        result
    }
}
