//! One tier or plugin that a node hosts: its manifest, and the calls of its actions.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use serde_json::value::{RawValue, to_raw_value};

use super::address::{routing_params, tier_name};
use super::wire::{GET_INVENTORY, GET_MANIFEST, Message};
use super::{Destination, compress};
use crate::nearest::suggestion;
use crate::{
    Action, Catalog, Context, Error, ErrorKind, Manifest, Output, Registry, Service, Target, Tool,
    ToolSource,
};

#[derive(Clone)]
pub(super) struct Hosted {
    pub destination: Destination,
    pub source: Arc<dyn ToolSource>,
}

/// A registry's manifest as JSON, for each of the four tiers. The registry caches this.
#[derive(Default)]
struct Manifests([OnceLock<Result<Arc<RawValue>, Error>>; 4]);

/// The tools that have each action name or alias. The registry caches this.
struct Actions(HashMap<String, Vec<Tool>>);

impl Hosted {
    pub fn manifest(&self, context: &Context) -> Result<Manifest, Error> {
        manifest(&self.source.snapshot(context), self.destination.target())
    }

    pub fn manifest_json(&self, context: &Context) -> Result<Arc<RawValue>, Error> {
        let (registry, target) = (self.source.snapshot(context), self.destination.target());
        let build = || {
            Ok(to_raw_value(&manifest(&registry, target)?).expect("every key is a string").into())
        };
        registry.derived(|_| Manifests::default()).0[target as usize].get_or_init(build).clone()
    }

    /// The services of this part's actions. A registry does not keep them, so they are read from
    /// the annotations again.
    pub fn services(&self, context: &Context) -> Vec<Service> {
        let own = self
            .source
            .snapshot(context)
            .catalog()
            .map(|catalog| catalog.manifests)
            .unwrap_or_default();
        let linked = own.iter().filter_map(|manifest| {
            Catalog::builder()
                .bundle(manifest.bundle())
                .namespace(manifest.namespace().unwrap_or_default())
                .include_services(true)
                .build()
                .ok()
        });
        let mut services: Vec<_> = linked
            .flat_map(|catalog| catalog.manifests)
            .flat_map(|manifest| manifest.services)
            .collect();
        services.sort();
        services.dedup();
        services
    }

    pub async fn call(&self, mut message: Message, context: &Context) -> Result<Output, Error> {
        let registry = self.source.snapshot(context);
        let actions = registry.derived(Actions::of);
        let tool = actions.find(&message)?;
        let binding = tool.action().binding();
        let names = binding.compressed_params().iter().map(String::as_str);
        compress::unpack(
            &mut message.params,
            names,
            context.argument_policy().most_bytes,
            ErrorKind::InvalidArguments,
        )?;
        let output = registry.call_value(tool.name(), message.params.into(), context).await?;
        if binding.compressed_returns().next().is_none() {
            return Ok(output);
        }
        compress::with_fields(output, |fields| {
            compress::pack(fields, binding.compressed_returns());
            Ok(())
        })
    }
}

impl Actions {
    fn of(registry: &Registry) -> Actions {
        let mut actions: HashMap<_, Vec<_>> = HashMap::new();
        for tool in registry.tools() {
            let binding = tool.action().binding();
            for name in binding.aliases().iter().map(String::as_str).chain([binding.action()]) {
                actions.entry(name.to_owned()).or_default().push(tool.clone());
            }
        }
        Actions(actions)
    }

    /// The one tool that a message is for.
    fn find(&self, message: &Message) -> Result<&Tool, Error> {
        let action = &message.action;
        let named = self
            .0
            .get(action)
            .into_iter()
            .flatten()
            .filter(|tool| message.tool.as_ref().is_none_or(|name| name == tool.name()));
        let (fitting, others): (Vec<_>, Vec<_>) =
            named.partition(|tool| tool.action().binding().msg_type() == message.msg_type());
        let why = match (&fitting[..], others.first()) {
            ([only], _) => return Ok(only),
            ([], Some(other)) => format!(
                "`{action}` takes a message of type {}, not {:.40}",
                other.action().binding().msg_type(),
                message.msg_type()
            ),
            ([], None) if self.0.contains_key(action) => {
                format!("`{action}` is not the action of the `tool` that the message names")
            }
            ([], None) => format!(
                "there is no action `{action:.200}` here{}",
                suggestion(action, self.0.keys().map(String::as_str))
            ),
            _ => format!("several tools have the action `{action}`; name one in `tool`"),
        };
        Err(Error::new(ErrorKind::NotFound, why))
    }
}

/// All of a registry's actions as one manifest, each bound to the tier that hosts it.
fn manifest(registry: &Registry, target: Target) -> Result<Manifest, Error> {
    let manifests = registry.catalog()?.manifests;
    let head =
        if let [only] = &manifests[..] { only.without_actions() } else { Manifest::default() };
    let mut actions = manifests
        .into_iter()
        .flat_map(|manifest| manifest.actions)
        .map(|action| bind_to_tier(action, target))
        .collect::<Result<Vec<_>, _>>()?;
    actions.sort_by(|a, b| a.name().cmp(b.name()));
    Ok(Manifest { actions, services: Vec::new(), ..head })
}

/// Sets the action's target to the tier that hosts it, and adds that tier's routing parameters.
fn bind_to_tier(mut action: Action, target: Target) -> Result<Action, Error> {
    let name = action.name().to_owned();
    let refuse = |why: String| {
        Error::validation(format!(
            "`{name}` cannot be hosted in the tier `{}`: {why}",
            tier_name(target)
        ))
    };
    if let Some(own) = action.binding.target.replace(target).filter(|own| *own != target) {
        return Err(refuse(format!("its target is `{}`", tier_name(own))));
    } else if [GET_MANIFEST, GET_INVENTORY].contains(&action.binding.action()) {
        return Err(refuse("the mesh answers that action itself".to_owned()));
    }
    for name in routing_params(target) {
        action.add_routing_param(name).map_err(refuse)?;
    }
    Ok(action)
}
