//! Mutable borrows and assignments.
//!
//! Only a value that the analysed code has built is borrowed, since only such a value can go out of
//! date. Any other is passed by value.

use std::rc::Rc;

use super::collection::{Contents, Entry, Record, Tag};
use super::trace::{Fact, Step};
use super::value::{Form, Slot, Value};
use super::{Evaluator, Purpose};
use crate::ir::{Expr, Kind, LocalId};
use crate::source::Span;

impl<'a> Evaluator<'_, 'a> {
    /// Evaluates `&mut place`.
    pub(super) fn lend(&mut self, place: &'a Expr) -> Value<'a> {
        match &place.kind {
            Kind::Local(local)
                if self.is_mutable(*local) && is_known(&self.scope().variables[local.0].value) =>
            {
                Value::Borrowed(Rc::new(self.slot_of(*local)))
            }
            Kind::Field(base, name) => {
                let base = self.lend(base);
                self.field(&base, name, place.at)
            }
            Kind::Index(base, key) => {
                let base = self.lend(base);
                self.index(&base, key)
            }
            _ => self.eval(place),
        }
    }

    fn is_mutable(&self, local: LocalId) -> bool {
        let ir = self.program.function(self.function()).ir;
        ir.has_receiver && local.0 == 0 || ir.mutable.contains(&local)
    }

    fn slot_of(&self, local: LocalId) -> Slot {
        let undecided = self.scope().variables[local.0].undecided;
        Slot { scope: self.scope_index(), local: local.0, path: Vec::new(), undecided }
    }

    /// Borrows a field or an item of a borrowed value. One that does not exist yet can still be
    /// assigned.
    pub(super) fn lend_inside(&mut self, slot: &Slot, key: Rc<str>) -> Value<'a> {
        let inner = slot.inside(key);
        match self.peek(&inner) {
            Some(value) if !is_known(value) => value.clone(),
            _ => Value::Borrowed(Rc::new(inner)),
        }
    }

    pub(super) fn peek(&self, slot: &Slot) -> Option<&Value<'a>> {
        let whole = &self.run.scopes.get(slot.scope)?.variables.get(slot.local)?.value;
        slot.path.iter().try_fold(whole, |value, key| match value {
            Value::Record(record) => Some(&record.fields.get(key)?.value),
            Value::List(list) => Some(&list.entries.get(key.parse::<usize>().ok()?)?.value),
            _ => None,
        })
    }

    /// The value, read through any mutable borrow.
    pub(super) fn load(&self, value: &Value<'a>) -> Value<'a> {
        match value {
            Value::Borrowed(slot) => self.peek(slot).cloned().unwrap_or_default(),
            Value::Present(inner) if inner.contents().has_borrows => self.load(inner).wrapped(),
            Value::Either(_) if value.contents().has_borrows => {
                value.map(|option| self.load(option))
            }
            other => other.clone(),
        }
    }

    /// Whether a change made through the slot now happens on every path since its variable was
    /// bound.
    pub(super) fn is_certain(&self, slot: &Slot) -> bool {
        self.run.undecided <= slot.undecided
    }

    /// Changes a value in place. `added` summarises what the change puts into it.
    pub(super) fn modify(
        &mut self,
        slot: &Slot,
        added: Contents,
        change: impl FnOnce(&mut Value<'a>),
    ) {
        let is_certain = self.is_certain(slot);
        self.run.changes += usize::from(!is_certain);
        let variables = self.run.scopes.get_mut(slot.scope).map(|scope| &mut scope.variables);
        let Some(variable) = variables.and_then(|variables| variables.get_mut(slot.local)) else {
            return;
        };
        let mut value = &mut variable.value;
        for key in &slot.path {
            let Some(inner) = entry_of(value, key, added, is_certain) else { return };
            value = inner;
        }
        change(value);
    }

    pub(super) fn store(&mut self, slot: &Slot, value: Value<'a>) {
        let value = match self.peek(slot) {
            Some(earlier) if !self.is_certain(slot) => {
                let later_rounds = if self.run.repeats > 0 { Value::Unknown } else { Value::Never };
                let joined = Value::any_of([earlier.clone(), value, later_rounds]);
                if joined == *earlier {
                    return;
                }
                joined
            }
            _ => value,
        };
        self.modify(slot, value.contents(), |held| *held = value);
    }

    pub(super) fn assign(&mut self, target: &'a Expr, value: &'a Expr) -> Value<'a> {
        let value = self.eval(value);
        if value.is_never() {
            return value;
        }
        match &target.kind {
            Kind::Local(local) => self.assign_variable(*local, value, target.at),
            Kind::Field(base, name) => {
                if let (Kind::Local(local), false) = (&base.kind, value.contents().has_parts) {
                    self.note_overwritten(&self.slot_of(*local), name, target.at);
                }
                let base = self.lend(base);
                self.insert(&base, &Value::text(name), value, target.at);
            }
            Kind::Index(base, key) => {
                let (base, key) = (self.lend(base), self.value(key));
                self.insert(&base, &key, value, target.at);
            }
            _ => {
                let target_value = self.eval(target);
                self.escape(&target_value, target.at, "it is changed");
                self.escape(&value, target.at, "it is stored");
            }
        }
        Value::Null
    }

    fn note_overwritten(&mut self, holder: &Slot, field: &str, at: Span) {
        if let Some(&Value::Part(node, Form::Decoded(_))) =
            self.peek(holder).filter(|_| self.is_certain(holder))
        {
            let old = self.tree.child(node, Step::Key(field.into()));
            self.log(old, at, Fact::Overwritten);
        }
    }

    /// Assigns to a variable. The IR drops `*`, so if `x` holds a borrow, `x = ..` assigns through
    /// it.
    fn assign_variable(&mut self, local: LocalId, value: Value<'a>, at: Span) {
        let held = self.scope().variables[local.0].value.clone();
        if let (Value::Borrowed(slot), false) = (&held, value.contents().has_borrows) {
            return self.store(slot, value);
        }
        let is_declared_here = self.program.origin(self.function(), local).is_uninitialised;
        if !self.is_mutable(local) && !is_declared_here {
            self.escape(&value, at, "it is stored");
        }
        self.store(&self.slot_of(local), value);
    }

    /// Forgets what was known of a value that unseen code may have changed.
    pub(super) fn invalidate(&mut self, slot: &Slot) {
        let invalidated = match self.peek(slot).cloned() {
            Some(Value::Record(record)) if record.ty().is_some() && record.fields.is_empty() => {
                return;
            }
            Some(Value::Record(record)) if matches!(record.tag, Tag::Struct(_)) => {
                Record::opaque(record.tag).into()
            }
            // A reply is judged by what it holds, and any of that may have been replaced or taken out.
            _ if self.run.purpose == Purpose::Reply => Value::Unknown,
            Some(Value::Record(record)) if record.ty().is_none() => {
                Record { is_open: true, written_from: None, ..Rc::unwrap_or_clone(record) }.into()
            }
            Some(Value::List(list)) => {
                let mut list = Rc::unwrap_or_clone(list);
                self.run.steps += list.entries.len() / 16;
                list.push(Entry::perhaps(Value::Unknown));
                list.into()
            }
            _ => Value::Unknown,
        };
        self.modify(slot, Contents::LEAF, |held| *held = invalidated);
    }
}

