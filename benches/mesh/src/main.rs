//! `bench-mesh URL`, with a NATS server at that URL. It needs Linux, to read the peak of memory.
//!
//! The nodes run in a child process, each on its own connection. Each measurement has a fresh
//! process, so that none inherits the heap of another. Ours holds the global tier and the client.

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

async fn bare(url: &str, count: usize) -> Result<()> {
    let client = async_nats::connect(url).await?;
    let fetch = async |index| -> Result<Value> {
        let reply = client
            .request(
                format!("crewmaster.agent.r.n{index}"),
                r#"{"action":"getcapabilityinventory"}"#.into(),
            )
            .await?;
        Ok(serde_json::from_slice(&reply.payload)?)
    };
    let start = Instant::now();
    let replies: Vec<_> =
        stream::iter(0..count).map(fetch).buffer_unordered(32).try_collect().await?;
    report(start)?;
    assert!(replies.iter().all(|reply| reply["ok"] == true));
    Ok(())
}

async fn ours(url: &str, programs: usize) -> Result<()> {
    let head = Node::new("core", "head")
        .global(Registry::new())
        .start(NatsBus::connect(url).await?)
        .await?;
    let client = Client::new(NatsBus::connect(url).await?);
    let start = Instant::now();
    let inventory = client.get_capability_inventory(&Reach::Global, false).await?;
    report(start)?;
    assert!(inventory.is_complete() && inventory.catalog().actions().count() == programs * ACTIONS);
    Ok(head.stop().await?)
}

/// Prints the milliseconds, and the peak of memory in KiB.
fn report(start: Instant) -> Result<()> {
    let (millis, status) =
        (start.elapsed().as_secs_f64() * 1e3, std::fs::read_to_string("/proc/self/status")?);
    let peak =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next());
    println!("[{millis}, {}]", peak.ok_or("no peak")?);
    Ok(())
}

fn compare(url: &str, count: usize, programs: usize) -> Result<()> {
    let role = |name: &str| -> Result<Command> {
        let mut command = Command::new(std::env::current_exe()?);
        command
            .args([url, name, &count.to_string(), &programs.to_string()])
            .stderr(Stdio::inherit());
        Ok(command)
    };
    let mut nodes = role("nodes")?.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    BufReader::new(nodes.stdout.as_mut().ok_or("no pipe")?)
        .lines()
        .next()
        .ok_or("the nodes did not start")??;
    let mut runs = [Vec::<(f64, u64)>::new(), Vec::new()];
    for _ in 0..7 {
        for (side, name) in runs.iter_mut().zip(["ours", "bare"]) {
            let output = role(name)?.output()?;
            assert!(output.status.success());
            side.push(serde_json::from_slice(&output.stdout)?);
        }
    }
    nodes.wait()?;
    let [(own, peak), (other, other_peak)] = runs.map(|mut side| {
        side.sort_by(|a, b| a.0.total_cmp(&b.0));
        side[side.len() / 2]
    });
    let (ratio, peak, other_peak) = (own / other, peak >> 10, other_peak >> 10);
    println!(
        "{count} nodes, {programs} distinct: {own:.0} ms and {peak} MiB, bare {other:.0} ms and {other_peak} MiB, ratio {ratio:.2}"
    );
    Ok(())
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
        [url, role, count, _] if role == "bare" => bare(url, count.parse()?).await,
        [url, _, _, programs] => ours(url, programs.parse()?).await,
        _ => Err("usage: bench-mesh URL".into()),
    }
}
