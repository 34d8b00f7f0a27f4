//! Serves on stdio with a stored router. A request of the method `time` gives the nanoseconds of each timed call.

use std::hint::black_box;

use bench_calls::{CALLS, Filter, Mode, Report, time};
use rmcp::handler::server::tool::{ToolCallContext, ToolRouter};
use rmcp::handler::server::wrapper::{Json, Parameters};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, ContentBlock, CustomRequest, CustomResult,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt, tool, tool_handler, tool_router};

struct Peer {
    router: ToolRouter<Peer>,
}

include!(concat!(env!("OUT_DIR"), "/peer.rs"));

#[tool_handler(router = self.router)]
impl ServerHandler for Peer {
    /// The router needs a request's context, and only a request has one.
    async fn on_custom_request(
        &self,
        _: CustomRequest,
        request: RequestContext<RoleServer>,
    ) -> Result<CustomResult, ErrorData> {
        let cloning = time(|| async { request.clone() }).await;
        let mut times = Vec::new();
        for [name, arguments, answer] in CALLS {
            let call = || async {
                let params = CallToolRequestParams::new(name)
                    .with_arguments(serde_json::from_str(black_box(arguments)).unwrap());
                let response =
                    self.router.call(ToolCallContext::new(self, params, request.clone())).await;
                let Ok(CallToolResponse::Complete(mut result)) = response else {
                    panic!("{name} failed")
                };
                let Some(ContentBlock::Text(text)) = result.content.pop() else {
                    panic!("no text")
                };
                text.text
            };
            assert_eq!(call().await, answer);
            times.push(time(call).await - cloning);
        }
        Ok(CustomResult::new(serde_json::json!({"times": times})))
    }
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let peer = Peer { router: Peer::tool_router() };
    peer.serve(rmcp::transport::io::stdio_pipes()).await?.waiting().await?;
    Ok(())
}
