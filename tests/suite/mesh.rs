//! The mesh. Each test runs twice: on the in-process bus, and on NATS.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crewmaster::mesh::{Bus, Client, Inventory, LocalBus, Node, Reach, RunningNode};
use crewmaster::{Catalog, Category, Context, ErrorKind, Registry, Tool, ToolSchema, ToolSource};
use futures_util::StreamExt;
use serde_json::{Value, json};

use crate::support::{call, echo, registry_of, schema, tools_of};

macro_rules! on_both_buses {
    ($($test:ident),* $(,)?) => {
        mod local {$(
            #[tokio::test]
            async fn $test() {
                super::$test(super::LocalBus::new()).await;
            }
        )*}
        mod nats {$(
            #[tokio::test]
            #[ignore = "needs nats-server"]
            async fn $test() {
                let server = crate::nats::Broker::start("");
                super::$test(server.connect().await).await;
            }
        )*}
    };
}

on_both_buses!(
    a_node_with_a_taken_or_invalid_identity_does_not_start,
    each_source_answers_messages_and_gives_its_manifest,
    an_inventory_covers_a_node_a_region_or_the_fleet,
    a_bad_source_never_fails_the_rest,
    an_inventory_asks_at_most_32_nodes_at_once,
    a_source_that_disagrees_with_the_majority_is_reported_as_a_conflict,
    a_source_that_disagrees_keeps_its_guard_and_its_defaults,
    the_runner_routes_each_call_to_its_node_and_never_retries,
    large_values_are_compressed_and_oversized_ones_are_refused,
    a_node_with_capabilities_disabled_lists_nothing_but_still_answers_calls,
    a_fleet_is_followed,
);

#[crewmaster::capabilities(namespace = "node", target = "plugin")]
mod plugin {
    #[crewmaster::tool(msg_type = "CONFIG", aliases = ["twice"], category = "read")]
    async fn double(number: u32) -> u32 {
        assert_ne!(number, 13);
        number * 2
    }

    #[crewmaster::tool]
    #[returns(text: String, compressed)]
    async fn repeat(#[param(compressed)] word: String, times: usize) -> serde_json::Value {
        serde_json::json!({"text": word.repeat(times)})
    }
}

/// A registry with one tool, which echoes its arguments.
pub fn one(name: &str) -> Registry {
    registry_of([echo(schema(name))])
}

pub async fn start(node: Node, bus: &(impl Bus + Clone)) -> RunningNode {
    node.start(bus.clone()).await.unwrap()
}

/// Starts four nodes. The global controller starts last, so it has to discover the others.
async fn fleet(bus: &(impl Bus + Clone)) -> [RunningNode; 4] {
    let (a, b, c) = tokio::join!(
        start(Node::new("west", "w0").regional(one("plan")), bus),
        start(Node::new("west", "w1").tools(one("ping")).plugin("p", tools_of("node")), bus),
        start(Node::new("east", "e1").tools(one("ping")), bus),
    );
    [a, b, c, start(Node::new("core", "head").global(one("steer")), bus).await]
}

pub async fn take(client: &Client, reach: Reach) -> Inventory {
    client.get_capability_inventory(&reach, false).await.unwrap()
}

pub fn tools(inventory: &Inventory) -> Vec<&str> {
    inventory.catalog().actions().map(|action| action.name()).collect()
}

pub fn failed(inventory: &Inventory) -> Vec<&str> {
    inventory.errors().iter().map(|error| error.source()).collect()
}

/// Adds the routing parameters that address the plugin in `fleet`.
fn at_plugin(mut arguments: Value) -> Value {
    (arguments["region"], arguments["agent"], arguments["pluginid"]) =
        (json!("west"), json!("w1"), json!("p"));
    arguments
}

