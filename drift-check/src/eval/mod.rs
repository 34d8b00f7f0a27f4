//! The abstract interpreter of the IR. It runs the code that builds a tool list, and it follows a
//! request through a dispatcher to see what becomes of each part.
//!
//! It knows constants, what the code builds from them, closures, and the parts of the request. All
//! else is `Unknown`. It takes every branch that it cannot rule out.
//!
//! Some words recur:
//!
//! - A *part* is a place in the request, such as `arguments["city"]`. See [`Node`].
//! - An *event* records one [`Fact`] about a part, such as that it was read.
//! - A part *escapes* when it goes to code that cannot be followed, which may read any of its keys.
//! - A *run* is one execution, for one [`Purpose`]. A [`Course`] steers it to one action's arm.
//!
//! Invariant: a part of the request never vanishes. Whatever takes one either passes it on, or logs
//! that it was used or that it escaped. So "no event says that this key is read, and the object did
//! not escape" proves that the key is not read.

mod branch_index;
mod calls;
mod collection;
mod constants;
mod control;
mod costs;
mod decode;
mod expr;
mod fallbacks;
mod inputs;
mod json;
mod library;
mod loops;
mod numbers;
mod paths;
mod patterns;
mod places;
mod probe;
mod replies;
mod request;
mod state;
mod steering;
mod summaries;
mod trace;
mod value;
mod variants;

use std::rc::Rc;

use foldhash::{HashMap, HashSet};

pub use self::inputs::{Entrance, Intake, NameSource, Start};
pub use self::probe::{Prober, Sent};
pub use self::replies::{Answer, Reply};
use self::state::{Assumptions, Run};
pub use self::steering::{Course, Goal, NameBranch, NameBranches, Selector};
use self::summaries::{Invocation, Summaries};
pub use self::trace::{Event, Fact, Node, Phase, Root, Step, Trace, Tree, VariantFallback};
use self::value::Value;
pub use self::value::{ByAddress, Conversion};
use crate::ir::{Expr, Kind, Path};
use crate::resolve::{FunctionId, Program};
use crate::shape::{Partial, Shapes};

/// The interpreter, with the caches that outlast a single run.
pub struct Evaluator<'p, 'a> {
    program: &'p Program<'a>,
    shapes: Shapes<'p, 'a>,
    pub tree: Tree,
    run: Run<'a>,
    /// The function summaries that are valid for every run of one purpose.
    summaries: HashMap<Purpose, Summaries<'a>>,
    costs: costs::Costs,

    /// The dispatcher's branches on the name, and the functions that hold its arms.
    name_branches: NameBranches<'a>,
    arm_functions: HashSet<FunctionId>,

    // Caches of facts about the source, which are the same in every run.
    targets: HashMap<ByAddress<'a, Path>, paths::Target>,
    callees: HashMap<ByAddress<'a, Expr>, calls::Callees>,
    sizes: HashMap<FunctionId, usize>,
    followed_inputs: HashMap<Entrance, inputs::Followed>,
    forks: HashMap<FunctionId, steering::Forks<'a>>,
    branch_indexes: HashMap<ByAddress<'a, Expr>, branch_index::BranchIndex>,
}

/// What a run is for, which decides how far it goes.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
enum Purpose {
    /// To work out a value that is made of constants, such as a tool list.
    Constant,
    /// To follow a request.
    #[default]
    Request,
    /// To see whether a request is refused when one parameter is missing or has a given value.
    Probe,
    /// To see what a valid request is answered with.
    Reply,
}

impl Purpose {
    /// The budget of steps. A run that exceeds it gives up, and what depends on that run is
    /// `unchecked`.
    fn most_steps(self) -> usize {
        if self == Purpose::Constant { 3_000_000 } else { 400_000 }
    }

    /// The most *detours* in a row: nested calls that are entered although no argument has keys of
    /// the request to read.
    fn most_detours(self) -> usize {
        if self == Purpose::Constant { 12 } else { 3 }
    }

    /// The purpose whose summaries this one uses. A probe enters the same functions as a request,
    /// so the two share theirs.
    fn of_summaries(self) -> Purpose {
        if self == Purpose::Probe { Purpose::Request } else { self }
    }

    fn follows_constants(self) -> bool {
        self == Purpose::Constant
    }
}

/// What a function returns, and the possible tool definitions that its own expressions build on the
/// way.
pub struct Built<'a> {
    pub result: Partial,
    /// Each definition with the expression that built it, inner expressions first.
    pub records: Vec<(Partial, &'a Expr)>,
}

impl<'p, 'a> Evaluator<'p, 'a> {
    pub fn new(program: &'p Program<'a>) -> Evaluator<'p, 'a> {
        Evaluator {
            program,
            shapes: Shapes::new(program),
            tree: Tree::default(),
            run: Run::default(),
            summaries: HashMap::default(),
            costs: HashMap::default(),
            followed_inputs: HashMap::default(),
            name_branches: NameBranches::default(),
            arm_functions: HashSet::default(),
            targets: HashMap::default(),
            callees: HashMap::default(),
            sizes: HashMap::default(),
            forks: HashMap::default(),
            branch_indexes: HashMap::default(),
        }
    }

    /// An evaluator for the actions of one dispatcher, given its branches on the name and the
    /// functions that hold them.
    pub fn for_dispatcher(
        program: &'p Program<'a>,
        name_branches: NameBranches<'a>,
        arm_functions: HashSet<FunctionId>,
    ) -> Evaluator<'p, 'a> {
        Evaluator { name_branches, arm_functions, ..Evaluator::new(program) }
    }

    pub fn shapes(&self) -> &Shapes<'p, 'a> {
        &self.shapes
    }

