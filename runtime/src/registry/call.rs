//! [`Call`], which is what handlers and middleware receive.

use serde_json::Value;

use super::{Context, Tool};
use crate::arguments::Supplied;

/// One call of a tool, with arguments that have been validated.
#[derive(Clone, Debug)]
pub struct Call {
    pub(super) tool: Tool,
    pub(super) arguments: Value,
    pub(super) context: Context,
    /// Whether middleware may have changed the arguments since they were validated.
    pub(super) is_changed: bool,
}

impl Call {
    pub(super) fn new(tool: &Tool, supplied: Supplied, context: &Context) -> Call {
        let arguments = supplied.into_object().into();
        Call { tool: tool.clone(), arguments, context: context.clone(), is_changed: false }
    }

    /// The tool that is called.
    pub fn tool(&self) -> &Tool {
        &self.tool
    }

    /// The tool's own name, whichever alias or spelling the caller used.
    pub fn name(&self) -> &str {
        self.tool.name()
    }

    /// The name that a dispatcher matches on, without prefix or namespace.
    pub fn action(&self) -> &str {
        self.tool.action().binding().action()
    }

    /// The namespace of the action, if it has one.
    pub fn namespace(&self) -> Option<&str> {
        self.tool.namespace()
    }

    /// The type of the message that should carry the call.
    pub fn msg_type(&self) -> &str {
        self.tool.action().binding().msg_type()
    }

    /// The arguments: an object, with its defaults filled in.
    pub fn arguments(&self) -> &Value {
        &self.arguments
    }

    /// The arguments, for [middleware](crate::Middleware) to change. They are validated again
    /// before the tool runs.
    pub fn arguments_mut(&mut self) -> &mut Value {
        self.is_changed = true;
        &mut self.arguments
    }

    /// Converts the call into its arguments.
    pub fn into_arguments(self) -> Value {
        self.arguments
    }

    /// The caller's context.
    pub fn context(&self) -> &Context {
        &self.context
    }

    /// Replaces the call's context with one derived from it. [Middleware](crate::Middleware) can
    /// use this to add an extension, for example.
    #[must_use]
    pub fn map_context(mut self, change: impl FnOnce(Context) -> Context) -> Call {
        // Progress and cancellation belong to the call, whatever context it is given.
        let serving = self.context.serving.clone();
        self.context = Context { serving, ..change(self.context) };
        self
    }
}
