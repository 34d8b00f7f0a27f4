//! A deserializer that leads a type to one place inside it, and watches what the type does there.
//!
//! serde copies the input of an internally tagged enum, an untagged one and a flattened struct
//! before it reads it. Inside those we cannot watch, and only an error can tell us anything.

use std::any::type_name;
use std::cell::Cell;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{iter, mem};

use serde::de::value::MapAccessDeserializer;
use serde::de::{
    DeserializeOwned, DeserializeSeed, Deserializer, Error as _, MapAccess, SeqAccess, Visitor,
};
use serde_json::{Error, Result, Value};

use super::is_double_option;
use super::key::MapKey;
use crate::place::Step;

/// One type's `Deserialize`, to ask questions of. Each `path` starts at a value of that type.
#[derive(Clone, Copy, Debug)]
pub struct Reader(fn(Probe) -> Result<()>);

impl Reader {
    pub(super) fn of<T: DeserializeOwned>() -> Reader {
        Reader(|probe| T::deserialize(probe).map(drop))
    }

    /// Tells the readers of two types apart.
    pub(crate) fn address(self) -> usize {
        self.0 as usize
    }

    /// Whether the optional field at `path` may read `null` otherwise than a key that is left out:
    /// it is an `Option<Option<_>>`, or code of its own reads the option. `None` if we cannot watch.
    pub(crate) fn tells_null_from_absent(self, path: &[Step]) -> Option<bool> {
        match self.ask(&Value::Null, path, Question::Null).0? {
            Answer::TellsNull(tells) => Some(tells),
            Answer::Identity(_) => None,
        }
    }

    /// A number for the variant that `word` names at `path`. All its aliases have the same.
    pub(crate) fn identify_variant(self, value: &Value, path: &[Step], word: &str) -> Option<u64> {
        self.ask(value, path, Question::Word(word)).0?.identity()
    }

    /// The same for `word` as a key of the object at `path`.
    pub(crate) fn identify_key(self, value: &Value, path: &[Step], word: &str) -> Option<u64> {
        self.ask(value, &[path, &[Step::Key(word)]].concat(), Question::Key).0?.identity()
    }

    /// The field that the last key of `path` names. We give that key twice, and serde's complaint
    /// has the field's own name, provided that the field could read `sample` the first time.
    pub(crate) fn name_field(self, value: &Value, path: &[Step], sample: &Value) -> Option<String> {
        let complaint = self.ask(value, path, Question::Twice(sample)).1?.to_string();
        Some(complaint.strip_prefix("duplicate field `")?.strip_suffix('`')?.to_owned())
    }

    fn ask(
        self,
        value: &Value,
        path: &[Step],
        question: Question,
    ) -> (Option<Answer>, Option<Error>) {
        let answer = Cell::new(None);
        let probe = Probe { value, path, question, answer: &answer, field_type: "" };
        // A type's own code may unwrap the error with which a probe ends.
        let read = catch_unwind(AssertUnwindSafe(|| self.0(probe)));
        (answer.get(), read.ok().and_then(Result::err))
    }
}

#[derive(Clone, Copy)]
enum Question<'a> {
    /// How `null` is read at the end of the path.
    Null,
    /// What this word means at the end of the path.
    Word(&'a str),
    /// What the last key of the path means.
    Key,
    /// What happens if the last key of the path comes twice, with this value.
    Twice(&'a Value),
}

#[derive(Clone, Copy)]
enum Answer {
    TellsNull(bool),
    Identity(u64),
}

impl Answer {
    fn identity(self) -> Option<u64> {
        match self {
            Answer::Identity(identity) => Some(identity),
            Answer::TellsNull(_) => None,
        }
    }
}

#[derive(Clone, Copy)]
struct Probe<'a> {
    /// What is given beside the path, such as the tag of an enum.
    value: &'a Value,
    path: &'a [Step<'a>],
    question: Question<'a>,
    answer: &'a Cell<Option<Answer>>,
    /// The type that the nearest struct wants for its field.
    field_type: &'static str,
}

