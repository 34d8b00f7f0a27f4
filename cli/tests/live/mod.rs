//! The MCP client, and the commands that use it, against live servers.

mod client;
mod gateway;
#[cfg(feature = "onnx")]
mod meaning;
mod official;
mod stored;
mod verify;

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crewmaster::mcp::{Client, Endpoint};
use crewmaster::{Context, Error};
use serde_json::{Value, json};
use tempfile::TempDir;

const CREWMASTER: &str = env!("CARGO_BIN_EXE_crewmaster");

fn script(name: &str) -> String {
    format!("{}/tests/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// Runs the command, and returns its exit status, stdout and stderr.
fn crewmaster(words: &str, more: &[impl AsRef<std::ffi::OsStr>]) -> (i32, String, String) {
    let output = Command::new(CREWMASTER).args(words.split(' ')).args(more).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}

/// Each finding of a JSON report, as `level rule tool param`.
fn findings(report: &Value) -> Vec<String> {
    let line = |finding: &Value| {
        ["level", "rule", "tool", "param"].map(|key| finding[key].as_str().unwrap_or("-")).join(" ")
    };
    report["findings"].as_array().unwrap().iter().map(line).collect()
}

async fn call(client: &Client, name: &str, arguments: Value) -> Result<String, Error> {
    let output = client.registry().call_value(name, arguments, &Context::default()).await?;
    Ok(output.into_text())
}

async fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    for _ in 0..1_200 {
        if holds() {
            return;
        }
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    panic!("it never came to be that {what}");
}

/// A temporary folder for one test. The servers that the test starts write their log there.
struct Scratch(TempDir);

impl Scratch {
    fn new() -> Scratch {
        Scratch(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl ToString) -> String {
        fs::write(self.path(name), contents.to_string()).unwrap();
        self.path(name).display().to_string()
    }

    fn unruly(&self, mode: &str) -> [String; 5] {
        let log = self.path("log").display().to_string();
        ["python3".into(), "-B".into(), script("unruly.py"), mode.into(), log]
    }

    fn endpoint(&self, mode: &str) -> Endpoint {
        let [program, arguments @ ..] = self.unruly(mode);
        let mut command = Command::new(program);
        command.args(arguments).env("KEY", "sk-do-not-show");
        Endpoint::command(command)
    }

    fn entry(&self, mode: &str) -> Value {
        let [program, arguments @ ..] = self.unruly(mode);
        json!({"command": program, "args": arguments})
    }

    /// The rest of each line in the log that starts with `word`.
    fn logged(&self, word: &str) -> Vec<String> {
        let log = fs::read_to_string(self.path("log")).unwrap_or_default();
        log.lines().filter_map(|line| Some(line.strip_prefix(word)?.trim().to_owned())).collect()
    }

    async fn all_processes_end(&self) {
        let is_over = |pid: &String| {
            let stat = fs::read_to_string(format!("/proc/{pid}/stat"));
            stat.ok().is_none_or(|stat| stat.contains(") Z "))
        };
        let processes = self.logged("pid");
        assert!(!processes.is_empty());
        eventually("every process ended", || processes.iter().all(is_over)).await;
    }

    /// Starts a gateway on stdio and connects to it. Its stderr goes to the file `errors`.
    async fn gateway(&self, servers: Value, flags: &[&str]) -> Client {
        let mut command = Command::new(CREWMASTER);
        let file = self.write("servers.json", json!({"mcpServers": servers}));
        command.args(["gateway", &file]).args(flags).env("FROM_OUTSIDE", "sk-do-not-show");
        command.stderr(fs::File::create(self.path("errors")).unwrap());
        Endpoint::command(command).timeout(Duration::from_secs(90)).connect().await.unwrap()
    }
}

/// A server on a loopback port, which is killed when this is dropped.
struct Listening {
    process: Child,
    url: String,
}

impl Listening {
    async fn start(command: impl FnOnce(&str) -> Command) -> Listening {
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let process = command(&address.port().to_string()).stdout(Stdio::null()).spawn().unwrap();
        let server = Listening { process, url: format!("http://{address}/mcp") };
        eventually("the server listened", || TcpStream::connect(address).is_ok()).await;
        server
    }
}

impl Drop for Listening {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}
