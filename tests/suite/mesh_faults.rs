//! The mesh on a real NATS server, with nodes in processes of their own.

use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use crewmaster::mesh::{Bus, Client, NatsBus, Node, Reach};
use crewmaster::{Catalog, ErrorKind, Tool};
use serde_json::json;

use crate::interop::{self, Process, example, python_client, run};
use crate::mesh::{failed, one, start, take, tools};
use crate::nats::Broker;
use crate::support::{registry_of, schema};

/// What the `mesh` example prints.
const TOUR: &str = r#"global: 3 of 3 tools, sources 1
host: 1 of 1 tools, sources 5
regional: 2 of 2 tools, sources 2
store: 2 of 2 tools, sources 2
text: 1 of 1 tools, sources 2
complete: true
findings for Anthropic: 0
same tools with services: true
{"agentslist":[{"cores":8,"name":"west-1","region":"west","workloads":{}}]}
{"words":[["so",2]]}
"#;

/// Starts each node of the `mesh` example in a process of its own.
fn processes(program: &Path, url: &str) -> [Process; 5] {
    ["west-1", "head", "west-0", "east-0", "east-1"].map(|name| {
        let (process, said) = Process::serving(Command::new(program).args([url, name]));
        assert!(said.ends_with("is running"), "{said}");
        process
    })
}

#[test]
#[ignore = "needs nats-server, nats-py and the official Python MCP client"]
fn the_example_gives_the_same_output_in_one_process_and_in_many() {
    let (program, command) = (example("mesh"), interop::program("crewmaster"));
    assert_eq!(run(&program, [""; 0]), TOUR);
    for is_websocket in [false, true] {
        let broker = Broker::start("");
        let url = if is_websocket { &broker.websocket_url } else { &broker.url };
        let _nodes = processes(&program, url);
        assert_eq!(run(&program, [url]), TOUR);
        run("python3", ["interop/mesh.py", &broker.url]);
        python_client(
            "gateway",
            [command.as_os_str()]
                .into_iter()
                .chain(["mesh", "gateway", "--server", url].map(OsStr::new)),
        );
    }
}

