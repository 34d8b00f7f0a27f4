//! The catalog, and its file format.

mod action;
mod binding;
mod manifest;
mod read;

use std::collections::HashSet;

use serde::{Deserialize, Deserializer, Serialize, de};

pub use self::action::{Action, Category};
pub(crate) use self::action::{Foreign, Kind};
pub(crate) use self::binding::ReturnField;
pub use self::binding::{Binding, Target};
pub use self::manifest::{Manifest, Service};
use crate::format_version::FormatVersion;
use crate::{Error, schema};

/// Every action of a program, grouped by crate and namespace, and sorted.
///
/// It serializes as the catalog file. Get one from [`catalog()`](crate::catalog()), from
/// [`Catalog::builder`], or by deserializing that file.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Catalog {
    format: FormatVersion,
    pub(crate) manifests: Vec<Manifest>,
}

impl Catalog {
    /// Builds a catalog without checking it, for manifests that are known to be valid.
    pub(crate) fn sorted(mut manifests: Vec<Manifest>) -> Catalog {
        manifests.sort_by(|a, b| {
            (&a.namespace, &a.bundle, &a.version).cmp(&(&b.namespace, &b.bundle, &b.version))
        });
        for manifest in &mut manifests {
            manifest.actions.sort_by(|a, b| a.name().cmp(b.name()));
        }
        Catalog { format: FormatVersion, manifests }
    }

    /// Builds a catalog. Fails if a name is empty or repeated, or a schema's `$ref`s cannot be
    /// inlined.
    pub(crate) fn new(manifests: Vec<Manifest>) -> Result<Catalog, Error> {
        let catalog = Catalog::sorted(manifests);
        let mut seen = HashSet::new();
        let repeated = catalog.actions().map(Action::name).filter(|name| !seen.insert(*name));
        Error::refuse(repeated.map(|name| format!("two tools are named `{name}`")).collect())?;
        let fault = |action: &Action| {
            let schemas =
                [action.input_schema(), &action.output_schema, &action.binding.hidden_schema];
            let why = if action.name().is_empty() {
                Some("its name is empty".to_owned())
            } else {
                schemas.into_iter().find_map(|schema| schema::check_references(schema).err())
            };
            why.map(|why| format!("tool `{}`: {why}", action.name()))
        };
        Error::refuse(catalog.actions().find_map(fault).into_iter().collect())?;
        Ok(catalog)
    }

    /// One manifest for each crate and namespace.
    pub fn manifests(&self) -> &[Manifest] {
        &self.manifests
    }

    /// The actions of every manifest.
    pub fn actions(&self) -> impl Iterator<Item = &Action> {
        self.manifests.iter().flat_map(|manifest| &manifest.actions)
    }

    /// Each action, with a shared copy of its manifest from which the actions are left out.
    #[cfg(feature = "registry")]
    pub(crate) fn actions_with_manifest(
        &self,
    ) -> impl Iterator<Item = (&Action, std::sync::Arc<Manifest>)> {
        self.manifests.iter().flat_map(|manifest| {
            manifest.actions.iter().zip(std::iter::repeat(manifest.without_actions().into()))
        })
    }

    /// The action with this tool name.
    pub fn action(&self, name: &str) -> Option<&Action> {
        self.manifests.iter().find_map(|manifest| {
            let index = manifest.actions.binary_search_by(|action| action.name().cmp(name)).ok()?;
            Some(&manifest.actions[index])
        })
    }
}

impl<'de> Deserialize<'de> for Catalog {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Catalog, D::Error> {
        #[derive(Deserialize)]
        #[serde(expecting = "a crewmaster catalog")]
        struct File {
            #[serde(rename = "format")]
            _format: FormatVersion,
            manifests: Vec<Manifest>,
        }
        Catalog::new(File::deserialize(deserializer)?.manifests).map_err(de::Error::custom)
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
