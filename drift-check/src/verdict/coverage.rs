//! How far a check reaches: what was compared to a definite answer, and what was not.

use std::collections::HashMap;
use std::hash::Hash;

use serde::Serialize;

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Coverage {
    pub names: Tally,
    pub params: Tally,
    pub results: Tally,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Tally {
    pub proven: usize,
    pub unproven: usize,
}

/// Whether each thing is proven. One comparison without an answer leaves it unproven.
pub(super) struct Proofs<K>(HashMap<K, bool>);

impl<K> Default for Proofs<K> {
    fn default() -> Proofs<K> {
        Proofs(HashMap::new())
    }
}

impl<K: Eq + Hash> Proofs<K> {
    pub fn record(&mut self, thing: K, is_proven: bool) {
        *self.0.entry(thing).or_insert(true) &= is_proven;
    }

    pub fn tally(&self) -> Tally {
        let proven = self.0.values().filter(|&&is_proven| is_proven).count();
        Tally { proven, unproven: self.0.len() - proven }
    }
}
