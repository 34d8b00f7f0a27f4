//! The global tier: queries and placement across all regions.

use std::collections::BTreeMap;

use serde_json::json;

use crate::fleet::{self, Agent, Strategy};
use crate::regional::Region;
use crate::{Message, Reply};

#[derive(Default)]
pub struct Controller {
    regions: BTreeMap<String, Region>,
}

impl Controller {
    /// Delivers a message to the region that it is addressed to, or else handles it here.
    pub fn deliver(&mut self, message: &Message) -> Reply {
        match message.text("region") {
            Some(region) => self.regions.entry(region.to_owned()).or_default().execute(message),
            None => self.execute(message),
        }
    }

    fn agents(&self) -> impl Iterator<Item = &Agent> {
        self.regions.values().flat_map(|region| region.agents.values())
    }
}

#[crewmaster::capabilities(
    namespace = "global",
    target = "global",
    summary = "Fabric-wide queries and placement."
)]
impl Controller {
    #[crewmaster::dispatch]
    fn execute(&mut self, message: &Message) -> Reply {
        match message.action() {
            "listagents" => self.list_agents(message),
            "place" => self.place(message),
            /// Check that the controller is alive.
            #[crewmaster::action(category = "read")]
            "ping" => Ok(json!({"regions": self.regions.len()})),
            other => Err(format!("unknown action `{other}`")),
        }
    }

    /// List agents in the fabric, optionally filtered by region.
    #[crewmaster::action(
        name = "listagents",
        category = "read",
        why = "Use it to see which agents are online."
    )]
    #[param(action_region: Option<String>, "Region filter; omit for all.")]
    #[returns(agentslist: Vec<Agent>, "The matching agents.", compressed)]
    fn list_agents(&self, message: &Message) -> Reply {
        let region = message.text("action_region");
        let agents =
            self.agents().filter(|agent| region.is_none_or(|region| agent.region == region));
        Ok(json!({"agentslist": agents.collect::<Vec<_>>()}))
    }

    /// Start a workload on an agent that has room for it.
    #[crewmaster::action(category = "write", destructive = false)]
    #[param(workload: String, "A name that no running workload has.")]
    #[param(cores: u32, "How many cores it needs.", default = 1, min = 1, max = 256)]
    #[param(strategy: String, "How to choose.", values = ["spread", "pack"], default = "spread")]
    #[returns(agent: String, "The agent that runs it.")]
    fn place(&mut self, message: &Message) -> Reply {
        let workload = message.required_text("workload")?;
        let cores = message.count("cores").unwrap_or(1);
        let strategy = match message.text("strategy").unwrap_or("spread") {
            "spread" => Strategy::Spread,
            "pack" => Strategy::Pack,
            other => return Err(format!("unknown strategy `{other}`")),
        };
        if self.agents().any(|agent| agent.workloads.contains_key(workload)) {
            return Err(format!("`{workload}` is already running"));
        }
        let agents = self.regions.values_mut().flat_map(|region| region.agents.values_mut());
        let agent = fleet::choose(agents, cores, strategy)
            .ok_or(format!("no agent has {cores} free cores"))?;
        agent.workloads.insert(workload.to_owned(), cores);
        Ok(json!({"agent": agent.name}))
    }
}
