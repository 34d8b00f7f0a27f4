//! The mesh's bus on NATS.

mod options;
mod refusals;

use std::fmt::Display;

use async_nats::connection::State;
use async_nats::{Message, StatusCode};
use futures_util::StreamExt;
use futures_util::future::{self, BoxFuture};
use futures_util::stream::BoxStream;

pub use self::options::NatsOptions;
use self::refusals::Refusals;
use super::{Bus, Packet};
use crate::{Error, ErrorKind};

/// A connection to NATS, which reconnects by itself. Clones share the connection.
#[derive(Clone)]
pub struct NatsBus {
    client: async_nats::Client,
    refusals: Refusals,
}

impl NatsBus {
    /// Connects to a `nats://`, `tls://`, `ws://` or `wss://` URL, or to several separated by
    /// commas. A URL may include `user:password@` or `token@`. For certificates, see
    /// [`NatsOptions`].
    ///
    /// ```no_run
    /// use crewmaster::mesh::{NatsBus, Node};
    ///
    /// # #[tokio::main] async fn main() -> Result<(), crewmaster::Error> {
    /// let bus = NatsBus::connect("nats://localhost:4222").await?;
    /// Node::new("west", "pump-1").tools(crewmaster::Registry::collect()?).start(bus).await?.wait().await
    /// # }
    /// ```
    ///
    /// # Errors
    ///
    /// Fails with [`Transport`](ErrorKind::Transport) if no server accepts the connection.
    pub async fn connect(url: &str) -> Result<NatsBus, Error> {
        NatsOptions::new().connect(url).await
    }

    /// Like [`connect`](NatsBus::connect), with the text of a `.creds` file.
    ///
    /// # Errors
    ///
    /// Fails as `connect` does, or if the text holds no credentials.
    pub async fn connect_with_credentials(url: &str, credentials: &str) -> Result<NatsBus, Error> {
        NatsOptions::new().credentials(credentials).connect(url).await
    }

    /// The client, if it is connected. While it is not, it would buffer a packet and send it late,
    /// after its sender had given up.
    fn connected(&self) -> Result<&async_nats::Client, Error> {
        if self.client.connection_state() == State::Connected {
            Ok(&self.client)
        } else {
            Err(self.refusals.of_credentials().unwrap_or_else(|| failed("the connection is down")))
        }
    }
}

fn failed(cause: impl Display) -> Error {
    Error::new(ErrorKind::Transport, format!("NATS: {cause}"))
}

/// Like `failed`, and keeps the client's error as the source.
fn caused_by(cause: impl std::error::Error + Send + Sync + 'static) -> Error {
    failed(&cause).with_source(cause)
}

fn packet(message: Message) -> Packet {
    Packet::new(message.payload.into(), message.reply.map(|subject| subject.to_string()))
}

impl Bus for NatsBus {
    fn subscribe<'a>(
        &'a self,
        subject: &'a str,
        share: bool,
    ) -> BoxFuture<'a, Result<BoxStream<'static, Packet>, Error>> {
        Box::pin(async move {
            let (client, subject) = (self.connected()?, subject.to_owned());
            self.refusals.forget(&subject);
            let subscriber = if share {
                client.queue_subscribe(subject, "crewmaster".to_owned()).await
            } else {
                client.subscribe(subject).await
            };
            let subscriber = subscriber.map_err(caused_by)?;
            client.flush().await.map_err(caused_by)?;
            Ok(subscriber.map(packet).boxed())
        })
    }

    fn publish<'a>(
        &'a self,
        subject: &'a str,
        payload: Vec<u8>,
    ) -> BoxFuture<'a, Result<(), Error>> {
        Box::pin(async move {
            self.connected()?
                .publish(subject.to_owned(), payload.into())
                .await
                .map_err(caused_by)?;
            self.client.flush().await.map_err(caused_by)
        })
    }

    fn request<'a>(
        &'a self,
        subject: &'a str,
        payload: Vec<u8>,
    ) -> BoxFuture<'a, Result<BoxStream<'static, Packet>, Error>> {
        Box::pin(async move {
            let (client, inbox) = (self.connected()?, self.client.new_inbox());
            let replies = client.subscribe(inbox.clone()).await.map_err(caused_by)?;
            client
                .publish_with_reply(subject.to_owned(), inbox, payload.into())
                .await
                .map_err(caused_by)?;
            Ok(replies
                .take_while(|reply| future::ready(reply.status != Some(StatusCode::NO_RESPONDERS)))
                .map(packet)
                .boxed())
        })
    }

    fn refusal<'a>(&'a self, subject: &'a str) -> BoxFuture<'a, Error> {
        Box::pin(self.refusals.wait_for(subject))
    }

    fn max_payload(&self) -> usize {
        self.client.max_payload()
    }
}

impl std::fmt::Debug for NatsBus {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_tuple("NatsBus").field(&self.client.connection_state()).finish()
    }
}
