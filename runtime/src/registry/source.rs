use futures_util::stream::BoxStream;

use super::{Context, Registry};

/// Where a server or an agent gets its tools, anew for each request.
///
/// A [`Registry`] is one, and so is any `Fn(&Context) -> Registry`.
pub trait ToolSource: Send + Sync + 'static {
    /// The tools that this caller has now. Return a clone of a stored registry where you can, since
    /// what is built from a registry, such as its MCP list, is kept with it.
    fn snapshot(&self, context: &Context) -> Registry;

    /// A stream that yields after the tools have changed, if they can.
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

/// Yields each time that the value changes from now on.
#[cfg(any(feature = "mcp-client", feature = "mesh", feature = "toolkit"))]
pub(crate) fn changes_of<T: Send + Sync + 'static>(
    mut value: tokio::sync::watch::Receiver<T>,
) -> BoxStream<'static, ()> {
    value.mark_unchanged();
    Box::pin(futures_util::stream::unfold(value, async |mut value| {
        value.changed().await.ok().map(|()| ((), value))
    }))
}
