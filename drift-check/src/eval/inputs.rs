//! Starts a run, and chooses which of a function's inputs may hold the request. Following the
//! program's state too would mean running the whole program.

use std::rc::Rc;

use super::steering::Course;
use super::summaries::Invocation;
use super::trace::{Fact, Phase, Root, Step};
use super::value::{Conversion, Form, Source, Value};
use super::{Evaluator, Purpose};
use crate::guess;
use crate::ir::{Expr, Kind, LocalId, Pat};
use crate::resolve::{FunctionId, Program, holds_json, is_json};

/// Where the run for an action starts.
pub enum Start<'a> {
    /// At the top of this function, from which the run is steered to the arm.
    Top(Entrance),
    /// In these handlers, because the arm is a table's entry or a type that implements a trait.
    Handlers(Vec<FunctionId>, Intake),
    /// In this closure, which is a table's entry.
    Closure(&'a Expr),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Entrance {
    pub function: FunctionId,
    pub name: NameSource,
}

/// Where a dispatcher gets the action's name.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum NameSource {
    /// This input is the name.
    Input(usize),
    /// The name is somewhere inside this input.
    InsideInput(usize),
    InsideLocal(LocalId),
    Unknown,
}

/// How a handler gets the arguments of a call. Inputs count from 0, and `self` is one of them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Intake {
    /// The frontend does not know, so the interpreter infers it from the handler's signature.
    #[default]
    Inferred,
    /// The arguments are deserialized to this input, such as `Parameters<T>`, `Self::Input` or
    /// `self`.
    Decoded { input: usize },
    /// Each listed input is deserialized from the named key, or from all the arguments if its key
    /// is empty.
    Spread(Vec<(usize, String)>),
}

/// How likely an input is to hold the arguments. `Possible` inputs are followed only if no input is
/// `Json`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likelihood {
    None,
    /// A string, or a type of another crate whose name suggests a request.
    Possible,
    /// A map, or a struct with JSON or a map in it.
    Holder,
    Json,
}

/// The likelihood of each input that is followed, and `None` for the others.
pub type Followed = Vec<Option<Likelihood>>;

