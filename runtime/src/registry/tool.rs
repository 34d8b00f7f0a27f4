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

/// A schema, a policy and a handler. It is cheap to clone.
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
    /// The innermost is first.
    pub(super) middleware: Vec<Arc<dyn Middleware>>,
    /// The name and description of its capability.
    pub capability: Option<(String, String)>,
    /// The manifest that it came from, without actions.
    pub home: Option<Arc<Manifest>>,
    /// False for a handler that was not written to be timed out.
    pub has_default_timeout: bool,
    /// False for a handler that calls another tool, which has its own guard.
    pub is_guarded: bool,
    /// True for a handler that only passes the call on.
    pub forwards: bool,
    /// Keeps its hung calls from taking the threads of other tools.
    pub(super) threads: Arc<Semaphore>,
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

    pub(crate) fn edit(mut self, change: impl FnOnce(&mut Inner)) -> Tool {
        change(Arc::make_mut(&mut self.0));
        self
    }

    pub(super) fn handled_by(self, handler: Handler) -> Tool {
        self.edit(|tool| tool.handler = Some(handler))
    }

    /// Sets what kind of effect the tool has. Without one it counts as writing.
    #[must_use]
    pub fn with_category(self, category: Category) -> Tool {
        self.edit(|tool| tool.action.category = Some(category))
    }

    /// Sets its tags.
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

    /// Sets how often a handler's error is tried again.
    #[must_use]
    pub fn with_retries(self, retries: u32) -> Tool {
        self.edit(|tool| tool.action.retries = retries)
    }

    /// Sets whether each call needs the context's approval.
    #[must_use]
    pub fn with_approval(self, is_needed: bool) -> Tool {
        self.edit(|tool| tool.action.approval = is_needed)
    }

    /// Sets the scopes of which a caller with an [identity](crate::Identity) needs all.
    #[must_use]
    pub fn with_required_scopes<S: Into<String>>(
        self,
        scopes: impl IntoIterator<Item = S>,
    ) -> Tool {
        self.edit(|tool| tool.action.required_scopes = scopes.into_iter().map(Into::into).collect())
    }

    /// The name that a model calls it by.
    pub fn name(&self) -> &str {
        self.0.action.name()
    }

    /// What a model is told.
    pub fn schema(&self) -> &ToolSchema {
        self.0.action.schema()
    }

    /// Its entry in a catalog, with the category, tags, hints and binding.
    pub fn action(&self) -> &Action {
        &self.0.action
    }

    /// How long one attempt may take: 30 seconds unless it is set. A mounted action has no default.
    pub fn timeout(&self) -> Option<Duration> {
        self.0.action.timeout().or(self.0.has_default_timeout.then_some(DEFAULT_TIMEOUT))
    }

    /// How often a handler's error is tried again.
    pub fn retries(&self) -> u32 {
        self.0.action.retries()
    }

    /// Whether it can be called, and is not only a description.
    pub fn has_handler(&self) -> bool {
        self.0.handler.is_some()
    }

    #[cfg(feature = "search")]
    pub(crate) fn capability(&self) -> Option<(&str, &str)> {
        self.0.capability.as_ref().map(|(name, description)| (name.as_str(), description.as_str()))
    }

    pub(crate) fn namespace(&self) -> Option<&str> {
        self.0.home.as_ref()?.namespace()
    }

    pub(crate) fn check_schema(&self) -> Result<(), Error> {
        self.parser().map(drop)
    }

    pub(super) fn parser(&self) -> Result<&Parser, Error> {
        let build = || Parser::new(&self.0.action, self.0.forwards).map(Arc::new);
        self.0.parser.get_or_init(build).as_deref().map_err(Error::clone)
    }

    /// The one tool that both are, if `other` is a clone of this one or only describes it.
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
            home: None,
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

/// The tools of that category that have any of those tags, in order. `None` and `&[]` keep all.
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
/// As [`NotFound`](ErrorKind::NotFound), with the nearest names.
pub fn lookup<'a>(tools: &'a [Tool], name: &str) -> Result<&'a Tool, Error> {
    tools.iter().find(|tool| tool.name() == name).ok_or_else(|| not_found(name, tools.iter()))
}

pub(super) fn not_found<'a>(name: &str, tools: impl Iterator<Item = &'a Tool>) -> Error {
    let advice = suggestion(name, tools.map(Tool::name));
    Error::new(ErrorKind::NotFound, format!("there is no tool named `{name:.200}`{advice}"))
}
