//! Evaluates the functions of other crates, and those that derives give the program's types.

use super::text::json_as_text;
use crate::eval::Evaluator;
use crate::eval::collection::{Entry, List, Record, Tag};
use crate::eval::state::Written;
use crate::eval::value::{Conversion, Value};
use crate::guess;
use crate::models::types::ForeignType;
use crate::models::{self, Function};
use crate::resolve::TypeId;
use crate::shape::{Side, default_variant};
use crate::source::Span;

impl<'a> Evaluator<'_, 'a> {
    pub(in crate::eval) fn library_function(
        &mut self,
        owner: &str,
        name: &str,
        types: &[Written<'a>],
        arguments: &[Value<'a>],
        at: Span,
    ) -> Option<Value<'a>> {
        let Some(meaning) = models::function(owner, name) else {
            if arguments.is_empty() && guess::lists::derives_a_schema(name) && !types.is_empty() {
                return Some(self.derived_schema(types[0]));
            }
            // A method may be called by its path, as in `.and_then(Value::as_str)`.
            let as_method = models::method(name)
                .filter(|_| owner.starts_with(char::is_uppercase) || owner == "str");
            return as_method
                .and_then(|meaning| self.library_method(meaning, &[], arguments, at))
                .or_else(|| self.start_builder(owner, name, arguments));
        };
        Some(match (meaning, arguments) {
            (Function::Same, [value]) => self.load(value),
            (Function::Wrap, [value]) => value.wrapped(),
            // An error may quote the arguments, but that does not count as using a parameter.
            (Function::Fail, _) => Value::Failed,
            (Function::Exit, _) => Value::Never,
            (Function::Call, [function]) => self.apply(function, Vec::new(), at),
            (Function::Serialize, [value]) => self.serialized(&self.load(value), at).wrapped(),
            (Function::SerializeToText, [value]) => {
                json_as_text(&self.serialized(&self.load(value), at))
            }
            (Function::Carry(key), [value]) => {
                let mut record = Record::new(Tag::Foreign);
                record.insert(key.into(), Entry::certain(self.serialized(&self.load(value), at)));
                record.into()
            }
            (Function::ChangeFile, _) => {
                self.change_file(&format!("{owner}::{name}"), at);
                return None;
            }
            // A `from_str` on a type, such as `Uuid::from_str`, is `FromStr`'s and reads no JSON.
            (Function::Deserialize, [text])
                if name == "from_str"
                    && owner.starts_with(char::is_uppercase)
                    && owner != "Value" =>
            {
                self.opaque_operation(std::slice::from_ref(text), at)
            }
            (Function::Deserialize, [json]) => {
                let value = self.convert(&self.load(json), Conversion::Serde, at);
                types
                    .iter()
                    .take(1)
                    .fold(value, |value, (ty, place)| self.coerce(value, ty.0, *place))
            }
            (Function::DeriveSchema, _) => self.derived_schema(*types.first()?),
            (Function::EmptyList, [] | [_]) => List::of([]).into(),
            (Function::EmptyMap, [] | [_]) => Record::new(Tag::Map).into(),
            (Function::EmptyText, []) => Value::text(""),
            (Function::MapOfPairs, [pairs]) => {
                let pairs = self.items(pairs, at);
                self.map_of_pairs(pairs, at)
            }
            _ => return None,
        })
    }

    /// Evaluates `Type::name(..)` where the source has no such function, so that it must come from
    /// a derive.
    pub(in crate::eval) fn derived_function(
        &mut self,
        ty: TypeId,
        name: &str,
        arguments: &[Value<'a>],
        at: Span,
    ) -> Option<Value<'a>> {
        let conversion = match (name, arguments) {
            ("default", []) if self.program.ty(ty).derives("Default") => {
                return Some(self.default_of(ty));
            }
            ("json_schema", _) => {
                return Some(Value::from(&self.shapes.of_named(ty, Side::Schema).to_schema()));
            }
            ("iter", []) if self.program.ty(ty).derives("EnumIter") => {
                let variants =
                    (0..self.program.ty(ty).variants().len()).map(|index| self.variant(ty, index));
                return self.library_method(
                    models::method(name)?,
                    &[],
                    &[List::of(variants).into()],
                    at,
                );
            }
            ("deserialize", [_]) => Conversion::Serde,
            ("from_str", [_]) => Conversion::Parse,
            _ => return None,
        };
        let value = self.convert(&self.load(&arguments[0]), conversion, at);
        Some(self.coerce_to_ours(&value, ty, at))
    }

    /// A variant, with nothing known of what it holds.
    pub(in crate::eval) fn variant(&self, ty: TypeId, index: usize) -> Value<'a> {
        let tag = Tag::Variant(ty, index);
        Record { is_open: !self.fields_of(tag).is_empty(), ..Record::new(tag) }.into()
    }

    /// What `#[derive(Default)]` gives.
    fn default_of(&mut self, ty: TypeId) -> Value<'a> {
        if !self.program.ty(ty).variants().is_empty() {
            return self.default_variant_of(ty);
        }
        let (tag, place) = (Tag::Struct(ty), self.program.ty(ty).place);
        let mut record = Record::new(tag);
        let default = |field: &'a crate::ir::Field| {
            let (written, place) = self.program.unalias(&field.ty, place);
            let value = match written.last() {
                "Option" => Value::Absent,
                "bool" => Value::Bool(false),
                "String" => Value::text(""),
                "Vec" => List::of([]).into(),
                name if name.ends_with("Map") => Record::new(Tag::Map).into(),
                _ => match (
                    self.program.named_type(written, place),
                    ForeignType::at(&written.segments),
                ) {
                    (Some(ours), _) => self.default_variant_of(ours),
                    (None, Some(ForeignType::Integer { .. })) => Value::Number(0.into()),
                    (None, Some(ForeignType::Float)) => Value::from_json(&0.0.into()),
                    (None, _) => Value::Unknown,
                },
            };
            (field.name.as_str().into(), value)
        };
        let fields: Vec<_> = self.fields_of(tag).iter().map(default).collect();
        self.fill(&mut record, fields.into_iter(), Span::default());
        record.into()
    }

    fn default_variant_of(&self, ty: TypeId) -> Value<'a> {
        default_variant(self.program, ty).map_or(Value::Unknown, |index| self.variant(ty, index))
    }

    pub(in crate::eval) fn derived_schema(&mut self, (ty, place): Written<'a>) -> Value<'a> {
        Value::from(&self.shapes.of_type(ty.0, place, Side::Schema).to_schema())
    }
}
