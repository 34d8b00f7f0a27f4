//! [`Binding`]: the part of an action that says how a call reaches its handler.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::is_default;
use crate::rust_types::RustTypes;
use crate::schema;

/// How a call reaches its handler: the name to dispatch on, the routing, and what is compressed.
/// None of it is shown to a model.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Binding {
    pub(crate) action: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) aliases: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default_msg_type")]
    pub(crate) msg_type: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) target: Option<Target>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) routing_params: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) compressed_params: Vec<String>,
    /// The aliases of each parameter, by the parameter's name.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) param_aliases: BTreeMap<String, Vec<String>>,
    /// An object schema for the parameters that are accepted but not advertised.
    #[serde(
        default,
        skip_serializing_if = "is_default",
        deserialize_with = "schema::deserialize_sorted"
    )]
    pub(crate) hidden_schema: Value,
    /// The drift-check rules that are silenced for each parameter.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) param_allow: BTreeMap<String, Vec<String>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) returns: Vec<ReturnField>,
    /// The paths, such as `filter.owner`, of the optional values for which `null` means something
    /// other than leaving the value out.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) nullable: Vec<String>,
    #[serde(skip)]
    pub(crate) rust_types: RustTypes,
}

/// A named field of the reply, declared with `#[returns]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ReturnField {
    pub name: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub compressed: bool,
}

impl Binding {
    pub(crate) const DEFAULT_MSG_TYPE: &str = "EXEC";

    /// The schema of the routing parameter `name`: `region`, `agent` or `pluginid`.
    pub(crate) fn routing_schema(name: &str) -> Value {
        let what = if name == "pluginid" { "id of the plugin" } else { name };
        json!({"description": format!("The {what} to send the call to."), "type": "string"})
    }

    /// The name that the dispatcher matches on, without prefix or namespace.
    pub fn action(&self) -> &str {
        &self.action
    }

    /// Other names that the dispatcher takes for the same action.
    pub fn aliases(&self) -> &[String] {
        &self.aliases
    }

    /// The type of the message that carries the call.
    pub fn msg_type(&self) -> &str {
        self.msg_type.as_deref().unwrap_or(Binding::DEFAULT_MSG_TYPE)
    }

    /// The tier that handles the message.
    pub fn target(&self) -> Option<Target> {
        self.target
    }

    /// The arguments that address the message, and that the handler does not read.
    pub fn routing_params(&self) -> &[String] {
        &self.routing_params
    }

    /// The arguments that travel compressed.
    pub fn compressed_params(&self) -> &[String] {
        &self.compressed_params
    }

    /// The fields of the reply that travel compressed.
    pub fn compressed_returns(&self) -> impl Iterator<Item = &str> {
        self.returns.iter().filter(|field| field.compressed).map(|field| field.name.as_str())
    }
}

fn is_default_msg_type(msg_type: &Option<String>) -> bool {
    msg_type.as_deref().is_none_or(|msg_type| msg_type == Binding::DEFAULT_MSG_TYPE)
}

/// The tier of a fleet that handles an action.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Target {
    /// The one global controller. It needs no routing parameters.
    Global,
    /// A region's controller, addressed by `region` and `agent`.
    Regional,
    /// An agent, addressed by `region` and `agent`.
    Agent,
    /// A plugin, addressed by `region`, `agent` and `pluginid`.
    Plugin,
}
