//! The issues, and the tools that work on them.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use schemars::JsonSchema;
use serde::Serialize;

#[derive(Clone, Serialize, JsonSchema)]
pub struct Issue {
    pub id: u64,
    pub title: String,
}

/// The tracker's issues, by number. Clones share them.
#[derive(Clone)]
pub struct Issues(Arc<Mutex<BTreeMap<u64, Issue>>>);

#[crewmaster::capabilities]
impl Issues {
    pub fn new() -> Issues {
        let first = Issue { id: 1, title: "The grinder jams on dark roasts".to_owned() };
        Issues(Arc::new(Mutex::new(BTreeMap::from([(first.id, first)]))))
    }

    pub fn all(&self) -> Vec<Issue> {
        self.by_id().values().cloned().collect()
    }

    fn by_id(&self) -> MutexGuard<'_, BTreeMap<u64, Issue>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Read one issue.
    #[crewmaster::tool(category = "read")]
    fn get_issue(&self, #[param("The issue's number.")] id: u64) -> Result<Issue, String> {
        self.by_id().get(&id).cloned().ok_or_else(|| missing(id))
    }

    /// Delete an issue for good.
    #[crewmaster::tool(category = "write", destructive, approval, required_scopes = ["issues:delete"])]
    fn delete_issue(&self, #[param("The issue's number.")] id: u64) -> Result<String, String> {
        self.by_id()
            .remove(&id)
            .map(|_| format!("Issue {id} is deleted."))
            .ok_or_else(|| missing(id))
    }
}

fn missing(id: u64) -> String {
    format!("there is no issue {id}")
}
