//! [`Context`]: who is calling, and the host's settings for their calls.

use std::any::{Any, TypeId};
use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde_json::Value;

use super::{Call, Identity, Invocation, Serving, Tool};
use crate::arguments::Policy;
use crate::schema::Object;
use crate::{Error, ErrorKind};

const THREADS_PER_TOOL: u32 = 64;

/// Decides whether a call may run. It fails if no answer could be had.
type Approver = dyn Fn(Call) -> BoxFuture<'static, Result<bool, Error>> + Send + Sync;

/// Who is calling, and what they may do. It is cheap to clone, and safe to share between calls.
///
/// ```
/// use crewmaster::Context;
///
/// struct User(&'static str);
///
/// let context = Context::default().with_read_only(true).with_extension(User("ada"));
/// assert!(context.enforce_write_guard("delete").is_err());
/// assert_eq!(context.extension::<User>().map(|user| user.0), Some("ada"));
/// ```
#[derive(Clone, Default)]
pub struct Context {
    pub(super) settings: Arc<Settings>,
    /// Set while a server, or another host that runs calls concurrently, runs this call.
    pub(super) serving: Option<Arc<Serving>>,
}

/// What the host has set. Clones of a context share it until one of them changes it.
#[derive(Clone, Default)]
pub(super) struct Settings {
    identity: Option<Arc<Identity>>,
    plan_id: Option<String>,
    project_id: Option<String>,
    sandbox_path: Option<PathBuf>,
    resource_bindings: BTreeMap<String, Value>,
    is_read_only: bool,
    metadata: Object,
    /// The record of calls, which stays shared even after a clone changes its settings.
    tracker: Arc<Mutex<Vec<Invocation>>>,
    is_tracking: bool,
    approver: Option<Arc<Approver>>,
    extensions: HashMap<TypeId, Arc<dyn Any + Send + Sync>>,
    arguments: Policy,
    threads_per_tool: Option<u32>,
    shows_panics: bool,
    traces_values: bool,
}

impl Context {
    fn with(mut self, change: impl FnOnce(&mut Settings)) -> Context {
        change(Arc::make_mut(&mut self.settings));
        self
    }

    /// Sets who is calling. A caller with an identity can neither see nor call a tool whose
    /// [required scopes](crate::Action::required_scopes) they lack. A context without an identity
    /// stands for the host itself, and needs no scopes.
    #[must_use]
    pub fn with_identity(self, identity: Identity) -> Context {
        self.with(|settings| settings.identity = Some(Arc::new(identity)))
    }

    /// Sets the plan that calls belong to.
    #[must_use]
    pub fn with_plan_id(self, id: impl Into<String>) -> Context {
        self.with(|settings| settings.plan_id = Some(id.into()))
    }

    /// Sets the project that calls belong to.
    #[must_use]
    pub fn with_project_id(self, id: impl Into<String>) -> Context {
        self.with(|settings| settings.project_id = Some(id.into()))
    }

    /// Sets the folder that [`resolve_path`](Context::resolve_path) confines paths to.
    #[must_use]
    pub fn with_sandbox_path(self, path: impl Into<PathBuf>) -> Context {
        self.with(|settings| settings.sandbox_path = Some(path.into()))
    }

    /// Binds a name for [`resolve_resource`](Context::resolve_resource).
    #[must_use]
    pub fn with_resource(self, name: impl Into<String>, binding: impl Into<Value>) -> Context {
        self.with(|settings| _ = settings.resource_bindings.insert(name.into(), binding.into()))
    }

    /// Sets whether only `read` and `search` tools may run.
    #[must_use]
    pub fn with_read_only(self, is_read_only: bool) -> Context {
        self.with(|settings| settings.is_read_only = is_read_only)
    }

    /// Adds an entry to [`plan_metadata`](Context::plan_metadata).
    #[must_use]
    pub fn with_metadata(self, key: impl Into<String>, value: impl Into<Value>) -> Context {
        self.with(|settings| _ = settings.metadata.insert(key.into(), value.into()))
    }

    /// Sets whether every call is recorded among the [`invocations`](Context::invocations).
    #[must_use]
    pub fn with_tracking(self, is_tracking: bool) -> Context {
        self.with(|settings| settings.is_tracking = is_tracking)
    }