/// Starts a fake node that announces itself and counts its messages in `asked`. It answers each
/// with `reply`, or never if that is `None`.
async fn impostor(
    bus: &(impl Bus + Clone),
    agent: &str,
    reply: Option<String>,
    asked: Arc<AtomicUsize>,
) {
    let (bus, mut inbox) =
        (bus.clone(), bus.subscribe(&format!("crewmaster.agent.bad.{agent}"), true).await.unwrap());
    bus.publish(
        "crewmaster.announce",
        json!({"node": format!("agent/bad/{agent}")}).to_string().into(),
    )
    .await
    .unwrap();
    tokio::spawn(async move {
        while let Some(packet) = inbox.next().await {
            asked.fetch_add(1, SeqCst);
            if let Some(reply) = &reply {
                bus.publish(packet.reply_to().unwrap(), reply.clone().into()).await.unwrap();
            }
        }
    });
}

async fn a_node_with_a_taken_or_invalid_identity_does_not_start(bus: impl Bus + Clone) {
    let [_regional, agent, _east, _head] = fleet(&bus).await;
    let plain = || Node::new("west", "new");
    for refused in [
        Node::new("west", "w1"),
        Node::new("we.st", "x"),
        Node::new("west", ""),
        plain().global(Registry::new()),
        plain().regional(Registry::new()),
        plain().plugin("a", one("t")).plugin("a", one("u")),
        plain().tools(tools_of("node")),
        plain().tools(one("getcapabilities")),
    ] {
        assert_eq!(refused.start(bus.clone()).await.unwrap_err().kind(), ErrorKind::Validation);
    }
    agent.stop().await.unwrap();
    let twin = || Node::new("west", "w1").start(bus.clone());
    let (first, second) = tokio::join!(twin(), twin());
    assert!(first.is_ok() != second.is_ok());
}

async fn each_source_answers_messages_and_gives_its_manifest(bus: impl Bus + Clone) {
    let (_fleet, client) = (fleet(&bus).await, Client::new(bus));
    let send = async |to: &str, msg_type, action, params| {
        client.send(&to.parse().unwrap(), msg_type, action, params).await
    };
    assert_eq!(
        send("plugin/west/w1/p", "CONFIG", "double", json!({"number": 4}))
            .await
            .unwrap()
            .to_string(),
        "8"
    );
    for (msg_type, action, number, kind) in [
        ("CONFIG", "triple", json!(1), ErrorKind::NotFound),
        ("EXEC", "double", json!(1), ErrorKind::NotFound),
        ("CONFIG", "double", json!("x"), ErrorKind::InvalidArguments),
        ("CONFIG", "double", json!(13), ErrorKind::Panic),
    ] {
        assert_eq!(
            send("plugin/west/w1/p", msg_type, action, json!({"number": number}))
                .await
                .unwrap_err()
                .kind(),
            kind
        );
    }
    for (source, routing) in [
        ("global", json!(null)),
        ("regional/west/w0", json!(["region", "agent"])),
        ("agent/east/e1", json!(["region", "agent"])),
        ("plugin/west/w1/p", json!(["number", "region", "agent", "pluginid"])),
    ] {
        let manifest = send(source, "EXEC", "getcapabilities", json!({})).await.unwrap();
        assert_eq!(manifest.as_json().unwrap()["actions"][0]["input_schema"]["required"], routing);
    }
    let offline = Node::new("west", "w1").plugin("p", tools_of("node")).manifests().unwrap();
    let remote = send("plugin/west/w1/p", "EXEC", "getcapabilities", json!({})).await.unwrap();
    assert_eq!(remote.as_json(), Some(&json!(offline["plugin/west/w1/p"])));
}

