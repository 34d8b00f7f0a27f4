//! Follows the request through a dispatcher, once for each name.
//!
//! This is an abstract interpreter. The only values that it knows are constants, closures and parts
//! of the request; all else is unknown. It takes the arm of the name in hand and every other branch
//! that it cannot rule out, enters the functions that are given a part of the request, and logs what
//! happens to each part.

mod calls;
mod choices;
mod control;
mod decode;
mod eval;
mod inputs;
mod macros;
mod methods;
mod patterns;
mod route;
mod trace;
mod upstream;
mod value;

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

pub use self::trace::{Event, Fact, Need, Node, Phase, Step, Trace, Tree};
use self::value::{Form, Value};
use crate::frontends::{Branch, Dispatcher, Name, Root, Route};
use crate::ir::{Expr, Kind, LocalId};
use crate::resolve::is_json;
use crate::resolve::{FunctionId, Program};
use crate::source::Span;

/// The expressions that one name may cost. Calls that fan out at each level would otherwise not end.
const MOST_STEPS: usize = 200_000;

/// The traces of one dispatcher, a trace for each route.
pub struct Flow {
    pub tree: Tree,
    pub traces: Vec<Trace>,
}

impl Flow {
    pub fn of<'a>(program: &Program<'a>, dispatcher: &Dispatcher<'a>) -> Flow {
        let (branches, mut tree) = (branches(dispatcher), Tree::default());
        let trace = |route| {
            let mut run = Run::new(program, dispatcher, route, &branches, &mut tree);
            run.start();
            run.trace
        };
        let traces = dispatcher.routes.iter().map(trace).collect();
        Flow { tree, traces }
    }
}

/// The branches that depend on the name, by their bodies, and whether each serves a route.
type Branches<'r, 'a> = HashMap<*const Expr, (&'r Branch<'a>, bool)>;

fn branches<'r, 'a>(dispatcher: &'r Dispatcher<'a>) -> Branches<'r, 'a> {
    let routed =
        dispatcher.routes.iter().flat_map(|route| [&route.branch].into_iter().chain(&route.parser));
    let all = dispatcher
        .branches
        .iter()
        .map(|branch| (branch, false))
        .chain(routed.map(|branch| (branch, true)));
    all.map(|entry| (identity(entry.0.body), entry)).collect()
}

fn identity(expr: &Expr) -> *const Expr {
    expr
}

/// The state of following one name.
struct Run<'r, 'a> {
    program: &'r Program<'a>,
    dispatcher: &'r Dispatcher<'a>,
    route: &'r Route<'a>,
    branches: &'r Branches<'r, 'a>,
    tree: &'r mut Tree,
    trace: Trace,
    frames: Vec<Frame<'a>>,
    phase: Phase,
    /// What the route's own arm matches, if that is an enum with the arguments in it.
    payload: Option<Value<'a>>,
    /// Parts that were deserialized to a type that is not known yet.
    undecoded: Vec<(Node, Span)>,
    /// What each `Need::Converts` has turned out to mean.
    conversions: Vec<(Node, Need)>,
    /// How many matches are around whose arms cannot be told apart. A read in them is only possible.
    doubts: usize,
    steps: usize,
}

/// A closure shares the variables of the function that made it.
type Variables<'a> = Rc<RefCell<Vec<Value<'a>>>>;

/// One call of a function or closure.
struct Frame<'a> {
    function: FunctionId,
    variables: Variables<'a>,
    /// The conditions that the current expression is under, each with the part that it tests, if one.
    conditions: Vec<Option<Node>>,
    /// What the request must satisfy for this call not to fail.
    needs: Vec<Need>,
    /// Whether the call may have returned by now without failing.
    may_have_ended: bool,
    /// Whether it has returned what the arm in hand gave.
    has_answered: bool,
    returned: Value<'a>,
    /// How many calls in a row were entered for plain values alone.
    detours: usize,
}

impl<'r, 'a> Run<'r, 'a> {
    fn new(
        program: &'r Program<'a>,
        dispatcher: &'r Dispatcher<'a>,
        route: &'r Route<'a>,
        branches: &'r Branches<'r, 'a>,
        tree: &'r mut Tree,
    ) -> Run<'r, 'a> {
        Run {
            program,
            dispatcher,
            route,
            branches,
            tree,
            trace: Trace::default(),
            frames: Vec::new(),
            phase: Phase::Before,
            payload: None,
            undecoded: Vec::new(),
            conversions: Vec::new(),
            doubts: 0,
            steps: 0,
        }
    }

