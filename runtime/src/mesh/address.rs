//! Addresses in the mesh: a [`Destination`] for a message, and the [`Reach`] of an inventory.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Error, Target};

/// The address of a tier or a plugin. A message goes to one, and a manifest comes from one.
///
/// It displays as, and parses from, `global`, `regional/REGION/AGENT`, `agent/REGION/AGENT` or
/// `plugin/REGION/AGENT/PLUGIN`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Destination {
    target: Target,
    /// One id for each routing parameter of the target.
    ids: Vec<String>,
}

const TIERS: [(Target, &str); 4] = [
    (Target::Global, "global"),
    (Target::Regional, "regional"),
    (Target::Agent, "agent"),
    (Target::Plugin, "plugin"),
];

pub(super) fn routing_params(target: Target) -> &'static [&'static str] {
    match target {
        Target::Global => &[],
        Target::Regional | Target::Agent => &["region", "agent"],
        Target::Plugin => &["region", "agent", "pluginid"],
    }
}

pub(super) fn tier_name(target: Target) -> &'static str {
    TIERS.iter().find(|(own, _)| *own == target).map_or("", |(_, name)| name)
}

/// Checks an id. It becomes part of a NATS subject, in which other characters have meanings.
pub(super) fn check_id(what: &str, id: &str) -> Result<(), Error> {
    match (1..=128).contains(&id.len())
        && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    {
        true => Ok(()),
        false => Err(Error::validation(format!(
            "the {what} `{id:.128}` is not an id: use 1 to 128 ASCII letters, digits and `-`"
        ))),
    }
}

impl Destination {
    /// `ids` are the region, the agent and the plugin, or as many of those as the target needs.
    pub(super) fn new(target: Target, ids: &[&str]) -> Result<Destination, Error> {
        let needed = routing_params(target);
        if ids.len() != needed.len() {
            return Err(Error::validation(format!(
                "a destination in the tier `{}` has {} ids",
                tier_name(target),
                needed.len()
            )));
        }
        needed.iter().zip(ids).try_for_each(|(what, id)| check_id(what, id))?;
        Ok(Destination { target, ids: ids.iter().map(|&id| id.to_owned()).collect() })
    }

    /// The destination's tier.
    pub fn target(&self) -> Target {
        self.target
    }

    /// The routing parameters that address this destination, with their values.
    pub fn routing(&self) -> impl Iterator<Item = (&'static str, &str)> {
        routing_params(self.target).iter().copied().zip(self.ids.iter().map(String::as_str))
    }

    pub(super) fn region(&self) -> Option<&str> {
        self.ids.first().map(String::as_str)
    }

    /// Whether `node` could host this destination. The global tier may be on any node.
    pub(super) fn may_be_on(&self, node: &Destination) -> bool {
        self.ids.iter().zip(&node.ids).all(|(own, other)| own == other)
    }

    /// The subject that this destination listens on.
    pub(super) fn subject(&self) -> String {
        format!("crewmaster.{}", self.to_string().replace('/', "."))
    }
}

impl fmt::Display for Destination {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(tier_name(self.target))?;
        self.ids.iter().try_for_each(|id| write!(formatter, "/{id}"))
    }
}

impl FromStr for Destination {
    type Err = Error;

    fn from_str(text: &str) -> Result<Destination, Error> {
        let parts: Vec<_> = text.splitn(5, '/').collect();
        match TIERS.iter().find(|(_, name)| *name == parts[0]) {
            Some((target, _)) => Destination::new(*target, &parts[1..]),
            None => Err(Error::validation(format!(
                "`{text:.128}` is no destination; start with global, regional, agent or plugin"
            ))),
        }
    }
}

impl From<Destination> for String {
    fn from(destination: Destination) -> String {
        destination.to_string()
    }
}

impl TryFrom<String> for Destination {
    type Error = Error;

    fn try_from(text: String) -> Result<Destination, Error> {
        text.parse()
    }
}

/// How much of the fleet an inventory covers.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reach {
    /// One node, by its region and its agent id.
    Node(String, String),
    /// The nodes of one region, as its regional tier knows them.
    Region(String),
    /// Every node, as the global tier knows them.
    Global,
}

impl Reach {
    /// The `scope` to put in an inventory request, and the subject to send it to.
    pub(super) fn route(&self) -> Result<(&'static str, String), Error> {
        Ok(match self {
            Reach::Node(region, agent) => {
                ("node", Destination::new(Target::Agent, &[region, agent])?.subject())
            }
            Reach::Region(region) => check_id("region", region)
                .map(|()| ("region", format!("crewmaster.region.{region}")))?,
            Reach::Global => ("global", Destination::new(Target::Global, &[])?.subject()),
        })
    }
}
