//! Turn the handlers that a program already has into tools that a language model can call.
//!
//! Annotate each handler, and ask for the catalog:
//!
//! ```standalone_crate
//! use crewmaster::Format;
//! use serde_json::{Value, json};
//!
//! /// Weigh a bag of beans.
//! #[crewmaster::action(category = "read")]
//! #[param(bag: String, "The bag's label.")]
//! fn weigh(args: &Value) -> Value {
//!     json!({"bag": args["bag"], "grams": 250})
//! }
//!
//! let tools = crewmaster::catalog()?.export(Format::Anthropic)?;
//! assert_eq!(tools.value()[0]["input_schema"]["required"], json!(["bag"]));
//! # Ok::<(), crewmaster::Error>(())
//! ```
//!
//! The `drift-check` crate proves that the annotations agree with the code that dispatches.
//!
//! # Features
//!
//! | Feature | Gives |
//! |---|---|
//! | `inventory` (default) | collection of annotations by code that runs before `main` |
//! | `linkme` | collection by linker sections instead; not on WebAssembly |
//! | `registry` | `#[tool]`, and a `Registry` that validates and runs calls, on Tokio |
//! | `search` | finding tools from a request in plain words |
//! | `onnx` | a local embedding model, so that search also goes by meaning |
//! | `agent`, `models` | a loop that lets a model call and discover tools, and HTTP clients for it |
//! | `mcp`, `mcp-http` | an MCP server over stdio, and over Streamable HTTP |
//! | `mcp-client` | the tools of any MCP server, as a child process or at a URL |
//! | `rmcp3` | that server together with a handler or a router of rmcp 3 |
//! | `testing` | `Registry::verify`, a client and a context, for the tests of your tools |
//! | `skills` | named bundles of tools, from code or from files |
//! | `toolkit` | tools by which an agent defines small tools of its own |
//! | `mesh`, `nats` | one catalog for many nodes, within a process or over NATS |

#![warn(missing_docs)]

#[cfg(feature = "agent")]
pub mod agent;
#[cfg(feature = "registry")]
mod arguments;
mod catalog;
#[cfg(feature = "registry")]
mod clip;
mod diff;
mod encoding;
mod error;
mod export;
#[cfg(feature = "__expression")]
mod expression;
#[cfg(feature = "registry")]
mod footprint;
mod format_version;
mod link;
mod lint;
mod markdown;
#[cfg(feature = "mcp")]
pub mod mcp;
#[cfg(feature = "mesh")]
pub mod mesh;
#[cfg(feature = "registry")]
mod nearest;
mod output;
mod page;
mod place;
mod provider;
#[cfg(feature = "registry")]
mod registry;
mod rust_types;
mod schema;
#[cfg(feature = "search")]
pub mod search;
#[cfg(any(feature = "mcp", feature = "mesh"))]
mod shutdown;
#[cfg(feature = "skills")]
pub mod skills;
mod snapshot;
#[cfg(feature = "testing")]
pub mod testing;
mod tool_schema;
#[cfg(feature = "toolkit")]
pub mod toolkit;

pub use schemars;

pub use crate::catalog::{Action, Binding, Catalog, Category, Manifest, Service, Target};
pub use crate::diff::{Change, ChangeKind};
pub use crate::error::{Error, ErrorKind};
pub use crate::export::{Export, ExportOptions, Loss};
#[cfg(feature = "__expression")]
pub use crate::expression::ExpressionLimits;
pub use crate::link::{CatalogBuilder, catalog};
pub use crate::lint::Finding;
pub use crate::output::Output;
pub use crate::provider::{Format, ToolCall};
#[cfg(feature = "registry")]
pub use crate::registry::{
    Call, Capability, Context, Identity, IntoOutput, Invocation, Locked, Middleware, Next,
    RateLimit, Registry, ResultLimit, Tool, ToolHandler, ToolSource, filter, lookup,
};
#[cfg(any(feature = "mcp", feature = "mesh"))]
pub use crate::shutdown::shutdown_signal;
pub use crate::tool_schema::ToolSchema;

/// Describes a handler, or an arm in a [`dispatch`] function, without changing it.
///
/// ```
/// # struct Message;
/// /// List agents in the fabric.
/// #[crewmaster::action(name = "listagents", why = "Use it to see who is online.")]
/// #[param(region: Option<String>, "Region filter; omit for all.")]
/// #[returns(agents: Vec<String>, "The matching agents.")]
/// fn list_agents(message: &Message) { /* unchanged */ }
/// ```
///
/// The attribute may repeat. Each [`param`] and [`returns`] belongs to the `action` above it.
///
/// | Key | Meaning |
/// |---|---|
/// | `name`, `aliases = [..]` | default: the function's name, or the arm's literals |
/// | `summary`, `why`, `title` | `summary` defaults to the doc comment, up to its first heading |
/// | `input_schema` | a JSON Schema as text, in place of `param`s |
/// | `namespace`, `tags = [..]`, `scopes = [..]`, `crate = path` | naming |
/// | `category`, `destructive`, `idempotent`, `open_world` | effect |
/// | `timeout_ms`, `retries`, `approval`, `required_scopes = [..]`, `closed` | policy |
/// | `msg_type`, `target`, `routing = [..]` | routing |
/// | `allow = [..]` | rules of drift-check to silence |
///
/// The keys in the last five rows can take defaults from [`capabilities`] and [`dispatch`].
pub use crewmaster_macros::action;