    fn start(&mut self) {
        let route = self.route;
        if route.is_entry {
            self.run_entry();
        } else {
            if let Some(parser) = &route.parser {
                self.run_from_top(parser.function);
            }
            // The dispatcher may be the parser, with the arm in a function that it never calls.
            for function in [self.dispatcher.function, route.branch.function] {
                if !self.trace.has_arrived {
                    self.phase = Phase::Before;
                    self.run_from_top(function);
                }
            }
        }
        self.phase = Phase::Arm;
        for (node, at) in std::mem::take(&mut self.undecoded) {
            self.log(
                node,
                at,
                Fact::Escapes("it is deserialized to a type that is not written here".to_owned()),
            );
        }
        for (node, need) in std::mem::take(&mut self.conversions) {
            self.trace
                .needs
                .extend(self.trace.needs.contains(&Need::Converts(node)).then_some(need));
        }
        if self.steps > MOST_STEPS {
            self.trace.gave_up = true;
        }
    }

    fn run_from_top(&mut self, function: FunctionId) {
        let key = Some(&self.dispatcher.key).filter(|_| function == self.dispatcher.function);
        let mut arguments: Vec<_> =
            (inputs::followed(self.program, function, key).into_iter().enumerate())
                .map(|(index, input)| {
                    input.map_or_else(Value::unknown, |is_json| {
                        self.root(function, format!("input {index}"), is_json)
                    })
                })
                .collect();
        if let (Some(key), Name::Text(name)) =
            (key.filter(|key| key.steps.is_empty()), &self.route.label.name)
            && let (Root::Input(index), None) = (
                key.root,
                self.route
                    .branch
                    .variants
                    .first()
                    .filter(|_| self.route.branch.function == function),
            )
        {
            arguments[index] = Value::text(name);
        }
        self.enter(function, arguments, 0);
    }

    /// A table holds handlers, which are run here as the table would run them.
    fn run_entry(&mut self) {
        let (route, table) = (self.route, self.dispatcher.function);
        self.phase = Phase::Arm;
        self.trace.has_arrived = true;
        self.trace.has_json = true;
        let node = self.tree.root(table, "table".to_owned());
        let arguments = Value::part(node, Form::Raw);
        let mut closure = None;
        route.branch.body.walk(&mut |expr| {
            closure = closure.or(matches!(expr.kind, Kind::Closure { .. }).then_some(expr))
        });
        let (mut results, mut conversions) = (Vec::new(), Vec::new());
        if let Some(closure) = closure {
            self.push_frame(route.branch.function, None, 0);
            let closure = self.eval(closure);
            let inputs = self.closure_inputs(&closure, &arguments);
            results.push(self.apply(&closure, inputs, route.branch.at));
            self.frames.pop();
        } else {
            for &handler in &route.calls {
                let given = |(index, input): (usize, Option<bool>)| match input {
                    None => Value::unknown(),
                    // The table deserializes the arguments on the handler's behalf.
                    Some(false) if inputs::is_typed(self.program, handler, index) => {
                        conversions.push(Need::Converts(node));
                        Value::part(node, Form::Deserialized)
                    }
                    Some(_) => arguments.clone(),
                };
                let inputs = inputs::of_table_handler(self.program, handler);
                let inputs = inputs.into_iter().enumerate().map(given).collect();
                results.push(self.enter(handler, inputs, 0));
            }
        }
        self.trace.needs =
            results.into_iter().flat_map(|result| result.needs).chain(conversions).collect();
    }

    fn root(&mut self, function: FunctionId, name: String, is_json: bool) -> Value<'a> {
        self.trace.has_json |= is_json;
        Value::part(self.tree.root(function, name), Form::Raw)
    }

    /// A request that arrives in a variable, from a socket or a channel, is followed from there.
    fn adopt_local(&mut self, local: LocalId) -> Option<Value<'a>> {
        let function = self.frame().function;
        let is_request = self.frames.len() == 1 && self.phase == Phase::Before && {
            let is_key_root = function == self.dispatcher.function
                && self.dispatcher.key.root == Root::Local(local)
                && !self.dispatcher.key.steps.is_empty();
            is_key_root || inputs::is_arguments_variable(self.program, function, local)
        };
        is_request.then(|| self.root(function, format!("local {}", local.0), false))
    }

    fn frame(&mut self) -> &mut Frame<'a> {
        self.frames.last_mut().expect("expressions are evaluated inside a frame")
    }

    fn push_frame(
        &mut self,
        function: FunctionId,
        variables: Option<Variables<'a>>,
        detours: usize,
    ) {
        let fresh = || {
            Rc::new(RefCell::new(vec![
                Value::unknown();
                self.program.function(function).ir.locals.len()
            ]))
        };
        let variables = variables.unwrap_or_else(fresh);
        self.frames.push(Frame {
            function,
            variables,
            conditions: Vec::new(),
            needs: Vec::new(),
            may_have_ended: false,
            has_answered: false,
            returned: Value::unknown(),
            detours,
        });
    }

    fn log(&mut self, node: Node, at: Span, fact: Fact) {
        let fact = if fact == Fact::Read && self.doubts > 0 { Fact::MayBeRead } else { fact };
        self.trace.events.push(Event { node, at, phase: self.phase, fact });
    }
}
