//! What is known of a request's caller: from the server, and from whatever stands in front of it.

use rmcp::RoleServer;
use rmcp::service::RequestContext;

use super::Server;
use crate::{Context, Identity};

pub(super) type Request = RequestContext<RoleServer>;

/// What was attached to a request, or to the HTTP request that carried it.
pub(super) fn attached<T: Send + Sync + 'static>(request: &Request) -> Option<&T> {
    request.extensions.get().or_else(|| carrier(request)?.extensions.get())
}

/// The HTTP request that carried this one, whether the HTTP server is ours or the host's.
pub(super) fn carrier(request: &Request) -> Option<&http::request::Parts> {
    request.extensions.get()
}

impl Server {
    pub(super) fn context_of(&self, request: &Request) -> Context {
        self.context_with(attached(request), attached(request))
    }

    /// A context replaces the server's, and an identity is added to it.
    pub(super) fn context_with(&self, own: Option<&Context>, caller: Option<&Identity>) -> Context {
        let context = match own {
            Some(own) => {
                own.clone().with_read_only(own.is_read_only() || self.context.is_read_only())
            }
            None => self.context.clone(),
        };
        caller.cloned().into_iter().fold(context, Context::with_identity)
    }
}

/// Whether the request is of a revision before 2026-07-28.
pub(super) fn is_of_old_revision(request: &Request) -> bool {
    request.protocol_version().is_none_or(|version| version.has_initialize())
}
