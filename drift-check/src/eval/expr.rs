//! Evaluates expressions, other than calls and control flow.

use std::rc::Rc;

use super::Evaluator;
use super::collection::{Entry, List, Record, Tag};
use super::numbers::arithmetic;
use super::trace::Fact;
use super::value::{ByAddress, Form, Value};
use crate::ir::{BinaryOp, Expr, Kind, Path};
use crate::models;
use crate::source::Span;

/// The deepest that expressions may nest, counting those of the callers. Each level takes stack.
const DEEPEST: usize = 20_000;
/// The greatest weight of a value. One that doubles at each step would fill the memory long before
/// the steps ran out.
const HEAVIEST: usize = 1 << 21;

impl<'a> Evaluator<'_, 'a> {
    /// The value of an expression, which may be a mutable borrow.
    pub(super) fn eval(&mut self, expr: &'a Expr) -> Value<'a> {
        self.run.steps += 1;
        if self.run.depth > DEEPEST {
            return self.give_up();
        }
        if self.is_out_of_budget() {
            return Value::Unknown;
        }
        self.run.depth += 1;
        let value = self.compute(expr);
        self.run.depth -= 1;
        if value.contents().weight > HEAVIEST {
            return self.give_up();
        }
        self.note_if_built(&value, expr);
        value
    }

    /// The value of an expression, read through any borrow.
    pub(super) fn value(&mut self, expr: &'a Expr) -> Value<'a> {
        let value = self.eval(expr);
        self.load(&value)
    }

    /// Evaluates expressions in order. `None` if one of them diverges.
    pub(super) fn eval_all(
        &mut self,
        exprs: impl IntoIterator<Item = &'a Expr>,
    ) -> Option<Vec<Value<'a>>> {
        exprs
            .into_iter()
            .map(|expr| Some(self.eval(expr)).filter(|value| !value.is_never()))
            .collect()
    }

    fn compute(&mut self, expr: &'a Expr) -> Value<'a> {
        let at = expr.at;
        match &expr.kind {
            Kind::Literal(literal) => Value::from_json(literal),
            Kind::Local(local) => {
                let value = self.scope().variables[local.0].value.clone();
                self.as_assumed(value)
            }
            Kind::Path(path) => self.path(path),
            Kind::Call { callee, arguments } => self.call(expr, callee, arguments),
            Kind::Method { name, turbofish, arguments } => {
                self.method(expr, name, turbofish, arguments)
            }
            Kind::Macro { name, arguments } => self.macro_call(name, arguments, at),
            Kind::Field(base, name) => {
                let base = self.eval(base);
                self.field(&base, name, at)
            }
            Kind::Index(base, key) => {
                let base = self.eval(base);
                self.index(&base, key)
            }
            Kind::Lend(place) => self.lend(place),
            Kind::Try(inner) => {
                let value = self.eval(inner);
                self.log_parts(&value, expr.at, Fact::Demanded);
                self.try_operator(&value)
            }
            Kind::Not(inner) => {
                let value = self.value(inner);
                value
                    .truth()
                    .map_or_else(|| self.opaque_operation(&[value], at), |flag| Value::Bool(!flag))
            }
            Kind::Binary(op, left, right) => self.binary(*op, left, right),
            Kind::Assign(target, value) => self.assign(target, value),
            Kind::Block(steps) => self.block(expr, steps),
            Kind::Async(block) => self.in_frame(self.scope_index(), |this| this.eval(block)),
            Kind::Let { pattern, value, otherwise } => {
                self.let_binding(pattern, value.as_deref(), otherwise.as_deref(), at)
            }
            Kind::If { condition, then, otherwise } => {
                self.if_expr(condition, then, otherwise.as_deref())
            }
            Kind::Match(matched) => self.match_expr(matched, at),
            Kind::For { pattern, items, body } => self.for_loop(pattern, items, body),
            Kind::Loop(body) => self.endless_loop(body),
            Kind::Conditional(_, step) => self.under_cfg(step),
            Kind::Closure { .. } => Value::Closure(ByAddress(expr), self.scope_index()),
            Kind::Return(value) => {
                let value = value.as_deref().map_or(Value::Null, |value| self.eval(value));
                self.return_with(value)
            }
            Kind::Jump(jump, value) => self.jump(*jump, value.as_deref()),
            Kind::Tuple(parts) => {
                let Some(parts) = self.eval_all(parts) else { return Value::Never };
                parts.iter().for_each(|part| self.log_parts(part, at, Fact::Carried));
                List::of(parts).into()
            }
            Kind::List(items) => {
                self.eval_all(items).map_or(Value::Never, |items| List::of(items).into())
            }
            Kind::Map(entries) => self.map_literal(entries),
            Kind::Struct { path, fields, rest } => {
                self.struct_literal(path, fields, rest.as_deref())
            }
            Kind::Range { start, end, .. } => self
                .eval_all([&**start, end])
                .map_or(Value::Never, |ends| self.opaque_operation(&ends, at)),
            Kind::Other(parts) => {
                self.eval_all(parts).map_or(Value::Never, |parts| self.opaque_operation(&parts, at))
            }
        }
    }

    /// Evaluates an operation that we do not model. It uses its operands, reads no key from them,
    /// and has an unknown result.
    pub(super) fn opaque_operation(&mut self, operands: &[Value<'a>], at: Span) -> Value<'a> {
        operands.iter().for_each(|operand| self.consume(operand, at));
        Value::made_from(operands)
    }

    pub(super) fn index(&mut self, base: &Value<'a>, key: &'a Expr) -> Value<'a> {
        let position = self.value(key);
        // Indexing with a range takes a slice, and reads no key.
        if matches!(key.kind, Kind::Range { .. } | Kind::Other(_)) {
            let whole = self.load(base);
            return if whole.contents().has_parts {
                whole.or(Value::Unknown)
            } else {
                Value::made_from([&whole])
            };
        }
        let found = self.get(base, &position, key.at);
        found.map(|option| if *option == Value::Absent { Value::Null } else { option.clone() })
    }

    fn binary(&mut self, op: BinaryOp, left: &'a Expr, right: &'a Expr) -> Value<'a> {
        if let BinaryOp::And | BinaryOp::Or = op {
            return self.short_circuit(op == BinaryOp::Or, left, right);
        }
        let first = if op == BinaryOp::Update { self.lend(left) } else { self.value(left) };
        let second = if first.is_never() { Value::Never } else { self.value(right) };
        match op {
            _ if second.is_never() => Value::Never,
            BinaryOp::Equal | BinaryOp::NotEqual => {
                let are_equal = self.compare(&first, &second, left.at);
                are_equal
                    .truth()
                    .map_or(are_equal, |flag| Value::Bool(flag == (op == BinaryOp::Equal)))
            }
            BinaryOp::Add if first.is_text() => self.joined(vec![first, second], left.at),
            BinaryOp::Update => {
                self.escape(&second, right.at, "it is stored");
                self.escape(&first, left.at, "it is changed");
                Value::Null
            }
            BinaryOp::Less | BinaryOp::LessOrEqual => {
                self.is_below(&first, &second, op == BinaryOp::LessOrEqual, left.at)
            }
            BinaryOp::Greater | BinaryOp::GreaterOrEqual => {
                self.is_below(&second, &first, op == BinaryOp::GreaterOrEqual, left.at)
            }
            // Arithmetic on variables is left unknown. A counter would give each call of a helper
            // different arguments, so that no summary could be reused.
            _ if [left, right].iter().any(|side| matches!(side.kind, Kind::Local(_))) => {
                self.opaque_operation(&[first, second], left.at)
            }
            _ => arithmetic(op, &first, &second)
                .unwrap_or_else(|| self.opaque_operation(&[first, second], left.at)),
        }
    }

    /// Evaluates `&&` or `||`. `decides` is the value of the left side that skips the right: `true`
    /// for `||`.
    fn short_circuit(&mut self, decides: bool, left: &'a Expr, right: &'a Expr) -> Value<'a> {
        let first = self.value(left);
        match first.truth() {
            _ if first.is_never() => Value::Never,
            Some(flag) if flag == decides => first,
            Some(_) => self.value(right),
            None => {
                let second = self.under_condition(&first, left.at, |this| this.value(right));
                let result = self.opaque_operation(&[first, second.clone()], left.at);
                if second.truth() == Some(decides) { second } else { result }
            }
        }
    }

    fn map_literal(&mut self, entries: &'a [(Expr, Expr)]) -> Value<'a> {
        let mut record = Record::new(Tag::Map);
        for (key, expr) in entries {
            let (key, value) = (self.value(key), self.value(expr));
            if value.is_never() {
                return Value::Never;
            }
            let value = self.serialized(&value, expr.at);
            self.put(&mut record, &key, Entry::certain(value), expr.at);
        }
        record.into()
    }

    /// Adds an entry. If its key is not known, the record may hold anything from then on.
    pub(super) fn put(
        &mut self,
        record: &mut Record<'a>,
        key: &Value<'a>,
        entry: Entry<'a>,
        at: Span,
    ) {
        if let Some(key) = key.as_text() {
            self.note_field_outside_arm(record, key, &entry.value, at);
            return record.insert(Rc::clone(key), entry);
        }
        (record.is_open, record.written_from) = (true, None);
        self.consume(key, at);
        self.escape(&entry.value, at, "it is stored");
    }

    fn struct_literal(
        &mut self,
        path: &'a Path,
        fields: &'a [(String, Expr)],
        rest: Option<&'a Expr>,
    ) -> Value<'a> {
        let Some(values) = self.eval_all(fields.iter().map(|(_, value)| value)) else {
            return Value::Never;
        };
        let tag = self.resolve(path, self.function()).tag();
        let mut record = match rest.map(|rest| self.value(rest)) {
            None => Record::new(tag),
            Some(Value::Record(rest)) => Record { tag, ..Rc::unwrap_or_clone(rest) },
            Some(unknown) => {
                self.escape(&unknown, path.at, "it is stored");
                Record::opaque(tag)
            }
        };
        self.fill(
            &mut record,
            fields.iter().map(|(name, _)| name.as_str().into()).zip(values),
            path.at,
        );
        record.into()
    }

    /// Fills in the fields of a struct or variant. Their declared types finish any pending
    /// conversion.
    pub(super) fn fill(
        &mut self,
        record: &mut Record<'a>,
        fields: impl Iterator<Item = (Rc<str>, Value<'a>)>,
        at: Span,
    ) {
        for (name, mut value) in fields {
            if let Some((ty, place)) =
                self.field_type(record.tag, &name).filter(|_| value.contents().has_parts)
            {
                value = self.coerce(value, ty, place);
            }
            self.log_parts(&value, at, Fact::Carried);
            self.note_field_outside_arm(record, &name, &value, at);
            record.insert(name, Entry::certain(value));
        }
    }

    pub(super) fn field(&mut self, base: &Value<'a>, name: &str, at: Span) -> Value<'a> {
        let field = base.map(|option| match option {
            Value::Present(inner) => self.field(inner, name, at),
            Value::Borrowed(slot) => self.lend_inside(slot, name.into()),
            // A JSON object has no Rust fields, so this is the `.schema` of a schema that schemars
            // derived.
            Value::Record(record)
                if record.tag == Tag::Map && name == models::ROOT_SCHEMA_FIELD =>
            {
                option.clone()
            }
            Value::Record(record) => {
                record.fields.get(name).map_or(Value::Unknown, |entry| entry.value.clone())
            }
            Value::List(list) => name.parse().ok().map_or(Value::Unknown, |index| list.item(index)),
            Value::Part(node, Form::Decoded(ty)) => self.decoded_field(*node, *ty, None, name, at),
            Value::Part(node, form) => self.field_of_part(*node, *form, name, at),
            other => Value::made_from([other]),
        });
        self.as_assumed(field)
    }
}

impl<'a> List<'a> {
    pub fn item(&self, index: usize) -> Value<'a> {
        match self.entries.get(index) {
            Some(entry) if self.entries[..=index].iter().all(|entry| entry.is_certain) => {
                entry.value.clone()
            }
            _ => self.any_item(),
        }
    }

    pub fn any_item(&self) -> Value<'a> {
        Value::any_of(self.entries.iter().map(|entry| entry.value.clone())).or(Value::Unknown)
    }
}
