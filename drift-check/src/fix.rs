//! `fix`: carries out the changes that are the one safe answer to a finding.

use std::collections::HashSet;

use crate::Report;
use crate::edits::Rewrites;
use crate::report::Finding;
use crate::source::Sources;
use crate::spelling::Editor;

pub struct Repairs {
    pub rewrites: Rewrites,
    pub mended: Vec<Finding>,
    /// The findings that a person has to decide on.
    pub left: Vec<Finding>,
}

pub fn plan(report: &Report, sources: &Sources) -> Repairs {
    let (mended, left): (Vec<_>, Vec<_>) =
        report.findings().iter().cloned().partition(|it| !it.safe_changes().is_empty());
    // Two dispatchers may read one key of an action in different ways, but the action must get only
    // one `param` for it.
    let mut seen = HashSet::new();
    let distinct = mended.iter().filter(|it| it.parameter().is_none_or(|it| seen.insert(it)));
    let edits = Editor::new(sources).edits(distinct.flat_map(Finding::safe_changes));
    let edits = edits.expect("each change could be made alone, and none undoes another");
    Repairs { rewrites: Rewrites::new(edits), mended, left }
}
