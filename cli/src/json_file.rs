//! Reads the JSON files that people write for `gateway` and `verify`.

use std::collections::HashSet;
use std::fmt;
use std::path::Path;

use serde::de::{self, Deserialize, DeserializeOwned, Deserializer, MapAccess, Visitor};
use serde_json::Value;

use crate::files;

/// Parses a JSON file. An error starts with the file's name.
pub fn read<T: DeserializeOwned>(path: &Path) -> Result<T, String> {
    serde_json::from_str(&files::text(path)?)
        .map_err(|error| format!("{}: {error}", files::name(path)))
}

/// The entries of a JSON object, in order. A name that comes twice is refused, since one of its
/// entries would be lost.
pub struct Entries(pub Vec<(String, Value)>);

impl<'de> Deserialize<'de> for Entries {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Entries, D::Error> {
        deserializer.deserialize_map(Entries(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Entries {
    type Value = Entries;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object with an entry for each name")
    }

    fn visit_map<M: MapAccess<'de>>(mut self, mut map: M) -> Result<Entries, M::Error> {
        let mut names = HashSet::new();
        while let Some((name, value)) = map.next_entry::<String, Value>()? {
            if !names.insert(name.clone()) {
                return Err(de::Error::custom(format!("`{name}` is there twice")));
            }
            self.0.push((name, value));
        }
        Ok(self)
    }
}
