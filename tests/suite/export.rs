//! Export to each provider's format, with its rules for names and its limits, and reading those
//! formats back.

use crewmaster::{Catalog, ExportOptions, Format};
use serde_json::{Value, json};

use crate::{exported, read, tool};

fn refusal(catalog: &Catalog, options: impl Into<ExportOptions>) -> String {
    catalog.export(options).unwrap_err().to_string()
}

fn many(count: usize, schema: Value) -> Catalog {
    read(
        (0..count)
            .map(|index| json!({"name": format!("t{index:04}"), "inputSchema": schema}))
            .collect(),
    )
}

#[test]
fn each_format_has_its_own_envelope_and_reads_back() {
    let schema = json!({"type": "object", "properties": {"q": {"type": "string"}}});
    let (name, description) = ("t", "Does it.");
    let expected = [
        json!([{"name": name, "description": description, "input_schema": schema}]),
        json!([{"type": "function", "function": {"name": name, "description": description, "parameters": schema}}]),
        json!([{"type": "function", "name": name, "description": description, "parameters": schema, "strict": false}]),
        json!([{"functionDeclarations": [{"name": name, "description": description, "parametersJsonSchema": schema}]}]),
        json!([{"toolSpec": {"name": name, "description": description, "inputSchema": {"json": schema}}}]),
        json!([{"name": name, "description": description, "inputSchema": schema}]),
    ];
    let catalog = tool(schema);
    for (&format, expected) in Format::ALL.iter().zip(expected) {
        assert_eq!(json!(catalog.export(format).unwrap()), expected);
        assert_eq!(
            [
                read(json!({"model": "m", "tools": expected})),
                read(json!({"result": {"tools": expected}}))
            ],
            [catalog.clone(), catalog.clone()]
        );
    }
}

#[test]
fn mcp_keeps_hints_and_metadata_and_never_shows_the_binding() {
    let tools = json!([{"name": "t", "title": "T", "inputSchema": {"type": "object"}, "icons": [{"src": "a"}], "annotations": {"readOnlyHint": false, "title": "U"}}]);
    assert_eq!(json!(read(tools.clone()).export(Format::Mcp).unwrap()), tools);
    let fabric = json!(crate::namespace("regional").export(Format::Mcp).unwrap());
    assert_eq!(
        (&fabric[0]["annotations"], fabric[0].get("binding")),
        (&json!({"readOnlyHint": false, "destructiveHint": true}), None)
    );
}

#[test]
fn gemini_s_older_dialect_is_read() {
    let declaration = json!({"name": "t", "parameters": {"type": "OBJECT", "properties": {"n": {"type": "INTEGER", "nullable": true}}}});
    let catalog =
        read(json!({"tools": [{"googleSearch": {}}, {"function_declarations": [declaration]}]}));
    assert_eq!(
        exported(&catalog, Format::Mcp),
        json!({"type": "object", "properties": {"n": {"type": ["integer", "null"]}}})
    );
}

#[test]
fn a_forbidden_name_is_respelled_unless_that_collides_or_is_too_long() {
    let export = read(json!([{"name": "files.read"}])).export(Format::OpenAi).unwrap();
    assert_eq!(
        (export.catalog_name("files_read"), export.losses()[0].tool()),
        (Some("files.read"), "files.read")
    );
    assert!(
        refusal(&read(json!([{"name": "a.b"}, {"name": "a_b"}])), Format::Anthropic)
            .contains("would both be named `a_b`")
    );
    let long = read(json!([{"name": "n".repeat(65)}]));
    assert!(refusal(&long, Format::OpenAi).contains("over 64 characters"));
    assert!(long.export(Format::Anthropic).unwrap().losses()[0].to_string().contains("may refuse"));
}

