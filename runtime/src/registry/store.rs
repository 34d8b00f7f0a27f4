//! [`Registry`]: how tools are stored, named and looked up. `path` calls them.

use std::any::{Any, TypeId};
use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::advice::OnlyMethods;
use super::tool::not_found;
use super::{Context, Middleware, Tool, check_scopes};
use crate::{Catalog, Error, Export, ExportOptions, Format, Manifest};

/// The scope whose tools are offered in every other scope.
pub(crate) const GLOBAL: &str = "*";
/// The name of the built-in search tool, which no other tool may have.
pub(crate) const RESERVED: &str = "request_capability";

/// A set of tools that can be called. A clone is a cheap snapshot: a later change to one does not
/// affect the other.
///
/// ```
/// use crewmaster::{Context, Registry};
///
/// /// Add two numbers.
/// #[crewmaster::tool]
/// fn add(a: i32, b: i32) -> i64 {
///     i64::from(a) + i64::from(b)
/// }
///
/// # #[tokio::main] async fn main() -> Result<(), crewmaster::Error> {
/// let registry = Registry::collect()?;
/// let sum = registry.call("add", r#"{"a": 2, "b": "3"}"#, &Context::default()).await?;
/// assert_eq!(sum.to_string(), "5");
/// # Ok(()) }
/// ```
#[derive(Clone, Default)]
pub struct Registry(Arc<Store>);

#[derive(Clone, Default)]
struct Store {
    prefix: Option<String>,
    /// Each tool with its scopes, in the order of registration.
    entries: Vec<(Tool, Vec<String>)>,
    /// The index in `entries` for each name and alias.
    names: foldhash::HashMap<String, usize>,
    /// The search ranker that the host has set. Its type is erased, since `search` is a later
    /// layer.
    attached: Option<Arc<dyn Any + Send + Sync>>,
    /// The middleware for each tool that is registered, the innermost first.
    middleware: Vec<Arc<dyn Middleware>>,
    derived: Derived,
    only_methods: Option<OnlyMethods>,
}

type Slot = Arc<OnceLock<Arc<dyn Any + Send + Sync>>>;

/// A cache of what has been built from the tools, by type. A store is cloned only in order to
/// change it, so the clone starts with an empty cache.
#[derive(Default)]
struct Derived(Mutex<HashMap<TypeId, Slot>>);

impl Clone for Derived {
    fn clone(&self) -> Derived {
        Derived::default()
    }
}

/// The index of the tool for each name that an export respells, or `None` if two tools share the
/// spelling.
struct Spellings(HashMap<String, Option<usize>>);

impl Registry {
    /// A registry with no tools.
    pub fn new() -> Registry {
        Registry::default()
    }

    pub(super) fn collected(prefix: Option<String>, only_methods: Option<OnlyMethods>) -> Registry {
        Registry(Arc::new(Store { prefix, only_methods, ..Store::default() }))
    }

    /// Gives the `OnlyMethods` warning. This is called when the registry is used, and not when it
    /// is made, since the host may still add to it in between.
    pub(super) fn warn_if_methods_are_missing(&self) {
        if let Some(methods) = self.0.only_methods.as_ref().filter(|_| self.is_empty()) {
            methods.warn();
        }
    }

    pub(super) fn prefix(&self) -> Option<&str> {
        self.0.prefix.as_deref()
    }

    /// Offers a tool in a scope. Scopes are any strings and match exactly; `*` is the global one.
    ///
    /// The same tool may be registered again, in any scope, as a clone or as its
    /// [`Capability`](crate::Capability).
    ///
    /// # Errors
    ///
    /// Fails if another tool has the name, if the name is empty or reserved, or if the tool has a
    /// handler and an invalid schema.
    pub fn register(&mut self, scope: &str, tool: impl Into<Tool>) -> Result<(), Error> {
        let tool = tool.into();
        if tool.0.handler.is_some() {
            tool.check_schema()?;
        }
        self.register_all([(tool, vec![scope.to_owned()])])
    }

    /// Registers all of the tools, or none.
    pub(crate) fn register_all(
        &mut self,
        tools: impl IntoIterator<Item = (Tool, Vec<String>), IntoIter: ExactSizeIterator>,
    ) -> Result<(), Error> {
        let mut tools = tools.into_iter();
        let before = (tools.len() > 1).then(|| self.clone());
        let outcome = tools.try_for_each(|(tool, scopes)| match tool.name() {
            "" => Err(Error::validation("a tool's name is empty")),
            RESERVED => Err(Error::validation(format!("the name `{RESERVED}` is reserved"))),
            _ => self.insert(tool, scopes),
        });
        if let (Err(_), Some(before)) = (&outcome, before) {
            *self = before;
        }
        outcome
    }

