//! A deserializer for one validated argument. Unlike serde_json's, its errors have the path of the
//! value that caused them.

use std::borrow::Cow;
use std::{fmt, vec};

use serde::de::value::{MapAccessDeserializer, StringDeserializer};
use serde::de::{self, DeserializeSeed, Deserializer, Error as _, MapAccess, SeqAccess, Visitor};
use serde_json::{Value, map};

use super::fault::Fault;
use crate::place::Step;
use crate::rust_types::{MapKey, is_double_option};

pub(super) type Field<'a> = (Cow<'a, str>, Given<'a>);

/// The value of one argument. The fast path builds `Record`s and `List`s, which borrow their keys
/// from the schema, where a `Value` would copy each key.
#[derive(Clone, Default)]
pub(super) enum Given<'a> {
    #[default]
    Absent,
    Json(Value),
    List(Vec<Given<'a>>),
    Record(Vec<Field<'a>>),
}

impl Given<'_> {
    #[inline]
    pub fn into_value(self) -> Value {
        match self {
            Given::Json(value) => value,
            other => other.build_value(),
        }
    }

    fn build_value(self) -> Value {
        match self {
            Given::Absent => Value::Null,
            Given::Json(value) => value,
            Given::List(items) => items.into_iter().map(Given::into_value).collect(),
            Given::Record(fields) => {
                fields.into_iter().map(|(key, field)| (key, field.into_value())).collect()
            }
        }
    }
}

/// A fault that a type's `Deserialize` found. Each enclosing list and object adds a step to its
/// path as the error propagates.
#[derive(Debug)]
pub(super) struct Misread(pub Box<Fault>);

impl Misread {
    #[cold]
    pub fn inside(self, step: Step) -> Misread {
        Misread(Box::new(self.0.inside(step)))
    }
}

impl fmt::Display for Misread {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl std::error::Error for Misread {}

impl de::Error for Misread {
    #[cold]
    fn custom<T: fmt::Display>(message: T) -> Misread {
        Misread(Box::new(Fault::of_the_whole(message)))
    }
}

type Result<T> = std::result::Result<T, Misread>;

macro_rules! numbers {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            self.into_value().$method(visitor).map_err(Misread::custom)
        }
    )*};
}

/// A `Value` cannot hold an integer of over 64 bits, so one arrives as a string of digits.
macro_rules! wide_integers {
    ($($method:ident => $visit:ident,)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            match self.into_value() {
                Value::String(digits) => visitor.$visit(digits.parse().map_err(Misread::custom)?),
                other => other.$method(visitor).map_err(Misread::custom),
            }
        }
    )*};
}

impl<'de> Deserializer<'de> for Given<'_> {
    type Error = Misread;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self {
            Given::Absent | Given::Json(Value::Null) => visitor.visit_unit(),
            Given::Json(Value::Bool(flag)) => visitor.visit_bool(flag),
            Given::Json(Value::String(text)) => visitor.visit_string(text),
            Given::Json(Value::Number(number)) => {
                number.deserialize_any(visitor).map_err(Misread::custom)
            }
            Given::Json(Value::Array(items)) => {
                Items::visit(items.into_iter().map(Given::Json).collect(), visitor)
            }
            Given::List(items) => Items::visit(items, visitor),
            Given::Json(Value::Object(fields)) => visitor.visit_map(Fields::of_object(fields)),
            Given::Record(fields) => visitor.visit_map(Fields::of_record(fields)),
        }
    }

    numbers! {
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_f64
    }

    wide_integers! { deserialize_i128 => visit_i128, deserialize_u128 => visit_u128, }

    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let value = self.into_value();
        if value.as_f64().is_some_and(|number| (number as f32).is_infinite()) {
            return Err(Misread::custom(format!("{value} is too large for a 32-bit float")));
        }
        value.deserialize_f32(visitor).map_err(Misread::custom)
    }

    /// An `Option<Option<T>>` reads `null` as `Some(None)`, to tell it from an absent key.
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self {
            Given::Absent => visitor.visit_none(),
            Given::Json(Value::Null) if !is_double_option::<V::Value>() => visitor.visit_none(),
            _ => visitor.visit_some(self),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value> {
        match self.into_value() {
            Value::String(variant) => visitor.visit_enum(StringDeserializer::new(variant)),
            Value::Object(fields) if fields.len() == 1 => {
                visitor.visit_enum(MapAccessDeserializer::new(Fields::of_object(fields)))
            }
            _ => Err(Misread::custom("expected a variant's name, or an object with that one key")),
        }
    }

    /// `RawValue` uses a magic name that only serde_json's own deserializers understand.
    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value> {
        if name.starts_with("$serde_json") {
            let value = self.into_value();
            return value.deserialize_newtype_struct(name, visitor).map_err(Misread::custom);
        }
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! {
        bool char str string bytes byte_buf unit unit_struct seq tuple tuple_struct map struct
        identifier
    }
}

struct Items<'a> {
    items: vec::IntoIter<Given<'a>>,
    index: usize,
}

impl Items<'_> {
    fn visit<'de, V: Visitor<'de>>(items: Vec<Given>, visitor: V) -> Result<V::Value> {
        let mut access = Items { items: items.into_iter(), index: 0 };
        let read = visitor.visit_seq(&mut access)?;
        match access.items.len() {
            0 => Ok(read),
            more => Err(Misread::invalid_length(access.index + more, &"fewer items")),
        }
    }
}

impl<'de> SeqAccess<'de> for Items<'_> {
    type Error = Misread;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let Some(item) = self.items.next() else { return Ok(None) };
        let step = Step::Index(self.index);
        self.index += 1;
        seed.deserialize(item).map(Some).map_err(|misread| misread.inside(step))
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.items.len())
    }
}

enum Entries<'a> {
    Record(vec::IntoIter<Field<'a>>),
    Object(map::IntoIter),
}

struct Fields<'a> {
    entries: Entries<'a>,
    /// The field whose key has been read.
    current: Field<'a>,
}

impl<'a> Fields<'a> {
    fn of_record(fields: Vec<Field<'a>>) -> Fields<'a> {
        Fields { entries: Entries::Record(fields.into_iter()), current: Field::default() }
    }

    fn of_object(fields: map::Map<String, Value>) -> Fields<'a> {
        Fields { entries: Entries::Object(fields.into_iter()), current: Field::default() }
    }

    fn advance(&mut self) -> Option<&str> {
        self.current = match &mut self.entries {
            Entries::Record(fields) => fields.next()?,
            Entries::Object(fields) => {
                fields.next().map(|(key, value)| (key.into(), Given::Json(value)))?
            }
        };
        Some(&self.current.0)
    }
}

impl<'de> MapAccess<'de> for Fields<'_> {
    type Error = Misread;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let Some(key) = self.advance() else { return Ok(None) };
        let read = seed.deserialize(MapKey::<Misread>::new(key));
        read.map(Some).map_err(|misread| misread.inside(Step::Key(key)))
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        let (key, value) = &mut self.current;
        seed.deserialize(std::mem::take(value)).map_err(|misread| misread.inside(Step::Key(key)))
    }
}
