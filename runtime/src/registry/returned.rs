//! Converts whatever a handler returns into an `Output` or an `Error`.

use std::any::Any;
use std::fmt::Display;
use std::io;
use std::marker::PhantomData;
use std::ops::Deref;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::handler::Outcome;
use crate::error::without_sources;
use crate::link::descriptor::{MakeSchema, schema_of};
use crate::{Error, ErrorKind, Output};

/// What a closure or a mounted dispatcher may return: an [`Output`], a JSON value, text or `()`. It
/// may also return a `Result` of an `Output` or any `T: Serialize`, with any error that is
/// `Display`.
#[diagnostic::on_unimplemented(
    message = "a handler cannot return `{Self}`",
    note = "return a `Result`, a `serde_json::Value`, a `String` or an `Output`"
)]
pub trait IntoOutput {
    /// Converts the value. An `Err` is the tool's failure.
    fn into_output(self) -> Result<Output, Error>;
}

macro_rules! plain {
    ($($ty:ty),*) => {$(
        impl IntoOutput for $ty {
            fn into_output(self) -> Outcome {
                self.finish()
            }
        }
    )*};
}

plain!(Output, Value, String, &'static str, ());

impl<T: Payload, E: Failure + 'static> IntoOutput for Result<T, E> {
    fn into_output(self) -> Outcome {
        self.map_err(keeping_source)?.finish()
    }
}

#[diagnostic::on_unimplemented(
    message = "a tool cannot return `{Self}`, since it cannot be written as JSON",
    label = "this type does not implement `Serialize`",
    note = "add `#[derive(serde::Serialize)]` to the type, or return a `String` or an `Output`"
)]
/// A value that a tool may return on success.
pub trait Payload {
    fn finish(self) -> Outcome;
}

impl Payload for Output {
    fn finish(self) -> Outcome {
        Ok(self)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Serialize> Payload for T {
    fn finish(self) -> Outcome {
        match serde_json::to_value(self) {
            Ok(Value::String(text)) => Ok(Output::text(text)),
            Ok(Value::Null) if size_of::<T>() == 0 => Ok(Output::default()),
            Ok(value) => Ok(Output::json(value)),
            Err(error) => {
                Err(Error::wrap(ErrorKind::Handler, "the result cannot be written as JSON", error))
            }
        }
    }
}

#[diagnostic::on_unimplemented(
    message = "a tool cannot fail with `{Self}`, since a model could not be told why",
    label = "this error does not implement `Display`",
    note = "implement `Display` for it, or map it to a `String`"
)]
/// An error that a tool may return.
pub trait Failure {
    fn to_error(&self) -> Error;
}

#[diagnostic::do_not_recommend]
impl<E: Display> Failure for E {
    fn to_error(&self) -> Error {
        // With `#`, anyhow and eyre print the causes too.
        Error::new(ErrorKind::Handler, without_sources(|| format!("{self:#}")))
    }
}

type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// The error types that `keeping_source` recognizes.
///
/// They are listed because a handler's error need only be `Display`, and may even borrow.
pub trait KnownFailure: Failure + 'static {}

impl KnownFailure for Error {}
impl KnownFailure for io::Error {}
impl KnownFailure for serde_json::Error {}
impl KnownFailure for BoxError {}

/// Converts a handler's error. Our own passes through, and any other `KnownFailure` becomes the
/// source of the result.
fn keeping_source<E: Failure + 'static>(failure: E) -> Error {
    /// Takes the value out of `slot`, if that is an `Option<T>`.
    fn take<T: 'static>(slot: &mut dyn Any) -> Option<T> {
        slot.downcast_mut::<Option<T>>()?.take()
    }

    let (error, slot) = (failure.to_error(), &mut Some(failure));
    if let Some(own) = take::<Error>(slot) {
        return own;
    }
    let source = take::<BoxError>(slot)
        .or_else(|| take::<io::Error>(slot).map(BoxError::from))
        .or_else(|| take::<serde_json::Error>(slot).map(BoxError::from));
    source.into_iter().fold(error, Error::with_source)
}

// The types below choose how `#[tool]` converts a return type. A trait cannot treat `Result<T, E>`
// differently from other `Serialize` types, but the macro knows the concrete type, so it can use
// method lookup. That tries `Returns`, then `Fallible`, then `Plain`, through `Deref`.

#[doc(hidden)]
pub struct Returns<R>(Fallible<R>);
pub struct Fallible<R>(Plain<R>);
pub struct Plain<R>(PhantomData<fn() -> R>);
pub struct Described<T>(PhantomData<fn() -> T>);
pub struct Undescribed;

impl<R> Returns<R> {
    pub const NEW: Returns<R> = Returns(Fallible(Plain(PhantomData)));
}

impl Returns<String> {
    /// Takes the string as it is, where serializing it would copy it.
    pub fn finisher(&self) -> fn(String) -> Outcome {
        |text| Ok(Output::text(text))
    }
}

impl<T, E: KnownFailure> Returns<Result<T, E>> {
    pub fn finisher(&self) -> fn(Result<T, E>) -> Outcome
    where
        T: Payload,
    {
        |result| result.map_err(keeping_source)?.finish()
    }
}

impl<T, E> Fallible<Result<T, E>> {
    pub fn finisher(&self) -> fn(Result<T, E>) -> Outcome
    where
        T: Payload,
        E: Failure,
    {
        |result| result.map_err(|error| error.to_error())?.finish()
    }

    pub fn payload(&self) -> Described<T> {
        Described(PhantomData)
    }
}

impl<T> Plain<T> {
    pub fn finisher(&self) -> fn(T) -> Outcome
    where
        T: Payload,
    {
        T::finish
    }

    pub fn payload(&self) -> Described<T> {
        Described(PhantomData)
    }
}

impl<T: JsonSchema> Described<T> {
    pub fn holder(&self) -> Option<MakeSchema> {
        Some(schema_of::<T>)
    }
}

impl Undescribed {
    pub fn holder(&self) -> Option<MakeSchema> {
        None
    }
}

impl<R> Deref for Returns<R> {
    type Target = Fallible<R>;

    fn deref(&self) -> &Fallible<R> {
        &self.0
    }
}

impl<R> Deref for Fallible<R> {
    type Target = Plain<R>;

    fn deref(&self) -> &Plain<R> {
        &self.0
    }
}

impl<T> Deref for Described<T> {
    type Target = Undescribed;

    fn deref(&self) -> &Undescribed {
        &Undescribed
    }
}
