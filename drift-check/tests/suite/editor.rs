//! `cargo drift-check`, and its messages on their way to an editor.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;
use std::{env, fs, iter, thread};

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
fn a_clean_package_gets_a_message_that_clears_its_old_findings() {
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
    messages: Receiver<Value>,
}

impl LanguageServer {
    fn start(folder: &Path) -> LanguageServer {
        let mut command = with_subcommand("rust-analyzer");
        command.current_dir(folder).env_remove("CARGO_TARGET_DIR");
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut output = BufReader::new(process.stdout.take().unwrap());
        let (sender, messages) = mpsc::channel();
        thread::spawn(move || {
            iter::from_fn(|| read_message(&mut output)).try_for_each(|it| sender.send(it))
        });
        LanguageServer { process, messages }
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        let (input, text) = (self.process.stdin.as_mut().unwrap(), message.to_string());
        write!(input, "Content-Length: {}\r\n\r\n{text}", text.len()).unwrap();
    }

    /// The first message that is wanted, unless the server falls silent before it.
    fn wait_for(&self, is_wanted: impl Fn(&Value) -> bool) -> Option<Value> {
        iter::from_fn(|| self.messages.recv_timeout(Duration::from_secs(15)).ok()).find(is_wanted)
    }
}

impl Drop for LanguageServer {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

fn read_message(output: &mut impl BufRead) -> Option<Value> {
    let mut header = String::new();
    while !header.ends_with("\r\n\r\n") {
        output.read_line(&mut header).ok().filter(|&length| length > 0)?;
    }
    let mut body = vec![0; header.split_whitespace().nth(1)?.parse().ok()?];
    output.read_exact(&mut body).ok()?;
    serde_json::from_slice(&body).ok()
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
    let mut server = LanguageServer::start(folder.path());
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
    server.send(json!({"id": 0, "method": "initialize", "params": params}));
    server.send(json!({"method": "initialized", "params": {}}));

    let file = json!({"uri": format!("{root}/src/lib.rs")});
    let range = json!({"start": {"line": 3, "character": 8}, "end": {"line": 3, "character": 14}});
    let is_ours =
        |it: &Value| it["code"] == "unannotated-arm" && it["severity"] == 1 && it["range"] == range;
    let is_rustcs = |it: &Value| it["code"] == "E0433";
    // The server drops a check that it runs while it loads the project, so the file is saved again.
    let is_offered = (1..=8).any(|id| {
        server.send(json!({"method": "textDocument/didSave", "params": {"textDocument": file}}));
        let shown = server.wait_for(|message| {
            let all = message["params"]["diagnostics"].as_array();
            all.is_some_and(|all| all.iter().any(is_ours) && all.iter().any(is_rustcs))
        });
        let params = json!({"textDocument": file, "range": range, "context": {"diagnostics": []}});
        server.send(json!({"id": id, "method": "textDocument/codeAction", "params": params}));
        let offers = server.wait_for(|message| message["id"] == id && message["method"].is_null());
        let fix = r#"#[crewmaster::action(name = \"tare\")]"#;
        shown.is_some() && offers.is_some_and(|offers| offers.to_string().contains(fix))
    });
    assert!(is_offered, "the finding, rustc's own error and the fix did not all arrive");
}
