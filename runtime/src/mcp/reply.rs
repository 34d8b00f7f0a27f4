//! Turns the outcome of a call into an MCP result that matches the tool's output schema.

use rmcp::model::{CallToolResult, ContentBlock};
use serde::Deserialize;
use serde_json::Value;

use crate::arguments::faults_of;
use crate::output::Part;
use crate::registry::OutputValidator;
use crate::{Error, ErrorKind, Output, Tool};

/// The output schema that this client was shown. The official clients throw an exception on a
/// result that does not match it.
fn listed_schema(tool: &Tool, takes_only_objects: bool) -> Option<OutputValidator<'_>> {
    // To a client that takes only objects, rmcp lists no other kind of output schema.
    let is_listed = |schema: &&Value| !takes_only_objects || schema["type"] == "object";
    tool.action().output_schema().filter(is_listed).and_then(|_| OutputValidator::of(tool))
}

/// Fills in a successful result's structured content from its text if it has none, and checks that
/// content against the schema.
fn check_structured(
    validator: OutputValidator,
    tool: &Tool,
    result: &mut CallToolResult,
) -> Result<(), String> {
    if result.structured_content.is_none() {
        let texts = result.content.iter().filter_map(ContentBlock::as_text);
        let mut readings: Vec<_> = texts.map(|block| validator.reading_of(&block.text)).collect();
        let best = readings.iter().position(|reading| validator.admits(reading)).unwrap_or(0);
        result.structured_content = readings.get_mut(best).map(Value::take);
    }
    let value = result.structured_content.as_ref().ok_or("it has no JSON")?;
    if validator.admits(value) {
        Ok(())
    } else {
        Err(faults_of(&tool.action().output_schema, value))
    }
}

/// The MCP result for an outcome. `takes_only_objects` is for revisions before 2026-07-28, in which
/// structured content must be an object.
pub(super) fn result(
    tool: &Tool,
    outcome: Result<Output, Error>,
    takes_only_objects: bool,
) -> CallToolResult {
    let (validator, is_error) = (listed_schema(tool, takes_only_objects), outcome.is_err());
    let output = outcome.unwrap_or_else(Error::into_output);
    let mut result = match output.as_mcp().map(CallToolResult::deserialize) {
        None => from_parts(output.into_parts(), takes_only_objects && validator.is_none()),
        Some(Ok(finished)) => finished,
        Some(Err(why)) => {
            return failure(format!("the tool gave an MCP result that is not valid: {why}"));
        }
    };
    if is_error {
        result.is_error = Some(true);
        let broken =
            |value: &mut Value| validator.is_some_and(|validator| !validator.admits(value));
        if let Some(value) = result.structured_content.take_if(broken)
            && result.content.is_empty()
        {
            result.content.push(ContentBlock::text(value.to_string()));
        }
    } else if let Some(Err(why)) =
        validator.map(|validator| check_structured(validator, tool, &mut result))
    {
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
    // rmcp would move a value that is not an object into the content, which already has it.
    result.structured_content.take_if(|value| takes_only_objects && !value.is_object());
    result
}
