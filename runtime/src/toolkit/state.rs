//! The runtime tools, and the rules for changing them. A change that fails leaves them as they
//! were.

use std::collections::BTreeMap;

use super::spec::ToolSpec;
use crate::nearest::suggestion;
use crate::registry::RESERVED;
use crate::{Error, ErrorKind, ExpressionLimits, Registry, Tool};

/// The names of the tools that manage the others, which cannot be replaced or removed.
pub(super) const PROTECTED_NAMES: [&str; 5] = [
    "RegisterRuntimeTool",
    "InspectRuntimeTool",
    "ListRuntimeTools",
    "ReplaceRuntimeTool",
    "UnregisterRuntimeTool",
];

/// One runtime tool.
#[derive(Debug)]
pub(super) struct Member {
    pub spec: ToolSpec,
    pub tool: Tool,
}

#[derive(Debug)]
pub(super) struct State {
    /// The host's tools, and the schemas of the protected ones.
    pub fixed: Registry,
    pub limits: ExpressionLimits,
    pub most_tools: usize,
    /// Counts the changes, so that a snapshot can tell whether it is current.
    pub revision: u64,
    members: BTreeMap<String, Member>,
}

impl Default for State {
    fn default() -> State {
        State {
            fixed: Registry::new(),
            limits: ExpressionLimits::default(),
            most_tools: 256,
            revision: 0,
            members: BTreeMap::new(),
        }
    }
}

impl State {
    pub fn members(&self) -> impl ExactSizeIterator<Item = &Member> {
        self.members.values()
    }

    pub fn get(&self, name: &str) -> Result<&Member, Error> {
        self.members.get(name).ok_or_else(|| {
            let advice = suggestion(name, self.members.keys().map(String::as_str));
            Error::new(
                ErrorKind::NotFound,
                format!("there is no runtime tool named `{name:.200}`{advice}"),
            )
        })
    }

    /// Removes the tool named `old`, adds `new`, or does both.
    pub fn change(&mut self, old: Option<&str>, new: Option<Member>) -> Result<(), Error> {
        let new_name = new.as_ref().map(|new| new.spec.name.as_str());
        if let Some(name) = old
            .into_iter()
            .chain(new_name)
            .find(|name| PROTECTED_NAMES.contains(name) || *name == RESERVED)
        {
            return Err(Error::validation(format!("the name `{name}` is protected")));
        }
        old.map(|old| self.get(old)).transpose()?;
        if let Some(name) = new_name.filter(|name| {
            old != Some(name)
                && (self.members.contains_key(*name) || self.fixed.find(name).is_some())
        }) {
            return Err(Error::validation(format!("another tool is already named `{name}`")));
        } else if old.is_none() && self.members.len() >= self.most_tools {
            let message = format!(
                "the toolkit is full, with {} runtime tools; remove one first",
                self.members.len()
            );
            return Err(Error::new(ErrorKind::LimitExceeded, message));
        }
        old.and_then(|old| self.members.remove(old));
        self.members.extend(new.map(|new| (new.spec.name.clone(), new)));
        self.revision += 1;
        Ok(())
    }
}
