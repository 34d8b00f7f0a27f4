//! What the types and calls of well-known libraries mean, as data. Each library has a file.

mod anyhow;
mod builders;
mod calls;
mod meaning;
mod replies;
mod rmcp;
mod schemars;
mod serde_json;
mod sql;
mod standard;
mod tracing;
pub mod types;

pub use self::builders::{BuilderStep, builder_step, constructor, holds_a_schema};
pub use self::calls::{
    called_function, diverges, function, keeps_text, keeps_type, macro_named, method,
};
use self::meaning::Library;
pub use self::meaning::{
    Change, Function, IteratorMethod, Limit, Lookup, Macro, Method, OptionMethod, TextMethod,
};
pub use self::replies::{
    ENVELOPE_KEY, ERROR_KEY, complains, flags_a_failure, goes_with_an_error, holds_the_reply,
    is_an_envelope_key, payload_keys,
};
pub use self::schemars::ROOT_SCHEMA_FIELD;
pub use self::serde_json::json_variant;
pub use self::standard::wraps;
use self::types::JsonType;
