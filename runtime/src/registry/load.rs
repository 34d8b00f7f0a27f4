//! Admission control: bounds the requests that a server has in flight, by number and by memory.
//!
//! The requests for one tool may take only half of each, so a tool that hangs leaves room for the
//! rest.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::Notify;
use tokio::time::Instant;

use crate::{Error, ErrorKind};

/// How long a request waits for room while no request in its way finishes. It is also the delay
/// that a refused caller is asked to wait.
const PATIENCE: Duration = Duration::from_secs(1);

/// The most requests, and the most bytes of them, that may be in flight.
#[derive(Clone, Copy)]
pub(crate) struct Capacity {
    pub calls: usize,
    pub bytes: usize,
}

impl Default for Capacity {
    fn default() -> Capacity {
        Capacity { calls: 4_096, bytes: 256 << 20 }
    }
}

/// The requests that are in flight.
pub(crate) struct Load {
    capacity: Capacity,
    shares: Mutex<Shares>,
    /// Notified whenever a request finishes.
    ended: Notify,
}

struct Shares {
    all: Share,
    by_name: HashMap<String, Share>,
}

/// The requests in flight for one tool, or for all.
struct Share {
    calls: usize,
    bytes: usize,
    /// When a request last entered or left.
    changed: Instant,
}

/// Counts a request as in flight until it is dropped.
pub(crate) struct Ticket {
    load: Arc<Load>,
    name: String,
    bytes: usize,
}

/// There is no room for a request, and no request in its way has finished since `since`.
struct Full {
    #[cfg_attr(not(feature = "mcp"), expect(dead_code, reason = "the mesh never waits for room"))]
    since: Instant,
}

impl Share {
    fn new() -> Share {
        Share { calls: 0, bytes: 0, changed: Instant::now() }
    }

    /// Checks that there is room for one more request. One that is alone always fits, however
    /// large.
    fn fit(&self, bytes: usize, capacity: Capacity) -> Result<(), Full> {
        let fits =
            self.calls < capacity.calls && self.bytes.saturating_add(bytes) <= capacity.bytes;
        if fits || self.calls == 0 { Ok(()) } else { Err(Full { since: self.changed }) }
    }

    fn add(&mut self, bytes: usize, now: Instant) {
        *self = Share { calls: self.calls + 1, bytes: self.bytes + bytes, changed: now };
    }

    fn remove(&mut self, bytes: usize, now: Instant) {
        *self = Share { calls: self.calls - 1, bytes: self.bytes - bytes, changed: now };
    }
}

impl Load {
    pub fn new(capacity: Capacity) -> Arc<Load> {
        let shares = Mutex::new(Shares { all: Share::new(), by_name: HashMap::new() });
        Arc::new(Load { capacity, shares, ended: Notify::new() })
    }

    fn shares(&self) -> MutexGuard<'_, Shares> {
        self.shares.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn enter(self: &Arc<Load>, name: &str, bytes: usize) -> Result<Arc<Ticket>, Full> {
        let half = Capacity { calls: self.capacity.calls / 2, bytes: self.capacity.bytes / 2 };
        let mut shares = self.shares();
        shares.by_name.get(name).map_or(Ok(()), |share| share.fit(bytes, half))?;
        shares.all.fit(bytes, self.capacity)?;
        let now = Instant::now();
        shares.all.add(bytes, now);
        shares.by_name.entry(name.to_owned()).or_insert_with(Share::new).add(bytes, now);
        Ok(Arc::new(Ticket { load: self.clone(), name: name.to_owned(), bytes }))
    }

    /// Admits a request or refuses it at once, for a transport that cannot make its sender wait.
    #[cfg(feature = "mesh")]
    pub fn admit_now(self: &Arc<Load>, name: &str, bytes: usize) -> Result<Arc<Ticket>, Error> {
        self.enter(name, bytes).map_err(|_| busy(TOO_MANY_CALLS))
    }
}

#[cfg(feature = "mcp")]
impl Load {
    /// Admits a request, waiting for room for as long as the requests in its way keep finishing.
    pub async fn admit(self: &Arc<Load>, name: &str, bytes: usize) -> Result<Arc<Ticket>, Error> {
        loop {
            let ended = self.ended.notified();
            let give_up = match self.enter(name, bytes) {
                Ok(ticket) => return Ok(ticket),
                Err(Full { since }) => since + PATIENCE,
            };
            if give_up <= Instant::now() {
                return Err(busy(TOO_MANY_CALLS));
            }
            _ = tokio::time::timeout_at(give_up, ended).await;
        }
    }

    /// Briefly pauses a reader that has run ahead of the handlers. Otherwise thousands of calls
    /// could be admitted before the first result showed how large their results are.
    pub async fn keep_pace(&self, name: &str) {
        const FREE_CALLS: usize = 32;
        const CALLS_PER_PAUSE: usize = 4;
        let ended = self.ended.notified();
        let calls = self.shares().by_name.get(name).map_or(0, |share| share.calls);
        if calls >= FREE_CALLS && calls.is_multiple_of(CALLS_PER_PAUSE) {
            _ = tokio::time::timeout(Duration::from_millis(1), ended).await;
        }
    }

    pub fn is_idle(&self) -> bool {
        self.shares().all.calls == 0
    }

    /// Waits until no request is in flight.
    pub async fn idle(&self) {
        loop {
            let ended = self.ended.notified();
            if self.is_idle() {
                return;
            }
            ended.await;
        }
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        let (mut shares, now) = (self.load.shares(), Instant::now());
        shares.all.remove(self.bytes, now);
        if let Some(share) = shares.by_name.get_mut(&self.name) {
            share.remove(self.bytes, now);
            if share.calls == 0 {
                shares.by_name.remove(&self.name);
            }
        }
        drop(shares);
        self.load.ended.notify_waiters();
    }
}

const TOO_MANY_CALLS: &str = "too many calls are under way";

/// The error for a request that was refused before it had any effect, and can safely be sent again.
pub(crate) fn busy(why: &str) -> Error {
    let message = format!("the server is busy: {why}; nothing ran, so try again in a moment");
    Error::new(ErrorKind::Unavailable, message).with_retry_after(PATIENCE)
}
