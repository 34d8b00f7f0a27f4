//! Asks the model for one reply, and retries after transient errors.

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use futures_util::StreamExt;

use super::event::Events;
use super::{Agent, Delta, Event, Reply, Request};
use crate::{Error, ErrorKind};

const FIRST_WAIT: Duration = Duration::from_millis(500);
/// The longest wait before a retry. If a provider asks for more, the error goes to the host.
const LONGEST_WAIT: Duration = Duration::from_secs(60);

impl Agent {
    pub(super) async fn ask(&self, request: &Request, events: &Events) -> Result<Reply, Error> {
        let mut attempt = 0;
        loop {
            let mut has_sent_text = false;
            let outcome = match events.is_streaming() {
                true => self.stream_reply(request, events, &mut has_sent_text).await,
                false => self.model.complete(request).await,
            };
            let wait = match &outcome {
                // Once text has been streamed to the user, a retry would repeat it.
                Err(error) if error.kind() == ErrorKind::Unavailable && !has_sent_text => {
                    error.retry_after().unwrap_or_else(|| back_off(attempt))
                }
                _ => return outcome,
            };
            if attempt == self.retries || wait > LONGEST_WAIT {
                return outcome;
            }
            tokio::time::sleep(wait).await;
            attempt += 1;
        }
    }

    /// Streams one reply, and sends its text as events. Sets `has_sent_text` once any has been
    /// sent.
    async fn stream_reply(
        &self,
        request: &Request,
        events: &Events,
        has_sent_text: &mut bool,
    ) -> Result<Reply, Error> {
        let mut deltas = self.model.stream(request);
        while let Some(delta) = deltas.next().await {
            match delta? {
                Delta::Done(reply) => return Ok(reply),
                Delta::Text(text) if text.is_empty() => {}
                Delta::Text(text) => {
                    *has_sent_text = true;
                    events.send(|| Event::Text(text)).await;
                }
            }
        }
        Err(Error::new(ErrorKind::Unavailable, "the model's stream ended before its reply did"))
    }
}

/// Exponential back-off. Up to a quarter is taken off at random, so that runs which failed together
/// do not retry together.
fn back_off(attempt: u32) -> Duration {
    let jitter = (RandomState::new().hash_one(attempt) % 256) as f64 / 1024.0;
    (FIRST_WAIT * (1 << attempt.min(4))).mul_f64(1.0 - jitter)
}
