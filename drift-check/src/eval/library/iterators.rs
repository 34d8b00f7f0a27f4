//! Evaluates iterators. They are run eagerly, and held as lists.

use std::rc::Rc;

use crate::eval::Evaluator;
use crate::eval::collection::{Entry, List, ListKind, Record, Tag};
use crate::eval::patterns::any;
use crate::eval::state::Written;
use crate::eval::trace::{Fact, Node, Step};
use crate::eval::value::{Form, Slot, Value};
use crate::ir::{Expr, Kind};
use crate::models::{IteratorMethod, Method, OptionMethod};
use crate::source::Span;

fn iterator<'a>(entries: impl IntoIterator<Item = Entry<'a>>) -> Value<'a> {
    List::new(ListKind::Iterator, entries).into()
}

fn pair<'a>(first: Value<'a>, second: Value<'a>) -> Value<'a> {
    List::of([first, second]).into()
}

impl<'a> Evaluator<'_, 'a> {
    /// The items that iterating over the value yields. A map yields pairs.
    pub(in crate::eval) fn items(&mut self, list: &Value<'a>, at: Span) -> Vec<Entry<'a>> {
        let is_one_of_several = list.options().len() > 1;
        let mut entries = Vec::new();
        for option in list.options() {
            match option {
                Value::Absent | Value::Failed => {}
                Value::Present(inner) => entries.push(Entry::certain((**inner).clone())),
                Value::List(list) if list.kind != ListKind::Pieces => {
                    entries.extend(list.entries.iter().cloned())
                }
                Value::Record(record) if record.tag == Tag::Map => {
                    entries.extend(pairs(record, |_, value| value.clone()))
                }
                Value::Borrowed(slot) => entries.extend(self.lent_items(slot, at)),
                Value::Part(node, form) => entries.push(self.item_of_part(*node, *form, at)),
                other => {
                    self.escape(other, at, "it is iterated over");
                    entries.push(Entry::perhaps(Value::made_from([other])));
                }
            }
        }
        self.run.steps += entries.len();
        entries.iter_mut().for_each(|entry| entry.is_certain &= !is_one_of_several);
        entries
    }

    fn lent_items(&mut self, slot: &Slot, at: Span) -> Vec<Entry<'a>> {
        // The loop's body runs conditionally for an item that may be missing, yet a change to that
        // item is certain if it is there.
        let lend = |key: Rc<str>, is_certain: bool| {
            Value::Borrowed(Rc::new(Slot {
                undecided: slot.undecided + usize::from(!is_certain),
                ..slot.inside(key)
            }))
        };
        match self.peek(slot).cloned().unwrap_or_default() {
            Value::List(list) if list.kind == ListKind::Items => {
                let item = |(index, entry): (usize, &Entry)| Entry {
                    value: lend(index.to_string().into(), entry.is_certain),
                    is_certain: entry.is_certain,
                };
                list.entries.iter().enumerate().map(item).collect()
            }
            Value::Record(record) if record.tag == Tag::Map => {
                pairs(&record, |key, _| lend(Rc::clone(key), true))
            }
            other => {
                self.invalidate(slot);
                self.items(&other, at)
            }
        }
    }

    fn item_of_part(&mut self, list: Node, form: Form, at: Span) -> Entry<'a> {
        let item = self.tree.child(list, Step::Item);
        self.log(list, at, Fact::Tested);
        let value = match form {
            Form::Items => Value::Part(item, Form::Raw),
            Form::DecodedItems(ty) => Value::Part(item, Form::Decoded(ty)),
            Form::Fields => {
                self.log(list, at, Fact::Enumerated);
                self.escape(&Value::Part(list, form), at, "its keys are iterated over");
                pair(Value::Unknown, Value::Part(item, Form::Raw))
            }
            // The part may be a map, whose items are pairs, or an `Option`, whose item is the part
            // itself, so it escapes.
            _ => {
                self.escape(&Value::Part(list, form), at, "its keys are iterated over");
                if form.is_whole() { Value::Unknown } else { Value::Part(item, Form::Plain(None)) }
            }
        };
        let is_probed = self.run.assumed.concern(item);
        Entry { value: self.as_assumed(value), is_certain: is_probed }
    }

    /// Turns an array that receives `map` into an iterator: `[a, b].map(f)` maps the items, whereas
    /// `Some(list).map(f)` maps the whole list.
    pub(in crate::eval) fn iterable_if_array(
        &mut self,
        value: Value<'a>,
        written: &'a Expr,
        meaning: Option<Method>,
    ) -> Value<'a> {
        let (Some(Method::Option(OptionMethod::Map)), Value::List(list)) = (meaning, &value) else {
            return value;
        };
        let source = match written.kind {
            Kind::Local(local) => {
                self.program.origin(self.function(), local).value.unwrap_or(written)
            }
            _ => written,
        };
        if matches!(source.kind, Kind::List(_) | Kind::Path(_)) {
            iterator(list.entries.clone())
        } else {
            value
        }
    }

    /// Applies the function to each entry, and returns each entry with its result.
    fn apply_to_each(
        &mut self,
        list: &Value<'a>,
        function: &Value<'a>,
        at: Span,
    ) -> Vec<(Entry<'a>, Value<'a>)> {
        let entries = self.items(list, at).into_iter();
        let answer = |entry: Entry<'a>| {
            let answer = self.for_entry(&entry, |this, item| this.apply(function, vec![item], at));
            (entry, answer)
        };
        entries.map(answer).collect()
    }

    /// Evaluates a method that iterators share with `Option`, on an iterator.
    pub(super) fn adapt(
        &mut self,
        method: OptionMethod,
        list: &Value<'a>,
        rest: &[Value<'a>],
        at: Span,
    ) -> Option<Value<'a>> {
        Some(match (method, rest) {
            (OptionMethod::Map, [function]) => iterator(
                self.apply_to_each(list, function, at)
                    .into_iter()
                    .map(|(entry, value)| Entry { value, ..entry }),
            ),
            (OptionMethod::Filter, [test]) => iterator(self.passing(list, test, at)),
            (OptionMethod::Flatten, []) => {
                let entries = self.items(list, at);
                self.flattened(entries, at)
            }
            // Any other method must be that of an `Option` around the iterator.
            _ => return self.option_method(method, list, rest, at),
        })
    }

    fn passing(&mut self, list: &Value<'a>, test: &Value<'a>, at: Span) -> Vec<Entry<'a>> {
        let mut kept = Vec::new();
        for (entry, answer) in self.apply_to_each(list, test, at) {
            self.consume(&answer, at);
            if answer.truth() != Some(false) {
                let value = if answer.depends_on_name() {
                    entry.value.or(Value::NameDependent)
                } else {
                    entry.value
                };
                kept.push(Entry {
                    value,
                    is_certain: entry.is_certain && answer.truth().is_some(),
                });
            }
        }
        kept
    }

    /// Evaluates `flatten`. An entry may be a list or an `Option`, and a bare constant counts as a
    /// `Some`.
    fn flattened(&mut self, entries: Vec<Entry<'a>>, at: Span) -> Value<'a> {
        let mut flat = Vec::new();
        for entry in entries {
            let is_a_list = |option: &Value| {
                matches!(
                    option,
                    Value::List(_) | Value::Part(_, Form::Items | Form::DecodedItems(_))
                )
            };
            let inner = match entry.value.options().iter().any(is_a_list) {
                true => self.items(&entry.value, at),
                false => self.if_present(&entry.value, at).into_iter().collect(),
            };
            flat.extend(
                inner
                    .into_iter()
                    .map(|item| Entry { is_certain: item.is_certain && entry.is_certain, ..item }),
            );
        }
        iterator(flat)
    }

    fn if_present(&mut self, option: &Value<'a>, at: Span) -> Option<Entry<'a>> {
        self.log_parts(option, at, Fact::Tested);
        let (value, missing) = self.open(option);
        (!value.is_never()).then(|| Entry { value, is_certain: missing.is_never() })
    }

    fn present_results(
        &mut self,
        list: &Value<'a>,
        function: &Value<'a>,
        at: Span,
    ) -> Vec<Entry<'a>> {
        let results = self.apply_to_each(list, function, at).into_iter();
        let present = |(entry, result): (Entry, Value<'a>)| {
            self.if_present(&result, at)
                .map(|item| Entry { is_certain: item.is_certain && entry.is_certain, ..item })
        };
        results.filter_map(present).collect()
    }

    pub(super) fn iterator_method(
        &mut self,
        method: IteratorMethod,
        types: &[Written<'a>],
        receiver: &Value<'a>,
        rest: &[Value<'a>],
        at: Span,
    ) -> Option<Value<'a>> {
        let list = self.load(receiver);
        // On an unknown receiver, a call such as `store.find(args)` only shares its name with an
        // iterator's method.
        if !list.is_iterable() && rest.iter().any(|argument| argument.contents().has_parts) {
            return None;
        }
        Some(match (method, rest) {
            (IteratorMethod::Iterate, []) => iterator(self.items(&list, at)),
            (IteratorMethod::IterateMut, []) => iterator(self.items(receiver, at)),
            // Listing the keys reads no value. Looking one of them up later is a computed key,
            // which is logged then.
            (IteratorMethod::Keys, [])
                if list.contents().has_parts && !matches!(list, Value::Record(_)) =>
            {
                self.log_parts(&list, at, Fact::Tested);
                Value::Unknown
            }
            (IteratorMethod::Keys | IteratorMethod::Values, []) => {
                let side = if method == IteratorMethod::Keys { "0" } else { "1" };
                let entries = self.items(&list, at).into_iter();
                iterator(
                    entries
                        .map(|entry| Entry { value: self.field(&entry.value, side, at), ..entry })
                        .collect::<Vec<_>>(),
                )
            }
            (IteratorMethod::Collect, []) => self.collect(&list, types.first().copied(), at),
            (IteratorMethod::Chain, [other]) => {
                iterator([self.items(&list, at), self.items(other, at)].concat())
            }
            (IteratorMethod::Concat, []) => {
                let entries = self.items(&list, at);
                if entries.iter().any(|entry| entry.value.is_text()) {
                    return None;
                }
                let flat = self.flattened(entries, at);
                self.collect(&flat, None, at)
            }
            (IteratorMethod::Enumerate, []) => iterator(
                self.items(&list, at)
                    .into_iter()
                    .map(|entry| Entry { value: pair(Value::Unknown, entry.value), ..entry }),
            ),
            (IteratorMethod::FilterMap, [function]) => {
                iterator(self.present_results(&list, function, at))
            }
            (IteratorMethod::Thin, [_]) => {
                iterator(self.items(&list, at).into_iter().map(|entry| Entry::perhaps(entry.value)))
            }
            (IteratorMethod::FlatMap, [function]) => {
                let results = self
                    .apply_to_each(&list, function, at)
                    .into_iter()
                    .map(|(entry, value)| Entry { value, ..entry })
                    .collect();
                self.flattened(results, at)
            }
            _ => return self.consume_iterator(method, &list, rest, at),
        })
    }

    /// Evaluates a method that runs an iterator down to one value, such as `find` or `any`.
    fn consume_iterator(
        &mut self,
        method: IteratorMethod,
        list: &Value<'a>,
        rest: &[Value<'a>],
        at: Span,
    ) -> Option<Value<'a>> {
        Some(match (method, rest) {
            (IteratorMethod::FindMap, [function]) => {
                let found = first_of(self.present_results(list, function, at));
                if let Some(&(first, _)) = found.parts().first() {
                    self.note_fallbacks(first, &found, at);
                }
                found
            }
            (IteratorMethod::Find, [test]) if !list.is_text() => {
                first_of(self.passing(list, test, at))
            }
            (IteratorMethod::Until(wanted), [test]) => self.until(wanted, list, test, at),
            (IteratorMethod::ForEach, [function]) => {
                let results =
                    self.apply_to_each(list, function, at).into_iter().map(|(_, result)| result);
                self.opaque_operation(&results.collect::<Vec<_>>(), at)
            }
            (IteratorMethod::Pick, []) => {
                let items =
                    Value::any_of(self.items(list, at).into_iter().map(|entry| entry.value));
                items.wrapped().or(Value::Unknown)
            }
            _ => return None,
        })
    }

    fn until(&mut self, wanted: bool, list: &Value<'a>, test: &Value<'a>, at: Span) -> Value<'a> {
        let (entries, answers): (Vec<_>, Vec<_>) =
            self.apply_to_each(list, test, at).into_iter().unzip();
        let stops = entries.iter().zip(&answers).map(|(entry, answer)| {
            answer.truth().map(|flag| flag == wanted).filter(|&stops| entry.is_certain || !stops)
        });
        let unknown = self.opaque_operation(&answers, at);
        any(stops).map_or(unknown, |has_stopped| Value::Bool(has_stopped == wanted))
    }

    /// Evaluates `collect`. Its target type is seldom written, so the result is a list, unless the
    /// items are pairs that look like a map's.
    fn collect(&mut self, list: &Value<'a>, ty: Option<Written<'a>>, at: Span) -> Value<'a> {
        // `map` on an unknown iterator was evaluated as `Option::map`, so its result is one item,
        // and not the whole list.
        let is_mapped = list.options().contains(&Value::Failed);
        let list = list.map(|option| match option {
            Value::List(item) if is_mapped && item.kind == ListKind::Items => {
                Value::Present(option.clone().into())
            }
            Value::Record(_) if is_mapped => Value::Present(option.clone().into()),
            other => other.clone(),
        });
        let entries = self.items(&list, at);
        if entries.iter().any(|entry| entry.is_certain && entry.value == Value::Failed) {
            return Value::Failed;
        }
        let is_a_list = ty.is_some_and(|(ty, _)| ty.0.last() == "Vec");
        let is_a_property = |entry: &Entry| matches!(&entry.value, Value::List(pair) if matches!(&pair.entries[..], [key, value] if key.value.is_text() && matches!(value.value, Value::Record(_))));
        let is_a_map = ty.is_some_and(|(ty, _)| ty.0.last().ends_with("Map"))
            || !is_a_list && entries.iter().any(is_a_property);
        let collected = match is_a_map {
            true => self.map_of_pairs(entries, at),
            // Unless the target is known to be a `Vec`, it may be a `Result<Vec<_>>`, so the items
            // are unwrapped.
            false => List::new(
                ListKind::Items,
                entries.into_iter().map(|entry| Entry {
                    value: if is_a_list { entry.value } else { entry.value.opened().or_unknown() },
                    ..entry
                }),
            )
            .into(),
        };
        let is_sure = is_a_list || self.run.purpose.follows_constants();
        if is_sure { collected } else { collected.or(Value::Unknown) }
    }

    pub(super) fn map_of_pairs(&mut self, pairs: Vec<Entry<'a>>, at: Span) -> Value<'a> {
        let mut record = Record::new(Tag::Map);
        for entry in pairs {
            let (key, value) =
                (self.field(&entry.value, "0", at), self.field(&entry.value, "1", at));
            self.put(&mut record, &key, Entry { value, ..entry }, at);
        }
        record.into()
    }
}

impl Value<'_> {
    fn is_iterable(&self) -> bool {
        self.options()
            .iter()
            .any(|option| matches!(option, Value::List(_) | Value::Record(_) | Value::Part(..)))
    }
}

fn pairs<'a>(
    record: &Record<'a>,
    value: impl Fn(&Rc<str>, &Value<'a>) -> Value<'a>,
) -> Vec<Entry<'a>> {
    let known = record.fields.iter().map(|(key, entry)| Entry {
        value: pair(Value::text(key), value(key, &entry.value)),
        is_certain: entry.is_certain,
    });
    known.chain(record.is_open.then(|| Entry::perhaps(Value::Unknown))).collect()
}

/// The first entry that is there, as an `Option`.
fn first_of<'a>(entries: Vec<Entry<'a>>) -> Value<'a> {
    let sure = entries.iter().position(|entry| entry.is_certain);
    let possible = entries.into_iter().take(sure.map_or(usize::MAX, |index| index + 1));
    Value::any_of(
        possible.map(|entry| entry.value.wrapped()).chain(sure.is_none().then_some(Value::Absent)),
    )
}