/// Describes a function as a tool, and lets a [`Registry`] call it.
///
/// ```
/// use crewmaster::{Context, Registry};
///
/// /// Repeat a word.
/// #[crewmaster::tool(category = "read")]
/// async fn repeat(
///     /// What to say.
///     word: String,
///     #[param("How often.", default = 2)] times: u8,
/// ) -> String {
///     word.repeat(times.into())
/// }
///
/// # #[tokio::main] async fn main() -> Result<(), crewmaster::Error> {
/// let output = Registry::collect()?.call("repeat", r#"{"word": "ho"}"#, &Context::default()).await?;
/// assert_eq!(output.as_text(), Some("hoho"));
/// # Ok(()) }
/// ```
///
/// It takes the keys of [`action`], and `closed` is on unless it is turned off. Every argument but
/// `&self` and `&Context` is a parameter. The function returns an [`Output`], a `T: Serialize`, or
/// a `Result` of either. A method needs [`capabilities`] on its impl block.
#[cfg(feature = "registry")]
pub use crewmaster_macros::tool;

/// Needs the `registry` feature.
#[cfg(not(feature = "registry"))]
pub use crewmaster_macros::tool_without_registry as tool;

/// Sets defaults for the actions in an impl block or inline module, and a `summary` for their
/// namespace.
///
/// ```
/// struct Files;
///
/// #[crewmaster::capabilities(namespace = "files", summary = "The project's files.")]
/// impl Files {
///     /// Count the files.
///     #[crewmaster::action]
///     fn count(&self) -> usize { 0 }
/// }
///
/// assert!(crewmaster::catalog()?.action("files_count").is_some());
/// # Ok::<(), crewmaster::Error>(())
/// ```
pub use crewmaster_macros::capabilities;

/// Marks a function that dispatches, and lets its arms carry an [`action`].
///
/// ```
/// #[crewmaster::dispatch(ignore = ["debug"], envelope = ["id"])]
/// fn execute(name: &str) -> &'static str {
///     match name {
///         /// Check that the server is alive.
///         #[crewmaster::action(category = "read")]
///         "ping" => "pong",
///         "debug" => "hidden on purpose",
///         _ => "unknown action",
///     }
/// }
/// ```
///
/// `ignore` lists the arms that are hidden on purpose, and `envelope` the keys that are not
/// parameters. Other keys are defaults for the annotated arms.
pub use crewmaster_macros::dispatch;

/// Declares a parameter of the [`action`] above it. It needs no import.
///
/// ```
/// # #[derive(schemars::JsonSchema)] struct Paging { page: u32 }
/// /// Search the index.
/// #[crewmaster::action]
/// #[param(mode: String, "How to match.", values = ["fast", "exact"], default = "fast")]
/// #[param(name = "filter", type = "object", required = false)]
/// #[param(..Paging)]
/// fn search(#[param("What to look for.")] query: &str, #[param(skip)] request_id: u64) {}
/// ```
///
/// Its keys are `name`, `type`, `schema`, `description`, `required`, `nullable`, `default`, `min`,
/// `max`, `values`, `aliases`, `format`, `pattern`, `hidden`, `compressed` and `allow`.
pub use crewmaster_macros::param;

/// Describes the reply of the [`action`] above it, whole or one field at a time. It needs no import.
///
/// ```
/// /// List the regions.
/// #[crewmaster::action]
/// #[returns(Vec<String>, "Their names.")]
/// fn regions() {}
///
/// /// Fetch the log.
/// #[crewmaster::action]
/// #[returns(lines: u32, "How many there are.")]
/// #[returns(text: String, "The log.", compressed)]
/// fn log() {}
/// ```
pub use crewmaster_macros::returns;

/// Support for the code that the macros generate, and for the `crewmaster` command. It is not
/// public API, and may change in any release.
#[doc(hidden)]
pub mod __private {
    #[cfg(feature = "inventory")]
    pub use inventory;
    #[cfg(feature = "linkme")]
    pub use linkme;
    pub use serde_json::to_value;
    pub use std::boxed::Box;
    pub use std::module_path;
    pub use std::option::Option::{None, Some};

    pub use crate::__submit as submit;
    pub use crate::catalog::{Category, Target};
    pub use crate::encoding::{decode, encode_like};
    #[cfg(feature = "linkme")]
    pub use crate::link::collect::DESCRIPTORS;
    pub use crate::link::collect::Linked;
    pub use crate::link::descriptor::{Descriptor, Field, Json, Shape, schema_of, typed};
    pub use crate::rust_types::Readable;
    pub use crate::snapshot::assert_catalog;
    #[cfg(feature = "registry")]
    pub use crate::{
        registry::entry::{Entry, GenericTool, GenericTools, Started, Unbound, receiver, running},
        registry::returned::Returns,
    };
}
