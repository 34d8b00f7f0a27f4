//! The crates that a check reads are those that `cargo metadata` lists.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use crate::{assert_each, project, run};

/// Every crate holds an arm without an action, so each one that is checked has a finding.
const SOURCE: &str = r#"
#[crewmaster::dispatch]
fn call(name: &str) -> Result<(), ()> { match name { "bare" => Ok(()), "sow" => sow(), _ => Err(()) } }
#[crewmaster::action(summary = "Sows.")]
fn sow() -> Result<(), ()> { Ok(()) }
"#;

/// The workspace is in `top`.
struct Layout {
    title: String,
    /// What `top/Cargo.toml` holds besides its package.
    root: String,
    /// The folder of each other package, and what its manifest holds besides its name and edition.
    packages: Vec<(&'static str, String)>,
    /// Source files besides each package's `src/lib.rs`.
    programs: &'static [&'static str],
}

fn layout(title: &str, root: &str, packages: &[(&'static str, &str)]) -> Layout {
    let packages = packages.iter().map(|&(folder, rest)| (folder, rest.to_owned())).collect();
    Layout { title: title.to_owned(), root: root.to_owned(), packages, programs: &[] }
}

impl Layout {
    fn write(&self) -> TempDir {
        let mut files = Vec::new();
        for (folder, rest) in self.packages.iter().chain([&("top", self.root.clone())]) {
            let name = folder.rsplit('/').next().unwrap();
            let manifest = format!("[package]\nname = \"{name}\"\nedition = \"2024\"\n{rest}\n");
            files.push((format!("{folder}/Cargo.toml"), manifest));
            files.push((format!("{folder}/src/lib.rs"), SOURCE.to_owned()));
        }
        files.extend(self.programs.iter().map(|path| (format!("top/{path}"), SOURCE.to_owned())));
        project(&files.iter().map(|(path, text)| (&**path, &**text)).collect::<Vec<_>>())
    }

    fn differences(&self) -> Vec<String> {
        let folder = self.write();
        let (expected, found) = (cargo_roots(&folder), checked_roots(&folder));
        let message = format!("{}: cargo has {expected:?}, and we have {found:?}", self.title);
        Vec::from_iter((expected != found).then_some(message))
    }
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().unwrap().iter()
}

fn within(folder: &TempDir, path: &Value) -> String {
    let file = folder.path().join("top").join(Path::new(path.as_str().unwrap()));
    let (file, base) = (file.canonicalize().unwrap(), folder.path().canonicalize().unwrap());
    file.strip_prefix(base).unwrap().display().to_string()
}

fn cargo_roots(folder: &TempDir) -> BTreeSet<String> {
    let output = Command::new(env!("CARGO"))
        .args(["metadata", "--no-deps", "--offline", "--format-version", "1"])
        .current_dir(folder.path().join("top"))
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let metadata: Value = serde_json::from_slice(&output.stdout).unwrap();
    let targets = list(&metadata["packages"]).flat_map(|package| list(&package["targets"]));
    targets.map(|target| within(folder, &target["src_path"])).collect()
}

fn checked_roots(folder: &TempDir) -> BTreeSet<String> {
    let (_, json, errors) = run(folder, &["top", "--format", "json"]);
    let report: Value = serde_json::from_str(&json).expect(&errors);
    let bare_arms = list(&report["findings"]).filter(|it| it["rule"] == "unannotated-arm");
    bare_arms.map(|finding| within(folder, &finding["file"])).collect()
}

#[test]
fn a_path_dependency_is_a_member_where_cargo_says_so() {
    let places = [
        ("top/inner/shed", "inner/shed", "", ""),
        ("top/inner/shed", "inner/shed", "exclude = ['inner']", ""),
        ("top/inner/shed", "inner/shed", "exclude = ['inner']\nmembers = ['.']", ""),
        ("shed", "../shed", "", ""),
        ("shed", "../shed", "", "workspace = '../top'"),
    ];
    let mut layouts = Vec::new();
    for (folder, path, workspace, rest) in places {
        for platform in ["", "target.'cfg(windows)'."] {
            for kind in ["", "dev-", "build-"] {
                let root = format!(
                    "[workspace]\n{workspace}\n[{platform}{kind}dependencies]\nshed.path = '{path}'"
                );
                layouts.push(layout(&root, &root, &[(folder, rest)]));
            }
        }
    }
    assert_each(&layouts, Layout::differences);
}

#[test]
fn members_are_listed_excluded_and_inherited_as_cargo_has_it() {
    let two = [("top/crates/barn", ""), ("top/crates/shed", "")];
    let layouts = [
        layout("a glob", "[workspace]\nmembers = ['crates/*']", &two),
        layout(
            "one excluded",
            "[workspace]\nmembers = ['crates/*']\nexclude = ['crates/barn']",
            &two,
        ),
        layout("all excluded", "[workspace]\nmembers = ['crates/*']\nexclude = ['crates']", &two),
        layout("listed wins", "[workspace]\nmembers = ['crates/barn']\nexclude = ['crates']", &two),
        layout(
            "no glob excludes",
            "[workspace]\nmembers = ['crates/*']\nexclude = ['crates/b*']",
            &two,
        ),
        layout("dots", "[workspace]\nmembers = ['./crates/shed/../barn/']", &two),
        layout("no workspace", "[dependencies]\nbarn.path = 'crates/barn'", &two),
        layout("a patch", "[workspace]\n[patch.crates-io]\nbarn.path = 'crates/barn'", &two),
        layout(
            "outside the root, with a package of its own",
            "[workspace]\nmembers = ['../barn']",
            &[
                ("barn", "workspace = '../top'\n[dependencies]\nloft.path = 'loft'"),
                ("barn/loft", ""),
            ],
        ),
        layout(
            "inherited",
            "[workspace]\nmembers = ['barn']\n[workspace.dependencies]\nshed.path = 'shed'\nidle.path = 'idle'",
            &[
                ("top/barn", "[build-dependencies]\nshed.workspace = true"),
                ("top/shed", ""),
                ("top/idle", ""),
            ],
        ),
        layout(
            "needed only by an excluded package",
            "[workspace]\nexclude = ['barn']\n[dependencies]\nbarn.path = 'barn'",
            &[("top/barn", "[dependencies]\nshed.path = '../shed'"), ("top/shed", "")],
        ),
        layout(
            "our own name",
            "[workspace]\n[dependencies]\ncrewmaster.path = 'crewmaster'",
            &[("top/crewmaster", "")],
        ),
    ];
    assert_each(&layouts, Layout::differences);
}

#[test]
fn programs_are_found_as_cargo_finds_them() {
    let programs = &[
        "src/main.rs",
        "src/other.rs",
        "src/bin/one.rs",
        "src/bin/two/main.rs",
        "src/bin/two/part.rs",
        "src/bin/.hidden.rs",
        "examples/three.rs",
        "examples/four/main.rs",
    ];
    let manifests = [
        "",
        "autolib = false",
        "autobins = false\nautoexamples = false",
        "autobins = false\n[[bin]]\nname = 'top'\n[[bin]]\nname = 'two'",
        "autoexamples = false\n[[example]]\nname = 'four'",
        "[[bin]]\nname = 'top'\npath = 'src/other.rs'",
        "[[bin]]\nname = 'renamed'\npath = './src/bin/one.rs'",
        "[lib]\npath = 'src/other.rs'",
    ];
    let layouts = manifests.map(|root| Layout { programs, ..layout(root, root, &[]) });
    assert_each(&layouts, Layout::differences);
}
