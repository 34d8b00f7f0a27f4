//! The frontend for a function that serves one name, and turns every other away:
//! `if name != "brew" { return Err(..) }`.
//!
//! Hooks and filters begin the same way, so these count only where nothing else dispatches.

use std::collections::HashSet;

use super::conditions::Reader;
use super::{Branch, Dispatcher, Finder, Route};
use crate::guess;
use crate::ir::{BinaryOp, Expr, Kind};
use crate::models::diverges;
use crate::resolve::FunctionId;

impl<'a> Finder<'_, 'a> {
    pub(super) fn guarded_functions(&self) -> Vec<Dispatcher<'a>> {
        self.checked_functions().filter_map(|function| self.guarded(function)).collect()
    }

    fn guarded(&self, function: FunctionId) -> Option<Dispatcher<'a>> {
        let Kind::Block(steps) = &self.program.function(function).ir.body.kind else { return None };
        (0..steps.len()).find_map(|index| self.behind_guard(function, &steps[index..]))
    }

    /// The dispatcher for a guard in the first of `steps`. The guard stands for the arm, whose code
    /// is the steps after it.
    fn behind_guard(&self, function: FunctionId, steps: &'a [Expr]) -> Option<Dispatcher<'a>> {
        let (guard, rest) = steps.split_first()?;
        let Kind::If { condition, then, otherwise: None } = &guard.kind else { return None };
        let Kind::Binary(BinaryOp::NotEqual, left, right) = &condition.kind else { return None };
        let test = Reader { program: self.program, function }.equality(left, right)?;
        let label = test.labels.into_iter().find(|own| self.hints.names.contains(&own.name))?;
        let cfg = self.program.function(function).cfg.clone();
        let refusal = Branch::new(function, then, cfg.clone());
        let reads_its_keys = |keys: &HashSet<String>| {
            guess::is_half_or_more(self.keys_spelled_by(function, keys), keys.len())
        };
        let fits = self.hints.params.get(&label.name).is_none_or(reads_its_keys);
        if !fits || rest.is_empty() || !diverges(then) || !self.refuses(&refusal) {
            return None;
        }
        let reason = format!("It refuses every name but `{}`, which is described.", label.name);
        let labels = vec![label.clone()];
        let branch = Branch { at: label.at, labels, ..Branch::new(function, guard, cfg) };
        let calls = rest.iter().flat_map(|step| self.callees_in(step, function)).collect();
        let dispatcher = Dispatcher::registry(vec![Route::new(label, branch, calls)], reason)?;
        Some(Dispatcher { key: test.key.0, ..dispatcher })
    }
}
