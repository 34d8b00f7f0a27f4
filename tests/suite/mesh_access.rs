//! What a mesh node refuses, and what a NATS server refuses it.

use std::time::{Duration, SystemTime};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use crewmaster::mesh::{Bus, Client, LocalBus, NatsBus, NatsOptions, Node};
use crewmaster::{Context, ErrorKind};
use futures_util::StreamExt;
use nkeys::KeyPair;
use serde_json::{Value, json};

use crate::interop::run;
use crate::late::{Gate, gated};
use crate::mesh::start;
use crate::nats::Broker;

fn now() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap()
}

async fn ask(bus: &LocalBus, message: Value) -> Value {
    let mut replies =
        bus.request("crewmaster.agent.west.w1", message.to_string().into()).await.unwrap();
    serde_json::from_slice(replies.next().await.unwrap().payload()).unwrap()
}

#[tokio::test]
async fn a_call_that_arrives_after_its_deadline_never_starts() {
    for (skew, runs) in [(0, 0), (600, 1)] {
        let (bus, gate) = (LocalBus::new(), Gate::new());
        gate.open();
        let node =
            Node::new("west", "w1").tools(gated(&gate)).clock_skew(Duration::from_secs(skew));
        let _node = start(node, &bus).await;
        let late =
            json!({"action": "work", "timeout_ms": 30_000, "deadline_ms": now().as_millis() - 1});
        assert_eq!(ask(&bus, late).await["kind"] == "Timeout", runs == 0);
        assert_eq!(gate.started(), runs);
    }
}

#[tokio::test]
async fn a_call_whose_deadline_passes_in_the_queue_never_starts() {
    let (bus, gate) = (LocalBus::new(), Gate::new());
    let node = start(Node::new("west", "w1").tools(gated(&gate)), &bus).await;
    let client = Client::new(bus).timeout(Duration::from_millis(200));
    for _ in 0..3 {
        let outcome =
            client.send(&"agent/west/w1".parse().unwrap(), "EXEC", "work", json!({})).await;
        assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Timeout);
    }
    tokio::time::sleep(Duration::from_millis(50)).await;
    gate.open();
    node.stop_on(async {}).await.unwrap();
    assert_eq!(gate.started(), 1);
}

#[tokio::test]
async fn a_node_refuses_too_many_calls_and_too_many_values() {
    let (bus, gate) = (LocalBus::new(), Gate::new());
    let node = Node::new("west", "w1").tools(gated(&gate)).max_calls(2, 1 << 20);
    let _node =
        start(node.context(Context::default().with_argument_limits(1 << 20, 100)), &bus).await;
    let others = async {
        gate.reached_by(1).await;
        assert_eq!(ask(&bus, json!({"action": "work"})).await["kind"], "Unavailable");
        assert_eq!(ask(&bus, json!({"action": "getcapabilities"})).await["ok"], true);
        gate.open();
    };
    assert_eq!(tokio::join!(ask(&bus, json!({"action": "work"})), others).0["text"], "done");
    let rows = vec![json!({"a": 0}); 20_000];
    let refusal = ask(&bus, json!({"action": "work", "params": {"rows": rows}})).await;
    assert_eq!((&refusal["kind"], gate.started()), (&json!("LimitExceeded"), 1));
}

