//! Reachability in a directed graph.

use std::collections::HashSet;
use std::hash::Hash;

/// The transitive closure: the nodes in `reached`, and all that `next` leads to from them, in
/// breadth-first order.
pub fn transitive_closure<T: Copy + Eq + Hash, I: Iterator<Item = T>>(
    mut reached: Vec<T>,
    next: impl Fn(T) -> I,
) -> Vec<T> {
    let mut seen: HashSet<_> = reached.iter().copied().collect();
    let mut index = 0;
    while let Some(&current) = reached.get(index) {
        reached.extend(next(current).filter(|&other| seen.insert(other)));
        index += 1;
    }
    reached
}
