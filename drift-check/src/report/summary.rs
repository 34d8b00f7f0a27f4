//! The last lines of a report: what was looked at, how much of it is proven, and the result.

use std::borrow::Borrow;

use serde::Serialize;

use super::baseline::Comparison;
use super::inventory::DispatcherEntry;
use super::{Finding, Report, count};
use crate::contracts::Wiring;
use crate::verdict::{Coverage, Tally};

#[derive(Clone, Debug, Serialize)]
pub(super) struct Totals {
    files: usize,
    dispatchers: usize,
    arms: usize,
    pub actions: usize,
    params: usize,
}

impl Totals {
    pub fn new(wiring: &Wiring, files: usize, dispatchers: &[DispatcherEntry]) -> Totals {
        Totals {
            files,
            dispatchers: dispatchers.len(),
            arms: dispatchers.iter().map(|dispatcher| dispatcher.actions.len()).sum(),
            actions: wiring.actions.checked().count(),
            params: wiring.actions.checked().map(|action| action.declared.params.len()).sum(),
        }
    }
}

impl Report {
    /// The report's last lines. The counts are of the findings `shown` above them.
    pub(super) fn summary(&self, shown: &[impl Borrow<Finding>]) -> String {
        let Totals { files, dispatchers, arms, actions, params } = self.checked;
        let (arms, dispatchers) = (count(arms, "arm"), count(dispatchers, "dispatcher"));
        let code = format!("{arms} of {dispatchers}, in {}", count(files, "file"));
        if actions == 0 {
            return format!(
                "compared nothing: found {code}, and no catalog; `--catalog` names one"
            );
        }
        let described = format!("{} and {}", count(actions, "action"), count(params, "parameter"));
        let errors = shown.iter().filter(|&finding| finding.borrow().is_error).count();
        let warnings = shown.len() - errors;
        let has_known = self.baseline.as_ref().is_some_and(|baseline| baseline.known > 0);
        let no_drift = if has_known { "no new drift" } else { "no drift" };
        let result = match (errors, warnings) {
            (0, _) if self.coverage.names.proven == 0 => {
                return format!(
                    "compared nothing: found {described}, and {code}, but proved no name"
                );
            }
            (0, 0) => no_drift.to_owned(),
            (0, _) => format!("{no_drift}, {}", count(warnings, "warning")),
            _ => format!("{}, {}", count(errors, "error"), count(warnings, "warning")),
        };
        let mut unshown = self.baseline.as_ref().map(Comparison::text).unwrap_or_default();
        if self.excluded > 0 {
            unshown += &format!("`exclude` leaves out {}\n", count(self.excluded, "finding"));
        }
        format!("{unshown}{}\nchecked {described} against {code}: {result}", reach(self.coverage))
    }
}

fn reach(Coverage { names, params, results }: Coverage) -> String {
    let part = |what: &str, tally: Tally| {
        format!("{what}: {} proven, {} not", tally.proven, tally.unproven)
    };
    [part("names", names), part("parameters", params), part("results", results)].join("; ")
}
