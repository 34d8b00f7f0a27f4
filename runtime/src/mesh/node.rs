//! [`Node`]: the builder for one member of a fleet.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use super::Destination;
use super::hosted::Hosted;
use super::wire::DEADLINE;
use crate::registry::Capacity;
use crate::{Context, Error, Manifest, Registry, Target, ToolSource};

/// One member of a fleet, to set up and then [start](Node::start).
///
/// Every node runs the agent tier. It may also host plugins, and run its region's tier or the
/// global one.
#[derive(Clone)]
#[must_use]
pub struct Node {
    region: String,
    agent: String,
    /// Each tier and plugin, with the agent tier first. The string is a plugin's id, or else empty.
    parts: Vec<(Target, String, Arc<dyn ToolSource>)>,
    pub(super) context: Context,
    pub(super) capabilities_enabled: bool,
    pub(super) deadline: Duration,
    pub(super) in_flight: usize,
    /// How long a silent node stays on the roster.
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

    /// With `false`, the node refuses to list its tools. They can still be called.
    pub fn capabilities_enabled(self, capabilities_enabled: bool) -> Node {
        Node { capabilities_enabled, ..self }
    }

    /// Sets the longest time that the node spends on an inventory. The default is 12 seconds.
    pub fn deadline(self, deadline: Duration) -> Node {
        Node { deadline, ..self }
    }

    /// Sets how many other nodes it asks at once during an inventory. The default is 32.
    pub fn max_in_flight(self, requests: usize) -> Node {
        Node { in_flight: requests.max(1), ..self }
    }

    /// Sets how long a node that has gone silent is reported as missing. The default is ten minutes.
    pub fn forget_after(self, memory: Duration) -> Node {
        Node { memory, ..self }
    }

    /// Sets how many messages the node works on at once, and how many bytes they may take. One
    /// action may use half of each. The defaults are 8,192 and 256 MiB.
    pub fn max_calls(self, calls: usize, bytes: usize) -> Node {
        Node { capacity: Capacity { calls, bytes }, ..self }
    }

    /// Sets how far a caller's clock may be behind this node's. A call that arrives more than this
    /// long after the caller's deadline does not run. The default is zero.
    pub fn clock_skew(self, clock_skew: Duration) -> Node {
        Node { clock_skew, ..self }
    }

    /// The manifest of each tier and plugin, as a caller would get it. This needs no bus.
    ///
    /// # Errors
    ///
    /// Fails if an id is invalid or repeated, or a tool cannot be hosted in its tier.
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
