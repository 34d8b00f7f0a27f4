//! The report's list of dispatchers, with the names that each takes and the parameters that each
//! name reads.

use std::collections::{HashMap, HashSet};
use std::fmt;

use serde::Serialize;

use super::Location;
use super::explain::{self, Evidence};
use crate::contracts::{Certainty, Link, Read, Reads, Wiring};
use crate::frontends::Route;

#[derive(Clone, Debug, Serialize)]
pub(super) struct DispatcherEntry {
    function: String,
    file: String,
    line: u32,
    pub actions: Vec<ActionEntry>,
    /// Whether the dispatcher may serve other names too.
    open: bool,
    #[serde(skip_serializing_if = "Evidence::is_hidden")]
    pub reasons: Evidence<String>,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct ActionEntry {
    name: String,
    aliases: Vec<String>,
    params: Vec<ParamEntry>,
    /// Whether the action may read other parameters too.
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
        let indices = 0..wiring.dispatchers.len();
        let mut entries: Vec<_> = indices.map(|it| DispatcherEntry::new(wiring, it)).collect();
        entries.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
        entries.dedup_by(|a, b| a.file == b.file && a.line == b.line);
        entries
    }

    fn new(wiring: &Wiring, index: usize) -> DispatcherEntry {
        let dispatcher = &wiring.dispatchers[index];
        let function = wiring.program.function(dispatcher.function).ir;
        DispatcherEntry {
            function: function.name.clone(),
            file: wiring.program.sources.file(function.at.file).name.clone(),
            line: function.at.start.0,
            actions: ActionEntry::list(wiring, index),
            open: dispatcher.fallback.is_some()
                || dispatcher.routes.iter().any(|route| !route.label.name.is_exact()),
            reasons: explain::reasons(wiring, index),
        }
    }

    /// Why this function is a dispatcher. Empty without `--explain`.
    pub fn explanation(&self) -> String {
        self.reasons
            .text(&format!("{}:{}: why `{}` is a dispatcher", self.file, self.line, self.function))
    }
}

impl ActionEntry {
    fn list(wiring: &Wiring, dispatcher: usize) -> Vec<ActionEntry> {
        let (links, reads) = (&wiring.links[dispatcher], &wiring.reads[dispatcher]);
        let dispatcher = &wiring.dispatchers[dispatcher];
        let envelope = wiring.envelope(dispatcher);
        let mut entries: Vec<ActionEntry> = Vec::new();
        let mut by_name = HashMap::new();
        // The names of one or-pattern are aliases, unless they are described apart. A name with no
        // description goes with the first of its arm.
        let mut by_arm: HashMap<_, usize> = HashMap::new();
        for ((route, link), reads) in dispatcher.routes.iter().zip(links).zip(reads) {
            let (name, arm) = (&route.label.name, route.branch.at);
            if !name.is_exact() {
                continue;
            }
            let index =
                *by_name.entry(name).or_insert_with(|| match by_arm.get(&(arm, link.takes())) {
                    Some(&sibling) => {
                        entries[sibling].aliases.push(name.to_string());
                        sibling
                    }
                    None => {
                        entries.push(ActionEntry::new(wiring, route));
                        entries.len() - 1
                    }
                });
            by_arm.entry((arm, link.takes())).or_insert(index);
            by_arm.entry((arm, &[])).or_insert(index);
            entries[index].add_reads(wiring, link, reads, &envelope);
        }
        entries
    }

    fn new(wiring: &Wiring, route: &Route) -> ActionEntry {
        let Location { file, line, .. } = Location::new(wiring, route.label.at);
        let name = route.label.name.to_string();
        ActionEntry { name, aliases: Vec::new(), params: Vec::new(), open: false, file, line }
    }

    fn add_reads(
        &mut self,
        wiring: &Wiring,
        link: &Link,
        reads: &Reads,
        envelope: &HashSet<String>,
    ) {
        let is_described = |key: &str| {
            link.takes().iter().any(|&it| wiring.actions.all[it].declared.get(key).is_some())
        };
        self.open |= reads.open.is_some()
            || reads.open_after.is_some()
            || reads.params.iter().any(|read| {
                read.is_own
                    && matches!(read.certainty, Certainty::InDoubt(_))
                    && !is_described(&read.name)
            });
        for read in reads.params.iter().filter(|it| it.is_a_parameter()) {
            let is_its_own = read.is_own && !(read.is_common && envelope.contains(&read.name))
                || is_described(&read.name);
            if is_its_own && self.params.iter().all(|param| param.name != read.name) {
                self.params.push(ParamEntry::new(wiring, read));
            }
        }
    }
}

impl ParamEntry {
    fn new(wiring: &Wiring, read: &Read) -> ParamEntry {
        ParamEntry {
            name: read.name.clone(),
            aliases: read.aliases.clone(),
            json_type: read.types.first().map(|(json, _)| json.name()),
            required: read.is_required,
            location: Location::new(wiring, read.at),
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
