//! How a type's derives lay it out in JSON, with every renaming rule already applied.

use super::{Path, Type};

/// Which of a type's three derives is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    /// `Deserialize`.
    Read,
    /// `Serialize`.
    Write,
    /// `JsonSchema`, for which `#[schemars(..)]` overrides `#[serde(..)]`.
    Schema,
}

impl Side {
    pub const ALL: [Side; 3] = [Side::Read, Side::Write, Side::Schema];
}

pub enum Layout {
    /// A string, converted with `FromStr` or `Display`.
    Text,
    /// The enum's discriminant, as serde_repr reads and writes it.
    Integer,
    /// The same JSON as another type, through `from`, `try_from`, `into` or `#[schemars(with)]`.
    Like(Type),
    Struct(Container, Body),
    /// An enum, with its variants in the order of declaration.
    Enum(Container, Vec<VariantLayout>),
}

pub struct Container {
    pub tagging: Tagging,
    /// The type's name, which a struct with `#[serde(tag = "..")]` writes under that key.
    pub name: String,
    pub denies_unknown_fields: bool,
    pub description: Option<String>,
}

/// How JSON says which variant of an enum it holds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Tagging {
    /// `"name"`, or `{"name": payload}`.
    #[default]
    External,
    /// `{"tag": "name", ..fields}`. Holds the key of the tag.
    Internal(String),
    /// `{"tag": "name", "content": payload}`. Holds the two keys.
    Adjacent(String, String),
    Untagged,
}

pub struct VariantLayout {
    /// The name, and then its aliases.
    pub names: Vec<String>,
    pub is_skipped: bool,
    pub is_untagged: bool,
    /// Whether the variant is `#[serde(other)]`, and so takes every unknown name.
    pub is_other: bool,

    /// Whether a custom function, as in `#[serde(with = "..")]`, reads or writes the payload.
    pub is_custom: bool,
    pub description: Option<String>,
    pub body: Body,
}

/// The fields of a struct or variant, in the order of declaration.
pub struct Body {
    pub style: Style,
    pub fields: Vec<FieldLayout>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Unit,
    Named,
    Tuple,
    /// A newtype, which has the JSON of its only field.
    Newtype,
    /// `#[serde(transparent)]`: the JSON of the field with this index. Unlike a newtype, the value
    /// may be missing whenever that field may.
    Transparent(usize),
}

pub struct FieldLayout {
    /// The key, and then its aliases.
    pub names: Vec<String>,
    pub is_skipped: bool,
    pub is_flattened: bool,
    /// Whether the field is under a `cfg`, so that some builds lack it.
    pub is_conditional: bool,
    pub codec: Codec,
    pub omission: Omission,
    pub notes: Notes,
}

/// What decides a field's JSON.
pub enum Codec {
    /// The field's own type.
    Own,
    /// The type that `#[schemars(with)]` names.
    Like(Type),
    /// A custom function, as in `#[serde(with = "..")]`, so the JSON is unknown.
    Custom,
}

/// Whether a field's attributes let its key be left out.
pub enum Omission {
    /// No attribute allows it, though an `Option` may be missing all the same.
    Unstated,
    /// `#[schemars(required)]`.
    Never,
    /// `#[serde(default)]`: a missing key is read as the `Default` of the field's type.
    TypeDefault,
    /// `#[serde(default = "function")]`: a missing key is read as what the function returns.
    Function(Path),
    /// `#[serde(skip_serializing_if = "Option::is_none")]`.
    IfNone,
    /// The field has some other default, or some other condition for being written.
    Other,
}

/// What schemars adds to a field's schema, beyond what serde knows.
#[derive(Default)]
pub struct Notes {
    pub description: Option<String>,
    pub range: Limits,
    pub length: Limits,
}

#[derive(Clone, Copy, Default)]
pub struct Limits {
    pub min: Option<f64>,
    pub max: Option<f64>,
}
