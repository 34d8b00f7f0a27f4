//! Evaluates library calls, by the meanings that `models` gives them. Each function here returns
//! `None` if the values do not fit the meaning, and the call is then treated as one that we cannot
//! see into.

mod builders;
mod changes;
mod functions;
mod iterators;
mod lookups;
mod macros;
mod options;
mod text;

use super::Evaluator;
use super::collection::ListKind;
use super::state::Written;
use super::trace::{Fact, Step};
use super::value::{Conversion, Form, Value};
use crate::models::{IteratorMethod, Method};
use crate::shape::JsonType;
use crate::source::Span;

impl<'a> Evaluator<'_, 'a> {
    /// Evaluates a library's method. The first of `values` is the receiver.
    pub(super) fn library_method(
        &mut self,
        meaning: Method,
        types: &[Written<'a>],
        values: &[Value<'a>],
        at: Span,
    ) -> Option<Value<'a>> {
        let (receiver, rest) = values.split_first()?;
        match (meaning, rest) {
            (Method::Same, _) => {
                rest.iter().for_each(|argument| {
                    self.escape(argument, at, "it is passed whole to a method")
                });
                Some(self.load(receiver))
            }
            (Method::SameMut, []) => Some(receiver.clone()),
            (Method::Into, []) => Some(self.convert(&self.load(receiver), Conversion::Into, at)),
            (Method::Initialize, [make]) => Some(self.apply(make, Vec::new(), at)),
            (Method::Equals(is_equal), [other]) => {
                let are_equal = self.compare(receiver, other, at);
                Some(are_equal.truth().map_or(are_equal, |flag| Value::Bool(flag == is_equal)))
            }
            (Method::Length | Method::IsEmpty, []) => {
                Some(self.measure(receiver, meaning == Method::IsEmpty, at))
            }
            (Method::Limit(limit), _) => self.limit(limit, &self.load(receiver), rest, at),
            (Method::Contains, [item]) => self.contains(&self.load(receiver), item, at),
            // A `take` without a count is `Value::take` or `Option::take`.
            (Method::Iterator(IteratorMethod::Thin), []) => {
                let taken = self.load(receiver);
                if let Value::Borrowed(slot) = receiver {
                    self.store(slot, Value::Unknown);
                }
                Some(taken)
            }
            (Method::Option(method), _) if is_iterator(&self.load(receiver)) => {
                self.adapt(method, &self.load(receiver), rest, at)
            }
            (Method::Option(method), _) => self.option_method(method, receiver, rest, at),
            (Method::Iterator(method), _) => {
                self.iterator_method(method, types, receiver, rest, at)
            }
            (Method::Text(method), _) => self.text_method(method, types, receiver, rest, at),
            (Method::Lookup(lookup), _) => self.look_into(lookup, receiver, rest, at),
            (Method::Change(change), _) => self.change(change, receiver, rest, at),
            _ => None,
        }
    }

    /// Evaluates `len`, or `is_empty`.
    fn measure(&mut self, value: &Value<'a>, is_empty: bool, at: Span) -> Value<'a> {
        let value = self.load(value);
        self.log_parts(&value, at, Fact::Tested);
        value.map(|option| {
            let (sure, is_exact) = match option {
                Value::Text(text, _) => (text.len(), true),
                Value::List(list) => {
                    (list.entries.iter().filter(|entry| entry.is_certain).count(), list.is_exact())
                }
                Value::Record(record) if record.ty().is_none() => {
                    let sure = record.fields.values().filter(|entry| entry.is_certain).count();
                    (sure, !record.is_open && sure == record.fields.len())
                }
                Value::Part(whole, _) if !is_empty => {
                    let length = self.tree.child(*whole, Step::Length);
                    return self
                        .as_assumed(Value::Part(length, Form::Plain(Some(JsonType::Integer))));
                }
                other => return Value::made_from([other]),
            };
            match is_empty {
                true if is_exact || sure > 0 && !option.is_text() => Value::Bool(sure == 0),
                false if is_exact => Value::Number(sure.into()),
                _ => Value::Unknown,
            }
        })
    }

    fn contains(&mut self, whole: &Value<'a>, item: &Value<'a>, at: Span) -> Option<Value<'a>> {
        match (whole, self.load(item)) {
            (Value::Text(text, _), Value::Text(piece, _)) => {
                Some(Value::Bool(text.contains(&*piece)))
            }
            (Value::List(list), item) if list.kind != ListKind::Pieces => {
                self.run.steps += list.entries.len();
                let answers = list.entries.iter().map(|entry| {
                    self.compare(&item, &entry.value, at)
                        .truth()
                        .filter(|&is_equal| entry.is_certain || !is_equal)
                });
                let found = super::patterns::any(answers.collect::<Vec<_>>());
                Some(found.map_or_else(|| Value::made_from([&item]), Value::Bool))
            }
            (_, item) if !item.contents().has_keys => {
                Some(self.opaque_operation(&[whole.clone(), item], at))
            }
            _ => None,
        }
    }
}

fn is_iterator(value: &Value) -> bool {
    value
        .options()
        .iter()
        .any(|option| matches!(option, Value::List(list) if list.kind == ListKind::Iterator))
}
