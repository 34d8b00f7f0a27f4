//! Detects arms and entries that differ throughout only in case or in `_`, which suggests that the
//! code converts the name before the match.

use std::collections::HashSet;

use crate::contracts::{Holder, Link, Wiring};
use crate::frontends::Name;
use crate::guess::names::is_respelled_throughout;

pub struct Respelled(HashSet<String>);

impl Respelled {
    pub fn new(wiring: &Wiring) -> Respelled {
        let entries = wiring.actions.checked().filter(|action| action.holder == Holder::List);
        let listed: HashSet<_> = entries.map(|entry| plain(&entry.name)).collect();
        let unlisted = wiring.routes().filter(|(_, _, link)| matches!(link, Link::Undescribed(_)));
        let mut twins: HashSet<_> =
            unlisted.map(|(_, route, _)| plain(&route.label.name)).collect();
        twins.retain(|name| listed.contains(name));
        if !is_respelled_throughout(twins.len(), listed.len()) {
            twins.clear();
        }
        Respelled(twins)
    }

    pub fn has(&self, name: &Name) -> bool {
        self.0.contains(&plain(name))
    }
}

fn plain(name: &Name) -> String {
    name.to_string().replace(['_', '-'], "").to_lowercase()
}
