//! Advice for a user who runs a command that this build left out, for lack of a cargo feature.

use clap::error::ContextKind;

/// If `error` is about a command that was left out, says which feature to install it with.
pub fn advice(error: &clap::Error) -> Option<String> {
    let command = error.get(ContextKind::InvalidSubcommand)?.to_string();
    let feature = match command.as_str() {
        "snapshot" | "verify" | "gateway" if cfg!(not(feature = "mcp")) => "mcp",
        "mesh" if cfg!(not(feature = "mesh")) => "mesh",
        _ => return None,
    };
    Some(needs(&command, feature))
}

/// Says which feature brings a command or a flag.
pub fn needs(what: &str, feature: &str) -> String {
    format!(
        "`{what}` needs the feature `{feature}`, which this build lacks; \
         install crewmaster-cli again with `--features {feature}`"
    )
}
