//! Summaries of functions. A function is run once for each set of arguments, and later calls replay
//! what it did, so the work grows with the number of functions and not with the number of paths.

use std::cell::OnceCell;
use std::mem;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::Evaluator;
use super::state::Written;
use super::trace::{Call, Event, Fact, Node, Phase};
use super::value::Value;
use crate::resolve::FunctionId;
use crate::source::Span;

/// A call with a heavier argument is not cached, since comparing the argument would cost more than
/// the summary saves.
const HEAVIEST_ARGUMENT: usize = 256;

/// A call, as the key of its summary.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Invocation<'a> {
    pub function: FunctionId,
    pub arguments: Vec<Value<'a>>,
    pub types: Rc<[Written<'a>]>,
    pub detours: usize,
}

pub struct Summary<'a> {
    result: Value<'a>,
    log: EventLog<'a>,
}

/// A summary, which is empty while its function is still running.
type SummaryCell<'a> = Rc<OnceCell<Summary<'a>>>;

pub type Summaries<'a> = HashMap<Invocation<'a>, SummaryCell<'a>>;

/// The events of a run or of one call in it, without repeats.
#[derive(Default)]
pub struct EventLog<'a> {
    pub events: Vec<Event>,
    seen: HashSet<(Node, Phase, Fact, Option<Span>)>,
    /// The functions that this one called recursively while they were still running. Their events
    /// count as its own, once they are known.
    unfinished_callees: Vec<SummaryCell<'a>>,
    /// Whether the events depend on the action or on an assumption, and so hold for this run alone.
    pub is_run_specific: bool,
}

impl<'a> EventLog<'a> {
    /// Adds an event, unless it repeats an earlier one. With `place_matters`, the same fact at
    /// another place is no repeat.
    pub fn add(&mut self, event: Event, place_matters: bool) {
        let place = place_matters.then(|| event.place());
        if self.seen.insert((event.node, event.phase, event.fact.clone(), place)) {
            self.events.push(event);
        }
    }

    /// Removes those of the events from index `first` on that `is_wrong` picks.
    pub fn retract(&mut self, first: usize, is_wrong: impl Fn(&Event) -> bool) {
        for event in self.events.extract_if(first.., |event| is_wrong(event)) {
            self.seen.remove(&(event.node, event.phase, event.fact, None));
        }
    }

    fn depend_on(&mut self, running: &SummaryCell<'a>) {
        if !self.unfinished_callees.iter().any(|known| Rc::ptr_eq(known, running)) {
            self.unfinished_callees.push(Rc::clone(running));
        }
    }
}

impl<'a> Evaluator<'_, 'a> {
    /// Makes the call, or replays an equal one.
    pub(super) fn invoke(&mut self, invocation: Invocation<'a>, at: Span) -> Value<'a> {
        let (callee, phase) = (invocation.function, self.run.phase);
        let can_be_kept = invocation
            .arguments
            .iter()
            .map(Value::contents)
            .all(|contents| !contents.is_local() && contents.weight <= HEAVIEST_ARGUMENT);
        if let Some(known) = can_be_kept.then(|| self.summary_of(&invocation)).flatten() {
            self.replay(&known, callee, at, Some(phase));
            return known.get().map_or(Value::Unknown, |summary| summary.result.clone());
        }
        let cell = SummaryCell::default();
        if can_be_kept {
            self.run.summaries.insert(invocation.clone(), Rc::clone(&cell));
        }
        let start = self.run.steps;
        let mut summary = self.summarise(&invocation);
        let outcome = (&summary.result, &summary.log.events[..]);
        self.note_cost(&invocation, outcome, self.run.steps.saturating_sub(start));
        summary.log.unfinished_callees.retain(|running| !Rc::ptr_eq(running, &cell));
        let (result, is_run_specific) = (summary.result.clone(), summary.log.is_run_specific);
        _ = cell.set(summary);
        self.replay(&cell, callee, at, None);

        // The entry is gone if the phase or the assumptions changed during the call, and the
        // summary is then not safe to reuse.
        if can_be_kept
            && self.run.summaries.remove(&invocation).is_some()
            && !result.contents().is_local()
            && !self.is_out_of_budget()
        {
            let table = if is_run_specific {
                &mut self.run.summaries
            } else {
                self.summaries.entry(self.run.purpose.of_summaries()).or_default()
            };
            table.insert(invocation, cell);
        }
        result
    }

    fn summary_of(&self, invocation: &Invocation<'a>) -> Option<SummaryCell<'a>> {
        let holds_here = |cell: &&SummaryCell<'a>| {
            let mut events = cell.get().into_iter().flat_map(|summary| &summary.log.events);
            !events.any(|event| self.run.assumed.concern(event.node))
        };
        // The run of a dispatcher's caller has to stop at the dispatch, so it cannot reuse
        // summaries from other runs, which may have gone through it.
        let lasting = || {
            self.summaries
                .get(&self.run.purpose.of_summaries())?
                .get(invocation)
                .filter(|_| self.run.dispatchers.is_empty())
                .filter(holds_here)
        };
        self.run.summaries.get(invocation).or_else(lasting).cloned()
    }

    fn summarise(&mut self, invocation: &Invocation<'a>) -> Summary<'a> {
        let outer = (mem::take(&mut self.run.log), self.run.name_condition.take());
        let result = self.run_function(invocation);
        self.run.name_condition = outer.1;
        let mut log = mem::replace(&mut self.run.log, outer.0);
        log.seen = HashSet::default();
        Summary { result, log }
    }

    /// Logs the events of a call as the caller's own. `phase` overrides theirs, for a summary that
    /// may have been made in another phase.
    fn replay(
        &mut self,
        first: &SummaryCell<'a>,
        callee: FunctionId,
        at: Span,
        phase: Option<Phase>,
    ) {
        let (mut waiting, mut seen) = (vec![Rc::clone(first)], HashSet::default());
        while let Some(cell) = waiting.pop() {
            let Some(Summary { log, .. }) = cell.get() else {
                self.run.log.depend_on(&cell);
                continue;
            };
            self.run.steps += log.events.len() + log.unfinished_callees.len();
            self.run.log.is_run_specific |= log.is_run_specific;
            // Events that came the same way share one record of the call.
            let address = |event: &Event| event.via.as_ref().map(Rc::as_ptr);
            for events in log.events.chunk_by(|a, b| address(a) == address(b)) {
                let via = Rc::new(Call { at, callee, next: events[0].via.clone() });
                for event in events {
                    let (via, phase) = (Some(Rc::clone(&via)), phase.unwrap_or(event.phase));
                    self.record(Event { via, phase, fact: event.fact.clone(), ..*event });
                }
            }
            waiting.extend(
                log.unfinished_callees
                    .iter()
                    .filter(|other| seen.insert(Rc::as_ptr(other)))
                    .cloned(),
            );
        }
    }

    /// Drops this run's summaries, because the same call may behave differently from here on.
    pub(super) fn forget_summaries_of_run(&mut self) {
        self.run.log.is_run_specific = true;
        self.run.summaries.clear();
    }
}
