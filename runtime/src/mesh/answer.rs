//! How a running node answers a message.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use serde::Deserialize;
use tokio::time::Instant;

use super::fan_out::Report;
use super::hosted::Hosted;
use super::member::Member;
use super::roster::Roster;
use super::wire::{GET_INVENTORY, GET_MANIFEST, Message, Reply};
use super::{Packet, Reach, SourceError};
use crate::footprint::{self, footprint};
use crate::registry::{Serving, Ticket};
use crate::{Binding, Error, ErrorKind, Target};

impl Member {
    /// Answers a packet that came for the hosted part with index `part`.
    pub async fn reply(self: Arc<Member>, part: usize, packet: Packet) {
        let Some(subject) = packet.reply_to() else { return };
        let answer = async {
            let (message, ticket) = self.admit(&packet.payload)?;
            self.answer(&self.parts[part], message, &ticket).await
        };
        let answered = AssertUnwindSafe(answer).catch_unwind().await;
        let reply =
            answered.unwrap_or_else(|_| Err(Error::new(ErrorKind::Panic, "the node panicked")));
        if let Err(error) =
            reply.unwrap_or_else(|error| Reply::failure(&error)).send(&*self.bus, subject).await
        {
            tracing::warn!(%error, "cannot send a reply");
        }
    }

    /// Parses a message, if it is within the limits and the node has room for it.
    fn admit(&self, payload: &[u8]) -> Result<(Message, Arc<Ticket>), Error> {
        #[derive(Deserialize)]
        #[serde(expecting = "a message")]
        struct Heading {
            action: String,
        }
        let malformed = |error| invalid(format!("the message is malformed: {error}"));
        footprint::check(payload, self.node.context.argument_policy().most_bytes)?;
        let Heading { action } = serde_json::from_slice(payload).map_err(malformed)?;
        let ticket = self.load.admit_now(&action, payload.len() + footprint(payload))?;
        Ok((serde_json::from_slice(payload).map_err(malformed)?, ticket))
    }

    /// Runs a tool, unless the caller's deadline has already passed.
    async fn call(
        &self,
        part: &Hosted,
        message: Message,
        ticket: &Arc<Ticket>,
    ) -> Result<Reply, Error> {
        let time_left = message.time_left(self.node.clock_skew);
        if time_left == Some(Duration::ZERO) {
            let why = "the call did not run: it came after its deadline, or the two clocks differ";
            return Err(Error::new(ErrorKind::Timeout, why));
        }
        let context = self.node.context.serving(Serving {
            deadline: time_left.and_then(|left| Instant::now().checked_add(left)),
            actions: self.tasks.clone(),
            ticket: Some(Arc::downgrade(ticket) as _),
            ..Serving::default()
        });
        let context = if message.read_only { context.with_read_only(true) } else { context };
        part.call(message, &context).await.map(|output| Reply::of(&output))
    }

    /// Answers the two built-in actions itself, and calls a tool for any other.
    async fn answer(
        &self,
        part: &Hosted,
        message: Message,
        ticket: &Arc<Ticket>,
    ) -> Result<Reply, Error> {
        if let Some(other) =
            message.destination.as_ref().filter(|named| **named != part.destination)
        {
            return Err(invalid(format!(
                "the message is for {other}, but came to {}",
                part.destination
            )));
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
            _ => self.call(part, message, ticket).await,
        }
    }

    /// Answers `getcapabilityinventory`. For a region or the fleet, it asks the other nodes if it
    /// runs that tier, and otherwise forwards the request to the node that does.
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
            // Keep a tenth of the time for the reply to travel.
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

    /// The report of this node alone.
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

fn invalid(message: String) -> Error {
    Error::new(ErrorKind::InvalidArguments, message).shortened()
}
