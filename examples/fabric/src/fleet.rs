//! The agents, and the rule for placing work on them. Nothing here knows about messages or tools.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

#[derive(Clone, Serialize, JsonSchema)]
pub struct Agent {
    pub name: String,
    pub region: String,
    pub cores: u64,
    /// The cores that each workload takes.
    pub workloads: BTreeMap<String, u64>,
}

impl Agent {
    pub fn free_cores(&self) -> u64 {
        self.cores - self.workloads.values().sum::<u64>()
    }
}

#[derive(Clone, Copy)]
pub enum Strategy {
    /// The emptiest agent, to spread the load.
    Spread,
    /// The fullest agent that fits, to keep others free.
    Pack,
}

pub fn choose<'a>(
    agents: impl Iterator<Item = &'a mut Agent>,
    cores: u64,
    strategy: Strategy,
) -> Option<&'a mut Agent> {
    let fitting = agents.filter(|agent| agent.free_cores() >= cores);
    match strategy {
        Strategy::Spread => fitting.max_by_key(|agent| agent.free_cores()),
        Strategy::Pack => fitting.min_by_key(|agent| agent.free_cores()),
    }
}
