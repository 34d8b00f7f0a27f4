//! Our server with an rmcp handler behind it, and our tools in rmcp's server.

use std::sync::Arc;

use crewmaster::mcp::{Server, rmcp3};
use crewmaster::testing::Client;
use crewmaster::{Call, Context, Identity, Registry, Tool};
use rmcp::handler::server::tool::{ToolCallContext, ToolRoute, ToolRouter};
use rmcp::model::{self, CallToolRequestParams, CallToolResponse, CallToolResult, ListToolsResult};
use rmcp::service::{RequestContext, SubscriptionContext};
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::{Value, json};
use tokio::sync::Notify;

use crate::support::{echo, registry_of, schema};
use crate::web::{MODERN, OLD, Web};

type Request = RequestContext<RoleServer>;
type Answer<T> = Result<T, ErrorData>;

fn typed<T: serde::de::DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).unwrap()
}

/// A host's own handler. It lists one tool on each page.
#[derive(Clone, Default)]
struct Host {
    router: ToolRouter<Host>,
    hides_its_tools: bool,
}

impl Host {
    /// A host with tools of these names. Each reports progress, and returns who called it and how.
    fn with(names: &[&str]) -> Host {
        let mut host = Host::default();
        for name in names {
            let input = json!({"type": "object", "properties": {"zone": {"type": "string", "x-mcp-header": "Zone"}}});
            let tool: model::Tool = typed(json!({"name": name, "inputSchema": input}));
            host.router.add_route(ToolRoute::new_dyn(tool, |call| Box::pin(describe(call))));
        }
        host
    }
}

async fn describe(call: ToolCallContext<'_, Host>) -> Answer<CallToolResponse> {
    let request = call.request_context;
    if let Some(token) = request.meta.get_progress_token() {
        request
            .peer
            .notify_progress(model::ProgressNotificationParam::new(token, 1.0))
            .await
            .unwrap();
    }
    let caller =
        request.extensions.get::<Context>().and_then(Context::identity).map(Identity::subject);
    Ok(CallToolResult::structured(json!({"caller": caller, "given": call.arguments})).into())
}

impl ServerHandler for Host {
    fn get_info(&self) -> model::ServerConfig {
        let tasks = json!({"io.modelcontextprotocol/tasks": {}});
        let capabilities =
            json!({"prompts": {"listChanged": true}, "extensions": tasks, "tools": {}});
        model::ServerConfig::new(typed(capabilities)).with_instructions("Theirs.")
    }

    fn get_tool(&self, name: &str) -> Option<model::Tool> {
        self.router.get(name).filter(|_| !self.hides_its_tools).cloned()
    }

    async fn list_tools(
        &self,
        page: Option<model::PaginatedRequestParams>,
        _: Request,
    ) -> Answer<ListToolsResult> {
        let at: usize =
            page.and_then(|page| page.cursor).map_or(0, |cursor| cursor.parse().unwrap());
        let all = self.router.list_all();
        let next = (at + 1 < all.len()).then(|| (at + 1).to_string());
        Ok(typed(json!({"tools": Vec::from_iter(all.get(at)), "nextCursor": next})))
    }

    async fn call_tool(
        &self,
        params: CallToolRequestParams,
        request: Request,
    ) -> Answer<CallToolResponse> {
        self.router.call(ToolCallContext::new(self, params, request)).await
    }

    async fn get_prompt(
        &self,
        _: model::GetPromptRequestParams,
        _: Request,
    ) -> Answer<model::GetPromptResponse> {
        panic!("on purpose")
    }

    async fn cancel_task(&self, params: model::CancelTaskParams, _: Request) -> Answer<()> {
        Err(ErrorData::invalid_params(format!("{} has ended", params.task_id), None))
    }

    fn accepted_subscription_filter(
        &self,
        wanted: &model::SubscriptionFilter,
    ) -> Option<model::SubscriptionFilter> {
        Some(wanted.clone())
    }

    async fn listen(&self, subscription: SubscriptionContext) -> Answer<()> {
        subscription.sink().notify_prompt_list_changed().await.unwrap();
        Ok(())
    }
}

fn combined(ours: Registry, host: Host) -> Server {
    rmcp3::combine(Server::new(ours).instructions("Ours.").page_size(1), move || host.clone())
        .unwrap()
}

#[tokio::test]
async fn both_sides_tools_are_listed_and_called_with_progress_and_identity() {
    for revision in [OLD, MODERN] {
        let server =
            combined(registry_of(["a", "b"].map(schema).map(echo)), Host::with(&["x", "y"]));
        let builder = Client::builder(server).revision(revision).identity(Identity::new("ada"));
        let client = builder.connect().await.unwrap();
        let tools = client.list_tools().await.unwrap();
        assert_eq!(Vec::from_iter(tools.iter().map(|tool| &tool["name"])), ["a", "b", "x", "y"]);
        assert_eq!(
            client.call("a", json!({"n": 1})).await.unwrap().as_json(),
            Some(&json!({"n": 1}))
        );
        let theirs = client.call("y", json!({"n": 2})).await.unwrap();
        assert_eq!(theirs.as_json(), Some(&json!({"caller": "ada", "given": {"n": 2}})));
        assert_eq!(client.take_progress().len(), 1);
        let panicked = client.request("prompts/get", json!({"name": "p"})).await.unwrap_err();
        assert!(panicked.to_string().contains("panicked"), "{panicked}");
    }
}

