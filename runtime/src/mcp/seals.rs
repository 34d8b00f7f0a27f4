//! The state that a client carries between an approval question and its answer.
//!
//! A state is signed, so that it is valid for only one caller, tool and arguments. It is remembered
//! once used, so that it cannot be replayed.

use std::collections::{HashSet, VecDeque};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant, UNIX_EPOCH};

use futures_util::future::BoxFuture;
use hmac_sha256::HMAC;
use serde::{Deserialize, Serialize};
use serde_json::json;
use uuid::Uuid;

use super::Server;
use crate::Error;

/// How long a user has to answer, which is also how long a state is valid.
pub(super) const TIME_TO_ANSWER: Duration = Duration::from_secs(5 * 60);
/// How long a used state is remembered. That is longer than it is valid, since the clocks of
/// replicas differ.
const TIME_TO_REMEMBER: Duration = Duration::from_secs(10 * 60);
const SHORTEST_KEY: usize = 32;

/// Records an id for the given time, and returns whether it was new.
type Ledger = dyn Fn(String, Duration) -> BoxFuture<'static, bool> + Send + Sync;

pub(super) struct Seals {
    key: Vec<u8>,
    is_first_use: Box<Ledger>,
}

/// What a state holds. The client gets it as JSON, and treats that as opaque text.
#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct State {
    id: String,
    /// In seconds since 1970.
    expires: u64,
    /// HMAC-SHA256 of the other fields and of the subject.
    signature: [u8; 32],
}

impl Seals {
    /// Seals for one process, with a random key and the used states in memory.
    pub fn local() -> Seals {
        let key = [Uuid::new_v4(), Uuid::new_v4()].map(Uuid::into_bytes).concat();
        let used = Mutex::new(Used::default());
        let is_first_use = move |id, keep| -> BoxFuture<'static, bool> {
            let is_new = used.lock().unwrap_or_else(PoisonError::into_inner).record(id, keep);
            Box::pin(std::future::ready(is_new))
        };
        Seals { key, is_first_use: Box::new(is_first_use) }
    }

    /// A new state, which is valid only for `subject`.
    pub fn issue(&self, subject: &str) -> String {
        self.issue_until(unix_seconds() + TIME_TO_ANSWER.as_secs(), subject)
    }

    fn issue_until(&self, expires: u64, subject: &str) -> String {
        let id = Uuid::new_v4().to_string();
        let signature = HMAC::mac(signed_text(&id, expires, subject), &self.key);
        json!(State { id, expires, signature }).to_string()
    }

    /// Checks a state and marks it as used. The error says why it is not valid.
    pub async fn redeem(&self, state: &str, subject: &str) -> Result<(), &'static str> {
        let is_genuine = |State { id, expires, signature }: &State| {
            HMAC::verify(signed_text(id, *expires, subject), &self.key, signature)
        };
        let Some(state) = serde_json::from_str(state).ok().filter(is_genuine) else {
            return Err(
                "the answer is not to a question that this server asked of this caller and call",
            );
        };
        if state.expires < unix_seconds() {
            return Err("the answer came too late; call again to ask anew");
        }
        let is_first_use = (self.is_first_use)(state.id, TIME_TO_REMEMBER).await;
        if is_first_use { Ok(()) } else { Err("the answer has been used; call again to ask anew") }
    }
}

/// The text that a state's signature covers. JSON keeps the parts apart, and the label keeps the
/// signature from being valid for another use of the same key.
fn signed_text(id: &str, expires: u64, subject: &str) -> String {
    json!(["crewmaster approval 1", id, expires, subject]).to_string()
}

fn unix_seconds() -> u64 {
    UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}

/// The ids of the states that have been used, in memory.
#[derive(Default)]
struct Used {
    ids: HashSet<String>,
    by_age: VecDeque<(Instant, String)>,
}

impl Used {
    fn record(&mut self, id: String, keep: Duration) -> bool {
        let expired = self.by_age.iter().take_while(|(used, _)| used.elapsed() > keep).count();
        for (_, old) in self.by_age.drain(..expired) {
            self.ids.remove(&old);
        }
        let is_new = self.ids.insert(id.clone());
        self.by_age.extend(is_new.then(|| (Instant::now(), id)));
        is_new
    }
}

impl Server {
    /// Lets one replica accept the answer to an approval question that another asked. Without this,
    /// an answer is valid only in the process that asked.
    ///
    /// All replicas need the same [name](Server::name) and secret `key`, and one shared store
    /// behind `is_first_use`. That function gets an answer's id and how long to remember it. It
    /// must record the id and return whether it was new in one atomic step, as Redis does for
    /// `SET id 1 NX EX seconds`. If the store cannot be reached, it must return `false`.
    ///
    /// # Errors
    ///
    /// Fails if the key has fewer than 32 bytes.
    pub fn share_confirmations<F>(
        self,
        key: impl Into<Vec<u8>>,
        is_first_use: impl Fn(String, Duration) -> F + Send + Sync + 'static,
    ) -> Result<Server, Error>
    where
        F: Future<Output = bool> + Send + 'static,
    {
        let key = key.into();
        if key.len() < SHORTEST_KEY {
            return Err(Error::validation(format!(
                "cannot share confirmations: the key has {} bytes, and needs {SHORTEST_KEY}",
                key.len()
            )));
        }
        let is_first_use = Box::new(move |id, keep| Box::pin(is_first_use(id, keep)) as _);
        Ok(Server { seals: Arc::new(Seals { key, is_first_use }), ..self })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_state_expires_and_cannot_be_prolonged_or_renamed() {
        let (seals, now) = (Seals::local(), unix_seconds());
        let late = seals.issue_until(now - 1, "call");
        assert!(seals.redeem(&late, "call").await.unwrap_err().contains("too late"));
        for (state, field, value) in
            [(late, "expires", json!(now + 60)), (seals.issue("call"), "id", json!("another"))]
        {
            let mut altered: serde_json::Value = serde_json::from_str(&state).unwrap();
            altered[field] = value;
            let refusal = seals.redeem(&altered.to_string(), "call").await.unwrap_err();
            assert!(refusal.contains("not to a question"), "{field}: {refusal}");
        }
    }
}
