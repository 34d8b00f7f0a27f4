//! What the code dispatches, as `--format json` lists it.

use serde::Serialize;

use crate::dispatch::Route;
use crate::wiring::{Link, Wiring};

#[derive(Clone, Debug, Serialize)]
pub(crate) struct DispatcherEntry {
    pub function: String,
    pub file: String,
    pub line: u32,
    pub actions: Vec<ActionEntry>,
    /// Whether it may serve other names too.
    pub open: bool,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct ActionEntry {
    pub name: String,
    pub aliases: Vec<String>,
    pub line: u32,
}

impl DispatcherEntry {
    pub fn list(wiring: &Wiring) -> Vec<DispatcherEntry> {
        let mut entries = Vec::new();
        for (dispatcher, links) in wiring.dispatchers.iter().zip(&wiring.links) {
            let mut actions: Vec<(&Route, &Link, ActionEntry)> = Vec::new();
            for (route, link) in
                dispatcher.routes.iter().zip(links).filter(|(route, _)| route.label.name.is_exact())
            {
                let name = route.label.name.to_string();
                // The names of one or-pattern are aliases, unless they are described apart.
                let is_alias_of = |first: &Route, other: &Link| {
                    first.branch.at == route.branch.at
                        && (link.takes().is_empty() || link.takes() == other.takes())
                };
                if actions
                    .iter()
                    .any(|(_, _, entry)| entry.name == name || entry.aliases.contains(&name))
                {
                    continue;
                }
                match actions.iter_mut().find(|(first, other, _)| is_alias_of(first, other)) {
                    Some((_, _, entry)) => entry.aliases.push(name),
                    None => actions.push((
                        route,
                        link,
                        ActionEntry { name, aliases: Vec::new(), line: route.label.at.start.0 },
                    )),
                }
            }
            let function = wiring.program.function(dispatcher.function).ir;
            entries.push(DispatcherEntry {
                function: function.name.clone(),
                file: wiring.program.sources.file(function.at.file).name.clone(),
                line: function.at.start.0,
                actions: actions.into_iter().map(|(_, _, entry)| entry).collect(),
                open: dispatcher.fallback.is_some()
                    || dispatcher.routes.iter().any(|route| !route.label.name.is_exact()),
            });
        }
        entries.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
        entries.dedup_by(|a, b| a.file == b.file && a.line == b.line);
        entries
    }
}
