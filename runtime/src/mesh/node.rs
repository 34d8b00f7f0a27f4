use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use super::hosted::Hosted;
use super::wire::DEADLINE;
use super::{Bus, Destination, serve};
use crate::registry::Capacity;
use crate::{Context, Error, ErrorKind, Manifest, Registry, Target, ToolSource};

/// One member of a fleet, to set up and then [start](Node::start).
///
/// It runs the agent tier, hosts plugins, and may run its region's tier or the global one.
#[derive(Clone)]
#[must_use]
pub struct Node {
    region: String,
    agent: String,
    /// The agent tier comes first. Only a plugin has an id.
    parts: Vec<(Target, String, Arc<dyn ToolSource>)>,
    pub(super) context: Context,
    pub(super) capabilities_enabled: bool,
    pub(super) deadline: Duration,
    pub(super) in_flight: usize,
    pub(super) memory: Duration,
    pub(super) capacity: Capacity,
    pub(super) clock_skew: Duration,
}

impl Node {
    /// A node with no tools. Ids are ASCII letters, digits and `-`.
    pub fn new(region: impl Into<String>, agent: impl Into<String>) -> Node {
        Node {
            region: region.into(),
            agent: agent.into(),
            parts: vec![(Target::Agent, String::new(), Arc::new(Registry::new()))],
            context: Context::default(),
            capabilities_enabled: true,
            deadline: DEADLINE,
            in_flight: 32,
            memory: Duration::from_secs(600),
            capacity: Capacity { calls: 8_192, ..Capacity::default() },
            clock_skew: Duration::ZERO,
        }
    }

    /// Sets the tools of the agent tier.
    pub fn tools(mut self, source: impl ToolSource) -> Node {
        self.parts[0].2 = Arc::new(source);
        self
    }

    /// Hosts a plugin.
    pub fn plugin(mut self, id: impl Into<String>, source: impl ToolSource) -> Node {
        self.parts.push((Target::Plugin, id.into(), Arc::new(source)));
        self
    }

    /// Runs the region's tier, with these tools. A region has at most one.
    pub fn regional(mut self, source: impl ToolSource) -> Node {
        self.parts.push((Target::Regional, String::new(), Arc::new(source)));
        self
    }

    /// Runs the global tier, with these tools. A fleet has at most one.
    pub fn global(mut self, source: impl ToolSource) -> Node {
        self.parts.push((Target::Global, String::new(), Arc::new(source)));
        self
    }

    /// Sets the context of every call.
    pub fn context(self, context: Context) -> Node {
        Node { context, ..self }
    }

    /// With `false`, the node tells no one what it has. Its actions work as before.
    pub fn capabilities_enabled(self, capabilities_enabled: bool) -> Node {
        Node { capabilities_enabled, ..self }
    }

    /// Sets the longest that it spends on an inventory. The default is 12 seconds.
    pub fn deadline(self, deadline: Duration) -> Node {
        Node { deadline, ..self }
    }

    /// Sets how many nodes it asks at once for an inventory. The default is 32.
    pub fn max_in_flight(self, requests: usize) -> Node {
        Node { in_flight: requests.max(1), ..self }
    }

    /// Sets how long a node that has gone silent is reported as missing. The default is ten minutes.
    pub fn forget_after(self, memory: Duration) -> Node {
        Node { memory, ..self }
    }

    /// Sets how many messages it works on at once, and how much memory they may take. One action may
    /// have half of each. The defaults are 8,192 and 256 MiB.
    pub fn max_calls(self, calls: usize, bytes: usize) -> Node {
        Node { capacity: Capacity { calls, bytes }, ..self }
    }

    /// Sets how far a caller's clock may be behind this one. A call that arrives after the caller's
    /// deadline, and this much more, does not run. The default is zero.
    pub fn clock_skew(self, clock_skew: Duration) -> Node {
        Node { clock_skew, ..self }
    }

    /// The manifest of each tier and plugin, as a caller would get it. It needs no bus.
    ///
    /// # Errors
    ///
    /// If an id is not valid or is used twice, or a tool cannot be hosted where it is.
    pub fn manifests(&self) -> Result<BTreeMap<String, Manifest>, Error> {
        self.hosted()?
            .iter()
            .map(|part| Ok((part.destination.to_string(), part.manifest(&self.context)?)))
            .collect()
    }

    pub(super) fn hosted(&self) -> Result<Vec<Hosted>, Error> {
        let mut all: Vec<Hosted> = Vec::new();
        for (target, id, source) in &self.parts {
            let ids = [self.region.as_str(), &self.agent, id];
            let destination =
                Destination::new(*target, &ids[..super::address::routing_params(*target).len()])?;
            if all.iter().any(|part| part.destination == destination) {
                return Err(Error::validation(format!("the node has `{destination}` twice")));
            }
            all.push(Hosted { destination, source: source.clone() });
        }
        Ok(all)
    }

    /// Joins the fleet on this bus.
    ///
    /// # Errors
    ///
    /// As [`manifests`](Node::manifests); if a live node has the same ids, or runs the same
    /// regional or global tier; or if the bus fails, or denies one of the node's subscriptions.
    pub async fn start(self, bus: impl Bus) -> Result<RunningNode, Error> {
        let leave = CancellationToken::new();
        let serving = serve::join(self, Arc::new(bus), leave.clone()).await?;
        Ok(RunningNode { task: tokio::spawn(serving), leave })
    }
}

impl fmt::Debug for Node {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter
            .debug_struct("Node")
            .field("region", &self.region)
            .field("agent", &self.agent)
            .finish_non_exhaustive()
    }
}

/// A node in a fleet. If this is dropped, the node falls silent, as if it had crashed.
#[derive(Debug)]
#[must_use = "the node falls silent when this is dropped"]
pub struct RunningNode {
    task: JoinHandle<Result<(), Error>>,
    leave: CancellationToken,
}

impl RunningNode {
    /// Tells the fleet that it is leaving, and waits for the calls under way.
    ///
    /// # Errors
    ///
    /// As [`wait`](RunningNode::wait), or if the bus fails.
    pub async fn stop(mut self) -> Result<(), Error> {
        self.leave.cancel();
        self.ended().await
    }

    /// Serves for as long as it can.
    ///
    /// # Errors
    ///
    /// If an older node with the same ids shows up, as one may when a split network heals; or if the
    /// bus no longer accepts the node's credentials, or denies one of its subscriptions.
    pub async fn wait(mut self) -> Result<(), Error> {
        self.ended().await
    }

    /// Serves until the future ends, such as [`shutdown_signal`](crate::shutdown_signal), and then
    /// [stops](RunningNode::stop).
    ///
    /// # Errors
    ///
    /// As `wait` and `stop`.
    pub async fn stop_on(mut self, signal: impl Future<Output = ()>) -> Result<(), Error> {
        tokio::select! {
            outcome = self.ended() => outcome,
            () = signal => self.stop().await,
        }
    }

    async fn ended(&mut self) -> Result<(), Error> {
        (&mut self.task).await.unwrap_or_else(|error| {
            Err(Error::new(ErrorKind::Panic, format!("the node stopped: {error}")))
        })
    }
}

impl Drop for RunningNode {
    fn drop(&mut self) {
        self.task.abort();
    }
}
