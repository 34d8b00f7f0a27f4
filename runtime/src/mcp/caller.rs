//! Finds out who made a request, from the server's settings and from any layer in front of it.

use rmcp::RoleServer;
use rmcp::service::RequestContext;

use super::Server;
use crate::{Context, Identity};

pub(super) type Request = RequestContext<RoleServer>;

/// The `T` among the extensions of the request, or of the HTTP request that carried it.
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

    /// The context for one request. A layer's `own` context replaces the server's, except that
    /// read-only stays on, and the `caller` is added to it.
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

/// Whether the request uses a revision before 2026-07-28, which has sessions and a handshake.
pub(super) fn is_of_old_revision(request: &Request) -> bool {
    request.protocol_version().is_none_or(|version| version.has_initialize())
}
