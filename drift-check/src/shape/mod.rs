//! What a JSON value may look like: one model, made from schemas and from Rust types.
//!
//! Shapes share their parts, so one that is small in memory may be huge as a tree. Code that walks
//! down a shape must follow something finite, such as the user's code, or keep a budget.

mod constant;
mod from_schema;
mod keywords;
mod merge;
mod partial;
mod rust;
#[cfg(test)]
pub mod tests;
mod to_schema;

use std::rc::Rc;

use serde_json::Value;

pub use self::constant::{constant, default_variant};
pub use self::partial::Partial;
pub use self::rust::{Member, Shapes};
pub use crate::ir::{Side, Tagging};
pub use crate::models::types::JsonType;
use crate::source::Span;

#[derive(Clone, Debug, Default)]
pub struct Shape {
    pub kind: Kind,
    pub is_nullable: bool,
    /// The value that is used when this one is left out, if that is known and is not `null`.
    pub default: Option<Value>,
    pub bounds: Bounds,
    /// Bounds on the length of a string, an array or a map.
    pub length: Bounds,
    pub description: Option<String>,
    /// For an enum of strings: what each value means, as a Markdown list.
    pub meanings: Option<Rc<str>>,
}

#[derive(Clone, Debug, Default)]
pub enum Kind {
    /// The analysis could not tell.
    #[default]
    Unknown,
    /// Any JSON at all.
    Any,
    Null,
    Boolean,
    Integer,
    Number,
    /// A string, with the only values that it can have, if those are listed.
    Text(Option<Rc<[String]>>),
    Array(Rc<Shape>),
    Object(Rc<Object>),
    /// Two or more alternatives, none of them `Null` or a `OneOf`. Build it with [`Shape::one_of`],
    /// which keeps to that.
    OneOf(Rc<[Shape]>),
}

/// A range of numbers. Both ends are inclusive.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Bounds {
    pub minimum: Option<f64>,
    pub maximum: Option<f64>,
}

#[derive(Clone, Debug, Default)]
pub struct Object {
    pub fields: Vec<Field>,
    pub rest: Rest,
}

/// What becomes of the keys that are not among an object's fields.
#[derive(Clone, Debug, Default)]
pub enum Rest {
    #[default]
    Ignored,
    Denied,
    /// The object is a map, and its values have this shape.
    Values(Shape),
    /// There may be fields that we do not know, for this reason.
    Unknown(String),
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: String,
    pub aliases: Vec<String>,
    pub shape: Shape,
    pub presence: Presence,
    /// Where the Rust field is declared, if the shape comes from a type.
    pub at: Option<Span>,
    /// False if the field exists only under a condition that we cannot decide, such as a `cfg`.
    pub is_certain: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Presence {
    Required,
    Optional,
    /// The presence could not be read, or differs between the alternatives of a `OneOf`.
    #[default]
    Unknown,
}

impl From<Kind> for Shape {
    fn from(kind: Kind) -> Shape {
        Shape { is_nullable: matches!(kind, Kind::Null), kind, ..Shape::default() }
    }
}

impl From<Object> for Shape {
    fn from(object: Object) -> Shape {
        Kind::Object(Rc::new(object)).into()
    }
}

/// The shape of any value of a JSON type.
impl From<JsonType> for Shape {
    fn from(ty: JsonType) -> Shape {
        match ty {
            JsonType::String => Kind::Text(None).into(),
            JsonType::Integer => Kind::Integer.into(),
            JsonType::Number => Kind::Number.into(),
            JsonType::Boolean => Kind::Boolean.into(),
            JsonType::Array => Shape::array(Kind::Any.into()),
            JsonType::Object => Object::default().into(),
        }
    }
}

impl Shape {
    pub fn array(items: Shape) -> Shape {
        Kind::Array(Rc::new(items)).into()
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self.kind, Kind::Unknown)
    }

    /// The options of a `OneOf`, or else the shape itself.
    pub fn options(&self) -> &[Shape] {
        if let Kind::OneOf(options) = &self.kind { options } else { std::slice::from_ref(self) }
    }

    /// The JSON types that the value can have besides `null`. `None` if it can have any, or if we
    /// cannot tell.
    pub fn json_types(&self) -> Option<Vec<JsonType>> {
        let mut types = Vec::new();
        for option in self.options().iter().filter(|option| !matches!(option.kind, Kind::Null)) {
            let ty = option.kind.json_type()?;
            if !types.contains(&ty) {
                types.push(ty);
            }
        }
        Some(types)
    }

    /// The only strings that the value can be. `None` if it can be other strings too, or no string
    /// at all.
    pub fn texts(&self) -> Option<Vec<String>> {
        let mut texts = Vec::new();
        for option in self.options() {
            match &option.kind {
                Kind::Text(Some(listed)) => texts.extend(listed.iter()),
                Kind::Text(None) | Kind::Unknown | Kind::Any => return None,
                _ => {}
            }
        }
        let mut seen = std::collections::HashSet::new();
        texts.retain(|&text| seen.insert(text));
        (!texts.is_empty()).then(|| texts.into_iter().cloned().collect())
    }

    /// The shape of the items when the value is an array. `None` unless it is known that it can be
    /// one.
    pub fn items(&self) -> Option<Shape> {
        let (mut items, mut is_an_array) = (Vec::new(), false);
        for option in self.options() {
            match &option.kind {
                Kind::Array(item) => {
                    is_an_array = true;
                    items.push(Shape::clone(item));
                }
                Kind::Unknown | Kind::Any => items.push(option.kind.clone().into()),
                _ => {}
            }
        }
        is_an_array.then(|| Shape::one_of(items))
    }
}

impl Kind {
    fn json_type(&self) -> Option<JsonType> {
        match self {
            Kind::Boolean => Some(JsonType::Boolean),
            Kind::Integer => Some(JsonType::Integer),
            Kind::Number => Some(JsonType::Number),
            Kind::Text(_) => Some(JsonType::String),
            Kind::Array(_) => Some(JsonType::Array),
            Kind::Object(_) => Some(JsonType::Object),
            Kind::Unknown | Kind::Any | Kind::Null | Kind::OneOf(_) => None,
        }
    }
}

impl Bounds {
    /// The intersection of two ranges.
    pub fn and(self, other: Bounds) -> Bounds {
        Bounds {
            minimum: self.minimum.into_iter().chain(other.minimum).reduce(f64::max),
            maximum: self.maximum.into_iter().chain(other.maximum).reduce(f64::min),
        }
    }
}

impl Object {
    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.name == name)
    }
}

impl Field {
    pub fn new(name: impl Into<String>, shape: Shape, presence: Presence) -> Field {
        Field {
            name: name.into(),
            aliases: Vec::new(),
            shape,
            presence,
            at: None,
            is_certain: true,
        }
    }

    /// The name, and then the aliases.
    pub fn names(&self) -> impl Iterator<Item = &String> {
        [&self.name].into_iter().chain(&self.aliases)
    }
}
