//! Python's values.
//!
//! They are immutable, so they share their parts. Each is made through a `Budget`, which charges
//! for its memory.

use std::collections::HashMap;
use std::rc::Rc;

use num_bigint::BigInt;
use num_traits::{FromPrimitive, Zero};

use super::budget::Budget;
use super::fault::{Result, fail};

// The bytes charged for each item of a list, each string or list, each entry of a table, and each
// table. They are roughly what these take in memory or as JSON.
const ITEM: usize = 16;
const HEADER: usize = 32;
const ENTRY: usize = 96;
const TABLE: usize = 256;

#[derive(Clone)]
pub(super) enum Value {
    None,
    Bool(bool),
    Int(Rc<BigInt>),
    Float(f64),
    Str(Rc<String>),
    List(Rc<Items>),
    Tuple(Rc<Items>),
    Set(Rc<Table>),
    Dict(Rc<Table>),
}

/// The contents of a list or a tuple.
pub(super) struct Items {
    pub items: Vec<Value>,
    weight: usize,
}

/// The contents of a dict or a set, in order of insertion. A set's values are `None`.
pub(super) struct Table {
    pub entries: Vec<(Value, Value)>,
    positions: HashMap<Key, usize>,
    weight: usize,
}

/// The hashable form of a value. Values that Python holds equal, such as `1`, `1.0` and `True`,
/// have the same key.
#[derive(PartialEq, Eq, Hash)]
enum Key {
    None,
    Int(BigInt),
    Fraction(u64),
    /// NaN equals nothing, so each gets a distinct number.
    Nan(usize),
    Str(Rc<String>),
    Tuple(Vec<Key>),
}

impl Value {
    pub fn type_name(&self) -> &'static str {
        match self {
            Value::None => "NoneType",
            Value::Bool(_) => "bool",
            Value::Int(_) => "int",
            Value::Float(_) => "float",
            Value::Str(_) => "str",
            Value::List(_) => "list",
            Value::Tuple(_) => "tuple",
            Value::Set(_) => "set",
            Value::Dict(_) => "dict",
        }
    }

    pub fn is_true(&self) -> bool {
        match self {
            Value::None => false,
            Value::Bool(flag) => *flag,
            Value::Int(number) => !number.is_zero(),
            Value::Float(number) => *number != 0.0,
            Value::Str(text) => !text.is_empty(),
            Value::List(own) | Value::Tuple(own) => !own.items.is_empty(),
            Value::Set(table) | Value::Dict(table) => !table.entries.is_empty(),
        }
    }

    /// The value as an integer, if it is one. As in Python, a `bool` is.
    pub fn as_int(&self) -> Option<Rc<BigInt>> {
        match self {
            Value::Int(number) => Some(number.clone()),
            Value::Bool(flag) => Some(Rc::new(u8::from(*flag).into())),
            _ => None,
        }
    }

    /// The value's size in bytes, with each shared part counted as often as it occurs.
    pub fn weight(&self) -> usize {
        match self {
            Value::Int(number) => (number.bits() / 64 * 8) as usize,
            Value::Str(text) => HEADER + text.len(),
            Value::List(own) | Value::Tuple(own) => own.weight,
            Value::Set(table) | Value::Dict(table) => table.weight,
            Value::None | Value::Bool(_) | Value::Float(_) => 0,
        }
    }
}

impl Items {
    /// The weight of the items alone.
    pub fn weight(&self) -> usize {
        self.weight - HEADER
    }
}

impl Table {
    pub fn get(&self, key: &Value, budget: &mut Budget) -> Result<Option<&Value>> {
        Ok(self
            .positions
            .get(&budget.key(key, usize::MAX)?)
            .map(|&position| &self.entries[position].1))
    }

    pub fn keys(&self) -> impl Iterator<Item = &Value> {
        self.entries.iter().map(|(key, _)| key)
    }
}

impl Budget {
    pub fn int(&mut self, number: impl Into<BigInt>) -> Result<Value> {
        let number = number.into();
        self.admit_bits(number.bits())?;
        let number = Value::Int(Rc::new(number));
        self.allocate(number.weight()).map(|()| number)
    }

    pub fn text(&mut self, text: String) -> Result<Value> {
        self.allocate(HEADER + text.len()).map(|()| Value::Str(Rc::new(text)))
    }

    pub fn items(&mut self, items: Vec<Value>) -> Result<Rc<Items>> {
        let own = HEADER + ITEM * items.len();
        let weight = items.iter().map(Value::weight).fold(own, usize::saturating_add);
        self.allocate(own).and(self.admit(weight)).map(|()| Rc::new(Items { items, weight }))
    }

    /// Makes a table. As in Python, a repeated key keeps its first position and takes its last
    /// value.
    pub fn table(&mut self, pairs: impl IntoIterator<Item = (Value, Value)>) -> Result<Rc<Table>> {
        self.allocate(TABLE)?;
        let (mut entries, mut positions) = (Vec::<(Value, Value)>::new(), HashMap::new());
        for (key, value) in pairs {
            let position =
                *positions.entry(self.key(&key, entries.len())?).or_insert(entries.len());
            match entries.get_mut(position) {
                Some(entry) => entry.1 = value,
                None => self.allocate(ENTRY).map(|()| entries.push((key, value)))?,
            }
        }
        let weight = entries
            .iter()
            .map(|(key, value)| ENTRY + key.weight() + value.weight())
            .fold(TABLE, usize::saturating_add);
        self.admit(weight).map(|()| Rc::new(Table { entries, positions, weight }))
    }

    /// Makes a set. One of integers is sorted, since CPython happens to order small integers that
    /// way.
    pub fn set(&mut self, mut items: Vec<Value>) -> Result<Value> {
        if items.iter().all(|item| item.as_int().is_some()) {
            self.step(items.len())?;
            items.sort_by_cached_key(Value::as_int);
        }
        self.table(items.into_iter().map(|item| (item, Value::None))).map(Value::Set)
    }

    /// The key for `value`, or a `TypeError` if it is unhashable. `count` is the number for a NaN.
    fn key(&mut self, value: &Value, count: usize) -> Result<Key> {
        self.scan(value.weight())?;
        Ok(match value {
            Value::None => Key::None,
            Value::Bool(flag) => Key::Int(u8::from(*flag).into()),
            Value::Int(number) => Key::Int((**number).clone()),
            Value::Float(number) if number.is_nan() => Key::Nan(count),
            Value::Float(number) => BigInt::from_f64(*number)
                .filter(|_| number.fract() == 0.0)
                .map_or(Key::Fraction(number.to_bits()), Key::Int),
            Value::Str(text) => Key::Str(text.clone()),
            Value::Tuple(own) => Key::Tuple(
                own.items.iter().map(|item| self.key(item, count)).collect::<Result<_>>()?,
            ),
            _ => return fail("TypeError", format!("unhashable type: '{}'", value.type_name())),
        })
    }
}
