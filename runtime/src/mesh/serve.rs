//! A running node: it holds its identity, announces itself, and answers messages.

use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use futures_util::future::{self, BoxFuture};
use futures_util::stream::{self, BoxStream};
use futures_util::{FutureExt, StreamExt};
use serde::Deserialize;
use tokio::time::{MissedTickBehavior, interval, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::claim::Claim;
use super::fan_out::Report;
use super::hosted::Hosted;
use super::roster::{ANNOUNCE, Announcement, HEARTBEAT, ROLL_CALL, Roster};
use super::wire::{DEADLINE, GET_INVENTORY, GET_MANIFEST, Message, Reply, to_bytes, unique_id};
use super::{Bus, Destination, Node, Packet, Reach, SourceError};
use crate::registry::Serving;
use crate::{Binding, Error, ErrorKind, Target};

const MOST_CALLS: usize = 4_096;

struct Member {
    node: Node,
    bus: Arc<dyn Bus>,
    /// The agent tier comes first.
    parts: Vec<Hosted>,
    /// Only a node with the regional or the global tier has one.
    roster: Option<Mutex<Roster>>,
    instance: String,
    tasks: TaskTracker,
}

type Serve = BoxFuture<'static, Result<(), Error>>;

/// Gives the future that serves. It is boxed, so that it is compiled here and not in each user's crate.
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

        let mut inboxes = Vec::new();
        for (index, part) in parts.iter().enumerate() {
            let by_region = (part.destination.target() == Target::Regional)
                .then(|| Reach::Region(region.clone()).route())
                .transpose()?;
            for subject in by_region
                .map(|(_, subject)| subject)
                .into_iter()
                .chain([part.destination.subject()])
            {
                // Shared, so that an action runs once even while two nodes have one identity.
                inboxes.push(
                    bus.subscribe(&subject, true).await?.map(move |packet| (index, packet)).boxed(),
                );
            }
        }
        let roll_calls = bus.subscribe(ROLL_CALL, false).await?;
        let member = Arc::new(Member {
            node,
            bus,
            parts,
            roster,
            instance: unique_id(),
            tasks: TaskTracker::new(),
        });
        member.announce(ANNOUNCE, false).await?;
        settle(&*member.bus).await?;
        Ok(member.serve(claims, stream::select_all(inboxes).boxed(), roll_calls, leave).boxed())
    })
}

impl Member {
    fn identity(&self) -> &Destination {
        &self.parts[0].destination
    }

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

    fn roster<T>(&self, read: impl FnOnce(&Roster) -> T) -> Option<T> {
        let mut roster = self.roster.as_ref()?.lock().unwrap_or_else(PoisonError::into_inner);
        roster.update(self.node.memory);
        Some(read(&roster))
    }

