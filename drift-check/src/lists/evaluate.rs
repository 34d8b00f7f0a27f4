//! Runs the code that builds a tool list, as far as it is made of constants.

use serde_json::Value;

use super::schemas::derived_schema;
use super::{UNKNOWN, field};
use crate::ir::{BinaryOp, Expr, Kind, Pat, Path};
use crate::resolve::{FunctionId, Program};
use crate::shape::{Member, Shapes, Side};

const MOST_STEPS: usize = 500_000;
const DEEPEST: usize = 12;
/// Values that double at each step would fill the memory long before the steps ran out.
const MOST_BYTES: usize = 256 << 20;

pub struct Evaluator<'p, 'a> {
    pub(super) program: &'p Program<'a>,
    frames: Vec<Frame>,
    steps: usize,
    bytes: usize,
    definitions: Vec<(Value, &'a Expr)>,
}

pub(super) struct Frame {
    pub function: FunctionId,
    pub variables: Vec<Value>,
    returned: Option<Value>,
    /// Under a condition that cannot be told, code is run as if it held, but does not return.
    doubts: usize,
}

pub(super) fn unknown() -> Value {
    UNKNOWN.into()
}

fn size(value: &Value) -> usize {
    32 + match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(size).sum(),
        Value::Object(fields) => fields.iter().map(|(key, value)| key.len() + size(value)).sum(),
        _ => 0,
    }
}

impl<'p, 'a> Evaluator<'p, 'a> {
    pub fn new(program: &'p Program<'a>) -> Evaluator<'p, 'a> {
        Evaluator { program, frames: Vec::new(), steps: 0, bytes: 0, definitions: Vec::new() }
    }

