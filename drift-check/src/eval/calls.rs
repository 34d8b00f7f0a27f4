//! Calls of functions and closures.

use std::rc::Rc;

use super::value::{Form, Shape, Value};
use super::{Fact, Need, Phase, Run, Step, is_json};
use crate::frontends::{diverges, fails};
use crate::ir::{Expr, Kind, Pat, Path, Type};
use crate::resolve::{Def, FunctionId};
use crate::source::Span;

const DEEPEST: usize = 24;
/// A plain value is followed only this many calls, to the match that checks it.
const MOST_DETOURS: usize = 3;

impl<'a> Run<'_, 'a> {
    pub(super) fn call(
        &mut self,
        expr: &'a Expr,
        callee: &'a Expr,
        arguments: &'a [Expr],
    ) -> Value<'a> {
        let function = match callee.path() {
            Some(path) => Shape::Named(path, self.frame().function).into(),
            None => self.eval(callee),
        };
        self.note_context_keys(expr, arguments);
        let arguments = arguments.iter().map(|argument| self.eval(argument)).collect();
        // A literal key is a better place to point at than the name of the helper.
        self.with_key_at(expr, |this| this.apply(&function, arguments, expr.at))
    }

    /// `context.path("root")`: an outer layer may have read that key, and put its value there.
    pub(super) fn note_context_keys(&mut self, call: &'a Expr, arguments: &'a [Expr]) {
        let ([Expr { kind: Kind::Local(local), .. }, key], Phase::Arm) = (arguments, self.phase)
        else {
            return;
        };
        let (program, frame) = (self.program, self.frame());
        let is_context = || {
            program.origin(frame.function, *local).input.is_some()
                && frame.variables.borrow().get(local.0).is_some_and(|held| held.parts().is_empty())
                && !program.callees(call, frame.function).is_empty()
        };
        if let Some(text) = key.text().filter(|_| is_context()) {
            self.trace.asked_for.push((text.to_owned(), key.at));
        }
    }

    /// Points the reads of a literal key, wherever they happen, at that literal.
    pub(super) fn with_key_at(
        &mut self,
        call: &'a Expr,
        run: impl FnOnce(&mut Self) -> Value<'a>,
    ) -> Value<'a> {
        let first = self.trace.events.len();
        let value = run(self);
        call.for_each_child(&mut |argument| {
            let Some(text) = argument.text() else { return };
            let is_about_it = |event: &&mut super::Event| {
                self.tree.key(event.node).is_some_and(|(_, key)| key == text)
            };
            self.trace.events[first..]
                .iter_mut()
                .filter(is_about_it)
                .for_each(|event| event.at = argument.at);
        });
        value
    }

    pub(super) fn apply(
        &mut self,
        function: &Value<'a>,
        arguments: Vec<Value<'a>>,
        at: Span,
    ) -> Value<'a> {
        let results = function.options().iter().map(|option| match option {
            Shape::Closure(closure) if self.frames.len() < DEEPEST => {
                closure.was_called.set(true);
                let detours = self.frame().detours;
                self.push_frame(closure.function, Some(Rc::clone(&closure.variables)), detours);
                let mut given = arguments.iter().cloned();
                closure.inputs.iter().for_each(|input| {
                    self.bind(input, given.next().unwrap_or_else(Value::unknown), at)
                });
                let value = self.eval(closure.body);
                self.leave(value, closure.body)
            }
            Shape::Named(path, within) => self.call_path(path, *within, arguments.clone(), at),
            _ => self.call_unseen("a function that is chosen at run time", &arguments, at),
        });
        Value::any_of(results.collect::<Vec<_>>())
    }

    fn call_path(
        &mut self,
        path: &'a Path,
        within: FunctionId,
        mut arguments: Vec<Value<'a>>,
        at: Span,
    ) -> Value<'a> {
        if arguments.iter().all(|argument| {
            matches!(argument.shape, Shape::Unknown | Shape::Number) && argument.needs.is_empty()
        }) {
            return Value::unknown();
        }
        let defs = self.program.resolve(path, self.program.place(within, path.at));
        let functions: Vec<_> = defs
            .iter()
            .filter_map(|def| if let Def::Function(id) = def { Some(*id) } else { None })
            .collect();
        if !functions.is_empty() {
            return self.call_ours(&functions, &path.arguments, within, arguments, at);
        } else if defs.iter().any(|def| matches!(def, Def::Type(_) | Def::Variant(..))) {
            return self.construct(
                path,
                arguments
                    .into_iter()
                    .enumerate()
                    .map(|(index, value)| (index.to_string(), value))
                    .collect(),
                at,
            );
        }
        match (path.last(), arguments.len()) {
            ("Err" | "drop", _) => Value::unknown(),
            ("from_value" | "from_str" | "from_slice" | "from_reader" | "deserialize", 1) => {
                self.deserialize(path, within, arguments.remove(0), at)
            }
            ("Some" | "Ok", 1) => arguments[0].opened(),
            (
                "Object" | "Json" | "Parameters" | "take" | "to_value" | "to_vec" | "to_string"
                | "to_string_pretty" | "ready" | "from" | "Borrowed" | "Owned" | "from_ref",
                1,
            ) => arguments.remove(0),
            ("new" | "pin", 1) if matches!(path.owner(), "Box" | "Arc" | "Rc" | "Mutex") => {
                arguments.remove(0)
            }
            // `Value::as_str`, given as a function.
            (name, 1..)
                if path.owner().starts_with(char::is_uppercase) || path.owner() == "str" =>
            {
                self.known_method(name, &[], &arguments, at).unwrap_or_else(|| {
                    self.call_unseen(&format!("`{}`", path.segments.join("::")), &arguments, at)
                })
            }
            _ => self.call_unseen(&format!("`{}`", path.segments.join("::")), &arguments, at),
        }
    }

    /// Calls a function of the program, or each of its versions under different `cfg`s.
    pub(super) fn call_ours(
        &mut self,
        functions: &[FunctionId],
        turbofish: &'a [Type],
        within: FunctionId,
        arguments: Vec<Value<'a>>,
        at: Span,
    ) -> Value<'a> {
        let parts: Vec<_> = arguments.iter().flat_map(Value::parts).collect();
        let is_whole = parts.iter().any(|(_, form)| form.is_whole())
            || self.phase == Phase::Before
                && !self.trace.has_arrived
                && functions.contains(&self.route.branch.function);
        let detours = if is_whole { 0 } else { self.frame().detours + 1 };
        let mut results = Vec::new();
        for &function in functions {
            if self.phase == Phase::Arm && self.route.branch.function == self.frame().function {
                self.trace.handed.extend(
                    parts
                        .iter()
                        .filter(|(_, form)| form.is_whole())
                        .map(|&(node, _)| (function, node)),
                );
            }
            if function == self.dispatcher.function {
                self.trace.dispatched.extend(parts.iter().map(|&(node, _)| node));
            }
            let is_running = self.frames.iter().any(|frame| frame.function == function);
            let name = || {
                format!(
                    "`{}`, which is too deep or recursive to follow",
                    self.program.function(function).ir.name
                )
            };
            if is_whole && (is_running || self.frames.len() >= DEEPEST) {
                results.push(self.call_unseen(&name(), &arguments, at));
            } else if is_whole || !parts.is_empty() && !is_running && detours <= MOST_DETOURS {
                let mut result = self.enter(function, arguments.clone(), detours);
                if let Some(ty) = turbofish.first() {
                    result = self.coerce(result, ty, self.program.place(within, ty.at), within);
                }
                results.push(result);
            } else {
                arguments.iter().for_each(|argument| self.lose_sight_of(argument, at));
            }
        }
        arguments.iter().for_each(|argument| self.run_uncalled(argument, at));
        Value::any_of(results)
    }

    pub(super) fn enter(
        &mut self,
        function: FunctionId,
        arguments: Vec<Value<'a>>,
        detours: usize,
    ) -> Value<'a> {
        let ir = self.program.function(function).ir;
        self.push_frame(function, None, detours);
        for (input, argument) in ir.inputs.iter().zip(arguments) {
            let argument = self.coerce(
                argument,
                &input.ty,
                self.program.place(function, input.ty.at),
                function,
            );
            self.bind(&input.pattern, argument, ir.at);
        }
        let value = self.eval(&ir.body);
        let mut value = self.as_result_of(function, value);
        // A closure that is returned may still read the request, and is not followed any further.
        self.run_uncalled(&value, ir.at);
        let variables = Rc::clone(&self.frame().variables);
        value = self.leave(value, &ir.body);
        if let Some(ty) = &ir.output {
            self.push_frame(function, Some(Rc::clone(&variables)), detours);
            value = self.coerce(value, ty, self.program.place(function, ty.at), function);
            self.frames.pop();
        }
        // Closures hold the variables that hold them.
        variables.borrow_mut().clear();
        // A constant that is returned may be one of an `Option` that is not always `Some`.
        value.without_constants()
    }

    /// A missing value fails the call only if the function can give a `None` or an `Err` for it.
    pub(super) fn as_result_of(&self, function: FunctionId, mut value: Value<'a>) -> Value<'a> {
        let output = self.program.function(function).ir.output.as_ref().map_or("", |ty| ty.last());
        let is_plain = matches!(output, "" | "Value" | "String" | "bool");
        value.needs.retain(|need| !is_plain || !matches!(need, Need::Present(_)));
        value
    }

    fn leave(&mut self, value: Value<'a>, body: &Expr) -> Value<'a> {
        self.demand(&value.needs);
        let frame = self.frames.pop().expect("a frame was pushed");
        let last = (!diverges(body) && !fails(body)).then(|| value.opened());
        Value::any_of(last.into_iter().chain(frame.may_have_ended.then_some(frame.returned)))
            .needing(frame.needs)
    }

    /// A call that cannot be seen into. Its string arguments may be keys that it reads.
    pub(super) fn call_unseen(
        &mut self,
        callee: &str,
        arguments: &[Value<'a>],
        at: Span,
    ) -> Value<'a> {
        let keys: Vec<_> = arguments.iter().filter_map(Value::texts).flatten().collect();
        for argument in arguments {
            for (object, _) in argument.parts().into_iter().filter(|(_, form)| form.is_whole()) {
                for key in &keys {
                    let node = self.tree.child(object, Step::Key(key.to_string()));
                    self.log(node, at, Fact::MayBeRead);
                }
            }
            self.escape(argument, at, || format!("it is passed whole to {callee}"));
        }
        Value::unknown()
    }

    /// A closure that was handed to other code will be called by it.
    pub(super) fn run_uncalled(&mut self, value: &Value<'a>, at: Span) {
        for option in value.options() {
            if matches!(option, Shape::Closure(closure) if !closure.was_called.get()) {
                let result = self
                    .conditionally(None, |this| this.apply(&option.clone().into(), Vec::new(), at));
                self.escape(&result, at, || "it is returned from a closure".to_owned());
            }
        }
    }

    /// The inputs for a closure in a table: the arguments go to each one that may be JSON.
    pub(super) fn closure_inputs(
        &self,
        closure: &Value<'a>,
        arguments: &Value<'a>,
    ) -> Vec<Value<'a>> {
        let Shape::Closure(closure) = &closure.shape else { return Vec::new() };
        let may_be_json = |(index, input): (usize, &'a Pat)| match input {
            Pat::Typed(_, ty) => {
                is_json(self.program, ty, self.program.place(closure.function, ty.at))
            }
            _ => index + 1 == closure.inputs.len(),
        };
        closure
            .inputs
            .iter()
            .enumerate()
            .map(|input| if may_be_json(input) { arguments.clone() } else { Value::unknown() })
            .collect()
    }

    fn deserialize(
        &mut self,
        path: &'a Path,
        within: FunctionId,
        source: Value<'a>,
        at: Span,
    ) -> Value<'a> {
        let place = self.program.place(within, path.at);
        let owner =
            Path { segments: path.segments[..path.segments.len() - 1].to_vec(), ..Path::default() };
        let own_type = self
            .program
            .resolve(&owner, place)
            .into_iter()
            .find_map(|def| if let Def::Type(id) = def { Some(id) } else { None });
        let is_parse = path.last() == "from_str" && path.owner().starts_with(char::is_uppercase)
            || matches!(path.owner(), "u32" | "u64" | "i64" | "usize" | "f64");
        let mut results = Vec::new();
        for option in source.options() {
            results.push(match *option {
                Shape::Part(node, Form::Plain { ignores_case, .. }) if is_parse => {
                    Value::part(node, Form::Parsed { ignores_case }).needing([Need::Converts(node)])
                }
                Shape::Part(node, _) => {
                    self.undecoded.push((node, at));
                    Value::part(node, Form::Deserialized).needing([Need::Converts(node)])
                }
                // An object that the code has built may hold the arguments under a key of its own.
                ref other => {
                    self.escape(&other.clone().into(), at, || {
                        "it is wrapped in other JSON and deserialized".to_owned()
                    });
                    Value::unknown()
                }
            });
        }
        let value = Value::any_of(results).needing(source.needs);
        match (own_type, path.arguments.first()) {
            (Some(ty), _) => {
                self.complete(value, |this, node, form| this.take_as_ours(node, form, ty, at))
            }
            (None, Some(ty)) => self.coerce(value, ty, place, within),
            (None, None) => value,
        }
    }
}
