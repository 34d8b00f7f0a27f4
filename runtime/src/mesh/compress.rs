//! Compresses the values marked `compressed`. Each travels as its JSON text, gzipped, in base64.

use std::io::Read;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::Compression;
use flate2::read::{GzEncoder, MultiGzDecoder};
use serde_json::Value;

use super::wire::to_bytes;
use crate::schema::Object;
use crate::{Error, ErrorKind, Output, footprint};

/// Compresses the named fields in place.
pub(super) fn pack<'a>(fields: &mut Object, names: impl IntoIterator<Item = &'a str>) {
    for name in names {
        let Some(value) = fields.get_mut(name) else { continue };
        let mut packed = Vec::new();
        GzEncoder::new(&to_bytes(value)[..], Compression::fast())
            .read_to_end(&mut packed)
            .expect("memory does not fail");
        *value = STANDARD.encode(packed).into();
    }
}

/// Decompresses the named fields in place, each to at most `most_bytes`. Bad data is an error of
/// the given `kind`.
pub(super) fn unpack<'a>(
    fields: &mut Object,
    names: impl IntoIterator<Item = &'a str>,
    most_bytes: usize,
    kind: ErrorKind,
) -> Result<(), Error> {
    for name in names {
        let Some(value) = fields.get_mut(name) else { continue };
        let bad = |why: &dyn std::fmt::Display| {
            Error::new(kind, format!("`{name}` is not JSON in gzip in base64: {why}"))
        };
        let packed = STANDARD
            .decode(value.as_str().ok_or_else(|| bad(&"it is no string"))?)
            .map_err(|error| bad(&error))?;
        let mut text = Vec::new();
        MultiGzDecoder::new(&packed[..])
            .take((most_bytes as u64).saturating_add(1))
            .read_to_end(&mut text)
            .map_err(|error| bad(&error))?;
        if text.len() > most_bytes {
            return Err(Error::new(
                ErrorKind::LimitExceeded,
                format!("`{name}` unpacks to over the limit of {most_bytes} bytes"),
            ));
        }
        footprint::check(&text, most_bytes)?;
        *value = serde_json::from_slice(&text).map_err(|error| bad(&error))?;
    }
    Ok(())
}

/// Applies `change` to an output that is one JSON object, and leaves any other output alone.
pub(super) fn with_fields(
    output: Output,
    change: impl FnOnce(&mut Object) -> Result<(), Error>,
) -> Result<Output, Error> {
    let Some(Value::Object(fields)) = output.as_json() else { return Ok(output) };
    let mut fields = fields.clone();
    change(&mut fields).map(|()| Output::json(fields.into()))
}
