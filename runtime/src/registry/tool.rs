//! [`Tool`]: one action together with its handler and middleware.

use std::fmt;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use tokio::sync::Semaphore;

use super::background::thread_permits;
use super::handler::Handler;
use super::{Call, IntoOutput, Middleware};
use crate::arguments::Parser;
use crate::nearest::suggestion;
use crate::{Action, Category, Error, ErrorKind, Manifest, ToolSchema};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

/// A tool's schema, its policy and its handler. It is cheap to clone.
///
/// Most come from [`#[tool]`](crate::tool) or [`mount`](crate::Registry::mount). One can also be
/// made from a closure, a [`ToolHandler`](crate::ToolHandler), or, with no handler, a
/// [`ToolSchema`], a [`Capability`](crate::Capability) or an [`Action`].
///
/// ```
/// use crewmaster::{Call, Category, Tool, ToolSchema};
/// use serde_json::json;
///
/// let schema = ToolSchema::new("echo", "Say it back.", json!({"type": "object"}));
/// let echo = Tool::new(schema, |call: Call| async move { call.into_arguments() });
/// assert_eq!(echo.with_category(Category::Read).retries(), 0);
/// ```
#[derive(Clone)]
pub struct Tool(pub(super) Arc<Inner>);

#[derive(Clone)]
pub(crate) struct Inner {
    pub action: Action,
    pub(super) handler: Option<Handler>,
    /// The tool's middleware, the innermost first.
    pub(super) middleware: Vec<Arc<dyn Middleware>>,
    /// The name and description of the `Capability` that the tool was made from.
    pub capability: Option<(String, String)>,
    /// The manifest that the tool came from, without its actions.
    pub manifest: Option<Arc<Manifest>>,
    /// False for a mounted action, whose code may not be safe to cancel.
    pub has_default_timeout: bool,
    /// Whether the read-only guard applies. It is false for a tool that only calls another tool,
    /// since that one is guarded itself.
    pub is_guarded: bool,
    /// Whether the handler only passes the call on, to a mesh node or an MCP server.
    pub forwards: bool,
    /// Limits this tool's blocking threads, so that its hung calls cannot starve other tools.
    pub(super) threads: Arc<Semaphore>,
    /// Set once `advice` has warned about this tool's results.
    pub(super) has_warned: OnceLock<()>,
    parser: OnceLock<Result<Arc<Parser>, Error>>,
    pub(super) output_validator: OnceLock<Option<Arc<jsonschema::Validator>>>,
}

impl Tool {
    /// A tool that runs an async closure.
    pub fn new<F, R>(
        schema: ToolSchema,
        handler: impl Fn(Call) -> F + Send + Sync + 'static,
    ) -> Tool
    where
        F: Future<Output = R> + Send + 'static,
        R: IntoOutput,
    {
        Tool::from(schema).handled_by(Handler::closure(handler))
    }

    /// Makes a tool of each source, and applies the same overrides to all.
    ///
    /// ```
    /// # use crewmaster::{Tool, ToolSchema};
    /// # let sources = [ToolSchema::new("a", "", serde_json::json!({}))];
    /// let tools = Tool::build_all(sources, |tool| tool.with_retries(2));
    /// assert_eq!(tools[0].retries(), 2);
    /// ```
    pub fn build_all<S: Into<Tool>>(
        sources: impl IntoIterator<Item = S>,
        overrides: impl FnMut(Tool) -> Tool,
    ) -> Vec<Tool> {
        sources.into_iter().map(Into::into).map(overrides).collect()
    }

    /// Changes the tool, which is copied first if it is shared.
    pub(crate) fn edit(mut self, change: impl FnOnce(&mut Inner)) -> Tool {
        change(Arc::make_mut(&mut self.0));
        self
    }

    pub(super) fn handled_by(self, handler: Handler) -> Tool {
        self.edit(|tool| tool.handler = Some(handler))
    }

    /// Sets what kind of effect the tool has. A tool without a category counts as one that writes.
    #[must_use]
    pub fn with_category(self, category: Category) -> Tool {
        self.edit(|tool| tool.action.category = Some(category))
    }

    /// Sets the tool's tags.
    #[must_use]
    pub fn with_tags<S: Into<String>>(self, tags: impl IntoIterator<Item = S>) -> Tool {
        self.edit(|tool| tool.action.tags = tags.into_iter().map(Into::into).collect())
    }

    /// Sets how long one attempt may take, rounded up to a millisecond.
    #[must_use]
    pub fn with_timeout(self, timeout: Duration) -> Tool {
        let millis = timeout.as_nanos().div_ceil(1_000_000).try_into().unwrap_or(u64::MAX);
        self.edit(|tool| tool.action.timeout_ms = Some(millis))
    }

    /// Sets how many times a call is retried after the handler returns an error.
    #[must_use]
    pub fn with_retries(self, retries: u32) -> Tool {
        self.edit(|tool| tool.action.retries = retries)
    }

    /// Sets whether each call needs the context's approval.
    #[must_use]
    pub fn with_approval(self, is_needed: bool) -> Tool {
        self.edit(|tool| tool.action.approval = is_needed)
    }

