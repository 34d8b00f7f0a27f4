//! Tools with their handlers, and the one path that every call takes.

mod advice;
mod annotated;
mod background;
mod call;
mod capability;
mod context;
pub(crate) mod entry;
mod handler;
#[cfg(any(feature = "mcp", feature = "mesh"))]
mod load;
mod mount;
mod path;
mod record;
pub(crate) mod returned;
mod sandbox;
mod serving;
mod source;
mod store;
mod tool;

pub use self::call::Call;
pub use self::capability::Capability;
pub use self::context::Context;
pub use self::handler::ToolHandler;
#[cfg(any(feature = "mcp", feature = "mesh"))]
#[allow(unused_imports, reason = "each host uses some of these")]
pub(crate) use self::load::{Capacity, Load, Ticket, busy};
pub use self::mount::Locked;
pub use self::record::Invocation;
pub use self::returned::IntoOutput;
pub use self::source::ToolSource;
#[cfg(any(feature = "mesh", feature = "toolkit"))]
pub(crate) use self::source::changes_of;
pub use self::store::Registry;
pub use self::tool::{Tool, filter, lookup};
#[allow(unused_imports, reason = "each optional part uses some of these")]
pub(crate) use self::{
    background::blocking,
    serving::{Progress, Serving},
    store::{GLOBAL, RESERVED},
};
