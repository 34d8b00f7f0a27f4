//! The resource and the prompt, as any rmcp server would write them.

use rmcp::model::{
    GetPromptRequestParams, GetPromptResponse, GetPromptResult, ListPromptsResult,
    ListResourcesResult, PaginatedRequestParams, Prompt, PromptMessage, ReadResourceRequestParams,
    ReadResourceResponse, ReadResourceResult, Resource, ResourceContents, Role, ServerCapabilities,
    ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::json;

use crate::issues::Issues;

const ALL_ISSUES: &str = "tracker://issues";
const TRIAGE: &str = "triage";

pub struct Pages(pub Issues);

impl Pages {
    fn overview(&self) -> String {
        self.0.all().iter().map(|issue| format!("{}: {}\n", issue.id, issue.title)).collect()
    }
}

impl ServerHandler for Pages {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_prompts().enable_resources().build())
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListResourcesResult, ErrorData> {
        let issues = Resource::new(ALL_ISSUES, "issues").with_description("Every issue's title.");
        Ok(ListResourcesResult::with_all_items(vec![issues]))
    }

    async fn read_resource(
        &self,
        params: ReadResourceRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        if params.uri != ALL_ISSUES {
            let data = json!({"uri": params.uri});
            return Err(ErrorData::resource_not_found("there is no such resource", Some(data)));
        }
        Ok(ReadResourceResult::new(vec![ResourceContents::text(self.overview(), ALL_ISSUES)])
            .into())
    }

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListPromptsResult, ErrorData> {
        let triage = Prompt::new(TRIAGE, Some("Put the issues in order of urgency."), None);
        Ok(ListPromptsResult::with_all_items(vec![triage]))
    }

    async fn get_prompt(
        &self,
        params: GetPromptRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<GetPromptResponse, ErrorData> {
        if params.name != TRIAGE {
            return Err(ErrorData::invalid_params("there is no such prompt", None));
        }
        let text = format!("Put these issues in order of urgency:\n{}", self.overview());
        Ok(GetPromptResult::new(vec![PromptMessage::new_text(Role::User, text)]).into())
    }
}