impl<'a> Evaluator<'_, 'a> {
    pub(super) fn start(&mut self, course: &Course<'a>) {
        match &course.start {
            Start::Top(entrance) => self.run_to_arm(course, *entrance),
            Start::Handlers(handlers, intake) => self.run_entry(course, |this| {
                let results: Vec<_> = handlers
                    .iter()
                    .enumerate()
                    .map(|(index, &handler)| {
                        let result = this.run_handler(
                            handler,
                            if index == 0 { intake } else { &Intake::Inferred },
                            course.arm.body,
                        );
                        // Later handlers may only validate or describe the call, so a plain `true`
                        // or `false` from one says nothing of its outcome.
                        if index > 0 && !result.contents().is_followed() && result.truth().is_some()
                        {
                            Value::Never
                        } else {
                            result
                        }
                    })
                    .collect();
                Value::any_of(results)
            }),
            Start::Closure(closure) => self.run_entry(course, |this| this.run_closure(closure)),
        }
    }

    /// Runs until the action's arm is reached, trying up to three entrances in turn.
    ///
    /// The parser of names comes first, if it is a separate function, and then the dispatcher. The
    /// last try starts in the arm's own function and ignores early returns, since the dispatcher
    /// may never call that function, or other code may answer for the name first.
    fn run_to_arm(&mut self, course: &Course<'a>, dispatcher: Entrance) {
        let plain = |function| Entrance { function, name: NameSource::Unknown };
        let parser = course
            .parser
            .map(|parser| parser.function)
            .filter(|&parser| parser != dispatcher.function);
        let tries =
            parser.map(plain).into_iter().chain([dispatcher]).map(|entrance| (entrance, false));
        for (entrance, ignores_exits) in tries.chain([(plain(course.arm.function), true)]) {
            self.run.ignores_exits = ignores_exits;
            let result = self.run_from_top(entrance);
            if self.run.has_arrived {
                return;
            }
            self.run.is_refused |= result.always_fails() && !self.is_out_of_budget();
            if self.run.is_refused && self.run.purpose == Purpose::Probe {
                return;
            }
        }
    }

    pub(super) fn run_from_top(&mut self, entrance: Entrance) -> Value<'a> {
        let Entrance { function, name } = entrance;
        let known_name = self
            .run
            .course
            .as_ref()
            .filter(|course| {
                course.variant.is_none()
                    && course.parser.is_none_or(|parser| parser.function == function)
            })
            .and_then(|course| course.name.clone());
        let inputs = self
            .followed_inputs
            .entry(entrance)
            .or_insert_with(|| followed(self.program, function, name))
            .clone();
        let input = |(index, likelihood)| match (name, likelihood) {
            (NameSource::Input(own), _) if own == index => {
                known_name.clone().map_or(Value::Unknown, |name| Value::Text(name, Source::Name))
            }
            (_, None) => Value::Unknown,
            (_, Some(likelihood)) => {
                self.run.has_json |= likelihood == Likelihood::Json;
                Value::Part(self.tree.root(Root::Input(function, index)), Form::Raw)
            }
        };
        let arguments = inputs.into_iter().enumerate().map(input).collect();
        (self.run.phase, self.run.entrance) = (Phase::Before, Some(entrance));
        self.run_function(&Invocation { function, arguments, types: Rc::default(), detours: 0 })
    }

    /// Starts following a request that arrives in a local variable, as from a socket or a channel.
    /// `None` if `local` does not look like one.
    pub(super) fn request_in(&mut self, local: LocalId, value: &Value<'a>) -> Option<Value<'a>> {
        let entrance = self.run.entrance.filter(|_| {
            self.run.frames.first().is_some_and(|first| first.scope == self.scope_index())
                && self.run.phase == Phase::Before
        })?;
        let (function, origin) = (entrance.function, self.program.origin(entrance.function, local));
        let is_unknown = value
            .options()
            .iter()
            .any(|option| matches!(option.bare(), Value::Unknown | Value::NameDependent));
        if !is_unknown || origin.input.is_some() || value.contents().has_parts {
            return None;
        }
        let is_typed_json =
            origin.ty.is_some_and(|ty| is_json(self.program, ty, self.place(ty.at)));
        let is_request = is_typed_json
            || entrance.name == NameSource::InsideLocal(local)
            || guess::inputs::names_the_arguments(
                &self.program.function(function).ir.locals[local.0],
            );
        is_request.then(|| Value::Part(self.tree.root(Root::Local(function, local.0)), Form::Raw))
    }

    /// Runs a table's entry as the action's arm.
    fn run_entry(&mut self, course: &Course<'a>, run: impl FnOnce(&mut Self) -> Value<'a>) {
        (self.run.phase, self.run.has_json) = (Phase::Arm, true);
        let scope = self.new_scope(course.arm.function, Rc::default(), 0);
        self.in_frame(scope, |this| {
            let result = run(this);
            this.arrive(result, course.arm.body.at);
            Value::Never
        });
    }

    fn run_closure(&mut self, closure: &'a Expr) -> Value<'a> {
        let Kind::Closure { inputs, .. } = &closure.kind else { return Value::Unknown };
        let given = |(index, input): (usize, &'a Pat)| match input {
            Pat::Typed(_, ty) if is_json(self.program, ty, self.place(ty.at)) => self.handed("", 0),
            Pat::Typed(_, ty) if self.is_deserializable(ty, self.function()) => {
                self.decoded_input(closure)
            }
            Pat::Typed(..) => Value::Unknown,
            _ => self.handed("", inputs.len() - 1 - index),
        };
        let arguments = inputs.iter().enumerate().map(given).collect();
        let closure_value = self.eval(closure);
        self.apply(&closure_value, arguments, closure.at)
    }

    fn handed(&mut self, method: &str, position: usize) -> Value<'a> {
        Value::Part(self.tree.root(Root::Handed(method.into(), position)), Form::Raw)
    }

    /// An input that the framework deserializes from the arguments before it calls the handler.
    fn decoded_input(&mut self, entry: &Expr) -> Value<'a> {
        let node = self.tree.root(Root::Decoded);
        self.run.is_refused |= self.run.assumed.refused.contains(&node);
        self.log(node, entry.at, Fact::Deserialized);
        Value::Part(node, Form::Pending(Conversion::Serde))
    }

    fn run_handler(&mut self, handler: FunctionId, intake: &Intake, entry: &'a Expr) -> Value<'a> {
        let about = self.program.function(handler);
        let mut arguments = vec![Value::Unknown; about.ir.inputs.len()];
        if about.ir.has_receiver {
            arguments[0] = self.stored_value(handler, entry);
        }
        match intake.clone().or_inferred(self, handler) {
            Intake::Decoded { input } => arguments[input] = self.decoded_input(entry),
            Intake::Spread(keys) => {
                let object = self.tree.root(Root::Decoded);
                self.log(object, entry.at, Fact::Decoded(None));
                for (input, key) in keys {
                    let (node, at) = (
                        self.tree.child(object, Step::Key(key.as_str().into())),
                        about.ir.inputs[input].ty.at,
                    );
                    let node = if key.is_empty() { object } else { node };
                    self.log(node, at, Fact::Read);
                    arguments[input] = Value::Part(node, Form::Pending(Conversion::Serde));
                }
            }
            Intake::Inferred => {
                // All tools of one trait get their arguments in the same input of the same method,
                // so they share a root that is named after it.
                let method = if about.ir.has_receiver { about.ir.name.as_str() } else { "" };
                let inputs = followed(self.program, handler, NameSource::Unknown)
                    .into_iter()
                    .enumerate()
                    .rev();
                for (position, (index, _)) in
                    inputs.filter(|(_, likelihood)| likelihood.is_some()).enumerate()
                {
                    arguments[index] = self.handed(method, position);
                }
            }
        }
        self.invoke(
            Invocation { function: handler, arguments, types: Rc::default(), detours: 0 },
            entry.at,
        )
    }

    /// The `self` of a handler. One type may serve several actions, told apart by what each entry holds.
    fn stored_value(&mut self, method: FunctionId, entry: &'a Expr) -> Value<'a> {
        let owner = self.program.function(method).owner;
        match self.value(entry).bare() {
            Value::Record(record) if record.ty().is_some() && record.ty() == owner => {
                Value::Record(record)
            }
            _ => self.receiver_of(
                self.run.course.as_ref().map_or(method, |course| course.arm.function),
                method,
            ),
        }
    }

    fn is_deserializable(&self, ty: &'a crate::ir::Type, within: FunctionId) -> bool {
        self.program.deserializable(ty, self.program.place(within, ty.at)).is_some()
    }
}

impl Intake {
    /// Infers the intake of a handler that takes no JSON: it may take a struct that was
    /// deserialized from the arguments, or its `self` may be one.
    fn or_inferred<'a>(self, evaluator: &Evaluator<'_, 'a>, handler: FunctionId) -> Intake {
        let (program, about) = (evaluator.program, evaluator.program.function(handler));
        if self != Intake::Inferred
            || followed(program, handler, NameSource::Unknown).contains(&Some(Likelihood::Json))
        {
            return self;
        }
        let is_candidate = |(index, input): &(usize, &'a crate::ir::Input)| {
            let is_self = *index == 0 && about.ir.has_receiver;
            let has_schema =
                || about.owner.is_some_and(|owner| program.ty(owner).derives("JsonSchema"));
            evaluator.is_deserializable(&input.ty, handler)
                && if is_self { has_schema() } else { !is_an_envelope(program, handler, *index) }
        };
        match about.ir.inputs.iter().enumerate().filter(is_candidate).collect::<Vec<_>>()[..] {
            [(input, _)] | [(0, _), (input, _)] => Intake::Decoded { input },
            _ => self,
        }
    }
}

