//! A registry's search methods, and the index that it keeps for them.

use std::sync::Arc;

use super::{Bm25, Document, Index, Ranker};
use crate::registry::GLOBAL;
use crate::{Registry, Tool};

/// The ranker that a registry was given.
pub(super) struct Chosen(Box<dyn Ranker>);

impl Chosen {
    pub fn new(ranker: impl Ranker) -> Arc<Chosen> {
        Arc::new(Chosen(Box::new(ranker)))
    }
}

pub(super) struct Indexed {
    /// The position in the registry of each document.
    positions: Vec<usize>,
    index: Box<dyn Index>,
}

impl Registry {
    /// Replaces the default ranker, here and in the registries that are made from this one.
    pub fn set_ranker(&mut self, ranker: impl Ranker) {
        self.attach(Chosen::new(ranker));
    }

    /// The `k` tools of any scope that fit the text best, best first and then by name.
    ///
    /// It finds capabilities and tools with a handler, but no bare schema.
    pub fn retrieve_by_description(&self, text: &str, k: usize) -> Vec<Tool> {
        self.search(text, k, None, |_| true)
    }

    /// The same, among the tools of these scopes and the global one.
    pub fn retrieve_by_description_in(&self, scopes: &[&str], text: &str, k: usize) -> Vec<Tool> {
        self.search(text, k, Some(scopes), |_| true)
    }

    pub(super) fn search(
        &self,
        text: &str,
        k: usize,
        scopes: Option<&[&str]>,
        is_allowed: impl Fn(&Tool) -> bool,
    ) -> Vec<Tool> {
        let indexed = self.indexed();
        let is_wanted = |scope: &String| {
            scope == GLOBAL || scopes.is_some_and(|scopes| scopes.contains(&scope.as_str()))
        };
        let by_rank = |a: &(f32, &Tool), b: &(f32, &Tool)| {
            b.0.total_cmp(&a.0).then_with(|| a.1.name().cmp(b.1.name()))
        };
        let (mut best, mut floor) = (Vec::new(), f32::MIN_POSITIVE);
        for (score, &position) in indexed.index.scores(text).into_iter().zip(&indexed.positions) {
            if score >= floor {
                let (tool, own_scopes) = self.entry(position);
                if (scopes.is_none() || own_scopes.iter().any(is_wanted)) && is_allowed(tool) {
                    best.push((score, tool));
                }
                // Raising the floor to the `k`th score so far lets most later tools be skipped.
                if best.len() > k.saturating_mul(2) {
                    floor = best.select_nth_unstable_by(k, by_rank).1.0;
                    best.truncate(k);
                }
            }
        }
        best.sort_by(by_rank);
        best.into_iter().take(k).map(|(_, tool)| tool.clone()).collect()
    }

    /// The index of these tools, which the first caller builds.
    pub(super) fn indexed(&self) -> Arc<Indexed> {
        self.derived(Registry::index)
    }

    fn index(&self) -> Indexed {
        let searchable = self
            .tools()
            .enumerate()
            .filter(|(_, tool)| tool.has_handler() || tool.capability().is_some());
        let (positions, documents): (_, Vec<_>) =
            searchable.map(|(position, tool)| (position, Document(tool))).unzip();
        let ranker = self.attached().map_or(&Bm25 as &dyn Ranker, |Chosen(ranker)| &**ranker);
        Indexed { positions, index: ranker.index(&documents) }
    }
}
