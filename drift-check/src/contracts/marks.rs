//! Reads what a dispatcher's `#[dispatch]` attributes leave out of the comparison.

use std::collections::HashSet;

use super::{Link, Wiring};
use crate::frontends::{Dispatcher, Label, Name};
use crate::ir::Mark;
use crate::resolve::{FunctionId, Program};

/// The entries of `ignore`.
pub(super) struct Ignored(HashSet<Name>);

impl Ignored {
    pub fn of<'a>(program: &Program<'a>, dispatcher: &Dispatcher) -> Ignored {
        let mut names = HashSet::new();
        for (id, mark) in marks(program, dispatcher) {
            names.extend(mark.ignore.iter().filter_map(|entry| Name::of(program, entry, id)));
        }
        Ignored(names)
    }

    /// The entries of `ignore` that match the label.
    pub fn listing(&self, program: &Program, label: &Label) -> Vec<&Name> {
        let those = |fits: &dyn Fn(&str) -> bool| {
            self.0.iter().filter(|entry| entry.text().is_some_and(fits)).collect()
        };
        match &label.name {
            Name::Prefix(prefix) => those(&|entry| entry.trim_end_matches('*') == prefix),
            // An arm with no readable name is matched by any piece of its pattern's text.
            Name::Unreadable => {
                let file = program.sources.file(label.at.file);
                those(&|entry| file.text[file.range(label.at)].contains(entry))
            }
            name => Vec::from_iter(self.0.get(name)),
        }
    }
}

/// The entries of `ignore` that hide an arm, each with the marked functions of its dispatcher.
pub fn used_ignores(wiring: &Wiring) -> HashSet<(FunctionId, Name)> {
    let (program, mut used) = (wiring.program, HashSet::new());
    for (dispatcher, links) in wiring.dispatchers.iter().zip(&wiring.links) {
        let (ignored, marks) = (Ignored::of(program, dispatcher), wiring.marks(dispatcher));
        let routes = dispatcher.routes.iter().zip(links);
        for (route, _) in routes.filter(|(_, link)| matches!(link, Link::Ignored)) {
            for entry in ignored.listing(program, &route.label) {
                used.extend(marks.iter().map(|&(function, _)| (function, entry.clone())));
            }
        }
    }
    used
}

/// The entries of `envelope`: keys that are no parameters.
pub(super) fn envelope(program: &Program, dispatcher: &Dispatcher) -> HashSet<String> {
    let mut keys = HashSet::new();
    for (id, mark) in marks(program, dispatcher) {
        keys.extend(mark.envelope.iter().filter_map(|key| program.text(key, id)));
    }
    keys
}

pub(super) fn marks<'a>(
    program: &Program<'a>,
    dispatcher: &Dispatcher,
) -> impl Iterator<Item = (FunctionId, &'a Mark)> {
    dispatcher.functions().filter_map(|id| Some((id, program.function(id).ir.mark.as_ref()?)))
}
