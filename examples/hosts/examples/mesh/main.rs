//! A fleet of a global controller, two regions, and agents with plugins.
//!
//! With no arguments, all of it runs in this process. `mesh URL NODE` runs one node on NATS, and
//! `mesh URL` is the client of such a fleet.

mod plugins;

use std::env;

use crewmaster::mesh::{Bus, Client, LocalBus, NatsBus, Node, Reach};
use crewmaster::{Call, Catalog, Context, Error, Format, Registry};
use fabric::{Controller, Message};
use plugins::{Host, Store, Text};
use serde_json::json;

const NODES: [&str; 5] = ["head", "west-0", "east-0", "west-1", "east-1"];

fn tools(value: impl Send + Sync + 'static) -> Result<Registry, Error> {
    let mut registry = Registry::new();
    registry.add(value).map(|()| registry)
}

/// A registry that serves one namespace of the fabric's dispatcher. To keep the example short, each
/// controller has a fixed state of its own.
fn controller(namespace: &str, region: Option<String>) -> Result<Registry, Error> {
    let (mut registry, mut state) = (Registry::new(), Controller::default());
    for (region, agent) in [("west", "west-1"), ("east", "east-1")] {
        state
            .deliver(&Message::new("enroll", json!({"region": region, "agent": agent, "cores": 8})))
            .expect("the names differ");
    }
    let catalog = Catalog::builder().namespace(namespace).build()?;
    registry.mount_blocking_mut(&catalog, state, move |state, call: Call| {
        let mut params = call.arguments().clone();
        // The mesh removes the routing parameters from a call, but the fabric's regional handlers
        // read them. So put them back.
        if let Some(region) = &region {
            (params["region"], params["agent"]) = (json!(region), json!(format!("{region}-0")));
        }
        state.deliver(&Message::new(call.action(), params))
    })?;
    Ok(registry)
}

fn node(name: &str) -> Result<Node, Error> {
    let node = match name.split_once('-') {
        None => Node::new("core", name).global(controller("global", None)?),
        Some((region, "0")) => {
            Node::new(region, name).regional(controller("regional", Some(region.to_owned()))?)
        }
        Some((region, _)) => Node::new(region, name)
            .plugin("words", tools(Text)?)
            .plugin("memo", tools(Store::default())?),
    };
    Ok(node.tools(tools(Host)?))
}

async fn tour(bus: impl Bus) -> Result<(), Error> {
    let client = Client::new(bus);
    let inventory = client.get_capability_inventory(&Reach::Global, false).await?;
    let catalog = inventory.catalog();
    for manifest in catalog.manifests() {
        let (namespace, actions) = (manifest.namespace().unwrap_or_default(), manifest.actions());
        let annotated = Catalog::builder().namespace(namespace).build()?.actions().count();
        let sources = inventory.sources(actions[0].name()).count();
        println!("{namespace}: {} of {annotated} tools, sources {sources}", actions.len());
    }
    println!("complete: {}", inventory.is_complete() && inventory.conflicts().is_empty());
    println!("findings for Anthropic: {}", catalog.lint([Format::Anthropic]).len());
    let with_services = client.get_capability_inventory(&Reach::Global, true).await?;
    println!("same tools with services: {}", with_services.catalog() == catalog);

    let (runner, context) = (client.runner(catalog)?, Context::default());
    println!(
        "{}",
        runner.call("global_listagents", r#"{"action_region": "west"}"#, &context).await?
    );
    let words = json!({"region": "east", "agent": "east-1", "pluginid": "words", "text": "so it goes and so on", "top": 1});
    println!("{}", runner.call_value("text_frequent", words, &context).await?);
    Ok(())
}

#[tokio::main]
async fn main() -> Result<(), Error> {
    match (env::args().nth(1), env::args().nth(2)) {
        (Some(url), Some(name)) => {
            let running = node(&name)?.start(NatsBus::connect(&url).await?).await?;
            let signal = crewmaster::shutdown_signal();
            eprintln!("{name} is running");
            running.stop_on(signal).await
        }
        (Some(url), None) => tour(NatsBus::connect(&url).await?).await,
        (None, _) => {
            let (bus, mut running) = (LocalBus::new(), Vec::new());
            for name in NODES {
                running.push(node(name)?.start(bus.clone()).await?);
            }
            tour(bus).await
        }
    }
}
