//! Compiles many servers into one program, and calls them.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

const MANIFEST: &str = r#"
[package]
name = "NAME"
edition = "2021"

[dependencies]
serde = { version = "1", features = ["derive"] }
serde_json = "1"

[profile.dev]
debug = false
incremental = false

[workspace]
"#;

/// Each line of input has a server's number and the arguments. A failure is answered with `[]`.
const MAIN: &str = r#"
fn main() {
    for line in std::io::stdin().lines() {
        let (server, args): (usize, serde_json::Value) = serde_json::from_str(&line.unwrap()).unwrap();
        let reply = [CALLS][server]("work", &args);
        println!("{}", serde_json::Value::from_iter(reply));
    }
}
"#;

pub struct Workbench {
    program: Child,
    replies: BufReader<ChildStdout>,
}

impl Workbench {
    pub fn start<'s>(name: &str, servers: impl Iterator<Item = &'s str>) -> Workbench {
        let (mut modules, mut calls) = ("#![allow(warnings)]\n".to_owned(), String::new());
        for (index, source) in servers.enumerate() {
            modules += &format!("mod server{index} {{\n{source}}}\n");
            calls += &format!("server{index}::call as fn(&str, &_) -> _, ");
        }
        let scratch = Path::new(env!("CARGO_TARGET_TMPDIR")).join("running");
        let package = scratch.join(name);
        fs::create_dir_all(package.join("src")).unwrap();
        fs::write(package.join("Cargo.toml"), MANIFEST.replace("NAME", name)).unwrap();
        fs::write(package.join("src/main.rs"), modules + &MAIN.replace("CALLS", &calls)).unwrap();
        // The versions that this test was built with need no download.
        let lock = concat!(env!("CARGO_MANIFEST_DIR"), "/../Cargo.lock");
        fs::copy(lock, package.join("Cargo.lock")).unwrap();

        let mut program = Command::new(env!("CARGO"))
            .args(["run", "--quiet", "--offline", "--target-dir", "../target"])
            .current_dir(package)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        Workbench { replies: BufReader::new(program.stdout.take().unwrap()), program }
    }

    /// The reply of one server, or `None` if it fails.
    pub fn call(&mut self, server: usize, args: &Value) -> Option<Value> {
        let (requests, mut line) = (self.program.stdin.as_mut().unwrap(), String::new());
        writeln!(requests, "{}", json!([server, args])).expect("the servers compile");
        self.replies.read_line(&mut line).unwrap();
        serde_json::from_str::<Vec<Value>>(&line).expect("the servers compile and run").pop()
    }
}

impl Drop for Workbench {
    fn drop(&mut self) {
        // Waiting closes the program's input, which ends it.
        _ = self.program.wait();
    }
}
