//! Asks the client's user to approve a call, through elicitation.
//!
//! Before revision 2026-07-28, the server asks in the middle of the call. From then on, the call
//! ends with the question, and the client calls again with the answer and a state that [`Seals`]
//! has signed.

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

/// The key of our question in a result's `inputRequests`.
const KEY: &str = "approval";

/// Gets approval for the call in one request.
pub(super) struct Confirmation {
    server: Arc<Server>,
    tool: String,
    caller: Option<String>,
    /// How to ask. The first call that needs approval takes it, since one answer approves one call.
    channel: Mutex<Option<Channel>>,
    /// The question to end the request with, once there is one.
    question: OnceLock<InputRequiredResult>,
}

/// How this client can be asked.
enum Channel {
    Unable,
    MidCall(Peer<RoleServer>),
    /// By ending the call with a question. The fields are set if this request is the second round.
    NextRound {
        state: Option<String>,
        answer: Option<Value>,
    },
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
        // A client that names no elicitation mode supports forms.
        let has_forms =
            elicitation.is_some_and(|modes| modes.form.is_some() || modes.url.is_none());
        let channel = match (has_forms, is_of_old_revision(request)) {
            (true, false) => Channel::NextRound {
                state: params.request_state.clone(),
                answer: params.input_responses.as_ref().and_then(|all| all.get(KEY)).cloned(),
            },
            (true, true) if server.can_ask_mid_call(request) => {
                Channel::MidCall(request.peer.clone())
            }
            _ => Channel::Unable,
        };
        Arc::new(Confirmation {
            server: server.clone(),
            tool: tool.name().to_owned(),
            caller: caller.map(|caller| caller.subject().to_owned()),
            channel: Mutex::new(Some(channel)),
            question: OnceLock::new(),
        })
    }

    /// Makes this the approver of `context`.
    pub fn approving(self: Arc<Confirmation>, context: Context) -> Context {
        context.with_approver(Arc::new(move |call| Box::pin(self.clone().decide(call))))
    }

    /// The result to end the request with, if the client has to ask its user and call again.
    pub fn question(&self) -> Option<InputRequiredResult> {
        self.question.get().cloned()
    }

    async fn decide(self: Arc<Confirmation>, call: Call) -> Result<bool, Error> {
        // Only the client's own call may ask. If a handler's nested call did, the handler would run
        // twice in 2026-07-28, once in each round.
        let is_asked_for = |_: &mut Channel| call.name() == self.tool;
        let channel =
            self.channel.lock().unwrap_or_else(PoisonError::into_inner).take_if(is_asked_for);
        let refuse = |why: &str| unapproved(call.tool(), why);
        match channel {
            None => Err(refuse("no one is there to give it: only the client's own call can ask")),
            Some(Channel::Unable) => {
                Err(refuse("no one is there to give it: this client cannot ask its user"))
            }
            Some(Channel::MidCall(peer)) => {
                ask(&peer, &call).await.map_err(|why| refuse(&format!("no answer came: {why}")))
            }
            Some(Channel::NextRound { state: Some(state), answer: Some(answer) }) => {
                self.seals().redeem(&state, &self.subject(&call)).await.map_err(refuse)?;
                Ok(answer["action"] == "accept")
            }
            Some(Channel::NextRound { .. }) => {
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

    /// What an answer is bound to: this server, caller, tool and arguments.
    fn subject(&self, call: &Call) -> String {
        let mut subject = json!([self.server.name, self.caller, self.tool, call.arguments()]);
        subject.sort_all_objects();
        subject.to_string()
    }
}

/// Asks in the middle of a call, and waits for the answer.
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

/// Withdraws a question when its call is cancelled, so that the user does not answer in vain.
struct OpenQuestion(Option<(Peer<RoleServer>, RequestId)>);

impl Drop for OpenQuestion {
    fn drop(&mut self) {
        if let (Some((peer, id)), Ok(runtime)) = (self.0.take(), Handle::try_current()) {
            let withdrawal = CancelledNotificationParam::new(Some(id), None);
            runtime.spawn(async move { peer.notify_cancelled(withdrawal).await });
        }
    }
}

/// The question: a form with no fields, so that accepting it means yes.
fn question(call: &Call) -> ElicitRequest {
    let message =
        format!("Run `{}` with these arguments?\n{}", call.name(), legible(call.arguments()));
    ElicitRequest::new(ElicitRequestParams::FormElicitationParams {
        meta: None,
        message,
        requested_schema: ElicitationSchema::new(BTreeMap::new()),
    })
}

/// The arguments as JSON, with invisible and direction-changing characters escaped. A model wrote
/// them, and could use those to mislead the user.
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
