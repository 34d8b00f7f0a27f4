//! A registry's tools as rmcp lists them.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::sync::Arc;

use rmcp::ErrorData;
use rmcp::model::{ListToolsResult, Tool};
use serde_json::Value;

use crate::{Error, Format, Registry, schema};

/// A cursor names the last tool seen, so it stays good when the tools change.
const CURSOR: &str = "after:";

pub(super) struct Listing(BTreeMap<String, Tool>);

impl Listing {
    pub fn of(registry: &Registry) -> Result<Arc<Listing>, Error> {
        (*registry.derived(|registry| Listing::build(registry).map(Arc::new))).clone()
    }

    fn build(registry: &Registry) -> Result<Listing, Error> {
        let Value::Array(definitions) = registry.export(Format::Mcp)?.into_value() else {
            unreachable!("an export is a list");
        };
        let mut tools = BTreeMap::new();
        for definition in definitions {
            let mut tool: Tool = serde_json::from_value(definition)
                .map_err(|error| Error::validation(format!("a tool cannot be listed: {error}")))?;
            // An export leaves out what older revisions refuse. rmcp does that for each client.
            if tool.output_schema.is_none()
                && let Some(output) =
                    registry.find(&tool.name).and_then(|own| own.action().output_schema())
                && let Value::Object(output) = schema::plain(output)
            {
                tool.output_schema = Some(Arc::new(output));
            }
            tools.insert(tool.name.to_string(), tool);
        }
        Ok(Listing(tools))
    }

    pub fn get(&self, name: &str) -> Option<Tool> {
        self.0.get(name).cloned()
    }

    pub fn page(&self, cursor: Option<&str>, size: usize) -> Result<ListToolsResult, ErrorData> {
        let start = match cursor.map(|cursor| cursor.strip_prefix(CURSOR)) {
            None => Bound::Unbounded,
            Some(Some(last)) => Bound::Excluded(last),
            Some(None) => {
                return Err(ErrorData::invalid_params("this server gave no such cursor", None));
            }
        };
        let mut rest = self.0.range::<str, _>((start, Bound::Unbounded)).map(|(_, tool)| tool);
        let mut page = ListToolsResult::with_all_items(rest.by_ref().take(size).cloned().collect());
        page.next_cursor =
            rest.next().and(page.tools.last()).map(|last| format!("{CURSOR}{}", last.name));
        Ok(page)
    }
}
