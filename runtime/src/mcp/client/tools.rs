//! Fetches a server's list of tools, and makes a forwarding `Tool` of each.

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

/// One version of a server's tools.
#[derive(Default)]
pub(crate) struct Tools {
    /// The tools as the server described them, sorted by name.
    pub listed: Vec<Value>,
    pub registry: Registry,
}

/// Fetches every page of the list.
pub(super) async fn list(link: &Link, connection: &Connection) -> Result<Vec<Value>, Error> {
    let broken =
        |why: &str| link.remote.error(ErrorKind::Validation, format!("sent a broken list: {why}"));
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
            Err(error) => return Err(connection.failure(&link.remote, "tools/list", error).await),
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
            return Err(link.remote.error(ErrorKind::LimitExceeded, what));
        }
    }
    Ok(tools.into_values().collect())
}

fn offers_tools(connection: &Connection) -> bool {
    connection.peer.peer_info().is_some_and(|server| server.capabilities.tools.is_some())
}

/// Makes a registry of the listed tools. One that cannot be used is reported and left out, and does
/// not affect the others.
pub(super) fn adopt(link: &Arc<Link>, listed: Vec<Value>) -> Tools {
    let mut registry = Registry::new();
    for described in &listed {
        let tool = read(described).map(|action| (forwarder(link, action), vec![GLOBAL.to_owned()]));
        if let Err(why) = tool.and_then(|tool| registry.register_all([tool])) {
            let what = format!("has a tool that is left out, {}: {why}", described["name"]);
            (link.remote.settings.on_trouble)(&link.remote.error(ErrorKind::Validation, what));
        }
    }
    Tools { listed, registry }
}

/// Reads one entry of a list, and trusts its hints.
pub(crate) fn read(described: &Value) -> Result<Action, Error> {
    let catalog = Catalog::read(described.to_string().as_bytes())?;
    let action = catalog.actions().next().cloned();
    action.ok_or_else(|| Error::validation("it is not a tool"))
}

/// A tool that forwards its calls to the server.
fn forwarder(link: &Arc<Link>, mut action: Action) -> Tool {
    let name: Arc<str> = action.name().into();
    if let Some(prefix) = &link.remote.settings.prefix {
        action.schema.name = format!("{prefix}_{name}");
    }
    if action.is_read_only() && !link.remote.settings.is_trusted {
        // The hint is still shown to whoever lists the tool, but our read-only guard ignores it.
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
