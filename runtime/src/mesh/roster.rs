//! Who is in the fleet. A node that dies cannot say so, and is known only by its last announcement.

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

#[derive(Serialize, Deserialize)]
pub(super) struct Announcement {
    pub node: Destination,
    /// It differs each time that the node starts.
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
    pub async fn open(bus: &dyn Bus) -> Result<Roster, Error> {
        let mut roster =
            Roster { announcements: bus.subscribe(ANNOUNCE, false).await?, nodes: HashMap::new() };
        let mut answers = bus.request(ROLL_CALL, Vec::new()).await?;
        while let Ok(Some(answer)) = timeout(QUIET, answers.next()).await {
            roster.note(&answer);
        }
        Ok(roster)
    }

    /// Takes in what has arrived, and forgets the nodes that have been silent for too long. It says
    /// whether any came or went.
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

    /// Those heard from last come first, as they are the likeliest to answer.
    pub fn nodes(&self) -> Vec<Destination> {
        let mut nodes: Vec<_> = self.nodes.iter().collect();
        nodes.sort_by_key(|(_, (_, heard))| std::cmp::Reverse(*heard));
        nodes.into_iter().map(|(node, _)| node.clone()).collect()
    }
}
