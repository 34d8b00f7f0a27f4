//! What the interpreter keeps during one run.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::steering::Course;
use super::summaries::{EventLog, Summaries};
use super::trace::{Event, Fact, Node, Phase};
use super::value::{ByAddress, Value};
use super::{Entrance, Evaluator, Purpose};
use crate::ir::{Expr, Type};
use crate::resolve::{FunctionId, Place, TypeId};
use crate::source::Span;

#[derive(Default)]
pub struct Run<'a> {
    pub purpose: Purpose,
    pub course: Option<Rc<Course<'a>>>,
    /// For each `if` and `match` around the course's goals, keyed by its condition, the index of
    /// the side that leads to the goal.
    pub way: HashMap<ByAddress<'a, Expr>, usize>,
    /// The function that the run has started in.
    pub entrance: Option<Entrance>,
    /// Only in the run of a dispatcher's caller: the names of the functions that lead to the
    /// dispatch, where the run stops.
    pub dispatchers: HashSet<&'a str>,
    pub phase: Phase,
    /// Whether the first function goes on to the arm even where it would have returned.
    pub ignores_exits: bool,
    /// Whether serde refuses the call before the arm or the handler is reached.
    pub is_refused: bool,
    /// The number of frames, and of undecided conditions, when the arm began.
    pub arm_depth: usize,
    pub arm_undecided: usize,
    pub has_arrived: bool,
    pub has_json: bool,
    /// What the arm gives or returns.
    pub outcome: Option<Value<'a>>,
    /// The variant that the parser's arm built, kept for the arm that matches on it.
    pub payload: Option<Value<'a>>,
    pub assumed: Assumptions<'a>,

    pub scopes: Vec<Scope<'a>>,
    pub frames: Vec<Frame<'a>>,
    /// The events of the function that is being summarised.
    pub log: EventLog<'a>,
    /// The function summaries that are valid for this run alone.
    pub summaries: Summaries<'a>,

    /// How many conditions around the current expression could not be decided.
    pub undecided: usize,
    /// The innermost undecided condition that depends on the action's name.
    pub name_condition: Option<Span>,
    /// How many loops around the current expression may run any number of times.
    pub repeats: usize,
    /// How many conditional changes have been made to known values. A loop checks it to see whether
    /// it needs a second round.
    pub changes: usize,
    pub steps: usize,
    pub depth: usize,
    /// The possible tool definitions that the first function has built, if the caller asked for
    /// them.
    pub built: Option<Vec<(Value<'a>, &'a Expr)>>,
}

/// What a run takes for granted about the request.
#[derive(Default)]
pub struct Assumptions<'a> {
    pub values: HashMap<Node, Value<'a>>,
    pub probed: Option<Node>,
    /// The parts that are taken to be sent, such as the objects around a probed part.
    pub present: HashSet<Node>,
    /// The parts that serde refuses.
    pub refused: HashSet<Node>,
    /// The type that the probed text is parsed to.
    pub parsed_as: Option<TypeId>,
}

impl Assumptions<'_> {
    pub fn concern(&self, node: Node) -> bool {
        self.values.contains_key(&node)
            || self.present.contains(&node)
            || self.refused.contains(&node)
    }
}

/// A type as it is written, with the place that gives its names their meaning.
pub type Written<'a> = (ByAddress<'a, Type>, Place);

/// The variables of one call of a function. Its closures share them.
pub struct Scope<'a> {
    pub function: FunctionId,
    pub variables: Vec<Variable<'a>>,
    /// The function's type arguments, as far as the call spells them out.
    pub types: Rc<[Written<'a>]>,
    /// How many calls in a row, ending with this one, were entered without being given any keys of
    /// the request.
    pub detours: usize,
}

#[derive(Clone, Default)]
pub struct Variable<'a> {
    pub value: Value<'a>,
    /// The number of undecided conditions when the variable was bound.
    pub undecided: usize,
}

/// One call of a function or a closure.
pub struct Frame<'a> {
    pub scope: usize,
    pub returned: Value<'a>,
    pub may_have_broken: bool,
    pub may_have_continued: bool,
    /// Whether the call may have returned successfully under a condition that depends on the name.
    /// The rest of its body then depends on the name too.
    pub has_name_dependent_exit: bool,
}

