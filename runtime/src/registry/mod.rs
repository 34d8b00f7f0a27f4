//! Tools with their handlers, and the one path that every call takes.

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
mod path;
mod promise;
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
    path::{panic_text, refusal as unapproved},
    promise::Promise,
    serving::{Progress, Serving},
    store::{GLOBAL, RESERVED},
};
