//! `adopt`, and the options that it shares with `audit`.

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{project, run};

const BEFORE: &str = include_str!("../adopt/before.rs");
const AFTER: &str = include_str!("../adopt/after.rs");
const EXACT: &str = include_str!("../adopt/exact.rs");
const RESULTS_BEFORE: &str = include_str!("../adopt/results_before.rs");
const RESULTS_AFTER: &str = include_str!("../adopt/results_after.rs");

const NO_LIST: &str = r#"fn call(name: &str, args: &Value) {
    let id = args["id"].as_u64();
    match name {
        "paint" | "colour" => paint(args),
        "dry" => wait(id, args["minutes"].as_u64()),
        _ => {}
    }
}
fn paint(args: &Value) -> Result<()> {
    let hue = args.get("hue").or(args.get("tint"));
    mix(hue);
    match args["finish"].as_str().ok_or(Missing)? { "matt" => Ok(()), _ => Err(Bad) }
}
"#;

#[test]
fn adopt_only_inserts_lines_and_a_second_run_changes_nothing() {
    let as_windows_saves_it = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    for (before, after) in [
        (BEFORE.to_owned(), AFTER.to_owned()),
        (as_windows_saves_it(BEFORE), as_windows_saves_it(AFTER)),
    ] {
        let folder = project(&[("a.rs", &before)]);
        let read = || fs::read_to_string(folder.path().join("a.rs")).unwrap();
        assert!(
            run(&folder, &["adopt", "a.rs", "--dry-run"]).1.starts_with("--- a/a.rs\n+++ b/a.rs\n")
        );
        assert_eq!(read(), before);

        let (status, said, _) = run(&folder, &["adopt", "a.rs"]);
        assert!(
            status == 0
                && said.contains("`debug` is dispatched, but not in the catalog")
                && said.contains("cargo add --path CHECKOUT/runtime crewmaster"),
            "{said}"
        );
        assert_eq!(read(), after);
        assert_eq!(run(&folder, &["adopt", "a.rs"]).1, "nothing to annotate\n");
        assert_eq!(read(), after);
        assert_eq!(run(&folder, &["a.rs"]).0, 0);
    }
}

#[test]
fn exact_keeps_each_schema_as_it_is() {
    let folder = project(&[("a.rs", BEFORE)]);
    run(&folder, &["adopt", "a.rs", "--exact"]);
    assert_eq!(fs::read_to_string(folder.path().join("a.rs")).unwrap(), EXACT);
}

/// The lines that `adopt` adds for one listed tool, whose handler has `docs` above it.
fn annotation(description: &str, schema: Value, docs: &str) -> String {
    let list = json!([{"name": "dry", "description": description, "inputSchema": schema}]);
    let source = format!(
        "fn call(name: &str, args: &Value) {{ match name {{ \"dry\" => dry(args), _ => {{}} }} }}\n\
         {docs}#[inline]\nfn dry(args: &Value) {{ wait(args[\"x\"].is_null()) }}\n"
    );
    let folder = project(&[("a.rs", &source), ("list.json", &list.to_string())]);
    run(&folder, &["adopt", "a.rs", "--catalog", "list.json", "--dispatch", "call"]);
    let adopted = fs::read_to_string(folder.path().join("a.rs")).unwrap();
    let (_, attributes) = adopted.split_once("_ => {} } }\n").unwrap();
    attributes.split_once("\nfn dry").unwrap().0.to_owned()
}

#[test]
fn a_description_is_a_doc_comment_where_that_gives_the_same_text() {
    let action = "#[inline]\n#[crewmaster::action(name = \"dry\")]";
    let written = |text: &str, docs| annotation(text, json!({"type": "object"}), docs);
    assert_eq!(written("Dry.\n\n- Slowly.", ""), format!("/// Dry.\n///\n/// - Slowly.\n{action}"));
    assert_eq!(written("Dry.", "/// Dry.\n"), format!("/// Dry.\n{action}"));
    assert!(written("Dry.", "/// For programmers.\n").contains("summary = \"Dry.\""));
    let long = "word ".repeat(20) + "end";
    for text in ["Dry. ", "a\n# b", "a\n\n    b", "```\na\n```", "a\r\nb", "[a]", "- a\nb", &long] {
        let written = written(text, "");
        assert!(written.contains("summary = ") && !written.contains("///"), "{written}");
    }
}

