//! What a report says of its own reach, and what `--explain` adds to it.

use serde_json::{Value, json};

use crate::{project, run};

const LIST: &str = r#"pub fn list() -> Value { json!([
    {"name": "brew", "description": "Brews.", "inputSchema": {"properties": {"cups": {}, "foam": {}}}},
    {"name": "post", "description": "Posts.", "inputSchema": {"properties": {"to": {}}}, "outputSchema": {"type": "object"}},
    {"name": "grind", "description": "Grinds.", "inputSchema": {"properties": {"grade": {}}}},
]) }
pub fn start(host: &mut sdk::Host, mill: Mill) { host.plug("grind", mill); }
"#;

const DISPATCHER: &str = r#"pub fn call_tool(name: &str, args: &Value) -> Reply {
    match name {
        "brew" => brew(args["cups"].as_u64()),
        "post" => sdk::post(args),
        "rinse" => rinse(args["long"].as_bool()),
        _ => Err(Unknown),
    }
}
"#;

fn output(source: &str, arguments: &[&str]) -> (i32, String) {
    let arguments = [arguments, &["a.rs"]].concat();
    let (status, stdout, stderr) = run(&project(&[("a.rs", source)]), &arguments);
    assert_eq!(stderr, "");
    (status, stdout)
}

fn json(source: &str, arguments: &[&str]) -> Value {
    serde_json::from_str(&output(source, arguments).1).unwrap()
}

#[test]
fn every_format_says_how_much_is_proven() {
    let source = format!("{LIST}{DISPATCHER}");
    let coverage = json!({
        "names": {"proven": 3, "unproven": 1},
        "params": {"proven": 2, "unproven": 2},
        "results": {"proven": 0, "unproven": 1},
    });
    assert_eq!(json(&source, &["audit", "--format", "json"])["coverage"], coverage);
    let sarif = json(&source, &["audit", "--format", "sarif"]);
    assert_eq!(sarif["runs"][0]["properties"]["coverage"], coverage);
    let line = "names: 3 proven, 1 not; parameters: 2 proven, 2 not; results: 0 proven, 1 not\n";
    assert!(output(&source, &["audit"]).1.contains(line));
}

#[test]
fn an_allowed_unchecked_still_counts_as_unproven() {
    let source = r#"
        #[crewmaster::action(summary = "Posts.", allow = [unchecked])]
        #[param(to: String, "Whom.")]
        fn post(args: &Value) { sdk::post(args) }
        #[crewmaster::dispatch]
        fn call(name: &str, args: &Value) { match name { "post" => post(args), _ => {} } }
    "#;
    let report = json(source, &["--format", "json"]);
    assert_eq!(report["findings"], json!([]));
    assert_eq!(report["coverage"]["params"], json!({"proven": 0, "unproven": 1}));
}

#[test]
fn a_run_that_compared_nothing_says_so_first() {
    let (status, text) = output(DISPATCHER, &["audit"]);
    assert_eq!(status, 0);
    assert!(text.lines().next().unwrap().contains("nothing was compared"), "{text}");
    assert!(text.lines().last().unwrap().starts_with("compared nothing"), "{text}");
    assert!(!text.contains("no drift"));
    assert_eq!(output(DISPATCHER, &["audit", "--deny-warnings"]).0, 1);
}

#[test]
fn evidence_is_given_only_on_request() {
    let source = format!("{LIST}{DISPATCHER}");
    let mut explained = json(&source, &["audit", "--format", "json", "--explain"]);
    let reasons = explained["dispatchers"][0].as_object_mut().unwrap().remove("reasons").unwrap();
    let pairing = "it shares 2 names with the list at a.rs:2";
    assert!(reasons.as_array().unwrap().contains(&pairing.into()), "{reasons}");
    for finding in explained["findings"].as_array_mut().unwrap() {
        assert!(finding.as_object_mut().unwrap().remove("steps").unwrap().is_array());
    }
    assert_eq!(explained, json(&source, &["audit", "--format", "json"]));

    let (plain, text) = (output(&source, &["audit"]).1, output(&source, &["audit", "--explain"]).1);
    for line in
        [pairing, "a.rs:11: `call_tool` takes `rinse` here", "a.rs:6: other code uses the name"]
    {
        assert!(text.contains(line) && !plain.contains(line), "{line} in {text}");
    }
}

#[test]
fn a_very_long_line_is_named_but_not_shown() {
    let source = format!("{LIST}{}{}", " ".repeat(2000), DISPATCHER.replace('\n', " "));
    let text = output(&source, &["audit"]).1;
    let column = source.lines().last().unwrap().find("\"rinse\"").unwrap() + 1;
    assert!(text.contains(&format!("a.rs:7:{column}")) && !text.contains("Err(Unknown)"), "{text}");
}
