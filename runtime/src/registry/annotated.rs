//! Makes tools from the functions and methods marked `#[tool]`.

use std::any::{Any, type_name};
use std::collections::HashMap;
use std::sync::Arc;

use super::advice::OnlyMethods;
use super::entry::{Entry, GenericTool, GenericTools, Receiver};
use super::handler::Handler;
use super::{Registry, Tool};
use crate::link::descriptor::{Descriptor, Shape};
use crate::{Catalog, CatalogBuilder, Error, Manifest};

impl Registry {
    /// A registry of every [`#[tool]`](crate::tool) function that is linked into this program. For
    /// a prefix, or only some of them, see [`CatalogBuilder::registry`].
    ///
    /// # Errors
    ///
    /// Fails as [`catalog()`](crate::catalog()) does.
    pub fn collect() -> Result<Registry, Error> {
        Catalog::builder().registry()
    }

    /// Adds the [`#[tool]`](crate::tool) methods of a value.
    ///
    /// ```
    /// struct Greeter(String);
    ///
    /// #[crewmaster::capabilities(namespace = "greeter")]
    /// impl Greeter {
    ///     /// Greet someone.
    ///     #[crewmaster::tool]
    ///     fn greet(&self, name: &str) -> String {
    ///         format!("{} {name}", self.0)
    ///     }
    /// }
    ///
    /// let mut registry = crewmaster::Registry::new();
    /// registry.add(Greeter("Hello".into()))?;
    /// assert!(registry.find("greeter_greet").is_some());
    /// # Ok::<(), crewmaster::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Fails if the type has no such method, or a name is taken. The registry is then unchanged.
    pub fn add<T: Any + Send + Sync>(&mut self, value: T) -> Result<(), Error> {
        self.add_shared(Arc::new(value))
    }

    /// Like [`add`](Registry::add), for a value that the host keeps using.
    ///
    /// # Errors
    ///
    /// Fails as `add` does.
    pub fn add_shared<T: Any + Send + Sync>(&mut self, value: Arc<T>) -> Result<(), Error> {
        let builder = Catalog::builder().prefix(self.prefix().unwrap_or_default());
        let tools = tools(&builder, Some(value), &[])?;
        if tools.is_empty() {
            let advice = "they go in an impl block marked `#[crewmaster::capabilities]`; an `Arc` goes to `add_shared`, and a value whose impl is generic to `add_generic`";
            return Err(Error::validation(format!(
                "`{}` has no `#[tool]` methods; {advice}",
                type_name::<T>()
            )));
        }
        self.register_all(tools)
    }

    /// Like [`add`](Registry::add), for a value whose tools are in a generic impl, or an `Arc` of
    /// one. A type may have only one such impl.
    ///
    /// ```
    /// struct Shelf<T>(Vec<T>);
    ///
    /// #[crewmaster::capabilities(namespace = "shelf")]
    /// impl<T> Shelf<T> {
    ///     /// Count the stock.
    ///     #[crewmaster::tool]
    ///     fn count(&self) -> usize {
    ///         self.0.len()
    ///     }
    /// }
    ///
    /// let mut registry = crewmaster::Registry::new();
    /// registry.add_generic(Shelf(vec!["tea"]))?;
    /// assert!(registry.find("shelf_count").is_some());
    /// # Ok::<(), crewmaster::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Fails if a name is taken. The registry is then unchanged.
    pub fn add_generic<T: GenericTools>(&mut self, value: T) -> Result<(), Error> {
        let builder = Catalog::builder().prefix(self.prefix().unwrap_or_default());
        self.register_all(tools(&builder, Some(value.into_receiver()), &T::tools())?)
    }
}

impl CatalogBuilder<'_> {
    /// A registry of the chosen [`#[tool]`](crate::tool) functions. The prefix also applies to the
    /// values that are [added](Registry::add) to it later.
    ///
    /// # Errors
    ///
    /// Fails as [`build`](CatalogBuilder::build) does.
    pub fn registry(self) -> Result<Registry, Error> {
        let functions = tools(&self, None, &[])?;
        let only_methods = functions.is_empty().then(|| any_method(&self)).flatten();
        let mut registry = Registry::collected(self.prefix.clone(), only_methods);
        registry.register_all(functions).map(|()| registry)
    }
}

fn any_method(builder: &CatalogBuilder) -> Option<OnlyMethods> {
    let methods = builder.actions(|descriptor| descriptor.entry.is_some()).ok()?;
    methods.first().map(|(_, action)| OnlyMethods::such_as(action.name()))
}

/// The tools that are methods of `receiver`, or the free functions if that is `None`, each with its
/// scopes. `generic` has the entries for the receiver's type if its impl is generic.
fn tools(
    builder: &CatalogBuilder,
    receiver: Option<Arc<Receiver>>,
    generic: &[GenericTool],
) -> Result<Vec<(Tool, Vec<String>)>, Error> {
    let owner = receiver.as_deref().map(Receiver::type_id);
    let receiver = receiver.unwrap_or_else(|| Arc::new(()));
    let entry_of = |descriptor: &Descriptor| {
        let listed = generic.iter().find(|(listed, _)| std::ptr::eq(*listed, descriptor));
        listed.map(|&(_, entry)| entry).or_else(|| Entry::of(descriptor))
    };
    let is_owned = |descriptor: &Descriptor| {
        entry_of(descriptor).is_some_and(|entry| entry.owner.map(|id| id()) == owner)
    };
    let (mut manifests, mut tools) = (HashMap::new(), Vec::new());
    for (descriptor, action) in builder.actions(is_owned)? {
        let Descriptor { namespace, bundle, version, namespace_summary, .. } = descriptor;
        let manifest = manifests.entry((namespace, bundle, version)).or_insert_with(|| {
            Arc::new(Manifest {
                namespace: namespace.map(str::to_owned),
                bundle: (*bundle).to_owned(),
                version: (*version).to_owned(),
                summary: namespace_summary.unwrap_or_default().to_owned(),
                ..Manifest::default()
            })
        });
        let scopes = action.scopes().to_vec();
        let tool = Tool::from(action).edit(|tool| {
            tool.manifest = Some(manifest.clone());
            tool.handler =
                entry_of(descriptor).map(|entry| Handler::Annotated(entry, receiver.clone()));
        });
        // Compiling a schema is by far the slowest step here, and only a hand-written one can be
        // invalid.
        if has_written_schema(descriptor) {
            tool.check_schema()?;
        }
        tools.push((tool, scopes));
    }
    Ok(tools)
}

/// Whether any part of the input schema was written by hand, and not generated from a type.
fn has_written_schema(descriptor: &Descriptor) -> bool {
    let mut params = descriptor.params.iter();
    descriptor.input_schema.is_some()
        || params.any(|param| param.pattern.is_some() || matches!(param.shape, Shape::Schema(_)))
}
