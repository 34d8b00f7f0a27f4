//! From what a handler returns to an `Output` or an `Error`.

use std::any::Any;
use std::fmt::Display;
use std::marker::PhantomData;
use std::ops::Deref;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::handler::Outcome;
use crate::link::descriptor::{MakeSchema, schema_of};
use crate::{Error, ErrorKind, Output};

/// What a closure or a mounted dispatcher may return: an [`Output`], a JSON value, text, `()`, or a
/// `Result` of an `Output` or of any `T: Serialize`, with any error that displays.
#[diagnostic::on_unimplemented(
    message = "a handler cannot return `{Self}`",
    note = "return a `Result`, a `serde_json::Value`, a `String` or an `Output`"
)]
pub trait IntoOutput {
    /// An `Err` is the tool's failure.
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
        let own = |error: &E| (error as &dyn Any).downcast_ref().cloned();
        self.map_err(|error| own(&error).unwrap_or_else(|| error.into_error()))?.finish()
    }
}

#[diagnostic::on_unimplemented(
    message = "a tool cannot return `{Self}`, since it cannot be written as JSON",
    label = "this type does not implement `Serialize`",
    note = "add `#[derive(serde::Serialize)]` to the type, or return a `String` or an `Output`"
)]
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
                Err(format!("the result cannot be written as JSON: {error}").into_error())
            }
        }
    }
}

#[diagnostic::on_unimplemented(
    message = "a tool cannot fail with `{Self}`, since a model could not be told why",
    label = "this error does not implement `Display`",
    note = "implement `Display` for it, or map it to a `String`"
)]
pub trait Failure {
    fn into_error(self) -> Error;
}

#[diagnostic::do_not_recommend]
impl<E: Display> Failure for E {
    fn into_error(self) -> Error {
        // With `#`, anyhow and eyre give the causes too.
        Error::new(ErrorKind::Handler, format!("{self:#}"))
    }
}

// `#[tool]` knows a result's type, so it can tell `Result<T, E>` from any other `Serialize` type,
// which a trait cannot. Method lookup tries each of these in turn, through `Deref`.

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
    /// Serializing would copy it.
    pub fn finisher(&self) -> fn(String) -> Outcome {
        |text| Ok(Output::text(text))
    }
}

impl<T> Returns<Result<T, Error>> {
    pub fn finisher(&self) -> fn(Result<T, Error>) -> Outcome
    where
        T: Payload,
    {
        |result| result?.finish()
    }
}

impl<T, E> Fallible<Result<T, E>> {
    pub fn finisher(&self) -> fn(Result<T, E>) -> Outcome
    where
        T: Payload,
        E: Failure,
    {
        |result| result.map_err(E::into_error)?.finish()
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
