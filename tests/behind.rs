//! A plain rmcp handler that runs behind the server in `fixture.rs`. It has the resources, prompts
//! and tools that the conformance suite asks for by name.

#![allow(deprecated, reason = "the suite still tests logging, sampling and `resources/subscribe`")]

use rmcp::model::*;
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::PIXEL;

type Request = RequestContext<RoleServer>;
type Page = Option<PaginatedRequestParams>;
type Answer<T> = Result<T, ErrorData>;

const ASKS_MID_CALL: [&str; 4] = [
    "test_elicitation",
    "test_elicitation_sep1034_defaults",
    "test_elicitation_sep1330_enums",
    "test_sampling",
];
const ASKS_IN_ROUNDS: [&str; 8] = [
    "capabilities",
    "elicitation",
    "list_roots",
    "multi_round",
    "multiple_inputs",
    "request_state",
    "sampling",
    "tampered_state",
];

pub struct Behind;

fn typed<T: DeserializeOwned>(value: Value) -> Answer<T> {
    serde_json::from_value(value).map_err(failed)
}

fn failed(why: impl ToString) -> ErrorData {
    ErrorData::internal_error(why.to_string(), None)
}

fn said(text: String) -> Answer<CallToolResponse> {
    Ok(CallToolResult::success(vec![ContentBlock::text(text)]).into())
}

fn form(message: &str, properties: Value) -> Value {
    let schema = json!({"type": "object", "properties": properties});
    json!({"method": "elicitation/create", "params": {"message": message, "requestedSchema": schema}})
}

fn one_field(name: &str) -> Value {
    form("Fill this in.", json!({name: {"type": "string"}}))
}

fn sampling(prompt: &str) -> Value {
    let messages = json!([{"role": "user", "content": {"type": "text", "text": prompt}}]);
    json!({"method": "sampling/createMessage", "params": {"messages": messages, "maxTokens": 100}})
}

fn mid_call_question(tool: &str, arguments: &Value) -> Value {
    let titled = json!([{"const": "value1", "title": "One"}, {"const": "value2", "title": "Two"}]);
    let plain = json!({"type": "string", "enum": ["option1", "option2", "option3"]});
    match tool {
        "test_sampling" => sampling(arguments["prompt"].as_str().unwrap_or_default()),
        "test_elicitation_sep1034_defaults" => form(
            "Keep the defaults.",
            json!({
                "name": {"type": "string", "default": "John Doe"},
                "age": {"type": "integer", "default": 30},
                "score": {"type": "number", "default": 95.5},
                "status": {"type": "string", "enum": ["active", "inactive", "pending"], "default": "active"},
                "verified": {"type": "boolean", "default": true},
            }),
        ),
        "test_elicitation_sep1330_enums" => form(
            "Choose.",
            json!({
                "untitledSingle": plain,
                "titledSingle": {"type": "string", "oneOf": titled},
                "legacyEnum": {"type": "string", "enum": ["opt1", "opt2"], "enumNames": ["One", "Two"]},
                "untitledMulti": {"type": "array", "items": plain},
                "titledMulti": {"type": "array", "items": {"anyOf": titled}},
            }),
        ),
        _ => form(
            arguments["message"].as_str().unwrap_or_default(),
            json!({"username": {"type": "string"}, "email": {"type": "string"}}),
        ),
    }
}

/// Answers a tool call that asks the client for input over several rounds. The request state holds
/// the number of the round.
fn in_rounds(kind: &str, params: &CallToolRequestParams) -> Answer<CallToolResponse> {
    let roots = json!({"method": "roots/list", "params": {}});
    let rounds = match kind {
        "elicitation" => vec![json!({"user_name": one_field("name")})],
        "sampling" | "capabilities" => {
            vec![json!({"capital_question": sampling("Name a capital.")})]
        }
        "list_roots" => vec![json!({"client_roots": roots})],
        "multi_round" => {
            vec![json!({"step1": one_field("name")}), json!({"step2": one_field("color")})]
        }
        "multiple_inputs" => vec![
            json!({"user_name": one_field("name"), "greeting": sampling("Greet."), "client_roots": roots}),
        ],
        _ => vec![json!({"confirm": form("Confirm.", json!({"ok": {"type": "boolean"}}))})],
    };
    let round = params.request_state.as_deref().unwrap_or("0").parse().ok();
    let round: usize = round
        .filter(|round| *round < rounds.len())
        .ok_or_else(|| ErrorData::invalid_params("this server gave no such state", None))?;
    let answers = json!(params.input_responses);
    let mut keys = rounds[round].as_object().into_iter().flat_map(JsonObject::keys);
    let next = round + usize::from(keys.all(|key| answers[key].is_object()));
    let Some(questions) = rounds.get(next) else { return said(format!("state-ok: {answers}")) };
    Ok(InputRequiredResult::new(Some(typed(questions.clone())?), Some(next.to_string())).into())
}

