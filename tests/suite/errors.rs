//! `Error::source`: the host can read the cause of a failure, and no one else is shown it.

use std::error::Error as StdError;
use std::io;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::process::Command;

use crewmaster::agent::{Agent, HttpModel};
use crewmaster::mcp::{Endpoint, Server};
use crewmaster::mesh::NatsOptions;
use crewmaster::skills::Skill;
use crewmaster::{Catalog, Context, Error, ErrorKind, Registry, ResultLimit, Tool};
use serde_json::json;
use tokio::net::TcpSocket;

use crate::support::{call, registry_of, schema, tools_of};

const SECRET: &str = "hunter2-hunter2";

fn chain(error: &Error) -> impl Iterator<Item = &(dyn StdError + 'static)> {
    std::iter::successors(error.source(), |&cause| cause.source())
}

fn io_kind(error: &Error) -> Option<io::ErrorKind> {
    chain(error).find_map(|cause| cause.downcast_ref()).map(io::Error::kind)
}

/// A loopback port that refuses connections for as long as the socket is held.
fn closed_port() -> (TcpSocket, u16) {
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let port = socket.local_addr().unwrap().port();
    (socket, port)
}

fn with_secret_source() -> Error {
    Error::new(ErrorKind::Handler, "cannot save").with_source(io::Error::other(SECRET))
}

#[test]
fn a_source_changes_neither_the_text_nor_the_equality_nor_the_auto_traits() {
    fn has_auto_traits<T: Eq + Send + Sync + Unpin + UnwindSafe + RefUnwindSafe>(_: &T) {}
    let (plain, sourced) = (Error::new(ErrorKind::Handler, "cannot save"), with_secret_source());
    has_auto_traits(&sourced);
    assert_eq!(sourced, plain);
    assert_eq!(format!("{sourced:#} {sourced:?}"), "cannot save Handler: cannot save");
    assert_eq!(sourced.clone().source().unwrap().to_string(), SECRET);
    assert!(plain.source().is_none());
}

#[tokio::test]
async fn errors_from_files_and_json_keep_their_source() {
    let not_json = Catalog::read(b"{").unwrap_err();
    assert!(not_json.source().unwrap().is::<serde_json::Error>());
    let arguments = schema("t").parse_arguments("{]").unwrap_err();
    assert!(arguments.source().unwrap().is::<serde_json::Error>());

    let folder = tempfile::tempdir().unwrap();
    let missing = folder.path().join("missing");
    for error in [
        Skill::load(&missing).unwrap_err(),
        Context::default().with_sandbox_path(&missing).resolve_path("a").unwrap_err(),
        Endpoint::command(Command::new(&missing)).connect().await.unwrap_err(),
        NatsOptions::new().root_certificates(&missing).connect("127.0.0.1").await.unwrap_err(),
    ] {
        assert_eq!(io_kind(&error), Some(io::ErrorKind::NotFound), "{error}");
    }
}

#[tokio::test]
async fn errors_from_the_network_keep_their_source_and_show_no_credential() {
    let (_socket, port) = closed_port();
    let url = |scheme: &str| format!("{scheme}://ada:{SECRET}@127.0.0.1:{port}");
    let endpoint = Endpoint::url(format!("{}/mcp?key={SECRET}", url("http")));
    let agent = Agent::new(HttpModel::openai("m").base_url(url("http")).key(SECRET)).retries(0);
    for error in [
        endpoint.header("Authorization", format!("Bearer {SECRET}")).connect().await.unwrap_err(),
        agent.execute("go").await.unwrap_err(),
        NatsOptions::new().connect(&url("nats")).await.unwrap_err(),
    ] {
        assert_eq!(io_kind(&error), Some(io::ErrorKind::ConnectionRefused), "{error}");
        let shown: Vec<_> = chain(&error).map(|cause| format!("{cause} {cause:?}")).collect();
        assert!(!shown.concat().contains(SECRET), "{shown:?}");
    }

    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let bound = Server::new(Registry::new()).bind(taken.local_addr().unwrap().port()).await;
    assert_eq!(io_kind(&bound.unwrap_err()), Some(io::ErrorKind::AddrInUse));
}

#[tokio::test]
async fn the_mcp_client_drops_a_source_that_shows_a_credential() {
    // The system's own message stands in for a cause that happens to quote a credential.
    let folder = tempfile::tempdir().unwrap();
    let mut command = Command::new(folder.path().join("missing"));
    let message = command.spawn().unwrap_err().to_string();
    command.env("TOKEN", &message);
    let error = Endpoint::command(command).connect().await.unwrap_err();
    assert!(error.to_string().ends_with("cannot be started: [hidden]"), "{error}");
    assert!(error.source().is_none());
}

#[crewmaster::tool(namespace = "errors")]
fn read_file() -> io::Result<String> {
    Err(io::ErrorKind::StorageFull.into())
}

#[crewmaster::tool(namespace = "errors")]
async fn parse_number() -> Result<u8, Box<dyn StdError + Send + Sync>> {
    Ok("x".parse()?)
}

#[crewmaster::tool(namespace = "errors")]
fn own() -> Result<(), Error> {
    Err(with_secret_source())
}

#[crewmaster::tool(namespace = "errors")]
fn wrapped() -> anyhow::Result<()> {
    Err(anyhow::Error::from(with_secret_source()).context("in the notebook"))
}

#[tokio::test]
async fn a_handlers_error_is_the_source_of_the_calls_error() {
    let fail = async |registry: &Registry, name| call(registry, name, json!({})).await.unwrap_err();
    let tools = tools_of("errors");
    assert_eq!(io_kind(&fail(&tools, "errors_read_file").await), Some(io::ErrorKind::StorageFull));
    let boxed = fail(&tools, "errors_parse_number").await;
    assert!(boxed.source().unwrap().is::<std::num::ParseIntError>());
    assert_eq!(fail(&tools, "errors_own").await.source().unwrap().to_string(), SECRET);

    let long = || io::Error::new(io::ErrorKind::InvalidData, "x".repeat(5_000));
    let closure = Tool::new(schema("t"), move |_| std::future::ready(Err::<(), _>(long())));
    let cut = fail(&registry_of([closure]).with_middleware(ResultLimit::new(1_024)), "t").await;
    assert!(cut.to_string().len() <= 1_024);
    assert_eq!(io_kind(&cut), Some(io::ErrorKind::InvalidData));
}

#[tokio::test]
async fn a_caller_is_not_shown_a_source_even_through_anyhow() {
    let client =
        crewmaster::testing::Client::connect(Server::new(tools_of("errors"))).await.unwrap();
    for (name, text) in
        [("errors_own", "cannot save"), ("errors_wrapped", "in the notebook: cannot save")]
    {
        let result = client.request("tools/call", json!({"name": name})).await.unwrap();
        assert_eq!(result["content"], json!([{"type": "text", "text": text}]));
    }
    // The host's own report still has the whole chain.
    let report = format!("{:#}", anyhow::Error::from(with_secret_source()));
    assert_eq!(report, format!("cannot save: {SECRET}"));
}