async fn an_inventory_covers_a_node_a_region_or_the_fleet(bus: impl Bus + Clone) {
    let (_fleet, client) = (fleet(&bus).await, Client::new(bus));
    let all = take(&client, Reach::Global).await;
    assert_eq!(
        (tools(&all), all.is_complete()),
        (vec!["ping", "plan", "steer", "node_double", "node_repeat"], true)
    );
    assert!(all.sources("ping").map(ToString::to_string).eq(["agent/east/e1", "agent/west/w1"]));
    assert_eq!(
        tools(&take(&client, Reach::Region("west".into())).await),
        ["ping", "plan", "node_double", "node_repeat"]
    );
    assert_eq!(tools(&take(&client, Reach::Node("east".into(), "e1".into())).await), ["ping"]);
    let with_services = client.get_capability_inventory(&Reach::Global, true).await.unwrap();
    assert!(with_services.catalog() == all.catalog() && all.services().is_empty());
    assert_eq!(
        json!(with_services.services()["plugin/west/w1/p"]),
        json!([{"kind": "module", "name": "suite::mesh::plugin"}])
    );

    // An agent forwards a request for a wider scope to the controller of that scope.
    let reply = client
        .send(
            &"agent/east/e1".parse().unwrap(),
            "EXEC",
            "getcapabilityinventory",
            json!({"scope": "global"}),
        )
        .await
        .unwrap();
    let reply = reply.as_json().unwrap();
    assert!(reply.as_object().unwrap().keys().eq([
        "capabilities_by_source",
        "complete",
        "errors",
        "scope"
    ]));
    assert_eq!(
        (reply["capabilities_by_source"].as_object().unwrap().len(), &reply["scope"]),
        (7, &json!("global"))
    );
}

async fn a_bad_source_never_fails_the_rest(bus: impl Bus + Clone) {
    let ([regional, _west, east, _head], client) =
        (fleet(&bus).await, Client::new(bus.clone()).deadline(Duration::from_secs(2)));
    drop(regional);
    east.stop().await.unwrap();
    let report = |source: &str, manifest| {
        Some(
            json!({"ok": true, "result": {"capabilities_by_source": {source: manifest}}})
                .to_string(),
        )
    };
    let cyclic = json!({"name": "loop", "input_schema": {"$ref": "#"}, "binding": {"action": "loop", "target": "global"}});
    for (agent, reply) in [
        ("cyclic", report("agent/bad/cyclic", json!({"actions": [cyclic]}))),
        ("frozen", None),
        ("garbled", Some("{\"ok\": tr".to_owned())),
        ("shapeless", report("agent/bad/shapeless", json!({"actions": 7}))),
        ("usurper", report("agent/west/w1", json!({"actions": []}))),
    ] {
        impostor(&bus, agent, reply, Arc::default()).await;
    }
    let inventory = take(&client, Reach::Global).await;
    assert_eq!(
        (tools(&inventory), inventory.is_complete()),
        (vec!["ping", "steer", "node_double", "node_repeat"], false)
    );
    assert_eq!(
        failed(&inventory),
        [
            "agent/bad/frozen",
            "agent/bad/garbled",
            "agent/bad/shapeless",
            "agent/bad/usurper",
            "agent/west/w0",
            "agent/bad/cyclic"
        ]
    );
}

async fn an_inventory_asks_at_most_32_nodes_at_once(bus: impl Bus + Clone) {
    let (_fleet, client, asked) = (
        fleet(&bus).await,
        Client::new(bus.clone()).deadline(Duration::from_secs(3)),
        Arc::new(AtomicUsize::new(0)),
    );
    for index in 0..40 {
        impostor(&bus, &index.to_string(), None, asked.clone()).await;
    }
    let early = async {
        tokio::time::sleep(Duration::from_millis(200)).await;
        asked.load(SeqCst)
    };
    let (inventory, early) = tokio::join!(take(&client, Reach::Global), early);
    assert!(early <= 32 && asked.load(SeqCst) == 40, "{early}");
    assert_eq!((tools(&inventory).len(), inventory.errors().len()), (5, 40));
}

async fn a_source_that_disagrees_with_the_majority_is_reported_as_a_conflict(
    bus: impl Bus + Clone,
) {
    let odd = registry_of([echo(ToolSchema::new("ping", "Reworded.", json!({"type": "object"})))]);
    let _nodes = (fleet(&bus).await, start(Node::new("east", "a-first").tools(odd), &bus).await);
    let inventory = take(&Client::new(bus), Reach::Global).await;
    assert_eq!(
        (
            inventory.catalog().action("ping").unwrap().description(),
            inventory.sources("ping").count()
        ),
        ("", 2)
    );
    assert!(
        matches!(inventory.conflicts(), [only] if only.source() == "agent/east/a-first" && only.reason().contains("`ping`"))
    );
}

