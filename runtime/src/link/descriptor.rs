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
/// Generates the schema of a struct whose one field has the type of interest. See [`schema_of`].
pub type MakeSchema = fn(&mut SchemaGenerator) -> Schema;

/// One `#[action]` or `#[tool]`. Most fields are the attribute's keys of the same name.
pub struct Descriptor {
    pub bundle: Text,
    pub version: Text,
    pub module: Text,
    pub file: Text,
    pub line: u32,
    /// Returns the compiler's path for an item in the handler's body, which shows the trait that
    /// the handler belongs to.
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
    /// How to call the function. Only a `#[tool]` has this.
    pub entry: Option<&'static dyn Callable>,
}

/// The part of a `#[tool]`'s entry that the catalog needs. The registry downcasts it to get the
/// rest, so this module does not depend on the registry.
pub trait Callable: Any + Sync {
    /// Generates the schema of the return type, if it has one.
    fn result(&self) -> Option<MakeSchema>;
}

impl Descriptor {
    /// A descriptor with the caller's file and line, and no key set.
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

    /// Where the annotation is, for error messages.
    pub(crate) fn place(&self) -> String {
        format!("{}:{} in {}", self.file, self.line, self.bundle)
    }
}

/// One `#[param]` or `#[returns]`, or one argument of a `#[tool]`.
pub struct Field {
    /// `None` for a flattened struct, or for the whole reply.
    pub name: Option<Text>,
    pub shape: Shape,
    /// Gives access to the type's `Deserialize`. It is unset for a result, and for a type so plain
    /// that its schema says everything.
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
    /// A field with no key set, for the macros to use with struct update syntax.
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

/// Where a field's schema comes from: a Rust type, `type = ".."`, `schema = ".."`, or nowhere.
pub enum Shape {
    Rust(MakeSchema),
    JsonType(Text),
    Schema(Text),
    Unstated,
}

/// A JSON value in an attribute: a literal as text, or a constant that is serialized at run time.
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

/// Marks an `Option<Option<T>>` as nullable. Its schema is the same as that of `Option<T>`, so only
/// its schema id shows the difference.
fn note_double_option(mut holder: Schema, id: &str) -> Schema {
    if id.starts_with("Option<Option<") {
        holder.insert(NULLABLE.to_owned(), true.into());
    }
    holder
}

/// The schema of a struct whose one field, `value`, is a `T`. The wrapper is there to reveal
/// whether `T` is an `Option`, even behind a type alias: its field is then not required.
pub fn schema_of<T: Described + ?Sized>(generator: &mut SchemaGenerator) -> Schema {
    T::schema(generator)
}

/// A field with only a name, a type and a doc comment. This is the commonest kind, and the short
/// form keeps the generated code small.
pub const fn typed<T: Described + ?Sized>(name: Text, docs: &'static [Text]) -> Field {
    Field { name: Some(name), shape: Shape::Rust(schema_of::<T>), docs, ..Field::UNSET }
}

#[derive(JsonSchema)]
#[schemars(inline)]
#[expect(dead_code, reason = "only its schema is used")]
struct Holder<T: ?Sized> {
    value: Box<T>,
}