    /// Sets the scopes that a caller with an [identity](crate::Identity) must all have.
    #[must_use]
    pub fn with_required_scopes<S: Into<String>>(
        self,
        scopes: impl IntoIterator<Item = S>,
    ) -> Tool {
        self.edit(|tool| tool.action.required_scopes = scopes.into_iter().map(Into::into).collect())
    }

    /// The name that a model calls the tool by.
    pub fn name(&self) -> &str {
        self.0.action.name()
    }

    /// The name, description and input schema that a model is shown.
    pub fn schema(&self) -> &ToolSchema {
        self.0.action.schema()
    }

    /// The tool's entry in a catalog, with its category, tags, hints and binding.
    pub fn action(&self) -> &Action {
        &self.0.action
    }

    /// How long one attempt may take. The default is 30 seconds, except for a mounted action, which
    /// has none.
    pub fn timeout(&self) -> Option<Duration> {
        self.0.action.timeout().or(self.0.has_default_timeout.then_some(DEFAULT_TIMEOUT))
    }

    /// How many times a call is retried after the handler returns an error.
    pub fn retries(&self) -> u32 {
        self.0.action.retries()
    }

    /// Whether the tool can be called, and is not only a description.
    pub fn has_handler(&self) -> bool {
        self.0.handler.is_some()
    }

    #[cfg(feature = "search")]
    pub(crate) fn capability(&self) -> Option<(&str, &str)> {
        self.0.capability.as_ref().map(|(name, description)| (name.as_str(), description.as_str()))
    }

    pub(crate) fn namespace(&self) -> Option<&str> {
        self.0.manifest.as_ref()?.namespace()
    }

    /// Compiles the input schema now, so that an invalid one fails before the first call.
    pub(crate) fn check_schema(&self) -> Result<(), Error> {
        self.parser().map(drop)
    }

    pub(super) fn parser(&self) -> Result<&Parser, Error> {
        let build = || Parser::new(&self.0.action, self.0.forwards).map(Arc::new);
        self.0.parser.get_or_init(build).as_deref().map_err(Error::clone)
    }

    /// Merges two registrations of the same tool, where one is a clone of the other or only
    /// describes it. `None` if they are different tools.
    pub(super) fn merged(&self, other: &Tool) -> Option<Tool> {
        let (own, new) = (&*self.0, &*other.0);
        let (kept, capability) = (
            if own.handler.is_some() || new.handler.is_none() { self } else { other },
            own.capability.clone().or_else(|| new.capability.clone()),
        );
        let is_same = match (&own.handler, &new.handler) {
            (Some(first), Some(second)) => first.is(second) && own.action == new.action,
            _ => self.schema() == other.schema(),
        } && [own, new]
            .iter()
            .all(|tool| tool.capability.is_none() || tool.capability == capability);
        let kept = is_same.then(|| match kept.0.capability == capability {
            true => kept.clone(),
            false => kept.clone().edit(|tool| tool.capability = capability),
        })?;
        Some(kept.wrapped_in(&own.middleware).wrapped_in(&new.middleware))
    }
}

impl From<Action> for Tool {
    fn from(action: Action) -> Tool {
        Tool(Arc::new(Inner {
            action,
            handler: None,
            middleware: Vec::new(),
            capability: None,
            manifest: None,
            has_default_timeout: true,
            is_guarded: true,
            forwards: false,
            threads: Arc::new(thread_permits()),
            has_warned: OnceLock::new(),
            parser: OnceLock::new(),
            output_validator: OnceLock::new(),
        }))
    }
}

impl From<ToolSchema> for Tool {
    fn from(schema: ToolSchema) -> Tool {
        Action::new(schema).into()
    }
}

impl fmt::Debug for Tool {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_tuple("Tool").field(&self.name()).finish()
    }
}

/// The tools that are in `category` and have any of `tags`, in order. `None` matches any category,
/// and `&[]` any tags.
pub fn filter(tools: &[Tool], category: Option<Category>, tags: &[&str]) -> Vec<Tool> {
    let is_kept = |tool: &&Tool| {
        let action = tool.action();
        category.is_none_or(|category| action.category() == Some(category))
            && (tags.is_empty() || action.tags().iter().any(|tag| tags.contains(&tag.as_str())))
    };
    tools.iter().filter(is_kept).cloned().collect()
}

/// The tool with exactly this name.
///
/// # Errors
///
/// Fails with [`NotFound`](ErrorKind::NotFound), and suggests the nearest names.
pub fn lookup<'a>(tools: &'a [Tool], name: &str) -> Result<&'a Tool, Error> {
    tools.iter().find(|tool| tool.name() == name).ok_or_else(|| not_found(name, tools.iter()))
}

pub(super) fn not_found<'a>(name: &str, tools: impl Iterator<Item = &'a Tool>) -> Error {
    let advice = suggestion(name, tools.map(Tool::name));
    Error::new(ErrorKind::NotFound, format!("there is no tool named `{name:.200}`{advice}"))
}
