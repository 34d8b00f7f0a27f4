//! A set of tools that an agent can extend while it runs, with tools that cannot harm the host.
//!
//! ```
//! use crewmaster::toolkit::Toolkit;
//! use crewmaster::{Context, ToolSource};
//! use serde_json::json;
//!
//! # #[tokio::main] async fn main() -> Result<(), crewmaster::Error> {
//! let (toolkit, context) = (Toolkit::new(), Context::default());
//! let spec = json!({
//!     "type": "function", "name": "half", "description": "Halve a number.",
//!     "parameters": [{"name": "x", "input_type": "number", "description": "The number.", "required": true}],
//!     "__call__": "x / 2",
//! });
//! toolkit.snapshot(&context).call_value("RegisterRuntimeTool", json!({"tool_spec": spec}), &context).await?;
//! assert_eq!(toolkit.call_positional("half", [json!(7)], &context).await?.to_string(), "3.5");
//! # Ok(()) }
//! ```

mod protected;
mod spec;
mod state;

use std::sync::{Arc, Mutex, PoisonError};

use futures_util::stream::BoxStream;
use serde_json::Value;
use tokio::sync::watch;

use self::state::State;
use crate::registry::{GLOBAL, changes_of};
use crate::schema::Object;
use crate::{Context, Error, ErrorKind, ExpressionLimits, Output, Registry, Tool, ToolSource};

/// A set of tools that an agent can add to. It holds five protected tools that manage runtime
/// tools, any tools of the host's, and the runtime tools themselves. Clones share the same tools.
#[derive(Clone, Debug)]
pub struct Toolkit {
    /// The host's tools and the protected ones.
    fixed: Registry,
    state: watch::Sender<State>,
    /// The last snapshot, and the revision of the state that it shows. It is not in the state
    /// itself, because the protected tools hold the state, and that would be a reference cycle.
    latest: Arc<Mutex<(u64, Registry)>>,
}

impl Default for Toolkit {
    fn default() -> Toolkit {
        Toolkit::from_registry(Registry::new()).expect("no name is taken")
    }
}

impl Toolkit {
    /// A toolkit of only the protected tools.
    pub fn new() -> Toolkit {
        Toolkit::default()
    }

    /// A toolkit that also has the host's tools. An agent can neither replace nor remove those.
    ///
    /// # Errors
    ///
    /// Fails if one of the host's tools has the name of a protected tool.
    pub fn from_registry(host: Registry) -> Result<Toolkit, Error> {
        let (state, mut fixed) = (watch::Sender::new(State::default()), host.clone());
        let mut described = host;
        for tool in protected::tools(&state) {
            described.register(GLOBAL, tool.schema().clone())?;
            fixed.register(GLOBAL, tool)?;
        }
        state.send_modify(|state| state.fixed = described);
        Ok(Toolkit { latest: Arc::new(Mutex::new((0, fixed.clone()))), fixed, state })
    }

    /// Sets the limits on the expressions of the tools that are registered from now on.
    #[must_use]
    pub fn with_limits(self, limits: ExpressionLimits) -> Toolkit {
        self.state.send_modify(|state| state.limits = limits);
        self
    }

    /// Sets how many runtime tools the toolkit may hold. The default is 256.
    #[must_use]
    pub fn with_max_tools(self, count: usize) -> Toolkit {
        self.state.send_modify(|state| state.most_tools = count);
        self
    }

    /// The tool with this name, whether it is protected, the host's, or a runtime tool.
    pub fn get_tool_by_name(&self, name: &str) -> Option<Tool> {
        self.current(&self.state.borrow()).find(name).cloned()
    }

    /// Calls a runtime tool with arguments in the order of its parameters.
    ///
    /// # Errors
    ///
    /// Fails as [`Registry::call`] does. If the body fails, the error's [output](Error::output) is
    /// an object with `"status": "error"`, `tool_name`, `error_type` and `error`.
    pub async fn call_positional(
        &self,
        name: &str,
        arguments: impl IntoIterator<Item = Value>,
        context: &Context,
    ) -> Result<Output, Error> {
        let (tools, named) = {
            let (state, arguments) = (self.state.borrow(), Vec::from_iter(arguments));
            let names: Vec<_> =
                state.get(name)?.spec.parameter_names().map(str::to_owned).collect();
            if arguments.len() > names.len() {
                let message =
                    format!("`{name}` takes {} arguments, not {}", names.len(), arguments.len());
                return Err(Error::new(ErrorKind::InvalidArguments, message));
            }
            (self.current(&state), names.into_iter().zip(arguments).collect::<Object>())
        };
        tools.call_value(name, named.into(), context).await
    }

    /// The registry for `state`, which is rebuilt only after a change.
    fn current(&self, state: &State) -> Registry {
        let mut latest = self.latest.lock().unwrap_or_else(PoisonError::into_inner);
        if latest.0 != state.revision {
            let mut tools = self.fixed.clone();
            for member in state.members() {
                tools.register(GLOBAL, member.tool.clone()).expect("the state has checked it");
            }
            *latest = (state.revision, tools);
        }
        latest.1.clone()
    }
}

impl ToolSource for Toolkit {
    fn snapshot(&self, _: &Context) -> Registry {
        self.current(&self.state.borrow())
    }

    fn changes(&self) -> Option<BoxStream<'static, ()>> {
        Some(changes_of(self.state.subscribe()))
    }
}
