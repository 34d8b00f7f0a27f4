//! A stdio server under tools and clients that misbehave.

#![cfg(unix)]

use std::io::{BufRead, BufReader, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::NamedTempFile;

use crate::interop::Process;
use crate::mcp::modern_meta;

struct Faulty {
    process: Process,
    requests: Option<Box<dyn Write + Send>>,
    replies: BufReader<Box<dyn Read>>,
    log: NamedTempFile,
}

fn pipe() -> (OwnedFd, OwnedFd) {
    let (reader, writer) = std::io::pipe().unwrap();
    (reader.into(), writer.into())
}

/// A pair of sockets, which is what Node gives a child process in place of a pipe.
fn sockets() -> (OwnedFd, OwnedFd) {
    let (first, second) = UnixStream::pair().unwrap();
    (first.into(), second.into())
}

fn request(id: usize, tool: &str) -> String {
    let mut meta = modern_meta();
    meta["progressToken"] = id.into();
    let params = json!({"name": tool, "_meta": meta});
    format!("{}\n", json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params}))
}

impl Faulty {
    fn start(mode: &str, channel: fn() -> (OwnedFd, OwnedFd)) -> Faulty {
        let ((input, requests), (replies, output)) = (channel(), channel());
        let log = NamedTempFile::new().unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_faulty"));
        command.arg(mode).stdin(input).stdout(output).stderr(Stdio::from(log.reopen().unwrap()));
        Faulty {
            process: Process(command.spawn().unwrap()),
            requests: Some(Box::new(std::fs::File::from(requests))),
            replies: BufReader::new(Box::new(std::fs::File::from(replies))),
            log,
        }
    }

    fn write(&mut self, line: &str) {
        self.requests.as_mut().unwrap().write_all(line.as_bytes()).unwrap();
    }

    fn read(&mut self) -> Value {
        let mut line = String::new();
        self.replies.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    fn call(&mut self, id: usize, tool: &str) -> Value {
        self.write(&request(id, tool));
        self.read()
    }

    fn log(&self) -> String {
        std::fs::read_to_string(self.log.path()).unwrap()
    }

    /// Asserts that the server exits successfully, and returns its log.
    fn ended(mut self) -> String {
        assert!(self.process.0.wait().unwrap().success());
        self.log()
    }

    fn leave(mut self) -> String {
        self.requests = None;
        self.ended()
    }
}

#[test]
fn handlers_and_their_children_cannot_touch_the_wire() {
    for channel in [pipe, sockets] {
        let mut server = Faulty::start("", channel);
        assert_eq!(server.call(1, "noisy")["result"]["structuredContent"], true);
        assert_eq!(server.leave(), "said by the tool\nsaid by the child\n");
    }
}

#[test]
fn progress_only_increases() {
    let mut server = Faulty::start("", pipe);
    server.write(&request(1, "waver"));
    let reports = std::iter::from_fn(|| server.read()["params"]["progress"].as_f64());
    assert_eq!(reports.collect::<Vec<_>>(), [1.0, 3.0, 4.0]);
}

#[test]
fn a_hung_tool_takes_only_its_share_and_does_not_outlive_the_client() {
    let mut server = Faulty::start("", pipe);
    for id in 1..=8 {
        assert_eq!(server.call(id, "hang")["method"], "notifications/progress");
    }
    let refusal = server.call(9, "hang")["error"].take();
    assert_eq!(
        (&refusal["code"], &refusal["data"]),
        (&json!(-32000), &json!({"retryAfterMs": 1000}))
    );
    assert_eq!(server.call(10, "noisy")["result"]["isError"], false);
    server.leave();
}

#[test]
fn a_mounted_action_finishes_on_sigterm_and_when_the_client_leaves() {
    for channel in [pipe, sockets] {
        let mut server = Faulty::start("", channel);
        assert_eq!(server.call(1, "settle")["method"], "notifications/progress");
        crate::interop::run("sh", ["-c", &format!("kill -TERM {}", server.process.0.id())]);
        assert_eq!(server.read()["result"]["content"][0]["text"], "settled");
        server.ended();
    }
    let mut server = Faulty::start("", pipe);
    server.call(1, "settle");
    server.write("{\"jsonrpc\":\"2.0\",\"method\":\"notifications/cancelled\",\"params\":{\"requestId\":1}}\n");
    assert_eq!(server.leave(), "settled\n");
}

#[test]
fn a_call_that_outlasts_a_shutdown_gets_one_error() {
    let mut server = Faulty::start("", pipe);
    assert_eq!(server.call(1, "hang")["method"], "notifications/progress");
    crate::interop::run("sh", ["-c", &format!("kill -TERM {}", server.process.0.id())]);
    let reply = server.read();
    assert_eq!((&reply["id"], &reply["error"]["code"]), (&json!(1), &json!(-32603)));
    assert!(reply["error"]["message"].as_str().unwrap().contains("may have run"), "{reply}");
    assert_eq!(server.replies.read_line(&mut String::new()).unwrap(), 0);
    server.ended();
}

#[test]
fn a_client_that_does_not_read_is_pushed_back_and_loses_nothing() {
    const CALLS: usize = 400;
    let mut server = Faulty::start("", pipe);
    let mut requests = server.requests.take().unwrap();
    let writer = std::thread::spawn(move || {
        (1..=CALLS).for_each(|id| requests.write_all(request(id, "flood").as_bytes()).unwrap());
        requests
    });
    std::thread::sleep(Duration::from_millis(1_500));
    assert!(server.log().lines().count() < CALLS / 4);
    for _ in 0..CALLS {
        assert_eq!(server.read()["result"]["isError"], false);
    }
    writer.join().unwrap();
}

#[test]
fn a_message_with_its_bulk_outside_the_arguments_is_refused_unparsed() {
    let mut server = Faulty::start("", pipe);
    let rows = r#"{"a":0},"#.repeat(10_000);
    let bulky = format!(
        r#"{{"jsonrpc":"2.0","id":5,"method":"ping","params":{{"_meta":{{"a":[{rows}0]}}}}}}"#
    );
    for line in [bulky + "\n", request(5, &"x".repeat(100_000))] {
        server.write(&line);
        let reply = server.read();
        assert_eq!((&reply["id"], &reply["error"]["code"]), (&json!(5), &json!(-32600)));
        assert!(reply.to_string().len() < 200, "{reply}");
    }
}

#[test]
fn likely_mistakes_draw_one_warning_with_the_fix() {
    let mut server = Faulty::start("", pipe);
    for id in [1, 2] {
        assert_eq!(server.call(id, "complain")["result"]["isError"], false);
    }
    assert_eq!(server.leave().matches("`Output::mcp(value)`").count(), 1);
    let log = Faulty::start("methods", pipe).leave();
    assert!(
        log.contains("`shop_open` is a method") && log.contains("`registry.add(value)`"),
        "{log}"
    );
    assert_eq!(Faulty::start("added", pipe).leave(), "");
}
