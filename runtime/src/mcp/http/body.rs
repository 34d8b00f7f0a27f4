//! Reads request bodies, with limits on the size and time of each and on the memory of all.

use std::time::Duration;

use axum_core::body::{Body, BodyDataStream};
use futures_util::StreamExt;
use http::{HeaderMap, header};
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::timeout;

use crate::mcp::message::over_limit;
use crate::mcp::work::CALL_GRACE;
use crate::registry::busy;
use crate::{Error, ErrorKind};

/// Memory is reserved in units of this size. A body of one unit reserves none, so it never waits.
const UNIT: usize = 64 << 10;
/// How many bodies of the largest size may be in memory at once.
const LARGEST_AT_ONCE: usize = 3;

/// The limits on bodies, shared by all the requests of one server.
pub(super) struct Bodies {
    largest: usize,
    timeout: Duration,
    room: Semaphore,
}

/// A whole body, which holds its reservation of memory until it is dropped.
pub(super) struct Received<'a> {
    pub bytes: Vec<u8>,
    room: Option<SemaphorePermit<'a>>,
}

fn units(bytes: usize) -> u32 {
    bytes.div_ceil(UNIT).min(1 << 24) as u32
}

impl Bodies {
    pub fn new(largest: usize, timeout: Duration) -> Bodies {
        Bodies { largest, timeout, room: Semaphore::new(units(largest) as usize * LARGEST_AT_ONCE) }
    }

    pub async fn read(&self, headers: &HeaderMap, body: Body) -> Result<Received<'_>, Error> {
        let length = headers.get(header::CONTENT_LENGTH).and_then(|length| length.to_str().ok());
        let expected = length.and_then(|length| length.parse().ok()).unwrap_or(self.largest);
        let mut chunks = body.into_data_stream();
        let Ok(received) = timeout(self.timeout, self.collect(&mut chunks, expected)).await else {
            let message = format!("the request did not arrive whole in {:?}", self.timeout);
            return Err(Error::new(ErrorKind::Timeout, message));
        };
        if received.is_err() {
            // Most clients read no answer until they have sent the whole body, so read the rest and
            // discard it.
            tokio::spawn(timeout(CALL_GRACE, discard(chunks)));
        }
        received
    }

    /// Reads the chunks of a body, which is expected to have `expected` bytes.
    async fn collect(
        &self,
        chunks: &mut BodyDataStream,
        expected: usize,
    ) -> Result<Received<'_>, Error> {
        let too_large = || over_limit("the message", self.largest);
        if expected > self.largest {
            return Err(too_large());
        }
        let mut received = Received { bytes: Vec::new(), room: None };
        while let Some(chunk) = chunks.next().await {
            let chunk =
                chunk.map_err(|error| crate::mcp::failed("cannot read the request", error))?;
            let length = received.bytes.len() + chunk.len();
            if length > self.largest {
                return Err(too_large());
            }
            if length > UNIT && received.room.is_none() {
                received.room = Some(self.reserve(expected).await?);
            }
            received.bytes.extend_from_slice(&chunk);
        }
        Ok(received)
    }

    async fn reserve(&self, bytes: usize) -> Result<SemaphorePermit<'_>, Error> {
        let room = timeout(self.timeout / 4, self.room.acquire_many(units(bytes))).await;
        room.ok().and_then(Result::ok).ok_or_else(|| busy("too many large requests are arriving"))
    }
}

async fn discard(mut chunks: BodyDataStream) {
    while let Some(Ok(_)) = chunks.next().await {}
}
