//! What is fixed about a server: where it is, its settings, and how errors speak of it.

use std::collections::HashMap;
use std::fmt::Display;
use std::sync::Arc;
use std::time::Duration;

use http::{HeaderName, HeaderValue};

use super::child::Program;
use super::secrets::Secrets;
use crate::{Error, ErrorKind};

pub(super) enum Address {
    Program(Box<Program>),
    Url(Arc<str>, HashMap<HeaderName, HeaderValue>),
}

/// What the methods of `Endpoint` set.
pub(super) struct Settings {
    pub prefix: Option<String>,
    pub is_trusted: bool,
    pub timeout: Duration,
    pub on_trouble: Arc<dyn Fn(&Error) + Send + Sync>,
}

/// One server. Every error about it is made here, so that none holds a credential.
pub(super) struct Remote {
    /// What errors call the server.
    pub label: String,
    pub address: Address,
    pub settings: Settings,
    pub secrets: Secrets,
}

impl Remote {
    /// An error with the message "the server `label` `what`".
    pub fn error(&self, kind: ErrorKind, what: impl Display) -> Error {
        self.finish(Error::new(kind, what.to_string()))
    }

    /// Like `error`, with `cause` as the source unless that shows a credential.
    pub fn wrap(
        &self,
        kind: ErrorKind,
        what: String,
        cause: impl std::error::Error + Send + Sync + 'static,
    ) -> Error {
        self.finish(Error::new(kind, what).with_source(cause))
    }

    fn finish(&self, error: Error) -> Error {
        let error = error.redacted(|text| self.secrets.hide(text.to_owned()));
        error.map_message(|what| format!("the server `{}` {what}", self.label)).shortened()
    }
}
