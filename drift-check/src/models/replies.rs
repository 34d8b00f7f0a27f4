//! How a reply tells its reader that the call failed.

/// The key of JSON-RPC's failure, which most other JSON replies copy.
pub const ERROR_KEY: &str = "error";

/// The key that marks an object as JSON-RPC's envelope.
pub const ENVELOPE_KEY: &str = "jsonrpc";

/// Whether this flag under this key marks a failure, as MCP's `isError` does.
pub fn flags_a_failure(key: &str, flag: bool) -> bool {
    match key {
        "isError" | "is_error" => flag,
        "success" | "ok" => !flag,
        _ => false,
    }
}

/// Whether a sentence starts as a complaint. A lone word is a value like any other.
pub fn complains(text: &str) -> bool {
    const OPENINGS: &[&str] = &["error", "invalid", "unknown", "unsupported"];
    let Some((first, _)) = text.split_once(' ') else { return false };
    OPENINGS.iter().any(|word| first.trim_end_matches(':').eq_ignore_ascii_case(word))
}

/// Whether a reply that has this key beside `error` is still a failure, and no result with a note.
pub fn goes_with_an_error(key: &str) -> bool {
    matches!(key, ERROR_KEY | ENVELOPE_KEY | "id" | "code" | "message")
}

/// The keys under which MCP and JSON-RPC keep the reply itself, the most telling first.
pub fn payload_keys() -> impl Iterator<Item = &'static str> {
    ["structuredContent", "structured_content", "result", "content", "text"].into_iter()
}

/// Whether an MCP result, one of its items, or a JSON-RPC response may have this key.
pub fn is_an_envelope_key(key: &str) -> bool {
    matches!(key, ERROR_KEY | "isError" | "is_error" | "type" | "_meta" | ENVELOPE_KEY | "id")
        || payload_keys().any(|own| own == key)
}

/// Whether a failure under this key is a failure of the whole. `0` is the field of a newtype.
pub fn holds_the_reply(key: &str) -> bool {
    key == "0" || payload_keys().any(|own| own == key)
}
