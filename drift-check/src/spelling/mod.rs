//! Writes annotations as source text, for `adopt` and for the fixes that findings suggest.

mod attributes;
pub mod literal;
mod results;

pub use self::attributes::{Needs, action, param_from_read};
pub use self::results::returns_from_replies;
