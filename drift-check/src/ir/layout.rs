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
    /// A string, through `FromStr` or `Display`.
    Text,
    /// The discriminant, as serde_repr has it.
    Integer,
    /// The JSON of another type, by `from`, `try_from`, `into` or `#[schemars(with)]`.
    Like(Type),
    Struct(Container, Body),
    /// The variants are in the order of the type's own.
    Enum(Container, Vec<VariantLayout>),
}

pub struct Container {
    pub tagging: Tagging,
    /// What a struct with a `tag` writes under it.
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
    /// The key of the name, which lies among the payload's fields.
    Internal(String),
    /// The key of the name, and the key of the payload.
    Adjacent(String, String),
    Untagged,
}

pub struct VariantLayout {
    /// The name, and then its aliases.
    pub names: Vec<String>,
    pub is_skipped: bool,
    pub is_untagged: bool,
    /// Whether it stands for every name that no other variant has.
    pub is_other: bool,
    /// Whether it is marked `#[default]`.
    pub is_default: bool,
    /// Whether a function of the user's reads or writes the payload.
    pub is_custom: bool,
    pub description: Option<String>,
    pub body: Body,
}

/// The fields of a struct or variant, in the order of its own.
pub struct Body {
    pub style: Style,
    pub fields: Vec<FieldLayout>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Unit,
    Named,
    Tuple,
    /// The JSON of its one field.
    Newtype,
    /// The JSON of the field with this index. Unlike a newtype, it may be missing if that may.
    Transparent(usize),
}

pub struct FieldLayout {
    /// The key, and then its aliases.
    pub names: Vec<String>,
    pub is_skipped: bool,
    pub is_flattened: bool,
    /// Whether it is under a `cfg`, so that some builds lack it.
    pub is_conditional: bool,
    pub codec: Codec,
    pub omission: Omission,
    pub notes: Notes,
}

/// What decides a field's JSON.
pub enum Codec {
    /// Its type.
    Own,
    /// The type that `#[schemars(with)]` names.
    Like(Type),
    /// A function of the user's.
    Custom,
}

/// Whether a field's attributes let its key be left out.
pub enum Omission {
    /// They do not, though an `Option` may be missing all the same.
    Unstated,
    /// `#[schemars(required)]`.
    Never,
    /// It is read as the `Default` of its type.
    TypeDefault,
    /// It is read as what this function returns.
    Function(Path),
    /// It is not written when it is `None`.
    IfNone,
    /// It has some other default, or some other condition on being written.
    Other,
}

/// What only a schema says.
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
