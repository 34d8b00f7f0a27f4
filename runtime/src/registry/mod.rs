//! Tools with their handlers, and the one path that every call takes.
//!
//! `store` holds the [`Registry`], and `path` runs a call. [`Tool`], [`Call`] and [`Context`] refer
//! to one another by nature: a tool's handler takes a call, a call holds its tool and its context,
//! and a context's approver takes a call.

mod advice;
mod annotated;
mod background;
mod call;
mod capability;
mod context;
pub(crate) mod entry;
mod handler;
mod identity;
#[cfg(any(feature = "mcp", feature = "mesh"))]
mod load;
mod middleware;
mod mount;
mod output_validator;
mod path;
mod record;
pub(crate) mod returned;
mod sandbox;
mod serving;
mod source;
pub(crate) mod span;
mod store;
mod tool;

pub use self::call::Call;
pub use self::capability::Capability;
pub use self::context::Context;
pub use self::handler::ToolHandler;
pub use self::identity::Identity;
#[cfg(any(feature = "mcp", feature = "mesh"))]
#[allow(unused_imports, reason = "each host uses some of these")]
pub(crate) use self::load::{Capacity, Load, Ticket, busy};
pub use self::middleware::{Middleware, Next, RateLimit, ResultLimit};
pub use self::mount::Locked;
pub use self::record::Invocation;
pub use self::returned::IntoOutput;
pub use self::source::ToolSource;
#[cfg(any(feature = "mcp-client", feature = "mesh", feature = "toolkit"))]
pub(crate) use self::source::changes_of;
pub use self::store::Registry;
pub use self::tool::{Tool, filter, lookup};
#[allow(unused_imports, reason = "each optional part uses some of these")]
pub(crate) use self::{
    background::blocking,
    identity::check_scopes,
    output_validator::OutputValidator,
    path::{panic_text, refusal as unapproved},
    serving::{Progress, Serving},
    store::{GLOBAL, RESERVED},
};
