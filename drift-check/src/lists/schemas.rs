//! Builds a schema from parameters that the program writes in a form of its own, and converts only
//! when it sends the list.

use std::collections::BTreeMap;

use super::tool::field;
use crate::guess::lists::names_a_type;
use crate::guess::normalised;
use crate::shape::{JsonType, Partial};

/// Reads an object that is either a schema, or only the map of a schema's properties.
pub(super) fn from_map(written: &Partial) -> Partial {
    let mut fields = written.fields().into_iter().flatten();
    let is_a_property = |value: &Partial| value.get("type").is_some_and(|ty| ty.fields().is_none());
    if written.get("properties").is_some()
        || written["type"].text().is_some()
        || !fields.any(|(_, value)| is_a_property(value))
    {
        return written.clone();
    }
    object(written.clone(), Partial::Unknown)
}

/// Builds a schema from one record for each parameter. `required` is the tool's own list of
/// required names, if it has one in place of a flag in each record.
pub(super) fn from_records(records: &[Partial], required: Option<&Partial>) -> Option<Partial> {
    let (mut properties, mut flagged) = (BTreeMap::new(), Some(Vec::new()));
    for record in records {
        let name = field(record, &["name"])?.text()?;
        match field(record, &["required", "isrequired"]).and_then(Partial::flag) {
            Some(true) => flagged.iter_mut().for_each(|names| names.push(name.into())),
            Some(false) => {}
            None => flagged = None,
        }
        let schema = property(record.fields()?);
        let is_certain = !matches!(record, Partial::Perhaps(_));
        properties
            .insert(name, if is_certain { schema } else { Partial::Perhaps(Box::new(schema)) });
    }
    let required = required.cloned().or(flagged.map(Partial::List)).unwrap_or_default();
    Some(object(Partial::object(properties), required))
}

fn property(record: &BTreeMap<String, Partial>) -> Partial {
    let (mut fields, mut is_open) = (BTreeMap::new(), false);
    for (key, value) in record.iter().filter(|(_, value)| **value != Partial::Null) {
        let (key, word) = (normalised(key), value.text().unwrap_or_default().to_lowercase());
        let (keyword, value) = match key.as_str() {
            "name" | "required" | "isrequired" => continue,
            "description" => ("description", value.clone()),
            "enum" | "enumvalues" if *value == Partial::List(Vec::new()) => continue,
            "enum" | "enumvalues" => ("enum", value.clone()),
            _ if names_a_type(&key) && JsonType::from_name(&word).is_some() => {
                ("type", Partial::Text(word))
            }
            // Any other field may become a keyword that we do not know, so the schema is left open.
            _ => {
                is_open = true;
                continue;
            }
        };
        fields.insert(keyword.to_owned(), value);
    }
    Partial::Object { fields, is_open }
}

fn object(properties: Partial, required: Partial) -> Partial {
    let required =
        Some(("required", required)).filter(|(_, names)| *names != Partial::List(Vec::new()));
    Partial::object(
        [("type", "object".into()), ("properties", properties)].into_iter().chain(required),
    )
}
