//! Reads a server's list, and makes our tools of it.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use rmcp::ServiceError;
use rmcp::model::{ErrorCode, PaginatedRequestParams};
use serde_json::{Value, json};

use super::connection::Connection;
use super::link::Link;
use crate::registry::GLOBAL;
use crate::{Action, Call, Catalog, Error, ErrorKind, Registry, Tool};

const MOST_PAGES: usize = 10_000;
const LARGEST_LIST: usize = 64 << 20;

#[derive(Default)]
pub(crate) struct Tools {
    /// As the server described them, in order of name.
    pub listed: Vec<Value>,
    pub registry: Registry,
}

/// Every page of the list.
pub(super) async fn list(link: &Link, connection: &Connection) -> Result<Vec<Value>, Error> {
    let broken =
        |why: &str| link.error(ErrorKind::Validation, format!("sent a broken list: {why}"));
    let (mut tools, mut cursors, mut bytes) = (BTreeMap::new(), HashSet::new(), 0);
    let mut request = PaginatedRequestParams::default();
    loop {
        let page = match connection.peer.list_tools(Some(request.clone())).await {
            Ok(page) => page,
            Err(ServiceError::McpError(error))
                if error.code == ErrorCode::METHOD_NOT_FOUND && !offers_tools(connection) =>
            {
                break;
            }
            Err(error) => return Err(connection.failure(link, "tools/list", error).await),
        };
        for tool in page.tools {
            let described = json!(tool);
            bytes += described.to_string().len();
            if tools.insert(tool.name.clone(), described).is_some() {
                return Err(broken(&format!("`{}` is in it twice", tool.name)));
            }
        }
        // Some servers end a list with an empty cursor instead of none.
        request.cursor = page.next_cursor.filter(|cursor| !cursor.is_empty());
        let Some(cursor) = &request.cursor else { break };
        bytes += cursor.len();
        if !cursors.insert(cursor.clone()) {
            return Err(broken("its pages go round in a circle"));
        } else if cursors.len() >= MOST_PAGES || bytes > LARGEST_LIST {
            let what = format!("lists over {MOST_PAGES} pages or {} MiB", LARGEST_LIST >> 20);
            return Err(link.error(ErrorKind::LimitExceeded, what));
        }
    }
    Ok(tools.into_values().collect())
}

fn offers_tools(connection: &Connection) -> bool {
    connection.peer.peer_info().is_some_and(|server| server.capabilities.tools.is_some())
}

/// A tool that cannot be used is reported, and costs the others nothing.
pub(super) fn adopt(link: &Arc<Link>, listed: Vec<Value>) -> Tools {
    let mut registry = Registry::new();
    for described in &listed {
        let tool = read(described).map(|action| (forwarder(link, action), vec![GLOBAL.to_owned()]));
        if let Err(why) = tool.and_then(|tool| registry.register_all([tool])) {
            let what = format!("has a tool that is left out, {}: {why}", described["name"]);
            (link.settings.on_trouble)(&link.error(ErrorKind::Validation, what));
        }
    }
    Tools { listed, registry }
}

/// One entry of a list, with its hints taken at their word.
pub(crate) fn read(described: &Value) -> Result<Action, Error> {
    let catalog = Catalog::read(described.to_string().as_bytes())?;
    let action = catalog.actions().next().cloned();
    action.ok_or_else(|| Error::validation("it is not a tool"))
}

fn forwarder(link: &Arc<Link>, mut action: Action) -> Tool {
    let name: Arc<str> = action.name().into();
    if let Some(prefix) = &link.settings.prefix {
        action.schema.name = format!("{prefix}_{name}");
    }
    if action.is_read_only() && !link.settings.is_trusted {
        // The hint is still shown to whoever lists the tool, but our guard does not go by it.
        action.category = None;
        action.mcp_extras["annotations"]["readOnlyHint"] = true.into();
    }
    let link = link.clone();
    let forward = move |call: Call| {
        let (link, name, context) = (link.clone(), name.clone(), call.context().clone());
        async move { link.call(&name, call.into_arguments(), &context).await }
    };
    Tool::new(action.schema().clone(), forward)
        .edit(|tool| (tool.action, tool.forwards, tool.has_default_timeout) = (action, true, false))
}
