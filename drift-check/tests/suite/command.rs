//! Exit statuses and output.

use serde_json::{Value, json};

use crate::{project, run};

const SERVER: &str = r#"fn call(name: &str) {
    match name {
        "brew" => brew(),
        "größe" => measure(),
        _ => {}
    }
}

/// Brews.
#[crewmaster::action]
fn brew() {}

fn measure() {}
"#;

fn cannot_check(files: &[(&str, &str)], path: &str) -> String {
    let (status, stdout, stderr) = run(&project(files), &[path]);
    assert_eq!((status, stdout.as_str()), (2, ""), "{stderr}");
    stderr
}

#[test]
fn a_finding_has_a_snippet_and_a_fix() {
    let expected = r#"error[unannotated-arm]: `größe` is dispatched, but not described
  --> server.rs:4:9
   |
 4 |         "größe" => measure(),
   |         ^^^^^^^ no action has this name
   |
help: annotate `measure`, or hide it with `#[crewmaster::dispatch(ignore = ["größe"])]`
   |
13 + #[crewmaster::action(name = "größe")]
   |

names: 2 proven, 0 not; parameters: 0 proven, 0 not; results: 0 proven, 0 not
checked 1 action and 0 parameters against 2 arms of 1 dispatcher, in 1 file: 1 error, 0 warnings
"#;
    for source in [SERVER.to_owned(), format!("\u{feff}{}", SERVER.replace('\n', "\r\n"))] {
        assert_eq!(
            run(&project(&[("server.rs", &source)]), &["server.rs"]),
            (1, expected.to_owned(), String::new())
        );
    }
}

#[test]
fn json_counts_lines_and_columns_from_one() {
    let report: Value = serde_json::from_str(
        &run(&project(&[("a/server.rs", SERVER)]), &["a/server.rs", "--format", "json"]).1,
    )
    .unwrap();
    let (dispatcher, finding) = (&report["dispatchers"][0], &report["findings"][0]);
    assert_eq!(
        json!([dispatcher["function"], dispatcher["file"], dispatcher["line"]]),
        json!(["call", "server.rs", 1])
    );
    let fields = ["rule", "level", "action", "file", "line", "column"].map(|field| &finding[field]);
    assert_eq!(json!(fields), json!(["unannotated-arm", "error", "größe", "server.rs", 4, 9]));
}

#[test]
fn warnings_fail_only_on_request() {
    let folder = project(&[(
        "server.rs",
        &SERVER.replace("fn measure", "#[crewmaster::action(name = \"größe\")] fn measure"),
    )]);
    assert_eq!(
        [run(&folder, &["server.rs"]).0, run(&folder, &["server.rs", "--deny-warnings"]).0],
        [0, 1]
    );
}

#[test]
fn a_check_with_nothing_to_compare_does_not_pass() {
    assert!(cannot_check(&[], ".").contains("has no Cargo.toml"));
    assert!(cannot_check(&[], "missing").contains("cannot open missing"));
    assert!(
        cannot_check(&[("a.rs", "fn f() {}")], "a.rs").contains("no `#[crewmaster::action]` found")
    );
    assert!(
        cannot_check(&[("a.rs", "#[crewmaster::action] fn f() {}")], "a.rs")
            .contains("no dispatcher found")
    );
    assert!(
        cannot_check(&[("a.rs", "#[crewmaster::dispatch] fn f() { commands! {} }")], "a.rs")
            .contains("a.rs:1:28: no match on names")
    );
}

#[test]
fn broken_source_is_named() {
    assert!(
        cannot_check(&[("a.rs", "fn f() {\n let = 1; }")], "a.rs")
            .contains("a.rs:2:6: syntax error")
    );
    assert!(cannot_check(&[("a.rs", "fn f() {")], "a.rs").contains("not closed"));
    assert!(
        cannot_check(&[("a.rs", "#[crewmaster::action(nmae = \"a\")] fn f() {}")], "a.rs")
            .contains("did you mean `name`?")
    );
    assert!(
        cannot_check(&[("a.rs", "#[path = \"a.rs\"] mod again;")], "a.rs")
            .contains("a.rs includes itself")
    );
    assert!(cannot_check(&[("Cargo.toml", "[package")], ".").contains("Cargo.toml"));
    let manifest = "[package]\nname = \"a\"\nversion = \"0.0.0\"";
    assert!(
        cannot_check(&[("Cargo.toml", manifest), ("src/lib.rs", "mod gone;")], ".")
            .contains("module `gone` is missing")
    );
}

