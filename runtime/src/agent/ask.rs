//! One reply from the model, with retries.

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use futures_util::StreamExt;

use super::run::Events;
use super::{Agent, Delta, Event, Reply, Request};
use crate::{Error, ErrorKind};

const FIRST_WAIT: Duration = Duration::from_millis(500);
/// If a provider asks for more patience than this, the host should decide.
const LONGEST_WAIT: Duration = Duration::from_secs(60);

impl Agent {
    pub(super) async fn ask(&self, request: &Request, events: &Events) -> Result<Reply, Error> {
        let mut attempt = 0;
        loop {
            let mut has_spoken = false;
            let outcome = match events.is_streaming() {
                true => self.listen(request, events, &mut has_spoken).await,
                false => self.model.complete(request).await,
            };
            let wait = match &outcome {
                // Text that has been shown cannot be taken back.
                Err(error) if error.kind() == ErrorKind::Unavailable && !has_spoken => {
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

    async fn listen(
        &self,
        request: &Request,
        events: &Events,
        has_spoken: &mut bool,
    ) -> Result<Reply, Error> {
        let mut deltas = self.model.stream(request);
        while let Some(delta) = deltas.next().await {
            match delta? {
                Delta::Done(reply) => return Ok(reply),
                Delta::Text(text) if text.is_empty() => {}
                Delta::Text(text) => {
                    *has_spoken = true;
                    events.send(|| Event::Text(text)).await;
                }
            }
        }
        Err(Error::new(ErrorKind::Unavailable, "the model's stream ended before its reply did"))
    }
}

/// Doubles each time, less up to a quarter at random, so that runs that failed together part ways.
fn back_off(attempt: u32) -> Duration {
    let jitter = (RandomState::new().hash_one(attempt) % 256) as f64 / 1024.0;
    (FIRST_WAIT * (1 << attempt.min(4))).mul_f64(1.0 - jitter)
}
