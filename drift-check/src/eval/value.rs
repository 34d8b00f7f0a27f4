//! The values that the interpreter knows. `Option`, `Result` and references are seen through.

use std::cell::Cell;
use std::rc::Rc;

use super::{Need, Node, Variables};
use crate::ir::{Expr, Pat, Path};
use crate::resolve::{FunctionId, TypeId};

/// Branches multiply the possibilities, and few of them matter.
const MOST_OPTIONS: usize = 32;

#[derive(Clone)]
pub struct Value<'a> {
    pub shape: Shape<'a>,
    /// If one of these is not met, the value is a `None` or an `Err`.
    pub needs: Vec<Need>,
}

#[derive(Clone)]
pub enum Shape<'a> {
    Unknown,
    Text(Rc<str>),
    Flag(bool),
    Number,
    Part(Node, Form),
    /// True when the part is absent.
    IsMissing(Node),
    /// A struct, tuple, list or JSON object that the code has built.
    Record(Rc<[(String, Value<'a>)]>),
    Closure(Rc<Closure<'a>>),
    /// A function as a value, or a variant without fields.
    Named(&'a Path, FunctionId),
    Either(Rc<[Shape<'a>]>),
}

/// How far a part of the request has been converted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    /// Still JSON, a map or an envelope.
    Raw,
    /// A list of raw items, or an iterator over them.
    Items,
    /// A string, number or the like.
    Plain {
        ignores_case: bool,
        has_default: bool,
    },
    /// Deserialized, to a type that is yet to be seen.
    Deserialized,
    /// A string that was parsed, to a type that is yet to be seen.
    Parsed {
        ignores_case: bool,
    },
    Decoded(TypeId),
}

impl Form {
    pub const PLAIN: Form = Form::Plain { ignores_case: false, has_default: false };

    /// Whether keys may still be read from it.
    pub fn is_whole(self) -> bool {
        matches!(self, Form::Raw | Form::Items | Form::Deserialized)
    }
}

pub struct Closure<'a> {
    pub inputs: &'a [Pat],
    pub body: &'a Expr,
    pub function: FunctionId,
    pub variables: Variables<'a>,
    pub was_called: Cell<bool>,
}

impl<'a> From<Shape<'a>> for Value<'a> {
    fn from(shape: Shape<'a>) -> Value<'a> {
        Value { shape, needs: Vec::new() }
    }
}

impl<'a> Value<'a> {
    pub fn unknown() -> Value<'a> {
        Shape::Unknown.into()
    }

    pub fn text(text: &str) -> Value<'a> {
        Shape::Text(text.into()).into()
    }

    pub fn part(node: Node, form: Form) -> Value<'a> {
        Shape::Part(node, form).into()
    }

    pub fn list(items: impl IntoIterator<Item = Value<'a>>) -> Value<'a> {
        Shape::Record(
            items.into_iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect(),
        )
        .into()
    }

    pub fn needing(mut self, needs: impl IntoIterator<Item = Need>) -> Value<'a> {
        for need in needs {
            if !self.needs.contains(&need) {
                self.needs.push(need);
            }
        }
        self
    }

    /// The value once it is known not to be a `None` or an `Err`.
    pub fn opened(&self) -> Value<'a> {
        self.shape.clone().into()
    }

    pub fn options(&self) -> &[Shape<'a>] {
        match &self.shape {
            Shape::Either(options) => options,
            only => std::slice::from_ref(only),
        }
    }

    /// The value of one of several branches. A constant stays one only if all of them give one.
    pub fn any_of(values: impl IntoIterator<Item = Value<'a>>) -> Value<'a> {
        let (mut options, mut needs): (Vec<Shape>, _) = (Vec::new(), Vec::new());
        for value in values {
            for option in value.options() {
                if !options.iter().any(|known| known.is_same(option)) {
                    options.push(option.clone());
                }
            }
            needs.extend(value.needs);
        }
        if options.len() > MOST_OPTIONS {
            options.retain(|option| !matches!(option, Shape::Text(_) | Shape::Unknown));
            options.truncate(MOST_OPTIONS - 1);
            options.push(Shape::Unknown);
        }
        let shape = if options.len() > 1 {
            Shape::Either(options.into())
        } else {
            options.pop().unwrap_or(Shape::Unknown)
        };
        Value::from(shape).needing(needs)
    }

    /// The value after a step that keeps the parts of the request, but may change anything else.
    pub fn without_constants(self) -> Value<'a> {
        let kept = self.options().iter().map(|option| {
            if option.is_constant() { Value::unknown() } else { option.clone().into() }
        });
        Value::any_of(kept.collect::<Vec<_>>()).needing(self.needs)
    }

    /// Whether it is surely a `Some`, or surely a `None`.
    pub fn is_some(&self) -> Option<bool> {
        self.shape
            .is_constant()
            .then(|| !matches!(self.shape, Shape::Named(path, _) if path.last() == "None"))
    }

    /// For a closure that is known not to matter.
    pub fn forget_closure(&self) {
        if let Shape::Closure(closure) = &self.shape {
            closure.was_called.set(true);
        }
    }

    /// The parts of the request in it, those in records included.
    pub fn parts(&self) -> Vec<(Node, Form)> {
        let mut parts = Vec::new();
        self.collect_parts(&mut parts, 4);
        parts
    }

    fn collect_parts(&self, parts: &mut Vec<(Node, Form)>, depth: usize) {
        for option in self.options() {
            match option {
                Shape::Part(node, form) => parts.push((*node, *form)),
                Shape::Record(fields) if depth > 0 => {
                    fields.iter().for_each(|(_, field)| field.collect_parts(parts, depth - 1))
                }
                _ => {}
            }
        }
    }

    /// The one part that it may be.
    pub fn sole_part(&self) -> Option<(Node, Form)> {
        let mut parts = self.options().iter().filter_map(|option| {
            if let Shape::Part(node, form) = option { Some((*node, *form)) } else { None }
        });
        parts.next().filter(|(first, _)| parts.all(|(other, _)| other == *first))
    }

    /// Every text that it may be, if it can be nothing else.
    pub fn texts(&self) -> Option<Vec<Rc<str>>> {
        self.options()
            .iter()
            .map(|option| if let Shape::Text(text) = option { Some(Rc::clone(text)) } else { None })
            .collect()
    }
}

impl Shape<'_> {
    pub fn is_constant(&self) -> bool {
        match self {
            Shape::Named(path, _) => path.last().starts_with(char::is_uppercase),
            other => matches!(other, Shape::Text(_) | Shape::Flag(_)),
        }
    }

    fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Shape::Unknown, Shape::Unknown) | (Shape::Number, Shape::Number) => true,
            (Shape::Text(a), Shape::Text(b)) => a == b,
            (Shape::Flag(a), Shape::Flag(b)) => a == b,
            (Shape::Part(a, form), Shape::Part(b, other_form)) => a == b && form == other_form,
            (Shape::Record(a), Shape::Record(b)) => Rc::ptr_eq(a, b),
            _ => false,
        }
    }
}
