//! [`Manifest`], which groups the actions of a catalog by crate and namespace.

use serde::{Deserialize, Serialize};

use super::{Action, is_default};

/// The actions that one crate has in one namespace.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) namespace: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) bundle: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) version: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) summary: String,
    pub(crate) actions: Vec<Action>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) services: Vec<Service>,
}

impl Manifest {
    #[cfg(feature = "registry")]
    pub(crate) fn without_actions(&self) -> Manifest {
        Manifest {
            namespace: self.namespace.clone(),
            bundle: self.bundle.clone(),
            version: self.version.clone(),
            summary: self.summary.clone(),
            actions: Vec::new(),
            services: self.services.clone(),
        }
    }

    /// The namespace, if the actions have one.
    pub fn namespace(&self) -> Option<&str> {
        self.namespace.as_deref()
    }

    /// The name of the package that holds the annotations.
    pub fn bundle(&self) -> &str {
        &self.bundle
    }

    /// The version of that package.
    pub fn version(&self) -> &str {
        &self.version
    }

    /// The `summary` of the namespace's `capabilities` blocks.
    pub fn summary(&self) -> &str {
        &self.summary
    }

    /// The actions, sorted by name.
    pub fn actions(&self) -> &[Action] {
        &self.actions
    }

    /// Where the handlers live. Empty unless the catalog was built with
    /// [`include_services`](crate::CatalogBuilder::include_services).
    pub fn services(&self) -> &[Service] {
        &self.services
    }
}

/// A module or an implemented trait that contains handlers. It is listed for information only, and
/// cannot be called.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(tag = "kind", content = "name", rename_all = "lowercase")]
#[non_exhaustive]
pub enum Service {
    /// The path of a module.
    Module(String),
    /// The path of a trait.
    Trait(String),
}
