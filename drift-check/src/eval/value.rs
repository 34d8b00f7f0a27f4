//! The values that the interpreter knows. All else is `Unknown`.

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use serde_json::Number;

use super::collection::{Contents, List, Record};
use super::trace::Node;
use crate::ir::{Expr, Path};
use crate::resolve::{FunctionId, TypeId};
use crate::shape::JsonType;

/// The most alternatives in one value. Branches multiply the possible constants, and past this they
/// are replaced by `Unknown`.
const MOST_OPTIONS: usize = 32;

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub enum Value<'a> {
    #[default]
    Unknown,
    /// Unknown, but decided by the action's name. A branch on it has one side for this action, and
    /// we cannot tell which.
    NameDependent,
    /// No value, because control does not get here.
    Never,
    /// `None`.
    Absent,
    /// An `Err`, or a reply that an SDK marks as a failure.
    Failed,
    /// `Some` or `Ok`. A constant needs no such wrapper, since it is surely there.
    Present(Rc<Value<'a>>),
    /// JSON's `null`, and `()`.
    Null,
    Bool(bool),
    Number(Number),
    Text(Rc<str>, Source),
    List(Rc<List<'a>>),
    Record(Rc<Record<'a>>),
    /// A part of the request, which the caller may or may not have sent.
    Part(Node, Form),
    /// A closure, and the scope whose variables it shares.
    Closure(ByAddress<'a, Expr>, usize),
    /// A function as a value, and the function in which its path is written.
    Function(ByAddress<'a, Path>, FunctionId),
    /// A mutable borrow of a variable, or of a place inside one.
    Borrowed(Rc<Slot>),
    /// One of several alternatives, from branches that could not be decided.
    Either(Rc<[Value<'a>]>),
}

/// Where a text comes from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Source {
    Code,
    /// The name of the action, or a text that is made from it.
    Name,
    /// A value that a probe pretends was sent.
    Probe,
}

/// How far a part of the request has been converted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    /// Still JSON, a map or an envelope.
    Raw,
    /// JSON that is known to be an object.
    Fields,
    /// A list of raw items.
    Items,
    /// A string, a number or the like, from which no key can be read.
    Plain(Option<JsonType>),
    /// Being converted to a type that the code has yet to name.
    Pending(Conversion),
    Decoded(TypeId),
    DecodedItems(TypeId),
    /// A string that `FromStr` has turned into this enum, whose variants have no fields.
    Parsed(TypeId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Conversion {
    Serde,
    /// By `From` or `TryFrom`.
    Into,
    /// By `FromStr`.
    Parse,
}

/// A variable, or a place inside one, that is mutably borrowed.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Slot {
    pub scope: usize,
    pub local: usize,
    pub path: Vec<Rc<str>>,
    /// The number of undecided conditions when the variable was bound. A change under more of them
    /// may not happen.
    pub undecided: usize,
}

/// A reference into the IR that is compared and hashed by address.
pub struct ByAddress<'a, T>(pub &'a T);

impl Form {
    /// Whether keys may still be read from a part in this form.
    pub fn is_whole(self) -> bool {
        matches!(
            self,
            Form::Raw
                | Form::Fields
                | Form::Items
                | Form::Pending(Conversion::Serde | Conversion::Into)
        )
    }
}

impl<'a> Value<'a> {
    pub fn text(text: &str) -> Value<'a> {
        Value::Text(text.into(), Source::Code)
    }

    /// The alternatives that the value may be. `Never` has none.
    pub fn options(&self) -> &[Value<'a>] {
        match self {
            Value::Either(options) => options,
            Value::Never => &[],
            only => std::slice::from_ref(only),
        }
    }

    /// The union of the values of several branches.
    pub fn any_of(values: impl IntoIterator<Item = Value<'a>>) -> Value<'a> {
        let mut values = values.into_iter().filter(|value| !value.is_never());
        let Some(first) = values.next() else { return Value::Never };
        let mut others = values.filter(|other| *other != first).peekable();
        if others.peek().is_none() {
            return first;
        }
        let mut options: IndexSet<_, RandomState> = first.options().iter().cloned().collect();
        others.for_each(|other| options.extend(other.options().iter().cloned()));
        if options.len() > MOST_OPTIONS {
            options.retain(|option| {
                option.contents().is_followed() || *option == Value::NameDependent
            });
            options.insert(Value::Unknown);
        }
        match options.len() {
            1 => options.pop().unwrap_or_default(),
            _ => Value::Either(options.into_iter().collect()),
        }
    }

    pub fn or(self, other: Value<'a>) -> Value<'a> {
        Value::any_of([self, other])
    }

    /// Applies `change` to each alternative of the value.
    pub fn map(&self, mut change: impl FnMut(&Value<'a>) -> Value<'a>) -> Value<'a> {
        match self.options() {
            [only] => change(only),
            options => Value::any_of(options.iter().map(change)),
        }
    }

    /// `Some(self)` or `Ok(self)`.
    pub fn wrapped(&self) -> Value<'a> {
        self.map(|option| match option {
            Value::Null
            | Value::Bool(_)
            | Value::Number(_)
            | Value::Text(..)
            | Value::List(_)
            | Value::Record(_) => option.clone(),
            _ => Value::Present(Rc::new(option.clone())),
        })
    }

    /// The value without any `Some` or `Ok` around it.
    pub fn bare(&self) -> Value<'a> {
        if !self.options().iter().any(|option| matches!(option, Value::Present(_))) {
            return self.clone();
        }
        self.map(
            |option| if let Value::Present(inner) = option { inner.bare() } else { option.clone() },
        )
    }

    pub fn is_never(&self) -> bool {
        matches!(self, Value::Never)
    }

    /// Whether the action's name decides the value.
    pub fn depends_on_name(&self) -> bool {
        self.options().iter().any(|option| match option {
            Value::Present(inner) => inner.depends_on_name(),
            other => matches!(other, Value::NameDependent | Value::Text(_, Source::Name)),
        })
    }

    /// The result of an unknown operation on these values: unknown, but still dependent on the name
    /// if an input is.
    pub fn made_from<'v>(inputs: impl IntoIterator<Item = &'v Value<'a>>) -> Value<'a>
    where
        'a: 'v,
    {
        if inputs.into_iter().any(Value::depends_on_name) {
            Value::NameDependent
        } else {
            Value::Unknown
        }
    }

    /// The value as a condition, if it is a known boolean.
    pub fn truth(&self) -> Option<bool> {
        if let Value::Bool(flag) = self { Some(*flag) } else { None }
    }

    pub fn as_text(&self) -> Option<&Rc<str>> {
        if let Value::Text(text, _) = self { Some(text) } else { None }
    }

    /// Every string that the value may be, if it can be nothing else.
    pub fn texts(&self) -> Option<Vec<Rc<str>>> {
        self.options().iter().map(|option| option.as_text().cloned()).collect()
    }

    /// The parts of the request that the value may be. Parts inside records and lists are not among
    /// them.
    pub fn parts(&self) -> Vec<(Node, Form)> {
        let mut parts = Vec::new();
        self.for_each_part(&mut |node, form| parts.push((node, form)));
        parts
    }

    /// Visits what [`Value::parts`] lists, without building the list.
    pub fn for_each_part(&self, visit: &mut impl FnMut(Node, Form)) {
        for option in self.options() {
            match option {
                Value::Part(node, form) => visit(*node, *form),
                Value::Present(inner) => inner.for_each_part(visit),
                _ => {}
            }
        }
    }

    /// The part that the value is, if it can otherwise only be a `None` or an `Err`.
    pub fn sole_part(&self) -> Option<(Node, Form)> {
        let bare = self.bare();
        let mut present =
            bare.options().iter().filter(|it| !matches!(it, Value::Absent | Value::Failed));
        match (present.next(), present.next()) {
            (Some(&Value::Part(node, form)), None) => Some((node, form)),
            _ => None,
        }
    }

    pub fn contents(&self) -> Contents {
        let leaf = Contents::LEAF;
        match self {
            Value::Present(inner) => inner.contents().with(leaf),
            Value::List(list) => list.contents,
            Value::Record(record) => record.contents,
            Value::Either(options) => {
                options.iter().map(Value::contents).fold(leaf, Contents::with)
            }
            Value::Part(_, form) => Contents { has_parts: true, has_keys: form.is_whole(), ..leaf },
            Value::Closure(..) => Contents { has_closures: true, ..leaf },
            Value::Function(..) => Contents { has_types: true, ..leaf },
            Value::Borrowed(_) => Contents { has_borrows: true, ..leaf },
            _ => leaf,
        }
    }
}

impl<T> Clone for ByAddress<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for ByAddress<'_, T> {}

impl<T> PartialEq for ByAddress<'_, T> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl<T> Eq for ByAddress<'_, T> {}

impl<T> Hash for ByAddress<'_, T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}
