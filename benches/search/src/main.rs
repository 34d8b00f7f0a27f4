//! `bench-search FOLDER`, where the folder has `tools.json` and `queries.jsonl`.

use std::alloc::System;
use std::error::Error;
use std::hint::black_box;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use crewmaster::agent::{Agent, Reply, Request};
use crewmaster::{Catalog, Format, Registry, Tool, ToolCall, ToolSchema};
use serde_json::{Value, json};
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

/// The value, the seconds that it took to make, and the MiB that it keeps.
fn measure<T>(make: impl FnOnce() -> T) -> (T, f64, f64) {
    let (region, start) = (Region::new(ALLOCATOR), Instant::now());
    let made = make();
    let (seconds, change) = (start.elapsed().as_secs_f64(), region.change());
    (
        made,
        seconds,
        (change.bytes_allocated as f64 - change.bytes_deallocated as f64) / f64::from(1 << 20),
    )
}

/// The tools, over and over under new names.
fn registry(catalog: &Catalog, count: usize) -> Result<Registry, crewmaster::Error> {
    let (actions, mut registry) = (catalog.actions().collect::<Vec<_>>(), Registry::new());
    for (index, action) in actions.iter().cycle().take(count).enumerate() {
        let name = match index / actions.len() {
            0 => action.name().to_owned(),
            copy => format!("{}_{copy}", action.name()),
        };
        let schema = ToolSchema::new(name, action.description(), action.input_schema().clone());
        registry.register("*", crewmaster::Capability::new("", "", schema))?;
    }
    Ok(registry)
}

fn text(tool: &Tool) -> String {
    let properties = tool.schema().input_schema()["properties"].as_object().into_iter().flatten();
    let parameters = properties.map(|(name, property)| {
        format!(" {name} {}", property["description"].as_str().unwrap_or_default())
    });
    format!("{} {}{}", tool.name(), tool.schema().description(), parameters.collect::<String>())
}

fn compare(registry: &Registry, queries: &[String]) {
    let texts: Vec<_> = registry.tools().map(text).collect();
    let (_, own_seconds, own_size) = measure(|| registry.retrieve_by_description("", 5));
    let (peer, peer_seconds, peer_size) = measure(|| {
        bm25::SearchEngineBuilder::<u32>::with_corpus(bm25::Language::English, &texts).build()
    });
    let micros = |search: &dyn Fn(&str) -> usize| {
        let round =
            |_| measure(|| queries.iter().map(|query| black_box(search(query))).sum::<usize>()).1;
        (0..3).map(round).fold(f64::MAX, f64::min) * 1e6 / queries.len() as f64
    };
    let (own, other) = (
        micros(&|query| registry.retrieve_by_description(query, 5).len()),
        micros(&|query| peer.search(query, 5).len()),
    );
    println!(
        "{} tools: a query {own:.0} µs, bm25 {other:.0} µs, ratio {:.3}; index {own_seconds:.2} s and {own_size:.1} MiB, bm25 {peer_seconds:.2} s and {peer_size:.1} MiB",
        registry.len(),
        own / other
    );
}

/// The bytes of tool definitions in a run that calls one tool and answers.
async fn bytes_sent(
    registry: &Registry,
    query: &str,
    discovers: bool,
) -> Result<usize, crewmaster::Error> {
    let (sent, wanted) = (Arc::new(AtomicUsize::new(0)), json!({"description": query}).to_string());
    let counted = sent.clone();
    let agent = Agent::new(move |request: &Request| {
        counted.fetch_add(
            request.tools().export(Format::Anthropic)?.value().to_string().len(),
            Ordering::Relaxed,
        );
        let turn = request.messages().len() / 2 + usize::from(!discovers);
        Ok(match request.tools().tools().next().filter(|_| turn < 2) {
            Some(first) => Reply::default().with_call(ToolCall::new("1", first.name(), &wanted)),
            None => Reply::new("done"),
        })
    });
    let agent = agent.tools(registry.clone());
    if discovers { agent.start_without_tools().max_retrieval_rounds(1) } else { agent }
        .execute(query)
        .await?;
    Ok(sent.load(Ordering::Relaxed))
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let folder = std::env::args().nth(1).ok_or("usage: bench-search FOLDER")?;
    let catalog = Catalog::read(&std::fs::read(format!("{folder}/tools.json"))?)?;
    let lines = std::fs::read_to_string(format!("{folder}/queries.jsonl"))?;
    let query =
        |line| serde_json::from_str::<Value>(line).ok()?["query"].as_str().map(str::to_owned);
    let queries: Vec<_> = lines.lines().filter_map(query).take(100).collect();

    let own = registry(&catalog, catalog.actions().count())?;
    compare(&own, &queries);
    for count in [10_000, 100_000] {
        compare(&registry(&catalog, count)?, &queries);
    }
    // The model here may call only tools that Anthropic accepts.
    let own = own.filtered(|tool| {
        let mut one = Registry::new();
        one.register("*", tool.clone()).is_ok() && one.export(Format::Anthropic).is_ok()
    });
    let mut total = 0;
    for query in &queries {
        total += bytes_sent(&own, query, true).await?;
    }
    let all = bytes_sent(&own, &queries[0], false).await?;
    println!(
        "definitions in a run, of {} tools: {} bytes with discovery, {all} without",
        own.len(),
        total / queries.len()
    );
    Ok(())
}
