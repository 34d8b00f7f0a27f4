//! [`catalog()`] and [`CatalogBuilder`], which choose among the linked descriptors and describe
//! them.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt;

use super::describe::describe;
use super::descriptor::Descriptor;
use super::fields::SchemaCache;
use super::{collect, services};
use crate::{Action, Catalog, Error, Manifest};

/// The catalog of every action that is linked into this program.
///
/// The linker drops a dependency that nothing mentions, and its actions with it. `use that_crate
/// as _;` keeps them.
///
/// # Errors
///
/// Fails if two actions have the same tool name, or an annotation has a fault that the compiler
/// could not see, such as a constant default outside its bounds. The error gives the file and line
/// of each.
pub fn catalog() -> Result<Catalog, Error> {
    Catalog::builder().build()
}

impl Catalog {
    /// Starts a catalog with a prefix, or of only some of the actions.
    ///
    /// ```
    /// use crewmaster::{Catalog, Category};
    ///
    /// /// Read the gauge.
    /// #[crewmaster::action(namespace = "boiler", category = "read")]
    /// fn pressure() {}
    ///
    /// let catalog = Catalog::builder()
    ///     .prefix("plant")
    ///     .namespace("boiler")
    ///     .filter(|action| action.category() == Some(Category::Read))
    ///     .build()?;
    /// assert!(catalog.action("plant_boiler_pressure").is_some());
    /// # Ok::<(), crewmaster::Error>(())
    /// ```
    pub fn builder<'a>() -> CatalogBuilder<'a> {
        CatalogBuilder {
            prefix: None,
            namespaces: Vec::new(),
            bundles: Vec::new(),
            filters: Vec::new(),
            include_services: false,
        }
    }
}

type Filter<'a> = Box<dyn Fn(&Action) -> bool + Send + Sync + 'a>;

/// Chooses and names the actions of a catalog. See [`Catalog::builder`].
#[must_use]
pub struct CatalogBuilder<'a> {
    pub(crate) prefix: Option<String>,
    namespaces: Vec<String>,
    bundles: Vec<String>,
    filters: Vec<Filter<'a>>,
    include_services: bool,
}

impl<'a> CatalogBuilder<'a> {
    /// Starts each tool name with `prefix_`.
    pub fn prefix(mut self, prefix: impl Into<String>) -> Self {
        self.prefix = Some(prefix.into());
        self
    }

    /// Keeps only the actions in this namespace. Call it again to keep several. `""` stands for the
    /// actions that have no namespace.
    pub fn namespace(mut self, namespace: impl Into<String>) -> Self {
        self.namespaces.push(namespace.into());
        self
    }

    /// Keeps only the actions of this package. Call it again to keep several.
    pub fn bundle(mut self, package: impl Into<String>) -> Self {
        self.bundles.push(package.into());
        self
    }

    /// Keeps only the actions for which `keep` is true. With several filters, all must be true.
    pub fn filter(mut self, keep: impl Fn(&Action) -> bool + Send + Sync + 'a) -> Self {
        self.filters.push(Box::new(keep));
        self
    }

    /// Lists in each manifest the modules and traits that hold its handlers.
    pub fn include_services(mut self, include: bool) -> Self {
        self.include_services = include;
        self
    }

    /// Builds the catalog.
    ///
    /// # Errors
    ///
    /// Fails as [`catalog()`] does, for the actions that are kept. It also fails if a namespace or
    /// package that was asked for has no action.
    pub fn build(self) -> Result<Catalog, Error> {
        let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (descriptor, action) in self.actions(|_| true)? {
            let key = (descriptor.namespace, descriptor.bundle, descriptor.version);
            groups.entry(key).or_default().push((descriptor, action));
        }
        let manifests = groups.into_iter().map(|((namespace, bundle, version), members)| {
            let descriptors = || members.iter().map(|&(descriptor, _)| descriptor);
            let summaries: BTreeSet<_> =
                descriptors().filter_map(|descriptor| descriptor.namespace_summary).collect();
            let services: BTreeSet<_> =
                descriptors().filter(|_| self.include_services).flat_map(services::of).collect();
            Manifest {
                namespace: namespace.map(str::to_owned),
                bundle: bundle.to_owned(),
                version: version.to_owned(),
                summary: Vec::from_iter(summaries).join("\n\n"),
                services: Vec::from_iter(services),
                actions: members.into_iter().map(|(_, action)| action).collect(),
            }
        });
        Catalog::new(manifests.collect())
    }

    /// Describes each descriptor that passes `is_wanted` and the builder's own selection.
    pub(crate) fn actions(
        &self,
        is_wanted: impl Fn(&Descriptor) -> bool,
    ) -> Result<Vec<(&'static Descriptor, Action)>, Error> {
        let mut descriptors = collect::descriptors()?;
        let mut faults = select(&mut descriptors, "namespace", &self.namespaces, |found| {
            found.namespace.unwrap_or("")
        });
        faults.extend(select(&mut descriptors, "package", &self.bundles, |found| found.bundle));
        let (mut actions, cache) = (Vec::with_capacity(descriptors.len()), SchemaCache::default());
        for descriptor in descriptors.into_iter().filter(|found| is_wanted(found)) {
            match describe(descriptor, self.prefix.as_deref(), &cache) {
                Ok(action) if self.filters.iter().all(|keep| keep(&action)) => {
                    actions.push((descriptor, action))
                }
                Ok(_) => {}
                Err(fault) => faults.push(format!(
                    "action `{}` at {}: {fault}",
                    descriptor.name,
                    descriptor.place()
                )),
            }
        }
        faults.extend(shared_names(&actions));
        Error::refuse(faults).map(|()| actions)
    }
}

impl fmt::Debug for CatalogBuilder<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let mut fields = formatter.debug_struct("CatalogBuilder");
        fields
            .field("prefix", &self.prefix)
            .field("namespaces", &self.namespaces)
            .field("bundles", &self.bundles);
        fields.finish_non_exhaustive()
    }
}

/// Keeps the descriptors whose `key` is among `wanted`, or all if `wanted` is empty. Returns a
/// fault for each wanted key that no descriptor has: that means a misspelling or a crate that the
/// linker dropped, and should not pass as an empty catalog.
fn select(
    descriptors: &mut Vec<&Descriptor>,
    what: &str,
    wanted: &[String],
    key: fn(&Descriptor) -> &str,
) -> Vec<String> {
    let known: BTreeSet<&str> = descriptors.iter().map(|found| key(found)).collect();
    let missing = wanted.iter().filter(|name| !known.contains(name.as_str()));
    let faults = missing
        .map(|name| format!("no action in the {what} `{name}` is linked in; there are {known:?}"))
        .collect();
    descriptors.retain(|found| wanted.is_empty() || wanted.iter().any(|name| name == key(found)));
    faults
}

/// A fault for each name or alias that two actions share.
fn shared_names(actions: &[(&Descriptor, Action)]) -> Vec<String> {
    let mut owners = HashMap::new();
    let mut faults = Vec::new();
    for (descriptor, action) in actions {
        for name in [action.name().to_owned()].into_iter().chain(action.alias_names()) {
            if let Some(first) = owners.insert(name.clone(), descriptor) {
                let (first, second) = (first.place(), descriptor.place());
                faults.push(format!("two actions are named `{name}`, at {first} and at {second}; rename one, or give it a namespace"));
            }
        }
    }
    faults
}
