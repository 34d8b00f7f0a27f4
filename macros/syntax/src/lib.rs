//! The grammar of crewmaster's attributes, and every check that needs only their tokens.
//!
//! The macros and drift-check both read annotations through this crate, so they cannot disagree. It
//! has no stable API.

mod action;
mod attribute;
mod block;
mod check;
mod errors;
mod field;
mod keys;
mod nearest;
mod pattern;
mod rule;
mod shared;
mod tool;
mod value;

pub use action::Action;
pub use attribute::{Attr, Kind};
pub use block::{Defaults, Dispatch};
pub use check::{is_plain_data, plain_arguments, repeated_names};
pub use errors::Errors;
pub use field::{Field, Shape, option_payload};
pub use keys::Marker;
pub use nearest::nearest;
pub use pattern::{Choice, MatchNames};
pub use rule::{Allow, Rule};
pub use shared::{DEFAULT_MSG_TYPE, Shared};
pub use tool::{Argument, Source, Tool, is_text, reference};
pub use value::{Json, Text};
