//! An MCP server of `#[tool]`s over one folder.
//!
//! `files FOLDER` serves on stdio, and `files FOLDER PORT` over HTTP.

use std::{env, fs, io};

use crewmaster::mcp::Server;
use crewmaster::{Context, Registry};
use schemars::JsonSchema;
use serde::Serialize;

#[derive(Serialize, JsonSchema)]
struct Listing {
    /// The names of folders end in `/`.
    names: Vec<String>,
}

/// List a folder.
#[crewmaster::tool(category = "read")]
fn list(
    context: &Context,
    #[param("A folder under the sandbox.", default = ".")] path: &str,
) -> io::Result<Listing> {
    let mut names = Vec::new();
    for entry in fs::read_dir(context.resolve_path(path)?)? {
        let entry = entry?;
        let mark = if entry.file_type()?.is_dir() { "/" } else { "" };
        names.push(format!("{}{mark}", entry.file_name().display()));
    }
    names.sort();
    Ok(Listing { names })
}

/// Read a text file.
#[crewmaster::tool(category = "read")]
fn read(
    context: &Context,
    /// A file under the sandbox.
    path: &str,
    #[param("Most lines to return.", default = 200)] lines: usize,
) -> io::Result<String> {
    let text = fs::read_to_string(context.resolve_path(path)?)?;
    Ok(text.split_inclusive('\n').take(lines).collect())
}

/// Write a text file, replacing any that is there.
#[crewmaster::tool(category = "write", destructive, idempotent)]
fn write(
    context: &Context,
    /// A file under the sandbox.
    path: &str,
    /// Its new content.
    text: &str,
) -> io::Result<String> {
    fs::write(context.resolve_path(path)?, text)?;
    Ok(format!("wrote {} bytes", text.len()))
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = env::args().nth(1).ok_or("usage: files FOLDER [PORT]")?;
    let context = Context::default().with_sandbox_path(folder);
    context.resolve_path(".")?;
    let server = Server::new(Registry::collect()?)
        .context(context)
        .shutdown_on(crewmaster::shutdown_signal());
    let Some(port) = env::args().nth(2) else { return Ok(server.serve_stdio().await?) };
    let server = server.bind(port.parse()?).await?;
    eprintln!("{}", server.url());
    Ok(server.serve().await?)
}