impl ServerHandler for Behind {
    fn get_info(&self) -> ServerConfig {
        let capabilities = json!({
            "completions": {}, "logging": {}, "prompts": {}, "resources": {"subscribe": true}, "tools": {},
        });
        ServerConfig::new(typed(capabilities).expect("they are valid"))
    }

    async fn list_tools(&self, _: Page, _: Request) -> Answer<ListToolsResult> {
        let others = ["test_missing_capability", "test_tool_with_logging"];
        let names = (ASKS_MID_CALL.into_iter().chain(others).map(str::to_owned))
            .chain(ASKS_IN_ROUNDS.map(|kind| format!("test_input_required_result_{kind}")));
        let tool =
            |name| json!({"name": name, "description": "Asks.", "inputSchema": {"type": "object"}});
        typed(json!({"tools": names.map(tool).collect::<Value>()}))
    }

    async fn call_tool(
        &self,
        params: CallToolRequestParams,
        request: Request,
    ) -> Answer<CallToolResponse> {
        if let Some(kind) = params.name.strip_prefix("test_input_required_result_") {
            return in_rounds(kind, &params);
        }
        match &*params.name {
            name if ASKS_MID_CALL.contains(&name) => {
                let question = typed(mid_call_question(name, &json!(params.arguments)))?;
                said(json!(request.peer.send_request(question).await.map_err(failed)?).to_string())
            }
            "test_missing_capability" => {
                Err(ErrorData::missing_required_client_capability(typed(json!({"sampling": {}}))?))
            }
            "test_tool_with_logging" => {
                for step in ["started", "working", "completed"] {
                    let entry = typed(json!({"level": "info", "data": step}))?;
                    request.peer.notify_logging_message(entry).await.map_err(failed)?;
                }
                said("logged".to_owned())
            }
            _ => Err(ErrorData::invalid_params("there is no such tool", None)),
        }
    }

    async fn list_resources(&self, _: Page, _: Request) -> Answer<ListResourcesResult> {
        let resource = |name| json!({"uri": format!("test://{name}"), "name": name, "description": "A sample."});
        typed(json!({"resources": (["static-text", "static-binary"].map(resource))}))
    }

    async fn read_resource(
        &self,
        params: ReadResourceRequestParams,
        _: Request,
    ) -> Answer<ReadResourceResponse> {
        let uri = params.uri;
        let content = match uri.strip_prefix("test://").unwrap_or_default() {
            "static-text" => json!({"uri": uri, "mimeType": "text/plain", "text": "Some text."}),
            "static-binary" => json!({"uri": uri, "mimeType": "image/png", "blob": PIXEL}),
            path if path.starts_with("template/") => {
                json!({"uri": uri, "mimeType": "text/plain", "text": path})
            }
            _ => {
                return Err(ErrorData::resource_not_found(
                    "there is none",
                    Some(json!({"uri": uri})),
                ));
            }
        };
        Ok(ReadResourceResult::new(vec![typed(content)?]).into())
    }

    async fn subscribe(&self, _: SubscribeRequestParams, _: Request) -> Answer<()> {
        Ok(())
    }

    async fn unsubscribe(&self, _: UnsubscribeRequestParams, _: Request) -> Answer<()> {
        Ok(())
    }

    async fn set_level(&self, _: SetLevelRequestParams, _: Request) -> Answer<()> {
        Ok(())
    }

    async fn list_prompts(&self, _: Page, _: Request) -> Answer<ListPromptsResult> {
        typed(json!({"prompts": [{"name": "test_simple_prompt", "description": "A sample."}]}))
    }

    async fn get_prompt(
        &self,
        params: GetPromptRequestParams,
        _: Request,
    ) -> Answer<GetPromptResponse> {
        let arguments = json!(params.arguments);
        let content = match params.name.as_str() {
            "test_input_required_result_prompt" if params.input_responses.is_none() => {
                let questions = typed(json!({"user_context": one_field("context")}))?;
                return Ok(InputRequiredResult::from_input_requests(questions).into());
            }
            "test_prompt_with_image" => {
                json!({"type": "image", "mimeType": "image/png", "data": PIXEL})
            }
            "test_prompt_with_embedded_resource" => {
                let resource = json!({"uri": arguments["resourceUri"], "mimeType": "text/plain", "text": "A note."});
                json!({"type": "resource", "resource": resource})
            }
            _ => json!({"type": "text", "text": arguments.to_string()}),
        };
        Ok(GetPromptResult::new(vec![PromptMessage::new(Role::User, typed(content)?)]).into())
    }

    async fn complete(&self, params: CompleteRequestParams, _: Request) -> Answer<CompleteResult> {
        typed(json!({"completion": {"values": [format!("{}k", params.argument.value)]}}))
    }
}
