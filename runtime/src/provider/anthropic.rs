//! Anthropic's Messages API.

use serde_json::{Value, json};

use super::answer::COMMON_IMAGE_TYPES;
use super::rules::Refusal::{self, Known, Unconfirmed};
use super::rules::{Budget, Dialect, Measure, Recursion, Rules};
use super::{Answer, Provider, ToolCall, finished_list, object, only_if};
use crate::output::Part;

/// The subset of JSON Schema that strict tools may use. Bedrock's is derived from it.
pub(super) const STRICT: Dialect = Dialect {
    keywords: Some(&[
        "additionalProperties",
        "anyOf",
        "const",
        "default",
        "enum",
        "format",
        "minItems",
        "pattern",
    ]),
    refused: &[
        "oneOf",
        "minimum",
        "maximum",
        "exclusiveMinimum",
        "exclusiveMaximum",
        "multipleOf",
        "minLength",
        "maxLength",
        "maxItems",
    ],
    formats: Some(&[
        "date-time",
        "time",
        "date",
        "duration",
        "email",
        "hostname",
        "ipv4",
        "ipv6",
        "uuid",
        "uri",
    ]),
    root_union: Some(Known),
    takes_keywords_beside_unions: false,
    takes_enum_value: |value| !value.is_array() && !value.is_object(),
    takes_any_pattern: false,
    most_min_items: Some(1),
    recursion: Recursion::Refused,
    is_closed: true,
    budgets: &budgets(Known),
    ..Dialect::ANY
};

/// The limits on all the strict tools of one request together.
pub(super) const fn budgets(refusal: Refusal) -> [Budget; 3] {
    [
        Budget { of: Measure::StrictTools, most: 20, refusal },
        Budget { of: Measure::OptionalParameters, most: 24, refusal },
        Budget { of: Measure::Unions, most: 16, refusal },
    ]
}

pub(super) static PROVIDER: Provider = Provider {
    id: "anthropic",
    rules: Rules {
        name_length: &[(128, Known), (64, Unconfirmed)],
        key_marks: Some((".-", Known)),
        deferred_count: Some(&[(10_000, Known)]),
        loose: Dialect { root_union: Some(Known), ..Dialect::ANY },
        strict: Some(STRICT),
        ..Rules::OPEN
    },
    define: |tool| {
        tool.with([
            ("input_schema", tool.schema.clone()),
            ("strict", only_if(tool.is_strict)),
            ("defer_loading", only_if(tool.is_deferred)),
        ])
    },
    list: |mut tools, has_deferred| {
        tools.extend(has_deferred.then(
            || json!({"type": "tool_search_tool_bm25_20251119", "name": "tool_search_tool_bm25"}),
        ));
        tools
    },
    calls,
    image_types: Some(COMMON_IMAGE_TYPES),
    results: |answers| {
        vec![json!({"role": "user", "content": answers.iter().map(result).collect::<Vec<_>>()})]
    },
};

fn calls(reply: &Value) -> Result<Vec<ToolCall>, String> {
    let blocks = finished_list(
        reply,
        "/content",
        &reply["stop_reason"],
        &["end_turn", "tool_use", "stop_sequence", "pause_turn"],
    )?;
    blocks
        .iter()
        .filter(|block| block["type"] == "tool_use")
        .map(|block| ToolCall::with_id(&block["id"], &block["name"], &block["input"]))
        .collect()
}

fn result(answer: &Answer) -> Value {
    let block = |part: &Part| match part {
        Part::Image(image) => {
            json!({"type": "image", "source": {"type": "base64", "media_type": image.media_type, "data": image.base64}})
        }
        text => json!({"type": "text", "text": text.to_string()}),
    };
    let content: Vec<_> = answer.output.parts().iter().map(block).collect();
    object([
        ("type", "tool_result".into()),
        ("tool_use_id", answer.call.id.clone()),
        ("content", content.into()),
        ("is_error", only_if(answer.is_error)),
    ])
}
