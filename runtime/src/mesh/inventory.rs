//! Merges the manifests of many sources into one catalog.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};
use std::fmt::Display;
use std::panic::resume_unwind;
use std::thread;

use super::address::routing_params;
use super::fan_out::Report;
use super::wire::malformed;
use super::{Destination, SourceError};
use crate::registry::RESERVED;
use crate::{Catalog, Error, Manifest, Service};

/// The tools of a fleet, one for each name.
#[derive(Clone, Debug)]
pub struct Inventory {
    catalog: Catalog,
    /// For each distinct manifest, the sources that sent it.
    groups: Vec<Vec<Destination>>,
    /// For each tool, the groups whose definition of it is the one in the catalog.
    holders: HashMap<String, Vec<usize>>,
    services: BTreeMap<String, Vec<Service>>,
    errors: Vec<SourceError>,
    conflicts: Vec<SourceError>,
}

impl Inventory {
    pub(super) fn of(report: Report) -> Inventory {
        let mut inventory = Inventory {
            catalog: Catalog::sorted(Vec::new()),
            groups: Vec::new(),
            holders: HashMap::new(),
            services: report.services.unwrap_or_default(),
            errors: report.errors,
            conflicts: Vec::new(),
        };
        // Most of a fleet runs the same few programs, so each distinct manifest is parsed only
        // once.
        let (mut positions, mut texts) = (HashMap::new(), Vec::new());
        for (source, manifest) in &report.capabilities_by_source {
            let Ok(destination) = source.parse() else {
                inventory.errors.push(SourceError::new(source, "this is no destination"));
                continue;
            };
            let position = *positions.entry(manifest.get()).or_insert_with(|| {
                texts.push(manifest.get());
                inventory.groups.push(Vec::new());
                texts.len() - 1
            });
            inventory.groups[position].push(destination);
        }
        inventory.catalog = inventory.merge(&texts);
        inventory
    }

    /// Builds the catalog from each group's manifest. Where groups disagree about a tool, the
    /// largest wins, and the others are recorded as conflicts.
    fn merge(&mut self, texts: &[&str]) -> Catalog {
        let mut order: Vec<_> = read_all(texts).into_iter().enumerate().collect();
        order.sort_by_key(|(group, _)| std::cmp::Reverse(self.groups[*group].len()));
        let (mut manifests, mut manifest_indices, mut places) =
            (Vec::<Manifest>::new(), HashMap::new(), HashMap::new());
        for (group, manifest) in order {
            let blame = |why: &dyn Display| {
                self.groups[group]
                    .iter()
                    .map(|source| SourceError::new(source, why))
                    .collect::<Vec<_>>()
            };
            let manifest = match manifest {
                Ok(manifest) => manifest,
                Err(error) => {
                    self.errors.extend(blame(&error));
                    continue;
                }
            };
            let manifest_index = *manifest_indices
                .entry((
                    manifest.namespace.clone(),
                    manifest.bundle.clone(),
                    manifest.version.clone(),
                ))
                .or_insert_with(|| {
                    manifests.push(manifest.without_actions());
                    manifests.len() - 1
                });
            for action in manifest.actions {
                match self.holders.entry(action.name().to_owned()) {
                    Entry::Vacant(slot) => {
                        places.insert(
                            slot.key().clone(),
                            (manifest_index, manifests[manifest_index].actions.len()),
                        );
                        slot.insert(vec![group]);
                        manifests[manifest_index].actions.push(action);
                    }
                    Entry::Occupied(mut holders) => match places[holders.key()] {
                        (manifest_index, index)
                            if manifests[manifest_index].actions[index] == action =>
                        {
                            holders.get_mut().push(group)
                        }
                        _ => {
                            let other = &self.groups[holders.get()[0]][0];
                            self.conflicts.extend(blame(&format_args!(
                                "its `{}` differs from that of {other}, which the catalog has",
                                action.name()
                            )));
                        }
                    },
                }
            }
        }
        manifests.retain(|manifest| !manifest.actions.is_empty());
        Catalog::sorted(manifests)
    }

    /// The tools.
    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    /// The tiers and plugins that have this tool, with the same definition as the catalog.
    pub fn sources(&self, tool: &str) -> impl Iterator<Item = &Destination> {
        self.holders.get(tool).into_iter().flatten().flat_map(|&group| &self.groups[group])
    }

    /// The modules and traits that hold the handlers of each source, if they were asked for.
    pub fn services(&self) -> &BTreeMap<String, Vec<Service>> {
        &self.services
    }

    /// The sources whose tools are missing from the catalog, and why.
    pub fn errors(&self) -> &[SourceError] {
        &self.errors
    }

    /// The sources that have a tool with the same name as one in the catalog, but another
    /// definition.
    pub fn conflicts(&self) -> &[SourceError] {
        &self.conflicts
    }

    /// Whether there are no [errors](Inventory::errors).
    pub fn is_complete(&self) -> bool {
        self.errors.is_empty()
    }
}

/// Parses the manifests on several threads.
fn read_all(texts: &[&str]) -> Vec<Result<Manifest, Error>> {
    let share =
        texts.len().div_ceil(thread::available_parallelism().map_or(1, usize::from)).max(16);
    thread::scope(|scope| {
        let start =
            |texts| scope.spawn(move || <[_]>::iter(texts).copied().map(read).collect::<Vec<_>>());
        let readers: Vec<_> = texts.chunks(share).map(start).collect();
        readers
            .into_iter()
            .flat_map(|reader| reader.join().unwrap_or_else(|panic| resume_unwind(panic)))
            .collect()
    })
}

/// Parses a manifest, and checks that each of its tools can be routed to.
fn read(text: &str) -> Result<Manifest, Error> {
    let manifest: Manifest = serde_json::from_str(text).map_err(malformed)?;
    for action in &manifest.actions {
        let (name, binding) = (action.name(), action.binding());
        let target =
            binding.target().ok_or_else(|| malformed(format_args!("`{name}` has no `target`")))?;
        if name == RESERVED {
            return Err(malformed(format_args!("the name `{name}` is reserved")));
        } else if let Some(param) = routing_params(target)
            .iter()
            .find(|param| !binding.routing_params().iter().any(|own| own == *param))
        {
            return Err(malformed(format_args!(
                "`{name}` lacks `{param}` among its `routing_params`"
            )));
        }
    }
    Ok(Catalog::new(vec![manifest]).map_err(malformed)?.manifests.remove(0))
}
