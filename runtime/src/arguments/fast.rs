//! The fast path: parses and validates arguments in one pass, if they are right as they stand.
//!
//! It never refuses anything. On any doubt it gives up, and the general path decides.

use std::ops::RangeInclusive;

use jsonschema::Validator;
use serde_json::Value;

use super::cursor::Cursor;
use super::given::Given;
use super::json::{check_size, has_whole_float, measure};
use super::supplied::is_same;
use super::{Policy, Supplied, compile, has_open_struct};
use crate::schema::{self, Object};

/// serde_json's limit on nesting. The general path has that limit, so this one must too.
const DEEPEST_TEXT: usize = 127;

/// An object schema with no constraint but the schema of each property and which are required.
pub(super) struct Record {
    properties: Vec<(String, Shape)>,
    /// A bit for each property, set if the property is required.
    required: u64,
}

/// A schema in a form that can be checked while parsing. `Other` falls back on a validator.
enum Shape {
    Text,
    Flag,
    Integer(RangeInclusive<i128>),
    List(Box<Shape>),
    Record(Record),
    Other { validator: Box<Validator>, may_hold_integers: bool },
}

impl Record {
    /// `None` if the schema has anything that the fast path cannot check.
    pub fn new(schema: &Value) -> Option<Record> {
        let (fields, properties) = (schema.as_object()?, schema["properties"].as_object()?);
        let is_plain =
            has_only_keywords(schema, &["type", "properties", "required", "additionalProperties"]);
        if !is_plain || schema["type"] != "object" || properties.len() > 64 {
            return None;
        }
        let bit = |name| properties.keys().position(|key| key == name).map(|index| 1 << index);
        let property = |(name, schema): (&String, _)| Some((name.clone(), Shape::new(schema)?));
        Some(Record {
            properties: properties.iter().map(property).collect::<Option<_>>()?,
            required: schema::strings(fields, "required")
                .try_fold(0, |all, name| Some(all | bit(name)?))?,
        })
    }

    /// Reads `text` into `supplied`. Returns `None` unless the arguments are certainly valid, and
    /// may then have filled `supplied` in part.
    pub fn read_arguments<'a>(
        &'a self,
        text: &str,
        policy: Policy,
        supplied: &mut Supplied<'a>,
    ) -> Option<()> {
        check_size(text, policy).ok()?;
        let (mut cursor, levels) = (Cursor::new(text), policy.most_levels.min(DEEPEST_TEXT));
        self.read(&mut cursor, levels, |name, given| supplied.push(name, given))?;
        cursor.peek().is_none().then_some(())
    }

    /// Reads one object, and hands each field to `keep`. An unknown or repeated key gives up.
    #[inline]
    fn read<'a>(
        &'a self,
        cursor: &mut Cursor,
        levels: usize,
        mut keep: impl FnMut(&'a str, Given<'a>),
    ) -> Option<()> {
        let (inside, mut seen) = (levels.checked_sub(1)?, 0);
        cursor.eat(b'{')?;
        while cursor.eat(b'}').is_none() {
            if seen != 0 {
                cursor.eat(b',')?;
            }
            let key = cursor.plain_string()?;
            let index = self.properties.iter().position(|(name, _)| is_same(name, key))?;
            cursor.eat(b':').filter(|()| seen & 1 << index == 0)?;
            seen |= 1 << index;
            let (name, shape) = &self.properties[index];
            shape.read(cursor, inside, |given| keep(name, given))?;
        }
        (seen & self.required == self.required).then_some(())
    }
}

impl Shape {
    fn new(schema: &Value) -> Option<Shape> {
        Shape::plain(schema).or_else(|| Shape::validated(schema))
    }

