//! Converts between the interpreter's values and JSON.

use std::rc::Rc;

use super::Evaluator;
use super::collection::{Entry, List, ListKind, Record, Tag};
use super::paths::Target;
use super::trace::Fact;
use super::value::{Form, Value};
use crate::ir::{Layout, Omission};
use crate::shape::{Member, Partial, Side, Tagging};
use crate::source::Span;

impl<'a> Value<'a> {
    /// The value as JSON, if it is a known string, number or boolean.
    pub fn as_json(&self) -> Option<serde_json::Value> {
        match self {
            Value::Bool(flag) => Some((*flag).into()),
            Value::Number(number) => Some(number.clone().into()),
            Value::Text(text, _) => Some((**text).into()),
            _ => None,
        }
    }

    pub fn from_json(json: &serde_json::Value) -> Value<'a> {
        match json {
            serde_json::Value::String(text) => Value::text(text),
            other => Value::from(&Partial::from(other)),
        }
    }
}

impl<'a> From<&Partial> for Value<'a> {
    fn from(json: &Partial) -> Value<'a> {
        let entry = |json: &Partial| Entry {
            value: json.if_present().into(),
            is_certain: !matches!(json, Partial::Perhaps(_)),
        };
        match json {
            Partial::Unknown | Partial::Perhaps(_) => Value::Unknown,
            Partial::Null => Value::Null,
            Partial::Bool(flag) => Value::Bool(*flag),
            Partial::Number(number) => Value::Number(number.clone()),
            Partial::Text(text) => Value::text(text),
            Partial::List(items) => List::new(ListKind::Items, items.iter().map(entry)).into(),
            Partial::Object { fields, is_open } => {
                let mut record = Record { is_open: *is_open, ..Record::new(Tag::Map) };
                fields.iter().for_each(|(key, value)| {
                    _ = record.fields.insert(key.as_str().into(), entry(value))
                });
                record.contents = record
                    .fields
                    .values()
                    .fold(record.contents, |all, entry| all.with(entry.value.contents()));
                record.into()
            }
        }
    }
}

