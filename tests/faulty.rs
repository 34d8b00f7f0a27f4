//! An MCP server on stdio whose tools misuse the process: they print, read stdin, hang and flood.
//!
//! With the argument `methods` it serves a registry that lacks the receiver of its only tool, and
//! with `added` one that has it.

use std::process::Command;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::time::Duration;

use crewmaster::mcp::Server;
use crewmaster::{Call, Catalog, Context, Error, Registry, tool};
use serde_json::{Value, json};

static FLOODS: AtomicU32 = AtomicU32::new(0);

/// Prints, and has a child that reads and prints.
#[tool]
fn noisy() -> std::io::Result<bool> {
    println!("said by the tool");
    Ok(Command::new("sh").args(["-c", "cat; echo said by the child"]).status()?.success())
}

/// Never ends.
#[tool]
fn hang(context: &Context) {
    context.report_progress(0.0, None, None);
    loop {
        std::thread::park();
    }
}

/// Gives 64 KiB, and tells standard error how often it has.
#[tool]
async fn flood() -> String {
    eprintln!("flood {}", FLOODS.fetch_add(1, SeqCst) + 1);
    "x".repeat(64 << 10)
}

/// Reports progress that goes back and forth.
#[tool]
async fn waver(context: &Context) {
    for done in [1.0, 1.0, 3.0, 2.0, f64::NAN, f64::INFINITY, 4.0] {
        context.report_progress(done, None, None);
    }
}

struct Shop;

#[crewmaster::capabilities(namespace = "shop")]
impl Shop {
    /// Opens.
    #[tool]
    fn open(&self) {}
}

#[crewmaster::dispatch]
async fn route(name: &str, context: &Context) -> Value {
    match name {
        /// Takes a while.
        #[crewmaster::action(allow = [unchecked])]
        "settle" => {
            context.report_progress(0.0, None, None);
            tokio::time::sleep(Duration::from_millis(700)).await;
            eprintln!("settled");
            json!("settled")
        }
        /// Fails in MCP's words.
        #[crewmaster::action]
        "complain" => json!({"content": [], "isError": true}),
        _ => Value::Null,
    }
}

#[tokio::main]
async fn main() -> Result<(), Error> {
    let mode = std::env::args().nth(1);
    let mut registry = Catalog::builder().namespace("shop").registry()?;
    match mode.as_deref() {
        Some("methods") => {}
        Some("added") => registry.add(Shop)?,
        _ => {
            registry = Registry::collect()?;
            let dispatch = async |call: Call| route(call.action(), call.context()).await;
            registry.mount(&crewmaster::catalog()?, dispatch)?;
        }
    }
    let server = Server::new(registry).max_calls(16, 64 << 20).max_unread_output(256 << 10);
    server.shutdown_on(crewmaster::shutdown_signal()).serve_stdio().await
}
