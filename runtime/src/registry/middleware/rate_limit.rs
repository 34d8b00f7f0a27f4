//! [`RateLimit`]: a token bucket for each caller, stored as the time at which it is full again.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures_util::future::BoxFuture;
use tokio::time::Instant;

use super::{Middleware, Next};
use crate::{Call, Error, ErrorKind, Identity, Output};

/// [`Middleware`] that allows each caller a number of calls in a period. The calls may come in one
/// burst, and the allowance refills evenly. A call over the limit fails with
/// [`Unavailable`](ErrorKind::Unavailable) and the [time to wait](Error::retry_after).
///
/// Callers are told apart by their [identity](crate::Context::identity), and all who have none
/// share one allowance. A clone shares the counts.
///
/// ```
/// use std::time::Duration;
/// use crewmaster::{RateLimit, Registry};
///
/// let each_caller = RateLimit::new(60, Duration::from_secs(60));
/// let each_tool = RateLimit::new(100, Duration::from_secs(1)).by(|call| call.name().to_owned());
/// let registry = Registry::new().with_middleware(each_tool).with_middleware(each_caller);
/// ```
#[derive(Clone)]
pub struct RateLimit {
    calls: u32,
    period: Duration,
    key: Arc<dyn Fn(&Call) -> String + Send + Sync>,
    began: Instant,
    accounts: Arc<Mutex<Accounts>>,
}

#[derive(Default)]
struct Accounts {
    /// When each key's allowance is full again, measured from `RateLimit::began`.
    restored: HashMap<String, Duration>,
    /// When there are this many keys, those with a full allowance are removed, to bound memory.
    sweep_at: usize,
}

impl RateLimit {
    /// Allows `calls` in each `period`, counted over all the tools that this wraps.
    pub fn new(calls: u32, period: Duration) -> RateLimit {
        let caller =
            |call: &Call| call.context().identity().map_or("", Identity::subject).to_owned();
        let (began, accounts) = (Instant::now(), Arc::default());
        RateLimit { calls, period, key: Arc::new(caller), began, accounts }
    }

    /// Keeps a separate allowance for each value of `key`, instead of for each caller.
    #[must_use]
    pub fn by(self, key: impl Fn(&Call) -> String + Send + Sync + 'static) -> RateLimit {
        RateLimit { key: Arc::new(key), ..self }
    }

    fn accounts(&self) -> MutexGuard<'_, Accounts> {
        self.accounts.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Takes one call from the key's allowance, and returns how long that takes to refill. If the
    /// allowance is used up, the error is how long to wait.
    fn take(&self, key: &str) -> Result<Duration, Duration> {
        let cost = self.period.checked_div(self.calls).ok_or(self.period)?;
        let (mut accounts, now) = (self.accounts(), self.began.elapsed());
        if accounts.restored.len() >= accounts.sweep_at {
            accounts.restored.retain(|_, restored| *restored > now);
            accounts.sweep_at = 2 * accounts.restored.len() + 1;
        }
        let restored = accounts.restored.entry(key.to_owned()).or_default();
        let owed = restored.saturating_sub(now);
        let wait = owed.saturating_sub(self.period - cost);
        if !wait.is_zero() {
            return Err(wait);
        }
        *restored = now.saturating_add(owed + cost);
        Ok(cost)
    }

    fn give_back(&self, key: &str, cost: Duration) {
        if let Some(restored) = self.accounts().restored.get_mut(key) {
            *restored = restored.saturating_sub(cost);
        }
    }

    fn refusal(&self, call: &Call, wait: Duration) -> Error {
        let (RateLimit { calls, period, .. }, tool) = (self, call.name());
        let message = format!(
            "`{tool}` did not run: the rate limit is {calls} in {period:?}; try again in {}s",
            wait.as_secs_f64().ceil()
        );
        Error::new(ErrorKind::Unavailable, message).with_retry_after(wait)
    }
}

impl Middleware for RateLimit {
    fn call(&self, call: Call, next: Next) -> BoxFuture<'_, Result<Output, Error>> {
        Box::pin(async move {
            let key = (self.key)(&call);
            let cost = self.take(&key).map_err(|wait| self.refusal(&call, wait))?;
            let outcome = next.run(call).await;
            // The client sends the same call again with the user's answer, and it is counted then.
            if outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::AwaitingApproval) {
                self.give_back(&key, cost);
            }
            outcome
        })
    }
}

impl fmt::Debug for RateLimit {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter
            .debug_struct("RateLimit")
            .field("calls", &self.calls)
            .field("period", &self.period)
            .finish_non_exhaustive()
    }
}
