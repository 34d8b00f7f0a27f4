//! [`LocalBus`]: a bus within one process, for tests and single-process fleets.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use futures_util::future::{self, BoxFuture};
use futures_util::stream::{self, BoxStream};
use tokio::sync::mpsc::{self, UnboundedSender};

use super::{Bus, Packet, wire};
use crate::Error;

/// A bus within one process. Its clones are the same bus.
#[derive(Clone, Debug, Default)]
pub struct LocalBus(Arc<Mutex<HashMap<String, Vec<Listener>>>>);

#[derive(Debug)]
struct Listener {
    sender: UnboundedSender<Packet>,
    shares: bool,
}

struct Subscription {
    bus: LocalBus,
    subject: String,
    receiver: mpsc::UnboundedReceiver<Packet>,
}

impl Drop for Subscription {
    fn drop(&mut self) {
        self.receiver.close();
        let mut subjects = self.bus.subjects();
        let mut listeners = subjects.remove(&self.subject).unwrap_or_default();
        listeners.retain(|listener| !listener.sender.is_closed());
        subjects.extend((!listeners.is_empty()).then(|| (self.subject.clone(), listeners)));
    }
}

impl LocalBus {
    /// A new bus, which is not connected to any other.
    pub fn new() -> LocalBus {
        LocalBus::default()
    }

    fn subjects(&self) -> MutexGuard<'_, HashMap<String, Vec<Listener>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn listen(&self, subject: &str, shares: bool) -> BoxStream<'static, Packet> {
        let (sender, receiver) = mpsc::unbounded_channel();
        self.subjects().entry(subject.to_owned()).or_default().push(Listener { sender, shares });
        let subscription =
            Subscription { bus: self.clone(), subject: subject.to_owned(), receiver };
        Box::pin(stream::unfold(subscription, async |mut own| {
            own.receiver.recv().await.map(|packet| (packet, own))
        }))
    }

    /// Delivers a packet, and returns whether anyone was subscribed.
    fn send(&self, subject: &str, packet: &Packet) -> bool {
        let subjects = self.subjects();
        let all = subjects.get(subject).into_iter().flatten();
        let chosen = all
            .clone()
            .filter(|listener| !listener.shares)
            .chain(all.filter(|listener| listener.shares).take(1));
        chosen.filter(|listener| listener.sender.send(packet.clone()).is_ok()).count() > 0
    }
}

impl Bus for LocalBus {
    fn subscribe<'a>(
        &'a self,
        subject: &'a str,
        share: bool,
    ) -> BoxFuture<'a, Result<BoxStream<'static, Packet>, Error>> {
        Box::pin(future::ok(self.listen(subject, share)))
    }

    fn publish<'a>(
        &'a self,
        subject: &'a str,
        payload: Vec<u8>,
    ) -> BoxFuture<'a, Result<(), Error>> {
        self.send(subject, &Packet::new(payload, None));
        Box::pin(future::ok(()))
    }

    fn request<'a>(
        &'a self,
        subject: &'a str,
        payload: Vec<u8>,
    ) -> BoxFuture<'a, Result<BoxStream<'static, Packet>, Error>> {
        let inbox = format!("_INBOX.{}", wire::unique_id());
        let replies = self.listen(&inbox, false);
        let is_heard = self.send(subject, &Packet::new(payload, Some(inbox)));
        Box::pin(future::ok(if is_heard { replies } else { Box::pin(stream::empty()) }))
    }

    fn max_payload(&self) -> usize {
        32 << 20
    }
}
