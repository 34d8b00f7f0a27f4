//! The state of a running node. `serve` runs the node, and `answer` handles its messages.

use std::sync::{Arc, Mutex, PoisonError};

use tokio_util::task::TaskTracker;

use super::hosted::Hosted;
use super::roster::Roster;
use super::{Bus, Destination, Node};
use crate::registry::Load;

/// The state of a running node, which the tasks that answer its messages share.
pub(super) struct Member {
    pub node: Node,
    pub bus: Arc<dyn Bus>,
    /// The tiers and plugins that the node hosts, with the agent tier first.
    pub parts: Vec<Hosted>,
    /// The other nodes. Only a node with the regional or the global tier keeps track of them.
    pub roster: Option<Mutex<Roster>>,
    pub instance: String,
    /// Every subject that the node subscribes to, apart from those of its claims.
    pub subjects: Vec<String>,
    pub load: Arc<Load>,
    pub tasks: TaskTracker,
}

impl Member {
    pub fn identity(&self) -> &Destination {
        &self.parts[0].destination
    }

    /// Reads the roster after bringing it up to date. `None` if this node keeps none.
    pub fn roster<T>(&self, read: impl FnOnce(&Roster) -> T) -> Option<T> {
        let mut roster = self.roster.as_ref()?.lock().unwrap_or_else(PoisonError::into_inner);
        roster.update(self.node.memory);
        Some(read(&roster))
    }
}
