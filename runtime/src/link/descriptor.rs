//! The constants that the macros emit. They hold the annotation as written, and no logic.

#![allow(missing_docs)]

use std::any::Any;
use std::panic::Location;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::Value;

use super::marks::NULLABLE;
use crate::rust_types::Reader;
use crate::{Category, Target};

type Text = &'static str;
pub type MakeSchema = fn(&mut SchemaGenerator) -> Schema;

pub struct Descriptor {
    pub bundle: Text,
    pub version: Text,
    pub module: Text,
    pub file: Text,
    pub line: u32,
    /// The compiler's path for an item in the handler's body.
    pub item_path: fn() -> Text,
    pub name: Text,
    pub aliases: &'static [Text],
    pub docs: &'static [Text],
    pub summary: Option<Text>,
    pub why: Option<Text>,
    pub title: Option<Text>,
    pub input_schema: Option<Text>,
    pub namespace: Option<Text>,
    pub namespace_summary: Option<Text>,
    pub tags: &'static [Text],
    pub required_scopes: &'static [Text],
    pub scopes: Option<&'static [Text]>,
    pub category: Option<Category>,
    pub destructive: Option<bool>,
    pub idempotent: Option<bool>,
    pub open_world: Option<bool>,
    pub timeout_ms: Option<u64>,
    pub retries: Option<u32>,
    pub approval: bool,
    pub closed: bool,
    pub msg_type: Option<Text>,
    pub target: Option<Target>,
    pub routing: &'static [Text],
    pub allow: &'static [Text],
    pub params: &'static [Field],
    pub returns: &'static [Field],
    /// How to call a `tool`.
    pub entry: Option<&'static dyn Callable>,
}

/// What the catalog needs of a `tool`. The registry knows the rest.
pub trait Callable: Any + Sync {
    fn result(&self) -> Option<MakeSchema>;
}

impl Descriptor {
    /// A descriptor at the caller's place, with no key set.
    #[track_caller]
    pub const fn here(bundle: Text, version: Text, module: Text, name: Text) -> Descriptor {
        Descriptor {
            bundle,
            version,
            module,
            file: Location::caller().file(),
            line: Location::caller().line(),
            item_path: || "",
            name,
            aliases: &[],
            docs: &[],
            summary: None,
            why: None,
            title: None,
            input_schema: None,
            namespace: None,
            namespace_summary: None,
            tags: &[],
            required_scopes: &[],
            scopes: None,
            category: None,
            destructive: None,
            idempotent: None,
            open_world: None,
            timeout_ms: None,
            retries: None,
            approval: false,
            closed: false,
            msg_type: None,
            target: None,
            routing: &[],
            allow: &[],
            params: &[],
            returns: &[],
            entry: None,
        }
    }

    pub(crate) fn place(&self) -> String {
        format!("{}:{} in {}", self.file, self.line, self.bundle)
    }
}

pub struct Field {
    /// `None` for a flattened struct, or for the whole reply.
    pub name: Option<Text>,
    pub shape: Shape,
    /// Unset for a result, and where the type is so plain that its schema says all.
    pub reader: Option<fn() -> Option<Reader>>,
    pub description: Option<Text>,
    pub docs: &'static [Text],
    pub required: Option<bool>,
    pub nullable: Option<bool>,
    pub default: Option<Json>,
    pub min: Option<Json>,
    pub max: Option<Json>,
    pub values: Option<Json>,
    pub aliases: &'static [Text],
    pub format: Option<Text>,
    pub pattern: Option<Text>,
    pub hidden: bool,
    pub compressed: bool,
    pub allow: &'static [Text],
}

impl Field {
    pub const UNSET: Field = Field {
        name: None,
        shape: Shape::Unstated,
        reader: None,
        description: None,
        docs: &[],
        required: None,
        nullable: None,
        default: None,
        min: None,
        max: None,
        values: None,
        aliases: &[],
        format: None,
        pattern: None,
        hidden: false,
        compressed: false,
        allow: &[],
    };

    pub(crate) fn reader(&self) -> Option<Reader> {
        self.reader.and_then(|reader| reader())
    }
}

pub enum Shape {
    Rust(MakeSchema),
    JsonType(Text),
    Schema(Text),
    Unstated,
}

pub enum Json {
    Text(Text),
    Computed(fn() -> serde_json::Result<Value>),
}

impl Json {
    pub(crate) fn value(&self) -> serde_json::Result<Value> {
        match self {
            Json::Text(text) => serde_json::from_str(text),
            Json::Computed(compute) => compute(),
        }
    }
}

/// `JsonSchema`, with an error message of our own.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no JSON Schema, so a model cannot be told about it",
    label = "this type does not implement `JsonSchema`",
    note = "add `#[derive(schemars::JsonSchema)]` to the type, from schemars 1",
    note = "or describe the value by hand, with `type = \"object\"` or `schema = \"…\"`"
)]
pub trait Described {
    fn schema(generator: &mut SchemaGenerator) -> Schema;
}

#[diagnostic::do_not_recommend]
impl<T: JsonSchema + ?Sized> Described for T {
    fn schema(generator: &mut SchemaGenerator) -> Schema {
        note_double_option(generator.subschema_for::<Holder<T>>(), &T::schema_id())
    }
}

/// Only its id tells the schema of an `Option<Option<T>>` from that of an `Option<T>`.
fn note_double_option(mut holder: Schema, id: &str) -> Schema {
    if id.starts_with("Option<Option<") {
        holder.insert(NULLABLE.to_owned(), true.into());
    }
    holder
}

/// The schema of a struct whose one field, `value`, is a `T`. Whether that field is required tells
/// whether `T` is an `Option`, under any alias.
pub fn schema_of<T: Described + ?Sized>(generator: &mut SchemaGenerator) -> Schema {
    T::schema(generator)
}

/// The commonest field, in few tokens.
pub const fn typed<T: Described + ?Sized>(name: Text, docs: &'static [Text]) -> Field {
    Field { name: Some(name), shape: Shape::Rust(schema_of::<T>), docs, ..Field::UNSET }
}

#[derive(JsonSchema)]
#[schemars(inline)]
#[expect(dead_code, reason = "only its schema is used")]
struct Holder<T: ?Sized> {
    value: Box<T>,
}