impl<'a> Evaluator<'_, 'a> {
    pub(super) fn frame(&mut self) -> &mut Frame<'a> {
        self.run.frames.last_mut().expect("expressions are evaluated inside a frame")
    }

    pub(super) fn scope_index(&self) -> usize {
        self.run.frames.last().map_or(0, |frame| frame.scope)
    }

    pub(super) fn scope(&self) -> &Scope<'a> {
        &self.run.scopes[self.scope_index()]
    }

    pub(super) fn function(&self) -> FunctionId {
        self.scope().function
    }

    pub(super) fn place(&self, at: Span) -> Place {
        self.program.place(self.function(), at)
    }

    pub(super) fn new_scope(
        &mut self,
        function: FunctionId,
        types: Rc<[Written<'a>]>,
        detours: usize,
    ) -> usize {
        let locals = self.program.function(function).ir.locals.len();
        self.run.steps += locals / 4;
        let variables = vec![Variable::default(); locals];
        self.run.scopes.push(Scope { function, variables, types, detours });
        self.run.scopes.len() - 1
    }

    /// Runs the body of a function or a closure, and returns every value that it may return.
    pub(super) fn in_frame(
        &mut self,
        scope: usize,
        body: impl FnOnce(&mut Self) -> Value<'a>,
    ) -> Value<'a> {
        let name_condition = self.run.name_condition;
        self.run.frames.push(Frame {
            scope,
            returned: Value::Never,
            may_have_broken: false,
            may_have_continued: false,
            has_name_dependent_exit: false,
        });
        let last = body(self);
        self.run.name_condition = name_condition;
        self.run.frames.pop().map_or(Value::Never, |frame| frame.returned).or(last)
    }

    /// Runs code that may or may not run.
    pub(super) fn conditionally<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> T {
        self.run.undecided += 1;
        let result = run(self);
        self.run.undecided -= 1;
        result
    }

    pub(super) fn conditionally_if<T>(
        &mut self,
        is_conditional: bool,
        run: impl FnOnce(&mut Self) -> T,
    ) -> T {
        if is_conditional { self.conditionally(run) } else { run(self) }
    }

    /// Runs code that may run any number of times. If the first round changes a known value, a
    /// second one sees that value as unknown, and so takes every branch that a later round could.
    pub(super) fn repeatedly(
        &mut self,
        mut round: impl FnMut(&mut Self) -> Value<'a>,
    ) -> Value<'a> {
        let (changes, phase) = (self.run.changes, self.run.phase);
        self.run.repeats += 1;
        let mut value = self.conditionally(&mut round);
        if self.run.changes != changes && self.run.phase == phase {
            value = value.or(self.conditionally(&mut round));
        }
        self.run.repeats -= 1;
        value
    }

    pub(super) fn is_out_of_budget(&self) -> bool {
        self.run.steps > self.run.purpose.most_steps()
    }

    pub(super) fn is_short_of_budget(&self) -> bool {
        self.run.steps > self.run.purpose.most_steps() / 4
    }

    /// Ends the run as if its steps had run out.
    pub(super) fn give_up(&mut self) -> Value<'a> {
        self.run.steps = self.run.steps.max(self.run.purpose.most_steps() + 1);
        Value::Unknown
    }

    pub(super) fn log(&mut self, node: Node, at: Span, fact: Fact) {
        self.record(Event { node, fact, at, phase: self.run.phase, via: None });
    }

    pub(super) fn record(&mut self, mut event: Event) {
        if let (Fact::Read, Some(name_condition)) = (&event.fact, self.run.name_condition) {
            event.fact = Fact::ReadInDoubt(name_condition);
        }
        if !matches!(event.fact, Fact::ChangesFile(_)) || self.is_on_every_path() {
            // In a caller of the dispatcher, repeated events are kept, because the branch that each
            // lies in decides which action it is for.
            self.run.log.add(event, !self.run.dispatchers.is_empty());
        }
    }
}
