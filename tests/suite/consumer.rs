//! A user's project, copied out of the workspace and resolved afresh.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use serde_json::{Value, json};

use crate::interop::clean_command;

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let (source, target) = (entry.path(), to.join(entry.file_name()));
        if source.is_dir() {
            copy(&source, &target);
        } else {
            let runtime = Path::new(env!("CARGO_MANIFEST_DIR")).join("../runtime");
            fs::write(
                target,
                fs::read_to_string(source)
                    .unwrap()
                    .replace("\"../../../runtime\"", &format!("{runtime:?}")),
            )
            .unwrap();
        }
    }
}

/// A command for a project outside the workspace. The project's programs go to its own `target`
/// folder, but it compiles in the workspace's, so that no dependency is compiled twice alike.
/// Before 1.91, cargo cannot keep the two apart, and the project compiles everything itself.
pub fn outside_command(program: &str, folder: &Path) -> Command {
    let mut command = clean_command(program);
    command
        .current_dir(folder)
        .env("CARGO_TARGET_DIR", "target")
        .env("CARGO_BUILD_BUILD_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap());
    command
}

fn run_cargo(project: &Path, arguments: &str) -> Output {
    outside_command(env!("CARGO"), project).args(arguments.split(' ')).output().unwrap()
}

fn cargo(project: &Path, arguments: &str) -> String {
    let output = run_cargo(project, arguments);
    assert!(
        output.status.success(),
        "cargo {arguments}:\n{}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

#[test]
#[ignore = "needs the package registry, and builds a project several times"]
fn a_project_outside_the_workspace() {
    let folder = tempfile::tempdir().unwrap();
    let project = folder.path();
    copy(&Path::new(env!("CARGO_MANIFEST_DIR")).join("consumer"), project);

    // The manifests forbid unsafe code, and turn on clippy's pedantic group.
    cargo(project, "clippy --workspace -- -D warnings");
    cargo(project, "clippy --workspace --features linkme -- -D warnings");

    let printed = cargo(project, "run -q");
    let catalog: Value = serde_json::from_str(&printed).unwrap();
    let heads: Vec<_> = catalog["manifests"]
        .as_array()
        .unwrap()
        .iter()
        .map(|manifest| json!([manifest["bundle"], manifest["version"]]))
        .collect();
    assert_eq!(heads, [json!(["app", "2.0.0"]), json!(["plugin", "0.3.1"])]);
    for variation in [
        "--features linkme",
        "--features preserve_order",
        "--release",
        "--release --features linkme",
    ] {
        assert_eq!(cargo(project, &format!("run -q {variation}")), printed, "with {variation}");
    }
    let report = drift_check::check(project).unwrap();
    assert!(report.findings().is_empty(), "{report}");

    let tree = cargo(project, "tree -p crewmaster -e normal,build --prefix none");
    let pulled: BTreeSet<_> =
        tree.lines().skip(1).map(|line| line.trim_end_matches(" (*)")).collect();
    assert!(pulled.len() <= 20, "{pulled:#?}");

    let source = "/// Adds.\n#[crewmaster::tool]\nfn add(#[param(\"A.\")] a: u8) -> u8 { a }\nfn main() { add(1); }";
    fs::write(project.join("app/src/main.rs"), source).unwrap();
    let errors = String::from_utf8(run_cargo(project, "check -q").stderr).unwrap();
    assert!(errors.contains("`tool` needs crewmaster's `registry` feature"), "{errors}");
    assert!(errors.contains("due to 1 previous error"), "{errors}");
}
