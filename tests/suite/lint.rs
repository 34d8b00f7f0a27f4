//! `Catalog::lint`: its rules on names, descriptions and schemas. `clients` and `stale` test the
//! other rules.

use crewmaster::{Catalog, Format};
use serde_json::json;

use crate::{read, tool};

fn rules(catalog: &Catalog, formats: &[Format]) -> Vec<(String, String, bool)> {
    catalog
        .lint(formats.iter().copied())
        .iter()
        .map(|finding| (finding.tool().to_owned(), finding.rule().to_owned(), finding.is_error()))
        .collect()
}

fn expected(findings: &[(&str, &str, bool)]) -> Vec<(String, String, bool)> {
    findings
        .iter()
        .map(|&(tool, rule, is_error)| (tool.to_owned(), rule.to_owned(), is_error))
        .collect()
}

#[test]
fn what_makes_a_model_choose_badly_is_reported() {
    let long = "Fetch the current weather for one named city from the national";
    let catalog = read(json!([
        {"name": "a"},
        {"name": "b", "description": "List the files.", "inputSchema": {"type": "object", "required": ["gone"]}},
        {"name": "c", "description": "Lists files", "inputSchema": {"type": "object", "properties": {"n": {"type": "array", "items": {"minimum": 1, "default": 0}}}}},
        {"name": "d", "description": format!("{long} service")},
        {"name": "e", "description": format!("{long} office")},
        {"name": "f", "description": "Delete the files.", "inputSchema": {"type": "object", "properties": {"n": {}}, "anyOf": [{"required": ["n"]}]}},
    ]));
    let findings = [
        ("a", "no-description", true),
        ("b", "unknown-required", true),
        ("c", "bad-default", true),
        ("c", "near-identical", false),
        ("e", "near-identical", false),
    ];
    assert_eq!(rules(&catalog, &[]), expected(&findings));
}

#[test]
fn a_known_refusal_is_an_error_and_an_unconfirmed_one_a_warning() {
    let catalog = tool(json!({"type": "object", "properties": {"größe": {"type": "string"}}}));
    assert_eq!(
        rules(&catalog, &[Format::Anthropic, Format::Bedrock, Format::Mcp]),
        expected(&[("t", "refused", true), ("t", "unconfirmed", false)])
    );
}

#[test]
fn the_example_is_clean_for_anthropic_and_has_a_size() {
    let catalog = Catalog::builder().bundle("fabric").build().unwrap();
    assert_eq!(rules(&catalog, &[Format::Anthropic]), []);
    let ping = catalog.action("global_ping").unwrap();
    assert_eq!(ping.estimated_tokens(), json!(ping.schema()).to_string().len().div_ceil(4));
}

#[test]
fn a_tool_is_judged_as_it_stands() {
    let strict = read(
        json!([{"name": "t", "description": "Does it.", "strict": true, "parameters": {"type": "object", "properties": {}, "required": []}}]),
    );
    assert_eq!(rules(&strict, &[Format::OpenAi]), expected(&[("t", "refused", true)]));
    let of = |property| {
        rules(&tool(json!({"type": "object", "properties": {"a": property}})), &[Format::Anthropic])
    };
    assert_eq!(
        of(json!({"type": "array", "items": [{"type": "string"}]})),
        expected(&[("t", "unconfirmed", false)])
    );
    for malformed in [json!({"type": "STRING"}), json!({"minimum": "3"})] {
        assert_eq!(of(malformed), expected(&[("t", "refused", true)]));
    }
}
