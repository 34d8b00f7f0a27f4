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

pub use self::constant::constant;
pub use self::partial::Partial;
pub use self::rust::{Member, Shapes};
pub use crate::ir::{Side, Tagging};
pub use crate::models::types::JsonType;
use crate::source::Span;

#[derive(Clone, Debug, Default)]
pub struct Shape {
    pub kind: Kind,
    pub is_nullable: bool,
    /// What stands in for the value when it is left out, if that is known and is not `null`.
    pub default: Option<Value>,
    pub bounds: Bounds,
    /// Bounds on the length of a text, an array or a map.
    pub length: Bounds,
    pub description: Option<String>,
    /// What the texts that it can be mean, as a list in Markdown.
    pub meanings: Option<Rc<str>>,
}

#[derive(Clone, Debug, Default)]
pub enum Kind {
    /// We cannot tell.
    #[default]
    Unknown,
    /// Any JSON at all.
    Any,
    Null,
    Boolean,
    Integer,
    Number,
    /// With the only texts that it can be, if they are listed.
    Text(Option<Rc<[String]>>),
    Array(Rc<Shape>),
    Object(Rc<Object>),
    /// Two or more options, none of them `Null` or a `OneOf`. [`Shape::one_of`] sees to that.
    OneOf(Rc<[Shape]>),
}

/// Both ends are inclusive.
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
    /// The object is a map, with these values.
    Values(Shape),
    /// Why there may be fields that we do not know.
    Unknown(String),
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: String,
    pub aliases: Vec<String>,
    pub shape: Shape,
    pub presence: Presence,
    /// The Rust field.
    pub at: Option<Span>,
    /// False if the field is there only under a condition that cannot be told.
    pub is_certain: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Presence {
    Required,
    Optional,
    /// It cannot be read, or it differs between options.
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

/// Any value of that type.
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

    /// The types that it can have besides `null`. `None` if it can have any, or if we cannot tell.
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

    /// The only strings that it takes. `None` if it takes others too, or none.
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

    /// What its items are when it is an array. `None` unless it is known that it can be one.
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
    /// What lies within both.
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
