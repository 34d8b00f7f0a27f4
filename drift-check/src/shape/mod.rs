//! What a JSON value may look like.

mod partial;

pub use self::partial::Partial;
