//! Skips costly calls that cannot matter, judging by what their functions did in earlier runs.
//!
//! Skipping a call is always sound: its result is unknown, so nothing is proven from it.

use foldhash::{HashMap, HashSet};

use super::summaries::Invocation;
use super::trace::{Event, Fact, Node, Phase};
use super::value::Value;
use super::{Evaluator, Purpose};
use crate::resolve::FunctionId;
use crate::shape::JsonType;

/// A probe enters a function that took more steps than this only if the function touched the probed
/// part.
const CHEAP_FOR_A_PROBE: usize = 200;
/// A function that is given only the name and takes more steps than this, such as a search of the
/// tool list, is entered once. Entering it for each action would take quadratic time.
const CHEAP_FOR_A_NAME: usize = 1_000;

pub type Costs = HashMap<FunctionId, Cost>;

/// What the calls of one function have done while requests were followed.
#[derive(Default)]
pub struct Cost {
    most_steps: usize,
    most_steps_for_a_name: usize,
    has_always_failed: bool,
    /// The parts that the function has read, tested, set or returned.
    concerns: HashSet<Node>,
}

impl<'a> Evaluator<'_, 'a> {
    pub(super) fn note_cost(
        &mut self,
        call: &Invocation<'a>,
        (result, events): (&Value<'a>, &[Event]),
        steps: usize,
    ) {
        if self.run.purpose != Purpose::Request || self.run.course.is_none() {
            return;
        }
        let mut cost = self.costs.remove(&call.function).unwrap_or_default();
        cost.most_steps = cost.most_steps.max(steps);
        if self.is_given_only_the_name(&call.arguments) {
            cost.most_steps_for_a_name = cost.most_steps_for_a_name.max(steps);
        }
        cost.has_always_failed |= result.always_fails();
        let telling = events.iter().filter(|event| may_decide_a_probe(&event.fact));
        cost.concerns.extend(telling.map(|event| event.node));
        self.visit(result, &mut |_, leaf| {
            if let Value::Part(node, _) = leaf {
                cost.concerns.insert(*node);
            }
        });
        self.costs.insert(call.function, cost);
    }

    pub(super) fn is_not_worth_its_cost(
        &self,
        function: FunctionId,
        arguments: &[Value<'a>],
    ) -> bool {
        let Some(cost) = self.costs.get(&function).filter(|_| self.run.course.is_some()) else {
            return false;
        };
        let is_unrelated_to = |probed| {
            !cost.has_always_failed
                && !self.tree.lineage(probed).any(|node| cost.concerns.contains(&node))
        };
        cost.most_steps_for_a_name > CHEAP_FOR_A_NAME && self.is_given_only_the_name(arguments)
            || cost.most_steps > CHEAP_FOR_A_PROBE
                && self.run.assumed.probed.is_some_and(is_unrelated_to)
    }

    fn is_given_only_the_name(&self, arguments: &[Value<'a>]) -> bool {
        self.run.phase == Phase::Before
            && !arguments.iter().any(|argument| argument.contents().is_followed())
    }
}

/// Whether a fact may bear on a probe's outcome. Those that only say where a part went do not.
fn may_decide_a_probe(fact: &Fact) -> bool {
    match fact {
        Fact::TakenAs(json) => *json == Some(JsonType::Boolean),
        Fact::Used | Fact::Carried | Fact::Accessed | Fact::MayBeRead | Fact::Dropped => false,
        Fact::Escapes(_) | Fact::Opaque(_) | Fact::HandedTo(_) => false,
        _ => true,
    }
}
