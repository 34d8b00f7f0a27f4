//! What a reply remembers of the request that it answers.

use serde_json::Value;

/// What a request showed Claude. The reply keeps it, so that the next request can show the same.
/// `http::append_only` has the logic.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Prefix {
    /// A hash of the system prompt and the messages, to notice whether they have changed.
    pub digest: u64,
    /// The tools that the model had from the start.
    pub tools: Vec<Value>,
    pub additions: Vec<Addition>,
    /// How many turns at the start are sent without their thinking, which is bound to another
    /// prefix.
    pub stale_turns: usize,
}

/// Tools that were added after a turn of results.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Addition {
    pub turn: usize,
    /// The index of the `request_capability` result that found the tools, if one did.
    pub result: Option<usize>,
    pub tools: Vec<Value>,
}