    async fn serve(
        self: Arc<Member>,
        mut claims: Vec<Claim>,
        mut inbox: BoxStream<'static, (usize, Packet)>,
        mut roll_calls: BoxStream<'static, Packet>,
        leave: CancellationToken,
    ) -> Result<(), Error> {
        let mut lost = future::select_all(claims.iter_mut().map(|claim| claim.defend().boxed()));
        let mut beats = interval(HEARTBEAT);
        beats.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            // An announcement that fails is made good by the next.
            tokio::select! {
                (error, ..) = &mut lost => return Err(error),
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

    async fn reply(self: Arc<Member>, part: usize, packet: Packet) {
        let Some(subject) = packet.reply_to() else { return };
        let answered =
            AssertUnwindSafe(self.answer(&self.parts[part], &packet.payload)).catch_unwind().await;
        let reply =
            answered.unwrap_or_else(|_| Err(Error::new(ErrorKind::Panic, "the node panicked")));
        if let Err(error) =
            reply.unwrap_or_else(|error| Reply::failure(&error)).send(&*self.bus, subject).await
        {
            tracing::warn!(%error, "cannot send a reply");
        }
    }

    async fn answer(&self, part: &Hosted, payload: &[u8]) -> Result<Reply, Error> {
        let message: Message = serde_json::from_slice(payload)
            .map_err(|error| invalid(format!("the message is malformed: {error}")))?;
        if let Some(other) =
            message.destination.as_ref().filter(|named| **named != part.destination)
        {
            return Err(invalid(format!(
                "the message is for {other}, but came to {}",
                part.destination
            )));
        } else if self.tasks.len() > MOST_CALLS {
            return Err(Error::new(
                ErrorKind::Unavailable,
                format!("the node has {MOST_CALLS} calls under way"),
            ));
        }
        match message.action.as_str() {
            GET_MANIFEST | GET_INVENTORY if !self.node.capabilities_enabled => Err(Error::new(
                ErrorKind::PermissionDenied,
                "capabilities are disabled on this node",
            )),
            GET_MANIFEST | GET_INVENTORY if message.msg_type() != Binding::DEFAULT_MSG_TYPE => {
                Err(Error::new(
                    ErrorKind::NotFound,
                    format!(
                        "`{}` takes a message of type {}",
                        message.action,
                        Binding::DEFAULT_MSG_TYPE
                    ),
                ))
            }
            GET_MANIFEST => {
                part.manifest_json(&self.node.context).map(|manifest| Reply::json(&manifest))
            }
            GET_INVENTORY if part.destination.target() != Target::Plugin => {
                self.inventory(part, message).await.map(|report| Reply::json(&report))
            }
            _ => {
                let context = self
                    .node
                    .context
                    .serving(Serving { actions: self.tasks.clone(), ..Serving::default() });
                let context =
                    if message.read_only { context.with_read_only(true) } else { context };
                part.call(message, &context).await.map(|output| Reply::of(&output))
            }
        }
    }

    async fn inventory(&self, asked: &Hosted, message: Message) -> Result<Report, Error> {
        #[derive(Deserialize)]
        struct Params {
            scope: Option<String>,
            #[serde(default)]
            include_services: bool,
        }
        let Params { scope, include_services } = serde_json::from_value(message.params.into())
            .map_err(|error| invalid(error.to_string()))?;
        let region = self.identity().region().unwrap_or_default();
        let reach = match (scope.as_deref(), asked.destination.target()) {
            (Some("global"), _) | (None, Target::Global) => Some(Reach::Global),
            (Some("region"), _) | (None, Target::Regional) => {
                Some(Reach::Region(region.to_owned()))
            }
            (Some("node") | None, _) => None,
            (Some(other), _) => {
                return Err(invalid(format!(
                    "`scope` is node, region or global, not `{other:.40}`"
                )));
            }
        };
        let mut report = self.own_report(include_services);
        if let Some(reach) = reach {
            // A tenth of the time is left for the reply to travel.
            let allowed = message
                .timeout_ms
                .map_or(Duration::MAX, Duration::from_millis)
                .min(self.node.deadline)
                / 10
                * 9;
            let (scope, subject) = reach.route()?;
            let is_known_here = reach != Reach::Global
                || self.parts.iter().any(|part| part.destination.target() == Target::Global);
            let Some(mut nodes) = self.roster(Roster::nodes).filter(|_| is_known_here) else {
                return Report::fetch(
                    &*self.bus,
                    &subject,
                    Message::inventory(scope, include_services),
                    allowed,
                )
                .await;
            };
            nodes.retain(|node| {
                node != self.identity() && (reach == Reach::Global || node.region() == Some(region))
            });
            report.gather(&*self.bus, nodes, self.node.in_flight, allowed).await;
            report.scope = scope.to_owned();
        }
        report.errors.sort_by(|a, b| a.source().cmp(b.source()));
        Ok(Report { complete: report.errors.is_empty(), ..report })
    }

    fn own_report(&self, include_services: bool) -> Report {
        let context = &self.node.context;
        let services = || {
            self.parts
                .iter()
                .map(|part| (part.destination.to_string(), part.services(context)))
                .collect()
        };
        let mut report = Report {
            scope: "node".to_owned(),
            services: include_services.then(services),
            ..Report::default()
        };
        for part in &self.parts {
            match part.manifest_json(context) {
                Ok(manifest) => {
                    _ = report.capabilities_by_source.insert(part.destination.to_string(), manifest)
                }
                Err(error) => report.errors.push(SourceError::new(&part.destination, error)),
            }
        }
        report
    }
}

/// Waits until the bus has passed on all that was sent, by sending one more packet to ourselves.
async fn settle(bus: &dyn Bus) -> Result<(), Error> {
    let subject = format!("_INBOX.{}", unique_id());
    let mut echo = bus.subscribe(&subject, false).await?;
    bus.publish(&subject, Vec::new()).await?;
    let message =
        "the bus did not deliver a packet; do its permissions allow `crewmaster.>` and `_INBOX.>`?";
    timeout(DEADLINE, echo.next())
        .await
        .map(drop)
        .map_err(|_| Error::new(ErrorKind::Transport, message))
}

fn invalid(message: String) -> Error {
    Error::new(ErrorKind::InvalidArguments, message)
}
