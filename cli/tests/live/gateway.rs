//! `crewmaster gateway`, with real servers behind it and a real client in front.

use std::fs;
use std::process::Command;

use crewmaster::mcp::Endpoint;
use serde_json::json;

use super::{CREWMASTER, Listening, Scratch, call, crewmaster, eventually};

#[tokio::test]
#[ignore = "needs Python"]
async fn servers_are_joined_and_a_dead_one_costs_the_others_nothing() {
    let scratch = Scratch::new();
    let mut keyed = scratch.entry("fine");
    keyed["env"] = json!({"KEY": "${FROM_OUTSIDE}"});
    let servers = json!({
        "a": keyed,
        "b": scratch.entry("fine"),
        "dead": {"command": "false"},
        "odd": {"command": "true", "args": "--one-string"},
        "off": {"command": "false", "disabled": true},
    });
    let gateway = scratch.gateway(servers, &["--result-limit", "2000", "--wait", "60"]).await;
    assert_eq!(gateway.registry().len(), 18);
    let errors = fs::read_to_string(scratch.path("errors")).unwrap();
    assert!(
        errors.contains("`dead` ended") && errors.contains("`args` has to be a list"),
        "{errors}"
    );
    assert!(!errors.contains("`off`"), "{errors}");

    let big = call(&gateway, "a_big", json!({})).await.unwrap();
    assert!(big.len() <= 2001 && big.contains("This result was cut"), "{big}");
    let leak = call(&gateway, "a_leak", json!({})).await.unwrap_err();
    assert!(leak.to_string().contains("the key [hidden] has"), "{leak}");
    let death = call(&gateway, "a_die", json!({})).await.unwrap_err();
    assert!(death.to_string().contains("the server `a` ended"), "{death}");
    for tool in ["b_add", "a_add"] {
        assert_eq!(call(&gateway, tool, json!({"a": 1, "b": 2})).await.unwrap(), "3");
    }
    call(&gateway, "b_grow", json!({})).await.unwrap();
    eventually("the tool was listed", || gateway.registry().find("b_grown").is_some()).await;
    gateway.close().await;
    scratch.all_processes_end().await;
}

#[tokio::test]
#[ignore = "needs Python"]
async fn discovery_repair_and_the_guard_work_over_http() {
    let scratch = Scratch::new();
    let servers = json!({"mcpServers": {"a": scratch.entry("fine"), "b": scratch.entry("fine")}});
    let file = scratch.write("servers.json", servers);
    let server = Listening::start(|port| {
        let mut command = Command::new(CREWMASTER);
        command.args([
            "gateway",
            &file,
            "--http",
            port,
            "--discovery",
            "--read-only",
            "--trust",
            "a",
        ]);
        command
    })
    .await;
    let gateway = Endpoint::url(&server.url).connect().await.unwrap();
    assert_eq!(gateway.listed()["tools"].as_array().unwrap().len(), 2);
    let through = async |name, arguments| {
        call(&gateway, "call_tool", json!({"name": name, "arguments": arguments})).await
    };
    assert_eq!(through("a_add", json!({"a": "1", "b": 2})).await.unwrap(), "3");
    for (name, arguments, words) in [
        ("a_add", json!({"a": 1}), "`b`"),
        ("a_write", json!({}), "read-only"),
        ("b_count", json!({}), "read-only"),
    ] {
        let error = through(name, arguments).await.unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
    assert_eq!(scratch.logged("call"), ["add"]);
}

#[test]
fn a_file_with_no_usable_server_is_refused() {
    let scratch = Scratch::new();
    for (text, words) in [
        ("{}", "missing field `mcpServers`"),
        (r#"{"mcpServers": {"a": {}, "a": {}}}"#, "`a` is there twice"),
        ("\u{feff}{\"mcpServers\":\r\n{\"a\": {}}}", "either `command` or `url`"),
        (r#"{"mcpServers": {"a": {"url": "${NO_SUCH_NAME}"}}}"#, "`NO_SUCH_NAME` is not set"),
    ] {
        let (status, _, errors) = crewmaster("gateway", &[scratch.write("servers.json", text)]);
        assert!(status == 2 && errors.contains(words), "{errors}");
    }
}
