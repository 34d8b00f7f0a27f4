//! The fabric's dispatcher, unchanged, as an MCP server on stdio.

use crewmaster::mcp::Server;
use crewmaster::{Call, Error, Registry};
use fabric::{Controller, Message};

#[tokio::main]
async fn main() -> Result<(), Error> {
    let (mut registry, catalog) = (Registry::new(), crewmaster::catalog()?);
    registry.mount_blocking_mut(&catalog, Controller::default(), |controller, call: Call| {
        controller.deliver(&Message::new(call.action(), call.arguments().clone()))
    })?;
    Server::new(registry).shutdown_on(crewmaster::shutdown_signal()).serve_stdio().await
}
