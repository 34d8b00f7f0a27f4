//! Facts about the Rust types of an action's parameters that their schema does not show.
//!
//! schemars leaves out serde's aliases, and gives `Option<Option<T>>` the schema of `Option<T>`. A
//! type's `Deserialize` knows both, so we find them out by running it on a fake input. See
//! [`probe`].

// Without a registry no arguments are read, so only the parts that shape a schema are used.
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

/// The facts for one action. Only the program that has the types knows them: a catalog file does
/// not keep them.
#[derive(Clone, Debug, Default)]
pub(crate) struct RustTypes {
    /// The reader of each parameter that has one. A flattened struct has no name.
    pub readers: Vec<(Option<&'static str>, Reader)>,
    /// The JSON pointer, into the schema, of each number that is an `f32` or a 128-bit integer.
    pub numbers: Vec<(String, Width)>,
}

/// Always equal, so that an action equals a copy of it that was saved and read again.
impl PartialEq for RustTypes {
    fn eq(&self, _: &RustTypes) -> bool {
        true
    }
}

/// A Rust number type whose range is not that of the 64-bit numbers in a `serde_json::Value`.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Width {
    Float32,
    Integer128,
}

impl Width {
    /// The width for the `format` that schemars gives the type.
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

/// Lets generated code get a `Reader` for `T` without knowing whether `T` is `Deserialize`.
///
/// `Readable::<T>::NEW.reader()` resolves to the inherent method if `T` is, and otherwise, through
/// `Deref`, to the method of `Unreadable`.
pub struct Readable<T: ?Sized>(PhantomData<T>);

/// The fallback for a type that has a schema but no `Deserialize`.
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
