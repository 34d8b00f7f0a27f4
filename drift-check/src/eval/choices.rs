//! Code that takes a few texts for a parameter, and refuses any other.

use super::{Fact, Node, Run};
use crate::frontends::{fails, is_stub};
use crate::ir::{BinaryOp, Expr, Kind};

/// How a reply in plain text says that the call failed.
const COMPLAINTS: &[&str] = &["error", "invalid", "unknown", "unsupported"];

impl<'a> Run<'_, 'a> {
    /// Whether the branch for all other texts is a failure. The part was first tested at `first_event`.
    pub(super) fn refuses(&self, body: &Expr, node: Node, first_event: usize) -> bool {
        // After an earlier test, `unreachable!` may well be true.
        let is_first_test = || self.comparisons(0..first_event).all(|other| other != node);
        fails(body)
            || complains(body)
            || matches!(body.tail().call(), Some(("todo" | "unimplemented", _)))
            || is_stub(body) && is_first_test()
    }

    /// The part that a condition, which has just been run, does nothing but compare by `op`:
    /// `mode == "a" || mode == "b"`, or `mode != "a" && mode != "b"`.
    pub(super) fn chosen_by(
        &self,
        condition: &Expr,
        op: BinaryOp,
        first_event: usize,
    ) -> Option<Node> {
        let nodes: Vec<_> = self.comparisons(first_event..self.trace.events.len()).collect();
        let &first = nodes.first()?;
        (count_tests(condition, op)? == nodes.len() && nodes.iter().all(|&node| node == first))
            .then_some(first)
    }

    fn comparisons(&self, events: std::ops::Range<usize>) -> impl Iterator<Item = Node> {
        let events = self.trace.events[events].iter();
        events.filter(|event| matches!(event.fact, Fact::Compared { .. })).map(|event| event.node)
    }
}

fn count_tests(condition: &Expr, op: BinaryOp) -> Option<usize> {
    let joint = if op == BinaryOp::Equal { BinaryOp::Or } else { BinaryOp::And };
    match &condition.kind {
        Kind::Binary(own, ..) if *own == op => Some(1),
        Kind::Binary(own, left, right) if *own == joint => {
            Some(count_tests(left, op)? + count_tests(right, op)?)
        }
        _ => None,
    }
}

/// `format!("Unknown mode: {mode}")`
fn complains(body: &Expr) -> bool {
    let tail = body.tail();
    match (&tail.kind, tail.call()) {
        (Kind::Return(Some(inner)), _) => complains(inner),
        (_, Some(("Ok" | "format" | "from" | "into" | "to_owned" | "to_string", [inner, ..]))) => {
            complains(inner)
        }
        // A lone `"unknown"` is a value like any other.
        _ => tail.text().and_then(|text| text.split_once(' ')).is_some_and(|(word, _)| {
            COMPLAINTS.contains(&word.trim_end_matches(':').to_lowercase().as_str())
        }),
    }
}
