//! Builds the catalog from the descriptors that the macros leave in a binary.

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
