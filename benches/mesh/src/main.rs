//! `bench-mesh URL`, with a NATS server at that URL. It needs Linux, to read the peak of memory.
//!
//! The nodes run in a child process, each on its own connection. The global tier and the client
//! run in another, so that its memory is theirs alone.

use std::error::Error;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::Instant;

use crewmaster::mesh::{Client, NatsBus, Node, Reach};
use crewmaster::{Registry, ToolSchema};
use futures_util::{StreamExt, TryStreamExt, stream};
use serde_json::{Value, json};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const ACTIONS: usize = 100;

fn tools(program: usize) -> Result<Registry> {
    let mut registry = Registry::new();
    for action in 0..ACTIONS {
        let properties = json!({"path": {"type": "string", "description": "Where to look."}, "limit": {"type": "integer", "minimum": 1}});
        let input = json!({"type": "object", "properties": properties, "required": ["path"]});
        registry.register(
            "*",
            ToolSchema::new(format!("job_{program}_{action}"), "Does one job on a node.", input),
        )?;
    }
    Ok(registry)
}

/// Serves until standard input ends.
async fn nodes(url: &str, count: usize, programs: usize) -> Result<()> {
    let start = async |index| -> Result<_> {
        Ok(Node::new("r", format!("n{index}"))
            .tools(tools(index % programs)?)
            .start(NatsBus::connect(url).await?)
            .await?)
    };
    let _running: Vec<_> = stream::iter(0..count).map(start).buffered(50).try_collect().await?;
    println!("ready");
    tokio::task::spawn_blocking(|| std::io::stdin().lines().count()).await?;
    Ok(())
}

async fn bare(client: &async_nats::Client, count: usize) -> Result<Vec<Value>> {
    let fetch = async |index| -> Result<Value> {
        let reply = client
            .request(
                format!("crewmaster.agent.r.n{index}"),
                r#"{"action":"getcapabilityinventory"}"#.into(),
            )
            .await?;
        Ok(serde_json::from_slice(&reply.payload)?)
    };
    stream::iter(0..count).map(fetch).buffer_unordered(32).try_collect().await
}

async fn measure(url: &str, count: usize, programs: usize) -> Result<()> {
    let _head = Node::new("core", "head")
        .global(Registry::new())
        .start(NatsBus::connect(url).await?)
        .await?;
    let (client, peer) =
        (Client::new(NatsBus::connect(url).await?), async_nats::connect(url).await?);
    let (mut ours, mut theirs, mut peak) = (f64::MAX, f64::MAX, None);
    for _ in 0..5 {
        let start = Instant::now();
        let inventory = client.get_capability_inventory(&Reach::Global, false).await?;
        ours = ours.min(start.elapsed().as_secs_f64());
        assert!(
            inventory.is_complete() && inventory.catalog().actions().count() == programs * ACTIONS
        );
        peak = peak.or(std::fs::read_to_string("/proc/self/status")?.lines().find_map(|line| {
            line.strip_prefix("VmHWM:")?.split_whitespace().next()?.parse::<u64>().ok()
        }));
        drop(inventory);

        let start = Instant::now();
        let replies = bare(&peer, count).await?;
        theirs = theirs.min(start.elapsed().as_secs_f64());
        assert!(replies.iter().all(|reply| reply["ok"] == true));
    }
    println!(
        "{count} nodes, {programs} distinct: {:.0} ms, bare {:.0} ms, ratio {:.2}, peak {} MiB",
        ours * 1e3,
        theirs * 1e3,
        ours / theirs,
        peak.unwrap_or(0) >> 10
    );
    Ok(())
}

fn compare(url: &str, count: usize, programs: usize) -> Result<()> {
    let role = |name: &str| -> Result<Command> {
        let mut command = Command::new(std::env::current_exe()?);
        command.args([url, name, &count.to_string(), &programs.to_string()]);
        Ok(command)
    };
    let mut nodes = role("nodes")?.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    BufReader::new(nodes.stdout.as_mut().ok_or("no pipe")?)
        .lines()
        .next()
        .ok_or("the nodes did not start")??;
    let status = role("measure")?.status();
    nodes.wait()?;
    Ok(status?.success().then_some(()).ok_or("the measurement failed")?)
}

#[tokio::main]
async fn main() -> Result<()> {
    match &std::env::args().skip(1).collect::<Vec<_>>()[..] {
        [url] => [10, 100, 1_000]
            .into_iter()
            .try_for_each(|count| compare(url, count, 1).and_then(|()| compare(url, count, count))),
        [url, role, count, programs] if role == "nodes" => {
            nodes(url, count.parse()?, programs.parse()?).await
        }
        [url, _, count, programs] => measure(url, count.parse()?, programs.parse()?).await,
        _ => Err("usage: bench-mesh URL".into()),
    }
}