    /// Adds one tool, or merges it with the same tool already there. It does not check for the
    /// reserved name.
    pub(crate) fn insert(&mut self, tool: Tool, scopes: Vec<String>) -> Result<(), Error> {
        let taken = |name: &str| {
            Error::validation(format!(
                "another tool is already named `{name}`; rename one, or give it a namespace"
            ))
        };
        check_scopes(tool.action().required_scopes(), tool.name())?;
        let tool = tool.wrapped_in(&self.0.middleware);
        let known = self.0.names.get(tool.name()).copied();
        let tool = match known {
            Some(index) => {
                self.0.entries[index].0.merged(&tool).ok_or_else(|| taken(tool.name()))?
            }
            None => tool,
        };
        let index = known.unwrap_or(self.len());
        let names: Vec<_> =
            [tool.name().to_owned()].into_iter().chain(tool.action().alias_names()).collect();
        if let Some(name) =
            names.iter().find(|name| self.0.names.get(*name).is_some_and(|owner| *owner != index))
        {
            return Err(taken(name));
        }
        let store = Arc::make_mut(&mut self.0);
        store.derived = Derived::default();
        store.names.extend(names.into_iter().map(|name| (name, index)));
        match store.entries.get_mut(index) {
            Some((own, own_scopes)) => {
                *own = tool;
                let added: Vec<_> =
                    scopes.into_iter().filter(|scope| !own_scopes.contains(scope)).collect();
                own_scopes.extend(added);
            }
            None => store.entries.push((tool, scopes)),
        }
        Ok(())
    }

    /// Adds middleware to every tool, including those registered later. The middleware added last
    /// runs first. A tool keeps its middleware when it is put in another registry or in a skill.
    #[must_use]
    pub fn with_middleware(mut self, middleware: impl Middleware) -> Registry {
        let (store, layer) = (Arc::make_mut(&mut self.0), [Arc::new(middleware) as _]);
        store.derived = Derived::default();
        for (tool, _) in &mut store.entries {
            *tool = tool.clone().wrapped_in(&layer);
        }
        store.middleware.extend(layer);
        self
    }

    /// The global tools and then those of `scope`, each once and in the order of registration.
    pub fn retrieve(&self, scope: &str) -> Vec<Tool> {
        let is_in = |scopes: &[String], wanted: &str| scopes.iter().any(|scope| scope == wanted);
        let global = self.entries().filter(|(_, scopes)| is_in(scopes, GLOBAL));
        let own =
            self.entries().filter(|(_, scopes)| is_in(scopes, scope) && !is_in(scopes, GLOBAL));
        global.chain(own).map(|(tool, _)| tool.clone()).collect()
    }

    /// A registry of only the global tools and those of `scope`.
    #[must_use]
    pub fn scoped(&self, scope: &str) -> Registry {
        self.subset(|_, scopes| scopes.iter().any(|own| own == GLOBAL || own == scope))
    }

    /// A registry of only the tools for which `keep` is true.
    #[must_use]
    pub fn filtered(&self, mut keep: impl FnMut(&Tool) -> bool) -> Registry {
        self.subset(|tool, _| keep(tool))
    }

    fn subset(&self, mut keep: impl FnMut(&Tool, &[String]) -> bool) -> Registry {
        self.warn_if_methods_are_missing();
        let mut store = Store {
            prefix: self.0.prefix.clone(),
            attached: self.0.attached.clone(),
            middleware: self.0.middleware.clone(),
            ..Store::default()
        };
        for (tool, scopes) in self.entries().filter(|(tool, scopes)| keep(tool, scopes)) {
            let names = [tool.name().to_owned()].into_iter().chain(tool.action().alias_names());
            store.names.extend(names.map(|name| (name, store.entries.len())));
            store.entries.push((tool.clone(), scopes.to_vec()));
        }
        Registry(Arc::new(store))
    }

    /// Every tool of every scope, in the order of registration.
    pub fn tools(&self) -> impl ExactSizeIterator<Item = &Tool> {
        self.entries().map(|(tool, _)| tool)
    }

