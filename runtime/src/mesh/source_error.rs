//! [`SourceError`]: why one source is missing from an inventory, or conflicts with it.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

/// What is wrong with one source of an [`Inventory`](super::Inventory). It displays as one line.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SourceError {
    reason: String,
    source: String,
}

impl SourceError {
    pub(super) fn new(source: impl Display, reason: impl Display) -> SourceError {
        SourceError { source: source.to_string(), reason: reason.to_string() }
    }

    /// The tier or plugin at fault. A node that gave no answer is named by its agent tier.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// What is wrong.
    pub fn reason(&self) -> &str {
        &self.reason
    }
}

impl Display for SourceError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}: {}", self.source, self.reason)
    }
}
