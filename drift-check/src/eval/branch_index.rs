//! Indexes the branches of a long `match` or block by name, so that a run skips those for other
//! names. Trying every branch for every action would take quadratic time.

use foldhash::HashMap;

use super::Evaluator;
use super::steering::Selector;
use super::value::{ByAddress, Value};
use crate::ir::{Expr, Kind, Match, Pat};

/// Fewer branches than this are quicker to try than to index.
const WORTH_AN_INDEX: usize = 16;

/// The positions of the branches of one match or block.
#[derive(Default)]
pub struct BranchIndex {
    /// For each name or variant, the branches that only it can take.
    selected: HashMap<Selector, Vec<usize>>,
    /// The branches that have to be tried whatever the name.
    general: Vec<usize>,
}

impl BranchIndex {
    fn new(branches: impl Iterator<Item = Option<Vec<Selector>>>) -> BranchIndex {
        let mut by_selector = BranchIndex::default();
        for (index, selectors) in branches.enumerate() {
            match selectors {
                Some(selectors) => selectors.into_iter().for_each(|selector| {
                    by_selector.selected.entry(selector).or_default().push(index)
                }),
                None => by_selector.general.push(index),
            }
        }
        by_selector
    }

    fn positions(&self, selectors: &[Selector]) -> Vec<usize> {
        let selected =
            selectors.iter().filter_map(|selector| self.selected.get(selector)).flatten();
        let mut positions: Vec<_> = selected.chain(&self.general).copied().collect();
        positions.sort_unstable();
        positions.dedup();
        positions
    }
}

impl<'a> Evaluator<'_, 'a> {
    pub(super) fn arms_to_try(&mut self, matched: &'a Match, scrutinee: &Value<'a>) -> Vec<usize> {
        let (key, arms) = (ByAddress(&matched.scrutinee), &matched.arms);
        match (arms.first().filter(|_| arms.len() >= WORTH_AN_INDEX), scrutinee) {
            (Some(first), _) if self.name_branches.contains_key(&ByAddress(&first.body)) => {
                self.for_this_action(key, arms.iter().map(|arm| Some(&arm.body)))
            }
            (Some(_), Value::Text(text, _)) => {
                let by_literals =
                    || BranchIndex::new(arms.iter().map(|arm| literals(&arm.pattern)));
                self.branch_indexes
                    .entry(key)
                    .or_insert_with(by_literals)
                    .positions(&[Selector::Name(text.to_string())])
            }
            _ => (0..arms.len()).collect(),
        }
    }

    pub(super) fn steps_to_run(&mut self, block: &'a Expr, steps: &'a [Expr]) -> Vec<usize> {
        if steps.len() < WORTH_AN_INDEX || !self.arm_functions.contains(&self.function()) {
            return (0..steps.len()).collect();
        }
        // The first few steps and the last always run: an early one may find the name, and the last
        // gives the block's value.
        let body = |(index, step): (usize, &'a Expr)| match &step.kind {
            Kind::If { then, otherwise: None, .. }
                if index >= WORTH_AN_INDEX && index + 1 < steps.len() =>
            {
                Some(&**then)
            }
            _ => None,
        };
        self.for_this_action(ByAddress(block), steps.iter().enumerate().map(body))
    }

    fn for_this_action(
        &mut self,
        key: ByAddress<'a, Expr>,
        bodies: impl ExactSizeIterator<Item = Option<&'a Expr>>,
    ) -> Vec<usize> {
        let Some(course) = &self.run.course else { return (0..bodies.len()).collect() };
        self.run.log.is_run_specific = true;
        let exact_selectors = |body: Option<&'a Expr>| {
            let selectors = &self.name_branches.get(&ByAddress(body?))?.selectors;
            let is_exact =
                |selector: &Selector| matches!(selector, Selector::Name(_) | Selector::Variant(..));
            (!selectors.is_empty() && selectors.iter().all(is_exact)).then(|| selectors.clone())
        };
        self.branch_indexes
            .entry(key)
            .or_insert_with(|| BranchIndex::new(bodies.map(exact_selectors)))
            .positions(&course.selectors)
    }
}

fn literals(pattern: &Pat) -> Option<Vec<Selector>> {
    match pattern {
        Pat::Value(value) => Some(vec![Selector::Name(value.text()?.to_owned())]),
        Pat::Or(cases) => Some(cases.iter().map(literals).collect::<Option<Vec<_>>>()?.concat()),
        _ => None,
    }
}