    fn plain(schema: &Value) -> Option<Shape> {
        let bound = |keyword, or| {
            schema.get(keyword).map_or(Some(or), |bound| bound.as_number()?.as_i128())
        };
        match schema["type"].as_str()? {
            "string" if has_only_keywords(schema, &["type"]) => Some(Shape::Text),
            "boolean" if has_only_keywords(schema, &["type"]) => Some(Shape::Flag),
            "integer" if has_only_keywords(schema, &["type", "minimum", "maximum"]) => {
                Some(Shape::Integer(bound("minimum", i128::MIN)?..=bound("maximum", i128::MAX)?))
            }
            "array" if has_only_keywords(schema, &["type", "items"]) => {
                Some(Shape::List(Box::new(Shape::new(schema.get("items")?)?)))
            }
            "object" => Record::new(schema).map(Shape::Record),
            _ => None,
        }
    }

    fn validated(schema: &Value) -> Option<Shape> {
        let text = schema.to_string();
        let mentions = |word: &str| text.contains(&format!("\"{word}\""));
        // Compiled alone, a subschema would take `#` to mean itself. And an open struct may hold a
        // misspelt key, which only the general path notices.
        if mentions("$ref") || mentions("$dynamicRef") || has_open_struct(schema) {
            return None;
        }
        let validator = Box::new(compile(schema).ok()?);
        Some(Shape::Other { validator, may_hold_integers: mentions("integer") })
    }

    /// Reads one value and hands it to `keep`. That is faster than returning it, since the value is
    /// built in its final place.
    #[inline(always)]
    fn read<'a>(
        &'a self,
        cursor: &mut Cursor,
        levels: usize,
        keep: impl FnOnce(Given<'a>),
    ) -> Option<()> {
        if let Shape::Flag = self {
            keep(Given::Json(cursor.flag()?.into()));
        } else if let Shape::Text = self
            && let Some(text) = cursor.plain_string()
        {
            keep(Given::Json(Value::String(text.to_owned())));
        } else if let Shape::Integer(range) = self
            && let Some(number) = cursor.natural()
        {
            keep(Given::Json(range.contains(&number.into()).then_some(number)?.into()));
        } else {
            keep(self.read_rest(cursor, levels)?);
        }
        Some(())
    }

    /// Reads anything but the commonest scalars. It is separate so that `read` is small enough to
    /// inline.
    #[inline(never)]
    fn read_rest<'a>(&'a self, cursor: &mut Cursor, levels: usize) -> Option<Given<'a>> {
        match self {
            Shape::Record(record) => {
                let mut fields = Vec::with_capacity(record.required.count_ones() as usize);
                record.read(cursor, levels, |name, given| fields.push((name.into(), given)))?;
                Some(Given::Record(fields))
            }
            Shape::List(item) => {
                let (inside, mut items) = (levels.checked_sub(1)?, Vec::new());
                cursor.eat(b'[')?;
                while cursor.eat(b']').is_none() {
                    if !items.is_empty() {
                        cursor.eat(b',')?;
                    }
                    item.read(cursor, inside, |given| items.push(given))?;
                }
                Some(Given::List(items))
            }
            _ => cursor.value().filter(|value| self.takes(value, levels)).map(Given::Json),
        }
    }

    /// Whether a value that serde_json has parsed is valid and needs no repair.
    fn takes(&self, value: &Value, levels: usize) -> bool {
        match self {
            Shape::Text => value.is_string(),
            Shape::Integer(range) => value.as_i64().is_some_and(|n| range.contains(&n.into())),
            Shape::Other { validator, may_hold_integers } => {
                measure(value, Policy::with_only_levels(levels)).is_ok()
                    && validator.is_valid(value)
                    && !(*may_hold_integers && has_whole_float(value))
            }
            Shape::Flag | Shape::List(_) | Shape::Record(_) => false,
        }
    }
}

/// Whether the schema has only the `known` keywords, apart from annotations.
fn has_only_keywords(schema: &Value, known: &[&str]) -> bool {
    let mut keywords = schema.as_object().into_iter().flat_map(Object::keys);
    keywords.all(|keyword| known.contains(&keyword.as_str()) || schema::is_annotation(keyword))
}