#[tokio::test]
async fn tasks_subscriptions_and_mirrored_arguments_reach_the_handler_behind() {
    let server = combined(Registry::new(), Host::with(&["x"]));
    let tasks = json!({"extensions": {"io.modelcontextprotocol/tasks": {}}});
    let params =
        json!({"taskId": "t1", "_meta": {"io.modelcontextprotocol/clientCapabilities": tasks}});
    let answer =
        Client::connect(server.clone()).await.unwrap().request("tasks/cancel", params).await;
    assert!(answer.unwrap_err().to_string().contains("t1 has ended"));

    let web = Web::of(server).await;
    assert_eq!(web.initialize().await.result()["instructions"], "Ours.\n\nTheirs.");
    let wanted = json!({"notifications": {"promptsListChanged": true}});
    assert!(web.request("subscriptions/listen", wanted).await.0.contains("prompts/list_changed"));
    let params = json!({"name": "x", "arguments": {"zone": "west", "n": [1]}});
    let reply = web.with("Mcp-Param-Zone", "west").request("tools/call", params.clone()).await;
    assert_eq!(reply.result()["structuredContent"]["given"], params["arguments"]);
    assert_eq!(
        web.with("Mcp-Param-Zone", "east").request("tools/call", params).await.status(),
        400
    );
}

#[tokio::test]
async fn a_name_on_both_sides_is_an_error() {
    let server = Server::new(crate::support::tools_of("wrapped"));
    for name in ["wrapped_scale", "wrapped_times"] {
        let mut host = Host::with(&[name]);
        let refusal = rmcp3::add_tools(&mut host.router, &server).unwrap_err();
        assert!(refusal.to_string().contains(name) && host.router.list_all().len() == 1);
        assert_eq!(rmcp3::combine(server.clone(), move || host.clone()).unwrap_err(), refusal);

        let late = move || Host { hides_its_tools: true, ..Host::with(&[name]) };
        let client = Client::connect(rmcp3::combine(server.clone(), late).unwrap()).await.unwrap();
        assert!(client.list_tools().await.unwrap_err().to_string().contains(&refusal.to_string()));
    }
}

#[tokio::test]
async fn in_a_router_our_tools_keep_progress_cancellation_and_approval() {
    let (mut registry, runs) = crate::confirmation::guarded();
    let [started, cancelled] = [(); 2].map(|()| Arc::new(Notify::new()));
    let signals = (started.clone(), cancelled.clone());
    let wait = move |call: Call| {
        let (started, cancelled) = signals.clone();
        async move {
            started.notify_one();
            call.context().cancelled().await;
            cancelled.notify_one();
        }
    };
    let report = async |call: Call| call.context().report_progress(1.0, Some(2.0), Some("half"));
    registry.register("*", Tool::new(schema("wait"), wait)).unwrap();
    registry.register("*", Tool::new(schema("report"), report)).unwrap();
    let mut host = Host::default();
    rmcp3::add_tools(&mut host.router, &Server::new(registry)).unwrap();

    for revision in [OLD, MODERN] {
        let builder = Client::builder(combined(Registry::new(), host.clone())).revision(revision);
        let client = builder.user(|_| true).connect().await.unwrap();
        client.call("delete", json!({"id": 1})).await.unwrap();
        client.call("report", json!({})).await.unwrap();
        let [progress] = &client.take_progress()[..] else { panic!("one report is expected") };
        assert_eq!(
            (progress.done(), progress.total(), progress.message()),
            (1.0, Some(2.0), Some("half"))
        );
        tokio::select! {
            outcome = client.call("wait", json!({})) => panic!("{outcome:?}"),
            () = started.notified() => {}
        }
        cancelled.notified().await;
    }
    assert_eq!(runs(), 2);
}

#[tokio::test]
async fn on_rmcps_own_http_server_a_layer_gives_the_identity() {
    let whoami = async |call: Call| call.context().identity().unwrap().subject().to_owned();
    let secret = echo(schema("secret")).with_required_scopes(["admin"]);
    let server = Server::new(registry_of([Tool::new(schema("whoami"), whoami), secret]));
    let mut host = Host::default();
    rmcp3::add_tools(&mut host.router, &server).unwrap();

    fn app<H: ServerHandler>(make: impl Fn() -> H + Send + Sync + 'static) -> axum::Router {
        let (sessions, config) =
            (Arc::new(LocalSessionManager::default()), StreamableHttpServerConfig::default());
        axum::Router::new()
            .route_service("/mcp", StreamableHttpService::new(move || Ok(make()), sessions, config))
            .layer(axum::Extension(Identity::new("ada")))
    }
    for app in [app(move || host.clone()), app(move || rmcp3::handler(&server))] {
        let web = Web::of_router(app).await;
        let call = async |name| web.request("tools/call", json!({"name": name})).await.result();
        assert_eq!(call("whoami").await["content"][0]["text"], "ada");
        assert_eq!(call("secret").await["isError"], true);
    }
}
