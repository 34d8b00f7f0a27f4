//! Tools with their handlers, and the one path that every call takes.

mod annotated;
mod call;
mod capability;
mod context;
mod handler;
mod mount;
mod path;
mod record;
pub(crate) mod returned;
mod sandbox;
mod source;
mod store;
mod tool;

pub use self::call::Call;
pub use self::capability::Capability;
pub use self::context::Context;
#[cfg(feature = "mcp")]
pub(crate) use self::context::{Progress, Serving};
pub use self::handler::ToolHandler;
#[cfg(all(feature = "search", any(feature = "agent", feature = "mcp")))]
pub(crate) use self::handler::blocking;
pub use self::mount::Locked;
pub use self::record::Invocation;
pub use self::returned::IntoOutput;
pub use self::source::ToolSource;
pub use self::store::Registry;
#[cfg(feature = "search")]
pub(crate) use self::store::{GLOBAL, RESERVED};
pub use self::tool::{Tool, filter, lookup};
