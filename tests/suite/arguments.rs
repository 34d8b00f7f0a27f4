//! The repair and validation of a call's arguments.

use crewmaster::{Context, ErrorKind, ToolSchema};
use fastrand::Rng;
use serde_json::{Value, json};

use crate::generate;
use crate::support::{echo, registry_of};

fn one(property: Value) -> ToolSchema {
    ToolSchema::new("t", "", json!({"type": "object", "properties": {"a": property}}))
}

#[test]
fn each_case_in_the_file_is_repaired_or_refused_as_it_expects() {
    let cases: Vec<Value> = serde_json::from_str(include_str!("../cases/arguments.json")).unwrap();
    for case in cases {
        let schema = ToolSchema::new("t", "", case["schema"].clone());
        let parsed = schema.parse_arguments(case["arguments"].as_str().unwrap());
        let Some(mentions) = case["expect"]["error_mentions"].as_array() else {
            assert_eq!(parsed.as_ref(), Ok(&case["expect"]["value"]), "{}", case["id"]);
            continue;
        };
        let error = parsed.expect_err(&case["id"].to_string());
        assert_eq!(error.kind(), ErrorKind::InvalidArguments);
        for word in mentions.iter().map(|word| word.as_str().unwrap().to_lowercase()) {
            assert!(error.to_string().to_lowercase().contains(&word), "{}: {error}", case["id"]);
        }
    }
}

