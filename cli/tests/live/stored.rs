//! The files in `tests/stored`, as users saved them. They are never edited: every later version has
//! to read them. None has a version, since their shapes are those of MCP and of its hosts.

use std::process::Command;

use crewmaster::mcp::{Endpoint, Server};
use crewmaster::{Call, Category, Registry, Tool, ToolSchema};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use super::{CREWMASTER, Scratch, call, crewmaster};

/// Serves tools that know only one bag, for as long as the runtime lives, and gives their URL.
fn scale(names: &[&str]) -> (Runtime, String) {
    let bag = json!({"type": "string", "description": "The bag's label."});
    let input = json!({"type": "object", "properties": {"bag": bag}, "required": ["bag"]});
    let weigh = async |call: Call| {
        (call.arguments()["bag"] == "Größe-7").then_some("250 g").ok_or("no such bag")
    };
    let mut tools = Registry::new();
    for name in names {
        let tool = Tool::new(ToolSchema::new(*name, "Weigh a bag.", input.clone()), weigh);
        tools.register("*", tool.with_category(Category::Read)).unwrap();
    }
    let runtime = Runtime::new().unwrap();
    let server = runtime.block_on(Server::new(tools).bind(0)).unwrap();
    let url = server.url().to_owned();
    runtime.spawn(server.serve());
    (runtime, url)
}

#[test]
fn a_snapshot_still_matches_its_server() {
    let (_runtime, url) = scale(&["weigh"]);
    let scratch = Scratch::new();
    let fresh = scratch.write("fresh.json", crewmaster("snapshot --url", &[url]).1);
    let (status, out, errors) =
        crewmaster("diff --format json tests/stored/snapshot.json", &[fresh]);
    assert_eq!((status, out.parse().ok()), (0, Some(json!({"changes": []}))), "{errors}");
}

#[test]
fn a_file_of_servers_still_starts_them() {
    let (runtime, url) = scale(&["weigh"]);
    let mut command = Command::new(CREWMASTER);
    command.args(["gateway", "tests/stored/servers.json", "--read-only", "--wait", "60"]);
    command.env("SCALE_URL", url).env("CREWMASTER", CREWMASTER);
    runtime.block_on(async {
        let gateway = Endpoint::command(command).connect().await.unwrap();
        let registry = gateway.registry();
        let names: Vec<_> = registry.tools().map(Tool::name).collect();
        assert_eq!(names, ["far_inner_weigh", "near_weigh"]);
        let bag = json!({"bag": "Größe-7"});
        assert_eq!(call(&gateway, "near_weigh", bag.clone()).await.unwrap(), "250 g");
        let untrusted = call(&gateway, "far_inner_weigh", bag).await.unwrap_err();
        assert!(untrusted.to_string().contains("read-only"), "{untrusted}");
        gateway.close().await;
    });
}

#[test]
fn a_file_of_examples_still_gets_its_tools_checked() {
    let (_runtime, url) = scale(&["grade", "weigh"]);
    let checked = |flags: &str| {
        let (_, out, errors) = crewmaster(&format!("verify --format json {flags}--url"), &[&url]);
        out.parse::<Value>().expect(&errors)["checked"].take()
    };
    assert_eq!(checked(""), json!([]));
    assert_eq!(checked("--examples tests/stored/examples.json "), json!(["grade", "weigh"]));
}
