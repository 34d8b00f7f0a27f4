//! The intermediate representation (IR): the program, cut down to what the analyses need.
//!
//! syn's trees cannot leave the thread that parsed them, and they record much that makes no
//! difference here, such as shared references, parentheses and `.await`. The IR can be sent between
//! threads, and leaves those things out.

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
    /// A `const` or `static`, represented as a function without parameters.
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
    /// A macro definition, or an unexpanded macro call in item position. `words` holds the
    /// identifiers, strings and `#` signs among its tokens.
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
    /// The files that hold the module's items, as indices into its parent's list of pending files.
    /// Only used while the crate loads.
    pub files: Range<usize>,
}

pub struct Function {
    pub name: String,
    /// The span of the function's name.
    pub at: Span,
    /// The span of the first token after the attributes.
    pub head: Span,
    pub generics: Vec<String>,
    /// The parameters. A `self` comes first, and has the type `Self`.
    pub inputs: Vec<Input>,
    pub has_receiver: bool,
    pub is_async: bool,
    /// Whether the function is known to be invisible to other crates.
    pub is_private: bool,
    pub is_documented: bool,
    /// The doc comment, with each line trimmed.
    pub docs: String,
    pub attributes: Vec<Attribute>,
    /// Whether a parameter is plain data, such as `city: String`, which `#[action]` would reject
    /// unless a `#[param]` describes it.
    pub takes_plain_data: bool,
    pub output: Option<Type>,
    pub body: Expr,
    /// The name of each local, by its id.
    pub locals: Vec<String>,
    pub mutable: Vec<LocalId>,
    /// The items declared in each block of the body, inner blocks first.
    pub blocks: Vec<(Span, Vec<Item>)>,
    pub annotations: Vec<Annotation>,
    /// The function's `#[tool]` attribute. It is kept apart from `annotations` because a registry
    /// calls such a function, so it needs no dispatcher.
    pub tool: Option<Annotation>,
    pub mark: Option<Mark>,
}

pub struct Input {
    pub pattern: Pat,
    pub ty: Type,
    /// Whether the parameter is a `&mut` reference.
    pub is_mutable: bool,
    pub attributes: Vec<Attribute>,
}

pub struct TypeDef {
    pub name: String,
    pub attributes: Vec<Attribute>,
    pub generics: Vec<Generic>,
    pub derives: Vec<String>,
    /// The JSON layout for each [`Side`], in the order of [`Side::ALL`].
    pub layouts: [Option<Box<Layout>>; 3],
    pub strum: Options,
    pub shape: TypeShape,
}

impl TypeDef {
    /// The JSON layout for one derive. `None` if the type lacks that derive, or if its attributes
    /// make the layout uncertain.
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
    /// Whether the variant is marked `#[default]`.
    pub is_default: bool,
    pub strum: Options,
    pub fields: Vec<Field>,
}

pub struct Field {
    /// The field's name, or its index in a tuple struct.
    pub name: String,
    pub at: Span,
    pub ty: Type,
}

impl Field {
    pub fn is_positional(&self) -> bool {
        self.name.starts_with(|letter: char| letter.is_ascii_digit())
    }
}

/// The entries of `#[strum(..)]`, as keys and values. A bare key has an empty value.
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
