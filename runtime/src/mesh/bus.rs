//! The [`Bus`] trait, which abstracts the mesh's transport.

use futures_util::future::BoxFuture;
use futures_util::stream::BoxStream;

use crate::Error;

/// A publish-subscribe transport for the mesh's messages. Subjects match exactly, and delivery is
/// at most once.
pub trait Bus: Send + Sync + 'static {
    /// Subscribes to a subject, from when the future completes until the stream is dropped. Among
    /// the subscribers that set `share`, each packet goes to only one.
    fn subscribe<'a>(
        &'a self,
        subject: &'a str,
        share: bool,
    ) -> BoxFuture<'a, Result<BoxStream<'static, Packet>, Error>>;

    /// Sends a packet, whether or not anyone listens.
    fn publish<'a>(
        &'a self,
        subject: &'a str,
        payload: Vec<u8>,
    ) -> BoxFuture<'a, Result<(), Error>>;

    /// Sends a packet, and returns a stream of every reply to it. The stream ends only if the bus
    /// knows that no one is subscribed.
    fn request<'a>(
        &'a self,
        subject: &'a str,
        payload: Vec<u8>,
    ) -> BoxFuture<'a, Result<BoxStream<'static, Packet>, Error>>;

    /// Completes, with the reason, once the bus refuses to deliver on a subject that was subscribed
    /// to. A connection that is merely down does not count. By default it never completes.
    fn refusal<'a>(&'a self, subject: &'a str) -> BoxFuture<'a, Error> {
        let _ = subject;
        Box::pin(std::future::pending())
    }

    /// The size in bytes of the largest payload.
    fn max_payload(&self) -> usize;
}

/// One message as a [`Bus`] delivers it.
#[derive(Clone, Debug)]
pub struct Packet {
    pub(super) payload: Vec<u8>,
    pub(super) reply_to: Option<String>,
}

impl Packet {
    /// A packet whose replies go to the subject `reply_to`.
    pub fn new(payload: Vec<u8>, reply_to: Option<String>) -> Packet {
        Packet { payload, reply_to }
    }

    /// The packet's bytes.
    pub fn payload(&self) -> &[u8] {
        &self.payload
    }

    /// The subject to publish replies on.
    pub fn reply_to(&self) -> Option<&str> {
        self.reply_to.as_deref()
    }
}
