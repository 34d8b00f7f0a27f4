//! The interpreter's lists and records, which hold what the analysed code has built.

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::value::Value;
use crate::resolve::TypeId;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct List<'a> {
    pub kind: ListKind,
    pub entries: Vec<Entry<'a>>,
    pub contents: Contents,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum ListKind {
    /// A vector, an array, a set or a tuple.
    Items,
    Iterator,
    /// A string of which only some pieces are known, as from `format!("Invalid {x}")`.
    Pieces,
}

/// A struct, a variant, a map or a JSON object.
#[derive(Clone, PartialEq, Eq)]
pub struct Record<'a> {
    pub tag: Tag,
    pub fields: IndexMap<Rc<str>, Entry<'a>, RandomState>,
    /// Whether the record may have other fields too.
    pub is_open: bool,
    /// The struct that serde serialized to this JSON, as long as no field has been changed since.
    pub written_from: Option<TypeId>,
    pub contents: Contents,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Tag {
    /// A map or a JSON object.
    Map,
    Struct(TypeId),
    Variant(TypeId, usize),
    /// A struct of another crate.
    Foreign,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Entry<'a> {
    pub value: Value<'a>,
    /// False if the entry may be missing. In a list, it may then also stand for many items.
    pub is_certain: bool,
}

/// A summary of what a value holds at any depth, stored with it so that no one has to walk the
/// value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Contents {
    /// The number of values inside, as a measure of size.
    pub weight: usize,
    pub has_parts: bool,
    /// Whether it holds a part of the request from which keys may still be read.
    pub has_keys: bool,
    pub has_closures: bool,
    pub has_borrows: bool,
    /// Whether it holds a struct, a variant or a function, which would have to be serialized to be
    /// JSON.
    pub has_types: bool,
}

impl Contents {
    pub const LEAF: Contents = Contents {
        weight: 1,
        has_parts: false,
        has_keys: false,
        has_closures: false,
        has_borrows: false,
        has_types: false,
    };

    pub fn with(self, other: Contents) -> Contents {
        Contents {
            weight: self.weight.saturating_add(other.weight),
            has_parts: self.has_parts || other.has_parts,
            has_keys: self.has_keys || other.has_keys,
            has_closures: self.has_closures || other.has_closures,
            has_borrows: self.has_borrows || other.has_borrows,
            has_types: self.has_types || other.has_types,
        }
    }

    /// Whether the value refers to local variables, and so means nothing once their call has
    /// returned.
    pub fn is_local(self) -> bool {
        self.has_closures || self.has_borrows
    }

    /// Whether the interpreter must track where the value goes.
    pub fn is_followed(self) -> bool {
        self.has_parts || self.is_local()
    }
}

impl<'a> Entry<'a> {
    pub fn certain(value: Value<'a>) -> Entry<'a> {
        Entry { value, is_certain: true }
    }

    pub fn perhaps(value: Value<'a>) -> Entry<'a> {
        Entry { value, is_certain: false }
    }
}

impl<'a> List<'a> {
    pub fn new(kind: ListKind, entries: impl IntoIterator<Item = Entry<'a>>) -> List<'a> {
        let mut list = List { kind, entries: Vec::new(), contents: Contents::LEAF };
        entries.into_iter().for_each(|entry| list.push(entry));
        list
    }

    pub fn of(items: impl IntoIterator<Item = Value<'a>>) -> List<'a> {
        List::new(ListKind::Items, items.into_iter().map(Entry::certain))
    }

    pub fn push(&mut self, entry: Entry<'a>) {
        self.contents = self.contents.with(entry.value.contents());
        self.entries.push(entry);
    }

    pub fn is_exact(&self) -> bool {
        self.kind != ListKind::Pieces && self.entries.iter().all(|entry| entry.is_certain)
    }
}

impl<'a> Record<'a> {
    pub fn new(tag: Tag) -> Record<'a> {
        let has_types = matches!(tag, Tag::Struct(_) | Tag::Variant(..));
        Record {
            tag,
            fields: IndexMap::default(),
            is_open: false,
            written_from: None,
            contents: Contents { has_types, ..Contents::LEAF },
        }
    }

    /// A value of which nothing is known but its type.
    pub fn opaque(tag: Tag) -> Record<'a> {
        Record { is_open: true, ..Record::new(tag) }
    }

    /// Inserts a field. If the new entry is not certain, the field may still have its earlier
    /// value.
    pub fn insert(&mut self, key: Rc<str>, entry: Entry<'a>) {
        self.contents = self.contents.with(entry.value.contents());
        match self.fields.get_mut(&key) {
            Some(earlier) if !entry.is_certain => {
                earlier.value = earlier.value.clone().or(entry.value)
            }
            _ => _ = self.fields.insert(key, entry),
        }
    }

    pub fn ty(&self) -> Option<TypeId> {
        match self.tag {
            Tag::Struct(ty) | Tag::Variant(ty, _) => Some(ty),
            Tag::Map | Tag::Foreign => None,
        }
    }
}

/// Equal records may have their fields in different orders, so only the field with the least key is
/// hashed.
impl Hash for Record<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.tag, self.contents, self.fields.len()).hash(state);
        self.fields.iter().min_by_key(|(key, _)| *key).hash(state);
    }
}

impl<'a> From<List<'a>> for Value<'a> {
    fn from(list: List<'a>) -> Value<'a> {
        Value::List(Rc::new(list))
    }
}

impl<'a> From<Record<'a>> for Value<'a> {
    fn from(record: Record<'a>) -> Value<'a> {
        Value::Record(Rc::new(record))
    }
}
