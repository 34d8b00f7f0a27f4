//! Works out what the callers of a dispatcher do with the arguments before they pass them to it.

use foldhash::{HashMap, HashSet};

use super::{Certainty, Reads};
use crate::contracts::Declared;
use crate::eval::{Evaluator, Event, Fact, Root, Tree};
use crate::frontends::Dispatcher;
use crate::guess::inputs::OUTER_LAYERS;
use crate::ir::{Arm, Expr, Kind};
use crate::resolve::{FunctionId, Program};
use crate::shape::Shape;
use crate::source::Span;

#[derive(Default)]
pub(super) struct OuterLayers {
    /// The keys that a caller reads from an object which it then dispatches.
    read: HashSet<String>,
    /// The keys that a caller reads from any other object.
    read_elsewhere: HashMap<String, Span>,
    /// The keys that a caller sets, on any object.
    written: HashSet<String>,
    /// The keys of the objects that a caller builds.
    built: HashMap<String, Span>,
    /// A caller that could not be followed to its end, and so may read any key.
    too_long: Option<Span>,
}

impl OuterLayers {
    pub fn of<'a>(
        program: &Program<'a>,
        dispatcher: &Dispatcher<'a>,
        evaluator: &mut Evaluator<'_, 'a>,
    ) -> OuterLayers {
        let handlers: HashSet<_> =
            dispatcher.routes.iter().flat_map(|route| &route.calls).copied().collect();
        let is_a_table = dispatcher.routes.iter().any(|route| route.is_entry);
        let name = |&function: &FunctionId| program.function(function).ir.name.as_str();
        // The methods of a table's values are called on trait objects, so their callers can be
        // found only by name.
        let mut entrances: HashSet<_> = handlers
            .iter()
            .filter(|&&id| is_a_table && program.function(id).ir.has_receiver)
            .map(name)
            .collect();
        let mut level = program.mentioners(entrances.iter().copied());
        level.extend(program.users(&[dispatcher.function]));
        entrances.extend((!is_a_table).then(|| name(&dispatcher.function)));
        let (mut layers, mut seen) = (OuterLayers::default(), handlers);
        for _ in 0..OUTER_LAYERS {
            level.retain(|&caller| seen.insert(caller));
            level.retain(|&caller| {
                let body = &program.function(caller).ir.body;
                let Some(mut events) = evaluator.follow_caller(caller, &entrances) else {
                    layers.too_long.get_or_insert(body.at);
                    return true;
                };
                drop_other_requests(body, &mut events);
                layers.add(&evaluator.tree, &events)
            });
            entrances.extend(level.iter().map(name));
            level = program.callers(&level);
        }
        layers
    }

    /// Adds one caller's events, and returns whether that caller dispatches at all.
    fn add(&mut self, tree: &Tree, events: &[Event]) -> bool {
        let dispatched: HashSet<_> = events
            .iter()
            .filter(|event| event.fact == Fact::Dispatched)
            .map(|event| event.node)
            .collect();
        // A key that lies beside the arguments in a request, as the tool's name does, is not a
        // parameter.
        let envelopes: HashSet<_> =
            dispatched.iter().filter_map(|&node| tree.parent(node)).collect();
        for event in events.iter().filter(|_| !dispatched.is_empty()) {
            let Some((object, key)) = tree.key(event.node) else { continue };
            let is_dispatched =
                dispatched.contains(&object) && *tree.root_of(object) != Root::Elsewhere;
            match event.fact {
                _ if event.fact.is_a_read() && is_dispatched => {
                    _ = self.read.insert(key.to_owned())
                }
                _ if event.fact.is_a_read() && !envelopes.contains(&object) => {
                    _ = self.read_elsewhere.entry(key.to_owned()).or_insert(event.at)
                }
                Fact::Built => _ = self.built.entry(key.to_owned()).or_insert(event.at),
                Fact::Written => _ = self.written.insert(key.to_owned()),
                _ => {}
            }
        }
        !dispatched.is_empty()
    }

    pub fn add_to(&self, reads: &mut Reads, declared: &Declared) {
        for key in declared.params.iter().map(|param| &param.name) {
            if self.read.contains(key) {
                let read = reads.params.entry(key);
                (read.is_common, read.ignored, read.inside) = (true, None, None);
            } else if let Some(&at) = self.read_elsewhere.get(key).or(self.too_long.as_ref()) {
                reads.read_elsewhere.entry(key.clone()).or_insert(at);
            }
        }
        let is_added = |key: &&String| self.written.contains(*key) && declared.get(key).is_none();
        let added: Vec<_> =
            reads.params.iter().map(|read| &read.name).filter(is_added).cloned().collect();
        added.iter().for_each(|key| reads.params.entry(key).certainty = Certainty::Possible);

        let result = declared.result.as_ref().and_then(Shape::object).unwrap_or_default();
        let built = result
            .fields
            .iter()
            .filter_map(|field| Some((field.name.clone(), *self.built.get(&field.name)?)));
        reads.answers.built_elsewhere.extend(built);
    }
}

/// Drops the events from the other arms of a match that dispatches in one arm. Those arms answer
/// other requests, so what they read and build is no part of a tool's call.
fn drop_other_requests(body: &Expr, events: &mut Vec<Event>) {
    let dispatches: HashSet<_> =
        events.iter().filter(|event| event.fact == Fact::Dispatched).map(Event::place).collect();
    let dispatches_in = |arm: &Arm| arm.body.any(|expr| dispatches.contains(&expr.at));
    let mut in_other_arms = HashSet::default();
    body.walk(&mut |expr| {
        let Kind::Match(matched) = &expr.kind else { return };
        if matched.arms.iter().any(dispatches_in) {
            for arm in matched.arms.iter().filter(|arm| !dispatches_in(arm)) {
                arm.body.walk(&mut |inner| _ = in_other_arms.insert(inner.at));
            }
        }
    });
    events.retain(|event| event.fact == Fact::Written || !in_other_arms.contains(&event.place()));
}
