//! A misspelt name is one finding for a person, and two for a program.

use crate::{project, report, run};

const SOURCE: &str = r#"pub fn list() -> Value { json!([{
    "name": "weigh",
    "description": "Weighs.",
    "inputSchema": {"type": "object", "properties": {
        "bag": {"type": "string"},
        "scale": {"type": "object", "properties": {"unit": {"type": "string"}}},
    }},
    "outputSchema": {"type": "object", "additionalProperties": false, "required": ["grams"], "properties": {"grams": {}}},
}]) }
pub fn call(name: &str, args: &Value) -> Result<Value> {
    match name {
        "weigh" => Ok(json!({"grams": sdk::weigh(args["bag"].as_str(), args["scale"]["unit"].as_str())})),
        _ => Err(Unknown),
    }
}
"#;

/// The titles of the findings in the text, its last line, and the number of findings in the JSON.
fn audit_with(right: &str, wrong: &str) -> (Vec<String>, String, usize) {
    let folder = project(&[("a.rs", &SOURCE.replace(right, wrong))]);
    let (status, text, _) = run(&folder, &["audit", "a.rs"]);
    assert_eq!(status, 1, "{text}");
    let titles = text.lines().filter(|line| line.starts_with("error")).map(str::to_owned);
    let Ok(report) = report::of(&folder, &["audit", "a.rs"]) else { panic!("no report") };
    (titles.collect(), text.lines().last().unwrap().to_owned(), report.findings.len())
}

#[test]
fn the_text_shows_a_misspelling_as_one_finding() {
    let slips = [
        (r#"["bag"]"#, r#"["bagg"]"#, "reads `bagg`; did you mean `bag`?"),
        (r#"["bag"]"#, r#"["bga"]"#, "reads `bga`; did you mean `bag`?"),
        (r#"["unit"]"#, r#"["units"]"#, "reads `scale.units`; did you mean `scale.unit`?"),
        (r#""grams": sdk"#, r#""gram": sdk"#, "replies with `gram`; did you mean `grams`?"),
    ];
    for (right, wrong, message) in slips {
        let (titles, summary, in_json) = audit_with(right, wrong);
        assert!(matches!(&titles[..], [only] if only.ends_with(message)), "{titles:?}");
        assert!(summary.ends_with(": 1 error, 0 warnings"), "{summary}");
        assert_eq!(in_json, 2);
    }
}

#[test]
fn names_that_are_not_alike_stay_two_findings() {
    for other in ["container", "brags", "box", "at"] {
        let (titles, summary, in_json) = audit_with(r#"["bag"]"#, &format!("[{other:?}]"));
        assert_eq!((titles.len(), in_json), (2, 2), "{other}");
        assert!(summary.ends_with(": 2 errors, 0 warnings"), "{summary}");
    }
}
