//! Expressions, and the reading of keys.

use std::cell::Cell;
use std::rc::Rc;

use super::value::{Closure, Form, Shape, Value};
use super::{Fact, MOST_STEPS, Need, Node, Phase, Run, Step};
use crate::frontends::{is_none, rejects};
use crate::ir::{BinaryOp, Expr, Kind, Path};
use crate::source::Span;

impl<'a> Run<'_, 'a> {
    pub(super) fn eval(&mut self, expr: &'a Expr) -> Value<'a> {
        self.steps += 1;
        if self.steps > MOST_STEPS {
            return Value::unknown();
        }
        let at = expr.at;
        match &expr.kind {
            Kind::Literal(literal) => match &**literal {
                serde_json::Value::String(text) => Value::text(text),
                serde_json::Value::Bool(flag) => Shape::Flag(*flag).into(),
                serde_json::Value::Number(_) => Shape::Number.into(),
                _ => Value::unknown(),
            },
            Kind::Local(local) => {
                let value = self
                    .frame()
                    .variables
                    .borrow()
                    .get(local.0)
                    .cloned()
                    .unwrap_or_else(Value::unknown);
                if self.phase == Phase::Arm && self.frames.len() <= self.trace_depth() {
                    self.mark_used(&value, at);
                }
                value
            }
            Kind::Path(path) => self.path(expr, path),
            Kind::Call { callee, arguments } => self.call(expr, callee, arguments),
            Kind::Method { name, turbofish, arguments } => {
                self.method(expr, name, turbofish, arguments)
            }
            Kind::Macro { name, arguments } => self.macro_call(name, arguments, at),
            Kind::Field(base, name) => {
                let base = self.eval(base);
                let value = self.field(&base, name);
                if self.phase == Phase::Arm && matches!(base.shape, Shape::Record(_)) {
                    self.mark_used(&value, at);
                }
                value
            }
            // A range slices text or a list.
            Kind::Index(base, range) if matches!(range.kind, Kind::Other(_)) => {
                self.eval(range);
                self.eval(base).without_constants()
            }
            Kind::Index(base, key) => {
                let (base, key_at) = (self.eval(base), key.at);
                let key = self.eval(key);
                self.get(&base, &key, key_at)
            }
            Kind::Try(inner) => {
                let value = self.eval(inner);
                self.demand(&value.needs);
                value.opened()
            }
            Kind::Not(inner) => match self.eval(inner).shape {
                Shape::Flag(flag) => Shape::Flag(!flag).into(),
                _ => Value::unknown(),
            },
            Kind::Binary(op, left, right) => self.binary(*op, left, right),
            Kind::Assign(target, value) => self.assign(target, value),
            Kind::Block(steps) => self.block(steps),
            Kind::Let { pattern, value, otherwise } => {
                self.let_binding(pattern, value.as_deref(), otherwise.as_deref(), at)
            }
            Kind::If { condition, then, otherwise } => {
                self.branch(condition, then, otherwise.as_deref())
            }
            Kind::Match(matched) => self.select(matched, at),
            Kind::For { pattern, items, body } => {
                let (items, was_empty) = (self.eval(items), !self.frame().may_have_ended);
                for item in self.items(&items, at) {
                    self.bind(pattern, item, at);
                    self.conditionally(None, |this| this.eval(body));
                }
                // `for key in keys { if let Some(value) = args.get(key) { return value } }`
                let returned = self.frame().returned.clone();
                if was_empty && matches!(items.shape, Shape::Record(_)) {
                    self.alternatives(vec![returned], at);
                }
                Value::unknown()
            }
            Kind::Loop(body)
            | Kind::Lend(body)
            | Kind::Async(body)
            | Kind::Conditional(_, body) => self.eval(body),
            Kind::Closure { inputs, body } => {
                let (function, variables) =
                    (self.frame().function, Rc::clone(&self.frame().variables));
                Shape::Closure(Rc::new(Closure {
                    inputs,
                    body,
                    function,
                    variables,
                    was_called: Cell::new(false),
                }))
                .into()
            }
            Kind::Return(value) => {
                // A caller may have other ways to the dispatch, so only its own function counts.
                let function = self.frame().function;
                let may_answer =
                    self.phase == Phase::Before && function == self.route.branch.function;
                let returned =
                    value.as_deref().map_or_else(Value::unknown, |value| self.eval(value));
                self.frame().has_answered |= may_answer && self.phase == Phase::After;
                if !value.as_deref().is_some_and(|value| rejects(value) || is_none(value)) {
                    self.demand(&returned.needs);
                    let frame = self.frame();
                    frame.returned = if frame.may_have_ended {
                        Value::any_of([frame.returned.clone(), returned.opened()])
                    } else {
                        returned.opened()
                    };
                    frame.may_have_ended = true;
                }
                Value::unknown()
            }
            Kind::Tuple(parts) | Kind::List(parts) => {
                Value::list(parts.iter().map(|part| self.eval(part)).collect::<Vec<_>>())
            }
            Kind::Map(entries) => {
                let mut entry = |(key, value): &'a (Expr, Expr)| {
                    (
                        self.eval(key)
                            .texts()
                            .and_then(|mut keys| keys.pop())
                            .unwrap_or_default()
                            .to_string(),
                        self.stored(value),
                    )
                };
                Shape::Record(entries.iter().map(&mut entry).collect()).into()
            }
            Kind::Struct { path, fields, rest } => {
                let mut fields: Vec<_> =
                    fields.iter().map(|(name, value)| (name.clone(), self.eval(value))).collect();
                fields.extend(rest.as_deref().map(|rest| ("..".to_owned(), self.eval(rest))));
                self.construct(path, fields, at)
            }
            Kind::Jump(..) | Kind::Other(_) => {
                expr.for_each_child(&mut |child| _ = self.eval(child));
                Value::unknown()
            }
        }
    }

    /// To mention a struct is not yet to use all that is in it.
    fn mark_used(&mut self, value: &Value<'a>, at: Span) {
        for option in value.options() {
            if let Shape::Part(node, _) = option {
                self.log(*node, at, Fact::Used);
            }
        }
    }

    /// The depth of the frame that holds the arm, below which a variable cannot be one of the dispatcher's.
    fn trace_depth(&self) -> usize {
        self.frames
            .iter()
            .rposition(|frame| frame.function == self.route.branch.function)
            .map_or(0, |index| index + 1)
    }

    /// A value that goes into JSON, where any type will do.
    pub(super) fn stored(&mut self, expr: &'a Expr) -> Value<'a> {
        let value = self.eval(expr);
        self.accept_any_type(&value, expr.at);
        value.opened()
    }

    pub(super) fn accept_any_type(&mut self, value: &Value<'a>, at: Span) {
        value
            .parts()
            .into_iter()
            .filter(|(_, form)| *form == Form::Raw)
            .for_each(|(node, _)| self.log(node, at, Fact::TakenAs(None)));
    }

    fn path(&mut self, expr: &'a Expr, path: &'a Path) -> Value<'a> {
        let function = self.frame().function;
        if path.last().contains(char::is_lowercase) {
            return Shape::Named(path, function).into();
        }
        let list = || {
            Some(Value::list(
                self.program.texts(expr, function)?.iter().map(|text| Value::text(text)),
            ))
        };
        self.program
            .text(expr, function)
            .map(|text| Value::text(&text))
            .or_else(list)
            .unwrap_or_else(Value::unknown)
    }

    fn binary(&mut self, op: BinaryOp, left: &'a Expr, right: &'a Expr) -> Value<'a> {
        let first = self.eval(left);
        if let BinaryOp::And | BinaryOp::Or = op {
            let decides = op == BinaryOp::Or;
            if matches!(first.shape, Shape::Flag(flag) if flag == decides) {
                return first;
            }
            let second = self.conditionally(None, |this| this.eval(right));
            return match (&first.shape, &second.shape) {
                (Shape::Flag(_), _) => second,
                (_, Shape::Flag(flag)) if *flag == decides => second,
                (Shape::IsMissing(_), _) | (_, Shape::IsMissing(_)) if decides => {
                    Value::any_of([first, second])
                }
                _ => Value::unknown(),
            };
        }
        let second = self.eval(right);
        if let BinaryOp::Equal | BinaryOp::NotEqual = op {
            self.compare(&first, &second, false, right.at);
            self.compare(&second, &first, false, left.at);
            let are_equal = match (&first.shape, &second.shape) {
                (Shape::Text(a), Shape::Text(b)) => Some(a == b),
                (Shape::Named(a, here), Shape::Named(b, there)) => {
                    self.is_same_variant((a, *here), (b, *there))
                }
                _ => None,
            };
            return are_equal.map_or_else(Value::unknown, |are_equal| {
                Shape::Flag(are_equal == (op == BinaryOp::Equal)).into()
            });
        }
        Value::unknown()
    }

    pub(super) fn compare(
        &mut self,
        value: &Value<'a>,
        with: &Value<'a>,
        ignores_case: bool,
        at: Span,
    ) {
        let Some(texts) = with.texts() else {
            self.lose_sight_of(value, at);
            return self.accept_any_type(value, at);
        };
        for (node, form) in value.parts() {
            if form == Form::Raw {
                self.log(node, at, Fact::TakenAs(Some("string")));
            }
            let ignores_case =
                ignores_case || matches!(form, Form::Plain { ignores_case: true, .. });
            texts.iter().for_each(|text| {
                self.log(node, at, Fact::Compared { text: text.to_string(), ignores_case })
            });
        }
    }

    fn assign(&mut self, target: &'a Expr, value: &'a Expr) -> Value<'a> {
        let assigned = self.eval(value).opened();
        match &target.kind {
            Kind::Local(local) => {
                let is_certain = self.frame().conditions.is_empty();
                if let Some(variable) = self.frame().variables.borrow_mut().get_mut(local.0) {
                    *variable = Value::any_of(
                        (!is_certain).then(|| variable.opened()).into_iter().chain([assigned]),
                    )
                    .without_constants();
                }
            }
            Kind::Index(base, key) => {
                let (base, key) = (self.eval(base), self.eval(key));
                self.write(&base, &key, &assigned, target.at);
            }
            _ => self.escape(&assigned, target.at, || "it is stored".to_owned()),
        }
        Value::unknown()
    }

    pub(super) fn write(
        &mut self,
        object: &Value<'a>,
        key: &Value<'a>,
        value: &Value<'a>,
        at: Span,
    ) {
        for (node, _) in object.parts().into_iter().filter(|(_, form)| form.is_whole()) {
            for key in key.texts().unwrap_or_default() {
                let child = self.tree.child(node, Step::Key(key.to_string()));
                self.log(child, at, Fact::Written);
            }
        }
        self.escape(value, at, || "it is stored".to_owned());
    }

    /// Notes that what is in `value` goes out of sight, and runs the closures that go with it.
    pub(super) fn escape(&mut self, value: &Value<'a>, at: Span, why: impl Fn() -> String) {
        for (node, _) in value.parts().into_iter().filter(|(_, form)| form.is_whole()) {
            self.log(node, at, Fact::Escapes(why()));
        }
        self.lose_sight_of(value, at);
        self.run_uncalled(value, at);
    }

    /// The same, for parts that have been converted, and so have no more keys to read.
    pub(super) fn lose_sight_of(&mut self, value: &Value<'a>, at: Span) {
        for (node, form) in value.parts() {
            let is_struct = matches!(form, Form::Decoded(_));
            self.log(node, at, if is_struct { Fact::Taken } else { Fact::Consulted });
        }
    }

    pub(super) fn field(&mut self, base: &Value<'a>, name: &str) -> Value<'a> {
        let field = |option: &Shape<'a>| match *option {
            Shape::Part(node, Form::Raw) => {
                Value::part(self.tree.child(node, Step::Field(name.to_owned())), Form::Raw)
            }
            Shape::Part(node, Form::Decoded(ty)) => self.decoded_field(node, ty, name),
            Shape::Record(ref fields) => fields
                .iter()
                .find(|(own, _)| own == name)
                .map_or_else(Value::unknown, |(_, value)| value.clone()),
            _ => Value::unknown(),
        };
        Value::any_of(base.options().iter().map(field).collect::<Vec<_>>())
    }

    /// `object[key]`, `object.get(key)`.
    pub(super) fn get(&mut self, object: &Value<'a>, key: &Value<'a>, at: Span) -> Value<'a> {
        let mut found = Vec::new();
        for option in object.options() {
            match (option, key.texts()) {
                (&Shape::Part(node, form), Some(keys)) if form.is_whole() => {
                    self.undecoded.retain(|(undecoded, _)| *undecoded != node);
                    self.log(node, at, Fact::TakenAs(Some("object")));
                    found.extend(
                        keys.iter().map(|key| self.read(node, key, at)).collect::<Vec<_>>(),
                    );
                }
                (&Shape::Part(node, form), None) if form.is_whole() => {
                    if !matches!(key.shape, Shape::Number) && form != Form::Items {
                        self.log(node, at, Fact::Escapes("a key is computed".to_owned()));
                    }
                    found.push(Value::part(self.tree.child(node, Step::Item), Form::Raw));
                }
                // A newtype that derefs to the arguments.
                (Shape::Record(fields), _)
                    if let [(name, inner)] = &fields[..]
                        && name == "0"
                        && !matches!(key.shape, Shape::Number) =>
                {
                    found.push(self.get(inner, key, at))
                }
                (Shape::Record(_), Some(keys)) => found.extend(
                    keys.iter()
                        .map(|key| self.field(&option.clone().into(), key))
                        .collect::<Vec<_>>(),
                ),
                _ => found.push(Value::unknown()),
            }
        }
        Value::any_of(found).needing(object.needs.clone())
    }

    pub(super) fn read(&mut self, object: Node, key: &str, at: Span) -> Value<'a> {
        let node = self.tree.child(object, Step::Key(key.to_owned()));
        self.log(node, at, Fact::Read);
        Value::part(node, Form::Raw).needing([Need::Present(node)])
    }

    /// What a loop or an adapter is given, one round at a time.
    pub(super) fn items(&mut self, list: &Value<'a>, at: Span) -> Vec<Value<'a>> {
        let mut items = Vec::new();
        for option in list.options() {
            match *option {
                Shape::Record(ref fields) => {
                    items.extend(fields.iter().map(|(_, item)| item.clone()))
                }
                Shape::Part(node, form) if form.is_whole() => {
                    if form != Form::Items {
                        self.log(node, at, Fact::Escapes("its keys are iterated over".to_owned()));
                    }
                    items.push(Value::part(self.tree.child(node, Step::Item), Form::Raw));
                }
                _ => items.push(Value::unknown()),
            }
        }
        items
    }
}
