//! `--model`, which `search` and both gateways share.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use crewmaster::search::Hybrid;

use crate::terminal::{self, FINE, line};

/// How often progress is written where stderr is a log and not a terminal.
const LOG_INTERVAL: Duration = Duration::from_secs(2);

#[derive(clap::Args)]
#[command(next_help_heading = "Search by meaning")]
pub struct Meaning {
    /// Search by words and meaning, with the ONNX model in this folder, such as a download of Xenova/all-MiniLM-L6-v2; on a gateway, implies --discovery
    #[arg(long, value_name = "FOLDER")]
    model: Option<PathBuf>,
    /// Keep the tools' vectors in this folder, so that the next run need not embed them again
    #[arg(long, value_name = "FOLDER", requires = "model")]
    cache: Option<PathBuf>,
    /// Find nothing unless some tool has this cosine to the query, or makes up for it with words [default: 0.2]
    #[arg(long, value_name = "COSINE", requires = "model", value_parser = cosine, allow_negative_numbers = true)]
    floor: Option<f32>,
}

impl Meaning {
    /// Loads the model, if one was named.
    pub fn ranker(&self) -> Result<Option<Hybrid>, String> {
        let Some(folder) = &self.model else { return Ok(None) };
        let mut ranker = load(folder)?.on_progress(progress()).on_trouble(terminal::warn);
        if let Some(floor) = self.floor {
            ranker = ranker.floor(floor);
        }
        if let Some(folder) = &self.cache {
            ranker = ranker.cache_in(folder).map_err(|error| error.to_string())?;
        }
        Ok(Some(ranker))
    }
}

#[cfg(feature = "onnx")]
fn load(folder: &Path) -> Result<Hybrid, String> {
    crewmaster::search::OnnxEmbedder::load(folder)
        .map(Hybrid::new)
        .map_err(|error| error.to_string())
}

#[cfg(not(feature = "onnx"))]
fn load(_: &Path) -> Result<Hybrid, String> {
    Err(crate::left_out::needs("--model", "onnx"))
}

/// A gateway's server. With a ranker, it serves by discovery and indexes the tools in the background.
#[cfg(any(feature = "mcp", feature = "mesh"))]
pub fn server(
    tools: impl crewmaster::ToolSource,
    discovery: bool,
    ranker: Option<Hybrid>,
) -> crewmaster::mcp::Server {
    use crewmaster::mcp::Server;

    match ranker {
        Some(ranker) => {
            let tools = crewmaster::search::Ranked::new(tools, ranker);
            tokio::spawn(tools.clone().keep_indexed());
            Server::new(tools).discovery()
        }
        None if discovery => Server::new(tools).discovery(),
        None => Server::new(tools),
    }
}

fn cosine(text: &str) -> Result<f32, &'static str> {
    text.parse()
        .ok()
        .filter(|value| (-1.0..=1.0).contains(value))
        .ok_or("expected a number from -1 to 1")
}

/// A terminal gets one line that is written over. A log gets the first batch of a long run, its end,
/// and a line now and then between them.
fn progress() -> impl Fn(usize, usize) + Send + Sync {
    let last_logged = Mutex::new(None::<Instant>);
    move |done, count| {
        let text = format!("{done} of {count} tools");
        if io::stderr().is_terminal() {
            return terminal::progress(&if done < count {
                format!("indexing: {text}")
            } else {
                String::new()
            });
        }
        let Ok(mut last_logged) = last_logged.lock() else { return };
        let is_due = match *last_logged {
            None => done < count,
            Some(moment) => done == count || moment.elapsed() > LOG_INTERVAL,
        };
        if is_due {
            terminal::tell([line(FINE, "indexing", text)]);
            *last_logged = (done < count).then(Instant::now);
        }
    }
}