#[test]
fn budgets_name_the_place_where_they_run_out() {
    let optional =
        json!({"type": "object", "properties": {"a": {"type": "string"}, "b": {"type": "string"}}});
    assert!(many(12, optional.clone()).export(Format::Anthropic.strict()).is_ok());
    assert!(
        refusal(&many(13, optional.clone()), Format::Anthropic.strict())
            .starts_with("`t0012`: at `a`, anthropic refuses over 24 optional")
    );
    assert!(
        many(13, optional).export(Format::Bedrock.strict()).unwrap().losses()[0]
            .to_string()
            .contains("may refuse over 24")
    );
    assert!(
        refusal(&many(21, json!({"type": "object"})), Format::Anthropic.strict())
            .contains("over 20 strict tools")
    );
    assert!(
        refusal(&many(513, json!({"type": "object"})), Format::Gemini).contains("over 512 tools")
    );
    let deep = (0..11).fold(
        json!({"type": "string"}),
        |inner, _| json!({"type": "object", "properties": {"a": inner}}),
    );
    assert!(refusal(&tool(deep), Format::OpenAi.strict()).contains("over 10 levels"));
}

#[test]
fn strict_mode_refuses_maps_and_some_refuse_recursion() {
    let map = tool(
        json!({"type": "object", "properties": {"env": {"type": "object", "additionalProperties": {"type": "string"}}}}),
    );
    assert!(refusal(&map, Format::OpenAi.strict()).starts_with("`t`: at `env`,"));
    let tree = tool(
        json!({"type": "object", "properties": {"next": {"$ref": "#", "description": "More."}}}),
    );
    assert!(refusal(&tree, Format::Anthropic.strict()).contains("a recursive type"));
    assert_eq!(
        exported(&tree, Format::OpenAi.strict())["properties"]["next"],
        json!({"description": "More.", "anyOf": [{"$ref": "#/$defs/_"}, {"type": "null"}]})
    );
}

#[test]
fn deferring_hides_all_but_the_named_tools_and_adds_the_search() {
    let catalog = many(2, json!({"type": "object"}));
    for (format, search) in [
        (Format::Anthropic, "tool_search_tool_bm25_20251119"),
        (Format::OpenAiResponses, "tool_search"),
    ] {
        let tools = json!(catalog.export(format.deferred(["t0000"])).unwrap());
        assert_eq!(
            json!([tools[0]["defer_loading"], tools[1]["defer_loading"], tools[2]["type"]]),
            json!([null, true, search])
        );
        assert_eq!(read(tools).actions().count(), 2);
    }
    assert!(refusal(&catalog, Format::Gemini.deferred(["t0000"])).contains("cannot defer"));
    assert!(refusal(&catalog, Format::Anthropic.deferred(["gone"])).contains("`gone`"));
}

#[test]
fn what_pydantic_and_zod_generate_keeps_its_type() {
    let properties = json!({"a": {"anyOf": [{"not": {}}, {"type": "string"}]}, "b": {"$ref": "#/$defs/B", "maximum": 5}});
    let catalog = tool(
        json!({"type": "object", "properties": properties, "$defs": {"B": {"type": "integer", "maximum": 100}}}),
    );
    assert_eq!(
        exported(&catalog, Format::Gemini)["properties"],
        json!({"a": {"anyOf": [{"type": "string"}]}, "b": {"type": "integer", "maximum": 5}})
    );
}

#[test]
fn nothing_is_dropped_in_silence() {
    let open = json!({"type": "object", "additionalProperties": true});
    assert_eq!(exported(&tool(open.clone()), Format::Gemini), open);
    assert!(
        refusal(&tool(json!({"a": {"type": "string"}})), Format::Mcp)
            .contains("not under `properties`")
    );
    let strict = read(json!([{"name": "t", "strict": true, "input_examples": []}]));
    assert_eq!(strict.export(Format::OpenAi).unwrap().losses().len(), 2);
    let output =
        read(json!([{"name": "t", "outputSchema": {"type": "object", "properties": {"b": true}}}]));
    assert_eq!(
        output.export(Format::Mcp).unwrap().value()[0]["outputSchema"]["properties"]["b"],
        json!({})
    );
}
