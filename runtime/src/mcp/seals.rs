//! The state that travels through a client between a question and its answer. It is signed, so
//! that it is good for one call, and remembered once used, so that it is good only once.

use std::collections::{HashSet, VecDeque};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use futures_util::future::BoxFuture;
use rmcp::model::{RequestStateCodec, RequestStateError, SealOptions};
use uuid::Uuid;

use super::Server;
use crate::Error;

pub(super) const TIME_TO_ANSWER: Duration = Duration::from_secs(5 * 60);
/// Longer than a state lasts, since the clocks of replicas differ.
const TIME_TO_REMEMBER: Duration = Duration::from_secs(10 * 60);

/// Records an id for a time, and tells whether it was new.
type Ledger = dyn Fn(String, Duration) -> BoxFuture<'static, bool> + Send + Sync;

pub(super) struct Seals {
    codec: RequestStateCodec,
    is_first_use: Box<Ledger>,
}

impl Seals {
    /// With a key and a memory that end with the process.
    pub fn local() -> Seals {
        let key = [Uuid::new_v4(), Uuid::new_v4()].map(Uuid::into_bytes).concat();
        let used = Mutex::new(Used::default());
        let is_first_use = move |id, keep| -> BoxFuture<'static, bool> {
            let is_new = used.lock().unwrap_or_else(PoisonError::into_inner).record(id, keep);
            Box::pin(std::future::ready(is_new))
        };
        Seals { codec: RequestStateCodec::new_unchecked(key), is_first_use: Box::new(is_first_use) }
    }

    pub fn issue(&self, subject: &str) -> String {
        let options = SealOptions::new().associated_data(subject.as_bytes()).ttl(TIME_TO_ANSWER);
        self.codec.seal_with(Uuid::new_v4().to_string().as_bytes(), &options)
    }

    /// Uses a state up, or says why it is no good.
    pub async fn redeem(&self, state: &str, subject: &str) -> Result<(), &'static str> {
        let id = self.codec.open_with(state, subject.as_bytes()).map_err(|error| match error {
            RequestStateError::Expired => "the answer came too late; call again to ask anew",
            _ => "the answer is not to a question that this server asked of this caller and call",
        })?;
        let id = String::from_utf8_lossy(&id).into_owned();
        let is_first_use = (self.is_first_use)(id, TIME_TO_REMEMBER).await;
        if is_first_use { Ok(()) } else { Err("the answer has been used; call again to ask anew") }
    }
}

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
    /// Lets a question that one replica asks of a user be answered to another. Without this, an
    /// answer is good only for the process that asked.
    ///
    /// All replicas need the same [name](Server::name) and secret `key`, and one store behind
    /// `is_first_use`. That gets an answer's id and how long to remember it. In one atomic step it
    /// records the id and tells whether it was new, as Redis does for `SET id 1 NX EX seconds`. If
    /// the store cannot be reached, it must say `false`.
    ///
    /// # Errors
    ///
    /// If the key has fewer than 32 bytes.
    pub fn share_confirmations<F>(
        self,
        key: impl Into<Vec<u8>>,
        is_first_use: impl Fn(String, Duration) -> F + Send + Sync + 'static,
    ) -> Result<Server, Error>
    where
        F: Future<Output = bool> + Send + 'static,
    {
        let codec = RequestStateCodec::try_new(key)
            .map_err(|error| Error::validation(format!("cannot share confirmations: {error}")))?;
        let is_first_use = Box::new(move |id, keep| Box::pin(is_first_use(id, keep)) as _);
        Ok(Server { seals: Arc::new(Seals { codec, is_first_use }), ..self })
    }
}
