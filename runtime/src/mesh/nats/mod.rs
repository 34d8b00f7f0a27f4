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

/// A connection to NATS. Its clones share it, and it reconnects by itself.
#[derive(Clone)]
pub struct NatsBus {
    client: async_nats::Client,
    refusals: Refusals,
}

impl NatsBus {
    /// Connects to a `nats://`, `tls://`, `ws://` or `wss://` URL, or to several with commas
    /// between them. A URL may hold `user:password@` or `token@`. For certificates, see [`NatsOptions`].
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
    /// As [`Transport`](ErrorKind::Transport), if no server takes the connection.
    pub async fn connect(url: &str) -> Result<NatsBus, Error> {
        NatsOptions::new().connect(url).await
    }

    /// As [`connect`](NatsBus::connect), with the text of a `.creds` file.
    ///
    /// # Errors
    ///
    /// As `connect`, and if the text holds no credentials.
    pub async fn connect_with_credentials(url: &str, credentials: &str) -> Result<NatsBus, Error> {
        NatsOptions::new().credentials(credentials).connect(url).await
    }

    /// While it is down, the client would keep a packet and send it late, when its sender has given up.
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
            let subscriber = subscriber.map_err(failed)?;
            client.flush().await.map_err(failed)?;
            Ok(subscriber.map(packet).boxed())
        })
    }

    fn publish<'a>(
        &'a self,
        subject: &'a str,
        payload: Vec<u8>,
    ) -> BoxFuture<'a, Result<(), Error>> {
        Box::pin(async move {
            self.connected()?.publish(subject.to_owned(), payload.into()).await.map_err(failed)?;
            self.client.flush().await.map_err(failed)
        })
    }

    fn request<'a>(
        &'a self,
        subject: &'a str,
        payload: Vec<u8>,
    ) -> BoxFuture<'a, Result<BoxStream<'static, Packet>, Error>> {
        Box::pin(async move {
            let (client, inbox) = (self.connected()?, self.client.new_inbox());
            let replies = client.subscribe(inbox.clone()).await.map_err(failed)?;
            client
                .publish_with_reply(subject.to_owned(), inbox, payload.into())
                .await
                .map_err(failed)?;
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
