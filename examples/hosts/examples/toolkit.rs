//! An MCP server on stdio whose client can define tools of its own.

use crewmaster::mcp::Server;
use crewmaster::toolkit::Toolkit;

#[tokio::main]
async fn main() -> Result<(), crewmaster::Error> {
    Server::new(Toolkit::new()).shutdown_on(crewmaster::shutdown_signal()).serve_stdio().await
}
