//! From the outcome of a call to an MCP result that keeps the promise of the tool's output schema.

use rmcp::model::{CallToolResult, ContentBlock};
use serde::Deserialize;
use serde_json::Value;

use crate::arguments::faults_of;
use crate::output::Part;
use crate::registry::Promise;
use crate::{Error, ErrorKind, Output, Tool};

/// The promise that a tool is listed with. The official clients throw on a result that breaks it.
fn listed_promise(tool: &Tool, takes_only_objects: bool) -> Option<Promise<'_>> {
    // rmcp lists no other schema to a client that takes only objects.
    let is_listed = |schema: &&Value| !takes_only_objects || schema["type"] == "object";
    tool.action().output_schema().filter(is_listed).and_then(|_| Promise::of(tool))
}

/// Gives a success the structured content that it lacks, and checks it.
fn keep(promise: Promise, tool: &Tool, result: &mut CallToolResult) -> Result<(), String> {
    if result.structured_content.is_none() {
        let texts = result.content.iter().filter_map(ContentBlock::as_text);
        let mut readings: Vec<_> = texts.map(|block| promise.reading_of(&block.text)).collect();
        let best = readings.iter().position(|reading| promise.admits(reading)).unwrap_or(0);
        result.structured_content = readings.get_mut(best).map(Value::take);
    }
    let value = result.structured_content.as_ref().ok_or("it has no JSON")?;
    if promise.admits(value) { Ok(()) } else { Err(faults_of(&tool.action().output_schema, value)) }
}

pub(super) fn result(
    tool: &Tool,
    outcome: Result<Output, Error>,
    takes_only_objects: bool,
) -> CallToolResult {
    let (promise, is_error) = (listed_promise(tool, takes_only_objects), outcome.is_err());
    let output = outcome.unwrap_or_else(Error::into_output);
    let mut result = match output.finished().map(CallToolResult::deserialize) {
        None => from_parts(output.into_parts(), takes_only_objects && promise.is_none()),
        Some(Ok(finished)) => finished,
        Some(Err(why)) => {
            return failure(format!("the tool gave an MCP result that is not valid: {why}"));
        }
    };
    if is_error {
        result.is_error = Some(true);
        let broken = |value: &mut Value| promise.is_some_and(|promise| !promise.admits(value));
        if let Some(value) = result.structured_content.take_if(broken)
            && result.content.is_empty()
        {
            result.content.push(ContentBlock::text(value.to_string()));
        }
    } else if let Some(Err(why)) = promise.map(|promise| keep(promise, tool, &mut result)) {
        let tool = tool.name();
        tracing::warn!(tool, why, "a result breaks its output schema");
        return failure(format!("`{tool}` ran, but its result breaks its output schema: {why}"));
    }
    result
}

fn failure(message: String) -> CallToolResult {
    let message = Error::new(ErrorKind::Handler, message).shortened().to_string();
    CallToolResult::error(vec![ContentBlock::text(message)])
}

fn from_parts(parts: Vec<Part>, takes_only_objects: bool) -> CallToolResult {
    let mut result = CallToolResult::success(Vec::new());
    for part in parts {
        result.content.push(match part {
            Part::Image(image) => ContentBlock::image(image.base64, image.media_type),
            Part::Text(text) => ContentBlock::text(text),
            Part::Json(value) => {
                let text = serde_json::to_string(&value).unwrap_or_default();
                result.structured_content.get_or_insert(value);
                ContentBlock::text(text)
            }
        });
    }
    // rmcp would move such a value into the content, which has it already.
    result.structured_content.take_if(|value| takes_only_objects && !value.is_object());
    result
}
