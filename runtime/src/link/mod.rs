//! From the descriptors that the macros leave in a binary to its catalog.

mod builder;
pub(crate) mod collect;
mod describe;
pub(crate) mod descriptor;
mod docs;
mod fields;
mod marks;
mod property;
mod services;

pub use self::builder::{CatalogBuilder, catalog};
