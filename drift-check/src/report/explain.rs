//! What `--explain` adds: why each dispatcher was chosen, and the steps behind each finding.

use std::collections::{BTreeMap, HashSet};
use std::fmt;

use serde::Serialize;

use super::human::printable;
use super::{Location, count};
use crate::contracts::{Origin, Wiring};

/// Evidence that is left out of every format until it is asked for.
#[derive(Clone, Debug, Serialize)]
#[serde(transparent)]
pub(super) struct Evidence<T> {
    items: Vec<T>,
    #[serde(skip)]
    is_shown: bool,
}

impl<T> Evidence<T> {
    pub fn show(&mut self) {
        self.is_shown = true;
    }

    pub fn is_hidden(&self) -> bool {
        !self.is_shown
    }
}

impl<T> FromIterator<T> for Evidence<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Evidence<T> {
        Evidence { items: items.into_iter().collect(), is_shown: false }
    }
}

impl<T: fmt::Display> Evidence<T> {
    /// The heading and one line for each item, or nothing if it is hidden.
    pub fn text(&self, heading: &str) -> String {
        if self.is_hidden() || self.items.is_empty() {
            return String::new();
        }
        let lines = self.items.iter().map(|item| format!("    {}\n", printable(&item.to_string())));
        format!("{heading}:\n{}\n", lines.collect::<String>())
    }
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct Step {
    #[serde(flatten)]
    pub location: Location,
    pub message: String,
}

impl fmt::Display for Step {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}:{}: {}", self.location.file, self.location.line, self.message)
    }
}

/// Why a dispatcher was chosen, and what pairs it with its descriptions.
pub(super) fn reasons(wiring: &Wiring, index: usize) -> Evidence<String> {
    let dispatcher = &wiring.dispatchers[index];
    let guess = dispatcher.guess.iter().map(|guess| format!("it is only a guess, because {guess}"));
    let choices = wiring.evidence[index]
        .iter()
        .map(|why| format!("of several descriptions of one name, it has the one that {why}"));
    let own = dispatcher.reasons.iter().cloned();
    own.chain(guess).chain(pairings(wiring, index)).chain(choices).collect()
}

/// One sentence for each file that describes some of the dispatcher's names.
fn pairings(wiring: &Wiring, index: usize) -> Vec<String> {
    let mut files: BTreeMap<String, (u32, HashSet<_>)> = BTreeMap::new();
    for &action in wiring.links[index].iter().flat_map(|link| link.takes()) {
        let action = &wiring.actions.all[action];
        let file = wiring.program.sources.file(action.at.file).name.clone();
        let (first_line, names) = files.entry(file).or_insert((u32::MAX, HashSet::new()));
        *first_line = action.at.start.0.min(*first_line);
        names.insert(&action.name);
    }
    if files.is_empty() {
        return vec!["no description has any of its names".to_owned()];
    }
    let what = if wiring.actions.origin == Origin::Annotations { "annotations" } else { "list" };
    let sentence = |(file, (line, names)): (String, (u32, HashSet<_>))| {
        format!("it shares {} with the {what} at {file}:{line}", count(names.len(), "name"))
    };
    files.into_iter().map(sentence).collect()
}
