//! The host's own rmcp handler, which stands behind our server and answers every request that is
//! not about our tools.

use std::borrow::Cow;

use futures_util::future::BoxFuture;
use rmcp::service::{NotificationContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler, model};

use super::caller::Request;
use crate::{Error, footprint};

pub(super) type Answer<'a, T> = BoxFuture<'a, Result<T, ErrorData>>;
pub(super) type Notification = NotificationContext<RoleServer>;

/// The handler behind a server that was given none. It gives rmcp's default answers.
pub(super) struct Nothing;

impl ServerHandler for Nothing {}

/// Defines [`Behind`], and the macro `passed_on!`, which writes the methods in which our handler
/// only forwards to it. Our handler writes the methods under `requests` by hand.
macro_rules! behind {
    (
        requests { $($own:ident($own_params:ty) -> $own_result:ty;)* }
        passed_on { $($request:ident = $method:literal($params:ty) -> $result:ty;)* }
        notifications { $($notification:ident($($name:ident: $news:ty)?);)* }
    ) => {
        /// A dyn-compatible copy of rmcp's `ServerHandler`.
        #[allow(clippy::type_complexity, reason = "the types are rmcp's")]
        pub(super) trait Behind: Send + Sync {
            fn info(&self) -> model::ServerConfig;
            fn revisions(&self) -> Cow<'static, [model::ProtocolVersion]>;
            fn tool(&self, name: &str) -> Option<model::Tool>;
            fn accepted(&self, wanted: &model::SubscriptionFilter) -> Option<model::SubscriptionFilter>;
            fn listen(&self, subscription: SubscriptionContext) -> Answer<'_, ()>;
            fn on_initialized(&self, notification: Notification) -> BoxFuture<'_, ()>;
            $(fn $own(&self, params: $own_params, request: Request) -> Answer<'_, $own_result>;)*
            $(fn $request(&self, params: $params, request: Request) -> Answer<'_, $result>;)*
            $(fn $notification(&self, $($name: $news,)? notification: Notification) -> BoxFuture<'_, ()>;)*
        }

        #[allow(deprecated, reason = "older revisions still have `resources/subscribe` and logging")]
        impl<H: ServerHandler> Behind for H {
            fn info(&self) -> model::ServerConfig {
                self.get_info()
            }
            fn revisions(&self) -> Cow<'static, [model::ProtocolVersion]> {
                self.supported_protocol_versions()
            }
            fn tool(&self, name: &str) -> Option<model::Tool> {
                self.get_tool(name)
            }
            fn accepted(&self, wanted: &model::SubscriptionFilter) -> Option<model::SubscriptionFilter> {
                self.accepted_subscription_filter(wanted)
            }
            fn listen(&self, subscription: SubscriptionContext) -> Answer<'_, ()> {
                Box::pin(ServerHandler::listen(self, subscription))
            }
            fn on_initialized(&self, notification: Notification) -> BoxFuture<'_, ()> {
                Box::pin(ServerHandler::on_initialized(self, notification))
            }
            $(fn $own(&self, params: $own_params, request: Request) -> Answer<'_, $own_result> {
                Box::pin(ServerHandler::$own(self, params, request))
            })*
            $(fn $request(&self, params: $params, request: Request) -> Answer<'_, $result> {
                Box::pin(ServerHandler::$request(self, params, request))
            })*
            $(fn $notification(&self, $($name: $news,)? notification: Notification) -> BoxFuture<'_, ()> {
                Box::pin(ServerHandler::$notification(self, $($name,)? notification))
            })*
        }

        macro_rules! passed_on {
            () => {
                $(async fn $request(&self, params: $params, request: Request) -> Result<$result, ErrorData> {
                    let span = self.server.request_span($method, Topic::None, &request);
                    self.pass_on(span, request, |request| self.behind.$request(params, request)).await
                })*
                $(async fn $notification(&self, $($name: $news,)? notification: Notification) {
                    self.behind.$notification($($name,)? notification).await;
                })*
            };
        }
        pub(super) use passed_on;
    };
}

#[allow(deprecated, reason = "older revisions still have logging")]
pub(super) type SetLevel = model::SetLevelRequestParams;
pub(super) type Page = Option<model::PaginatedRequestParams>;

behind! {
    requests {
        initialize(model::InitializeRequestParams) -> model::InitializeResult;
        list_tools(Page) -> model::ListToolsResult;
        call_tool(model::CallToolRequestParams) -> model::CallToolResponse;
        get_prompt(model::GetPromptRequestParams) -> model::GetPromptResponse;
        read_resource(model::ReadResourceRequestParams) -> model::ReadResourceResponse;
        on_custom_request(model::CustomRequest) -> model::CustomResult;
    }
    passed_on {
        complete = "completion/complete"(model::CompleteRequestParams) -> model::CompleteResult;
        set_level = "logging/setLevel"(super::behind::SetLevel) -> ();
        list_prompts = "prompts/list"(Page) -> model::ListPromptsResult;
        list_resources = "resources/list"(Page) -> model::ListResourcesResult;
        list_resource_templates = "resources/templates/list"(Page) -> model::ListResourceTemplatesResult;
        read_resource_directory = "resources/directory/read"(model::ReadResourceDirectoryRequestParams) -> model::ReadResourceDirectoryResult;
        subscribe = "resources/subscribe"(model::SubscribeRequestParams) -> ();
        unsubscribe = "resources/unsubscribe"(model::UnsubscribeRequestParams) -> ();
        get_task = "tasks/get"(model::GetTaskParams) -> model::GetTaskResult;
        update_task = "tasks/update"(model::UpdateTaskParams) -> ();
        cancel_task = "tasks/cancel"(model::CancelTaskParams) -> ();
        list_skills = "skills/list"(Page) -> model::ListSkillsResult;
        get_skill = "skills/get"(model::GetSkillRequestParams) -> model::GetSkillResult;
    }
    notifications {
        on_cancelled(news: model::CancelledNotificationParam);
        on_progress(news: model::ProgressNotificationParam);
        on_custom_notification(news: model::CustomNotification);
        on_roots_list_changed();
    }
}

/// The error for a tool name that both we and the handler behind have.
pub(super) fn clash(name: &str) -> Error {
    Error::validation(format!(
        "both the registry and the rmcp handler have a tool named `{name}`; rename one, or give ours a namespace"
    ))
}

/// Parses the arguments of a call for the handler behind. Our transports take them out of the
/// message as text, so rmcp has not parsed them.
pub(super) fn parsed_arguments(
    text: &str,
    most_bytes: usize,
) -> Result<model::JsonObject, ErrorData> {
    let refuse = |why: &dyn std::fmt::Display| {
        ErrorData::invalid_params(format!("{:.1000}", why.to_string()), None)
    };
    if text.len() > most_bytes {
        return Err(refuse(&super::message::over_limit("the text of the arguments", most_bytes)));
    }
    footprint::check(text.as_bytes(), most_bytes).map_err(|error| refuse(&error))?;
    serde_json::from_str(text).map_err(|error| refuse(&error))
}
