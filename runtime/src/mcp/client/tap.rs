//! Handles a server's notifications in the transport, before rmcp sees them.
//!
//! rmcp would spawn a task for each, so progress could arrive after its result, and a flood of
//! notifications would pile up in memory.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use rmcp::RoleClient;
use rmcp::model::{
    ClientJsonRpcMessage, GetExtensions, GetMeta, JsonRpcMessage, ProgressNotificationParam,
    ProgressToken, ServerJsonRpcMessage, ServerNotification,
};
use rmcp::transport::Transport;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use crate::Context;

/// What a connection has heard from its server, apart from answers.
#[derive(Default)]
pub(super) struct News {
    pub list_changed: Notify,
    /// Cancelled once the connection should get no more requests.
    pub ended: CancellationToken,
    callers: Mutex<HashMap<ProgressToken, Weak<Caller>>>,
}

/// The caller that waits for a call's progress. rmcp chooses the progress token only as it sends,
/// so a `Weak<Caller>` travels in the request's extensions until `Tap::send` can pair the two.
pub(super) struct Caller {
    pub context: Context,
    pub progressed: Notify,
}

impl News {
    pub fn callers(&self) -> MutexGuard<'_, HashMap<ProgressToken, Weak<Caller>>> {
        self.callers.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn pass_on(&self, report: &ProgressNotificationParam) {
        let caller = self.callers().get(&report.progress_token).and_then(Weak::upgrade);
        if let Some(caller) = caller {
            let message = report.message.as_deref();
            caller.context.report_progress(report.progress, report.total, message);
            caller.progressed.notify_one();
        }
    }
}

/// Wraps a transport, and diverts its notifications to `News`.
pub(super) struct Tap<T>(pub T, pub Arc<News>);

impl<T: Transport<RoleClient>> Transport<RoleClient> for Tap<T> {
    type Error = T::Error;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = Result<(), T::Error>> + Send + 'static {
        if let JsonRpcMessage::Request(sent) = &message
            && let Some(caller) = sent.request.extensions().get::<Weak<Caller>>()
            && let Some(token) = sent.request.get_meta().get_progress_token()
        {
            let mut callers = self.1.callers();
            // A caller that has already left would never remove its entry.
            if caller.strong_count() > 0 {
                callers.insert(token, caller.clone());
            }
        }
        self.0.send(message)
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        while let Some(message) = self.0.receive().await {
            let JsonRpcMessage::Notification(heard) = &message else { return Some(message) };
            match &heard.notification {
                ServerNotification::ProgressNotification(report) => self.1.pass_on(&report.params),
                ServerNotification::ToolListChangedNotification(_) => {
                    self.1.list_changed.notify_one();
                }
                ServerNotification::CancelledNotification(_)
                | ServerNotification::SubscriptionsAcknowledgedNotification(_) => {
                    return Some(message);
                }
                _ => {}
            }
            tokio::task::consume_budget().await;
        }
        self.1.ended.cancel();
        None
    }

    async fn close(&mut self) -> Result<(), T::Error> {
        self.1.ended.cancel();
        self.0.close().await
    }
}