impl Slot {
    pub fn inside(&self, key: Rc<str>) -> Slot {
        Slot { path: self.path.iter().cloned().chain([key]).collect(), ..*self }
    }
}

/// Whether we know something about the value that a mutation could make untrue.
fn is_known(value: &Value) -> bool {
    value.options().iter().any(|option| match option {
        Value::Present(inner) => is_known(inner),
        other => !matches!(
            other,
            Value::Unknown
                | Value::NameDependent
                | Value::Part(..)
                | Value::Closure(..)
                | Value::Function(..)
                | Value::Borrowed(_)
        ),
    })
}

/// The entry of a record or list at `key`, for changing it. A record that lacks the key gets it, as
/// in `json["key"] = ..`.
fn entry_of<'v, 'a>(
    value: &'v mut Value<'a>,
    key: &Rc<str>,
    added: Contents,
    is_certain: bool,
) -> Option<&'v mut Value<'a>> {
    if *value == Value::Null {
        *value = Record::new(Tag::Map).into();
    }
    match value {
        Value::Record(record) => {
            let record = Rc::make_mut(record);
            record.contents = record.contents.with(added);
            record.written_from =
                record.written_from.filter(|_| !record.is_open && !record.fields.contains_key(key));
            let fresh = if record.is_open { Value::Unknown } else { Value::Null };
            let entry =
                record.fields.entry(Rc::clone(key)).or_insert(Entry { value: fresh, is_certain });
            entry.is_certain |= is_certain;
            Some(&mut entry.value)
        }
        Value::List(list) => {
            let list = Rc::make_mut(list);
            list.contents = list.contents.with(added);
            Some(&mut list.entries.get_mut(key.parse::<usize>().ok()?)?.value)
        }
        other => {
            *other = Value::Unknown;
            None
        }
    }
}
