//! OpenAI's Chat Completions API, and the schema rules that the Responses API shares with it.

use serde_json::{Value, json};

use super::answer::COMMON_IMAGE_TYPES;
use super::clients::Clients;
use super::rules::Refusal::{Known, Unconfirmed};
use super::rules::{Budget, Dialect, Measure, Rules};
use super::{Answer, Provider, ToolCall, finished_list, only_if};

pub(super) const LOOSE: Dialect =
    Dialect { root_union: Some(Unconfirmed), needs_properties: true, ..Dialect::ANY };

pub(super) const STRICT: Dialect = Dialect {
    keywords: Some(&[
        "$defs",
        "$ref",
        "additionalProperties",
        "anyOf",
        "const",
        "enum",
        "exclusiveMaximum",
        "exclusiveMinimum",
        "format",
        "maxItems",
        "maximum",
        "minItems",
        "minimum",
        "multipleOf",
        "pattern",
    ]),
    refused: &[
        "oneOf",
        "allOf",
        "not",
        "if",
        "then",
        "else",
        "dependentRequired",
        "dependentSchemas",
        "prefixItems",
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
    ]),
    root_union: Some(Known),
    is_closed: true,
    requires_all: true,
    budgets: &[
        Budget { of: Measure::Properties, most: 5_000, refusal: Known },
        Budget { of: Measure::Levels, most: 10, refusal: Known },
        Budget { of: Measure::EnumValues, most: 1_000, refusal: Known },
        Budget { of: Measure::Characters, most: 120_000, refusal: Known },
        Budget { of: Measure::LongEnumCharacters, most: 15_000, refusal: Known },
    ],
    ..LOOSE
};

pub(super) const CLIENTS: Clients = Clients {
    needs_items: Some("OpenAI"),
    needs_simple_patterns: Some("OpenAI"),
    justify_a_loss: true,
    ..Clients::NONE
};

pub(super) static PROVIDER: Provider = Provider {
    id: "openai",
    rules: Rules {
        name_length: &[(64, Known)],
        description_length: &[(1_024, Unconfirmed)],
        tool_count: &[(128, Unconfirmed)],
        loose: LOOSE,
        strict: Some(STRICT),
        clients: CLIENTS,
        ..Rules::OPEN
    },
    define: |tool| json!({"type": "function", "function": tool.with([("parameters", tool.schema.clone()), ("strict", only_if(tool.is_strict))])}),
    list: |tools, _| tools,
    calls,
    results,
    image_types: Some(COMMON_IMAGE_TYPES),
};

fn calls(reply: &Value) -> Result<Vec<ToolCall>, String> {
    let choice = &reply["choices"][0];
    // The last three are what OpenAI-compatible servers say in place of `stop`.
    let endings = ["stop", "tool_calls", "function_call", "eos", "eos_token", "stop_sequence"];
    finished_list(reply, "/choices", &choice["finish_reason"], &endings)?;
    let calls = choice["message"]["tool_calls"].as_array().into_iter().flatten();
    calls
        .map(|call| {
            ToolCall::with_id(
                &call["id"],
                &call["function"]["name"],
                &call["function"]["arguments"],
            )
        })
        .collect()
}

fn results(answers: &[Answer]) -> Vec<Value> {
    let texts = answers.iter().map(|answer| json!({"role": "tool", "tool_call_id": answer.call.id, "content": answer.flagged_text()}));
    // A tool message can hold only text, so images follow in a user message.
    let images: Vec<_> = answers
        .iter()
        .flat_map(|answer| answer.output.image_urls())
        .map(|url| json!({"type": "image_url", "image_url": {"url": url}}))
        .collect();
    texts.chain((!images.is_empty()).then(|| json!({"role": "user", "content": images}))).collect()
}
