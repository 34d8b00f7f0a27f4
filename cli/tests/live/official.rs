//! Servers on the official SDKs, and the official conformance suite. `.ci/run` installs them.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use super::{CREWMASTER, Listening, Scratch, call, crewmaster, findings, script};

/// Runs `crewmaster verify`, and returns its exit status and its JSON report.
fn verify(flags: &[&str]) -> (i32, Value) {
    let (status, out, errors) = crewmaster("verify --format json", flags);
    (status, out.parse().expect(&errors))
}

fn on_loopback(program: &str) -> Command {
    let mut command = Command::new(program);
    command.env("NODE_OPTIONS", format!("--require {}", json!(script("loopback.cjs"))));
    command
}

/// Takes a snapshot of the server, and asserts that it has `tool` and that the other commands can
/// read it.
fn snapshot_is_read(server: &[&str], tool: &str) {
    let scratch = Scratch::new();
    let (status, out, errors) = crewmaster("snapshot", server);
    assert_eq!(status, 0, "{errors}");
    let file = scratch.write("tools.json", out);
    assert!(crewmaster("export --to anthropic", &[&file]).1.contains(tool));
    assert!(crewmaster("search", &[&file, tool]).1.contains(tool));
    assert_eq!(crewmaster("lint --for mcp", &[&file]).0, 0);
    assert_eq!(crewmaster("diff", &[&file, &file]).0, 0);
}

#[tokio::test]
#[ignore = "needs the official filesystem and memory servers from npm"]
async fn the_filesystem_and_memory_servers() {
    let scratch = Scratch::new();
    let folder = scratch.path("files").display().to_string();
    fs::create_dir(&folder).unwrap();
    let note = scratch.write("files/note.txt", "one\ntwo\n");
    let graph = scratch.path("graph.jsonl").display().to_string();
    let setting = format!("MEMORY_FILE_PATH={graph}");
    let (files, memory) =
        (["--", "mcp-server-filesystem", &folder], ["--", "env", &setting, "mcp-server-memory"]);
    snapshot_is_read(&files, "read_text_file");
    snapshot_is_read(&memory, "read_graph");

    let examples =
        json!({"read_text_file": {"path": note}, "list_directory_with_sizes": [{"path": folder}]});
    let examples = scratch.write("examples.json", examples);
    let (status, report) = verify(&[&["--examples", &examples][..], &files].concat());
    assert_eq!((status, findings(&report)), (0, vec![]));
    assert!(report["checked"].to_string().contains("read_text_file"), "{report:#}");
    let (status, report) = verify(&[&["--all"][..], &memory].concat());
    assert_eq!((status, findings(&report)), (0, vec![]));
    assert!(report["checked"].to_string().contains("create_entities"), "{report:#}");

    let servers = json!({
        "files": {"command": "mcp-server-filesystem", "args": [folder]},
        "memory": {"command": "mcp-server-memory", "env": {"MEMORY_FILE_PATH": graph}},
    });
    let gateway = scratch.gateway(servers, &["--wait", "60"]).await;
    let head =
        call(&gateway, "files_read_text_file", json!({"path": note, "head": 1})).await.unwrap();
    assert!(head.starts_with("one") && !head.contains("two"), "{head}");
    let entities = json!([{"name": "Huila", "entityType": "region", "observations": []}]);
    call(&gateway, "memory_create_entities", json!({"entities": entities})).await.unwrap();
    assert!(call(&gateway, "memory_read_graph", json!({})).await.unwrap().contains("Huila"));
    gateway.close().await;
}

/// The server's tool that fetches a URL is not marked read-only, so this test never calls it.
#[tokio::test]
#[ignore = "needs the official everything server from npm"]
async fn the_everything_server() {
    let server = Listening::start(|port| {
        let mut command = on_loopback("mcp-server-everything");
        command.arg("streamableHttp").env("PORT", port);
        command
    })
    .await;
    snapshot_is_read(&["--url", &server.url], "get-sum");
    // The server's slow tool reports progress every two seconds, so it must not count as a hang.
    let (status, report) = verify(&["--timeout", "3", "--", "mcp-server-everything", "stdio"]);
    assert_eq!((status, findings(&report)), (0, vec![]));
    assert!(report["checked"].to_string().contains("get-structured-content"), "{report:#}");
    assert!(report["skipped"].to_string().contains("gzip-file-as-resource"), "{report:#}");

    let scratch = Scratch::new();
    let gateway = scratch.gateway(json!({"all": {"url": server.url}}), &["--wait", "60"]).await;
    assert!(call(&gateway, "all_get-sum", json!({"a": 20, "b": 22})).await.unwrap().contains("42"));
    assert!(call(&gateway, "all_get-tiny-image", json!({})).await.unwrap().contains("[image/png]"));
    gateway.close().await;
}

#[tokio::test]
#[ignore = "needs the official Python SDK"]
async fn a_server_on_the_python_sdk() {
    let (scratch, notes) = (Scratch::new(), script("notes.py"));
    let server = Listening::start(|port| {
        let mut command = Command::new("python3");
        command.args([&notes, port]);
        command
    })
    .await;
    snapshot_is_read(&["--", "python3", &notes], "render");
    let (status, report) = verify(&["--url", &server.url]);
    assert_eq!((status, &report["unchecked"][0]["tool"]), (0, &json!("render")));
    let examples = scratch.write("examples.json", json!({"render": {"id": "n-1"}}));
    let (status, report) = verify(&["--examples", &examples, "--url", &server.url]);
    assert_eq!(
        (status, findings(&report)),
        (1, vec!["error param-values render style".to_owned()])
    );
    assert_eq!(report["findings"][0]["arguments"], json!({"id": "n-1", "style": "pdf"}));

    let gateway = scratch.gateway(json!({"notes": {"url": server.url}}), &["--wait", "60"]).await;
    assert!(call(&gateway, "notes_recent", json!({})).await.unwrap().contains("Buy beans."));
    drop(server);
    let error = call(&gateway, "notes_recent", json!({})).await.unwrap_err();
    assert!(error.to_string().contains("the server `notes` cannot be reached"), "{error}");
    gateway.close().await;
}

#[test]
#[ignore = "needs the official conformance suite, and Node 22"]
fn the_client_scenarios_of_the_conformance_suite() {
    const OLD: &str = "2025-11-25";
    const NEW: &str = "2026-07-28";
    let client = format!("python3 -B {} {CREWMASTER}", script("conformance_client.py"));
    let mut failures = String::new();
    for (scenario, version) in [
        ("initialize", OLD),
        ("tools_call", OLD),
        ("sse-retry", OLD),
        ("json-schema-2020-12-preservation", OLD),
        ("tools_call", NEW),
        ("request-metadata", NEW),
        ("http-standard-headers", NEW),
        ("http-custom-headers", NEW),
        ("http-invalid-tool-headers", NEW),
        ("json-schema-ref-no-deref", NEW),
        ("json-schema-2020-12-preservation", NEW),
    ] {
        let output = on_loopback("conformance")
            .args([
                "client",
                "--command",
                &client,
                "--scenario",
                scenario,
                "--spec-version",
                version,
            ])
            .output()
            .unwrap();
        let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        if !output.status.success() || !said.contains(" 0 failed") {
            failures += &format!("{scenario} at {version}:\n{said}\n");
        }
    }
    assert!(failures.is_empty(), "{failures}");
}
