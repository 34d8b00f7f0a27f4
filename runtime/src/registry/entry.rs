//! How a registry calls a `tool`.

#![allow(missing_docs)]

use std::any::{Any, TypeId};
use std::sync::Arc;
use std::task::{self, Poll, Waker};

use futures_util::FutureExt;
use futures_util::future::BoxFuture;

use crate::arguments::Supplied;
use crate::link::descriptor::{Callable, Descriptor, MakeSchema};
use crate::{Context, Error, Output};

pub type Receiver = dyn Any + Send + Sync;

pub struct Entry {
    /// Gives `None` if an argument does not fit its Rust type. `Supplied` then knows why.
    pub start: for<'a> fn(&mut Supplied, &'a Receiver, &'a Context) -> Option<Started<'a>>,
    pub is_async: bool,
    /// The type whose impl block holds the tool.
    pub owner: Option<fn() -> TypeId>,
    /// Unset where the signature shows that the result is text.
    pub result: Option<fn() -> Option<MakeSchema>>,
}

impl Callable for Entry {
    fn result(&self) -> Option<MakeSchema> {
        self.result.and_then(|result| result())
    }
}

impl Entry {
    pub(super) fn of(descriptor: &Descriptor) -> Option<&'static Entry> {
        (descriptor.entry? as &dyn Any).downcast_ref()
    }
}

/// Stands in the descriptor of a tool in a generic impl, which has an `Entry` for each type.
pub struct Unbound {
    pub result: Option<fn() -> Option<MakeSchema>>,
}

impl Callable for Unbound {
    fn result(&self) -> Option<MakeSchema> {
        self.result.and_then(|result| result())
    }
}

pub type GenericTool = (&'static Descriptor, &'static Entry);

/// What `capabilities` implements for the type of a generic impl that holds tools.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no `#[tool]` methods in a generic impl",
    note = "such an impl needs `#[crewmaster::capabilities]`, and the type has to be `Send + Sync + 'static`",
    note = "for an impl that is not generic, use `Registry::add`"
)]
pub trait GenericTools: Any + Send + Sync + Sized {
    fn tools() -> Vec<GenericTool>;

    fn into_receiver(self) -> Arc<Receiver> {
        Arc::new(self)
    }
}

impl<T: GenericTools> GenericTools for Arc<T> {
    fn tools() -> Vec<GenericTool> {
        T::tools()
    }

    fn into_receiver(self) -> Arc<Receiver> {
        self
    }
}

pub enum Started<'a> {
    Done(Result<Output, Error>),
    Running(BoxFuture<'a, Result<Output, Error>>),
}

impl Started<'_> {
    pub(super) async fn finish(self) -> Result<Output, Error> {
        match self {
            Started::Done(outcome) => outcome,
            Started::Running(future) => future.await,
        }
    }
}

/// Takes the future boxed, so that it is compiled once for each type of result, not for each tool.
pub fn running<'a, R: 'a>(
    finish: fn(R) -> Result<Output, Error>,
    mut future: BoxFuture<'a, R>,
) -> Started<'a> {
    // One that never waits needs no timer. Any other gets its real waker at the next poll.
    match future.poll_unpin(&mut task::Context::from_waker(Waker::noop())) {
        Poll::Ready(result) => Started::Done(finish(result)),
        Poll::Pending => Started::Running(Box::pin(future.map(finish))),
    }
}

pub fn receiver<T: Any>(value: &Receiver) -> &T {
    value.downcast_ref().expect("a registry pairs a tool with a value of its owner's type")
}
