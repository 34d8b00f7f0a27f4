//! Evaluates the constructors and builders with which SDKs define a tool. They matter only while a
//! list is built.

use std::rc::Rc;

use crate::eval::Evaluator;
use crate::eval::collection::{Entry, Record, Tag};
use crate::eval::state::Written;
use crate::eval::value::Value;
use crate::models::{self, BuilderStep};
use crate::source::Span;

impl<'a> Evaluator<'_, 'a> {
    pub(super) fn start_builder(
        &mut self,
        owner: &str,
        name: &str,
        arguments: &[Value<'a>],
    ) -> Option<Value<'a>> {
        let constructor = models::constructor(owner, name, arguments.len())
            .filter(|_| self.run.purpose.follows_constants())?;
        let Value::Record(preset) =
            Value::from_json(&serde_json::from_str(constructor.preset).ok()?)
        else {
            return None;
        };
        let mut record = Record { tag: Tag::Foreign, ..Rc::unwrap_or_clone(preset) };
        for (&key, argument) in constructor.keys.iter().zip(arguments) {
            record.insert(key.into(), Entry::certain(self.load(argument)));
        }
        Some(record.into())
    }

    /// Evaluates a builder's method on another crate's struct, such as `.with_title("..")` or
    /// `.read_only(true)`.
    pub(in crate::eval) fn builder_step(
        &mut self,
        name: &str,
        types: &[Written<'a>],
        values: &[Value<'a>],
        at: Span,
    ) -> Option<Value<'a>> {
        let (receiver, arguments) =
            values.split_first().filter(|_| self.run.purpose.follows_constants())?;
        if let (Some(models::Function::DeriveSchema), [ty]) = (models::function("", name), types) {
            return Some(self.derived_schema(*ty));
        }
        let Value::Record(record) = self.load(receiver) else { return None };
        let mut record =
            Rc::unwrap_or_clone(Some(record).filter(|record| record.tag == Tag::Foreign)?);
        let given = match (arguments, types) {
            ([], []) if name == "build" => return Some(record.into()),
            ([], [ty]) => Some(self.derived_schema(*ty)),
            ([value], _) => Some(self.load(value)),
            _ => None,
        };
        let step = (models::builder_step(name), given);
        if let (BuilderStep::Set(key), Some(value)) = &step
            && !record.is_repeated(key)
        {
            record.insert((*key).into(), Entry::certain(value.clone()));
        } else if let (BuilderStep::Append(key), Some(value)) = step
            && let Some(Value::List(list)) = record.fields.get_mut(key).map(|it| &mut it.value)
        {
            Rc::make_mut(list).push(Entry::certain(value));
        } else {
            self.opaque_operation(arguments, at);
            record.is_open = true;
            record.fields.retain(|key, _| !models::holds_a_schema(key));
        }
        let built = Value::from(record);
        if let Value::Borrowed(slot) = receiver {
            self.store(slot, built.clone());
        }
        Some(built)
    }
}

impl Record<'_> {
    /// Whether a builder step has already put a record under `key`. A second such step adds to it
    /// in a way that only its crate knows.
    fn is_repeated(&self, key: &str) -> bool {
        self.fields.get(key).is_some_and(|entry| matches!(&entry.value, Value::Record(_)))
    }
}
