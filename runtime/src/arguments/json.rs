//! Reads JSON within the limits on size and depth, and refuses a repeated key, of which serde_json
//! would silently keep the last.

use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use serde_json::map::Entry;

use super::Policy;
use crate::schema::Object;
use crate::{Error, ErrorKind, footprint};

/// The message of the error for too much nesting, by which `text` recognizes it.
pub(super) const TOO_DEEP: &str = "nested too deeply";
/// The key under which serde_json passes a number if the user has turned on its
/// `arbitrary_precision`.
const NUMBER_TOKEN: &str = "$serde_json::private::Number";

/// Deserializes a `Value` that has no repeated key and at most this many levels.
#[derive(Clone, Copy)]
pub(super) struct Strict(pub usize);

impl Strict {
    pub fn read(self, text: &str) -> serde_json::Result<Value> {
        let mut reader = serde_json::Deserializer::from_str(text);
        let value = self.deserialize(&mut reader)?;
        reader.end().map(|()| value)
    }

    fn inside<E: de::Error>(self) -> Result<Strict, E> {
        self.0.checked_sub(1).map(Strict).ok_or_else(|| E::custom(TOO_DEEP))
    }
}

impl<'de> DeserializeSeed<'de> for Strict {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! scalars {
    ($($method:ident: $ty:ty,)*) => {$(
        fn $method<E>(self, value: $ty) -> Result<Value, E> {
            Ok(value.into())
        }
    )*};
}

impl<'de> Visitor<'de> for Strict {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("JSON")
    }

    scalars! { visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str, }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let (inside, mut items) = (self.inside()?, Vec::new());
        while let Some(item) = access.next_element_seed(inside)? {
            items.push(item);
        }
        Ok(Value::Array(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let (inside, mut fields) = (self.inside()?, Object::new());
        while let Some(key) = access.next_key::<String>()? {
            match fields.entry(key) {
                Entry::Vacant(slot) => _ = slot.insert(access.next_value_seed(inside)?),
                Entry::Occupied(taken) => {
                    return Err(de::Error::custom(format_args!("duplicate key `{}`", taken.key())));
                }
            }
        }
        if fields.len() == 1 && fields.contains_key(NUMBER_TOKEN) {
            return serde_json::from_value(fields.into()).map_err(de::Error::custom);
        }
        Ok(Value::Object(fields))
    }
}

/// Checks the limits on size, which must be done before the text is parsed.
#[inline]
pub(super) fn check_size(text: &str, policy: Policy) -> Result<(), Error> {
    if text.len() > policy.most_bytes {
        return Err(too_large(policy));
    }
    footprint::check(text.as_bytes(), policy.most_bytes)
}

fn too_large(policy: Policy) -> Error {
    let message = format!("the arguments are over the limit of {} bytes", policy.most_bytes);
    Error::new(ErrorKind::LimitExceeded, message)
}

pub(super) fn too_deep(policy: Policy) -> Error {
    let message = format!("the arguments nest past the limit of {} levels", policy.most_levels);
    Error::new(ErrorKind::LimitExceeded, message)
}

/// Returns a lower bound on the size of the value as text. Fails if the value is too large or too
/// deep for `policy`.
pub(super) fn measure(value: &Value, policy: Policy) -> Result<usize, Error> {
    fn add(value: &Value, levels: usize, size: &mut usize, policy: Policy) -> Result<(), Error> {
        *size += 1 + value.as_str().map_or(0, str::len);
        let inside = || levels.checked_sub(1).ok_or_else(|| too_deep(policy));
        match value {
            _ if *size > policy.most_bytes => Err(too_large(policy)),
            Value::Array(items) => {
                let inside = inside()?;
                items.iter().try_for_each(|item| add(item, inside, size, policy))
            }
            Value::Object(fields) => {
                let inside = inside()?;
                fields.iter().try_for_each(|(key, field)| {
                    *size += key.len();
                    add(field, inside, size, policy)
                })
            }
            _ => Ok(()),
        }
    }
    let mut size = 0;
    add(value, policy.most_levels, &mut size, policy).map(|()| size)
}

/// Like `measure`, for a value that is known to be within the limits.
pub(super) fn size(value: &Value) -> usize {
    measure(value, Policy::with_only_levels(usize::MAX)).unwrap_or(usize::MAX)
}

/// Whether the value has a number such as `1.0`, which is an integer to JSON Schema but not to
/// serde.
pub(super) fn has_whole_float(value: &Value) -> bool {
    match value {
        Value::Number(number) => number.is_f64() && crate::schema::has_type(value, "integer"),
        Value::Array(items) => items.iter().any(has_whole_float),
        Value::Object(fields) => fields.values().any(has_whole_float),
        _ => false,
    }
}
