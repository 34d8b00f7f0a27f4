//! Answers `tools/list` from a registry.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::sync::Arc;

use rmcp::ErrorData;
use rmcp::model::{ListToolsResult, Tool};
use serde_json::{Value, json};

use crate::provider::Definition;
use crate::schema::{self, Object};
use crate::{Action, Context, Format, Registry};

/// The prefix of a cursor. The rest is the name of the last tool seen, so a cursor stays valid when
/// the tools change.
const CURSOR: &str = "after:";

/// Each tool in rmcp's form and in ours, by its listed name. A registry caches this.
pub(super) struct Listing(BTreeMap<String, (Tool, crate::Tool)>);

impl Listing {
    pub fn of(registry: &Registry) -> Arc<Listing> {
        registry.derived(|registry| {
            let listed = registry.tools().map(|own| (listed(own.action(), registry), own.clone()));
            Listing(listed.map(|entry| (entry.0.name.to_string(), entry)).collect())
        })
    }

    pub fn get(&self, name: &str) -> Option<Tool> {
        self.0.get(name).map(|(tool, _)| tool.clone())
    }

    #[cfg(feature = "rmcp3")]
    pub fn tools(&self) -> impl Iterator<Item = &Tool> {
        self.0.values().map(|(tool, _)| tool)
    }

    /// A page of the tools that this caller may use.
    pub fn page(
        &self,
        cursor: Option<&str>,
        size: usize,
        context: &Context,
    ) -> Result<ListToolsResult, ErrorData> {
        let start = match cursor.map(|cursor| cursor.strip_prefix(CURSOR)) {
            None => Bound::Unbounded,
            Some(Some(last)) => Bound::Excluded(last),
            Some(None) => {
                return Err(ErrorData::invalid_params("this server gave no such cursor", None));
            }
        };
        let rest = self.0.range::<str, _>((start, Bound::Unbounded));
        let mut rest = rest.filter_map(|(_, (tool, own))| context.may_use(own).then_some(tool));
        let mut page = ListToolsResult::with_all_items(rest.by_ref().take(size).cloned().collect());
        page.next_cursor =
            rest.next().and(page.tools.last()).map(|last| format!("{CURSOR}{}", last.name));
        Ok(page)
    }
}

/// A tool in rmcp's form. Unlike an export, this keeps a schema's dialect and definitions, as MCP
/// asks of a server. It also keeps any output schema: rmcp leaves it out for a client whose
/// revision would refuse it.
fn listed(action: &Action, registry: &Registry) -> Tool {
    let provider = Format::Mcp.provider();
    let spelling = provider.rules.spell(action.name());
    let is_its_own = registry.find(&spelling).is_some_and(|tool| tool.name() == action.name());
    let name = if is_its_own { &spelling } else { action.name() };
    let heading = Definition {
        action,
        name,
        schema: json!({}),
        output: None,
        is_strict: false,
        is_deferred: false,
    };
    // This can fail only for another server's tool, whose icons or metadata rmcp may refuse.
    let mut tool = serde_json::from_value((provider.define)(heading)).unwrap_or_else(|_| {
        Tool::new(name.to_owned(), action.description().to_owned(), Object::new())
    });
    let mut input = without_bare_properties(action.input_schema());
    input.insert("type".to_owned(), "object".into());
    tool.input_schema = Arc::new(input);
    tool.output_schema = action.output_schema().map(without_bare_properties).map(Arc::new);
    tool
}

/// The schema with each boolean property written as an object. Some clients drop the whole list
/// over a property whose schema is `true`.
fn without_bare_properties(schema: &Value) -> Object {
    let mut schema = schema.as_object().cloned().unwrap_or_default();
    let properties = schema.get_mut("properties").and_then(Value::as_object_mut);
    for property in
        properties.into_iter().flat_map(Object::values_mut).filter(|property| property.is_boolean())
    {
        schema::tidy(property, true);
    }
    schema
}
