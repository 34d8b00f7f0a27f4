//! The program, cut down to what the analyses need.
//!
//! syn's trees cannot leave the thread that parsed them, and say much that makes no difference
//! here: references, parentheses, `.await`. These can, and do not.

mod annotation;
mod attribute;
mod expr;
mod layout;

pub use self::annotation::{Allow, Annotation, Mark, Param, ParamShape};
pub use self::attribute::Attribute;
pub use self::expr::{Arm, BinaryOp, Choice, Expr, Jump, Kind, LocalId, Match, Pat};
pub use self::layout::{
    Body, Codec, Container, FieldLayout, Layout, Limits, Notes, Omission, Side, Style, Tagging,
    VariantLayout,
};
use std::ops::Range;

use crate::cfg::Cfg;
use crate::source::Span;

#[derive(Clone, Debug, Default)]
pub struct Path {
    pub segments: Vec<String>,
    /// The type arguments of every segment.
    pub arguments: Vec<Type>,
    pub at: Span,
}

impl Path {
    pub fn last(&self) -> &str {
        self.segments.last().map_or("", String::as_str)
    }

    /// The segment before the last: the type or module that owns a function.
    pub fn owner(&self) -> &str {
        self.segments.iter().rev().nth(1).map_or("", String::as_str)
    }
}

/// A type without its references. Slices and arrays are named `[]`, tuples `()`, and all else `_`.
pub type Type = Path;

pub struct Item {
    pub cfg: Cfg,
    pub kind: ItemKind,
}

pub enum ItemKind {
    Module(Module),
    /// `use path as name;`, or `use path::*;` without a name.
    Use {
        path: Vec<String>,
        name: Option<String>,
    },
    Function(Box<Function>),
    /// A `const` or `static`, as a function of no parameters.
    Constant(Box<Function>),
    Type(TypeDef),
    Impl {
        owner: Type,
        /// The trait, with its type arguments.
        implements: Option<Path>,
        attributes: Vec<Attribute>,
        /// The associated types, by name.
        types: Vec<(String, Type)>,
        items: Vec<Item>,
    },
    /// A macro that is defined or called among items, with the words, strings and `#`s in it.
    Macro {
        name: String,
        is_definition: bool,
        words: Vec<String>,
        at: Span,
    },
}

pub struct Module {
    pub name: String,
    pub items: Vec<Item>,
    /// While the crate loads: which of the files that its parent declares hold its items.
    pub files: Range<usize>,
}

pub struct Function {
    pub name: String,
    /// The name.
    pub at: Span,
    /// The first token after the attributes.
    pub head: Span,
    pub generics: Vec<String>,
    /// `self` comes first, as the type `Self`.
    pub inputs: Vec<Input>,
    pub has_receiver: bool,
    pub is_async: bool,
    /// Whether it is known that no other crate can name it.
    pub is_private: bool,
    pub is_documented: bool,
    /// The doc comment, with each line trimmed.
    pub docs: String,
    pub attributes: Vec<Attribute>,
    /// Whether `action` would ask about one of its inputs, if it declared no parameter.
    pub takes_plain_data: bool,
    pub output: Option<Type>,
    pub body: Expr,
    /// The name of each local, by its id.
    pub locals: Vec<String>,
    pub mutable: Vec<LocalId>,
    /// The items declared in each block of the body, inner blocks first.
    pub blocks: Vec<(Span, Vec<Item>)>,
    pub annotations: Vec<Annotation>,
    /// A `tool` attribute. A registry dispatches it, so it is no sign of a dispatcher.
    pub tool: Option<Annotation>,
    pub mark: Option<Mark>,
}

pub struct Input {
    pub pattern: Pat,
    pub ty: Type,
    /// Whether it is a `&mut`.
    pub is_mutable: bool,
    pub attributes: Vec<Attribute>,
}

pub struct TypeDef {
    pub name: String,
    pub attributes: Vec<Attribute>,
    pub generics: Vec<Generic>,
    pub derives: Vec<String>,
    /// For each [`Side`], in order.
    pub layouts: [Option<Box<Layout>>; 3],
    pub strum: Options,
    pub shape: TypeShape,
}

impl TypeDef {
    /// `None` if that side is not derived, or if its attributes leave a doubt.
    pub fn layout(&self, side: Side) -> Option<&Layout> {
        self.layouts[side as usize].as_deref()
    }
}

/// A type parameter.
pub struct Generic {
    pub name: String,
    pub default: Option<Type>,
}

pub enum TypeShape {
    Struct(Vec<Field>),
    Enum(Vec<Variant>),
    Alias(Type),
    Trait(Vec<Item>),
}

pub struct Variant {
    pub name: String,
    pub strum: Options,
    pub fields: Vec<Field>,
}

pub struct Field {
    /// The index, for a field of a tuple.
    pub name: String,
    pub at: Span,
    pub ty: Type,
}

impl Field {
    pub fn is_positional(&self) -> bool {
        self.name.starts_with(|letter: char| letter.is_ascii_digit())
    }
}

/// The entries of `#[strum(..)]`. One without a value has the empty text.
#[derive(Default)]
pub struct Options(pub Vec<(String, String)>);

impl Options {
    pub fn all<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter(move |(name, _)| name == key).map(|(_, value)| value.as_str())
    }

    pub fn get<'a>(&'a self, key: &'a str) -> Option<&'a str> {
        self.all(key).next()
    }

    pub fn has(&self, key: &str) -> bool {
        self.get(key).is_some()
    }
}
