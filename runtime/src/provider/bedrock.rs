//! Amazon Bedrock's Converse API.

use serde_json::{Value, json};

use super::answer::COMMON_IMAGE_TYPES;
use super::rules::Refusal::{Known, Unconfirmed};
use super::rules::{Dialect, Rules};
use super::{Answer, Provider, ToolCall, anthropic, finished_list, object, only_if};
use crate::output::Part;

pub(super) static PROVIDER: Provider = Provider {
    id: "bedrock",
    rules: Rules {
        name_length: &[(64, Known)],
        key_marks: Some((".-", Unconfirmed)),
        may_be_empty: false,
        loose: Dialect { root_union: Some(Known), ..Dialect::ANY },
        strict: Some(Dialect {
            keywords: Some(&[
                "additionalProperties",
                "anyOf",
                "const",
                "enum",
                "format",
                "minItems",
            ]),
            takes_type_lists: false,
            budgets: &anthropic::budgets(Unconfirmed),
            ..anthropic::STRICT
        }),
        ..Rules::OPEN
    },
    define: |tool| json!({"toolSpec": tool.with([("inputSchema", json!({"json": tool.schema})), ("strict", only_if(tool.is_strict))])}),
    list: |tools, _| tools,
    calls,
    image_types: Some(COMMON_IMAGE_TYPES),
    results: |answers| {
        vec![json!({"role": "user", "content": answers.iter().map(result).collect::<Vec<_>>()})]
    },
};

fn calls(reply: &Value) -> Result<Vec<ToolCall>, String> {
    let endings = ["end_turn", "tool_use", "stop_sequence"];
    let calls = finished_list(reply, "/output/message/content", &reply["stopReason"], &endings)?
        .iter()
        .filter_map(|block| block.get("toolUse"))
        // Bedrock runs server tools itself, so they need no answer.
        .filter(|call| call["type"] != "server_tool_use");
    calls.map(|call| ToolCall::with_id(&call["toolUseId"], &call["name"], &call["input"])).collect()
}

fn result(answer: &Answer) -> Value {
    let block = |part: &Part| match part {
        Part::Json(value) if value.is_object() => json!({"json": value}),
        Part::Image(image) => {
            json!({"image": {"format": image.media_type.trim_start_matches("image/"), "source": {"bytes": image.base64}}})
        }
        text => json!({"text": text.to_string()}),
    };
    // Only some models take `status`, so it is sent only where it is needed.
    let status = answer.is_error.then_some("error");
    json!({"toolResult": object([("toolUseId", answer.call.id.clone()), ("content", answer.output.parts().iter().map(block).collect()), ("status", status.into())])})
}
