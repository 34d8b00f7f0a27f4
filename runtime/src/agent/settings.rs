//! [`Agent`] and its builder methods. `run` has the loop.

use std::fmt;
use std::sync::Arc;

use super::{Message, Model};
use crate::search::Discovery;
use crate::{Context, ToolSource};

/// A model, its tools, and the limits of a run. It keeps nothing between runs, and is cheap to clone.
#[derive(Clone)]
#[must_use]
pub struct Agent {
    pub(super) model: Arc<dyn Model>,
    pub(super) source: Option<Arc<dyn ToolSource>>,
    /// The scope whose tools a run starts with, or `None` to start with no tools.
    pub(super) scope: Option<String>,
    pub(super) system: String,
    pub(super) history: Arc<[Message]>,
    pub(super) context: Context,
    pub(super) discovery: Discovery,
    pub(super) max_retrieval_rounds: u32,
    pub(super) max_turns: u32,
    pub(super) retries: u32,
}

impl Agent {
    /// An agent with no tools.
    pub fn new(model: impl Model) -> Agent {
        Agent {
            model: Arc::new(model),
            source: None,
            scope: Some(crate::registry::GLOBAL.to_owned()),
            system: String::new(),
            history: Arc::default(),
            context: Context::default(),
            discovery: Discovery::default(),
            max_retrieval_rounds: 0,
            max_turns: 32,
            retries: 2,
        }
    }

    /// Sets where the tools come from. Each turn takes a new snapshot.
    pub fn tools(self, source: impl ToolSource) -> Agent {
        Agent { source: Some(Arc::new(source)), ..self }
    }

    /// Starts a run with this scope's tools, besides the global ones.
    pub fn scope(self, scope: impl Into<String>) -> Agent {
        Agent { scope: Some(scope.into()), ..self }
    }

    /// Starts a run without even the global tools, so that the model has to ask for each.
    pub fn start_without_tools(self) -> Agent {
        Agent { scope: None, ..self }
    }

    /// Sets how many times a run may call `request_capability`. The default is 0.
    pub fn max_retrieval_rounds(self, rounds: u32) -> Agent {
        Agent { max_retrieval_rounds: rounds, ..self }
    }

    /// Limits `request_capability` to these scopes and the global one. By default it searches all.
    pub fn search_scopes<S: Into<String>>(mut self, scopes: impl IntoIterator<Item = S>) -> Agent {
        self.discovery.scopes = Some(scopes.into_iter().map(Into::into).collect());
        self
    }

    /// Sets how many tools one call of `request_capability` may add. The default is 5.
    pub fn tools_per_request(mut self, k: usize) -> Agent {
        self.discovery.k = k;
        self
    }

    /// Sets the system prompt.
    pub fn system(self, prompt: impl Into<String>) -> Agent {
        Agent { system: prompt.into(), ..self }
    }

    /// Sets the messages before the prompt, such as an earlier [answer's](super::Answer::messages).
    pub fn history(self, messages: impl IntoIterator<Item = Message>) -> Agent {
        Agent { history: messages.into_iter().collect(), ..self }
    }

    /// Sets the context of every call.
    pub fn context(self, context: Context) -> Agent {
        Agent { context, ..self }
    }

    /// Sets how many replies a run may ask for. The default is 32.
    pub fn max_turns(self, turns: u32) -> Agent {
        Agent { max_turns: turns, ..self }
    }

    /// Sets how many times a request to the model is retried after a transient error. The default
    /// is 2.
    pub fn retries(self, retries: u32) -> Agent {
        Agent { retries, ..self }
    }
}

impl fmt::Debug for Agent {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Agent").field("scope", &self.scope).finish_non_exhaustive()
    }
}
