//! Evaluates calls of functions, methods and closures: decides which to enter, and what the others
//! may do.

use std::rc::Rc;

use indexmap::IndexSet;

use super::collection::{Contents, Record, Tag};
use super::inputs::Start;
use super::paths::Target;
use super::state::Written;
use super::summaries::Invocation;
use super::trace::{Fact, Phase};
use super::value::{ByAddress, Form, Source, Value};
use super::{Evaluator, Purpose};
use crate::ir::{Expr, Kind, LocalId, Path, Type, TypeShape};
use crate::models::{self, Lookup, Method};
use crate::resolve::{FunctionId, is_json, is_json_enum};
use crate::source::Span;

const DEEPEST_CALL: usize = 128;
/// How many levels deep a function that calls itself with new arguments is followed.
const DEEPEST_RECURSION: usize = 2;
/// A function of up to this many expressions is entered even if it is given nothing of the request,
/// since it may build a failure or return a constant.
const SMALL: usize = 80;
/// Once a quarter of the budget is spent, calls are entered only this many levels below the arm.
const NEAR_THE_ARM: usize = 4;

/// What a method call reaches, as far as the written types say.
#[derive(Clone)]
pub struct Callees {
    functions: Rc<[FunctionId]>,
    /// Whether the receiver has one of the program's own types, so that a method such as `get` is
    /// not the library's.
    is_on_our_type: bool,
}