    pub(crate) fn entries(&self) -> impl ExactSizeIterator<Item = (&Tool, &[String])> {
        self.0.entries.iter().map(|(tool, scopes)| (tool, scopes.as_slice()))
    }

    /// How many tools there are.
    pub fn len(&self) -> usize {
        self.0.entries.len()
    }

    /// Whether the registry has no tools.
    pub fn is_empty(&self) -> bool {
        self.0.entries.is_empty()
    }

    /// The tool with this name, alias or exported spelling.
    pub fn find(&self, name: &str) -> Option<&Tool> {
        let respelled = || *self.derived(Registry::spellings).0.get(name)?;
        Some(&self.0.entries[self.0.names.get(name).copied().or_else(respelled)?].0)
    }

    /// Whether a tool has this name or alias, exactly.
    #[cfg(any(feature = "agent", feature = "skills"))]
    pub(crate) fn has_name(&self, name: &str) -> bool {
        self.0.names.contains_key(name)
    }

    /// The error for an unknown name. It suggests only tools that this caller may use.
    pub(crate) fn not_found(&self, name: &str, context: &Context) -> Error {
        self.warn_if_methods_are_missing();
        not_found(name, self.tools().filter(|tool| context.may_use(tool)))
    }

    fn spellings(&self) -> Spellings {
        let mut spellings = HashMap::new();
        for (index, tool) in self.tools().enumerate() {
            let spelled =
                Format::ALL.iter().map(|format| format.provider().rules.spell(tool.name()));
            for spelling in spelled.filter(|spelling| spelling != tool.name()) {
                spellings.entry(spelling).or_insert(Some(index)).take_if(|owner| *owner != index);
            }
        }
        Spellings(spellings)
    }

    /// Returns the cached `T` for these tools, and builds it if they have changed since it was last
    /// built.
    pub(crate) fn derived<T: Any + Send + Sync>(
        &self,
        build: impl FnOnce(&Registry) -> T,
    ) -> Arc<T> {
        let mut slots = self.0.derived.0.lock().unwrap_or_else(PoisonError::into_inner);
        let slot = slots.entry(TypeId::of::<T>()).or_default().clone();
        drop(slots);
        let built = slot.get_or_init(|| Arc::new(build(self))).clone();
        built.downcast().expect("the slot is keyed by its type")
    }

    /// The tools as a catalog, to save, lint or compare.
    ///
    /// # Errors
    ///
    /// Fails if a schema has a `$ref` that is cyclic, or would grow too large when inlined.
    pub fn catalog(&self) -> Result<Catalog, Error> {
        self.warn_if_methods_are_missing();
        let mut manifests = BTreeMap::new();
        for (tool, scopes) in self.entries() {
            let origin = tool.0.manifest.as_deref();
            let key = origin
                .map(|manifest| (manifest.namespace(), manifest.bundle(), manifest.version()));
            let manifest: &mut Manifest =
                manifests.entry(key).or_insert_with(|| origin.cloned().unwrap_or_default());
            manifest
                .actions
                .push(crate::Action { scopes: scopes.to_vec(), ..tool.action().clone() });
        }
        Catalog::new(manifests.into_values().collect())
    }

    /// The tools as a provider accepts them. See [`Catalog::export`].
    ///
    /// # Errors
    ///
    /// Fails if a tool cannot be expressed in the format, or the list breaks a limit.
    pub fn export(&self, options: impl Into<ExportOptions>) -> Result<Export, Error> {
        self.catalog()?.export(options)
    }
}

#[cfg(feature = "search")]
impl Registry {
    pub(crate) fn attach(&mut self, value: Arc<dyn Any + Send + Sync>) {
        let store = Arc::make_mut(&mut self.0);
        (store.attached, store.derived) = (Some(value), Derived::default());
    }

    /// Whether one is an unchanged clone of the other.
    pub(crate) fn is_clone_of(&self, other: &Registry) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub(crate) fn attached<T: Any>(&self) -> Option<&T> {
        self.0.attached.as_ref()?.downcast_ref()
    }

    pub(crate) fn entry(&self, position: usize) -> (&Tool, &[String]) {
        let (tool, scopes) = &self.0.entries[position];
        (tool, scopes)
    }
}

impl fmt::Debug for Registry {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_set().entries(self.tools().map(Tool::name)).finish()
    }
}
