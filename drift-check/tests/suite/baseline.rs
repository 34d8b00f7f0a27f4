//! `--write-baseline` and `--baseline`.

use std::fs;

use serde_json::Value;
use tempfile::TempDir;

use crate::settings::{SERVER, manifest, workspace};
use crate::{project, report, run};

const STORED: &str = include_str!("../stored/baseline-1.json");

const KITCHEN: &str = r#"#[crewmaster::dispatch(ignore = ["gone"])]
fn call(name: &str, args: &Value) -> Result<u64, Error> {
    match name {
        /// Brew a pot.
        #[crewmaster::action]
        #[param(kind: String, "What kind.", values = ["drip", "press"])]
        #[param(cups: f64, "How many.")]
        "brew" => match args["kind"].as_str() {
            Some("drip") => Ok(args["cups"].as_u64().unwrap_or(1) + args["größe"].as_u64().unwrap_or(0)),
            _ => Err(Error),
        },
        "rinse" => Ok(0),
        _ => Err(Error),
    }
}
"#;

fn kitchen(source: &str, baseline: &str) -> TempDir {
    let manifest = manifest("kitchen", "");
    project(&[("Cargo.toml", &manifest), ("src/main.rs", source), ("known.json", baseline)])
}

fn new_faults(folder: &TempDir) -> Vec<String> {
    let report = report::of(folder, &["--baseline", "known.json"]);
    let report = report.unwrap_or_else(|failure| panic!("{failure}"));
    report.findings.iter().map(|finding| finding.fault().to_string()).collect()
}

#[test]
fn the_first_format_is_written_and_read() {
    let folder = kitchen(KITCHEN, "");
    assert_eq!(run(&folder, &[]).0, 1);
    let (status, _, told) = run(&folder, &["--write-baseline", "known.json"]);
    assert_eq!((status, told.as_str()), (0, "wrote 5 findings to known.json\n"));
    assert_eq!(fs::read_to_string(folder.path().join("known.json")).unwrap(), STORED);

    for stored in [STORED.to_owned(), format!("\u{feff}{}", STORED.replace('\n', "\r\n"))] {
        let arguments = ["--baseline", "known.json", "--deny-warnings"];
        let (status, said, _) = run(&kitchen(KITCHEN, &stored), &arguments);
        assert!(status == 0 && said.starts_with("baseline: 5 known findings\n"), "{said}");
        assert!(said.ends_with("no new drift\n"), "{said}");
    }
}

#[test]
fn entries_survive_moved_lines_and_files() {
    let folder = kitchen("mod moved;", STORED);
    fs::write(folder.path().join("src/moved.rs"), format!("\n\n\n{KITCHEN}")).unwrap();
    assert_eq!(new_faults(&folder), [""; 0]);
}

#[test]
fn only_what_is_new_or_worse_is_shown() {
    let cases = [
        ("\"rinse\" =>", "\"soak\" | \"rinse\" =>", "unannotated-arm `soak`"),
        ("\"press\"]", "\"press\", \"cold\"]", "param-values `brew` `kind`"),
        ("cups: f64", "cups: bool", "param-type `brew` `cups`"),
        ("[\"gone\"]", "[\"lost\"]", "unused-allow"),
    ];
    for (old, new, fault) in cases {
        assert_eq!(new_faults(&kitchen(&KITCHEN.replace(old, new), STORED)), [fault]);
    }
}

#[test]
fn a_mended_finding_is_reported_and_passes() {
    let folder = kitchen(&KITCHEN.replace("\"rinse\" => Ok(0),", ""), STORED);
    let (status, said, _) = run(&folder, &["--baseline", "known.json", "--deny-warnings"]);
    let expected = "mended[unannotated-arm]: `rinse` is dispatched, but not described\n\
                    baseline: 4 known findings, 1 mended;";
    assert!(status == 0 && said.starts_with(expected), "{said}");
    let json = run(&folder, &["--baseline", "known.json", "--format", "json"]).1;
    let json: Value = serde_json::from_str(&json).unwrap();
    assert_eq!(json["baseline"]["known"], 4);
    assert_eq!(json["baseline"]["mended"][0]["action"], "rinse");
}

#[test]
fn audit_has_a_baseline_too_but_none_hides_that_nothing_was_compared() {
    let listed = include_str!("../adopt/before.rs");
    let folder = project(&[("a.rs", listed), ("b.rs", SERVER)]);
    assert_eq!(run(&folder, &["audit", "a.rs"]).0, 1);
    run(&folder, &["audit", "a.rs", "--write-baseline", "a.json"]);
    assert_eq!(run(&folder, &["audit", "a.rs", "--baseline", "a.json", "--deny-warnings"]).0, 0);

    let unlisted = ["audit", "b.rs", "--dispatch", "call", "--deny-warnings"];
    let (status, said, _) =
        run(&folder, &[&unlisted[..], &["--write-baseline", "b.json"]].concat());
    assert!(status == 1 && said.contains("nothing was compared"), "{said}");
}

#[test]
fn one_member_leaves_the_entries_of_the_others_alone() {
    let folder = workspace("baseline = \"known.json\"", "");
    run(&folder, &["--write-baseline", "known.json"]);
    let written = fs::read_to_string(folder.path().join("known.json")).unwrap();
    assert!(run(&folder, &["till"]).1.starts_with("baseline: 2 known findings\n"));
    run(&folder, &["till", "--write-baseline", "known.json"]);
    assert_eq!(fs::read_to_string(folder.path().join("known.json")).unwrap(), written);
    assert_eq!([run(&folder, &[]).0, run(&folder, &["--no-baseline"]).0], [0, 1]);
}

#[test]
fn a_file_that_cannot_be_read_is_named_and_not_overwritten() {
    let cases = [
        (r#"{"format_version": 2, "findings": 7}"#, "has format version 2"),
        (r#"{"findings": []}"#, "missing field `format_version`"),
        (r#"{"format_version": 1, "findings": [{}]}"#, "missing field `rule` at line 1"),
        ("fn main() {}", "known.json is not a baseline"),
    ];
    for (text, complaint) in cases {
        let folder = kitchen(KITCHEN, text);
        for option in ["--baseline", "--write-baseline"] {
            let (status, _, stderr) = run(&folder, &[option, "known.json"]);
            assert!(status == 2 && stderr.contains(complaint), "{stderr}");
        }
        assert_eq!(fs::read_to_string(folder.path().join("known.json")).unwrap(), text);
    }
}