    /// Sets the hook that approves or refuses each call of a tool that needs approval. Without one,
    /// an MCP server asks the client's user, and any other host refuses such calls.
    #[must_use]
    pub fn with_approval<F>(self, hook: impl Fn(Call) -> F + Send + Sync + 'static) -> Context
    where
        F: Future<Output = bool> + Send + 'static,
    {
        self.with_approver(Arc::new(move |call| Box::pin(hook(call).map(Ok))))
    }

    /// Like `with_approval`, with a hook that can fail to say why it got no answer.
    pub(crate) fn with_approver(self, approver: Arc<Approver>) -> Context {
        self.with(|settings| settings.approver = Some(approver))
    }

    /// Attaches a value of the host's own, for handlers to read with
    /// [`extension`](Context::extension). There is at most one of each type.
    #[must_use]
    pub fn with_extension<T: Any + Send + Sync>(self, value: T) -> Context {
        self.with(|settings| _ = settings.extensions.insert(TypeId::of::<T>(), Arc::new(value)))
    }

    /// Sets whether arguments are repaired before they are validated. They are by default.
    #[must_use]
    pub fn with_repair(self, repairs: bool) -> Context {
        self.with(|settings| settings.arguments.repairs = repairs)
    }

    /// Sets how large and how deeply nested arguments may be. The defaults are 16 MiB and 100
    /// levels. Arguments given as text can never have over 127 levels.
    #[must_use]
    pub fn with_argument_limits(self, most_bytes: usize, most_levels: usize) -> Context {
        self.with(|settings| {
            settings.arguments = Policy { most_bytes, most_levels, ..settings.arguments }
        })
    }

    /// Sets how many threads one tool's blocking calls may use at once. Further calls wait for
    /// their turn. The default is 64.
    #[must_use]
    pub fn with_threads_per_tool(self, threads: usize) -> Context {
        let threads = threads.max(1).try_into().unwrap_or(u32::MAX);
        self.with(|settings| settings.threads_per_tool = Some(threads))
    }

    /// Sets whether a caller is told the message of a panic. By default it goes only to the log,
    /// since it may hold a secret.
    #[must_use]
    pub fn with_panic_messages(self, are_shown: bool) -> Context {
        self.with(|settings| settings.shows_panics = are_shown)
    }

    /// Sets whether a call's span records its arguments and its result. By default it records
    /// neither, since they may hold secrets.
    #[must_use]
    pub fn with_traced_values(self, are_traced: bool) -> Context {
        self.with(|settings| settings.traces_values = are_traced)
    }

    /// Who is calling, if the host has established that.
    pub fn identity(&self) -> Option<&Identity> {
        self.settings.identity.as_deref()
    }

    /// The plan that calls belong to.
    pub fn plan_id(&self) -> Option<&str> {
        self.settings.plan_id.as_deref()
    }

    /// The project that calls belong to.
    pub fn project_id(&self) -> Option<&str> {
        self.settings.project_id.as_deref()
    }

    /// The folder that [`resolve_path`](Context::resolve_path) confines paths to.
    pub fn sandbox_path(&self) -> Option<&Path> {
        self.settings.sandbox_path.as_deref()
    }

    /// Whether only `read` and `search` tools may run.
    pub fn is_read_only(&self) -> bool {
        self.settings.is_read_only
    }

    /// The metadata as an object, plus `plan_id` and `project_id`, which no entry can override.
    pub fn plan_metadata(&self) -> Value {
        let mut all = Value::Object(self.settings.metadata.clone());
        all["plan_id"] = self.plan_id().into();
        all["project_id"] = self.project_id().into();
        all
    }

    /// The value of this type that the host [attached](Context::with_extension), if any.
    pub fn extension<T: Any>(&self) -> Option<&T> {
        self.settings.extensions.get(&TypeId::of::<T>())?.downcast_ref()
    }

    /// The resource that the host [bound](Context::with_resource) to this name.
    ///
    /// # Errors
    ///
    /// Fails with [`ResolutionFailure`](ErrorKind::ResolutionFailure) if nothing is bound to it.
    pub fn resolve_resource(&self, name: &str) -> Result<&Value, Error> {
        self.settings.resource_bindings.get(name).ok_or_else(|| {
            Error::new(ErrorKind::ResolutionFailure, format!("no resource is bound to `{name}`"))
        })
    }

    /// Checks that this context allows writing. Every call of a tool that may write makes this
    /// check.
    ///
    /// # Errors
    ///
    /// Fails with [`PermissionDenied`](ErrorKind::PermissionDenied) if the context is read-only.
    pub fn enforce_write_guard(&self, tool_name: &str) -> Result<(), Error> {
        if !self.is_read_only() {
            return Ok(());
        }
        let message = format!("`{tool_name}` may change something, and this context is read-only");
        Err(Error::new(ErrorKind::PermissionDenied, message))
    }

    /// Whether the caller has the scopes that the tool requires.
    #[inline]
    pub(crate) fn may_use(&self, tool: &Tool) -> bool {
        self.identity().is_none_or(|caller| caller.may_use(tool.action()))
    }

    pub(super) fn traces_values(&self) -> bool {
        self.settings.traces_values
    }

    pub(super) fn threads_per_tool(&self) -> u32 {
        self.settings.threads_per_tool.unwrap_or(THREADS_PER_TOOL)
    }

    pub(super) fn shows_panics(&self) -> bool {
        self.settings.shows_panics
    }

    pub(super) fn is_tracking(&self) -> bool {
        self.settings.is_tracking
    }

    pub(super) fn tracker(&self) -> MutexGuard<'_, Vec<Invocation>> {
        self.settings.tracker.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn approver(&self) -> Option<&Approver> {
        self.settings.approver.as_deref()
    }

    pub(crate) fn argument_policy(&self) -> Policy {
        self.settings.arguments
    }
}

// Bindings and metadata may hold secrets, so they stay out of logs.
impl fmt::Debug for Context {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter
            .debug_struct("Context")
            .field("plan_id", &self.plan_id())
            .field("project_id", &self.project_id())
            .field("read_only", &self.is_read_only())
            .finish_non_exhaustive()
    }
}