impl<'a> Probe<'a> {
    /// Ends the reading, since the rest would tell nothing more.
    fn stop<T>(self, answer: Option<Answer>) -> Result<T> {
        self.answer.set(answer);
        Err(Error::custom("the probe has ended"))
    }

    fn advance(self, value: &'a Value) -> Probe<'a> {
        Probe { value, path: &self.path[1..], ..self }
    }

    /// The key on the path comes first, so that no fault in another field can end the reading.
    fn fields(self, key: &'a str) -> Fields<'a> {
        let (first, count) = match (self.question, self.path.len()) {
            (Question::Twice(sample), 1) => (Some(sample), 2),
            _ => (None, 1),
        };
        let others = self.value.as_object().into_iter().flatten();
        let others = others.filter(move |(other, _)| *other != key);
        let entries = iter::repeat_n((key, first), count)
            .chain(others.map(|(other, value)| (other.as_str(), Some(value))));
        Fields { probe: self, key, entries: Box::new(entries), pending: None }
    }
}

impl<'de> Deserializer<'de> for Probe<'de> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.path.first() {
            Some(&Step::Key(key)) => visitor.visit_map(self.fields(key)),
            Some(&Step::Index(index)) => visitor.visit_seq(Items { probe: self, index, next: 0 }),
            None => self.stop(None),
        }
    }

    /// The items of a list are all of one type, so those before the path can be left out.
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.path.first() {
            Some(&Step::Index(index)) => {
                visitor.visit_seq(Items { probe: self, index, next: index })
            }
            _ => self.stop(None),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let (Question::Null, []) = (self.question, self.path) else {
            return visitor.visit_some(self);
        };
        let has_own_code = self.field_type != type_name::<V::Value>();
        self.stop(Some(Answer::TellsNull(has_own_code || is_double_option::<V::Value>())))
    }

    /// serde's derive reads a name into an enum with one variant for each field or variant.
    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let (Question::Word(word), []) = (self.question, self.path) else { return self.stop(None) };
        let mut hasher = DefaultHasher::new();
        mem::discriminant(&visitor.visit_str::<Error>(word)?).hash(&mut hasher);
        self.stop(Some(Answer::Identity(hasher.finish())))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value> {
        match (self.path, self.question) {
            ([Step::Key(key), ..], _) => {
                visitor.visit_enum(MapAccessDeserializer::new(self.fields(key)))
            }
            // A unit variant is named as the key of any other variant is.
            ([], Question::Word(word)) => {
                let as_key = Probe { question: Question::Key, ..self };
                visitor.visit_enum(MapAccessDeserializer::new(as_key.fields(word)))
            }
            _ => self.stop(None),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit
        unit_struct tuple tuple_struct map struct ignored_any
    }
}

struct Fields<'a> {
    probe: Probe<'a>,
    /// The key on the path.
    key: &'a str,
    /// An entry with no value is the one that the probe goes on into.
    entries: Box<dyn Iterator<Item = (&'a str, Option<&'a Value>)> + 'a>,
    pending: Option<&'a Value>,
}

impl<'de> MapAccess<'de> for Fields<'de> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let Some((key, value)) = self.entries.next() else { return Ok(None) };
        self.pending = value;
        if let (Question::Key, [] | [_]) = (self.probe.question, self.probe.path) {
            let word = Probe { path: &[], question: Question::Word(key), ..self.probe };
            return seed.deserialize(word).and_then(|_| self.probe.stop(None));
        }
        seed.deserialize(MapKey::new(key)).map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        match self.pending {
            Some(value) => seed.deserialize(value),
            None => {
                let inner = self.probe.advance(&self.probe.value[self.key]);
                seed.deserialize(Probe { field_type: type_name::<S::Value>(), ..inner })
            }
        }
    }
}

struct Items<'a> {
    probe: Probe<'a>,
    /// The index on the path.
    index: usize,
    next: usize,
}

impl<'de> SeqAccess<'de> for Items<'de> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let (at, list) = (self.next, self.probe.value);
        self.next += 1;
        if at == self.index {
            return seed.deserialize(self.probe.advance(&list[at])).map(Some);
        }
        list.get(at).map(|item| seed.deserialize(item)).transpose()
    }
}