#[test]
fn repairs_reach_into_unions_tuples_maps_and_references() {
    let tagged = |tag: &str, ty: &str| json!({"type": "object", "properties": {"kind": {"const": tag}, "size": {"type": ty}}, "required": ["kind"]});
    let shapes = json!({"oneOf": [tagged("box", "integer"), tagged("word", "string")]});
    let nullable = json!({"anyOf": [{"type": "integer"}, {"type": "null"}]});
    for (property, given, repaired) in [
        (&shapes, json!({"kind": "box", "size": "3"}), json!({"kind": "box", "size": 3})),
        (&shapes, json!({"kind": "WORD", "size": 3}), json!({"kind": "word", "size": "3"})),
        (&shapes, json!(r#"{"kind": "box"}"#), json!({"kind": "box"})),
        (&nullable, json!("4"), json!(4)),
        (&nullable, json!(4.0), json!(4)),
        (&json!({"type": "number"}), json!(4.0), json!(4.0)),
        (&json!({"enum": [1, 2]}), json!("2"), json!(2)),
        (
            &json!({"prefixItems": [{"type": "boolean"}], "items": {"type": "integer"}}),
            json!(["true", "1"]),
            json!([true, 1]),
        ),
        (
            &json!({"additionalProperties": {"type": "integer"}}),
            json!({"a/b~": "1"}),
            json!({"a/b~": 1}),
        ),
        (
            &json!({"anyOf": [{"$ref": "#"}, {"type": "integer"}]}),
            json!({"a": {"a": "1"}}),
            json!({"a": {"a": 1}}),
        ),
    ] {
        let parsed = one(property.clone()).parse_arguments(&json!({"a": given}).to_string());
        assert_eq!(parsed, Ok(json!({"a": repaired})), "{given}");
    }
    for text in [
        "\u{feff}{\"a\": [1,\r\n],\r\n}",
        "```\n{\"a\": [1]}```",
        " ```JSON\r\n{\"a\": [1],}\r\n```\n",
    ] {
        assert_eq!(one(json!({})).parse_arguments(text), Ok(json!({"a": [1]})), "{text}");
    }
}

#[test]
fn what_has_two_readings_or_loses_digits_is_refused() {
    let either = json!({"anyOf": [{"type": "array", "items": {"type": "integer"}}, {"type": "array", "items": {"type": "string"}}]});
    for (property, given) in [
        (either, r#"[1, "2"]"#),
        (json!({"type": "number"}), r#""123456789012345678901234567890""#),
        (json!({"type": "integer"}), "1e30"),
        (json!({"type": "integer"}), r#"" 3""#),
        (json!({"type": "array"}), "[,]"),
        (json!({"type": "string"}), "true"),
    ] {
        assert!(one(property).parse_arguments(&format!(r#"{{"a": {given}}}"#)).is_err(), "{given}");
    }
}

#[test]
fn an_error_lists_every_fault_with_its_path() {
    let item = json!({"type": "object", "properties": {"id": {"type": "integer", "minimum": 1}}, "required": ["id"], "additionalProperties": false});
    let schema = one(json!({"anyOf": [{"type": "array", "items": item}, {"type": "null"}]}));
    let error =
        schema.parse_arguments(r#"{"a": [{"id": 0}, {"idd": 1}]}"#).unwrap_err().to_string();
    let mut lines: Vec<_> = error.lines().collect();
    lines.sort_unstable();
    assert_eq!(
        lines,
        [
            "- `a[0].id`: expected an integer (at least 1), got 0",
            "- `a[1].id`: is required; expected an integer (at least 1)",
            "- `a[1].idd`: is unknown; did you mean `id`?",
            "invalid arguments:",
        ]
    );
    let none = ToolSchema::new("t", "", json!({"type": "object", "additionalProperties": false}));
    assert!(
        none.parse_arguments(r#"{"x": 1}"#).unwrap_err().to_string().contains("`x`: is unknown")
    );
}

#[test]
fn nested_unions_cannot_multiply_the_work() {
    let option = |key: &str| json!({"type": "object", "properties": {"a": {"$ref": "#/properties/a"}, key: {"type": "null"}}});
    let schema = one(json!({"anyOf": [option("b"), option("c")]}));
    let text =
        format!("{}1.0{}", r#"{"a":"#.repeat(60), "}".repeat(60)).replace("1.0", r#"{"z": 1.0}"#);
    assert!(schema.parse_arguments(&text).is_ok());
}

#[test]
fn a_raw_line_break_in_a_string_is_kept() {
    let text = one(json!({"type": "string"}));
    assert_eq!(
        text.parse_arguments("{\n\"a\": \"1\r\n\t2\\\\\n\",\n}"),
        Ok(json!({"a": "1\r\n\t2\\\n"}))
    );
    assert!(text.parse_arguments("{\"a\": \"1\\\n2\"}").is_err());
    assert!(text.parse_arguments("{\"a\": \"1\n}").unwrap_err().to_string().contains("incomplete"));
}

#[test]
fn an_error_is_short_whatever_the_arguments_and_the_schema() {
    let words: Vec<_> = (0..2_000).map(|index| format!("word{index}")).collect();
    let list = one(json!({"type": "array", "items": {"enum": words}}));
    let closed = one(json!({"type": "object", "additionalProperties": false}));
    let key = "k".repeat(100_000);
    for (schema, text) in [
        (&list, json!({"a": vec!["x"; 1_000]}).to_string()),
        (&closed, json!({"a": {&key: 1}}).to_string()),
        (&closed, format!(r#"{{"{key}": 1, "{key}": 2}}"#)),
    ] {
        let error = schema.parse_arguments(&text).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidArguments);
        assert!((50..4_096).contains(&error.to_string().len()), "{error}");
    }
}

#[test]
fn conditions_and_negations_are_explained() {
    for (property, given, fault) in [
        (
            json!({"if": {"required": ["x"]}, "then": {"required": ["y"]}}),
            json!({"x": 1}),
            "`a.y`: is required",
        ),
        (json!({"not": {"const": 1}}), json!(1), r#"`a`: 1 does not meet {"not":{"const":1}}"#),
        (
            json!({"oneOf": [{"minimum": 0}, {"maximum": 9}]}),
            json!(1),
            "`a`: 1 fits several options",
        ),
        (json!({"uniqueItems": true}), json!([1, 1]), "`a`: [1,1] has non-unique elements"),
        (
            json!({"allOf": [{"properties": {"size": {}}}], "unevaluatedProperties": false}),
            json!({"sise": 1}),
            "`a.sise`: is unknown; did you mean `size`?",
        ),
    ] {
        let error = one(property).parse_arguments(&json!({"a": given}).to_string()).unwrap_err();
        assert!(error.to_string().contains(fault), "{error}");
    }
}

#[tokio::test]
async fn json_in_strings_counts_against_the_limit_on_memory() {
    let registry = registry_of([echo(one(json!({"items": {"type": "array"}})))]);
    let (context, list) =
        (Context::default().with_argument_limits(1 << 20, 9), json!(vec![json!({"": 0}); 1_000]));
    let quoted = |count| json!({"a": vec![list.to_string(); count]});
    assert!(registry.call_value("t", quoted(2), &context).await.is_ok());
    assert!(registry.call_value("t", quoted(20), &context).await.is_err());
}

#[tokio::test]
async fn limits_and_repair_are_the_hosts_to_set() {
    let registry = registry_of([echo(one(json!({"type": ["integer", "array"]})))]);
    let nested =
        |levels: usize| format!(r#"{{"a": {}{}}}"#, "[".repeat(levels - 1), "]".repeat(levels - 1));
    let kind = async |text: &str, context: &Context| {
        registry.call("t", text, context).await.err().map(|error| error.kind())
    };
    let usual = Context::default();
    assert_eq!(kind(&nested(100), &usual).await, None);
    assert_eq!(kind(&nested(101), &usual).await, Some(ErrorKind::LimitExceeded));
    assert_eq!(kind(&nested(1_000_000), &usual).await, Some(ErrorKind::LimitExceeded));
    assert_eq!(kind(&" ".repeat((16 << 20) + 1), &usual).await, Some(ErrorKind::LimitExceeded));
    let small = Context::default().with_argument_limits(20, 2);
    for value in [json!({"a": [[]]}), json!({"b": "x".repeat(20)})] {
        let error = registry.call_value("t", value, &small).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::LimitExceeded);
    }
    for text in [r#"{"a": "1"}"#, r#"{"a": 1,}"#] {
        assert_eq!(kind(text, &usual).await, None);
        assert_eq!(
            kind(text, &usual.clone().with_repair(false)).await,
            Some(ErrorKind::InvalidArguments)
        );
    }
}

/// Arguments given as text take the fast path where there is one, and a `Value` never does. So
/// passing both compares the two paths.
#[tokio::test]
async fn valid_arguments_are_never_altered_and_both_paths_agree() {
    let (mut rng, context) = (Rng::with_seed(5), Context::default());
    let (mut valid, mut repaired, mut refused) = (0, 0, 0);
    for _ in 0..600 {
        let schema = generate::object(&mut rng, 2);
        let validator = jsonschema::validator_for(&schema).unwrap();
        let mut registry = crewmaster::Registry::new();
        registry.register("*", echo(ToolSchema::new("t", "", schema.clone()))).unwrap();
        for _ in 0..20 {
            let given = generate::value(&mut rng, &schema, &schema, 5);
            let text = registry.call("t", &given.to_string(), &context).await;
            assert_eq!(
                text,
                registry.call_value("t", given.clone(), &context).await,
                "{schema} {given}"
            );
            match (validator.is_valid(&given), text) {
                (true, output) => {
                    assert_eq!(output.unwrap().as_json(), Some(&given), "{schema}");
                    valid += 1;
                }
                (false, Ok(output)) => {
                    assert!(validator.is_valid(output.as_json().unwrap()), "{schema} {given}");
                    repaired += 1;
                }
                (false, Err(error)) => {
                    assert!(!error.to_string().contains("do not fit"), "{schema} {given}");
                    refused += 1;
                }
            }
        }
    }
    assert!(valid > 1_000 && repaired > 200 && refused > 1_000, "{valid} {repaired} {refused}");
}

#[tokio::test]
async fn the_fast_path_takes_no_text_that_the_general_one_reads_otherwise() {
    let record = json!({"type": "object", "properties": {"l": {"type": "array", "items": {"type": "integer"}}}, "required": ["l"]});
    let properties = json!({"s": {"type": "string"}, "n": {"type": "integer", "maximum": 300}, "b": {"type": "boolean"}, "x": {}, "r": record});
    let schema = ToolSchema::new(
        "t",
        "",
        json!({"type": "object", "properties": properties, "required": ["n"], "additionalProperties": false}),
    );
    let (registry, context, mut rng) =
        (registry_of([echo(schema.clone())]), Context::default(), Rng::with_seed(9));
    let pieces = [
        "\"", "\\", ",", ":", "}", "{", "]", "0", "9", "-", ".0", "e1", " ", "\n", "\u{1}", "é",
        "true", "\"n\":1,", "\\u0041", "",
    ];
    let mut accepted = 0;
    for _ in 0..3_000 {
        let mut text =
            r#"{"s": "ab", "n": 25, "b": false, "x": [1], "r": {"l": [-1, 2]}}"#.to_owned();
        for _ in 0..rng.u8(1..3) {
            let [start, end] = [rng.usize(..=text.len()); 2].map(|at| text.floor_char_boundary(at));
            text.replace_range(
                start..text.ceil_char_boundary(end + rng.usize(..2)),
                rng.choice(pieces).unwrap(),
            );
        }
        let called = registry
            .call("t", &text, &context)
            .await
            .map(|output| output.as_json().unwrap().clone());
        assert_eq!(called, schema.parse_arguments(&text), "{text}");
        accepted += usize::from(called.is_ok());
    }
    assert!(accepted > 200, "{accepted}");
}
