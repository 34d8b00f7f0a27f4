//! For each action, what is described beside what the code does.

mod actions;
mod declared;
mod observed;
mod wiring;

pub use self::actions::{Action, Actions, Holder};
pub use self::declared::{Declared, DeclaredParam};
pub use self::observed::{Read, Reads};
pub use self::wiring::{Link, Wiring};
