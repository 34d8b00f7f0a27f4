//! The commands that a build without some feature does not have.

use clap::error::ContextKind;

/// If clap's error is about such a command, says how to get it.
pub fn advice(error: &clap::Error) -> Option<String> {
    let command = error.get(ContextKind::InvalidSubcommand)?.to_string();
    let feature = match command.as_str() {
        "snapshot" | "verify" | "gateway" if cfg!(not(feature = "mcp")) => "mcp",
        "mesh" if cfg!(not(feature = "mesh")) => "mesh",
        _ => return None,
    };
    Some(format!(
        "`{command}` needs the feature `{feature}`, which this build lacks; \
         install crewmaster-cli again with `--features {feature}`"
    ))
}
