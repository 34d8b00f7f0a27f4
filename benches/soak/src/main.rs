//! The server that `soak.py` tries. It serves on stdio, or with `http` on a free port, whose URL it
//! prints.

use std::process::Command;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::time::Duration;

use crewmaster::mcp::Server;
use crewmaster::{Call, Error, Registry, tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

static RELEASES: AtomicU32 = AtomicU32::new(0);
static HANGS: AtomicU32 = AtomicU32::new(0);

/// Adds, on a thread.
#[tool]
fn add(a: u32, b: u32) -> u32 {
    a + b
}

/// Holds its thread until the next `release`, long past its timeout.
#[tool(timeout_ms = 500)]
fn hang() {
    HANGS.fetch_add(1, SeqCst);
    let releases = RELEASES.load(SeqCst);
    while RELEASES.load(SeqCst) == releases {
        std::thread::sleep(Duration::from_millis(50));
    }
}

/// Ends the hung calls, and tells how many have started since it was last called.
#[tool]
async fn release() -> u32 {
    RELEASES.fetch_add(1, SeqCst);
    HANGS.swap(0, SeqCst)
}

/// Counts rows.
#[tool]
async fn count(rows: Vec<Value>) -> usize {
    rows.len()
}

/// Gives a mebibyte.
#[tool]
async fn large() -> String {
    "x".repeat(1 << 20)
}

/// Prints, and has a child that reads its input to the end.
#[tool]
fn noisy() -> std::io::Result<bool> {
    println!("noise");
    Ok(Command::new("cat").status()?.success())
}

/// Panics with a secret.
#[tool]
fn crash() {
    panic!("password=hunter2");
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(tag = "op", rename_all = "lowercase")]
enum Filter {
    And { args: Vec<Filter> },
    Or { args: Vec<Filter> },
    Not { args: Vec<Filter> },
    Eq { field: String, value: i64 },
}

/// Takes a recursive union.
#[tool]
async fn query(filter: Filter) -> String {
    serde_json::json!(filter).to_string()
}

/// Replies with any text, whatever its schema says.
#[crewmaster::action]
#[param(reply: String, "The text.")]
#[returns(grams: u32, "The weight.")]
fn weigh(#[param(skip)] call: Call) -> String {
    call.arguments()["reply"].as_str().unwrap_or_default().to_owned()
}

#[tokio::main]
async fn main() -> Result<(), Error> {
    let mut registry = Registry::collect()?;
    registry.mount_blocking(&crewmaster::catalog()?, weigh)?;
    let server = Server::new(registry).shutdown_on(crewmaster::shutdown_signal());
    if std::env::args().nth(1).as_deref() != Some("http") {
        return server.serve_stdio().await;
    }
    let server = server.bind(0).await?;
    println!("{}", server.url());
    server.serve().await
}
