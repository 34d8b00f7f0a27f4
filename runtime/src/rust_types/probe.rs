//! A fake deserializer that steers a type's `Deserialize` to one place in the value, and observes
//! what it asks for there.
//!
//! serde buffers the input of an internally tagged enum, an untagged enum and a flattened struct
//! before reading it. Inside those nothing can be observed, and only an error message can tell us
//! anything.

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

/// One type's `Deserialize`, with methods that probe it. Each `path` starts at a value of that
/// type.
#[derive(Clone, Copy, Debug)]
pub struct Reader(fn(Probe) -> Result<()>);

impl Reader {
    pub(super) fn of<T: DeserializeOwned>() -> Reader {
        Reader(|probe| T::deserialize(probe).map(drop))
    }

    /// A number that identifies the type, for use as a cache key.
    pub(crate) fn address(self) -> usize {
        self.0 as usize
    }

    /// Whether the optional field at `path` may treat `null` differently from an absent key: it is
    /// an `Option<Option<_>>`, or has a custom deserializer. `None` if that cannot be observed.
    pub(crate) fn tells_null_from_absent(self, path: &[Step]) -> Option<bool> {
        match self.ask(&Value::Null, path, Question::Null).0? {
            Answer::TellsNull(tells) => Some(tells),
            Answer::Identity(_) => None,
        }
    }

    /// A number that identifies the enum variant which `word` names at `path`. A variant's name and
    /// all its aliases give the same number.
    pub(crate) fn identify_variant(self, value: &Value, path: &[Step], word: &str) -> Option<u64> {
        self.ask(value, path, Question::Word(word)).0?.identity()
    }

    /// Like `identify_variant`, for the field which the key `word` names in the object at `path`.
    pub(crate) fn identify_key(self, value: &Value, path: &[Step], word: &str) -> Option<u64> {
        self.ask(value, &[path, &[Step::Key(word)]].concat(), Question::Key).0?.identity()
    }

    /// The real name of the field that the last key of `path` stands for. The probe gives that key
    /// twice, and serde's "duplicate field" error has the name. This works only if the field can be
    /// read from `sample`.
    pub(crate) fn name_field(self, value: &Value, path: &[Step], sample: &Value) -> Option<String> {
        let complaint = self.ask(value, path, Question::Twice(sample)).1?.to_string();
        Some(complaint.strip_prefix("duplicate field `")?.strip_suffix('`')?.to_owned())
    }

    /// Runs one probe, and returns what it observed and the error that the type returned.
    fn ask(
        self,
        value: &Value,
        path: &[Step],
        question: Question,
    ) -> (Option<Answer>, Option<Error>) {
        let answer = Cell::new(None);
        let probe = Probe { value, path, question, answer: &answer, field_type: "" };
        // A probe always ends with an error, which a hand-written `Deserialize` may unwrap.
        let read = catch_unwind(AssertUnwindSafe(|| self.0(probe)));
        (answer.get(), read.ok().and_then(Result::err))
    }
}

/// What a probe is to find out.
#[derive(Clone, Copy)]
enum Question<'a> {
    /// How `null` is read at the end of the path.
    Null,
    /// Which field or variant this word names at the end of the path.
    Word(&'a str),
    /// Which field the last key of the path names.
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
    /// The real arguments at this point. They supply what lies beside the path, such as an enum's
    /// tag.
    value: &'a Value,
    /// The steps still to take.
    path: &'a [Step<'a>],
    question: Question<'a>,
    answer: &'a Cell<Option<Answer>>,
    /// The name of the type that the enclosing struct deserializes for this field. It differs from
    /// the field's own type when `deserialize_with` is used.
    field_type: &'static str,
}

impl<'a> Probe<'a> {
    /// Records the answer and fails, to stop a deserialization that has nothing more to show.
    fn stop<T>(self, answer: Option<Answer>) -> Result<T> {
        self.answer.set(answer);
        Err(Error::custom("the probe has ended"))
    }

    fn advance(self, value: &'a Value) -> Probe<'a> {
        Probe { value, path: &self.path[1..], ..self }
    }

    /// The entries of the current object. `key`, the next on the path, comes first, so that an
    /// error in another field cannot end the probe early.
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

    /// serde's derive reads a name into a private enum with one variant for each field or variant,
    /// so the discriminant identifies what the name stands for.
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
            // A unit variant is probed like any other variant, with its name as a key.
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
    /// The entries still to give. The one without a value is on the path, and gets the probe
    /// itself.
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
