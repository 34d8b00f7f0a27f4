//! What the Rust types of an action's parameters know, and their schema does not say.
//!
//! schemars leaves out serde's aliases, and gives `Option<Option<T>>` the schema of `Option<T>`.
//! A type's `Deserialize` knows both, so we ask it, by having it read a [`Probe`].

// Without a registry, nothing reads arguments, and only the schema's questions are asked.
#![cfg_attr(not(feature = "registry"), allow(dead_code))]

mod key;
mod probe;

use std::any::type_name;
use std::marker::PhantomData;
use std::ops::Deref;

use serde::de::DeserializeOwned;

#[cfg(feature = "registry")]
pub(crate) use self::key::MapKey;
pub use self::probe::Reader;

/// Known only in the program that has the types. A catalog file does not keep it.
#[derive(Clone, Debug, Default)]
pub(crate) struct RustTypes {
    /// The reader of each parameter that has one. A flattened struct has no name.
    pub readers: Vec<(Option<&'static str>, Reader)>,
    /// A JSON pointer into the schema for each number whose range is not that of JSON's numbers.
    pub numbers: Vec<(String, Width)>,
}

/// An action equals the copy of it that was saved and read again.
impl PartialEq for RustTypes {
    fn eq(&self, _: &RustTypes) -> bool {
        true
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Width {
    Float32,
    Integer128,
}

impl Width {
    /// From the `format` that schemars gives the type.
    pub fn of(format: &str) -> Option<Width> {
        match format {
            "float" => Some(Width::Float32),
            "int128" | "uint128" => Some(Width::Integer128),
            _ => None,
        }
    }
}

/// Whether `T` is an `Option<Option<_>>`. Generic code can only tell by the type's name.
pub(crate) fn is_double_option<T>() -> bool {
    let opening = type_name::<Option<Option<()>>>().trim_end_matches("()>>");
    type_name::<T>().starts_with(opening)
}

/// Its `reader` method is `T`'s if `T` can be deserialized, and else that of `Unreadable`.
pub struct Readable<T: ?Sized>(PhantomData<T>);

/// Stands for a type that has a schema, and no `Deserialize`.
pub struct Unreadable;

#[allow(missing_docs)]
impl<T: ?Sized> Readable<T> {
    pub const NEW: Self = Readable(PhantomData);
}

#[allow(missing_docs)]
impl<T: DeserializeOwned> Readable<T> {
    pub fn reader(&self) -> Option<Reader> {
        Some(Reader::of::<T>())
    }
}

impl<T: ?Sized> Deref for Readable<T> {
    type Target = Unreadable;

    fn deref(&self) -> &Unreadable {
        &Unreadable
    }
}

impl Unreadable {
    pub fn reader(&self) -> Option<Reader> {
        None
    }
}
