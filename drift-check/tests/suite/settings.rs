//! `[package.metadata.drift-check]`, and the workspace's.

use tempfile::TempDir;

use crate::{project, report, run};

/// `tare` is an `unannotated-arm`, and `weigh` is `undescribed`.
pub const SERVER: &str = r#"fn call(name: &str) {
    match name {
        "weigh" => weigh(),
        "tare" => {}
        _ => {}
    }
}

#[crewmaster::action]
fn weigh() {}
"#;

pub fn manifest(name: &str, settings: &str) -> String {
    format!("[package]\nname = \"{name}\"\n\n[package.metadata.drift-check]\n{settings}\n")
}

/// Two members, `scale` and `till`, each with `SERVER`.
pub fn workspace(shared: &str, of_scale: &str) -> TempDir {
    let top = "[workspace]\nmembers = [\"scale\", \"till\"]\n[workspace.metadata.drift-check]";
    project(&[
        ("Cargo.toml", &format!("{top}\n{shared}\n")),
        ("scale/Cargo.toml", &manifest("scale", of_scale)),
        ("scale/src/main.rs", SERVER),
        ("till/Cargo.toml", &manifest("till", "")),
        ("till/src/main.rs", SERVER),
    ])
}

fn findings(folder: &TempDir, arguments: &[&str]) -> Vec<String> {
    let report = report::of(folder, arguments).unwrap_or_else(|failure| panic!("{failure}"));
    report.findings.iter().map(|it| format!("{} {} {}", it.file, it.level, it.rule)).collect()
}

#[test]
fn stored_settings_still_apply() {
    let known = r#"{"format_version": 1, "findings": [
        {"package": "scale", "action": "tare", "rule": "unannotated-arm", "level": "error", "message": ""}
    ]}"#;
    let folder = project(&[
        ("Cargo.toml", include_str!("../stored/settings.toml")),
        ("known.json", known),
        ("src/main.rs", SERVER),
        ("examples/broken.rs", "fn broken("),
    ]);
    assert_eq!(findings(&folder, &[]), ["src/main.rs error undescribed"]);
}

#[test]
fn a_package_sets_levels_over_its_workspace() {
    let shared = "rules = { unannotated-arm = \"warn\", undescribed = \"allow\" }";
    let folder = workspace(shared, "rules.undescribed = \"deny\"");
    let expected = [
        "scale/src/main.rs warning unannotated-arm",
        "scale/src/main.rs error undescribed",
        "till/src/main.rs warning unannotated-arm",
    ];
    assert_eq!(findings(&folder, &[]), expected);
    assert_eq!(findings(&folder, &["till"]), ["src/main.rs warning unannotated-arm"]);
}

#[test]
fn the_macro_obeys_the_settings_and_their_baseline() {
    let folder = workspace("baseline = \"known.json\"", "rules.unannotated_arm = \"allow\"");
    let passes = |member| {
        let path = folder.path().join(member);
        std::panic::catch_unwind(|| drift_check::assert_no_drift!(&path)).is_ok()
    };
    let empty = r#"{"format_version": 1, "findings": []}"#;
    std::fs::write(folder.path().join("known.json"), empty).unwrap();
    assert_eq!([passes("scale"), passes("till")], [true, false]);
    run(&folder, &["--write-baseline", "known.json"]);
    assert!(passes("till"));
}

#[test]
fn an_excluded_member_is_not_read_unless_it_is_asked_for() {
    let folder = workspace("exclude = [\"./ti*/\"]", "rules.undescribed = \"allow\"");
    assert_eq!(findings(&folder, &["till"]).len(), 2);
    std::fs::write(folder.path().join("till/src/main.rs"), "fn broken(").unwrap();
    assert_eq!(findings(&folder, &[]), ["scale/src/main.rs error unannotated-arm"]);
}

#[test]
fn an_excluded_module_has_no_findings_and_is_not_edited() {
    let folder = project(&[
        ("Cargo.toml", &manifest("shop", "exclude = [\"src/old\", \"examples/*.rs\"]")),
        ("src/main.rs", "mod old;"),
        ("src/old/mod.rs", SERVER),
        ("examples/broken.rs", "fn broken("),
    ]);
    let (status, said, _) = run(&folder, &[]);
    assert!(status == 0 && said.contains("`exclude` leaves out 2 findings"), "{said}");
    assert_eq!(run(&folder, &["fix"]).1, "nothing to fix\n");
    assert!(run(&folder, &["adopt", "--dispatch", "call"]).1.contains("nothing to annotate"));
}

#[test]
fn an_error_that_nothing_was_found_names_the_exclude() {
    let shop = |settings, source| {
        project(&[("Cargo.toml", &manifest("shop", settings)), ("src/main.rs", source)])
    };
    for command in [&[][..], &["audit"], &["adopt"]] {
        for folder in
            [shop("exclude = [\"src\"]", SERVER), workspace("exclude = [\"src\", \"*/src\"]", "")]
        {
            let (status, _, stderr) = run(&folder, command);
            assert!(status == 2 && stderr.contains("`exclude` in "), "{stderr}");
            assert!(stderr.contains("Cargo.toml leaves out `src`"), "{stderr}");
        }
        let (status, _, stderr) = run(&shop("", "fn main() {}"), command);
        assert!(status == 2 && !stderr.contains("`exclude`"), "{stderr}");
    }
}

#[test]
fn a_named_dispatcher_is_the_only_one() {
    let source =
        format!("{SERVER}fn shell(word: &str) {{ match word {{ \"w\" => weigh(), _ => {{}} }} }}");
    let dispatchers = |settings| {
        let folder =
            project(&[("Cargo.toml", &manifest("shop", settings)), ("src/main.rs", &source)]);
        let functions = |command: &[&str]| -> Vec<_> {
            let report = report::of(&folder, command).unwrap_or_else(|failure| panic!("{failure}"));
            report.dispatchers.into_iter().map(|it| it.function).collect()
        };
        [functions(&[]), functions(&["audit"])]
    };
    assert_eq!(dispatchers("")[0], ["call", "shell"]);
    assert_eq!(dispatchers("dispatch = [\"src/main.rs:call\"]"), [["call"], ["call"]]);

    let folder = workspace("dispatch = [\"scale/src/main.rs:call\"]", "");
    assert_eq!(findings(&folder, &["till"]).len(), 2, "the other member does not need it");
}

#[test]
fn a_mistake_in_the_settings_is_named() {
    let cases = [
        ("exclued = []", "unknown field `exclued`, expected one of `rules`, `exclude`"),
        ("rules.unread-parm = \"warn\"", "did you mean `unread-param`?"),
        ("rules.unread-param = \"loud\"", "unknown variant `loud`"),
        ("exclude = \"examples\"", "expected a sequence in `exclude`"),
        ("exclude = [\"a[\"]", "`a[` in `exclude`"),
        ("dispatch = [\"gone\"]", "`gone` in `dispatch` names no function"),
        ("baseline = \"gone.json\"", "there is no baseline"),
    ];
    for (settings, complaint) in cases {
        for folder in [workspace(settings, ""), workspace("", settings)] {
            let (status, _, stderr) = run(&folder, &[]);
            assert!(status == 2 && stderr.contains(complaint), "{settings}: {stderr}");
        }
    }
}