async fn a_source_that_disagrees_keeps_its_guard_and_its_defaults(bus: impl Bus + Clone) {
    let node = |agent: &str, category, days: u8| {
        let input = json!({"type": "object", "properties": {"days": {"default": days}}});
        Node::new("w", agent)
            .tools(registry_of([echo(ToolSchema::new("clean", "", input)).with_category(category)]))
    };
    let _nodes = [
        start(node("a", Category::Read, 1).global(Registry::new()), &bus).await,
        start(node("b", Category::Write, 30), &bus).await,
    ];
    let client = Client::new(bus);
    let runner = client.runner(take(&client, Reach::Global).await.catalog()).unwrap();
    let (at_b, read_only) =
        (json!({"region": "w", "agent": "b"}), Context::default().with_read_only(true));
    assert_eq!(runner.find("clean").unwrap().action().category(), Some(Category::Read));
    assert_eq!(call(&runner, "clean", at_b.clone()).await.unwrap(), r#"{"days":30}"#);
    assert_eq!(
        runner.call_value("clean", at_b, &read_only).await.unwrap_err().kind(),
        ErrorKind::PermissionDenied
    );
}

async fn the_runner_routes_each_call_to_its_node_and_never_retries(bus: impl Bus + Clone) {
    let runs = Arc::new(AtomicUsize::new(0));
    let counted = runs.clone();
    let flaky = Tool::new(schema("flaky"), move |_| {
        counted.fetch_add(1, SeqCst);
        async { Err::<(), _>("no") }
    });
    let hang = Tool::new(schema("hang"), |_| std::future::pending::<()>());
    let _nodes = (
        fleet(&bus).await,
        start(Node::new("east", "e2").tools(registry_of([flaky.with_retries(1), hang])), &bus)
            .await,
    );
    let client = Client::new(bus);
    let catalog =
        Catalog::read(json!(take(&client, Reach::Global).await.catalog()).to_string().as_bytes())
            .unwrap();
    let runner = client.runner(&catalog).unwrap();

    assert_eq!(
        call(&runner, "node_twice", at_plugin(json!({"number": "21"}))).await.unwrap(),
        "42"
    );
    let sly = json!({"region": "east", "agent": "e1", "action": "hang", "tool": "hang"});
    assert_eq!(call(&runner, "ping", sly).await.unwrap(), r#"{"action":"hang","tool":"hang"}"#);
    let impatient = client.timeout(Duration::from_millis(100)).runner(&catalog).unwrap();
    for (runner, name, agent, kind) in [
        (&runner, "flaky", json!("e2"), ErrorKind::Handler),
        (&runner, "flaky", json!("e3"), ErrorKind::NoDestination),
        (&impatient, "hang", json!("e2"), ErrorKind::Timeout),
        (&runner, "flaky", json!("*"), ErrorKind::InvalidArguments),
        (&runner, "flaky", json!(null), ErrorKind::InvalidArguments),
    ] {
        assert_eq!(
            call(runner, name, json!({"region": "east", "agent": agent})).await.unwrap_err().kind(),
            kind
        );
    }
    assert_eq!(runs.load(SeqCst), 2, "the node's one retry, and none of the runner's");
    let read_only = Context::default().with_read_only(true);
    assert_eq!(
        runner.call("steer", "{}", &read_only).await.unwrap_err().kind(),
        ErrorKind::PermissionDenied
    );
}

/// `text` as a compressed value travels: gzip, then base64.
fn packed(text: &[u8]) -> String {
    use std::io::Write;
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text).unwrap();
    base64::Engine::encode(&base64::engine::general_purpose::STANDARD, encoder.finish().unwrap())
}

async fn large_values_are_compressed_and_oversized_ones_are_refused(bus: impl Bus + Clone) {
    let large = "é".repeat(1 << 20);
    let text = large.clone();
    let dump = registry_of([Tool::new(schema("dump"), move |_| std::future::ready(text.clone()))]);
    let _nodes = (fleet(&bus).await, start(Node::new("east", "e2").tools(dump), &bus).await);
    let (limit, client) = (bus.max_payload(), Client::new(bus));
    let runner = client.runner(take(&client, Reach::Global).await.catalog()).unwrap();
    assert_eq!(
        call(&runner, "node_repeat", at_plugin(json!({"word": large, "times": 1}))).await.unwrap(),
        json!({"text": large}).to_string()
    );
    assert_eq!(
        call(&runner, "dump", json!({"region": "east", "agent": "e2"})).await.unwrap(),
        large
    );

    let plugin = "plugin/west/w1/p".parse().unwrap();
    let send = async |word: String| {
        client.send(&plugin, "EXEC", "repeat", json!({"word": word, "times": 2})).await
    };
    assert!(
        send(packed(b"\"ab\"")).await.unwrap().as_json().unwrap()["text"]
            .as_str()
            .unwrap()
            .starts_with("H4sI")
    );
    for (word, kind, mention) in [
        ("plain".to_owned(), ErrorKind::InvalidArguments, "`word`"),
        (packed(&vec![b' '; 17 << 20]), ErrorKind::LimitExceeded, "`word`"),
        ("x".repeat(limit), ErrorKind::LimitExceeded, "too big"),
    ] {
        let error = send(word).await.unwrap_err();
        assert!(error.kind() == kind && error.to_string().contains(mention), "{error}");
    }
    let wary = Context::default().with_argument_limits(1 << 10, 100);
    let bomb = runner
        .call_value("node_repeat", at_plugin(json!({"word": "a", "times": 2 << 10})), &wary)
        .await
        .unwrap_err();
    assert!(bomb.to_string().starts_with("plugin/west/w1/p: `text` unpacks to over"), "{bomb}");
}

async fn a_node_with_capabilities_disabled_lists_nothing_but_still_answers_calls(
    bus: impl Bus + Clone,
) {
    let _nodes = (
        fleet(&bus).await,
        start(Node::new("east", "shy").tools(one("secret")).capabilities_enabled(false), &bus)
            .await,
    );
    let (client, shy) = (Client::new(bus), "agent/east/shy".parse().unwrap());
    for action in ["getcapabilities", "getcapabilityinventory"] {
        assert_eq!(
            client.send(&shy, "EXEC", action, json!({})).await.unwrap_err().kind(),
            ErrorKind::PermissionDenied
        );
    }
    assert!(client.send(&shy, "EXEC", "secret", json!({})).await.is_ok());
    let inventory = take(&client, Reach::Global).await;
    assert_eq!((tools(&inventory).len(), failed(&inventory)), (5, vec!["agent/east/shy"]));
}

async fn a_fleet_is_followed(bus: impl Bus + Clone) {
    let (_fleet, context) = (fleet(&bus).await, Context::default());
    let followed = Client::new(bus.clone()).follow(Reach::Global).await.unwrap();
    let mut changes = followed.changes().unwrap();
    let current = Arc::new(Mutex::new(one("late")));
    let source = current.clone();
    let late = start(
        Node::new("east", "e2").tools(move |_: &Context| source.lock().unwrap().clone()),
        &bus,
    )
    .await;
    changes.next().await.unwrap();
    let tools = followed.snapshot(&context);
    assert_eq!(
        tools.find("late").unwrap().schema().description(),
        "Runs at: region=east agent=e2."
    );

    *current.lock().unwrap() = Registry::new();
    assert_eq!(
        call(&tools, "late", json!({"region": "east", "agent": "e2"})).await.unwrap_err().kind(),
        ErrorKind::NotFound
    );
    late.stop().await.unwrap();
    changes.next().await.unwrap();
    assert!(followed.snapshot(&context).find("late").is_none());
}
