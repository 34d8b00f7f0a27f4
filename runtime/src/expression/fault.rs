//! How an expression fails.

pub(super) type Result<T> = std::result::Result<T, Fault>;

const LIMIT: &str = "LimitExceeded";

/// Why an expression was refused, or failed when it ran.
pub(super) struct Fault {
    /// The name of the exception that Python would raise, or `LimitExceeded`.
    pub kind: &'static str,
    pub message: String,
}

impl Fault {
    pub fn is_limit(&self) -> bool {
        self.kind == LIMIT
    }
}

pub(super) fn fail<T>(kind: &'static str, message: impl Into<String>) -> Result<T> {
    Err(Fault { kind, message: message.into() })
}

pub(super) fn over_limit<T>(what: &str, limit: impl std::fmt::Display, unit: &str) -> Result<T> {
    fail(LIMIT, format!("{what} over the limit of {limit} {unit}"))
}

/// Fails with a `SyntaxError`.
pub(super) fn refuse<T>(message: impl Into<String>) -> Result<T> {
    fail("SyntaxError", message)
}
