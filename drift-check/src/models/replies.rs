//! The conventions by which a JSON reply marks a failure, or wraps the real result.

/// The key under which JSON-RPC reports a failure. Most other JSON replies use it too.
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

/// Whether a text opens as an error message does, as in "Invalid city". A single word does not
/// count, since it may be an ordinary value.
pub fn complains(text: &str) -> bool {
    const OPENINGS: &[&str] = &["error", "invalid", "unknown", "unsupported"];
    let Some((first, _)) = text.split_once(' ') else { return false };
    OPENINGS.iter().any(|word| first.trim_end_matches(':').eq_ignore_ascii_case(word))
}

/// Whether this key belongs in a failure beside `error`. With any other key, the reply may be a
/// result that merely has an `error` field.
pub fn goes_with_an_error(key: &str) -> bool {
    matches!(key, ERROR_KEY | ENVELOPE_KEY | "id" | "code" | "message")
}

/// The keys under which MCP and JSON-RPC keep the real result, in order of preference.
pub fn payload_keys() -> impl Iterator<Item = &'static str> {
    ["structuredContent", "structured_content", "result", "content", "text"].into_iter()
}

/// Whether an MCP result, one of its items, or a JSON-RPC response may have this key.
pub fn is_an_envelope_key(key: &str) -> bool {
    matches!(key, ERROR_KEY | "isError" | "is_error" | "type" | "_meta" | ENVELOPE_KEY | "id")
        || payload_keys().any(|own| own == key)
}

/// Whether the value under this key is the whole reply, so that a failure there is a failure of the
/// call. `0` is the field of a newtype.
pub fn holds_the_reply(key: &str) -> bool {
    key == "0" || payload_keys().any(|own| own == key)
}
