//! Combines our tools with a server written with rmcp 3. Only this module has rmcp's types in its
//! API.
//!
//! | To | Use |
//! |---|---|
//! | serve your resources, prompts, completion, tasks or tools from our server | [`combine`] |
//! | serve our tools, alone or combined, on a transport of rmcp's | [`handler`] |
//! | add our tools to your `ToolRouter` | [`add_tools`] |
//!
//! ```no_run
//! use crewmaster::{Registry, mcp::Server, mcp::rmcp3};
//!
//! struct Pages;
//!
//! impl rmcp::ServerHandler for Pages { /* resources, prompts and the rest */ }
//!
//! # #[tokio::main] async fn main() -> Result<(), crewmaster::Error> {
//! rmcp3::combine(Server::new(Registry::collect()?), || Pages)?.serve_stdio().await
//! # }
//! ```

use std::sync::Arc;

use rmcp::ServerHandler;
use rmcp::handler::server::tool::{ToolCallContext, ToolRoute, ToolRouter};
use rmcp::model::{CallToolRequestParams, CallToolResponse};

use super::Server;
use super::behind::{Answer, clash};
use super::caller::Request;
pub use super::handler::Handler;
use super::listing::Listing;
use super::work::Work;
use crate::{Error, Registry};

/// Puts an rmcp handler behind the server, to answer everything that is not about the server's own
/// tools. `make` is called for each connection or session, or for each request in a revision that
/// has neither.
///
/// The handler gets rmcp's own `RequestContext`, with the caller's [`Context`](crate::Context)
/// among its `extensions`. Its tools are listed after ours, and do not take our call path: they
/// have no middleware, approval or required scopes.
///
/// # Errors
///
/// Fails if both sides have a tool with the same name. If a clash shows only later, because the
/// tools change or the handler has no `get_tool`, then `tools/list` fails instead.
pub fn combine<H: ServerHandler>(
    server: Server,
    make: impl Fn() -> H + Send + Sync + 'static,
) -> Result<Server, Error> {
    let theirs = make();
    check_names(&server.snapshot(&server.context), &|name| theirs.get_tool(name).is_some())?;
    Ok(Server { behind: Arc::new(move || Box::new(make())), ..server })
}

/// The server as an rmcp handler, for one connection on any of rmcp's transports.
///
/// The features of our own transports do not apply: OAuth, the limits on messages and on load, and
/// shutdown. To say who is calling, have a layer put an [`Identity`](crate::Identity) among the
/// extensions of the HTTP request, or of rmcp's request.
pub fn handler(server: &Server) -> Handler {
    Handler::new(Arc::new(server.clone()), Work::new(server.limits))
}

/// Adds a route for each tool that the server has now. A call is answered as by [`handler`].
///
/// A router lists the same tools to everyone, so a caller sees those whose scopes they lack,
/// though they cannot call them. To hide those too, use [`combine`].
///
/// # Errors
///
/// Fails if the router already has one of the names. It is then unchanged.
pub fn add_tools<S: Send + Sync + 'static>(
    router: &mut ToolRouter<S>,
    server: &Server,
) -> Result<(), Error> {
    let (registry, ours) = (server.snapshot(&server.context), Arc::new(handler(server)));
    check_names(&registry, &|name| router.map.contains_key(name))?;
    for tool in Listing::of(&registry).tools() {
        let ours = ours.clone();
        router.add_route(ToolRoute::new_dyn(tool.clone(), move |call: ToolCallContext<S>| {
            let mut params = CallToolRequestParams::new(call.name);
            params.arguments = call.arguments;
            (params.input_responses, params.request_state) =
                (call.input_responses, call.request_state);
            answer(ours.clone(), params, call.request_context)
        }));
    }
    Ok(())
}

/// Not generic, so that it is compiled here and not in each user's crate.
#[inline(never)]
fn answer(
    ours: Arc<Handler>,
    params: CallToolRequestParams,
    request: Request,
) -> Answer<'static, CallToolResponse> {
    Box::pin(async move { ours.call_tool(params, request).await })
}

/// Fails if any name by which one of our tools is listed or can be called is taken.
fn check_names(registry: &Registry, is_taken: &dyn Fn(&str) -> bool) -> Result<(), Error> {
    let listing = Listing::of(registry);
    let mut names = (listing.tools().map(|tool| tool.name.to_string()))
        .chain(registry.tools().map(|tool| tool.name().to_owned()))
        .chain(registry.tools().flat_map(|tool| tool.action().alias_names()));
    names.find(|name| is_taken(name)).map_or(Ok(()), |name| Err(clash(&name)))
}
