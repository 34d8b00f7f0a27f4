//! Prints the fabric's catalog, or with `anthropic` its tools in that format.

use crewmaster::Format;
// Unless the library is named somewhere, the linker drops it, and its actions with it.
use fabric as _;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let catalog = crewmaster::catalog()?;
    let json = match std::env::args().nth(1).as_deref() {
        None => serde_json::to_string_pretty(&catalog)?,
        Some("anthropic") => serde_json::to_string_pretty(&catalog.export(Format::Anthropic)?)?,
        Some(_) => return Err("usage: fabric [anthropic]".into()),
    };
    println!("{json}");
    Ok(())
}