    /// What a function returns for these leading arguments. The remaining ones are unknown.
    pub fn result_of(&mut self, function: FunctionId, arguments: &[Partial]) -> Partial {
        let result = self.run_for_constant(function, arguments, None);
        self.json_of(&result)
    }

    /// Runs a function with unknown arguments, to collect the tool definitions that it builds.
    pub fn built_by(&mut self, function: FunctionId) -> Built<'a> {
        let result = self.run_for_constant(function, &[], Some(Vec::new()));
        let records = self.run.built.take().unwrap_or_default();
        self.run.steps = 0;
        let records =
            records.into_iter().map(|(value, expr)| (self.json_of(&value), expr)).collect();
        Built { result: self.json_of(&result), records }
    }

    fn run_for_constant(
        &mut self,
        function: FunctionId,
        given: &[Partial],
        built: Option<Vec<(Value<'a>, &'a Expr)>>,
    ) -> Value<'a> {
        self.run = Run { purpose: Purpose::Constant, built, ..Run::default() };
        let ir = self.program.function(function).ir;
        let mut arguments: Vec<_> = given.iter().map(Value::from).collect();
        arguments.resize(ir.inputs.len(), Value::Unknown);
        if ir.has_receiver && arguments[0] == Value::Unknown {
            arguments[0] = self.receiver_of(function, function);
        }
        let result = self.run_function(&Invocation {
            function,
            arguments,
            types: Rc::default(),
            detours: 0,
        });
        if self.is_out_of_budget() { Value::Unknown } else { result }
    }

    /// The value of an expression inside a function, taking all local variables as unknown.
    pub fn value_of(&mut self, function: FunctionId, expr: &'a Expr) -> Partial {
        let value = self.run_alone(function, expr, Purpose::Constant);
        self.json_of(&value)
    }

    /// Whether an expression always panics, or yields or returns a failure or a `None`.
    pub fn always_fails(&mut self, function: FunctionId, expr: &'a Expr) -> bool {
        let value = self.run_alone(function, expr, Purpose::Request);
        value.options().iter().all(|option| *option == Value::Absent || option.always_fails())
    }

    fn run_alone(&mut self, function: FunctionId, expr: &'a Expr, purpose: Purpose) -> Value<'a> {
        self.run = Run { purpose, ..Run::default() };
        let scope = self.new_scope(function, Rc::default(), 0);
        self.in_frame(scope, |this| {
            let value = this.value(expr);
            if this.take_jumps() == (false, false) { value } else { Value::Unknown }
        })
    }

    /// Follows a request for one action. `name` is the part that holds the action's name, if that
    /// is already known.
    pub fn follow(&mut self, course: &Rc<Course<'a>>, name: Option<Node>) -> Trace {
        let assumed = name.map(|node| Assumptions::of_name(node, course)).unwrap_or_default();
        Trace { name, ..self.run_course(course, Purpose::Request, assumed) }
    }

    /// Runs a caller of the dispatcher, to see what it does with the arguments before it passes
    /// them to a function named in `dispatchers`. `None` if the run exceeds its budget.
    pub fn follow_caller(
        &mut self,
        function: FunctionId,
        dispatchers: &HashSet<&'a str>,
    ) -> Option<Vec<Event>> {
        self.run = Run { dispatchers: dispatchers.clone(), ..Run::default() };
        self.run_from_top(Entrance { function, name: NameSource::Unknown });
        (!self.is_out_of_budget()).then(|| std::mem::take(&mut self.run.log.events))
    }

    fn run_course(
        &mut self,
        course: &Rc<Course<'a>>,
        purpose: Purpose,
        assumed: Assumptions<'a>,
    ) -> Trace {
        let way = self.way_to_goals(course);
        self.run = Run { purpose, assumed, way, course: Some(Rc::clone(course)), ..Run::default() };
        self.start(course);
        let gives_options = self
            .program
            .function(course.arm.function)
            .ir
            .output
            .as_ref()
            .is_some_and(|ty| ty.last() == "Option");
        let outcome = self.run.outcome.clone().unwrap_or_default();
        let fails =
            |option: &Value| option.always_fails() || gives_options && *option == Value::Absent;
        Trace {
            events: std::mem::take(&mut self.run.log.events),
            name: None,
            has_json: self.run.has_json,
            is_complete: self.run.has_arrived && !self.is_out_of_budget(),
            always_fails: self.run.is_refused || outcome.options().iter().all(fails),
        }
    }

    /// Keeps the arguments of a call if they may be a tool's definition, as in
    /// `register(name, description, schema, handler)`.
    fn note_arguments(&mut self, arguments: &[Value<'a>], call: &'a Expr) {
        if let (Some(built), [Value::Text(..), Value::Text(..), _, ..]) =
            (&mut self.run.built, arguments)
            && self.run.frames.last().is_some_and(|frame| frame.scope == 0)
        {
            built.push((collection::List::of(arguments.to_vec()).into(), call));
        }
    }

    /// Keeps a value that may be a tool's definition, if the run's first function built it.
    fn note_if_built(&mut self, value: &Value<'a>, expr: &'a Expr) {
        if self.run.built.is_none() || self.scope_index() != 0 {
            return;
        }
        let may_be_a_definition = match (value, &expr.kind) {
            (Value::List(_), Kind::Tuple(parts)) => parts.len() >= 3,
            (
                Value::Record(record),
                Kind::Map(_)
                | Kind::Struct { .. }
                | Kind::Call { .. }
                | Kind::Method { .. }
                | Kind::Block(_),
            ) => crate::guess::lists::NAME_KEYS.iter().any(|key| record.fields.contains_key(*key)),
            _ => false,
        };
        if may_be_a_definition {
            self.run.steps += value.contents().weight / 8;
            self.run.built.iter_mut().for_each(|built| built.push((value.clone(), expr)));
        }
    }
}
