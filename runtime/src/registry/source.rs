//! [`ToolSource`], by which a host's tools can vary with the caller and over time.

use futures_util::stream::BoxStream;

use super::{Context, Registry};

/// Supplies a server or an agent with its tools. It is asked again for each request.
///
/// A [`Registry`] is a source, and so is any `Fn(&Context) -> Registry`.
pub trait ToolSource: Send + Sync + 'static {
    /// The tools that this caller has now. Return a clone of a stored registry where you can, since
    /// a registry caches what is built from it, such as its MCP list.
    fn snapshot(&self, context: &Context) -> Registry;

    /// A stream that yields after each change to the tools, or `None` if they never change.
    fn changes(&self) -> Option<BoxStream<'static, ()>> {
        None
    }
}

impl ToolSource for Registry {
    fn snapshot(&self, _: &Context) -> Registry {
        self.warn_if_methods_are_missing();
        self.clone()
    }
}

impl<F: Fn(&Context) -> Registry + Send + Sync + 'static> ToolSource for F {
    fn snapshot(&self, context: &Context) -> Registry {
        self(context)
    }
}

/// A stream that yields each time the watched value changes from now on.
#[cfg(any(feature = "mcp-client", feature = "mesh", feature = "toolkit"))]
pub(crate) fn changes_of<T: Send + Sync + 'static>(
    mut value: tokio::sync::watch::Receiver<T>,
) -> BoxStream<'static, ()> {
    value.mark_unchanged();
    Box::pin(futures_util::stream::unfold(value, async |mut value| {
        value.changed().await.ok().map(|()| ((), value))
    }))
}
