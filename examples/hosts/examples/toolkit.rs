//! An MCP server on stdio whose client can define tools of its own.

#[tokio::main]
async fn main() -> Result<(), crewmaster::Error> {
    crewmaster::mcp::serve_stdio(crewmaster::toolkit::Toolkit::new()).await
}
