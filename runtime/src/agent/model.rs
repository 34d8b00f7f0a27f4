//! The [`Model`] trait, and the requests and replies that pass between it and the loop.

use futures_util::future::BoxFuture;
use futures_util::stream::{self, BoxStream};
use futures_util::{FutureExt, StreamExt};
use serde_json::Value;

use super::Usage;
use crate::{Error, Format, Output, Registry, ToolCall};

/// A language model. Any `Fn(&Request) -> Result<Reply, Error>` is one.
///
/// The loop retries only an error of kind [`Unavailable`](crate::ErrorKind::Unavailable).
pub trait Model: Send + Sync + 'static {
    /// Asks for the next reply.
    fn complete<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply, Error>>;

    /// Asks for the next reply as a stream: pieces of text, and then the whole reply. By default it
    /// waits for `complete`, and yields all the text at once.
    fn stream<'a>(&'a self, request: &'a Request) -> BoxStream<'a, Result<Delta, Error>> {
        let deltas = |reply: Result<Reply, Error>| {
            let text = reply.as_ref().ok().map(|reply| Ok(Delta::Text(reply.text.clone())));
            stream::iter(text.into_iter().chain([reply.map(Delta::Done)]))
        };
        self.complete(request).map(deltas).flatten_stream().boxed()
    }
}

impl<F: Fn(&Request) -> Result<Reply, Error> + Send + Sync + 'static> Model for F {
    fn complete<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply, Error>> {
        Box::pin(async { self(request) })
    }
}

/// A piece of a streamed reply.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Delta {
    /// More text.
    Text(String),
    /// The whole reply, with all of its text. It is the last piece.
    Done(Reply),
}

/// Everything that a model is shown for one turn.
#[derive(Clone, Debug)]
pub struct Request {
    pub(super) system: String,
    pub(super) messages: Vec<Message>,
    pub(super) tools: Registry,
    /// How many of the messages come from earlier runs.
    pub(super) history_length: usize,
}

impl Request {
    /// The system prompt, which may be empty.
    pub fn system(&self) -> &str {
        &self.system
    }

    /// The conversation so far.
    pub fn messages(&self) -> &[Message] {
        &self.messages
    }

    /// The tools on offer, to [export](Registry::export).
    pub fn tools(&self) -> &Registry {
        &self.tools
    }
}

/// One turn of a conversation.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Message {
    /// What the user said.
    User(String),
    /// What the model said.
    Assistant(Reply),
    /// Each call of the preceding reply, in order, with its result.
    Results(Vec<(ToolCall, Result<Output, Error>)>),
}

/// A model's turn: text, calls of tools, or both.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reply {
    text: String,
    calls: Vec<ToolCall>,
    is_cut_off: bool,
    original: Option<(Format, Value)>,
    usage: Option<Usage>,
    /// Whether the provider paused a long turn, which it continues when it is asked again.
    pub(super) is_paused: bool,
    #[cfg(feature = "models")]
    pub(super) prefix: Option<std::sync::Arc<super::prefix::Prefix>>,
}

impl Reply {
    /// A reply of this text.
    pub fn new(text: impl Into<String>) -> Reply {
        Reply { text: text.into(), ..Reply::default() }
    }

    /// Adds a call.
    #[must_use]
    pub fn with_call(mut self, call: ToolCall) -> Reply {
        self.calls.push(call);
        self
    }

    /// Marks the reply as one that the model could not finish, as when it runs out of tokens.
    #[must_use]
    pub fn cut_off(self) -> Reply {
        Reply { is_cut_off: true, ..self }
    }

    /// Keeps the provider's own message, since some providers need their reasoning sent back
    /// untouched.
    #[must_use]
    pub fn with_original(self, format: Format, message: Value) -> Reply {
        Reply { original: Some((format, message)), ..self }
    }

    /// Records the tokens that the reply took.
    #[must_use]
    pub fn with_usage(self, usage: Usage) -> Reply {
        Reply { usage: Some(usage), ..self }
    }

    /// The tokens that the reply took, if the provider reported them.
    pub fn usage(&self) -> Option<Usage> {
        self.usage
    }

    /// The text, which may be empty.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The calls, in order.
    pub fn calls(&self) -> &[ToolCall] {
        &self.calls
    }

    /// Whether the model could not finish the reply.
    pub fn is_cut_off(&self) -> bool {
        self.is_cut_off
    }

    /// The provider's own message, if it was kept in this format.
    pub fn original(&self, format: Format) -> Option<&Value> {
        self.original.as_ref().filter(|(own, _)| *own == format).map(|(_, message)| message)
    }
}
