//! The lint rule `client-limit`, and which of its findings an export fixes.

use crewmaster::{Catalog, ExportOptions, Format, action};
use serde_json::{Value, json};

use crate::{exported, read, tool};

fn limits(catalog: &Catalog, options: impl Into<ExportOptions>) -> Vec<String> {
    let findings = catalog.lint([options]);
    assert!(
        findings.iter().all(|finding| finding.rule() == "client-limit" && !finding.is_error()),
        "{findings:#?}"
    );
    findings.iter().map(ToString::to_string).collect()
}

fn taking(property: Value) -> Catalog {
    tool(json!({"type": "object", "properties": {"x": property}}))
}

#[test]
fn a_name_has_to_leave_room_for_the_server_s() {
    let named = |length| read(json!([{"name": "n".repeat(length), "description": "Does it."}]));
    let sheets = || ExportOptions::from(Format::Mcp).server_name("sheets");
    assert_eq!(limits(&named(51), sheets()), [""; 0]);
    assert!(
        limits(&named(52), sheets())[0].ends_with("`sheets` leaves room for 51 in Claude Code")
    );
    assert!(limits(&named(59), sheets())[0].ends_with("51 in Claude Code and 53 in Cursor"));
    assert_eq!([56, 57].map(|length| limits(&named(length), Format::Mcp).len()), [0, 1]);
    assert_eq!(limits(&named(59), Format::OpenAi), [""; 0]);
}

#[test]
fn a_description_is_cut_as_javascript_counts_it() {
    let described =
        |text: String| limits(&read(json!([{"name": "t", "description": text}])), Format::Mcp);
    assert_eq!(described("é".repeat(2_048)), [""; 0]);
    assert_eq!(
        described("😀".repeat(1_025)),
        ["`t`: Claude Code cuts a description at 2048 characters; this has 2050"]
    );
}

#[test]
fn an_array_gets_items_that_change_no_meaning() {
    let pair = json!([{"type": "integer", "minimum": 1}, {"type": "string"}]);
    let either = json!({"anyOf": [{"type": "integer"}, {"type": "string"}]});
    let cases = [
        (json!({"type": "array"}), json!({})),
        (json!({"type": ["array", "null"]}), json!({})),
        (json!({"type": "array", "prefixItems": pair}), json!({})),
        (json!({"type": "array", "prefixItems": pair, "maxItems": 2}), either.clone()),
        (json!({"type": "array", "prefixItems": pair, "items": false}), either),
        (
            json!({"type": "array", "unevaluatedItems": {"type": "string"}}),
            json!({"type": "string"}),
        ),
    ];
    for (array, items) in cases {
        for format in [Format::Mcp, Format::OpenAi, Format::OpenAiResponses] {
            let catalog = taking(array.clone());
            assert!(limits(&catalog, format)[0].ends_with("for `items`; export mends this"));
            let mended = &exported(&catalog, format)["properties"]["x"];
            assert_eq!(mended["items"], items, "{array}");
            for value in [json!([]), json!([1, "a"]), json!([0, "a"]), json!([1, "a", 2])] {
                assert_eq!(
                    jsonschema::is_valid(mended, &value),
                    jsonschema::is_valid(&array, &value),
                    "{array}: {value}"
                );
            }
        }
    }
    assert_eq!(
        exported(&taking(json!({"type": "array"})), Format::Gemini)["properties"]["x"]["items"],
        json!({})
    );
}

#[expect(dead_code, reason = "the handler is only described")]
#[action(namespace = "clients", summary = "Moves it.")]
#[param(to: (i64, i64))]
fn shift() {}

#[test]
fn our_own_tuple_has_items_and_that_breaks_no_caller() {
    let catalog = crate::namespace("clients");
    let mut schema = catalog.action("clients_shift").unwrap().input_schema().clone();
    assert_eq!(limits(&catalog, Format::Mcp), [""; 0]);
    let with_items = tool(schema.clone());
    let items = schema["properties"]["to"].as_object_mut().unwrap().remove("items");
    assert_eq!(items, Some(json!({"type": "integer"})));
    assert!(!tool(schema).diff(&with_items).iter().any(|change| change.is_breaking()));
}

#[test]
fn a_parameter_needs_a_type_but_a_result_does_not() {
    assert_eq!(
        limits(&taking(json!({"description": "Any object."})), Format::Mcp),
        ["`t`: at `x`, Claude Code sends any value of a parameter with no type as a string"]
    );
    assert_eq!(
        limits(&taking(json!({"anyOf": [{"type": "string"}, {"type": "object"}]})), Format::Mcp),
        [""; 0]
    );
    let output = json!({"type": "object", "properties": {"any": {}, "list": {"type": "array"}}});
    let catalog = read(json!([{"name": "t", "description": "Does it.", "outputSchema": output}]));
    assert_eq!(limits(&catalog, Format::Mcp), [""; 0]);
}

#[test]
fn a_pattern_that_openai_refuses_moves_into_the_description() {
    let matching = |pattern| taking(json!({"type": "string", "pattern": pattern}));
    for pattern in [r"^[\p{L}\p{N} ]+$", r"^(?!\.).+$", "(?<=a)b"] {
        let catalog = matching(pattern);
        for options in [Format::OpenAiResponses.into(), Format::OpenAi.strict()] {
            let mended = &exported(&catalog, options)["properties"]["x"];
            assert_eq!(
                (mended.get("pattern"), &mended["description"]),
                (None, &json!(format!("(pattern: {})", json!(pattern))))
            );
        }
        assert!(limits(&catalog, Format::OpenAiResponses)[0].contains("in a `pattern`"));
        assert_eq!(catalog.lint([Format::OpenAi, Format::OpenAiResponses, Format::Mcp]).len(), 1);
        assert_eq!(exported(&catalog, Format::Mcp)["properties"]["x"]["pattern"], pattern);
    }
    for pattern in [r"\\p{2}", r"\(?=", "[(?=]", r"(?:a)\b"] {
        assert_eq!(limits(&matching(pattern), Format::OpenAi), [""; 0], "{pattern}");
    }
}

#[test]
fn an_enum_that_gemini_refuses_is_reported_and_rewritten() {
    let cases = [
        (
            json!({"type": "string", "enum": ["open", ""]}),
            "\"\" in an `enum`",
            json!({"type": "string", "description": "(enum: [\"open\",\"\"])"}),
        ),
        (
            json!({"enum": ["open"]}),
            "an `enum` with no type",
            json!({"type": "string", "enum": ["open"]}),
        ),
        (
            json!({"type": "integer", "enum": [1]}),
            "1 in an `enum`",
            json!({"type": "integer", "enum": [1]}),
        ),
    ];
    for (property, complaint, mended) in cases {
        let catalog = taking(property);
        for format in [Format::Gemini, Format::Mcp] {
            assert!(limits(&catalog, format)[0].contains(complaint), "{complaint}");
        }
        assert_eq!(exported(&catalog, Format::Gemini)["properties"]["x"], mended);
    }
}
