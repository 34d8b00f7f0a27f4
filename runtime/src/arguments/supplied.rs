//! Hands validated arguments to the Rust types of a handler. The code that `#[tool]` generates
//! calls the public methods.

#![allow(missing_docs)]

use std::borrow::Cow;

use serde::de::{DeserializeOwned, Deserializer, Visitor};
use serde_json::Value;
use smallvec::SmallVec;

use super::fault::{Fault, invalid};
use super::given::{Field, Given, Misread};
use crate::Error;
use crate::place::Step;
use crate::schema::Object;

/// `DeserializeOwned`, with an error message of our own.
#[diagnostic::on_unimplemented(
    message = "a tool cannot take `{Self}`, since it cannot be read from JSON",
    label = "this type does not implement `Deserialize`",
    note = "add `#[derive(serde::Deserialize)]` to the type, and let it own its data",
    note = "if a model should not supply it, pass it through `&self` or an extension of `&Context`"
)]
pub trait Argument: Sized {
    fn read<'de, D: Deserializer<'de>>(source: D) -> Result<Self, D::Error>;
}

#[diagnostic::do_not_recommend]
impl<T: DeserializeOwned> Argument for T {
    fn read<'de, D: Deserializer<'de>>(source: D) -> Result<T, D::Error> {
        T::deserialize(source)
    }
}

/// The validated arguments of one call, and the faults found while deserializing them.
#[derive(Clone, Default)]
pub struct Supplied<'a> {
    values: SmallVec<[Field<'a>; 6]>,
    faults: Vec<Fault>,
}

impl<'a> Supplied<'a> {
    #[inline]
    pub(super) fn push(&mut self, name: &'a str, value: Given<'a>) {
        self.values.push((Cow::Borrowed(name), value));
    }

    /// Adds a default, unless the caller gave a value.
    pub(super) fn offer(&mut self, name: &'a str, default: &Value) {
        if self.values.iter().all(|(given, _)| given != name) {
            self.push(name, Given::Json(default.clone()));
        }
    }

    pub(crate) fn into_object(self) -> Object {
        self.values
            .into_iter()
            .map(|(name, value)| (name.into_owned(), value.into_value()))
            .collect()
    }

    /// The error for the arguments that could not be deserialized.
    pub(crate) fn into_error(self) -> Error {
        invalid(&self.faults)
    }

    /// Removes and deserializes the argument `name`. One that was left out reads as `null`.
    pub fn take<T: Argument>(&mut self, name: &str) -> Taken<T> {
        let read = T::read(self.remove(name));
        Taken(read.map_err(|misread| self.note(misread.inside(Step::Key(name)))).ok())
    }

    fn note(&mut self, misread: Misread) {
        self.faults.push(*misread.0);
    }

    /// Returns `None` if any argument could not be deserialized.
    #[inline]
    pub fn check(&self) -> Option<()> {
        self.faults.is_empty().then_some(())
    }

    /// Takes the value out and blanks its name, which is cheaper than closing the gap.
    #[inline]
    fn remove(&mut self, name: &str) -> Given<'a> {
        let Some((given, value)) = self.values.iter_mut().find(|(given, _)| is_same(given, name))
        else {
            return Given::Absent;
        };
        *given = Cow::Borrowed("");
        std::mem::take(value)
    }

    /// Deserializes a flattened struct from the arguments that remain.
    pub fn rest<T: Argument>(&mut self) -> Taken<T> {
        self.values.retain(|(name, _)| !name.is_empty());
        Taken(T::read(Rest(self)).map_err(|misread| self.note(misread)).ok())
    }
}

/// String equality that checks the last byte first, so that most mismatches skip `memcmp`.
#[inline]
pub(super) fn is_same(a: &str, b: &str) -> bool {
    a.len() == b.len() && a.as_bytes().last() == b.as_bytes().last() && a == b
}

/// An argument that may have failed to deserialize. All are taken before any is used, so that one
/// error can list every fault.
pub struct Taken<T>(Option<T>);

impl<T> Taken<T> {
    pub fn get(self) -> T {
        self.0.expect("`check` has passed")
    }
}

impl From<Object> for Supplied<'_> {
    fn from(fields: Object) -> Self {
        let values = fields.into_iter().map(|(name, value)| (name.into(), Given::Json(value)));
        Supplied { values: values.collect(), faults: Vec::new() }
    }
}

/// Gives a flattened struct only the keys that it names, so that several can share the arguments.
struct Rest<'s, 'a>(&'s mut Supplied<'a>);

impl<'de> Deserializer<'de> for Rest<'_, '_> {
    type Error = Misread;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misread> {
        Given::Record(self.0.values.to_vec()).deserialize_any(visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        fields: &[&str],
        visitor: V,
    ) -> Result<V::Value, Misread> {
        let (own, others): (Vec<_>, _) =
            self.0.values.drain(..).partition(|(name, _)| fields.contains(&name.as_ref()));
        self.0.values = others.into();
        Given::Record(own).deserialize_any(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misread> {
        if self.0.values.is_empty() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, Misread> {
        visitor.visit_newtype_struct(self)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit
        unit_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}
