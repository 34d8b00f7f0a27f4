//! What the code dispatches and reads.

use std::collections::HashMap;
use std::fmt;

use serde::Serialize;

use super::Location;
use crate::contracts::Reads;
use crate::contracts::{Link, Wiring};
use crate::frontends::Dispatcher;

#[derive(Clone, Debug, Serialize)]
pub(super) struct DispatcherEntry {
    function: String,
    file: String,
    line: u32,
    pub actions: Vec<ActionEntry>,
    /// Whether it may serve other names too.
    open: bool,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct ActionEntry {
    name: String,
    aliases: Vec<String>,
    params: Vec<ParamEntry>,
    /// Whether it may read other parameters too.
    open: bool,
    file: String,
    line: u32,
}

#[derive(Clone, Debug, Serialize)]
struct ParamEntry {
    name: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    aliases: Vec<String>,
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    json_type: Option<&'static str>,
    required: bool,
    #[serde(flatten)]
    location: Location,
}

impl DispatcherEntry {
    pub fn list(wiring: &Wiring) -> Vec<DispatcherEntry> {
        let all = wiring.dispatchers.iter().zip(&wiring.links).zip(&wiring.reads);
        let mut entries: Vec<_> = all
            .map(|((dispatcher, links), reads)| {
                DispatcherEntry::new(wiring, dispatcher, links, reads)
            })
            .collect();
        entries.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
        entries.dedup_by(|a, b| a.file == b.file && a.line == b.line);
        entries
    }

    fn new(
        wiring: &Wiring,
        dispatcher: &Dispatcher,
        links: &[Link],
        reads: &[Reads],
    ) -> DispatcherEntry {
        let sources = wiring.program.sources;
        let envelope = wiring.envelope(dispatcher);
        let mut actions: Vec<ActionEntry> = Vec::new();
        let (mut by_name, mut by_arm) = (HashMap::new(), HashMap::<_, Vec<(&Link, usize)>>::new());
        for ((route, link), reads) in dispatcher
            .routes
            .iter()
            .zip(links)
            .zip(reads)
            .filter(|((route, _), _)| route.label.name.is_exact())
        {
            let name = route.label.name.to_string();
            // The names of one or-pattern are aliases, unless they are described apart.
            let siblings = by_arm.entry(route.branch.at).or_default();
            let sibling = siblings
                .iter()
                .find(|(other, _)| link.takes().is_empty() || link.takes() == other.takes())
                .map(|&(_, index)| index);
            let index = *by_name.entry(&route.label.name).or_insert_with(|| {
                match sibling {
                    Some(index) => actions[index].aliases.push(name),
                    None => {
                        let (file, line) = (
                            sources.file(route.label.at.file).name.clone(),
                            route.label.at.start.0,
                        );
                        actions.push(ActionEntry {
                            name,
                            aliases: Vec::new(),
                            params: Vec::new(),
                            open: false,
                            file,
                            line,
                        });
                    }
                }
                sibling.unwrap_or(actions.len() - 1)
            });
            siblings.push((link, index));
            let is_described = |key: &str| {
                link.takes()
                    .iter()
                    .any(|&action| wiring.actions.all[action].declared.get(key).is_some())
            };
            let entry = &mut actions[index];
            entry.open |= reads.open.is_some() || reads.open_after.is_some();
            for read in
                reads.params.iter().filter(|read| read.is_certain && read.stands_in_for.is_none())
            {
                let is_its_own = read.is_own && !(read.is_common && envelope.contains(&read.name))
                    || is_described(&read.name);
                if is_its_own && entry.params.iter().all(|param| param.name != read.name) {
                    let aliases = reads
                        .spellings(read)
                        .map(|other| other.name.clone())
                        .filter(|other| *other != read.name)
                        .collect();
                    entry.params.push(ParamEntry {
                        name: read.name.clone(),
                        aliases,
                        json_type: read.types.first().map(|(json, _)| *json),
                        required: read.is_required,
                        location: Location::new(wiring, read.at),
                    });
                }
            }
        }
        let function = wiring.program.function(dispatcher.function).ir;
        let open = dispatcher.fallback.is_some()
            || dispatcher.routes.iter().any(|route| !route.label.name.is_exact());
        DispatcherEntry {
            function: function.name.clone(),
            file: sources.file(function.at.file).name.clone(),
            line: function.at.start.0,
            actions,
            open,
        }
    }
}

impl fmt::Display for DispatcherEntry {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        writeln!(formatter, "{}:{}: `{}` dispatches", self.file, self.line, self.function)?;
        for action in &self.actions {
            let names: Vec<_> = [&action.name]
                .into_iter()
                .chain(&action.aliases)
                .map(|name| name.escape_debug().to_string())
                .collect();
            let params = action.params.iter().map(|param| {
                format!("{}{}", param.name.escape_debug(), if param.required { "" } else { "?" })
            });
            writeln!(
                formatter,
                "    {}({})",
                names.join(" | "),
                params.chain(action.open.then(|| "..".to_owned())).collect::<Vec<_>>().join(", ")
            )?;
        }
        Ok(())
    }
}