#[tokio::test]
async fn a_failed_connection_names_the_address_and_no_secret() {
    // The port stays ours, and refuses connections since it does not listen.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let address = socket.local_addr().unwrap();
    for (url, named) in [
        (format!("nats://ada:hunter2@{address}"), format!("{address}")),
        (format!("hunter2@{address}"), format!("{address}")),
        (
            format!("nats://{address}, ws://hunter2@{address}/?key=hunter2"),
            format!("{address}, {address}"),
        ),
    ] {
        let text = NatsBus::connect(&url).await.unwrap_err().to_string();
        assert!(
            text.contains(&format!("connect to {named}: ")) && !text.contains("hunter2"),
            "{text}"
        );
    }
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_node_whose_subscription_is_denied_does_not_start() {
    let broker = Broker::start(
        r#"authorization { users = [{user: a, password: b, permissions: {subscribe: {deny: "crewmaster.agent.west.>"}}}] }"#,
    );
    let bus = NatsBus::connect(&broker.url.replace("://", "://a:b@")).await.unwrap();
    let error = Node::new("west", "w1").start(bus.clone()).await.unwrap_err();
    assert!(
        error.to_string().contains("denied the subscription to `crewmaster.agent.west.w1`"),
        "{error}"
    );
    start(Node::new("east", "e1"), &bus).await.stop().await.unwrap();
}

fn jwt(issuer: &KeyPair, subject: &KeyPair, nats: Value, expires: u64) -> String {
    let claims = json!({
        "iat": now().as_secs(), "exp": expires, "iss": issuer.public_key(), "sub": subject.public_key(), "nats": nats,
    });
    let [header, claims] = [json!({"typ": "JWT", "alg": "ed25519-nkey"}), claims]
        .map(|part| URL_SAFE_NO_PAD.encode(part.to_string()));
    let signature = issuer.sign(format!("{header}.{claims}").as_bytes()).unwrap();
    format!("{header}.{claims}.{}", URL_SAFE_NO_PAD.encode(signature))
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_node_whose_credentials_expire_fails() {
    let (operator, account, user) =
        (KeyPair::new_operator(), KeyPair::new_account(), KeyPair::new_user());
    let limits = json!({"subs": -1, "data": -1, "payload": -1, "conn": -1});
    let broker = Broker::start(&format!(
        "operator: {}\nresolver: MEMORY\nresolver_preload: {{ {}: {} }}",
        jwt(&operator, &operator, json!({"type": "operator", "version": 2}), 0),
        account.public_key(),
        jwt(&operator, &account, json!({"type": "account", "version": 2, "limits": limits}), 0),
    ));
    let rights = json!({"type": "user", "version": 2, "subs": -1, "data": -1, "payload": -1});
    let credentials = format!(
        "-----BEGIN NATS USER JWT-----\n{}\n------END NATS USER JWT------\n\
         -----BEGIN USER NKEY SEED-----\n{}\n------END USER NKEY SEED------\n",
        jwt(&account, &user, rights, now().as_secs() + 5),
        user.seed().unwrap(),
    );
    let bus = NatsBus::connect_with_credentials(&broker.url, &credentials).await.unwrap();
    let ended = start(Node::new("west", "w1"), &bus).await.wait();
    let error = tokio::time::timeout(Duration::from_secs(60), ended).await.unwrap().unwrap_err();
    assert!(error.to_string().contains("no longer accepts the credentials"), "{error}");
    assert_eq!(Node::new("west", "w2").start(bus).await.unwrap_err(), error);
}

#[tokio::test]
#[ignore = "needs nats-server and openssl"]
async fn a_client_certificate_opens_a_server_that_demands_one() {
    let folder = tempfile::tempdir().unwrap();
    let [certificate, key] =
        ["own.pem", "own.key"].map(|name| folder.path().join(name).display().to_string());
    let request = "req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=test \
                   -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    run("openssl", request.split(' ').chain(["-out", &certificate, "-keyout", &key]));
    let broker = Broker::start(&format!(
        "tls {{ cert_file: {certificate:?}, key_file: {key:?}, ca_file: {certificate:?}, verify: true }}"
    ));
    let trusting = NatsOptions::new().root_certificates(&certificate);
    assert_eq!(
        trusting.clone().connect(&broker.url).await.unwrap_err().kind(),
        ErrorKind::Transport
    );
    let bus = trusting.client_certificate(&certificate, &key).connect(&broker.url).await.unwrap();
    start(Node::new("west", "w1"), &bus).await.stop().await.unwrap();
}