impl<'a> Evaluator<'_, 'a> {
    pub(super) fn call(
        &mut self,
        expr: &'a Expr,
        callee: &'a Expr,
        arguments: &'a [Expr],
    ) -> Value<'a> {
        let function = match callee.path() {
            Some(path) => Value::Function(ByAddress(path), self.function()),
            None => self.value(callee),
        };
        let Some(values) = self.eval_all(arguments) else { return Value::Never };
        self.note_arguments(&values, expr);
        self.pointing_at_keys(arguments, |this| this.apply(&function, values, expr.at))
    }

    pub(super) fn apply(
        &mut self,
        function: &Value<'a>,
        arguments: Vec<Value<'a>>,
        at: Span,
    ) -> Value<'a> {
        let is_one_of_several = function.options().len() > 1;
        function.map(|option| {
            self.conditionally_if(is_one_of_several, |this| match option {
                Value::Closure(closure, scope) if this.run.frames.len() < DEEPEST_CALL => {
                    this.call_closure(closure.0, *scope, &arguments)
                }
                Value::Function(path, within) => {
                    this.call_path(path.0, *within, arguments.clone(), at)
                }
                Value::Present(inner) => this.apply(inner, arguments.clone(), at),
                Value::Closure(..) => this.give_up(),
                // The value may be no function at all, but the argument of a method that only
                // shares an adapter's name, so it escapes too.
                other => this.call_unseen(
                    "a function that is chosen at run time",
                    &[&arguments[..], std::slice::from_ref(other)].concat(),
                    at,
                ),
            })
        })
    }

    fn call_closure(
        &mut self,
        closure: &'a Expr,
        scope: usize,
        arguments: &[Value<'a>],
    ) -> Value<'a> {
        let Kind::Closure { inputs, body } = &closure.kind else { return Value::Unknown };
        self.in_frame(scope, |this| {
            for (index, input) in inputs.iter().enumerate() {
                this.bind(input, arguments.get(index).cloned().unwrap_or_default(), closure.at);
            }
            this.eval(body)
        })
    }

    fn call_path(
        &mut self,
        path: &'a Path,
        within: FunctionId,
        arguments: Vec<Value<'a>>,
        at: Span,
    ) -> Value<'a> {
        let place = self.program.place(within, path.at);
        let types: Vec<_> = path.arguments.iter().map(|ty| self.substituted(ty, place)).collect();
        let known = match self.resolve(path, within) {
            Target::Functions(functions) => {
                let parsed = self.parsed_by_call(&functions, &arguments);
                let result = self.call_ours(&functions, &types, arguments, at);
                return match parsed {
                    Some((node, ty)) => {
                        self.log(node, at, Fact::Used);
                        self.as_parsed(node, ty, result)
                    }
                    None => result,
                };
            }
            Target::Constructor(tag) => {
                let mut record = Record::new(tag);
                self.fill(
                    &mut record,
                    (0..).map(|index: usize| index.to_string().into()).zip(arguments),
                    at,
                );
                return record.into();
            }
            Target::Constant(_) => {
                let function = self.path(path);
                return self.apply(&function, arguments, at);
            }
            Target::Derived(ty, name) => self.derived_function(ty, &name, &arguments, at),
            Target::Foreign { owner, name } => {
                self.library_function(&owner, &name, &types, &arguments, at)
            }
        };
        known.unwrap_or_else(|| {
            self.call_unseen(&format!("`{}`", path.segments.join("::")), &arguments, at)
        })
    }

    pub(super) fn method(
        &mut self,
        expr: &'a Expr,
        name: &str,
        turbofish: &'a [Type],
        arguments: &'a [Expr],
    ) -> Value<'a> {
        let meaning = models::method(name)
            .filter(|&meaning| !self.limits_only_a_copy(meaning, &arguments[0]));
        if let (
            Some(Method::Contains),
            [Expr { kind: Kind::Range { start, end, is_inclusive }, .. }, item],
        ) = (meaning, arguments)
        {
            return self.is_in_range([start, item, end], *is_inclusive, expr.at);
        }
        let receiver = if may_change_receiver(meaning, name) {
            self.lend(&arguments[0])
        } else {
            self.eval(&arguments[0])
        };
        let rest = if receiver.is_never() { None } else { self.eval_all(&arguments[1..]) };
        let Some(mut values) = rest else { return Value::Never };
        self.note_arguments(&values, expr);
        let receiver = self.iterable_if_array(receiver, &arguments[0], meaning);
        let types: Vec<_> =
            turbofish.iter().map(|ty| self.substituted(ty, self.place(ty.at))).collect();
        values.insert(0, receiver);
        self.pointing_at_keys(arguments, |this| {
            let callees = this.callees(expr, name, &values);
            let modelled = meaning.filter(|_| !callees.is_on_our_type);
            match modelled
                .and_then(|meaning| this.library_method(meaning, &types, &values, expr.at))
            {
                Some(value) => value,
                None if callees.functions.is_empty() => {
                    this.unseen_method(name, &types, &values, expr.at)
                }
                None => this.call_ours(&callees.functions, &types, values, expr.at),
            }
        })
    }

    /// Resolves a method call. The receiver's value is tried first, since it tells the type more
    /// surely than inference from the source.
    fn callees(&mut self, call: &'a Expr, name: &str, values: &[Value<'a>]) -> Callees {
        let program = self.program;
        if program.members_named(name).is_empty() {
            return Callees { functions: Rc::default(), is_on_our_type: false };
        }
        let receiver =
            if let Value::Borrowed(slot) = &values[0] { self.peek(slot) } else { values.first() };
        let ty = match receiver {
            Some(Value::Record(record)) => record.ty(),
            Some(Value::Part(_, Form::Decoded(ty) | Form::Parsed(ty))) => Some(*ty),
            _ => None,
        };
        let mut own = ty.map(|ty| program.members(ty, name)).unwrap_or_default();
        own.retain(|&method| program.function(method).ir.inputs.len() == values.len());
        if !own.is_empty() {
            return Callees { functions: own.into(), is_on_our_type: true };
        }
        let within = self.function();
        let written = self.callees.entry(ByAddress(call)).or_insert_with(|| {
            let mut functions = program.callees(call, within);
            // A trait's default method that some impl overrides may not be the one that runs, so it
            // is not entered.
            functions.retain(|&method| !program.is_overridden(method));
            let receiver = call
                .call()
                .filter(|_| !functions.is_empty())
                .and_then(|(_, parts)| program.type_of(&parts[0], within));
            Callees {
                functions: functions.into(),
                is_on_our_type: receiver.is_some_and(|ty| !is_json_enum(program.ty(ty))),
            }
        });
        written.clone()
    }

    /// Calls a function of the program, or each of its versions under different `cfg`s.
    pub(super) fn call_ours(
        &mut self,
        functions: &[FunctionId],
        types: &[Written<'a>],
        arguments: Vec<Value<'a>>,
        at: Span,
    ) -> Value<'a> {
        let results = functions.iter().map(|&function| {
            self.conditionally_if(functions.len() > 1, |this| {
                this.call_function(function, types, &arguments, at)
            })
        });
        Value::any_of(results)
    }

    fn call_function(
        &mut self,
        function: FunctionId,
        types: &[Written<'a>],
        arguments: &[Value<'a>],
        at: Span,
    ) -> Value<'a> {
        let ir = self.program.function(function).ir;
        let passed = |(index, argument): (usize, &Value<'a>)| {
            let is_lent = ir.inputs.get(index).is_some_and(|input| input.is_mutable);
            if index == 0 && ir.has_receiver && !is_lent {
                self.load(argument)
            } else {
                argument.clone()
            }
        };
        let arguments: Vec<_> = arguments.iter().enumerate().map(passed).collect();
        self.note_handover(function, &arguments, at);
        if self.is_dispatch(&ir.name, &arguments, at) {
            return Value::Unknown;
        }
        match self.detours_to(function, &arguments).filter(|_| self.can_enter(function)) {
            Some(detours) => {
                self.invoke(Invocation { function, arguments, types: types.into(), detours }, at)
            }
            None => {
                arguments
                    .iter()
                    .filter_map(Value::as_text)
                    .for_each(|key| self.read_elsewhere(key, at));
                // The callee may supply its own default for a missing value, so log that it may
                // unwrap the part.
                let as_sent =
                    arguments.iter().filter(|argument| matches!(argument, Value::Part(..)));
                as_sent.for_each(|argument| self.log_parts(argument, at, Fact::Unwrapped));
                let callee = format!("`{}`, which is too deep or recursive to follow", ir.name);
                let unknown = self.call_unseen(&callee, &arguments, at);
                self.typed_result(function).unwrap_or(unknown)
            }
        }
    }

    /// Logs which parts the arm itself passes to `function`.
    fn note_handover(&mut self, function: FunctionId, arguments: &[Value<'a>], at: Span) {
        let Some(course) = self.run.course.clone() else { return };
        let is_from_the_arm =
            self.run.phase == Phase::Arm && self.function() == course.arm.function;
        if is_from_the_arm {
            arguments
                .iter()
                .for_each(|argument| self.log_whole_parts(argument, at, &Fact::HandedTo(function)));
        }
    }

    /// Decides whether to enter a call, since entering all of them would run the whole program.
    /// Returns the callee's count of detours, or `None` to skip it.
    fn detours_to(&mut self, function: FunctionId, arguments: &[Value<'a>]) -> Option<usize> {
        let contents = arguments.iter().map(|argument| self.load(argument).contents());
        let contents = contents.fold(Contents::LEAF, Contents::with);
        if self.leads_to_arm(function) {
            return Some(0);
        } else if self.is_too_deep_for_the_budget()
            || self.is_not_worth_its_cost(function, arguments)
        {
            self.run.log.is_run_specific = true;
            return None;
        } else if contents.has_keys {
            return Some(0);
        } else if !self.run.dispatchers.is_empty() && self.is_short_of_budget() {
            self.run.log.is_run_specific = true;
            return None;
        }
        let follows_constants = self.run.purpose.follows_constants();
        let is_of_interest = |argument: &Value| match argument {
            Value::Text(_, Source::Name | Source::Probe) | Value::Borrowed(_) => true,
            other => follows_constants && !matches!(other, Value::Unknown | Value::NameDependent),
        };
        let ir = self.program.function(function).ir;
        let needs_nothing = follows_constants && ir.inputs.len() == usize::from(ir.has_receiver);
        let is_wanted =
            contents.is_followed() || needs_nothing || arguments.iter().any(is_of_interest);
        let gives_json = |output: &'a Type| {
            is_json(self.program, output, self.program.place(function, output.at))
        };
        let shapes_the_answer = self.run.purpose == Purpose::Reply
            && (self.is_on_every_path() || ir.output.as_ref().is_some_and(gives_json));
        let is_wanted = is_wanted || shapes_the_answer;
        let detours = self.scope().detours + 1;
        let is_in_reach = detours <= self.run.purpose.most_detours();
        (is_in_reach && (is_wanted || self.size_of(function) <= SMALL)).then_some(detours)
    }

    /// Whether the run is too far below the arm for the budget that is left. One long chain of
    /// calls then loses only what is passed down it, and the rest of the arm is still followed.
    fn is_too_deep_for_the_budget(&self) -> bool {
        let is_half_spent = self.run.steps > self.run.purpose.most_steps() / 2;
        let deepest = if is_half_spent { 1 } else { NEAR_THE_ARM };
        self.is_short_of_budget() && self.run.frames.len() > self.run.arm_depth + deepest
    }

    pub(super) fn can_enter(&self, function: FunctionId) -> bool {
        let running = self
            .run
            .frames
            .iter()
            .map(|frame| frame.scope)
            .filter(|&scope| self.run.scopes[scope].function == function);
        let mut scopes: Vec<_> = running.collect();
        scopes.dedup();
        self.run.frames.len() < DEEPEST_CALL && scopes.len() <= DEEPEST_RECURSION
    }

    fn size_of(&mut self, function: FunctionId) -> usize {
        *self.sizes.entry(function).or_insert_with(|| {
            let mut size = 0;
            self.program.function(function).ir.body.walk(&mut |_| size += 1);
            size
        })
    }

    pub(super) fn run_function(&mut self, invocation: &Invocation<'a>) -> Value<'a> {
        let ir = self.program.function(invocation.function).ir;
        let scope =
            self.new_scope(invocation.function, Rc::clone(&invocation.types), invocation.detours);
        let result = self.in_frame(scope, |this| {
            for (input, argument) in ir.inputs.iter().zip(&invocation.arguments) {
                let argument = this.coerce(argument.clone(), &input.ty, this.place(input.ty.at));
                if argument.contents().has_parts && this.is_a_placeholder(invocation.function) {
                    let values = argument
                        .parts()
                        .into_iter()
                        .filter(|(_, form)| *form != Form::Raw || !argument.contents().has_keys);
                    values.for_each(|(node, _)| this.log(node, input.ty.at, Fact::Used));
                }
                this.bind(&input.pattern, argument, input.ty.at);
            }
            this.eval(&ir.body)
        });
        let result = match &ir.output {
            Some(ty) => self.in_frame(scope, |this| this.coerce(result, ty, this.place(ty.at))),
            None => result,
        };
        let result = if result.bare() == Value::Unknown {
            self.typed_result(invocation.function).unwrap_or(result)
        } else {
            result
        };
        let is_shared = |value: &Value| value.contents().is_local();
        if scope > 0 && !is_shared(&result) && !invocation.arguments.iter().any(is_shared) {
            self.run.scopes.truncate(scope);
        }
        result
    }

    /// Whether a function is a stub that uses none of its parameters. What a stub is given counts
    /// as used, since the real function would use it. A handler counts as a stub only if its body
    /// is empty, because it is given all arguments whether it needs them or not.
    fn is_a_placeholder(&self, function: FunctionId) -> bool {
        let ir = self.program.function(function).ir;
        let is_handler = self.run.course.as_ref().is_some_and(|course| matches!(&course.start, Start::Handlers(handlers, _) if handlers.contains(&function)));
        let mut origins =
            (0..ir.locals.len()).map(|local| self.program.origin(function, LocalId(local)));
        !origins
            .any(|origin| origin.is_mentioned && origin.input >= Some(usize::from(ir.has_receiver)))
            && (!is_handler || matches!(&ir.body.kind, Kind::Block(steps) if steps.is_empty()))
    }

    fn unseen_method(
        &mut self,
        name: &str,
        types: &[Written<'a>],
        values: &[Value<'a>],
        at: Span,
    ) -> Value<'a> {
        if self.is_dispatch(name, values, at) {
            return Value::Unknown;
        } else if let Some(built) = self.builder_step(name, types, values, at) {
            return built;
        }
        let [receiver] = values else { return self.call_unseen(&format!("`{name}`"), values, at) };
        // A method without arguments may be an accessor of another crate's envelope, as in
        // `request.arguments()`, so it is followed as a field.
        receiver.map(|option| match option.bare() {
            Value::Part(node, Form::Raw) => {
                self.log(node, at, Fact::Used);
                self.log(node, at, Fact::Opaque(format!("`{name}` is called on it").into()));
                let field = self.field_of_part(node, Form::Raw, name, at);
                self.as_assumed(field)
            }
            other => self.call_unseen(&format!("`{name}`"), &[other], at),
        })
    }

    /// Evaluates a call whose body we cannot see. Its arguments escape, and the strings among them
    /// may be keys that it reads.
    pub(super) fn call_unseen(
        &mut self,
        callee: &str,
        arguments: &[Value<'a>],
        at: Span,
    ) -> Value<'a> {
        let result = Value::made_from(
            &arguments.iter().map(|argument| self.load(argument)).collect::<Vec<_>>(),
        );
        let followed = arguments.iter().filter(|argument| argument.contents().is_followed());
        let followed = Value::any_of(followed.cloned());
        if !followed.is_never() {
            let keys: IndexSet<_> = arguments.iter().filter_map(Value::as_text).collect();
            keys.into_iter().for_each(|key| self.may_read(&followed, key, at));
            self.escape(&followed, at, &format!("it is passed whole to {callee}"));
        }
        result
    }

    /// The `self` of a method, of which only the type is known. For a trait's default method, that
    /// is the type of `sibling`, a method that implements the trait.
    pub(super) fn receiver_of(&self, sibling: FunctionId, method: FunctionId) -> Value<'a> {
        let shape = |ty| &self.program.ty(ty).ir.shape;
        let owner = self.program.function(method).owner;
        let is_provided = owner.is_some_and(|ty| matches!(shape(ty), TypeShape::Trait(_)));
        let owner = if is_provided { self.program.function(sibling).owner } else { owner };
        let owner = owner.filter(|&ty| matches!(shape(ty), TypeShape::Struct(_)));
        owner.map_or(Value::Unknown, |ty| Record::opaque(Tag::Struct(ty)).into())
    }
}

fn may_change_receiver(meaning: Option<Method>, name: &str) -> bool {
    match meaning {
        None | Some(Method::Change(_) | Method::SameMut | Method::Open) => true,
        Some(Method::Lookup(Lookup::GetMut | Lookup::AsMut(_))) => true,
        Some(_) => name.ends_with("_mut") || matches!(name, "take" | "replace" | "next"),
    }
}
