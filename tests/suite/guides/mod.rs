//! Follows each guide from an empty folder to its end, by doing what its code blocks say.
//!
//! | Block | What is done with it |
//! |---|---|
//! | `sh` | it is run, and must succeed |
//! | `console` | each line after `$ ` is run, and must print the lines below it |
//! | `diff` | its hunks, which lines of `@@` separate, are applied to a file |
//! | any other | it is written to a file |
//!
//! The text before a block names the file, by ending in `` `PATH`: ``. In output, `...` stands for
//! any text. A command must succeed, unless it ends in `# exits with STATUS`.

mod shell;
mod steps;

use std::cell::LazyCell;
use std::fs;
use std::net::{Ipv4Addr, TcpListener};

use shell::Shell;
use steps::Step;

/// The port that the guides serve on. The test uses a free one in its place.
const PORT: &str = "8000";

#[test]
#[ignore = "builds a project, and needs bash"]
fn the_guide_to_an_existing_server_can_be_followed() {
    follow(include_str!("../../../docs/guide-existing-server.md"));
}

#[test]
#[ignore = "builds a project, and needs bash, curl and openssl"]
fn the_guide_to_a_new_server_can_be_followed() {
    follow(include_str!("../../../docs/guide-new-server.md"));
}

fn follow(guide: &str) {
    let folder = tempfile::tempdir().unwrap();
    let mut shell = Shell::start(folder.path());
    // The port is chosen when it is first needed, or another test might take it during a build.
    let port = LazyCell::new(free_port);
    let localize = |text: &str| match text.contains(PORT) {
        true => text.replace(PORT, &port),
        false => text.to_owned(),
    };
    for step in steps::read(guide) {
        match step {
            Step::Write { path, text } => {
                let path = shell.folder().join(path);
                fs::create_dir_all(path.parent().unwrap()).unwrap();
                fs::write(path, format!("{text}\n")).unwrap();
            }
            Step::Edit { path, old, new } => {
                let file = shell.folder().join(path);
                let text = fs::read_to_string(&file).unwrap();
                assert_eq!(text.matches(&old).count(), 1, "{path} must have this once:\n{old}");
                fs::write(file, text.replace(&old, &new)).unwrap();
            }
            Step::Run { script, status, output } => {
                let (ended_with, printed) = shell.run(&localize(script));
                assert_eq!(ended_with, status, "the exit status of:\n{script}\n{printed}");
                let Some(shown) = output.map(localize) else { continue };
                assert!(
                    shows(&shown, &printed),
                    "$ {script}\nThe guide shows:\n{shown}\nIt printed:\n{printed}"
                );
            }
        }
    }
}

fn free_port() -> String {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    listener.local_addr().unwrap().port().to_string()
}

/// Whether `shown` is what was printed, but for spaces at the ends of lines and what `...` hides.
fn shows(shown: &str, printed: &str) -> bool {
    let [shown, printed] = [shown, printed]
        .map(|text| text.trim_end().lines().map(str::trim_end).collect::<Vec<_>>().join("\n"));
    let Some((start, rest)) = shown.split_once("...") else { return shown == printed };
    let (middle, end) = rest.rsplit_once("...").unwrap_or(("", rest));
    let between = printed.strip_prefix(start).and_then(|text| text.strip_suffix(end));
    let after = |text, part| Some(str::split_once(text, part)?.1);
    between.and_then(|text| middle.split("...").try_fold(text, after)).is_some()
}

#[test]
fn output_may_differ_from_a_guide_only_where_the_guide_has_dots() {
    let printed = "running 2 tests \n..\nok. 2 passed in 0.1s\n";
    assert!(shows("running 2 tests\n..\nok. 2 passed in 0.1s", printed));
    assert!(shows("running 2 tests\n...\nok. 2 passed in ...s", printed));
    for wrong in ["", "running 2 tests", "running 3...", "...failed", "...passed...tests..."] {
        assert!(!shows(wrong, printed), "{wrong}");
    }
}