#[test]
fn a_schema_becomes_keys_where_they_mean_the_same() {
    let cases = [
        (json!({"type": "string", "default": null}), "x: Option<String>"),
        (json!({"type": ["integer", "null"], "minimum": 1}), "x: Option<i64>, min = 1, nullable"),
        (json!({"anyOf": [{"type": "null"}, {"type": "boolean"}]}), "x: Option<bool>, nullable"),
        (json!({"const": "a"}), r#"x: Option<String>, values = ["a"]"#),
        (
            json!({"type": "array", "items": {"enum": ["a"]}}),
            r#"x: Option<Vec<String>>, values = ["a"]"#,
        ),
        (
            json!({"type": "object", "additionalProperties": true}),
            r#"name = "x", type = "object", required = false"#,
        ),
        (
            json!({"enum": [1, "a"]}),
            r##"name = "x", schema = r#"{"enum": [1, "a"]}"#, required = false"##,
        ),
    ];
    for (property, keys) in cases {
        let schema = json!({"$schema": "", "title": "Dry", "type": "object", "required": [], "properties": {"x": property}});
        assert_eq!(
            annotation("Dry.", schema, "").lines().last().unwrap(),
            format!("#[param({keys})]")
        );
    }
}

#[test]
fn the_descriptions_of_a_derived_schema_are_kept() {
    let source = r#"/// Takes a minute.
#[derive(Deserialize, JsonSchema)]
struct Brew {
    /// How strong.
    strength: Strength,
    /// For whom.
    guest: Option<String>,
}
#[derive(Deserialize, JsonSchema)]
enum Strength {
    /// One scoop.
    Mild,
    Bold,
}
/// Rinse the pot.
#[derive(Deserialize, JsonSchema)]
struct Rinse {}
fn tools() -> Value {
    json!([
        {"name": "brew", "description": "Brew a pot.", "inputSchema": schema_for!(Brew)},
        {"name": "rinse", "description": text_of::<Rinse>(), "inputSchema": schema_for!(Rinse)},
    ])
}
fn call(name: &str, args: Value) -> Result<()> {
    match name {
        "brew" => pour(from_value::<Brew>(args)?),
        "rinse" => drain(from_value::<Rinse>(args)?),
        _ => Err(Unknown),
    }
}
"#;
    let diff = run(&project(&[("a.rs", source)]), &["adopt", "a.rs", "--dry-run"]).1;
    let added: Vec<_> = diff.lines().filter_map(|line| line.strip_prefix("+        ")).collect();
    let expected = [
        "/// Brew a pot.",
        r#"#[crewmaster::action(name = "brew", why = "Takes a minute.")]"#,
        r#"#[param(strength: String, "How strong.\n\n- Mild: One scoop.", values = ["Mild", "Bold"])]"#,
        r#"#[param(guest: Option<String>, "For whom.", nullable)]"#,
        "/// Rinse the pot.",
        r#"#[crewmaster::action(name = "rinse")]"#,
    ];
    assert_eq!(added, expected, "{diff}");
}

#[test]
fn returns_describes_what_the_code_replies() {
    let read = |folder: &TempDir| fs::read_to_string(folder.path().join("a.rs")).unwrap();
    let at_once = project(&[("a.rs", RESULTS_BEFORE)]);
    run(&at_once, &["adopt", "a.rs", "--returns"]);
    assert_eq!(read(&at_once), RESULTS_AFTER);
    assert_eq!(run(&at_once, &["adopt", "a.rs", "--returns"]).1, "nothing to annotate\n");
    let (status, said, _) = run(&at_once, &["a.rs", "--deny-warnings"]);
    assert_eq!(status, 0, "{said}");

    let in_two_steps = project(&[("a.rs", RESULTS_BEFORE)]);
    run(&in_two_steps, &["adopt", "a.rs"]);
    assert_eq!(read(&in_two_steps).matches("#[returns(").count(), 1, "only the `outputSchema`");
    run(&in_two_steps, &["adopt", "a.rs", "--returns"]);
    assert_eq!(read(&in_two_steps), RESULTS_AFTER);
}

#[test]
fn with_no_list_the_params_come_from_what_the_code_reads() {
    let folder = project(&[("a.rs", NO_LIST)]);
    let (status, _, complaint) = run(&folder, &["adopt", "a.rs"]);
    assert!(
        status == 2 && complaint.contains("name it with `--dispatch a.rs:call`"),
        "{complaint}"
    );
    assert_eq!(fs::read_to_string(folder.path().join("a.rs")).unwrap(), NO_LIST);

    run(&folder, &["adopt", "a.rs", "--dispatch", "a.rs:call"]);
    let adopted = fs::read_to_string(folder.path().join("a.rs")).unwrap();
    let added: Vec<_> =
        adopted.lines().map(str::trim).filter(|line| line.starts_with('#')).collect();
    let expected = [
        "#[crewmaster::dispatch]",
        r#"#[crewmaster::action(name = "dry")]"#,
        "#[param(id: Option<i64>)]",
        "#[param(minutes: Option<i64>)]",
        r#"#[crewmaster::action(name = "paint", aliases = ["colour"])]"#,
        r##"#[param(name = "hue", schema = r#"{}"#, required = false, aliases = ["tint"])]"##,
        r#"#[param(finish: String, values = ["matt"])]"#,
    ];
    assert_eq!(added, expected, "{adopted}");
    assert_eq!(run(&folder, &["a.rs"]).0, 0);
}

#[test]
fn the_tools_of_a_trait_are_annotated_on_the_method_that_runs() {
    let source = r#"struct Status;
impl Tool for Status {
    fn definition(&self) -> Value {
        json!({"name": "status", "description": "Reports.", "parameters": {"type": "object", "properties": {}}})
    }
    #[cfg(feature = "live")]
    fn execute(&self, arguments: &str) {}
    #[cfg(not(feature = "live"))]
    fn execute(&self, arguments: &str) {}
}
"#;
    let folder = project(&[("a.rs", source)]);
    assert!(run(&folder, &["adopt", "a.rs"]).1.contains("annotated 1 action"));
    let adopted = fs::read_to_string(folder.path().join("a.rs")).unwrap();
    let (_, attribute) = adopted.split_once("#[cfg(feature = \"live\")]").unwrap();
    let (attribute, _) = attribute.split_once("fn execute").unwrap();
    // With no schema, the macro would take `arguments` for a parameter.
    assert!(attribute.contains("input_schema"), "{adopted}");
    assert_eq!(run(&folder, &["a.rs", "--deny-warnings"]).0, 0);
}

#[test]
fn names_that_share_an_arm_are_annotated_apart_if_an_inner_match_splits_them() {
    let source = r#"fn tools() -> Value {
    json!([
        {"name": "read", "description": "Reads.", "inputSchema": {"type": "object", "properties": {"file": {}}}},
        {"name": "write", "description": "Writes.", "inputSchema": {"type": "object", "properties": {"text": {}}}},
        {"name": "lock", "description": "Locks.", "inputSchema": {"type": "object", "properties": {"why": {}}}},
        {"name": "is_locked", "description": "Tells.", "inputSchema": {"type": "object", "properties": {}}},
    ])
}
fn call(name: &str, args: &Value) -> Result<()> {
    match name {
        "read" | "write" => {
            if !is_allowed() {
                bail!("not allowed");
            }
            return match name {
                "read" => read(args),
                "write" => write(args),
                _ => unreachable!(),
            };
        }
        "lock" | "is_locked" => return locks(name, args),
        _ => {}
    }
    if let Some(table) = name.strip_suffix(SUFFIX) {
        return find(table, args["where"].as_str());
    }
    bail!("no such tool")
}
fn read(args: &Value) -> Result<()> { open(args["file"].as_str()) }
fn write(args: &Value) -> Result<()> { save(args["text"].as_str()) }
fn locks(name: &str, args: &Value) -> Result<()> {
    match name {
        "lock" => lock(args["why"].as_str()),
        _ => report(),
    }
}
"#;
    let folder = project(&[("a.rs", source)]);
    assert!(run(&folder, &["adopt", "a.rs"]).1.contains("annotated 4 actions"));
    let (status, said, _) = run(&folder, &["a.rs"]);
    assert_eq!(status, 0, "{said}");
}

