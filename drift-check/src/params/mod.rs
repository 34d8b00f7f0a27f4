//! The parameters of an action: those that are described, and those that the code reads.

mod declared;
mod reads;

pub use self::declared::{Declared, DeclaredParam};
pub use self::reads::{Read, Reads};
