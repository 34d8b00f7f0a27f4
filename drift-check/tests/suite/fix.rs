//! `fix` and `explain`.

use std::fs;

use crewmaster_syntax::Rule;
use tempfile::TempDir;

use crate::cases::{self, Command};
use crate::{assert_each, project, report, run};

pub const BEFORE: &str = include_str!("../fix/before.rs");
const AFTER: &str = include_str!("../fix/after.rs");

fn read(folder: &TempDir) -> String {
    fs::read_to_string(folder.path().join("a.rs")).unwrap()
}

fn fixed(source: &str) -> String {
    let folder = project(&[("a.rs", source)]);
    let (status, _, stderr) = run(&folder, &["fix", "a.rs"]);
    assert_eq!(status, 0, "{stderr}");
    read(&folder)
}

#[test]
fn fix_mends_what_has_one_answer_and_a_second_run_changes_nothing() {
    let as_windows_saves_it = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    for save in [str::to_owned, as_windows_saves_it] {
        let folder = project(&[("a.rs", &save(BEFORE))]);
        assert!(run(&folder, &["fix", "a.rs", "--dry-run"]).1.starts_with("--- a/a.rs\n"));
        assert_eq!(read(&folder), save(BEFORE));
        assert_eq!(run(&folder, &["fix", "a.rs"]).0, 0);
        assert_eq!(read(&folder), save(AFTER));
        assert!(run(&folder, &["fix", "a.rs"]).1.starts_with("nothing to fix\n"));
        let left = report::of(&folder, &["a.rs"]).ok().unwrap().findings;
        assert!(left.iter().all(|finding| finding.rule == "undescribed"));
    }
}

#[test]
fn fix_leaves_what_a_person_must_decide() {
    let source = r#"#[crewmaster::dispatch(allow = [/* for now */ param_values])]
fn call(name: &str, args: &Value) -> u64 {
    match name {
        "weigh" => weigh(args),
        "recal" => 0,
        _ => 0,
    }
}
/// Weigh a bag.
#[crewmaster::action]
#[param(bag: String, "Which.")]
#[param(unit: String, "In what.")]
#[param(tries: u64, "How often.", default = 3)]
#[param(shelf: String, "Where.")]
fn weigh(args: &Value) -> u64 {
    scale(args["bagg"].as_str(), args["tries"].as_u64().unwrap_or(5), args["shelf"].as_u64())
}
/// Call a letter back.
#[crewmaster::action]
fn recall() {}
"#;
    let folder = project(&[("a.rs", source)]);
    let said = run(&folder, &["fix", "a.rs"]).1;
    assert!(said.starts_with("nothing to fix\nleft 8 findings"), "{said}");
    assert_eq!(read(&folder), source);
}

#[test]
fn annotating_an_arm_marks_every_dispatcher_of_its_package() {
    let source = r#"fn front(name: &str) {
    match name {
        "open" => open(),
        "shut" => {}
        _ => {}
    }
}
fn back(name: &str) {
    match name {
        "sweep" => sweep(),
        _ => {}
    }
}
#[crewmaster::action]
fn open() {}
#[crewmaster::action]
fn sweep() {}
"#;
    let fixed = fixed(source);
    assert_eq!(fixed.matches("#[crewmaster::dispatch]\nfn ").count(), 2, "{fixed}");
    assert_eq!(run(&project(&[("a.rs", &fixed)]), &["a.rs"]).0, 0);
}

#[test]
fn a_param_goes_to_its_own_action_and_under_its_condition() {
    let source = r#"fn call(name: &str, args: &Value) {
    match name { "on" => switch(args, On), "off" => switch(args, Off), "dim" => dim(args), _ => {} }
}
#[crewmaster::action(name = "on")]
#[crewmaster::action(name = "off")]
#[param(lamp: String)]
fn switch(args: &Value, state: State) { set(args["lamp"].as_str(), state) }
#[cfg_attr(feature = "tools", crewmaster::action)]
fn dim(args: &Value) { fade(args["level"].as_f64()) }
"#;
    let expected = source
        .replace("\"on\")]\n", "\"on\")]\n#[param(lamp: Option<String>)]\n")
        .replace("fn dim", "#[cfg_attr(feature = \"tools\", param(level: Option<f64>))]\nfn dim");
    assert_eq!(fixed(source), expected);
}

#[test]
fn fix_leaves_the_findings_of_a_baseline_alone() {
    let folder = project(&[("a.rs", BEFORE)]);
    run(&folder, &["a.rs", "--write-baseline", "known.json"]);
    assert_eq!(run(&folder, &["fix", "a.rs", "--baseline", "known.json"]).1, "nothing to fix\n");
}

#[test]
fn fix_adds_no_error_to_any_case() {
    let mut cases = cases::all();
    cases.retain(|case| case.command == Command::Check);
    assert_each(&cases, |case| {
        let folder = case.write();
        let Ok(before) = report::of(&folder, &["."]) else { return Vec::new() };
        let (status, said, stderr) = run(&folder, &["fix"]);
        let faults = match (status, said.starts_with("nothing to fix")) {
            (0, true) => Vec::new(),
            (0, false) => match report::of(&folder, &["."]) {
                Ok(after) => {
                    (&after.errors() - &before.errors()).iter().map(|it| it.to_string()).collect()
                }
                Err(failure) => vec![failure.to_string()],
            },
            _ => vec![stderr],
        };
        faults.into_iter().map(|fault| format!("{case}: after fix, {fault}")).collect()
    });
}

#[cfg(unix)]
#[test]
#[ignore = "only root can give a file away"]
fn a_file_keeps_its_owner_and_mode() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};

    for (command, source) in [("fix", BEFORE), ("adopt", include_str!("../adopt/before.rs"))] {
        let folder = project(&[("a.rs", source)]);
        let path = folder.path().join("a.rs");
        chown(&path, Some(1234), Some(5678)).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
        run(&folder, &[command, "a.rs"]);
        let after = fs::metadata(&path).unwrap();
        assert_ne!(read(&folder), source);
        assert_eq!((after.uid(), after.gid(), after.mode() & 0o777), (1234, 5678, 0o640));
    }
}

#[test]
fn explain_prints_the_page_of_each_rule() {
    let folder = project(&[]);
    let list = run(&folder, &["explain"]).1;
    for id in Rule::ALL.iter().map(|rule| rule.id()) {
        let (status, page, _) = run(&folder, &["explain", &id.replace('-', "_")]);
        assert!(status == 0 && page.starts_with(&format!("# {id} (")), "{page}");
        assert!(page.contains(&format!("[{id}]")) && page.contains("**Fix:**"), "{page}");
        assert!(!page.contains("\n## ") && !page.contains(".md)"), "{page}");
        assert!(list.lines().any(|line| line.starts_with(id)));
    }
    let (status, _, stderr) = run(&folder, &["explain", "unread-parm"]);
    assert!(status == 2 && stderr.contains("did you mean `unread-param`?"), "{stderr}");
}
