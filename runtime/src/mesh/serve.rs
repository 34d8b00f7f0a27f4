//! The life of a node: it claims its identities, subscribes, announces itself, and takes messages
//! until it leaves.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::future::{self, BoxFuture};
use futures_util::stream::{self, BoxStream};
use futures_util::{FutureExt, StreamExt};
use tokio::time::{MissedTickBehavior, interval, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::claim::Claim;
use super::member::Member;
use super::roster::{ANNOUNCE, Announcement, HEARTBEAT, ROLL_CALL, Roster};
use super::wire::{DEADLINE, to_bytes, unique_id};
use super::{Bus, Node, Packet, Reach};
use crate::registry::Load;
use crate::{Error, ErrorKind, Target};

/// How long after `settle` to wait for a refusal that the bus sent before it, but that has not been
/// noticed yet.
const LATE_REFUSAL: Duration = Duration::from_millis(20);

type Serve = BoxFuture<'static, Result<(), Error>>;

/// Joins the fleet, and returns the future that serves. Both futures are boxed so that they are
/// compiled here, and not in each user's crate.
pub(super) fn join(
    node: Node,
    bus: Arc<dyn Bus>,
    leave: CancellationToken,
) -> BoxFuture<'static, Result<Serve, Error>> {
    Box::pin(async move {
        let parts = node.hosted()?;
        parts.iter().try_for_each(|part| part.manifest_json(&node.context).map(drop))?;
        let region = parts[0].destination.region().unwrap_or_default().to_owned();
        let identities = parts.iter().filter_map(|part| match part.destination.target() {
            Target::Regional => Some(format!("region/{region}")),
            Target::Plugin => None,
            _ => Some(part.destination.to_string()),
        });
        let identities: Vec<_> = identities.collect();
        let claims = future::try_join_all(
            identities.into_iter().map(|identity| Claim::take(bus.clone(), identity)),
        )
        .await?;
        let roster =
            if claims.len() > 1 { Some(Mutex::new(Roster::open(&*bus).await?)) } else { None };

        let (mut inboxes, mut subjects) = (Vec::new(), vec![ROLL_CALL.to_owned()]);
        subjects.extend(roster.as_ref().map(|_| ANNOUNCE.to_owned()));
        for (index, part) in parts.iter().enumerate() {
            let by_region = (part.destination.target() == Target::Regional)
                .then(|| Reach::Region(region.clone()).route())
                .transpose()?;
            for subject in by_region
                .map(|(_, subject)| subject)
                .into_iter()
                .chain([part.destination.subject()])
            {
                // A shared subscription, so that an action runs only once even while two nodes have
                // the same identity.
                inboxes.push(
                    bus.subscribe(&subject, true).await?.map(move |packet| (index, packet)).boxed(),
                );
                subjects.push(subject);
            }
        }
        let roll_calls = bus.subscribe(ROLL_CALL, false).await?;
        let member = Arc::new(Member {
            load: Load::new(node.capacity),
            subjects,
            node,
            bus,
            parts,
            roster,
            instance: unique_id(),
            tasks: TaskTracker::new(),
        });
        member.arrive().await?;
        Ok(member.serve(claims, stream::select_all(inboxes).boxed(), roll_calls, leave).boxed())
    })
}

impl Member {
    async fn announce(&self, subject: &str, leaving: bool) -> Result<(), Error> {
        self.bus
            .publish(
                subject,
                to_bytes(&Announcement {
                    node: self.identity().clone(),
                    instance: self.instance.clone(),
                    leaving,
                }),
            )
            .await
    }

    /// Announces the node, unless the bus has denied one of its subscriptions.
    async fn arrive(&self) -> Result<(), Error> {
        settle(&*self.bus).await?;
        if let Ok(refusal) = timeout(LATE_REFUSAL, self.refusal()).await {
            return Err(refusal);
        }
        self.announce(ANNOUNCE, false).await?;
        settle(&*self.bus).await
    }

    /// Completes when the bus refuses any of the node's subscriptions.
    async fn refusal(&self) -> Error {
        future::select_all(self.subjects.iter().map(|subject| self.bus.refusal(subject))).await.0
    }

    /// Answers messages and sends heartbeats, until the node is told to leave or loses its place.
    async fn serve(
        self: Arc<Member>,
        mut claims: Vec<Claim>,
        mut inbox: BoxStream<'static, (usize, Packet)>,
        mut roll_calls: BoxStream<'static, Packet>,
        leave: CancellationToken,
    ) -> Result<(), Error> {
        let mut lost = future::select_all(claims.iter_mut().map(|claim| claim.defend().boxed()));
        let mut refusal = self.refusal().boxed();
        let mut beats = interval(HEARTBEAT);
        beats.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            // A failed announcement is ignored, since the next heartbeat makes up for it.
            tokio::select! {
                (error, ..) = &mut lost => return Err(error),
                error = &mut refusal => return Err(error),
                () = leave.cancelled() => break,
                _ = beats.tick() => {
                    self.roster(|_| ());
                    _ = self.announce(ANNOUNCE, false).await;
                }
                Some(call) = roll_calls.next() => {
                    _ = self.announce(call.reply_to().unwrap_or(ANNOUNCE), false).await;
                }
                Some((part, packet)) = inbox.next() => {
                    self.tasks.spawn(self.clone().reply(part, packet));
                }
            }
        }
        drop((lost, inbox, roll_calls));
        drop(claims);
        let told = self.announce(ANNOUNCE, true).await.and(settle(&*self.bus).await);
        self.tasks.close();
        self.tasks.wait().await;
        told
    }
}

/// Waits until the bus has processed everything sent so far, by sending one more packet to
/// ourselves.
async fn settle(bus: &dyn Bus) -> Result<(), Error> {
    let subject = format!("_INBOX.{}", unique_id());
    let mut echo = bus.subscribe(&subject, false).await?;
    bus.publish(&subject, Vec::new()).await?;
    let message =
        "the bus did not deliver a packet; do its permissions allow `crewmaster.>` and `_INBOX.>`?";
    tokio::select! {
        biased;
        echo = timeout(DEADLINE, echo.next()) => echo.map(drop).map_err(|_| Error::new(ErrorKind::Transport, message)),
        refusal = bus.refusal(&subject) => Err(refusal),
    }
}
