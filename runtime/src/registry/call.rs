use serde_json::Value;

use super::{Context, Tool};

/// One call of a tool, with arguments that have been validated.
#[derive(Clone, Debug)]
pub struct Call {
    pub(super) tool: Tool,
    pub(super) arguments: Value,
    pub(super) context: Context,
}

impl Call {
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

    /// The arguments, to keep.
    pub fn into_arguments(self) -> Value {
        self.arguments
    }

    /// The caller's context.
    pub fn context(&self) -> &Context {
        &self.context
    }
}
