//! One pass over arguments that are right as they stand. On any doubt it gives up, and the general
//! path decides.

use std::ops::RangeInclusive;

use jsonschema::Validator;
use serde_json::Value;

use super::cursor::Cursor;
use super::json::{has_whole_float, measure};
use super::supplied::is_same;
use super::{Policy, Supplied, compile};
use crate::schema::{self, Object};

pub(super) struct FastPath {
    params: Vec<Param>,
    /// One bit for each parameter.
    required: u64,
}

struct Param {
    name: String,
    scalar: Option<Scalar>,
    validator: Validator,
    may_hold_integers: bool,
}

/// The schemas that reading a token all but checks.
enum Scalar {
    Text,
    Flag,
    Integer(RangeInclusive<i128>),
}

impl FastPath {
    /// `None` unless the schema is valid exactly when each property is, and none is missing.
    pub fn new(root: &Value) -> Option<FastPath> {
        let (fields, properties) = (root.as_object()?, root["properties"].as_object()?);
        let is_plain = says_only(root, &["type", "properties", "required", "additionalProperties"]);
        if !is_plain || root["type"] != "object" || properties.len() > 64 {
            return None;
        }
        let bit = |name| properties.keys().position(|key| key == name).map(|index| 1 << index);
        Some(FastPath {
            params: properties
                .iter()
                .map(|(name, property)| Param::new(name, property))
                .collect::<Option<_>>()?,
            required: schema::strings(fields, "required")
                .try_fold(0, |all, name| Some(all | bit(name)?))?,
        })
    }

    /// Fills `supplied`. It gives `None` unless the arguments are right.
    pub fn read<'a>(
        &'a self,
        text: &str,
        policy: Policy,
        supplied: &mut Supplied<'a>,
    ) -> Option<()> {
        let inside = Policy { most_levels: policy.most_levels.checked_sub(1)?, ..policy };
        let (mut cursor, mut seen) = (Cursor::new(text), 0);
        cursor.eat(b'{').filter(|()| text.len() <= policy.most_bytes)?;
        while cursor.eat(b'}').is_none() {
            if seen != 0 {
                cursor.eat(b',')?;
            }
            let key = cursor.plain_string()?;
            let index = self.params.iter().position(|param| is_same(&param.name, key))?;
            cursor.eat(b':').filter(|()| seen & 1 << index == 0)?;
            seen |= 1 << index;
            let param = &self.params[index];
            param.read(&mut cursor, inside, supplied)?;
        }
        (cursor.peek().is_none() && seen & self.required == self.required).then_some(())
    }
}

impl Param {
    fn new(name: &str, property: &Value) -> Option<Param> {
        let text = property.to_string();
        let mentions =
            |words: &[&str]| words.iter().any(|word| text.contains(&format!("\"{word}\"")));
        Some(Param {
            name: name.to_owned(),
            scalar: Scalar::of(property),
            // Alone, a property would take `#` to mean itself.
            validator: compile(property).ok().filter(|_| !mentions(&["$ref", "$dynamicRef"]))?,
            may_hold_integers: mentions(&["integer"]),
        })
    }

    #[inline]
    fn read<'a>(
        &'a self,
        cursor: &mut Cursor,
        policy: Policy,
        supplied: &mut Supplied<'a>,
    ) -> Option<()> {
        let name = &self.name;
        match &self.scalar {
            Some(Scalar::Flag) => supplied.push(name, cursor.flag()?.into()),
            Some(Scalar::Text) if let Some(text) = cursor.plain_string() => {
                supplied.push(name, text.into())
            }
            Some(Scalar::Integer(range)) if let Some(number) = cursor.natural() => {
                supplied.push(name, range.contains(&number.into()).then_some(number)?.into());
            }
            _ => supplied.push(name, self.read_any(cursor, policy)?),
        }
        Some(())
    }

    #[inline(never)]
    fn read_any(&self, cursor: &mut Cursor, policy: Policy) -> Option<Value> {
        cursor.value().filter(|value| {
            measure(value, policy).is_ok()
                && self.validator.is_valid(value)
                && !(self.may_hold_integers && has_whole_float(value))
        })
    }
}

impl Scalar {
    fn of(property: &Value) -> Option<Scalar> {
        let bound = |keyword, or| {
            property.get(keyword).map_or(Some(or), |bound| bound.as_number()?.as_i128())
        };
        match property["type"].as_str()? {
            "string" if says_only(property, &["type"]) => Some(Scalar::Text),
            "boolean" if says_only(property, &["type"]) => Some(Scalar::Flag),
            "integer" if says_only(property, &["type", "minimum", "maximum"]) => {
                Some(Scalar::Integer(bound("minimum", i128::MIN)?..=bound("maximum", i128::MAX)?))
            }
            _ => None,
        }
    }
}

fn says_only(schema: &Value, known: &[&str]) -> bool {
    let mut keywords = schema.as_object().into_iter().flat_map(Object::keys);
    keywords.all(|keyword| known.contains(&keyword.as_str()) || schema::is_annotation(keyword))
}
