//! Keeps two nodes from having the same identity. NATS would silently split the traffic between
//! them.

use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::BoxStream;
use serde::{Deserialize, Serialize};
use tokio::time::{interval, timeout};

use super::roster::HEARTBEAT;
use super::wire::{to_bytes, unique_id, unix_time};
use super::{Bus, Packet};
use crate::Error;

/// How long to wait for the holder of an identity to answer a probe.
const PROBE_TIMEOUT: Duration = Duration::from_secs(1);
/// How long a new claim waits to be challenged by one that was made at the same time.
const CHALLENGE_WINDOW: Duration = Duration::from_millis(100);

/// A node's claim to an identity. Of two claims, the lesser wins: a running node beats a starting
/// one, and then the older beats the newer.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Holder {
    is_starting: bool,
    since_ms: u64,
    instance: String,
}

pub(super) struct Claim {
    bus: Arc<dyn Bus>,
    identity: String,
    own: Holder,
    rivals: BoxStream<'static, Packet>,
}

fn subject(identity: &str) -> String {
    format!("crewmaster.claim.{}", identity.replace('/', "."))
}

fn taken(identity: &str) -> Error {
    Error::validation(format!("another live node is already `{identity}`"))
}

impl Claim {
    /// Claims an identity, or fails if a live node has it.
    pub async fn take(bus: Arc<dyn Bus>, identity: String) -> Result<Claim, Error> {
        let probe = async |identity: &str| {
            Ok::<_, Error>(
                timeout(PROBE_TIMEOUT, bus.request(&subject(identity), Vec::new()).await?.next())
                    .await
                    .ok(),
            )
        };
        let is_held = match probe(&identity).await? {
            Some(answer) => answer.is_some(),
            // No answer means a frozen holder, unless a wildcard subscriber keeps the bus from
            // saying "no responders". Probing a subject that no one holds tells which.
            None => probe(&format!("nobody/{}", unique_id())).await?.is_some(),
        };
        if is_held {
            return Err(taken(&identity));
        }
        let since_ms = unix_time().as_millis() as u64;
        let own = Holder { is_starting: true, since_ms, instance: unique_id() };
        let mut claim =
            Claim { rivals: bus.subscribe(&subject(&identity), false).await?, bus, identity, own };
        if let Ok(lost) = timeout(CHALLENGE_WINDOW, claim.defend()).await {
            return Err(lost);
        }
        claim.own.is_starting = false;
        Ok(claim)
    }

    /// Keeps announcing the claim and answering probes. It returns only if an older holder appears,
    /// as one may when a split network heals, or if the bus refuses the subscription.
    pub async fn defend(&mut self) -> Error {
        let (subject, mut beats) = (subject(&self.identity), interval(HEARTBEAT));
        let mut refusal = self.bus.refusal(&subject);
        loop {
            let to = tokio::select! {
                error = &mut refusal => return error,
                _ = beats.tick() => None,
                Some(packet) = self.rivals.next() => match serde_json::from_slice::<Holder>(&packet.payload) {
                    Ok(rival) if rival.instance == self.own.instance => continue,
                    Ok(rival) if rival < self.own => return taken(&self.identity),
                    Ok(_) => None,
                    Err(_) if packet.reply_to.is_some() => packet.reply_to,
                    Err(_) => continue,
                },
            };
            // A failure is harmless: while the bus is down, there is no rival to tell.
            _ = self.bus.publish(to.as_ref().unwrap_or(&subject), to_bytes(&self.own)).await;
        }
    }
}
