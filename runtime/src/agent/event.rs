//! What a run reports: its events, and its answer.

use tokio::sync::mpsc;

use super::{Message, Usage};
use crate::{Error, Output, ToolCall};

/// The result of a run that ended with an answer.
#[derive(Clone, Debug, PartialEq)]
pub struct Answer {
    pub(super) text: String,
    pub(super) messages: Vec<Message>,
    pub(super) usage: Usage,
}

impl Answer {
    /// The text of the model's last reply.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The whole conversation, which can be the [history](super::Agent::history) of another run.
    pub fn messages(&self) -> &[Message] {
        &self.messages
    }

    /// The tokens of all this run's replies, as far as the provider reported them.
    pub fn usage(&self) -> Usage {
        self.usage
    }
}

/// Something that happens in a [streamed](super::Agent::execute_stream) run.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// More of the model's text.
    Text(String),
    /// A call is about to run.
    Call(ToolCall),
    /// A call has ended.
    Result(ToolCall, Result<Output, Error>),
    /// A call of `request_capability` has found these tools, which may be none.
    Expansion(Vec<String>),
    /// The run has ended. This event comes exactly once, and last.
    Final(Result<Answer, Error>),
}

/// The channel for a run's events, or `None` if it is not streamed.
pub(super) struct Events(pub Option<mpsc::Sender<Event>>);

impl Events {
    pub fn is_streaming(&self) -> bool {
        self.0.is_some()
    }

    pub async fn send(&self, event: impl FnOnce() -> Event) {
        if let Some(sender) = &self.0 {
            // Sending cannot fail, since the receiver is dropped only together with the run.
            _ = sender.send(event()).await;
        }
    }
}
