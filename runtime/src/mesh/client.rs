//! [`Client`], which takes inventories of a fleet and calls its tools.

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use serde_json::Value;

use super::address::routing_params;
use super::fan_out::Report;
use super::wire::{DEADLINE, Message, Reply, ask};
use super::{Bus, Destination, Inventory, Reach, compress};
use crate::{Binding, Call, Catalog, Error, ErrorKind, Output, Registry, Target, Tool};

/// Time added to a tool's own timeout, so that the node's own report of a timeout can arrive.
const TRAVEL_TIME: Duration = Duration::from_secs(1);

/// Takes inventories of a fleet, and calls its tools. A client is not a member of the fleet, and
/// never sends a message twice.
#[derive(Clone)]
#[must_use]
pub struct Client {
    pub(super) bus: Arc<dyn Bus>,
    deadline: Duration,
    timeout: Duration,
}

impl Client {
    /// A client on this bus.
    pub fn new(bus: impl Bus) -> Client {
        Client { bus: Arc::new(bus), deadline: DEADLINE, timeout: Duration::from_secs(30) }
    }

    /// Sets how long an inventory may take. The default is 12 seconds.
    pub fn deadline(self, deadline: Duration) -> Client {
        Client { deadline, ..self }
    }

    /// Sets how long to wait for a tool that has no timeout of its own. The default is 30 seconds.
    pub fn timeout(self, timeout: Duration) -> Client {
        Client { timeout, ..self }
    }

    /// The tools of every node in `scope`. A node that fails to answer becomes one of the
    /// inventory's [errors](Inventory::errors).
    ///
    /// # Errors
    ///
    /// Fails if the tier that is asked is not running, refuses, or does not answer.
    pub async fn get_capability_inventory(
        &self,
        scope: &Reach,
        include_services: bool,
    ) -> Result<Inventory, Error> {
        let (scope, subject) = scope.route()?;
        let report = Report::fetch(
            &*self.bus,
            &subject,
            Message::inventory(scope, include_services),
            self.deadline,
        )
        .await;
        let tier = subject.trim_start_matches("crewmaster.").replace('.', "/");
        let report = report.map_err(|error| error.map_message(|why| format!("{tier}: {why}")))?;
        // Parsing a large fleet's manifests would stall the caller's other tasks.
        let read = tokio::task::spawn_blocking(|| Inventory::of(report)).await;
        read.map_err(|error| Error::wrap(ErrorKind::Panic, "cannot read the inventory", error))
    }

    /// Sends one message as it is, such as `getcapabilities`. Nothing is compressed or
    /// decompressed.
    ///
    /// # Errors
    ///
    /// Fails with [`NoDestination`](ErrorKind::NoDestination), [`Timeout`](ErrorKind::Timeout), or
    /// the error that the node replies with.
    pub async fn send(
        &self,
        destination: &Destination,
        msg_type: &str,
        action: &str,
        params: Value,
    ) -> Result<Output, Error> {
        let Value::Object(params) = params else {
            return Err(Error::new(
                ErrorKind::InvalidArguments,
                "the parameters have to be an object",
            ));
        };
        let message = Message {
            msg_type: Some(msg_type.to_owned()),
            action: action.to_owned(),
            params,
            ..Message::default()
        };
        self.exchange(destination, message, self.timeout).await
    }

    async fn exchange(
        &self,
        destination: &Destination,
        message: Message,
        timeout: Duration,
    ) -> Result<Output, Error> {
        let message = Message { destination: Some(destination.clone()), ..message };
        let reply = ask(&*self.bus, &destination.subject(), message, timeout).await;
        reply
            .and_then(|reply| Reply::read(&reply))
            .map_err(|error| error.map_message(|why| format!("{destination}: {why}")))
    }

    /// A registry of the catalog's tools, in which each call is sent over the bus to the
    /// destination that its routing parameters name.
    ///
    /// # Errors
    ///
    /// Fails if a tool has no target, or is named `request_capability`.
    pub fn runner(&self, catalog: &Catalog) -> Result<Registry, Error> {
        let (mut registry, mut tools) = (Registry::new(), Vec::new());
        let mut taken: HashSet<_> =
            catalog.actions().map(|action| action.name().to_owned()).collect();
        for (action, manifest) in catalog.actions_with_manifest() {
            let target = action.binding.target.ok_or_else(|| {
                Error::validation(format!("`{}` has no target to send it to", action.name()))
            })?;
            let timeout = action.timeout().map_or(self.timeout, |own| {
                own.saturating_mul(action.retries.saturating_add(1)).saturating_add(TRAVEL_TIME)
            });
            let (client, binding) = (self.clone(), Arc::new(action.binding.clone()));
            let tool = Tool::new(action.schema.clone(), move |call| {
                client.clone().run(call, binding.clone(), target, timeout)
            });
            // The node applies the timeout and the retries, so they are cleared here. Aliases are
            // dropped if one of them is the name of another source's tool.
            let has_own_aliases = action.alias_names().all(|alias| taken.insert(alias));
            let tool = tool.edit(|tool| {
                tool.action = crate::Action { timeout_ms: None, retries: 0, ..action.clone() };
                if !has_own_aliases {
                    tool.action.binding.aliases.clear();
                }
                (tool.manifest, tool.forwards, tool.has_default_timeout) =
                    (Some(manifest), true, false);
            });
            tools.push((tool, action.scopes.clone()));
        }
        registry.register_all(tools).map(|()| registry)
    }

    /// Sends one call to its node, with compression in both directions.
    fn run(
        self,
        call: Call,
        binding: Arc<Binding>,
        target: Target,
        timeout: Duration,
    ) -> BoxFuture<'static, Result<Output, Error>> {
        Box::pin(async move {
            let (tool, most_bytes) =
                (call.name().to_owned(), call.context().argument_policy().most_bytes);
            let read_only = call.context().is_read_only();
            let mut params =
                call.into_arguments().as_object_mut().map(std::mem::take).unwrap_or_default();
            let ids: Vec<_> = routing_params(target)
                .iter()
                .map(|name| params.remove(*name).unwrap_or_default())
                .collect();
            let ids: Vec<_> = ids.iter().map(|id| id.as_str().unwrap_or_default()).collect();
            let destination = Destination::new(target, &ids)
                .map_err(|error| Error::new(ErrorKind::InvalidArguments, error.to_string()))?;
            compress::pack(&mut params, binding.compressed_params().iter().map(String::as_str));
            let (msg_type, action) =
                (Some(binding.msg_type().to_owned()), binding.action().to_owned());
            let output = self
                .exchange(
                    &destination,
                    Message {
                        msg_type,
                        action,
                        tool: Some(tool),
                        params,
                        read_only,
                        ..Message::default()
                    },
                    timeout,
                )
                .await?;
            if binding.compressed_returns().next().is_none() {
                return Ok(output);
            }
            compress::with_fields(output, |fields| {
                compress::unpack(
                    fields,
                    binding.compressed_returns(),
                    most_bytes,
                    ErrorKind::Transport,
                )
            })
            .map_err(|error| error.map_message(|why| format!("{destination}: {why}")))
        })
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Client").field("deadline", &self.deadline).finish_non_exhaustive()
    }
}
