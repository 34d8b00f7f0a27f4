//! Asks many nodes for their manifests, under one deadline.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use futures_util::{StreamExt, stream};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tokio::time::{Instant, sleep};

use super::wire::{Message, Reply, ask, malformed, no_answer};
use super::{Bus, Destination, SourceError};
use crate::{Error, Service};

/// The reply to `getcapabilityinventory`, with each manifest still as text. The fields are in
/// alphabetical order, which is their order on the wire.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Report {
    pub capabilities_by_source: BTreeMap<String, Arc<RawValue>>,
    #[serde(default)]
    pub complete: bool,
    #[serde(default)]
    pub errors: Vec<SourceError>,
    #[serde(default)]
    pub scope: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub services: Option<BTreeMap<String, Vec<Service>>>,
}

impl Report {
    pub async fn fetch(
        bus: &dyn Bus,
        subject: &str,
        message: Message,
        timeout: Duration,
    ) -> Result<Report, Error> {
        Reply::read_as(&ask(bus, subject, message, timeout).await?)
    }

    /// Asks each node for its report, `in_flight` at a time, and adds the report or an error.
    pub async fn gather(
        &mut self,
        bus: &dyn Bus,
        nodes: Vec<Destination>,
        in_flight: usize,
        allowed: Duration,
    ) {
        let (start, waiting, include_services) =
            (Instant::now(), &AtomicUsize::new(nodes.len()), self.services.is_some());
        let fetch = |node: Destination| async move {
            waiting.fetch_sub(1, Ordering::Relaxed);
            // While other nodes wait to be asked, give up early on a slow one. Otherwise a few
            // frozen nodes could hold every slot until the deadline.
            let give_way = async {
                sleep(allowed / 6).await;
                if waiting.load(Ordering::Relaxed) == 0 {
                    std::future::pending::<()>().await;
                }
            };
            let (subject, message) = (node.subject(), Message::inventory("node", include_services));
            let report = tokio::select! {
                biased;
                report = Report::fetch(bus, &subject, message, allowed.saturating_sub(start.elapsed())) => report,
                () = give_way => Err(no_answer(allowed / 6)),
            };
            (node, report)
        };
        let mut reports = stream::iter(nodes).map(fetch).buffer_unordered(in_flight);
        while let Some((node, report)) = reports.next().await {
            match report {
                Ok(report) => self.absorb(&node, report),
                Err(error) => self.errors.push(SourceError::new(&node, error)),
            }
        }
    }

    /// Adds one node's report, and refuses any manifest that is malformed or is not that node's
    /// own.
    fn absorb(&mut self, node: &Destination, mut report: Report) {
        self.errors.append(&mut report.errors);
        for (source, manifest) in report.capabilities_by_source {
            let is_its_own = source.parse().is_ok_and(|source: Destination| source.may_be_on(node));
            if !is_its_own || self.capabilities_by_source.contains_key(&source) {
                self.errors.push(SourceError::new(
                    node,
                    format!("it speaks for `{source:.200}`, which is not its own"),
                ));
            } else if let Err(error) = serde_json::from_str::<Outline>(manifest.get()) {
                self.errors.push(SourceError::new(source, malformed(error)));
            } else {
                let services =
                    report.services.as_mut().and_then(|services| services.remove_entry(&source));
                self.services
                    .iter_mut()
                    .zip(services)
                    .for_each(|(all, (source, own))| _ = all.insert(source, own));
                self.capabilities_by_source.insert(source, manifest);
            }
        }
    }
}

/// The part of a manifest that a tier checks. Only the client parses all of it.
#[derive(Deserialize)]
#[expect(dead_code, reason = "only its shape matters")]
struct Outline {
    actions: Vec<ActionOutline>,
}

#[derive(Deserialize)]
#[expect(dead_code, reason = "only its shape matters")]
struct ActionOutline {
    name: String,
    binding: IgnoredAny,
}