#[test]
fn absurd_nesting_is_refused() {
    let wrap = |open: &str, middle: &str, close: &str, times: usize| {
        format!("{}{middle}{}", open.repeat(times), close.repeat(times))
    };
    let bodies = [
        wrap("(", "1", ")", 300),
        wrap("{", "1", "}", 100_000),
        format!("let x: {};", wrap("Map<u8, ", "u8", ">", 300)),
        wrap("!", "true", "", 300),
        wrap("", "x", ".f()", 100_000),
        wrap("", "x", "[0]", 100_000),
        wrap("", "x", " + 1", 100_000),
        wrap("|a, b| ", "1", "", 100_000),
        wrap("return ", "1", "", 100_000),
        wrap("if a {} else ", "{}", "", 100_000),
    ];
    for body in bodies {
        assert!(
            cannot_check(&[("a.rs", &format!("fn f() {{ {body} }}"))], "a.rs")
                .contains("the source nests"),
            "{}",
            &body[..40]
        );
    }
}

#[test]
fn long_and_deep_source_within_the_limits_is_read() {
    let nested = format!("let _ = {}1{};", "(".repeat(250), ")".repeat(250));
    let long = format!(
        "let _ = x{}; let _ = [{}]; {}1;",
        ".f()".repeat(5000),
        "1 << 2, a < b, ".repeat(100),
        "return ".repeat(16_000)
    );
    let source =
        format!("{}{SERVER}\nfn deep() {{ {nested} {long} }}", "//! Line.\n".repeat(10_000));
    assert_eq!(run(&project(&[("a.rs", &source)]), &["a.rs"]).0, 1);
}

#[test]
fn names_stay_text_in_sarif_and_github_output() {
    let folder = project(&[("a b,c/server.rs", &SERVER.replace("größe", "[x](y)%\\n::error::"))]);
    let github = run(&folder, &["a b,c/server.rs", "--format", "github"]).1;
    assert!(github.starts_with("::error file=a b%2Cc/server.rs,line=4,col=9,title=unannotated-arm::`[x](y)%25%0A::error::` is"), "{github}");
    assert_eq!(github.lines().count(), 3);

    let sarif: Value =
        serde_json::from_str(&run(&folder, &["a b,c/server.rs", "--format", "sarif"]).1).unwrap();
    let result = &sarif["runs"][0]["results"][0];
    let location = &result["locations"][0]["physicalLocation"];
    let fields = [
        &sarif["version"],
        &result["ruleId"],
        &result["level"],
        &location["artifactLocation"]["uri"],
        &location["region"]["startLine"],
    ];
    assert_eq!(
        json!(fields),
        json!(["2.1.0", "unannotated-arm", "error", "a%20b%2Cc/server.rs", 4])
    );
    assert!(result["message"]["text"].as_str().unwrap().starts_with(r"`\[x\](y)"));
}

#[test]
fn each_rule_in_sarif_has_the_texts_that_github_requires() {
    let folder = project(&[("server.rs", SERVER)]);
    let sarif: Value =
        serde_json::from_str(&run(&folder, &["server.rs", "--format", "sarif"]).1).unwrap();
    let rules = sarif["runs"][0]["tool"]["driver"]["rules"].as_array().unwrap();
    assert!(rules.iter().any(|rule| rule["id"] == "unannotated-arm"));
    for rule in rules {
        let length = |text: &Value| text.as_str().unwrap().chars().count();
        assert!((1..=1024).contains(&length(&rule["fullDescription"]["text"])), "{rule}");
        assert!(length(&rule["help"]["text"]) > 0 && length(&rule["help"]["markdown"]) > 0);
    }
}
