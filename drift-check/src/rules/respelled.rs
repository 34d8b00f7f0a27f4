//! Detects arms and entries that differ throughout only in case or in `_`, which suggests that the
//! code converts the name before the match.

use std::collections::HashSet;

use crate::contracts::{Holder, Link, Wiring};
use crate::frontends::Name;
use crate::guess::names::is_respelled_throughout;
use crate::guess::normalised;

pub struct Respelled(HashSet<String>);

impl Respelled {
    pub fn new(wiring: &Wiring) -> Respelled {
        let entries = wiring.actions.checked().filter(|action| action.holder == Holder::List);
        let listed: HashSet<_> = entries.map(|entry| normalised(&entry.name.to_string())).collect();
        let unlisted = wiring.routes().filter(|(_, _, link)| matches!(link, Link::Undescribed(_)));
        let mut twins: HashSet<_> =
            unlisted.map(|(_, route, _)| normalised(&route.label.name.to_string())).collect();
        twins.retain(|name| listed.contains(name));
        if !is_respelled_throughout(twins.len(), listed.len()) {
            twins.clear();
        }
        Respelled(twins)
    }

    pub fn has(&self, name: &Name) -> bool {
        self.0.contains(&normalised(&name.to_string()))
    }
}
