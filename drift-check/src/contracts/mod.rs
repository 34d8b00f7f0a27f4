//! Pairs what is described for each action with what its code does.

mod actions;
mod declared;
mod elsewhere;
mod gaps;
mod link;
mod marks;
mod mentions;
mod observed;
mod pairing;
pub mod reach;
mod unserved;
mod wiring;

pub use self::actions::{Action, Actions, Holder, Origin};
pub use self::declared::{Declared, DeclaredParam, ITEMS};
pub use self::elsewhere::Elsewhere;
pub use self::link::Link;
pub use self::marks::used_ignores;
pub use self::observed::{Certainty, Ignored, Read, Reads};
pub use self::wiring::Wiring;
