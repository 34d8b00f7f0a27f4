//! [`Action`], the catalog's entry for one tool, and its [`Category`].

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Binding, is_default};
use crate::{ToolSchema, schema};

/// Everything that describes one tool: its schemas, effects, policy and routing. It has no handler.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Action {
    #[serde(flatten)]
    pub(crate) schema: ToolSchema,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) kind: Kind,
    #[serde(
        default,
        skip_serializing_if = "is_default",
        deserialize_with = "schema::deserialize_sorted"
    )]
    pub(crate) output_schema: Value,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) title: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) why: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) category: Option<Category>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) destructive: Option<bool>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) idempotent: Option<bool>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) open_world: Option<bool>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) tags: Vec<String>,
    #[serde(default = "Action::default_scopes", skip_serializing_if = "is_global")]
    pub(crate) scopes: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) timeout_ms: Option<u64>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) retries: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) approval: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) required_scopes: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) closed: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) allow: Vec<String>,
    /// The fields of an MCP server's tool definition that have no field here, such as `icons`. They
    /// are kept so that an MCP export can give them back.
    #[serde(
        default,
        skip_serializing_if = "is_default",
        deserialize_with = "schema::deserialize_sorted"
    )]
    pub(crate) mcp_extras: Value,
    pub(crate) binding: Binding,
    #[serde(skip)]
    pub(crate) foreign: Foreign,
}

/// Which attribute described the action. The user's own code dispatches an `#[action]`, and the
/// registry calls a `#[tool]` directly.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Kind {
    #[default]
    Action,
    Tool,
}

/// Provider-specific settings found in an imported list of tools. The catalog file does not keep
/// them; export and lint read them only to report that they are lost.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Foreign {
    /// Whether the tool had `"strict": true`.
    pub is_strict: bool,
    /// Whether the tool had Anthropic's `input_examples`.
    pub has_examples: bool,
}

impl Action {
    pub(crate) fn new(schema: ToolSchema) -> Action {
        Action {
            binding: Binding { action: schema.name.clone(), ..Binding::default() },
            schema,
            kind: Kind::Action,
            output_schema: Value::Null,
            title: None,
            why: None,
            category: None,
            destructive: None,
            idempotent: None,
            open_world: None,
            tags: Vec::new(),
            scopes: Action::default_scopes(),
            timeout_ms: None,
            retries: 0,
            approval: false,
            required_scopes: Vec::new(),
            closed: false,
            allow: Vec::new(),
            mcp_extras: Value::Null,
            foreign: Foreign::default(),
        }
    }

    /// Whether the category says that the tool changes nothing. A tool without one may write.
    pub(crate) fn is_read_only(&self) -> bool {
        matches!(self.category, Some(Category::Read | Category::Search))
    }

    pub(crate) fn default_scopes() -> Vec<String> {
        vec!["*".to_owned()]
    }

    /// The tool's name: `[prefix_][namespace_]action`.
    pub fn name(&self) -> &str {
        self.schema.name()
    }

    /// The description that a model reads: the summary, then `why` as a second paragraph.
    pub fn description(&self) -> &str {
        self.schema.description()
    }

    /// The JSON Schema of the arguments, routing parameters included.
    pub fn input_schema(&self) -> &Value {
        self.schema.input_schema()
    }

    /// The name, description and input schema together.
    pub fn schema(&self) -> &ToolSchema {
        &self.schema
    }

    /// The JSON Schema of the reply, if it is described.
    pub fn output_schema(&self) -> Option<&Value> {
        Some(&self.output_schema).filter(|schema| !schema.is_null())
    }

    /// A name to show to people.
    pub fn title(&self) -> Option<&str> {
        self.title.as_deref()
    }

    /// What kind of effect the tool has.
    pub fn category(&self) -> Option<Category> {
        self.category
    }

    /// Whether the tool may destroy data, if that is stated.
    pub fn destructive(&self) -> Option<bool> {
        self.destructive
    }

    /// Whether a repeated call has no further effect, if that is stated.
    pub fn idempotent(&self) -> Option<bool> {
        self.idempotent
    }

    /// Whether the tool reaches outside its own system, if that is stated.
    pub fn open_world(&self) -> Option<bool> {
        self.open_world
    }

    /// Free-form labels.
    pub fn tags(&self) -> &[String] {
        &self.tags
    }

    /// The registry scopes in which the tool is offered. `*` is the global one. For permissions,
    /// see [`required_scopes`](Action::required_scopes).
    pub fn scopes(&self) -> &[String] {
        &self.scopes
    }

    /// How long one attempt may take, if that is stated.
    pub fn timeout(&self) -> Option<Duration> {
        self.timeout_ms.map(Duration::from_millis)
    }

    /// How many times a call is retried after its handler fails.
    pub fn retries(&self) -> u32 {
        self.retries
    }

    /// Whether each call needs approval.
    pub fn approval(&self) -> bool {
        self.approval
    }

    /// The permission scopes, such as those of an OAuth token, that a caller needs. A caller with
    /// an identity must have all of them.
    pub fn required_scopes(&self) -> &[String] {
        &self.required_scopes
    }

    /// How a call reaches the handler.
    pub fn binding(&self) -> &Binding {
        &self.binding
    }

    /// Adds `name` as a routing parameter, which is a required string, unless it already is one.
    /// Fails if the tool has an ordinary parameter of that name.
    #[cfg(feature = "mesh")]
    pub(crate) fn add_routing_param(&mut self, name: &str) -> Result<(), String> {
        let schema = &mut self.schema.input_schema;
        let has_properties = schema.is_object()
            && (schema["properties"].is_object() || schema["properties"].is_null());
        if self.binding.routing_params.iter().any(|own| own == name) {
            return Ok(());
        } else if !has_properties || schema["properties"].get(name).is_some() {
            return Err(format!("its schema leaves no room for the routing parameter `{name}`"));
        }
        schema["properties"][name] = Binding::routing_schema(name);
        let required = schema["required"].as_array().into_iter().flatten().cloned();
        schema["required"] = required.chain([name.into()]).collect();
        schema.sort_all_objects();
        self.binding.routing_params.push(name.to_owned());
        Ok(())
    }

    /// The other tool names that reach this action: each alias, with the same prefix and namespace.
    pub(crate) fn alias_names(&self) -> impl Iterator<Item = String> {
        let stem = self.name().strip_suffix(self.binding.action()).unwrap_or_default();
        self.binding.aliases().iter().map(move |alias| format!("{stem}{alias}"))
    }
}

fn is_global(scopes: &[String]) -> bool {
    scopes == ["*"]
}

/// The kind of effect that a tool has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Category {
    /// Reads something, and changes nothing.
    Read,
    /// Looks something up, and changes nothing.
    Search,
    /// Changes data.
    Write,
    /// Runs a program or a job.
    Execute,
    /// Sends something to a person or another system.
    Communicate,
}
