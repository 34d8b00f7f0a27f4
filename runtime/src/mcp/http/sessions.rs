//! Limits the number of sessions, and ties each to the caller who opened it. Only the revisions
//! before 2026-07-28 have sessions.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use http::HeaderMap;
use rmcp::transport::streamable_http_server::SessionManager;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use tokio::time::Instant;

use crate::registry::busy;
use crate::{Error, Identity};

/// How long a new session is safe from being closed to make room.
const TIME_TO_BEGIN: Duration = Duration::from_secs(1);
/// How long rmcp keeps an answer for a client that lost its stream. It keeps every answer, read or
/// not, so this is only a little over the three seconds after which clients reconnect.
const TIME_TO_RESUME: Duration = Duration::from_secs(5);

pub(super) struct Sessions {
    pub manager: Arc<LocalSessionManager>,
    most: usize,
    /// The sessions that have made no request since they were opened, and when that was.
    unused: Mutex<HashMap<Arc<str>, Instant>>,
    /// The subject of the caller who opened each session, if they had an identity.
    owners: Mutex<HashMap<Arc<str>, String>>,
}

fn id_in(headers: &HeaderMap) -> Option<&str> {
    headers.get("mcp-session-id")?.to_str().ok()
}

impl Sessions {
    pub fn new(most: usize) -> Sessions {
        let mut manager = LocalSessionManager::default();
        manager.session_config.completed_cache_ttl = TIME_TO_RESUME;
        Sessions {
            manager: Arc::new(manager),
            most,
            unused: Mutex::default(),
            owners: Mutex::default(),
        }
    }

    fn unused(&self) -> MutexGuard<'_, HashMap<Arc<str>, Instant>> {
        self.unused.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn owners(&self) -> MutexGuard<'_, HashMap<Arc<str>, String>> {
        self.owners.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether the request names another caller's session, in which it could read their results and
    /// answer their approval questions.
    pub fn is_foreign(&self, request: &HeaderMap, caller: Option<&Identity>) -> bool {
        let subject = caller.map(Identity::subject);
        id_in(request)
            .is_some_and(|id| self.owners().get(id).is_some_and(|owner| subject != Some(owner)))
    }

    /// Makes room for a new session by closing ones that were opened and never used.
    pub async fn make_room(&self) -> Result<(), Error> {
        // A session costs memory, so clients that open one and leave get only a quarter of them.
        while self.unused().len() >= self.most.div_ceil(4) {
            let Some(oldest) = self.take_oldest_unused() else { break };
            _ = self.manager.close_session(&oldest).await;
        }
        while self.manager.sessions.read().await.len() >= self.most {
            let oldest =
                self.take_oldest_unused().ok_or_else(|| busy("too many sessions are open"))?;
            _ = self.manager.close_session(&oldest).await;
        }
        Ok(())
    }

    fn take_oldest_unused(&self) -> Option<Arc<str>> {
        let mut unused = self.unused();
        let (id, opened) = unused.iter().min_by_key(|(_, opened)| **opened)?;
        let id = (opened.elapsed() >= TIME_TO_BEGIN).then(|| id.clone())?;
        unused.remove(&id);
        Some(id)
    }

    pub async fn note_opened(&self, response: &HeaderMap, caller: Option<&Identity>) {
        let Some(id) = id_in(response) else { return };
        let open = self.manager.sessions.read().await;
        let mut unused = self.unused();
        // rmcp ends idle sessions without telling us, so drop their entries now and then.
        if unused.len() > 2 * open.len() {
            unused.retain(|id, _| open.contains_key(id));
        }
        unused.insert(id.into(), Instant::now());
        let mut owners = self.owners();
        if owners.len() > 2 * open.len() {
            owners.retain(|id, _| open.contains_key(id));
        }
        owners.extend(caller.map(|caller| (id.into(), caller.subject().to_owned())));
    }

    pub fn note_used(&self, request: &HeaderMap) {
        if let Some(id) = id_in(request) {
            self.unused().remove(id);
        }
    }
}
