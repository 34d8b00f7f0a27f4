//! Evaluates the methods that change maps, lists and strings.

use std::rc::Rc;

use crate::eval::collection::{Contents, Entry, ListKind};
use crate::eval::trace::{Fact, Root, Step};
use crate::eval::value::{Slot, Value};
use crate::eval::{Evaluator, Purpose};
use crate::ir::Expr;
use crate::models::{self, Change, Method};
use crate::source::Span;

impl<'a> Evaluator<'_, 'a> {
    pub(super) fn change(
        &mut self,
        change: Change,
        receiver: &Value<'a>,
        rest: &[Value<'a>],
        at: Span,
    ) -> Option<Value<'a>> {
        let slot = if let Value::Borrowed(slot) = receiver { Some(&**slot) } else { None };
        match (change, rest, slot) {
            (Change::Insert, [key, value], _) => {
                self.insert(receiver, &self.load(key), self.load(value), at)
            }
            (Change::Remove, [key], _) if !key.contents().has_keys => {
                return Some(self.remove(receiver, &self.load(key), at));
            }
            (Change::Entry, [key], Some(_)) => return Some(self.get(receiver, key, at)),
            (Change::Entry, [key], None) if !receiver.parts().is_empty() => {
                let earlier = self.get(receiver, key, at);
                self.insert(receiver, key, Value::Unknown, at);
                return Some(earlier);
            }
            (Change::OrInsert, _, Some(slot)) => {
                if self.peek(slot).is_none() {
                    let fresh =
                        rest.first().map_or(Value::Null, |fresh| self.fallback_value(fresh, at));
                    self.store(slot, fresh);
                }
                return Some(receiver.clone());
            }
            (Change::Push | Change::Insert, [item], Some(slot)) => {
                self.append(slot, vec![Entry::certain(self.load(item))], at)?
            }
            (Change::Extend, [more], Some(slot)) => {
                let entries = self.items(&self.load(more), at);
                self.append(slot, entries, at)?;
            }
            (Change::Retain | Change::Reorder, _, Some(slot)) => {
                self.reorder_or_retain(slot, change, rest, at)?
            }
            _ => return None,
        }
        Some(Value::Unknown)
    }

    /// Evaluates `object.insert(key, value)`, `object[key] = value` or `object.key = value`.
    pub(in crate::eval) fn insert(
        &mut self,
        object: &Value<'a>,
        key: &Value<'a>,
        value: Value<'a>,
        at: Span,
    ) {
        key.as_text().into_iter().for_each(|key| self.note_key_outside_arm(key, &value, at));
        if let Value::Borrowed(slot) = object {
            match (self.peek(slot), key) {
                (Some(Value::Record(_) | Value::Null) | None, Value::Text(key, _)) => {
                    return self.store(&slot.inside(Rc::clone(key)), value);
                }
                (Some(Value::List(_)), Value::Number(_)) => {
                    return self.append(slot, vec![Entry::certain(value)], at).unwrap_or_default();
                }
                _ => {
                    let held = self.load(object);
                    self.invalidate(slot);
                    return self.insert(&held, key, value, at);
                }
            }
        }
        for (node, _) in object.parts().into_iter().filter(|(_, form)| form.is_whole()) {
            match key.texts() {
                Some(keys) => keys.iter().for_each(|key| self.write(node, key, at)),
                None => {
                    let any_key = self.tree.child(node, Step::Item);
                    self.log(any_key, at, Fact::Written);
                }
            }
        }
        if let (Value::Unknown | Value::NameDependent, Some(key)) = (object, key.as_text()) {
            let unfollowed = self.tree.root(Root::Elsewhere);
            let node = self.tree.child(unfollowed, Step::Key(Rc::clone(key)));
            self.log(node, at, Fact::Written);
        }
        self.consume(key, at);
        self.escape(&value, at, "it is stored");
    }

    fn remove(&mut self, object: &Value<'a>, key: &Value<'a>, at: Span) -> Value<'a> {
        let removed = self.get(&self.load(object), key, at);
        let Value::Borrowed(slot) = object else { return removed };
        let is_certain = self.is_certain(slot);
        self.modify(slot, Contents::LEAF, |held| {
            if let Value::Record(record) = held {
                Rc::make_mut(record).written_from = None;
            }
        });
        self.modify(slot, Contents::LEAF, |held| match (held, key.as_text()) {
            (Value::Record(record), Some(key)) if is_certain => {
                _ = Rc::make_mut(record).fields.shift_remove(key)
            }
            (Value::Record(record), _) => {
                let fields = Rc::make_mut(record).fields.iter_mut();
                fields
                    .filter(|(own, _)| key.as_text().is_none_or(|key| key == *own))
                    .for_each(|(_, entry)| entry.is_certain = false);
            }
            (Value::List(list), _) => {
                Rc::make_mut(list).entries.iter_mut().for_each(|entry| entry.is_certain = false)
            }
            (other, _) => *other = Value::Unknown,
        });
        removed
    }

    /// Handles a statement such as `fields.remove("token");`, which throws the value away and so
    /// does not make it a parameter. Returns whether the statement was one.
    pub(in crate::eval) fn discard_key(&mut self, statement: &'a Expr) -> bool {
        let Some((name, [object, key])) = statement.call() else { return false };
        let is_on_a_variable = matches!(object.kind, crate::ir::Kind::Local(_));
        let (Some(key_text), true) = (
            key.text(),
            is_on_a_variable && models::method(name) == Some(Method::Change(Change::Remove)),
        ) else {
            return false;
        };
        let object = self.eval(object);
        self.may_read(&object, &key_text.into(), key.at);
        matches!(object, Value::Part(_, form) if form.is_whole())
    }

    fn append(&mut self, slot: &Slot, mut entries: Vec<Entry<'a>>, at: Span) -> Option<()> {
        let is_certain = self.is_certain(slot);
        if self.peek(slot)?.is_text() {
            let pieces = [self.peek(slot)?.clone()]
                .into_iter()
                .chain(entries.into_iter().map(|entry| entry.value))
                .collect();
            let text = self.joined(pieces, at);
            self.store(slot, text);
            return Some(());
        } else if matches!(self.peek(slot)?, Value::Record(_)) {
            for entry in entries {
                let (key, value) =
                    (self.field(&entry.value, "0", at), self.field(&entry.value, "1", at));
                self.conditionally_if(!entry.is_certain, |this| {
                    this.insert(&Value::Borrowed(Rc::new(slot.clone())), &key, value, at)
                });
            }
            return Some(());
        }
        matches!(self.peek(slot)?, Value::List(list) if list.kind == ListKind::Items)
            .then_some(())?;
        entries.iter_mut().for_each(|entry| entry.is_certain &= is_certain);
        let added =
            entries.iter().map(|entry| entry.value.contents()).fold(Contents::LEAF, Contents::with);
        self.modify(slot, added, |held| {
            if let Value::List(list) = held {
                entries.into_iter().for_each(|entry| Rc::make_mut(list).push(entry));
            }
        });
        Some(())
    }

    /// Evaluates a method that sorts a list, or takes items out of it.
    fn reorder_or_retain(
        &mut self,
        slot: &Slot,
        change: Change,
        rest: &[Value<'a>],
        at: Span,
    ) -> Option<()> {
        let held = self.peek(slot).filter(|held| !held.contents().has_parts)?.clone();
        rest.iter().for_each(|test| self.escape(test, at, "it is passed whole to a method"));
        if change == Change::Retain && self.run.purpose == Purpose::Reply {
            self.invalidate(slot);
        } else if change == Change::Retain {
            self.remove(&Value::Borrowed(Rc::new(slot.clone())), &Value::made_from([&held]), at);
        }
        Some(())
    }
}
