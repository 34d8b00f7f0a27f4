//! Writes annotations as source text, and edits existing ones, for `adopt`, for `fix` and for the
//! edits that findings suggest.

mod action;
mod changes;
mod layout;
pub mod literal;
mod params;
mod places;
mod plain;
mod results;
mod style;
mod written;

pub use self::action::{Fidelity, Needs, action};
pub use self::changes::{Change, Editor};
pub use self::layout::{Attribute, Entry};
pub use self::params::param_from_read;
pub use self::places::{Place, Places};
pub use self::results::returns_from_replies;
