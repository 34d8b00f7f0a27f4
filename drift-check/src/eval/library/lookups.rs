//! Evaluates the methods that read from JSON and maps.

use std::rc::Rc;

use crate::eval::Evaluator;
use crate::eval::collection::{Record, Tag};
use crate::eval::trace::{Fact, Node, Step};
use crate::eval::value::{Conversion, Form, Value};
use crate::models::Lookup;
use crate::shape::JsonType;
use crate::source::Span;

impl<'a> Evaluator<'_, 'a> {
    pub(super) fn look_into(
        &mut self,
        lookup: Lookup,
        receiver: &Value<'a>,
        rest: &[Value<'a>],
        at: Span,
    ) -> Option<Value<'a>> {
        // In a call such as `cache.get(args)`, the request is the key, so this is no lookup that we
        // model.
        if rest.iter().any(|argument| argument.contents().has_keys) {
            return None;
        }
        Some(match (lookup, rest) {
            (Lookup::Get, [key]) => self.get(&self.load(receiver), &self.load(key), at),
            // A `get` without a key is `RawValue::get`.
            (Lookup::Get, []) => self.load(receiver),
            (Lookup::GetMut, [key]) => match self.get(&self.load(receiver), key, at) {
                found if !found.parts().is_empty() => {
                    self.log_parts(&found, at, Fact::Written);
                    found
                }
                found @ (Value::Record(_) | Value::List(_) | Value::Text(..))
                    if !matches!(receiver, Value::Borrowed(_)) =>
                {
                    found
                }
                found if found == Value::Absent || !matches!(receiver, Value::Borrowed(_)) => found,
                _ => self.get(receiver, key, at),
            },
            (Lookup::ContainsKey, [key]) => {
                let found = self.get(&self.load(receiver), &self.load(key), at);
                self.log_parts(&found, at, Fact::Tested);
                self.presence(&found).map_or_else(|| Value::made_from([&found]), Value::Bool)
            }
            (Lookup::Pointer, [Value::Text(pointer, _)]) => {
                pointer.split('/').skip(1).fold(receiver.clone(), |object, key| {
                    let key = key.parse::<u64>().map_or_else(
                        |_| Value::text(&key.replace("~1", "/").replace("~0", "~")),
                        |index| Value::Number(index.into()),
                    );
                    self.get(&object, &key, at)
                })
            }
            (Lookup::Pointer, [pointer]) => self.get(receiver, &Value::made_from([pointer]), at),
            (Lookup::As(json), []) => self.as_json_type(&self.load(receiver), json, at),
            (Lookup::AsMut(json), []) => self.as_json_type(receiver, json, at),
            (Lookup::Is(json), []) => {
                let converted = self.as_json_type(&self.load(receiver), json, at);
                self.log_parts(&converted, at, Fact::Tested);
                self.presence(&converted).map_or(Value::Unknown, Value::Bool)
            }
            (Lookup::IsNull, []) => {
                let value = self.load(receiver);
                self.log_parts(&value, at, Fact::Tested);
                value.map(|option| option.is_json(None).map_or(Value::Unknown, Value::Bool))
            }
            _ => return None,
        })
    }

    /// Evaluates `value.as_str()` and its like.
    pub(in crate::eval) fn as_json_type(
        &mut self,
        value: &Value<'a>,
        json: JsonType,
        at: Span,
    ) -> Value<'a> {
        value.map(|option| match option {
            Value::Present(inner) => self.as_json_type(inner, json, at),
            Value::Part(node, form) if form.is_whole() => {
                self.settle_as_json(*node, *form, at);
                self.log(*node, at, Fact::TakenAs(Some(json)));
                Value::Part(*node, Form::of(json))
            }
            Value::Part(node, Form::Plain(_)) => Value::Part(*node, Form::Plain(Some(json))),
            Value::Part(..) => self.opaque_operation(std::slice::from_ref(option), at),
            _ => match self.load(option).is_json(Some(json)) {
                Some(true) => option.clone(),
                Some(false) => Value::Absent,
                None if option.contents().is_followed() => option.clone().or(Value::Unknown),
                None => Value::made_from([option]),
            },
        })
    }

    /// Evaluates `object.get(key)`, which is `Absent` if the key is known to be missing.
    pub(in crate::eval) fn get(
        &mut self,
        object: &Value<'a>,
        key: &Value<'a>,
        at: Span,
    ) -> Value<'a> {
        self.consume(key, at);
        let found = key.map(|key| object.map(|option| self.get_one(option, key, at)));
        if found == Value::Unknown { Value::made_from([object, key]) } else { found }
    }

    fn get_one(&mut self, object: &Value<'a>, key: &Value<'a>, at: Span) -> Value<'a> {
        match (object, key) {
            (Value::Present(inner), _) => self.get(inner, key, at),
            (Value::Absent | Value::Null | Value::Bool(_) | Value::Number(_), _) => Value::Absent,
            (Value::Part(node, form), _) => self.get_from_part(*node, *form, key, at),
            (Value::Borrowed(slot), Value::Text(key, _))
                if matches!(self.peek(slot), Some(Value::Record(_) | Value::Null) | None) =>
            {
                self.lend_inside(slot, Rc::clone(key))
            }
            (Value::Borrowed(slot), Value::Number(index)) => {
                self.lend_inside(slot, index.to_string().into())
            }
            (Value::Borrowed(slot), _) => {
                let held = self.load(object);
                self.invalidate(slot);
                self.get(&held, key, at)
            }
            (Value::Record(record), _) if record.tag == Tag::Map => get_from_map(record, key),
            // A struct with one field is taken for a newtype that derefs to the map inside it.
            (Value::Record(record), _) if record.fields.len() == 1 => {
                self.get(&record.fields[0].value, key, at)
            }
            (Value::List(list), Value::Number(index)) => {
                index.as_u64().map_or(Value::Unknown, |index| list.item(index as usize))
            }
            (Value::List(list), _) => list.any_item(),
            _ => {
                key.as_text().into_iter().for_each(|key| self.read_elsewhere(key, at));
                self.escape(object, at, "a key of it is read in a way that cannot be followed");
                Value::Unknown
            }
        }
    }

    fn get_from_part(&mut self, node: Node, form: Form, key: &Value<'a>, at: Span) -> Value<'a> {
        let item = |this: &mut Self, form| Value::Part(this.tree.child(node, Step::Item), form);
        match (form, key) {
            (Form::DecodedItems(ty), _) => item(self, Form::Decoded(ty)),
            (Form::Items, _) => item(self, Form::Raw),
            _ if !form.is_whole() => {
                key.as_text().into_iter().for_each(|key| self.read_elsewhere(key, at));
                self.opaque_operation(&[Value::Part(node, form)], at)
            }
            (_, Value::Text(key, _)) => {
                self.settle_as_json(node, form, at);
                self.read(node, key, at)
            }
            (_, Value::Number(_)) => item(self, Form::Raw),
            _ => {
                self.log(node, at, Fact::Escapes("a key is computed".into()));
                Value::Unknown
            }
        }
    }

    /// Finishes a pending conversion when the value is used as JSON, which shows that it was
    /// deserialized to plain JSON.
    fn settle_as_json(&mut self, node: Node, form: Form, at: Span) {
        if form == Form::Pending(Conversion::Serde) {
            self.log(node, at, Fact::Decoded(None));
        }
    }
}

impl Form {
    /// The form of JSON that has been found to be of this type.
    fn of(json: JsonType) -> Form {
        match json {
            JsonType::Object => Form::Fields,
            JsonType::Array => Form::Items,
            scalar => Form::Plain(Some(scalar)),
        }
    }
}

fn get_from_map<'a>(record: &Record<'a>, key: &Value<'a>) -> Value<'a> {
    let otherwise = if record.is_open { Value::Unknown } else { Value::Absent };
    let Some(key) = key.as_text() else {
        return Value::any_of(record.fields.values().map(|entry| entry.value.clone()))
            .or(Value::made_from([key]));
    };
    match record.fields.get(key) {
        Some(entry) if entry.is_certain => entry.value.clone(),
        Some(entry) => entry.value.clone().or(otherwise),
        None => otherwise,
    }
}