impl<'a> Evaluator<'_, 'a> {
    /// The value as serde would serialize it. Raw JSON of the request that is passed through may
    /// have any type, which is logged.
    pub(super) fn serialized(&mut self, value: &Value<'a>, at: Span) -> Value<'a> {
        self.run.steps += 1;
        value.map(|option| match option {
            Value::Present(inner) => self.serialized(inner, at),
            Value::Absent => Value::Null,
            Value::Part(node, form) => {
                self.log(
                    *node,
                    at,
                    if *form == Form::Raw { Fact::TakenAs(None) } else { Fact::Used },
                );
                option.clone()
            }
            Value::List(list)
                if list.kind != ListKind::Pieces
                    && (list.contents.has_types || list.contents.has_parts) =>
            {
                let entries = list.entries.iter().map(|entry| Entry {
                    value: self.serialized(&entry.value, at),
                    is_certain: entry.is_certain,
                });
                List::new(ListKind::Items, entries.collect::<Vec<_>>()).into()
            }
            Value::Record(record) if record.contents.has_types && !self.is_out_of_budget() => {
                self.serialized_record(record, at)
            }
            // In a list, a function such as `input_schema: brew_schema` stands for its result, as
            // it is called when the list is sent.
            Value::Function(path, within) if self.run.purpose.follows_constants() => {
                match self.resolve(path.0, *within) {
                    Target::Functions(functions)
                        if self.program.function(functions[0]).ir.inputs.is_empty() =>
                    {
                        let result = self.apply(option, Vec::new(), at);
                        self.serialized(&result, at)
                    }
                    _ => option.clone(),
                }
            }
            other => other.clone(),
        })
    }

    fn serialized_record(&mut self, record: &Rc<Record<'a>>, at: Span) -> Value<'a> {
        let variant = if let Tag::Variant(_, index) = record.tag { Some(index) } else { None };
        let Some(ty) = record.ty() else {
            return self.written_fields(record, at, |_, name| Member::Key(name.to_owned()));
        };
        match variant {
            _ if self.program.ty(ty).ir.layout(Side::Write).is_none() => self.unwritten(record, at),
            Some(index)
                if self.fields_of(record.tag).is_empty()
                    && self.shapes.tagging(ty) == Tagging::External =>
            {
                self.shapes
                    .variant_names(ty, index, Side::Write)
                    .first()
                    .map_or(Value::Unknown, |name| Value::text(name))
            }
            Some(_)
                if !matches!(self.shapes.tagging(ty), Tagging::Internal(_) | Tagging::Untagged) =>
            {
                self.unwritten(record, at)
            }
            _ => self.written_fields(record, at, |this, name| {
                this.shapes.member(ty, variant, name, Side::Write)
            }),
        }
    }

    /// A struct or variant whose serialized form we do not know keeps its type, and only its fields
    /// are serialized.
    fn unwritten(&mut self, record: &Record<'a>, at: Span) -> Value<'a> {
        let mut copy = record.clone();
        copy.fields.values_mut().for_each(|entry| entry.value = self.serialized(&entry.value, at));
        copy.into()
    }

    fn written_fields(
        &mut self,
        record: &Record<'a>,
        at: Span,
        member: impl Fn(&Self, &str) -> Member,
    ) -> Value<'a> {
        let mut written = Record {
            is_open: record.is_open || matches!(record.tag, Tag::Variant(..)),
            written_from: if let Tag::Struct(ty) = record.tag {
                Some(ty)
            } else {
                record.written_from
            },
            ..Record::new(Tag::Map)
        };
        for (name, entry) in &record.fields {
            let value = self.serialized(&entry.value, at);
            match (member(self, name), value) {
                (Member::Skipped, _) => {}
                (Member::Key(key), value) => {
                    let is_there = self.is_written(record.tag, name, &entry.value);
                    if is_there != Some(false) {
                        written.insert(
                            key.into(),
                            Entry { value, is_certain: entry.is_certain && is_there.is_some() },
                        );
                    }
                }
                (Member::Inline, only)
                    if record.fields.len() == 1 && matches!(record.tag, Tag::Struct(_)) =>
                {
                    return only;
                }
                (Member::Inline, Value::Record(inner)) => {
                    written.is_open |= inner.is_open;
                    inner
                        .fields
                        .iter()
                        .for_each(|(key, entry)| written.insert(Rc::clone(key), entry.clone()));
                }
                (_, value) => self.put(&mut written, &Value::Unknown, Entry::certain(value), at),
            }
        }
        written.into()
    }

    /// Whether serde writes a field that has this value, if that can be told.
    fn is_written(&self, tag: Tag, name: &str, value: &Value<'a>) -> Option<bool> {
        let Tag::Struct(ty) = tag else { return Some(true) };
        let Some(Layout::Struct(_, body)) = self.program.ty(ty).ir.layout(Side::Write) else {
            return Some(true);
        };
        let index = self.fields_of(tag).iter().position(|field| field.name == name)?;
        match (&body.fields.get(index)?.omission, value) {
            (Omission::IfNone, _) => self.presence(value),
            (Omission::Other, Value::List(list)) if list.is_exact() => {
                Some(!list.entries.is_empty())
            }
            (Omission::Other, Value::Record(record)) if !record.is_open => {
                Some(!record.fields.is_empty())
            }
            (Omission::Other, _) => None,
            _ => Some(true),
        }
    }

    /// The value as partly known JSON. A struct without `Serialize` is given as its fields, and a
    /// unit variant of such an enum as its name.
    pub(super) fn json_of(&mut self, value: &Value<'a>) -> Partial {
        let written = self.in_frame(0, |this| this.serialized(&this.load(value), Span::default()));
        self.partial(&written)
    }

    fn partial(&self, value: &Value<'a>) -> Partial {
        let entry = |entry: &Entry<'a>| match self.partial(&entry.value) {
            known if !entry.is_certain => Partial::Perhaps(Box::new(known)),
            known => known,
        };
        match value {
            Value::Null | Value::Absent => Partial::Null,
            Value::Present(inner) => self.partial(inner),
            Value::Bool(flag) => Partial::Bool(*flag),
            Value::Number(number) => Partial::Number(number.clone()),
            Value::Text(text, _) => Partial::Text(text.to_string()),
            Value::List(list) if list.kind != ListKind::Pieces => {
                Partial::List(list.entries.iter().map(entry).collect())
            }
            Value::Record(record) => match record.tag {
                Tag::Variant(ty, index) if record.fields.is_empty() => {
                    Partial::Text(self.program.ty(ty).variants()[index].name.clone())
                }
                _ => Partial::Object {
                    fields: (record.fields.iter())
                        .map(|(key, field)| (key.to_string(), entry(field)))
                        .collect(),
                    is_open: record.is_open,
                },
            },
            // A string that holds serialized JSON stands for that JSON.
            Value::List(text) if matches!(&text.entries[..], [only] if matches!(only.value, Value::Record(_))) => {
                self.partial(&text.entries[0].value)
            }
            // Of a `Result`, only the `Ok` side matters here.
            Value::Either(options) => {
                match &options.iter().filter(|option| **option != Value::Failed).collect::<Vec<_>>()
                    [..]
                {
                    [only] => self.partial(only),
                    _ => Partial::Unknown,
                }
            }
            _ => Partial::Unknown,
        }
    }
}