#[test]
fn a_function_with_nowhere_to_annotate_is_not_marked() {
    let source = r#"fn tool() -> Value { json!({"name": "run", "description": "Runs.", "inputSchema": {"type": "object"}}) }
fn poll(name: &str, args: &Value) {
    if name == "run" { queue.push(args["command"].as_str()); }
}
"#;
    let folder = project(&[("a.rs", source)]);
    let said = run(&folder, &["adopt", "a.rs"]).1;
    assert!(said.contains("`run` has no line of its own to annotate; move its code"), "{said}");
    assert_eq!(fs::read_to_string(folder.path().join("a.rs")).unwrap(), source);
}

#[test]
fn a_listed_tool_is_never_put_in_ignore() {
    let source = r#"fn tools() -> Value {
    json!([
        {"name": "ping", "description": "Pings.", "inputSchema": {"type": "object"}},
        {"name": "run", "description": "Runs.", "inputSchema": {"type": "object", "properties": {"line": {}}}},
    ])
}
fn call(name: &str, args: &Value) -> Reply {
    if name == "ping" { return pong(); }
    match name {
        "run" => run(args["line"].as_str()),
        _ => unknown(),
    }
}
"#;
    let folder = project(&[("a.rs", source)]);
    run(&folder, &["adopt", "a.rs"]);
    let (status, said, _) = run(&folder, &["a.rs"]);
    assert!(status == 1 && said.contains("`ping` is dispatched, but not described"), "{said}");
}

