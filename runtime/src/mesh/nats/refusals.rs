//! Tracks what the NATS server has refused. The client reports a refusal only as an event and
//! carries on, so a node would otherwise run on without getting any messages.

use std::collections::VecDeque;

use async_nats::{ClientError, Event, ServerError};
use tokio::sync::watch;

use super::failed;
use crate::Error;

/// How many denied subjects are remembered. Each request has its own subject, so there is no
/// natural bound.
const MOST_DENIALS: usize = 256;

#[derive(Clone, Default)]
pub(super) struct Refusals(watch::Sender<State>);

#[derive(Default)]
struct State {
    /// The server's last complaint about the credentials, since we last connected.
    complaint: Option<String>,
    /// Whether reconnecting has failed since that complaint. It may succeed if the server renews
    /// credentials.
    is_locked_out: bool,
    denied_subjects: VecDeque<String>,
}

impl State {
    fn note(&mut self, event: Event) {
        match event {
            Event::Connected => (self.complaint, self.is_locked_out) = (None, false),
            Event::ServerError(ServerError::Other(text)) => match denied_subject(&text) {
                Some(subject) => {
                    self.denied_subjects.truncate(MOST_DENIALS - 1);
                    self.denied_subjects.push_front(subject.to_owned());
                }
                None if is_about_credentials(&text) => self.complaint = Some(text),
                None => {}
            },
            Event::ClientError(ClientError::Other(text)) => {
                if is_about_credentials(&text) {
                    self.complaint.get_or_insert(text);
                }
                self.is_locked_out = self.complaint.is_some();
            }
            _ => {}
        }
    }

    fn of_credentials(&self) -> Option<Error> {
        let complaint = self.complaint.as_ref().filter(|_| self.is_locked_out)?;
        Some(failed(format_args!("the server no longer accepts the credentials: {complaint}")))
    }

    fn of_subject(&self, subject: &str) -> Option<Error> {
        let is_denied = self.denied_subjects.iter().any(|denied| denied == subject);
        is_denied.then(|| {
            failed(format_args!(
                "the server denied the subscription to `{subject}`; allow `crewmaster.>` and `_INBOX.>`"
            ))
        })
    }
}

fn denied_subject(text: &str) -> Option<&str> {
    let (_, rest) = text.split_once("Violation for Subscription to ")?;
    rest.split(' ').next().map(|subject| subject.trim_matches(['"', '\\']))
}

fn is_about_credentials(text: &str) -> bool {
    let text = text.to_lowercase();
    ["authorization violation", "authentication expired", "authentication revoked"]
        .iter()
        .any(|words| text.contains(words))
}

impl Refusals {
    pub fn note(&self, event: Event) {
        self.0.send_modify(|state| state.note(event));
    }

    /// Forgets a denial, since a new subscription may be allowed where an earlier one was not.
    pub fn forget(&self, subject: &str) {
        self.0.send_if_modified(|state| {
            state.denied_subjects.retain(|denied| denied != subject);
            false
        });
    }

    pub fn of_credentials(&self) -> Option<Error> {
        self.0.borrow().of_credentials()
    }

    /// Waits until the server refuses the credentials or `subject`.
    pub async fn wait_for(&self, subject: &str) -> Error {
        let refusal = |state: &State| state.of_credentials().or_else(|| state.of_subject(subject));
        let mut states = self.0.subscribe();
        loop {
            if let Some(error) = refusal(&states.borrow_and_update()) {
                return error;
            }
            // This cannot fail, since `self` is a sender.
            _ = states.changed().await;
        }
    }
}