#[test]
#[ignore = "needs nats-server, the embedding model and the official Python MCP client"]
fn both_gateways_find_a_tool_by_meaning() {
    let (command, broker) = (interop::program("crewmaster"), Broker::start(""));
    let _nodes = processes(&example("mesh"), &broker.url);
    let (folder, model) = (tempfile::tempdir().unwrap(), crate::onnx::minilm());
    let (servers, cache) = (folder.path().join("servers.json"), folder.path().join("cache"));
    let mesh_gateway = ["mesh", "gateway", "--server", &broker.url];
    let fleet = json!({"command": command, "args": mesh_gateway});
    std::fs::write(&servers, json!({"mcpServers": {"fleet": fleet}}).to_string()).unwrap();

    let flags = ["--model", model.to_str().unwrap(), "--cache", cache.to_str().unwrap()];
    for gateway in [&mesh_gateway[..], &["gateway", servers.to_str().unwrap()]] {
        python_client("meaning", [&[command.to_str().unwrap()], gateway, &flags].concat());
    }
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_node_killed_and_a_node_frozen() {
    let (program, command, broker) =
        (example("mesh"), interop::program("crewmaster"), Broker::start(""));
    let [frozen, _head, killed, _east, _last] = processes(&program, &broker.url);
    let mesh = |words: &[&str]| {
        Command::new(&command)
            .arg("mesh")
            .args(words)
            .args(["--deadline", "2", "--server", &broker.url])
            .output()
            .unwrap()
    };
    let whole = mesh(&["inventory"]);
    assert!(whole.status.success() && Catalog::read(&whole.stdout).unwrap().actions().count() == 9);

    drop(killed);
    run("sh", ["-c", &format!("kill -STOP {}", frozen.0.id())]);
    let inventory =
        take(&Client::new(broker.connect().await).deadline(Duration::from_secs(2)), Reach::Global)
            .await;
    assert_eq!(
        (tools(&inventory).len(), failed(&inventory)),
        (9, vec!["agent/west/west-0", "agent/west/west-1"])
    );
    assert!(
        inventory.errors()[0].reason().contains("no such destination")
            && inventory.errors()[1].reason().contains("no answer")
    );
    assert!(
        Node::new("west", "west-1").start(broker.connect().await).await.is_err(),
        "a frozen node keeps its ids"
    );

    let partial = mesh(&["inventory"]);
    assert_eq!((partial.status.code(), &partial.stdout), (Some(1), &whole.stdout));
    assert!(String::from_utf8(partial.stderr).unwrap().contains("agent/west/west-1: no answer"));
    let get = r#"{"region": "east", "agent": "east-1", "pluginid": "memo", "key": "k"}"#;
    assert_eq!(mesh(&["call", "store_get", get]).status.code(), Some(1));
    assert_eq!(mesh(&["call", "global_ping"]).stdout, b"{\"regions\":2}\n");
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn the_broker_restarts_and_nothing_runs_twice() {
    let broker = Broker::start("");
    let (runs, gate) = (Arc::new(AtomicUsize::new(0)), Arc::new(tokio::sync::Notify::new()));
    let (counted, started) = (runs.clone(), gate.clone());
    let slow = Tool::new(schema("slow"), move |_| {
        counted.fetch_add(1, SeqCst);
        started.notify_one();
        std::future::pending::<()>()
    });
    let _head =
        start(Node::new("core", "head").global(one("steer")), &broker.connect().await).await;
    let _node =
        start(Node::new("west", "w1").tools(registry_of([slow])), &broker.connect().await).await;
    let (client, node) = (
        Client::new(broker.connect().await).timeout(Duration::from_secs(2)),
        "agent/west/w1".parse().unwrap(),
    );

    let kill = async {
        gate.notified().await;
        broker.kill()
    };
    let (lost, restart) = tokio::join!(client.send(&node, "EXEC", "slow", json!({})), kill);
    assert!(lost.unwrap_err().to_string().starts_with("agent/west/w1: no answer"));
    assert_eq!(
        client.send(&node, "EXEC", "slow", json!({})).await.unwrap_err().kind(),
        ErrorKind::Transport
    );

    let _broker = restart();
    let recovered = async {
        while !client
            .get_capability_inventory(&Reach::Global, false)
            .await
            .is_ok_and(|all| all.is_complete() && tools(&all).len() == 2)
        {
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(30), recovered).await.unwrap();
    assert_eq!(runs.load(SeqCst), 1);
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_listener_to_everything_blocks_no_node_and_an_older_twin_wins() {
    let broker = Broker::start("");
    let bus = broker.connect().await;
    let _monitor = bus.subscribe(">", false).await.unwrap();
    let node = start(Node::new("west", "w1"), &bus).await;
    let older = json!({"is_starting": false, "since_ms": 0, "instance": "older"});
    bus.publish("crewmaster.claim.agent.west.w1", older.to_string().into()).await.unwrap();
    assert!(node.wait().await.unwrap_err().to_string().contains("`agent/west/w1`"));
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn accounts_see_and_call_nothing_of_each_other() {
    let broker = Broker::start(
        r#"accounts { A { users = [{user: a, password: "p@ss"}] }, B { users = [{user: b, password: "p@ss"}] } }"#,
    );
    let connect = async |url: &str, login: &str| {
        NatsBus::connect(&url.replace("://", &format!("://{login}@"))).await
    };
    let refused = connect(&broker.url, "a:hunter2").await.unwrap_err();
    assert!(
        refused.kind() == ErrorKind::Transport && !refused.to_string().contains("hunter2"),
        "{refused}"
    );

    let (a, b) = (
        connect(&broker.url, "a:p%40ss").await.unwrap(),
        connect(&broker.websocket_url, "b:p%40ss").await.unwrap(),
    );
    let _nodes = [
        start(Node::new("core", "head").global(one("of_a")), &a).await,
        start(Node::new("core", "head").global(one("of_b")), &b).await,
        start(Node::new("west", "w1").tools(one("also_a")), &a).await,
    ];
    let (a, b) = (Client::new(a), Client::new(b));
    assert_eq!(tools(&take(&a, Reach::Global).await), ["also_a", "of_a"]);
    assert_eq!(tools(&take(&b, Reach::Global).await), ["of_b"]);
    let stranger = b.send(&"agent/west/w1".parse().unwrap(), "EXEC", "also_a", json!({})).await;
    assert_eq!(stranger.unwrap_err().kind(), ErrorKind::NoDestination);
}
