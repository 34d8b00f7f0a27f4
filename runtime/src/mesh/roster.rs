//! Tracks which nodes are in the fleet. A node that dies cannot say so, so the roster goes by when
//! each last announced itself.

use std::collections::HashMap;
use std::time::Duration;

use futures_util::stream::BoxStream;
use futures_util::{FutureExt, StreamExt};
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, timeout};

use super::{Bus, Destination, Packet};
use crate::{Error, Target};

pub(super) const ANNOUNCE: &str = "crewmaster.announce";
pub(super) const ROLL_CALL: &str = "crewmaster.rollcall";
pub(super) const HEARTBEAT: Duration = Duration::from_secs(3);
/// A roll call has no end marker, so it ends when the answers pause for this long.
const QUIET: Duration = Duration::from_millis(100);

/// What a node publishes when it starts, at each heartbeat, and when it leaves.
#[derive(Serialize, Deserialize)]
pub(super) struct Announcement {
    pub node: Destination,
    /// An id that is new each time the node starts.
    #[serde(default)]
    pub instance: String,
    #[serde(default)]
    pub leaving: bool,
}

pub(super) struct Roster {
    announcements: BoxStream<'static, Packet>,
    /// Each node's instance, and when it was last heard.
    nodes: HashMap<Destination, (String, Instant)>,
}

impl Roster {
    /// Subscribes to announcements, and asks every node to announce itself now.
    pub async fn open(bus: &dyn Bus) -> Result<Roster, Error> {
        let mut roster =
            Roster { announcements: bus.subscribe(ANNOUNCE, false).await?, nodes: HashMap::new() };
        let mut answers = bus.request(ROLL_CALL, Vec::new()).await?;
        while let Ok(Some(answer)) = timeout(QUIET, answers.next()).await {
            roster.note(&answer);
        }
        Ok(roster)
    }

    /// Takes in the announcements that have arrived, and forgets the nodes that have been silent
    /// for longer than `memory`. Returns whether any node came or went.
    pub fn update(&mut self, memory: Duration) -> bool {
        let mut has_changed = false;
        while let Some(Some(packet)) =
            tokio::task::unconstrained(self.announcements.next()).now_or_never()
        {
            has_changed |= self.note(&packet);
        }
        let count = self.nodes.len();
        self.nodes.retain(|_, (_, heard)| heard.elapsed() < memory);
        has_changed || self.nodes.len() < count
    }

    /// Applies one announcement, and returns whether a node came, went or restarted.
    fn note(&mut self, packet: &Packet) -> bool {
        match serde_json::from_slice(&packet.payload) {
            Ok(Announcement { node, .. }) if node.target() != Target::Agent => false,
            Ok(Announcement { node, instance, leaving: true }) => {
                self.nodes.get(&node).is_some_and(|(known, _)| *known == instance)
                    && self.nodes.remove(&node).is_some()
            }
            Ok(Announcement { node, instance, .. }) => self
                .nodes
                .insert(node, (instance.clone(), Instant::now()))
                .is_none_or(|(known, _)| known != instance),
            Err(_) => false,
        }
    }

    /// The nodes, most recently heard first, since those are the likeliest to answer.
    pub fn nodes(&self) -> Vec<Destination> {
        let mut nodes: Vec<_> = self.nodes.iter().collect();
        nodes.sort_by_key(|(_, (_, heard))| std::cmp::Reverse(*heard));
        nodes.into_iter().map(|(node, _)| node.clone()).collect()
    }
}
