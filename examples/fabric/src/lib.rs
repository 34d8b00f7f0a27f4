//! A controller that places workloads on agents in several regions.
//!
//! It is an ordinary message handler: each tier has a `match` over action names, and handlers that
//! read an envelope. The attributes describe that code and change none of it.

mod fleet;
mod global;
mod message;
mod regional;

pub use crate::global::Controller;
pub use crate::message::{Message, Reply};
