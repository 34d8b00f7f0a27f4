//! `cargo drift-check`, and its messages on their way to an editor.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::{env, fs};

use serde_json::{Value, json};

use crate::settings::{SERVER, workspace};
use crate::{project, run};

/// A command that finds `cargo-drift-check` where cargo looks for it.
fn with_subcommand(program: &str) -> Command {
    let built = Path::new(env!("CARGO_BIN_EXE_cargo-drift-check")).parent().unwrap().to_owned();
    let others = env::var_os("PATH").unwrap();
    let mut command = Command::new(program);
    command.env(
        "PATH",
        env::join_paths([built].into_iter().chain(env::split_paths(&others))).unwrap(),
    );
    command
}

fn messages(stdout: &str) -> Vec<Value> {
    stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn cargo_runs_it_on_the_nearest_package() {
    let folder = workspace("", "");
    let output = with_subcommand(env!("CARGO"))
        .args(["drift-check", "--format", "cargo"])
        .current_dir(folder.path().join("till/src"))
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(1));
    let messages = messages(&String::from_utf8(output.stdout).unwrap());
    let (first, last) = (&messages[0], messages.last().unwrap());
    assert_eq!(first["message"]["spans"][0]["file_name"], "till/src/main.rs");
    assert_eq!(*last, json!({"reason": "build-finished", "success": false}));

    let metadata = Command::new(env!("CARGO"))
        .args(["metadata", "--no-deps", "--format-version", "1"])
        .current_dir(&folder)
        .output();
    let metadata: Value = serde_json::from_slice(&metadata.unwrap().stdout).unwrap();
    assert_eq!(first["package_id"], metadata["packages"][1]["id"]);
}

#[test]
fn a_package_with_no_finding_is_heard_of() {
    let folder = workspace("", "rules = { undescribed = \"allow\", unannotated-arm = \"allow\" }");
    let first = &messages(&run(&folder, &["--format", "cargo"]).1)[0];
    assert_eq!([&first["reason"], &first["target"]["name"]], ["compiler-artifact", "scale"]);
}

#[test]
fn a_suggestion_gives_the_bytes_of_the_saved_file() {
    let source = format!("\u{feff}// Größe\r\n{}", crate::fix::BEFORE.replace('\n', "\r\n"));
    let folder = project(&[("a.rs", &source)]);
    let mut suggestions = 0;
    let messages = messages(&run(&folder, &["a.rs", "--format", "cargo"]).1);
    for message in messages.iter().filter_map(|line| line.get("message")) {
        let span = &message["children"][0]["spans"][0];
        assert_eq!(span["suggestion_applicability"], "MachineApplicable", "{message}");
        let (mut edited, byte) = (source.clone(), |key| span[key].as_u64().unwrap() as usize);
        let replacement = span["suggested_replacement"].as_str().unwrap();
        edited.replace_range(byte("byte_start")..byte("byte_end"), replacement);
        fs::write(folder.path().join("a.rs"), edited).unwrap();
        let (status, said, _) = run(&folder, &["a.rs"]);
        assert!(status < 2 && !said.contains(message["message"].as_str().unwrap()), "{said}");
        suggestions += 1;
    }
    assert_eq!(suggestions, 11);
}

struct LanguageServer {
    process: Child,
    output: BufReader<ChildStdout>,
}

impl LanguageServer {
    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        let (input, text) = (self.process.stdin.as_mut().unwrap(), message.to_string());
        write!(input, "Content-Length: {}\r\n\r\n{text}", text.len()).unwrap();
    }

    /// What `pick` makes of the first message that it takes.
    fn wait_for(&mut self, pick: impl Fn(&Value) -> Option<&Value>) -> Value {
        loop {
            let mut header = String::new();
            while !header.ends_with("\r\n\r\n") {
                assert!(self.output.read_line(&mut header).unwrap() > 0, "the server has ended");
            }
            let mut body = vec![0; header.split_whitespace().nth(1).unwrap().parse().unwrap()];
            self.output.read_exact(&mut body).unwrap();
            if let Some(found) = pick(&serde_json::from_slice(&body).unwrap()) {
                return found.clone();
            }
        }
    }
}

impl Drop for LanguageServer {
    fn drop(&mut self) {
        // The server ends with its input.
        drop(self.process.stdin.take());
        _ = self.process.wait();
    }
}

/// The command in the manual's setting for VS Code.
fn documented_command() -> Value {
    let page = include_str!("../../../docs/workflow.md");
    let setting = page.split("```json").nth(1).unwrap().split("```").next().unwrap();
    serde_json::from_str::<Value>(setting).unwrap()["rust-analyzer.check.overrideCommand"].take()
}

#[test]
#[ignore = "needs rust-analyzer"]
fn rust_analyzer_shows_the_finding_and_offers_its_fix() {
    let folder = project(&[
        ("Cargo.toml", "[package]\nname = \"scale\"\nedition = \"2021\"\n"),
        ("src/lib.rs", SERVER),
    ]);
    let root = format!("file://{}", folder.path().canonicalize().unwrap().display());
    // A server that never answers is ended, so that the test fails instead of hanging.
    let mut command = with_subcommand("timeout");
    command.args(["120", "rust-analyzer"]).current_dir(&folder).env_remove("CARGO_TARGET_DIR");
    let mut process =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut server =
        LanguageServer { output: BufReader::new(process.stdout.take().unwrap()), process };

    let options = json!({
        "check": {"overrideCommand": documented_command()},
        "cargo": {"sysroot": null, "buildScripts": {"enable": false}},
        "procMacro": {"enable": false},
    });
    let actions =
        json!({"codeActionLiteralSupport": {"codeActionKind": {"valueSet": ["quickfix"]}}});
    let params = json!({
        "rootUri": root,
        "initializationOptions": options,
        "capabilities": {"textDocument": {"codeAction": actions}},
    });
    server.send(json!({"id": 1, "method": "initialize", "params": params}));
    server.wait_for(|message| message.get("result"));
    server.send(json!({"method": "initialized", "params": {}}));
    let diagnostics = server.wait_for(|message| {
        let all = &message["params"]["diagnostics"];
        all.as_array()?.iter().any(|it| it["code"] == "unannotated-arm").then_some(all)
    });
    let with_code = |code| diagnostics.as_array().unwrap().iter().find(|it| it["code"] == code);
    assert!(with_code("E0433").is_some(), "rustc's own messages still arrive: {diagnostics}");
    let ours = diagnostics
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["code"] == "unannotated-arm" && it["severity"] == 1);
    let range = &ours.unwrap()["range"];
    assert_eq!(range["start"], json!({"line": 3, "character": 8}));

    let file = json!({"uri": format!("{root}/src/lib.rs")});
    let params = json!({"textDocument": file, "range": range, "context": {"diagnostics": []}});
    server.send(json!({"id": 2, "method": "textDocument/codeAction", "params": params}));
    let offered = server.wait_for(|message| (message["id"] == 2).then_some(message)).to_string();
    assert!(offered.contains(r#"#[crewmaster::action(name = \"tare\")]"#), "{offered}");
}