    /// Each object with a name that the function's own expressions give, innermost first; and the list that it returns.
    pub fn definitions(mut self, function: FunctionId) -> (Vec<(Value, &'a Expr)>, Vec<Value>) {
        let result = self.run(function, Vec::new());
        // What it returns may have been changed since it was written out.
        let list = field(&result, &["tools"]).unwrap_or(&result).as_array().into_iter().flatten();
        (self.definitions, list.cloned().collect())
    }

    pub fn run(&mut self, function: FunctionId, arguments: Vec<Value>) -> Value {
        self.run_and_keep_inputs(function, arguments).0
    }

    /// The result, and what the inputs have become: a helper may change them through `&mut`.
    fn run_and_keep_inputs(
        &mut self,
        function: FunctionId,
        arguments: Vec<Value>,
    ) -> (Value, Vec<Option<Value>>) {
        if self.frames.len() >= DEEPEST
            || self.frames.iter().any(|frame| frame.function == function)
        {
            return (unknown(), Vec::new());
        }
        let ir = self.program.function(function).ir;
        self.frames.push(Frame {
            function,
            variables: vec![unknown(); ir.locals.len()],
            returned: None,
            doubts: 0,
        });
        ir.inputs
            .iter()
            .zip(arguments)
            .for_each(|(input, argument)| _ = self.bind(&input.pattern, argument));
        let value = self.eval(&ir.body);
        let mut frame = self.frames.pop().expect("a frame was pushed");
        let changed = |input: &crate::ir::Input| {
            if let (Pat::Bind(local, _), true) = (&input.pattern, input.is_mutable) {
                Some(frame.variables[local.0].take())
            } else {
                None
            }
        };
        let inputs = ir.inputs.iter().map(changed).collect();
        (frame.returned.unwrap_or(value), inputs)
    }

    pub(super) fn frame(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("expressions are evaluated inside a frame")
    }

    pub(super) fn eval(&mut self, expr: &'a Expr) -> Value {
        self.steps += 1;
        if self.steps > MOST_STEPS || self.bytes > MOST_BYTES || self.frame().returned.is_some() {
            return unknown();
        }
        let (program, function) = (self.program, self.frame().function);
        let value = derived_schema(program, expr, function).unwrap_or_else(|| self.compute(expr));
        if matches!(
            expr.kind,
            Kind::Local(_) | Kind::Path(_) | Kind::Method { .. } | Kind::Macro { .. }
        ) {
            self.bytes += size(&value);
        }
        let is_built = matches!(
            expr.kind,
            Kind::Map(_)
                | Kind::Struct { .. }
                | Kind::Call { .. }
                | Kind::Method { .. }
                | Kind::Block(_)
        );
        if self.frames.len() == 1 {
            match &value {
                Value::Array(parts) if matches!(expr.kind, Kind::Tuple(_)) => self
                    .definitions
                    .extend(super::methods::positional_tool(parts).map(|tool| (tool, expr))),
                _ if is_built && field(&value, &["name", "function"]).is_some() => {
                    self.definitions.push((value.clone(), expr))
                }
                _ => {}
            }
        }
        value
    }

    fn compute(&mut self, expr: &'a Expr) -> Value {
        match &expr.kind {
            Kind::Literal(value) => (**value).clone(),
            Kind::Local(local) => self.frame().variables[local.0].clone(),
            Kind::Path(path) => self.path(expr, path),
            Kind::Call { arguments, .. } | Kind::Method { arguments, .. } => {
                self.call(expr, arguments)
            }
            Kind::Macro { name, arguments } => self.macro_call(name, arguments),
            Kind::Field(base, name) => {
                let base = self.eval(base);
                member(&base, name)
            }
            Kind::Index(base, key) => match (self.eval(base), self.eval(key)) {
                (base, Value::String(key)) => member(&base, &key),
                (base, key) => member(&base, &key.to_string()),
            },
            Kind::Try(inner)
            | Kind::Lend(inner)
            | Kind::Async(inner)
            | Kind::Conditional(_, inner) => self.eval(inner),
            Kind::Not(inner) => {
                self.eval(inner).as_bool().map_or_else(unknown, |flag| (!flag).into())
            }
            Kind::Binary(op, left, right) => binary(*op, self.eval(left), self.eval(right)),
            Kind::Assign(target, value) => {
                let value = self.eval(value);
                self.store(target, value);
                Value::Null
            }
            Kind::Block(steps) => steps.iter().fold(Value::Null, |_, step| self.eval(step)),
            Kind::Let { pattern, value, .. } => {
                let computed = value.as_ref().map_or_else(unknown, |value| self.eval(value));
                self.bind(pattern, computed).map_or_else(unknown, Value::Bool)
            }
            Kind::If { condition, then, otherwise } => match self.eval(condition).as_bool() {
                Some(true) => self.eval(then),
                Some(false) => {
                    otherwise.as_ref().map_or(Value::Null, |otherwise| self.eval(otherwise))
                }
                None => self.in_doubt([&**then].into_iter().chain(otherwise.as_deref())),
            },
            Kind::Match(matched) => {
                let scrutinee = self.eval(&matched.scrutinee);
                let mut possible = Vec::new();
                for arm in &matched.arms {
                    match self.bind(&arm.pattern, scrutinee.clone()) {
                        Some(true) if possible.is_empty() && arm.guard.is_none() => {
                            return self.eval(&arm.body);
                        }
                        Some(false) => {}
                        _ => possible.push(&arm.body),
                    }
                }
                self.in_doubt(possible)
            }
            Kind::For { pattern, items, body } => {
                let mut changed = Vec::new();
                for item in super::methods::items(self.eval(items)) {
                    self.bind(pattern, item);
                    self.eval(body);
                    changed.extend(if let Pat::Bind(local, _) = **pattern {
                        Some(self.frame().variables[local.0].take())
                    } else {
                        None
                    });
                }
                // `for tool in &mut tools`
                if let Some(Value::Array(list)) = self
                    .slot(items)
                    .filter(|list| list.as_array().is_some_and(|list| list.len() == changed.len()))
                {
                    *list = changed;
                }
                Value::Null
            }
            Kind::Return(value) => {
                let value = value.as_ref().map_or(Value::Null, |value| self.eval(value));
                let frame = self.frame();
                frame.returned = (frame.doubts == 0).then_some(value);
                unknown()
            }
            Kind::Tuple(parts) | Kind::List(parts) => {
                parts.iter().map(|part| self.eval(part)).collect()
            }
            Kind::Map(entries) => entries
                .iter()
                .map(|(key, value)| {
                    (self.eval(key).as_str().unwrap_or(UNKNOWN).to_owned(), self.eval(value))
                })
                .collect(),
            Kind::Struct { path, fields, rest } => self.record(path, fields, rest.as_deref()),
            Kind::Closure { body, .. } => self.in_doubt([&**body]),
            Kind::Loop(_) | Kind::Jump(..) | Kind::Other(_) => unknown(),
        }
    }

    fn in_doubt(&mut self, branches: impl IntoIterator<Item = &'a Expr>) -> Value {
        self.frame().doubts += 1;
        let mut values: Vec<_> = branches.into_iter().map(|branch| self.eval(branch)).collect();
        self.frame().doubts -= 1;
        values.dedup();
        if values.len() == 1 { values.remove(0) } else { unknown() }
    }

    pub(super) fn variant_name(&mut self, path: &'a Path) -> Option<String> {
        let (ty, index) = self
            .program
            .variant_at(path, self.program.place(self.frames.last()?.function, path.at))?;
        Some(
            Shapes::new(self.program)
                .selecting_names(ty, index)
                .into_iter()
                .next()
                .unwrap_or_else(|| path.last().to_owned()),
        )
    }

    fn path(&mut self, expr: &'a Expr, path: &'a Path) -> Value {
        let function = self.frame().function;
        match self.program.callees(expr, function).first() {
            Some(&constant) if self.program.function(constant).is_constant => {
                self.run(constant, Vec::new())
            }
            // `input_schema: read_schema`, to be called when the list is sent.
            Some(&function) if self.program.function(function).ir.inputs.is_empty() => {
                self.run(function, Vec::new())
            }
            _ if matches!(path.last(), "None" | "Null") => Value::Null,
            _ => self.variant_name(path).map_or_else(unknown, Value::from),
        }
    }

    fn call(&mut self, expr: &'a Expr, arguments: &'a [Expr]) -> Value {
        let function = self.frame().function;
        if let Kind::Call { callee, .. } = &expr.kind
            && let Kind::Local(local) = callee.kind
        {
            let values = arguments.iter().map(|argument| self.eval(argument)).collect();
            return self
                .program
                .origin(function, local)
                .value
                .map_or_else(unknown, |closure| self.apply(closure, values));
        }
        if let (Kind::Call { callee, .. }, []) = (&expr.kind, arguments)
            && let Kind::Field(..) = callee.kind
        {
            return self.eval(callee);
        }
        // `registry.register(name, description, schema, handler)`
        if let (Kind::Method { .. }, [_, name, description, schema, _], 1) =
            (&expr.kind, arguments, self.frames.len())
        {
            let parts = [name, description, schema].map(|part| self.eval(part));
            self.definitions
                .extend(super::methods::positional_tool(&parts).map(|tool| (tool, expr)));
        }
        if let Some(method) = self.method_of_variant(expr, arguments) {
            let variant = self.eval(&arguments[0]);
            return self.run(method, vec![variant]);
        }
        let is_builtin = matches!(expr.kind, Kind::Method { .. })
            && self.program.type_of(&arguments[0], function).is_none()
            && expr.call().is_some_and(|(name, _)| super::methods::converts(name));
        let Some(&callee) = self.program.callees(expr, function).first().filter(|_| !is_builtin)
        else {
            return self.builtin(expr, arguments);
        };
        let values: Vec<_> = arguments.iter().map(|argument| self.eval(argument)).collect();
        // With nothing known to work on, it can only be of use if it needs nothing.
        if !values.is_empty()
            && values.iter().all(|value| value == UNKNOWN)
            && self.frames.len() > 1
        {
            return unknown();
        }
        let (value, inputs) = self.run_and_keep_inputs(callee, values);
        arguments.iter().zip(inputs).for_each(|(argument, changed)| {
            changed.into_iter().for_each(|changed| self.store(argument, changed))
        });
        value
    }

    /// A variant is held as its name, so `kind.as_str()` must not pass as a mere conversion.
    fn method_of_variant(&mut self, expr: &'a Expr, arguments: &'a [Expr]) -> Option<FunctionId> {
        let (
            Kind::Method { name, .. },
            [receiver @ Expr { kind: Kind::Local(_) | Kind::Field(..), .. }],
        ) = (&expr.kind, arguments)
        else {
            return None;
        };
        let (program, value) = (self.program, self.eval(receiver));
        let has_variant =
            |ty| program.ty(ty).variants().iter().any(|variant| value == variant.name);
        program
            .members_named(name)
            .iter()
            .copied()
            .find(|&method| program.function(method).owner.is_some_and(has_variant))
    }

    /// Calls a closure that is written in the current function, or a function by its path.
    pub(super) fn apply(&mut self, callee: &'a Expr, arguments: Vec<Value>) -> Value {
        let function = self.frame().function;
        match (&callee.kind, self.program.callees(callee, function).first()) {
            (Kind::Closure { inputs, body }, _) => {
                inputs
                    .iter()
                    .zip(arguments)
                    .for_each(|(input, argument)| _ = self.bind(input, argument));
                let value = self.eval(body);
                self.frame().returned.take().unwrap_or(value)
            }
            (_, Some(&callee)) => self.run(callee, arguments),
            (Kind::Path(path), None) if super::methods::converts(path.last()) => {
                arguments.into_iter().next().unwrap_or_else(unknown)
            }
            _ => unknown(),
        }
    }

    /// A struct, as serde would write it.
    fn record(
        &mut self,
        path: &'a Path,
        fields: &'a [(String, Expr)],
        rest: Option<&'a Expr>,
    ) -> Value {
        let (program, function) = (self.program, self.frame().function);
        let declared = program.named_type(path, program.place(function, path.at));
        let shapes = Shapes::new(program);
        let written = declared.and_then(|id| shapes.of_named(id, Side::Write).object());
        let mut record =
            rest.and_then(|rest| self.eval(rest).as_object().cloned()).unwrap_or_default();
        for (name, value) in fields {
            let key = match declared.map(|id| shapes.member(id, None, name, Side::Write)) {
                Some(Member::Key(key)) => key,
                _ => name.clone(),
            };
            let value = self.eval(value);
            let is_empty = value.is_null() || value.as_array().is_some_and(Vec::is_empty);
            let mut written = written.iter().flat_map(|object| &object.fields);
            let is_skippable = written.any(|field| {
                field.name == key && field.presence == crate::shape::Presence::Optional
            });
            if !(is_empty && is_skippable) {
                record.insert(key, value);
            }
        }
        record.into()
    }
}

pub(super) fn member(value: &Value, name: &str) -> Value {
    let found = match value {
        Value::Array(items) => name.parse().ok().and_then(|index: usize| items.get(index)),
        Value::Object(fields) if fields.contains_key(UNKNOWN) => fields.get(name),
        Value::Object(fields) => {
            fields.get(name).or(field(value, &[&super::plain(name)])).or(Some(&Value::Null))
        }
        _ => None,
    };
    found.cloned().unwrap_or_else(unknown)
}

fn binary(op: BinaryOp, left: Value, right: Value) -> Value {
    let are_known = super::is_exact(&left) && super::is_exact(&right);
    match (op, &left, &right) {
        (BinaryOp::Add, Value::String(left), Value::String(right)) => {
            format!("{left}{right}").into()
        }
        (BinaryOp::Equal | BinaryOp::NotEqual, ..) if are_known => {
            ((left == right) == (op == BinaryOp::Equal)).into()
        }
        (BinaryOp::And, Value::Bool(left), Value::Bool(right)) => (*left && *right).into(),
        (BinaryOp::Or, Value::Bool(left), Value::Bool(right)) => (*left || *right).into(),
        _ => unknown(),
    }
}
