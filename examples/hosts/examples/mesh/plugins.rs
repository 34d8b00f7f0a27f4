//! The tools that the agents' plugins offer.

use std::collections::BTreeMap;
use std::sync::Mutex;

use schemars::JsonSchema;
use serde::Serialize;

pub struct Host;

#[crewmaster::capabilities(
    namespace = "host",
    target = "agent",
    summary = "The machine that an agent runs on."
)]
impl Host {
    /// Count the processor cores.
    #[crewmaster::tool(category = "read")]
    fn cores(&self) -> std::io::Result<usize> {
        std::thread::available_parallelism().map(usize::from)
    }
}

pub struct Text;

#[derive(Serialize, JsonSchema)]
struct Frequencies {
    /// Each word, and how often it occurs.
    words: Vec<(String, usize)>,
}

#[crewmaster::capabilities(
    namespace = "text",
    target = "plugin",
    category = "read",
    summary = "Statistics of texts."
)]
impl Text {
    /// Find the most frequent words of a text.
    #[crewmaster::tool]
    fn frequent(
        &self,
        #[param("The text.", compressed)] text: &str,
        #[param("How many words to give.", default = 10)] top: usize,
    ) -> Frequencies {
        let mut counts = BTreeMap::new();
        text.split_whitespace()
            .for_each(|word| *counts.entry(word.to_lowercase()).or_default() += 1);
        let mut words = Vec::from_iter(counts);
        words.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        words.truncate(top);
        Frequencies { words }
    }
}

#[derive(Default)]
pub struct Store(Mutex<BTreeMap<String, String>>);

#[crewmaster::capabilities(
    namespace = "store",
    target = "plugin",
    summary = "Values that an agent keeps."
)]
impl Store {
    /// Keep a value under a key, and give back the one that it replaces.
    #[crewmaster::tool(category = "write", idempotent)]
    fn put(
        &self,
        #[param("The key.")] key: String,
        #[param("The value.")] value: String,
    ) -> Option<String> {
        self.0.lock().unwrap().insert(key, value)
    }

    /// Look up the value of a key.
    #[crewmaster::tool(category = "read")]
    fn get(&self, #[param("The key.")] key: &str) -> Result<String, String> {
        self.0.lock().unwrap().get(key).cloned().ok_or(format!("nothing is kept under `{key}`"))
    }
}
