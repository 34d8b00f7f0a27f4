//! One pass over arguments that are right as they stand. On any doubt it gives up, and the general
//! path decides.

use std::borrow::Cow;
use std::fmt;

use jsonschema::Validator;
use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, Visitor};
use serde_json::Value;

use super::json::{Strict, has_whole_float};
use super::{Policy, Supplied, compile};
use crate::schema;

pub(super) struct FastPath {
    params: Vec<Param>,
    /// One bit for each parameter.
    required: u64,
}

struct Param {
    name: String,
    validator: Validator,
    may_hold_integers: bool,
}

impl FastPath {
    /// `None` unless the schema is valid exactly when each property is, and none is missing.
    pub fn new(root: &Value) -> Option<FastPath> {
        let (fields, properties) = (root.as_object()?, root["properties"].as_object()?);
        let is_plain = |keyword: &String| {
            matches!(keyword.as_str(), "type" | "properties" | "required" | "additionalProperties")
                || schema::is_annotation(keyword)
        };
        if !fields.keys().all(is_plain) || root["type"] != "object" || properties.len() > 64 {
            return None;
        }
        let param = |(name, property): (&String, &Value)| {
            let text = property.to_string();
            let may_hold_integers =
                ["\"integer\"", "\"enum\"", "\"const\""].iter().any(|word| text.contains(word));
            // Alone, a property would take `#` to mean itself.
            let validator = compile(property).ok().filter(|_| !text.contains("ef\":"))?;
            Some(Param { name: name.clone(), validator, may_hold_integers })
        };
        let bit = |name| properties.keys().position(|key| key == name).map(|index| 1 << index);
        Some(FastPath {
            params: properties.iter().map(param).collect::<Option<_>>()?,
            required: schema::strings(fields, "required")
                .try_fold(0, |all, name| Some(all | bit(name)?))?,
        })
    }

    pub fn read(&self, text: &str, policy: Policy) -> Option<Supplied<'_>> {
        if text.len() > policy.most_bytes {
            return None;
        }
        let pass = Pass { path: self, inside: Strict(policy.most_levels.checked_sub(1)?) };
        let mut reader = serde_json::Deserializer::from_str(text);
        let supplied = reader.deserialize_map(pass).ok()?;
        reader.end().ok().map(|()| supplied)
    }
}

fn doubt<E: de::Error>() -> E {
    E::custom("")
}

struct Pass<'a> {
    path: &'a FastPath,
    inside: Strict,
}

impl<'a, 'de> Visitor<'de> for Pass<'a> {
    type Value = Supplied<'a>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Supplied<'a>, A::Error> {
        let FastPath { params, required } = self.path;
        let (mut values, mut seen) = (Vec::with_capacity(params.len()), 0);
        while let Some(index) = access.next_key_seed(Position(params))? {
            let (param, value) = (&params[index], access.next_value_seed(self.inside)?);
            if seen & 1 << index != 0
                || !param.validator.is_valid(&value)
                || param.may_hold_integers && has_whole_float(&value)
            {
                return Err(doubt());
            }
            seen |= 1 << index;
            values.push((Cow::Borrowed(param.name.as_str()), value));
        }
        if seen & required == *required { Ok(Supplied::new(values)) } else { Err(doubt()) }
    }
}

/// Reads a key as the position of its parameter.
struct Position<'a>(&'a [Param]);

impl<'de> DeserializeSeed<'de> for Position<'_> {
    type Value = usize;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<usize, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl Visitor<'_> for Position<'_> {
    type Value = usize;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a key")
    }

    fn visit_str<E: de::Error>(self, key: &str) -> Result<usize, E> {
        self.0.iter().position(|param| param.name == key).ok_or_else(doubt)
    }
}