/// Whether an input is a whole call, with the arguments in one of its fields. That includes a
/// struct that holds JSON and that another tool's method of the same name takes too.
fn is_an_envelope(program: &Program, handler: FunctionId, input: usize) -> bool {
    let written = |function: FunctionId| {
        let ty = &program.function(function).ir.inputs.get(input)?.ty;
        Some(program.unwrapped(ty, program.place(function, ty.at)))
    };
    let type_in =
        |function| written(function).and_then(|(ty, place)| program.named_type(ty, place));
    let Some(own) = type_in(handler) else { return false };
    let holds_json = written(handler).is_some_and(|(ty, place)| holds_json(program, ty, place));
    let mut namesakes = program.members_named(&program.function(handler).ir.name).iter();
    let fields: Vec<_> = program.ty(own).fields().iter().map(|field| field.name.as_str()).collect();
    guess::inputs::is_an_envelope(&fields, holds_json)
        || holds_json && namesakes.any(|&other| other != handler && type_in(other) == Some(own))
}

fn followed(program: &Program, function: FunctionId, name: NameSource) -> Followed {
    let ir = program.function(function).ir;
    let likelihood = |index: usize| {
        let ty = &ir.inputs[index].ty;
        let (inner, place) = program.unwrapped(ty, program.place(function, ty.at));
        let variable = if let Pat::Bind(local, _) = ir.inputs[index].pattern {
            ir.locals[local.0].as_str()
        } else {
            ""
        };
        match name {
            NameSource::Input(own) if own == index => Likelihood::None,
            _ if is_json(program, inner, place) => Likelihood::Json,
            NameSource::InsideInput(own) if own == index => Likelihood::Holder,
            _ if index == 0 && ir.has_receiver || matches!(inner.last(), "[]" | "Vec") => {
                Likelihood::None
            }
            _ if holds_json(program, inner, place)
                || guess::inputs::names_the_arguments(variable) =>
            {
                Likelihood::Holder
            }
            _ if program.named_type(inner, place).is_none()
                && guess::inputs::may_hold_arguments(inner.last()) =>
            {
                Likelihood::Possible
            }
            _ => Likelihood::None,
        }
    };
    let all: Vec<_> = (0..ir.inputs.len()).map(likelihood).collect();
    let best = all.iter().copied().max().unwrap_or(Likelihood::None);
    let least = if best == Likelihood::Json { Likelihood::Holder } else { Likelihood::Possible };
    all.into_iter()
        .map(|likelihood| Some(likelihood).filter(|&likelihood| likelihood >= least))
        .collect()
}
