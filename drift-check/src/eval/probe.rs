//! Probes: runs in which one parameter has a given value, or is left out. If every path of such a run
//! fails, that proves that the code refuses the call.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use serde_json::Number;

use super::state::Assumptions;
use super::steering::Course;
use super::trace::{Event, Fact, Node, Trace};
use super::value::{Source, Value};
use super::{Evaluator, Purpose};

/// What a probe pretends that the caller sent.
#[derive(Clone, Copy)]
pub enum Sent<'t> {
    Nothing,
    Text(&'t str),
    Number(&'t Number),
}

/// Probes one action. All its probes share one budget, so that their cost stays in proportion to
/// the size of its code however many parameters it has.
pub struct Prober<'t, 'a> {
    course: &'t Rc<Course<'a>>,
    trace: &'t Trace,
    events: HashMap<Node, Vec<&'t Event>>,
    steps: usize,
}

impl<'t, 'a> Prober<'t, 'a> {
    pub fn new(course: &'t Rc<Course<'a>>, trace: &'t Trace) -> Prober<'t, 'a> {
        let mut events: HashMap<_, Vec<_>> = HashMap::default();
        trace.events.iter().for_each(|event| events.entry(event.node).or_default().push(event));
        Prober { course, trace, events, steps: 0 }
    }

    pub fn events_of(&self, node: Node) -> impl Iterator<Item = &'t Event> + Clone {
        self.events.get(&node).into_iter().flatten().copied()
    }

    /// Whether the call always fails if the part `node` of `arguments` is sent as `sent`. `None` if
    /// the budget has run out.
    pub fn is_refused(
        &mut self,
        evaluator: &mut Evaluator<'_, 'a>,
        arguments: Node,
        node: Node,
        sent: Sent,
    ) -> Option<bool> {
        // A call that fails whatever is sent says nothing about any one parameter.
        if self.trace.always_fails {
            return Some(false);
        } else if self.steps > Purpose::Probe.most_steps() {
            return None;
        }
        let value = match sent {
            Sent::Nothing => Value::Absent,
            Sent::Number(number) => Value::Number(number.clone()),
            Sent::Text(text) => Value::Text(text.into(), Source::Probe),
        };
        let mut assumed =
            self.trace.name.map(|name| Assumptions::of_name(name, self.course)).unwrap_or_default();
        assumed.values.insert(node, value);
        assumed.probed = Some(node);
        assumed.present =
            evaluator.tree.lineage(node).skip(1).take_while(|&outer| outer != arguments).collect();
        assumed.refused = self.refused_by_serde(node, sent);
        assumed.parsed_as = self
            .events_of(node)
            .find_map(|event| if let Fact::ParsedAs(ty) = event.fact { Some(ty) } else { None });
        let probe = evaluator.run_course(self.course, Purpose::Probe, assumed);
        self.steps += evaluator.run.steps;
        (!evaluator.is_out_of_budget()).then_some(probe.always_fails)
    }

    /// The parts that serde fails to deserialize when `node` is sent as `sent`. A part that is
    /// deserialized to several types is left out, since the code may try a second when the first
    /// fails.
    fn refused_by_serde(&self, node: Node, sent: Sent) -> HashSet<Node> {
        let is_listed = |text: &str| {
            self.events_of(node)
                .any(|event| matches!(&event.fact, Fact::Compared(own) if **own == *text))
        };
        let refused = self.events_of(node).filter_map(|event| match (&event.fact, sent) {
            (Fact::DemandedBy(whole), Sent::Nothing) => Some(*whole),
            (Fact::ListedBy(whole), Sent::Text(text)) if !is_listed(text) => Some(*whole),
            (Fact::CappedBy(whole, most), Sent::Number(number))
                if number.as_f64() > most.as_f64() =>
            {
                Some(*whole)
            }
            _ => None,
        });
        let types = |whole: Node| {
            self.events_of(whole)
                .map(|event| &event.fact)
                .filter(|fact| matches!(fact, Fact::Decoded(Some(_))))
                .collect::<HashSet<_>>()
                .len()
        };
        refused.filter(|&whole| types(whole) <= 1).collect()
    }
}

impl<'a> Assumptions<'a> {
    /// The assumption that this part holds the action's name.
    pub fn of_name(node: Node, course: &Course<'a>) -> Assumptions<'a> {
        let name = course.name.clone().map(|name| (node, Value::Text(name, Source::Name)));
        Assumptions { values: name.into_iter().collect(), ..Assumptions::default() }
    }
}
