//! Evaluates the methods of `Option` and `Result`.

use crate::eval::Evaluator;
use crate::eval::collection::List;
use crate::eval::trace::Fact;
use crate::eval::value::{Form, Value};
use crate::models::OptionMethod;
use crate::shape::JsonType;
use crate::source::Span;

impl<'a> Evaluator<'_, 'a> {
    /// Whether the value is a `Some` or an `Ok`, if that can be told.
    pub(in crate::eval) fn presence(&self, option: &Value<'a>) -> Option<bool> {
        match option {
            Value::Absent | Value::Failed => Some(false),
            Value::Part(node, _) if self.run.assumed.present.contains(node) => Some(true),
            Value::Borrowed(slot) => self.presence(self.peek(slot)?),
            Value::Unknown
            | Value::NameDependent
            | Value::Part(..)
            | Value::Function(..)
            | Value::Either(_)
            | Value::Never => None,
            _ => Some(true),
        }
    }

    /// Splits an `Option` or a `Result` into the value inside it, and the `None` or `Err` that it
    /// may be instead. A case that cannot arise is `Never`.
    pub(in crate::eval) fn open(&self, value: &Value<'a>) -> (Value<'a>, Value<'a>) {
        let present = value.map(|option| {
            if self.presence(option) == Some(false) { Value::Never } else { option.opened() }
        });
        let missing = value.map(|option| match self.presence(option) {
            Some(true) => Value::Never,
            Some(false) => self.load(option),
            None => Value::Failed,
        });
        (present, missing)
    }

    pub(super) fn option_method(
        &mut self,
        method: OptionMethod,
        receiver: &Value<'a>,
        rest: &[Value<'a>],
        at: Span,
    ) -> Option<Value<'a>> {
        if let (OptionMethod::Then, [make]) = (method, rest) {
            return Some(self.then(&self.load(receiver), make, at));
        }
        if matches!(method, OptionMethod::OkOr | OptionMethod::Unwrap) {
            self.log_parts(receiver, at, Fact::Demanded);
        }
        let (present, missing) = self.open(receiver);
        let or_else = |this: &mut Self, fallback: &Value<'a>| {
            this.in_case(&missing, receiver, at, |this| this.fallback_value(fallback, at))
        };
        let mapped = |this: &mut Self, function: &Value<'a>| {
            this.in_case(&present, receiver, at, |this| {
                this.apply_to_present(function, &present, at)
            })
        };
        let missing_as = |empty: Value<'a>| {
            receiver.map(|option| {
                if matches!(option, Value::Absent | Value::Failed) {
                    empty.clone()
                } else {
                    option.clone()
                }
            })
        };
        let result = match (method, rest) {
            (OptionMethod::Ok, []) => missing_as(Value::Absent),
            // The code that builds the error is not run: it may quote the arguments, but that does
            // not count as using a parameter.
            (OptionMethod::OkOr, [_]) => missing_as(Value::Failed),
            (OptionMethod::Unwrap, [] | [_]) => present,
            (OptionMethod::UnwrapOrDefault, []) => self.or_default(present, &missing, receiver, at),
            (OptionMethod::UnwrapOr, [fallback]) => {
                let fallback = or_else(self, fallback);
                self.fall_back(present, fallback, at)
            }
            (OptionMethod::Or, [fallback]) => {
                let fallback = or_else(self, fallback);
                self.fall_back(present.wrapped(), fallback, at)
            }
            (OptionMethod::Map, [function]) => mapped(self, function).wrapped().or(missing),
            (OptionMethod::AndThen, [function]) => mapped(self, function).or(missing),
            (OptionMethod::MapOr, [fallback, function]) => {
                let (value, fallback) = (mapped(self, function), or_else(self, fallback));
                self.fall_back(value, fallback, at)
            }
            (OptionMethod::Filter, [test]) => match self.tested(test, &present, receiver, at) {
                Some(true) => receiver.clone(),
                Some(false) => Value::Absent,
                None => receiver.clone().or(Value::Absent),
            },
            (OptionMethod::Test(if_missing), [test]) => {
                mapped(self, test).or(missing.map(|_| Value::Bool(if_missing))).decided_by(receiver)
            }
            (OptionMethod::IsPresent(flag), []) => present
                .map(|_| Value::Bool(flag))
                .or(missing.map(|_| Value::Bool(!flag)))
                .decided_by(receiver),
            (OptionMethod::Flatten, []) => present.or(missing),
            (OptionMethod::Transpose, []) => receiver.map(transposed),
            _ => return None,
        };
        // A result that no longer holds the part, as from `is_some()`, still depends on whether the
        // part was sent.
        if result.parts().is_empty() {
            self.log_parts(receiver, at, Fact::Tested);
        }
        Some(result)
    }

    /// Runs the code for one case of an `Option`. `case` is `Never` if it cannot arise, and the
    /// code is then skipped.
    fn in_case(
        &mut self,
        case: &Value<'a>,
        option: &Value<'a>,
        at: Span,
        run: impl FnOnce(&mut Self) -> Value<'a>,
    ) -> Value<'a> {
        if case.is_never() {
            Value::Never
        } else if self.presence(option).is_some() {
            run(self)
        } else {
            self.under_condition(option, at, run)
        }
    }

    /// Whether the value in an `Option` passes a test, if that can be told.
    fn tested(
        &mut self,
        test: &Value<'a>,
        present: &Value<'a>,
        option: &Value<'a>,
        at: Span,
    ) -> Option<bool> {
        let answer =
            self.in_case(present, option, at, |this| this.apply(test, vec![present.clone()], at));
        self.consume(&answer, at);
        answer.truth()
    }

    /// The value of a fallback, which is either given directly or made by a function, as for
    /// `unwrap_or_else`.
    pub(super) fn fallback_value(&mut self, fallback: &Value<'a>, at: Span) -> Value<'a> {
        match fallback {
            Value::Closure(..) | Value::Function(..) => self.apply(fallback, Vec::new(), at),
            value => value.clone(),
        }
    }

    /// Evaluates `option.unwrap_or_default()`, given the two cases of `option`.
    fn or_default(
        &mut self,
        present: Value<'a>,
        missing: &Value<'a>,
        option: &Value<'a>,
        at: Span,
    ) -> Value<'a> {
        let default = match option.parts().first() {
            _ if missing.is_never() => Value::Never,
            _ if self.note_default_variant(&present, at) => return present.or(Value::Unknown),
            Some((_, Form::Plain(Some(JsonType::String)))) => Value::text(""),
            Some((_, Form::Plain(Some(JsonType::Boolean)))) => Value::Bool(false),
            Some((_, Form::Plain(Some(JsonType::Integer | JsonType::Number)))) => {
                Value::Number(0.into())
            }
            Some((_, Form::Items)) => List::of([]).into(),
            Some(_) => Value::Never,
            None => Value::Unknown,
        };
        self.fall_back(present, default, at)
    }

    fn then(&mut self, flag: &Value<'a>, make: &Value<'a>, at: Span) -> Value<'a> {
        self.consume(flag, at);
        match flag.truth() {
            Some(true) => self.fallback_value(make, at).wrapped(),
            Some(false) => Value::Absent,
            None => self
                .under_condition(flag, at, |this| this.fallback_value(make, at))
                .wrapped()
                .or(Value::Absent),
        }
    }
}

impl<'a> Value<'a> {
    /// Marks an undecided boolean as dependent on the name if the value that it tests is.
    fn decided_by(self, question: &Value<'a>) -> Value<'a> {
        if self.truth().is_none() && question.depends_on_name() {
            Value::NameDependent
        } else {
            self
        }
    }
}

fn transposed<'a>(option: &Value<'a>) -> Value<'a> {
    match option {
        Value::Absent | Value::Failed => option.wrapped(),
        Value::Present(inner) => inner.map(|inner| {
            if matches!(inner, Value::Present(_)) { inner.wrapped() } else { inner.clone() }
        }),
        other => other.clone(),
    }
}
