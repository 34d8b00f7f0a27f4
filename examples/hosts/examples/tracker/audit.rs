//! Middleware that logs who called what, and how it ended.

use crewmaster::{Call, Error, Identity, Middleware, Next, Output};
use futures_util::future::BoxFuture;

/// Middleware that passes one line for each call to the given function.
pub struct Audit(pub fn(&str));

/// The log entry for one call. It is written on drop, because a call that is cancelled never
/// returns to the middleware.
struct Entry {
    log: fn(&str),
    called: String,
    ending: Option<String>,
}

impl Middleware for Audit {
    fn call(&self, call: Call, next: Next) -> BoxFuture<'_, Result<Output, Error>> {
        Box::pin(async move {
            let caller = call.context().identity().map_or("the local user", Identity::subject);
            let called = format!("{caller:?} called {}", call.name());
            let mut entry = Entry { log: self.0, called, ending: None };
            let outcome = next.run(call).await;
            entry.note(&outcome);
            outcome
        })
    }
}

impl Entry {
    fn note(&mut self, outcome: &Result<Output, Error>) {
        self.ending = Some(format!("{:?}", outcome.as_ref().map(drop).map_err(Error::kind)));
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        let ending = self.ending.as_deref().unwrap_or("cancelled, and the tool may have run");
        (self.log)(&format!("{}: {ending}", self.called));
    }
}
