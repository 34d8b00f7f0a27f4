//! The interface between the code that `#[tool]` generates and the registry that calls it.

#![allow(missing_docs)]

use std::any::{Any, TypeId};
use std::sync::Arc;
use std::task::{self, Poll, Waker};

use futures_util::FutureExt;
use futures_util::future::BoxFuture;

use crate::arguments::Supplied;
use crate::link::descriptor::{Callable, Descriptor, MakeSchema};
use crate::{Context, Error, Output};

/// The value that a method is called on, with its type erased. It is `()` for a free function.
pub type Receiver = dyn Any + Send + Sync;

/// How to call one `#[tool]`.
pub struct Entry {
    /// Deserializes the arguments and calls the function. Returns `None` if an argument does not
    /// fit its Rust type, and `Supplied` then holds the faults.
    pub start: for<'a> fn(&mut Supplied, &'a Receiver, &'a Context) -> Option<Started<'a>>,
    pub is_async: bool,
    /// The type whose impl block holds the tool, if it is a method.
    pub owner: Option<fn() -> TypeId>,
    /// Finds the schema of the result. It is unset if the signature shows that the result is text.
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

/// Takes the place of an `Entry` in the descriptor of a tool in a generic impl. Such a tool has an
/// entry for each concrete type, which `GenericTools` gives.
pub struct Unbound {
    pub result: Option<fn() -> Option<MakeSchema>>,
}

impl Callable for Unbound {
    fn result(&self) -> Option<MakeSchema> {
        self.result.and_then(|result| result())
    }
}

/// A tool in a generic impl, and its entry for one concrete type.
pub type GenericTool = (&'static Descriptor, &'static Entry);

/// Implemented by `#[capabilities]` for the type of a generic impl that holds tools.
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

/// A call that has been started. Most finish at once, and then need no timer and no boxed future.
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

/// Starts an async tool. The future comes boxed, so that this function is compiled once for each
/// result type and not once for each tool.
pub fn running<'a, R: 'a>(
    finish: fn(R) -> Result<Output, Error>,
    mut future: BoxFuture<'a, R>,
) -> Started<'a> {
    // Poll once now, since a future that never waits needs no timer. One that does wait gets its
    // real waker at the next poll.
    match future.poll_unpin(&mut task::Context::from_waker(Waker::noop())) {
        Poll::Ready(result) => Started::Done(finish(result)),
        Poll::Pending => Started::Running(Box::pin(future.map(finish))),
    }
}

/// Recovers the concrete type of a method's receiver.
pub fn receiver<T: Any>(value: &Receiver) -> &T {
    value.downcast_ref().expect("a registry pairs a tool with a value of its owner's type")
}
