//! rustfmt leaves alone what `adopt` and `fix` write, at every length and under other settings.

use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{assert_each, project, run};

const SETTINGS: [&str; 6] = [
    "",
    "use_small_heuristics = \"Max\"",
    "max_width = 80\ntab_spaces = 2",
    "max_width = 125\nhard_tabs = true",
    "attr_fn_like_width = 40\nnewline_style = \"Windows\"",
    "use_small_heuristics = \"Off\"\nstyle_edition = \"2024\"",
];

/// Its texts grow a column at a time, so that some attribute lies on each side of every limit.
fn tool(length: usize) -> Value {
    let text: String =
        "二 a word ".chars().chain("and more ".chars().cycle()).take(length).collect();
    let field = "k".repeat(length / 2 + 1);
    json!({
        "name": format!("tool{length}"),
        "description": text,
        "inputSchema": {"type": "object", "properties": {
            "plain": {"type": "integer", "description": text, "minimum": -1},
            "object": {"type": "object", "description": text},
            "union": {"oneOf": [{"const": text}, {"type": "array"}]},
        }},
        "outputSchema": {"title": "x".repeat(length), "properties": {field: {}}},
        "annotations": {"readOnlyHint": true},
    })
}

fn server(lengths: impl Iterator<Item = usize>) -> String {
    let (mut arms, mut handlers) = (String::new(), String::new());
    for length in lengths {
        arms += &format!("\"tool{length}\" => ");
        if length % 3 == 0 {
            arms += &format!("handle{length}(args),\n");
            handlers += &format!(
                "#[inline] fn handle{length}(args: &Value) {{ go(args[\"plain\"].as_i64()) }}\n\n"
            );
        } else {
            arms += "go(args[\"plain\"].as_i64(), args[\"unlisted\"].as_str()),\n";
        }
    }
    format!(
        "mod inner {{ fn call(name: &str, args: &Value) {{ match name {{ {arms} _ => {{}} }} }} }}\n\n{handlers}"
    )
}

/// What rustfmt has to say about `a.rs`.
fn rustfmt(folder: &TempDir, options: &[&str]) -> String {
    let mut command = Command::new("rustfmt");
    let output = command.args(["--edition", "2021", "a.rs"]).args(options).current_dir(folder);
    let output = output.output().unwrap();
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

#[test]
#[ignore = "needs rustfmt"]
fn rustfmt_finds_no_difference() {
    let (list, source) = (json!(Vec::from_iter((0..130).map(tool))).to_string(), server(0..130));
    assert_each(&SETTINGS, |settings| {
        let mut differences = Vec::new();
        for fidelity in [&[][..], &["--exact"]] {
            let folder =
                project(&[("a.rs", &source), ("list.json", &list), ("rustfmt.toml", settings)]);
            assert_eq!(rustfmt(&folder, &[]), "");
            let adopt = ["adopt", "a.rs", "--catalog", "list.json", "--dispatch", "call"];
            assert!(run(&folder, &[&adopt, fidelity].concat()).1.contains("annotated 130 actions"));
            assert!(run(&folder, &["fix", "a.rs"]).1.contains("fixed 86 findings"));
            let difference = rustfmt(&folder, &["--check", "--color", "never"]);
            differences
                .extend((!difference.is_empty()).then(|| format!("{settings}:\n{difference}")));
        }
        differences
    });
}
