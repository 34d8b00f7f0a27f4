//! The regional tier: agents join and leave.

use std::collections::BTreeMap;

use serde_json::json;

use crate::fleet::{self, Agent, Strategy};
use crate::{Message, Reply};

#[derive(Default)]
pub struct Region {
    pub agents: BTreeMap<String, Agent>,
}

// The target gives each action the routing parameters `region` and `agent`.
#[crewmaster::capabilities(
    namespace = "regional",
    target = "regional",
    summary = "The agents of one region."
)]
impl Region {
    #[crewmaster::dispatch(ignore = ["dump"])]
    pub fn execute(&mut self, message: &Message) -> Reply {
        match message.action() {
            "enroll" => self.enroll(message),
            "drain" | "retire" => self.drain(message),
            "dump" => Ok(json!(self.agents)),
            other => Err(format!("unknown action `{other}`")),
        }
    }

    /// Add an agent to a region.
    #[crewmaster::action(category = "write", destructive = false)]
    #[param(cores: u32, "How many cores it offers.", min = 1)]
    fn enroll(&mut self, message: &Message) -> Reply {
        let name = message.required_text("agent")?.to_owned();
        let region = message.required_text("region")?.to_owned();
        let cores = message.count("cores").ok_or("`cores` is missing")?;
        if self.agents.contains_key(&name) {
            return Err(format!("`{name}` is already enrolled"));
        }
        self.agents.insert(name.clone(), Agent { name, region, cores, workloads: BTreeMap::new() });
        Ok(json!({"agents": self.agents.len()}))
    }

    /// Move an agent's workloads to others in its region, then remove it.
    ///
    /// Nothing changes unless every workload finds room.
    #[crewmaster::action(aliases = ["retire"], category = "write", destructive)]
    #[returns(moved: BTreeMap<String, String>, "The new agent of each workload.")]
    fn drain(&mut self, message: &Message) -> Reply {
        let name = message.required_text("agent")?;
        let mut remaining = self.agents.clone();
        let leaving = remaining.remove(name).ok_or(format!("`{name}` is not enrolled"))?;

        // The largest go first, while there is most room.
        let mut workloads: Vec<_> = leaving.workloads.into_iter().collect();
        workloads.sort_by_key(|&(_, cores)| std::cmp::Reverse(cores));
        let mut moved = BTreeMap::new();
        for (workload, cores) in workloads {
            let agent = fleet::choose(remaining.values_mut(), cores, Strategy::Pack)
                .ok_or(format!("no room for `{workload}`"))?;
            moved.insert(workload.clone(), agent.name.clone());
            agent.workloads.insert(workload, cores);
        }
        self.agents = remaining;
        Ok(json!({"moved": moved}))
    }
}
