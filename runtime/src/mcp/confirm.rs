//! Asks the client's user to approve a call, through elicitation.
//!
//! Before 2026-07-28 we ask in the middle of the call. From then on the call ends with the question,
//! and the client calls again with the answer and a state, which [`Seals`] vouches for.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rmcp::model::{
    CallToolRequestParams, CancelledNotificationParam, ClientResult, ElicitRequest,
    ElicitRequestParams, ElicitationAction, ElicitationSchema, InputRequest, InputRequiredResult,
    RequestId, ServerRequest,
};
use rmcp::service::PeerRequestOptions;
use rmcp::{Peer, RoleServer};
use serde_json::{Value, json};
use tokio::runtime::Handle;

use super::Server;
use super::caller::{Request, is_of_old_revision};
use super::seals::{Seals, TIME_TO_ANSWER};
use crate::registry::unapproved;
use crate::{Call, Context, Error, ErrorKind, Identity, Tool};

/// The name of our question among a result's requests for input.
const KEY: &str = "approval";

/// The approval of one request's call.
pub(super) struct Confirmation {
    server: Arc<Server>,
    tool: String,
    caller: Option<String>,
    /// Taken by the first call that asks, since an answer is good for one.
    way: Mutex<Option<Way>>,
    question: OnceLock<InputRequiredResult>,
}

enum Way {
    Unable,
    MidCall(Peer<RoleServer>),
    NextRound { state: Option<String>, answer: Option<Value> },
}

impl Confirmation {
    pub fn new(
        server: &Arc<Server>,
        tool: &Tool,
        params: &CallToolRequestParams,
        request: &Request,
        caller: Option<&Identity>,
    ) -> Arc<Confirmation> {
        let elicitation = request.client_capabilities().and_then(|all| all.elicitation);
        // A client that names no mode has forms.
        let has_forms =
            elicitation.is_some_and(|modes| modes.form.is_some() || modes.url.is_none());
        let way = match (has_forms, is_of_old_revision(request)) {
            (true, false) => Way::NextRound {
                state: params.request_state.clone(),
                answer: params.input_responses.as_ref().and_then(|all| all.get(KEY)).cloned(),
            },
            (true, true) if server.hears_answers(request) => Way::MidCall(request.peer.clone()),
            _ => Way::Unable,
        };
        Arc::new(Confirmation {
            server: server.clone(),
            tool: tool.name().to_owned(),
            caller: caller.map(|caller| caller.subject().to_owned()),
            way: Mutex::new(Some(way)),
            question: OnceLock::new(),
        })
    }

    pub fn approving(self: Arc<Confirmation>, context: Context) -> Context {
        context.with_approver(Arc::new(move |call| Box::pin(self.clone().decide(call))))
    }

    /// The result to end the request with, if the client is to call again.
    pub fn question(&self) -> Option<InputRequiredResult> {
        self.question.get().cloned()
    }

    async fn decide(self: Arc<Confirmation>, call: Call) -> Result<bool, Error> {
        // A handler that called another tool would run twice in 2026-07-28, once in each round.
        let is_asked_for = |_: &mut Way| call.name() == self.tool;
        let way = self.way.lock().unwrap_or_else(PoisonError::into_inner).take_if(is_asked_for);
        let refuse = |why: &str| unapproved(call.tool(), why);
        match way {
            None => Err(refuse("no one is there to give it: only the client's own call can ask")),
            Some(Way::Unable) => {
                Err(refuse("no one is there to give it: this client cannot ask its user"))
            }
            Some(Way::MidCall(peer)) => {
                ask(&peer, &call).await.map_err(|why| refuse(&format!("no answer came: {why}")))
            }
            Some(Way::NextRound { state: Some(state), answer: Some(answer) }) => {
                self.seals().redeem(&state, &self.subject(&call)).await.map_err(refuse)?;
                Ok(answer["action"] == "accept")
            }
            Some(Way::NextRound { .. }) => {
                let asked = [(KEY.to_owned(), InputRequest::Elicitation(question(&call)))];
                let state = self.seals().issue(&self.subject(&call));
                _ = self.question.set(InputRequiredResult::new(Some(asked.into()), Some(state)));
                let message = format!("`{}` waits for the user's approval", self.tool);
                Err(Error::new(ErrorKind::AwaitingApproval, message))
            }
        }
    }

    fn seals(&self) -> &Seals {
        &self.server.seals
    }

    /// All that an answer is good for.
    fn subject(&self, call: &Call) -> String {
        let mut subject = json!([self.server.name, self.caller, self.tool, call.arguments()]);
        subject.sort_all_objects();
        subject.to_string()
    }
}

async fn ask(peer: &Peer<RoleServer>, call: &Call) -> Result<bool, rmcp::ServiceError> {
    let request = ServerRequest::ElicitRequest(question(call));
    let options = PeerRequestOptions::with_timeout(TIME_TO_ANSWER);
    let asked = peer.send_request_with_option(request, options).await?;
    let mut open = OpenQuestion(Some((peer.clone(), asked.id.clone())));
    let answer = asked.await_response().await;
    open.0 = None;
    let answer = answer?;
    Ok(
        matches!(answer, ClientResult::ElicitResult(said) if said.action == ElicitationAction::Accept),
    )
}

/// Withdraws a question if its call is cancelled, so that the user is not left to answer in vain.
struct OpenQuestion(Option<(Peer<RoleServer>, RequestId)>);

impl Drop for OpenQuestion {
    fn drop(&mut self) {
        if let (Some((peer, id)), Ok(runtime)) = (self.0.take(), Handle::try_current()) {
            let withdrawal = CancelledNotificationParam::new(Some(id), None);
            runtime.spawn(async move { peer.notify_cancelled(withdrawal).await });
        }
    }
}

/// A form with no fields: to accept it is to say yes.
fn question(call: &Call) -> ElicitRequest {
    let message =
        format!("Run `{}` with these arguments?\n{}", call.name(), legible(call.arguments()));
    ElicitRequest::new(ElicitRequestParams::FormElicitationParams {
        meta: None,
        message,
        requested_schema: ElicitationSchema::new(BTreeMap::new()),
    })
}

/// JSON in which no character can hide or reorder the others, since a model wrote it.
fn legible(arguments: &Value) -> String {
    let mut text = String::new();
    for letter in arguments.to_string().chars() {
        let is_invisible = matches!(
            letter,
            '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}'
                | '\u{2060}'..='\u{206f}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}'
        );
        if is_invisible || letter.is_control() {
            text.extend(
                letter.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")),
            );
        } else {
            text.push(letter);
        }
    }
    text
}
