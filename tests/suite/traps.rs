//! Rust types whose generated schemas providers or clients have refused.

#![expect(dead_code, reason = "the types and handlers are only described")]

use std::borrow::Cow;

use crewmaster::{Catalog, Format, Output, action};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::{Value, json};

use crate::exported;

#[derive(JsonSchema)]
enum Level {
    /// Later.
    Low,
    /// Now.
    High,
}

#[derive(JsonSchema)]
struct Job {
    /// How urgent.
    level: Level,
}

#[derive(JsonSchema)]
enum Source {
    Text { body: String },
    Link { url: String },
}

struct Url;

impl JsonSchema for Url {
    fn schema_name() -> Cow<'static, str> {
        "Url".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "format": "uri"})
    }
}

#[crewmaster::capabilities(namespace = "traps")]
impl Job {
    #[action(name = "job")]
    #[param(..Job)]
    #[action(name = "source")]
    #[param(x: Source)]
    #[action(name = "optional")]
    #[param(note: Option<String>)]
    #[param(limit: Option<i64>)]
    #[action(name = "page")]
    #[param(x: usize)]
    #[action(name = "any")]
    #[param(x: Value)]
    #[returns(payload: Value)]
    #[action(name = "ping")]
    #[action(name = "nested")]
    #[param(x: Option<Job>)]
    #[action(name = "point")]
    #[param(x: (i64, i64))]
    #[action(name = "pair")]
    #[param(x: (i64, String))]
    #[action(name = "url")]
    #[param(x: Url)]
    #[action(name = "umlaut")]
    #[param(größe: u32)]
    fn handler() {}
}

fn only(name: &str) -> Catalog {
    Catalog::builder()
        .namespace("traps")
        .filter(|action| action.binding().action() == name)
        .build()
        .unwrap()
}

#[test]
fn a_documented_enum_is_inlined_as_strings_with_both_descriptions() {
    let level = &exported(&only("job"), Format::OpenAi.strict())["properties"]["level"];
    assert_eq!(
        level,
        &json!({"type": "string", "enum": ["Low", "High"], "description": "How urgent.\n\n- Low: Later.\n- High: Now."})
    );
}

#[test]
fn variants_with_data_become_any_of_under_a_property() {
    let export = only("source").export(Format::OpenAi.strict()).unwrap();
    let root = &export.value()[0]["function"]["parameters"];
    assert_eq!(
        (
            root["properties"]["x"]["anyOf"].as_array().unwrap().len(),
            root.get("anyOf"),
            export.losses().len()
        ),
        (2, None, 0)
    );
}

#[test]
fn a_union_at_the_root_is_refused_by_name() {
    let union =
        crate::tool(json!({"anyOf": [{"properties": {"body": {}}}, {"properties": {"url": {}}}]}));
    assert!(
        union
            .export(Format::Anthropic)
            .unwrap_err()
            .to_string()
            .starts_with("`t`: anthropic refuses `anyOf` at the root")
    );
}

#[test]
fn an_option_has_one_plain_type_outside_openai_strict() {
    for &format in Format::ALL {
        let expected = json!({"type": "object", "properties": {"note": {"type": "string"}, "limit": {"type": "integer"}}});
        assert_eq!(exported(&only("optional"), format), expected, "{format}");
    }
    let strict = exported(&only("optional"), Format::OpenAi.strict());
    assert_eq!(
        [&strict["required"], &strict["properties"]["limit"]["type"]],
        [&json!(["limit", "note"]), &json!(["integer", "null"])]
    );
}

#[test]
fn an_unsigned_integer_has_no_format_and_a_minimum_only_where_allowed() {
    assert_eq!(
        exported(&only("page"), Format::Mcp)["properties"]["x"],
        json!({"type": "integer", "minimum": 0})
    );
    assert_eq!(
        exported(&only("page"), Format::Anthropic.strict())["properties"]["x"],
        json!({"type": "integer", "description": "(minimum: 0)"})
    );
}

#[test]
fn any_value_is_an_empty_schema_which_strict_mode_reports() {
    assert_eq!(
        only("any").export(Format::Mcp).unwrap().value()[0]["outputSchema"]["properties"]["payload"],
        json!({})
    );
    assert!(
        only("any")
            .export(Format::OpenAi.strict())
            .unwrap_err()
            .to_string()
            .starts_with("`traps_any`: at `x`,")
    );
}

#[test]
fn no_parameters_are_empty_properties_for_openai_and_no_schema_for_gemini() {
    assert_eq!(
        exported(&crate::tool(json!({"type": "object"})), Format::OpenAi),
        json!({"type": "object", "properties": {}})
    );
    assert_eq!(
        json!(only("ping").export(Format::Gemini).unwrap()),
        json!([{"functionDeclarations": [{"name": "traps_ping"}]}])
    );
}

#[test]
fn a_struct_is_inlined_with_its_type_visible_and_no_dialect_named() {
    let foreign = crate::tool(
        json!({"$schema": "x", "type": "object", "properties": {"x": {"$ref": "#/$defs/A"}}, "$defs": {"A": {"type": "object"}}}),
    );
    for (&format, catalog) in
        Format::ALL.iter().flat_map(|format| [(format, only("nested")), (format, foreign.clone())])
    {
        let schema = exported(&catalog, format);
        assert!(
            schema["properties"]["x"]["type"] == "object" && !schema.to_string().contains('$'),
            "{format}: {schema}"
        );
    }
}

#[test]
fn a_tuple_gets_items_and_a_mixed_one_is_reported() {
    assert_eq!(
        exported(&only("point"), Format::Gemini)["properties"]["x"],
        json!({"type": "array", "items": {"type": "integer"}, "minItems": 2, "maxItems": 2})
    );
    assert!(
        only("pair").export(Format::Gemini).unwrap().losses()[0]
            .to_string()
            .contains("at `x`, gemini may refuse `prefixItems`")
    );
}

#[test]
fn a_format_that_the_target_lacks_moves_into_the_description() {
    assert_eq!(
        exported(&only("url"), Format::Gemini)["properties"]["x"],
        json!({"type": "string", "description": "(format: \"uri\")"})
    );
}

#[test]
fn responses_is_told_that_a_tool_is_not_strict() {
    assert_eq!(
        only("optional").export(Format::OpenAiResponses).unwrap().value()[0]["strict"],
        false
    );
}

#[test]
fn a_key_outside_ascii_is_an_error_that_names_tool_and_key() {
    assert!(
        only("umlaut")
            .export(Format::Anthropic)
            .unwrap_err()
            .to_string()
            .starts_with("`traps_umlaut`: at `größe`,")
    );
}

#[test]
fn a_result_with_a_ref_goes_to_gemini_as_a_string() {
    let calls = Format::Gemini
        .tool_calls(
            &json!({"candidates": [{"content": {"parts": [{"functionCall": {"name": "t"}}]}}]}),
        )
        .unwrap();
    let result = json!({"shape": {"$ref": "#/$defs/A"}});
    let messages =
        Format::Gemini.tool_results([(&calls[0], Ok::<_, String>(Output::json(result.clone())))]);
    assert_eq!(
        messages[0]["parts"][0],
        json!({"functionResponse": {"name": "t", "response": {"output": result.to_string()}}})
    );
}
