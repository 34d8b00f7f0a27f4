//! What the types and calls of well-known libraries mean.

pub mod types;