#[test]
fn a_saved_list_reads_the_same_however_it_is_wrapped() {
    let schema = json!({"type": "object", "properties": {"hours": {"type": "integer"}}});
    let tool = json!({"name": "dry", "description": "Dries.", "inputSchema": schema});
    let function = json!({"type": "function", "function": {"name": "dry", "description": "Dries.", "parameters": schema}});
    let folder = project(&[("a.rs", NO_LIST)]);
    let utf16 = |text: String| {
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()
    };
    let files = [
        json!([tool]).to_string().into_bytes(),
        format!("{:#}", json!({"result": {"tools": [tool]}})).into_bytes(),
        utf16(json!({"tools": [function]}).to_string()),
    ];
    for file in files {
        fs::write(folder.path().join("tools.json"), file).unwrap();
        let report: Value = serde_json::from_str(
            &run(
                &folder,
                &[
                    "audit",
                    "a.rs",
                    "--catalog",
                    "tools.json",
                    "--dispatch",
                    "a.rs:call",
                    "--format",
                    "json",
                ],
            )
            .1,
        )
        .unwrap();
        let findings: Vec<_> = report["findings"]
            .as_array()
            .unwrap()
            .iter()
            .map(|finding| format!("{} {}", finding["rule"], finding["file"]).replace('"', ""))
            .collect();
        assert_eq!(
            findings,
            [
                "unannotated-arm a.rs",
                "unannotated-arm a.rs",
                "undeclared-param a.rs",
                "unread-param tools.json"
            ]
        );
    }
}

#[test]
fn a_bad_option_gets_an_error_that_names_its_cause() {
    let folder = project(&[
        ("a.rs", NO_LIST),
        ("broken.json", "[{\n  \"name\": }]"),
        ("empty.json", "[]"),
        ("plain.rs", "fn f() {}"),
    ]);
    let cases = [
        (["audit", "a.rs", "--dispatch", "gone"], "names no function"),
        (["audit", "a.rs", "--catalog", "broken.json"], "line 2 column 11"),
        (["adopt", "a.rs", "--catalog", "empty.json"], "holds no tools"),
        (["audit", "plain.rs", "--format", "json"], "no dispatcher found"),
    ];
    for (arguments, complaint) in cases {
        let (status, _, stderr) = run(&folder, &arguments);
        assert!(status == 2 && stderr.contains(complaint), "{stderr}");
    }
}

#[test]
fn tools_that_a_macro_makes_are_left_alone() {
    let source = r#"struct Cafe;
#[tool_router]
impl Cafe {
    #[tool(description = "Rests.")]
    fn rest(&self) {}
}
"#;
    let folder = project(&[("a.rs", source)]);
    let (status, said, _) = run(&folder, &["adopt", "a.rs"]);
    assert!(status == 0 && said.contains("left alone") && said.contains("`rest`"), "{said}");
    assert_eq!(fs::read_to_string(folder.path().join("a.rs")).unwrap(), source);
}

#[test]
fn with_no_list_a_match_on_the_name_of_a_tool_call_is_no_guess() {
    let server = r#"fn serve(method: &str, params: &Value) {
    match method { "tools/call" => call(params["name"].as_str()?, &params["arguments"]), _ => {} }
}
"#;
    let folder = project(&[("a.rs", &format!("{NO_LIST}{server}"))]);
    let (status, said, _) = run(&folder, &["adopt", "a.rs"]);
    assert!(status == 0 && said.contains("annotated 2 actions"), "{said}");
}

#[test]
fn a_folder_that_is_no_package_names_those_below_it() {
    let folder = project(&[("top/apps/server/Cargo.toml", ""), ("top/cli/Cargo.toml", "")]);
    let (status, _, complaint) = run(&folder, &["audit", "top"]);
    assert!(status == 2 && complaint.contains("below it: apps/server, cli"), "{complaint}");
}
