//! Gives a ranker to tools that someone else keeps, such as those of a mesh or an MCP client.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use futures_util::StreamExt;
use futures_util::stream::{self, BoxStream};

use super::Ranker;
use super::retrieve::Chosen;
use crate::{Context, Registry, ToolSource};

/// A [`ToolSource`] whose tools are searched with a ranker of your choice, however they change.
///
/// ```no_run
/// use crewmaster::ToolSource;
/// use crewmaster::search::{Hybrid, Ranked};
///
/// fn searchable(tools: impl ToolSource, ranker: Hybrid) -> Ranked {
///     let ranked = Ranked::new(tools, ranker);
///     tokio::spawn(ranked.clone().keep_indexed());
///     ranked
/// }
/// ```
#[derive(Clone)]
pub struct Ranked {
    source: Arc<dyn ToolSource>,
    ranker: Arc<Chosen>,
    latest: Arc<Mutex<Option<Latest>>>,
}

/// The source's last snapshot and our copy of it, which holds the index.
struct Latest {
    original: Registry,
    ranked: Registry,
}

impl Ranked {
    /// The tools of `source`, searched with `ranker`.
    pub fn new(source: impl ToolSource, ranker: impl Ranker) -> Ranked {
        Ranked { source: Arc::new(source), ranker: Chosen::new(ranker), latest: Arc::default() }
    }

    /// Builds the index now and after each change, on a thread, so that the first search need not.
    /// It ends when the tools can change no more. Spawn it.
    pub async fn keep_indexed(self) {
        let mut changes = self.changes().unwrap_or_else(|| stream::empty().boxed());
        loop {
            let registry = self.snapshot(&Context::default());
            // If the ranker panics, it does so again in a search, whose caller is then told.
            _ = tokio::task::spawn_blocking(move || drop(registry.indexed())).await;
            if changes.next().await.is_none() {
                return;
            }
        }
    }
}

impl ToolSource for Ranked {
    fn snapshot(&self, context: &Context) -> Registry {
        let original = self.source.snapshot(context);
        let mut latest = self.latest.lock().unwrap_or_else(PoisonError::into_inner);
        latest.take_if(|latest| !latest.original.is_clone_of(&original));
        let copy = || {
            let mut ranked = original.clone();
            ranked.attach(self.ranker.clone());
            Latest { original, ranked }
        };
        latest.get_or_insert_with(copy).ranked.clone()
    }

    fn changes(&self) -> Option<BoxStream<'static, ()>> {
        self.source.changes()
    }
}

impl fmt::Debug for Ranked {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Ranked").finish_non_exhaustive()
    }
}
