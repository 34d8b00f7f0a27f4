//! Finds the entries of a list in JSON, however it is wrapped.

use std::borrow::Cow;

use super::tool::field;
use crate::guess::lists::{DESCRIPTION_KEYS, LIST_KEYS, SCHEMA_KEYS, WRAPPER_KEYS};
use crate::shape::Partial;

pub(super) fn entries(json: &Partial) -> Vec<Cow<'_, Partial>> {
    if let Partial::List(items) = json.if_present() {
        return items.iter().flat_map(entries).collect();
    } else if let Some(keyed) = keyed_by_name(json) {
        return keyed;
    }
    field(json, LIST_KEYS).map_or_else(|| vec![Cow::Borrowed(json.if_present())], entries)
}

/// The entries of a list that is keyed by name: `{"brew": {"description": .., "parameters": ..}}`.
/// An entry without a name takes its key.
fn keyed_by_name(json: &Partial) -> Option<Vec<Cow<'_, Partial>>> {
    let fields = json.fields().filter(|fields| !fields.is_empty())?;
    let is_a_definition = |entry: &Partial| {
        let entry = field(entry, WRAPPER_KEYS).unwrap_or(entry);
        field(entry, SCHEMA_KEYS).is_some()
            && (field(entry, DESCRIPTION_KEYS).is_some() || entry.get("name").is_some())
    };
    let is_a_wrapper = fields.len() == 1 && field(json, WRAPPER_KEYS).is_some();
    let named = |(key, entry): (&String, &Partial)| {
        let mut entry = entry.if_present().clone();
        if let Partial::Object { fields, .. } = &mut entry {
            fields.entry("name".to_owned()).or_insert_with(|| key.as_str().into());
        }
        Cow::Owned(entry)
    };
    (!is_a_wrapper && fields.values().all(is_a_definition))
        .then(|| fields.iter().map(named).collect())
}
