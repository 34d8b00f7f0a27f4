//! Gemini's `generateContent`.
//!
//! Schemas are sent as `parametersJsonSchema`, which supports maps and recursion. The older
//! `parameters` field does not.

use serde_json::{Value, json};

use super::clients::Clients;
use super::rules::Refusal::{Known, Unconfirmed};
use super::rules::{Dialect, Recursion, Rules};
use super::{Answer, Provider, ToolCall, finished_list, object};
use crate::output::Part;

/// The name of the older field in lint messages. Many clients still send schemas in it.
pub(super) const OLDER_FIELD: &str = "Gemini's `parameters`";

pub(super) static PROVIDER: Provider = Provider {
    id: "gemini",
    rules: Rules {
        name_marks: ".:-",
        name_may_start_with_any: false,
        key_marks: Some(("", Unconfirmed)),
        tool_count: &[(512, Known)],
        loose: Dialect {
            keywords: Some(&[
                "$defs",
                "$ref",
                "additionalProperties",
                "anyOf",
                "enum",
                "format",
                "maxItems",
                "maximum",
                "minItems",
                "minimum",
            ]),
            formats: Some(&["date-time"]),
            root_union: Some(Known),
            takes_type_lists: false,
            takes_enum_value: |value| value.is_string() || value.is_number(),
            recursion: Recursion::Optional,
            ..Dialect::ANY
        },
        clients: Clients {
            needs_items: Some(OLDER_FIELD),
            needs_simple_enums: Some(OLDER_FIELD),
            justify_a_loss: true,
            ..Clients::NONE
        },
        ..Rules::OPEN
    },
    define: |tool| tool.with([("parametersJsonSchema", parameters(tool.schema.clone()))]),
    list: |tools, _| {
        Vec::from_iter((!tools.is_empty()).then(|| json!({"functionDeclarations": tools})))
    },
    calls,
    image_types: Some(&["image/png", "image/jpeg", "image/webp"]),
    results: |answers| {
        vec![json!({"role": "user", "parts": answers.iter().map(result).collect::<Vec<_>>()})]
    },
};

/// The schema to send, or `null` for a tool without arguments, since Gemini has been seen to refuse
/// an empty `properties`.
fn parameters(mut schema: Value) -> Value {
    let Value::Object(fields) = &mut schema else { return schema };
    fields.retain(|keyword, value| keyword != "properties" || *value != json!({}));
    let says_nothing = |(keyword, value): (&String, &Value)| {
        keyword == "type" || *value == false || *value == json!([])
    };
    if fields.iter().all(says_nothing) { Value::Null } else { schema }
}

fn calls(reply: &Value) -> Result<Vec<ToolCall>, String> {
    let candidate = &reply["candidates"][0];
    finished_list(reply, "/candidates", &candidate["finishReason"], &["STOP"])?;
    let calls = candidate["content"]["parts"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(|part| part.get("functionCall"));
    calls.map(|call| ToolCall::read(&call["id"], &call["name"], &call["args"])).collect()
}

fn result(answer: &Answer) -> Value {
    // Gemini reads a `$ref` key in a response as a reference of its own and refuses it, so such a
    // result is sent as text.
    let value = answer
        .output
        .as_json()
        .filter(|json| !json.to_string().contains("\"$ref\":"))
        .cloned()
        .unwrap_or_else(|| answer.output.to_string().into());
    let image = |part: &Part| {
        if let Part::Image(image) = part {
            Some(json!({"inlineData": {"mimeType": image.media_type, "data": image.base64}}))
        } else {
            None
        }
    };
    let images = Some(answer.output.parts().iter().filter_map(image).collect::<Vec<_>>())
        .filter(|images| !images.is_empty());
    let response = json!({if answer.is_error { "error" } else { "output" }: value});
    json!({"functionResponse": object([("name", answer.call.name().into()), ("id", answer.call.id.clone()), ("response", response), ("parts", images.into())])})
}
