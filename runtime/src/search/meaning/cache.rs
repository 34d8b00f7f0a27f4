//! The vectors of tools, kept by their text so that no text is embedded twice.

use std::collections::{HashMap, HashSet};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::Embedder;
use super::cache_file::CacheFile;
use super::vector::{self, Vector};
use crate::Error;

/// How many texts the embedder gets at a time.
const BATCH: usize = 64;
/// How many vectors are kept beyond the largest catalog, for tools that may come back.
const SPARE_VECTORS: usize = 20_000;
/// A long run saves this often, so that a process that is killed need not start over.
const SAVE_INTERVAL: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(super) struct Cache {
    memory: Mutex<Memory>,
    file: Option<CacheFile>,
    /// Held while embedding, so that two indexes that lack the same texts do the work once. An index
    /// that lacks none does not wait for it.
    embedding: Mutex<()>,
}

#[derive(Default)]
struct Memory {
    /// Each text's vector, and the value of `clock` when it was last used.
    entries: HashMap<String, (Vector, u64)>,
    clock: u64,
    largest_catalog: usize,
}

/// What the cache tells its owner while it works.
pub(super) struct Reports<'a> {
    pub progress: &'a dyn Fn(usize, usize),
    pub cannot_save: &'a dyn Fn(Error),
}

impl Cache {
    /// A cache that starts with what the file holds, and keeps the file up to date.
    pub fn open(file: CacheFile) -> Result<Cache, Error> {
        let mut memory = Memory::default();
        file.read()?.into_iter().for_each(|(text, vector)| memory.insert(text, vector));
        Ok(Cache { memory: Mutex::new(memory), file: Some(file), embedding: Mutex::default() })
    }

    /// The vector of each text, in order. Only the texts that are new are embedded.
    pub fn vectors(
        &self,
        texts: &[String],
        embedder: &dyn Embedder,
        reports: &Reports,
    ) -> Result<Vec<Vector>, Error> {
        if let Some(vectors) = self.memory().get_all(texts) {
            return Ok(vectors);
        }
        let _turn = self.embedding.lock().unwrap_or_else(PoisonError::into_inner);
        let missing = self.memory().missing(texts);
        let known_before = self.memory().entries.len();
        let outcome = self.fill(&missing, embedder, reports);
        // Marking the texts as used comes before eviction, so that none of them is evicted.
        let vectors = self.memory().get_all(texts);
        // While the embedder is down, every search comes here and adds nothing.
        if self.memory().entries.len() > known_before {
            self.memory().evict();
            self.save(reports);
        }
        outcome.map(|()| vectors.expect("only the holder of `embedding` evicts"))
    }

    fn fill(
        &self,
        texts: &[&str],
        embedder: &dyn Embedder,
        reports: &Reports,
    ) -> Result<(), Error> {
        let (mut done, mut last_saved) = (0, Instant::now());
        for batch in texts.chunks(BATCH) {
            let vectors = vector::embed(embedder, batch)?;
            self.memory().insert_all(batch, vectors)?;
            done += batch.len();
            (reports.progress)(done, texts.len());
            if last_saved.elapsed() > SAVE_INTERVAL {
                self.save(reports);
                last_saved = Instant::now();
            }
        }
        Ok(())
    }

    fn save(&self, reports: &Reports) {
        let Some(file) = &self.file else { return };
        // Another process may have added to the file since we read it.
        let merged = file.read().map(|stored| self.memory().merged_with(stored));
        merged.and_then(|entries| file.write(&entries)).unwrap_or_else(reports.cannot_save);
    }

    fn memory(&self) -> MutexGuard<'_, Memory> {
        self.memory.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Memory {
    fn insert(&mut self, text: String, vector: Vector) {
        self.clock += 1;
        self.entries.insert(text, (vector, self.clock));
    }

    fn insert_all(&mut self, texts: &[&str], vectors: Vec<Vector>) -> Result<(), Error> {
        let any_known = self.entries.values().map(|(vector, _)| vector).take(1);
        vector::check_dimensions(any_known.chain(&vectors))?;
        texts.iter().zip(vectors).for_each(|(&text, vector)| self.insert(text.to_owned(), vector));
        Ok(())
    }

    /// The vectors, if all are here. They count as used.
    fn get_all(&mut self, texts: &[String]) -> Option<Vec<Vector>> {
        self.largest_catalog = self.largest_catalog.max(texts.len());
        let get = |text| {
            let (vector, last_used) = self.entries.get_mut(text)?;
            self.clock += 1;
            *last_used = self.clock;
            Some(vector.clone())
        };
        texts.iter().map(get).collect()
    }

    /// The texts that have no vector, each once.
    fn missing<'a>(&self, texts: &'a [String]) -> Vec<&'a str> {
        let mut seen = HashSet::new();
        let is_missing = |text: &&'a str| !self.entries.contains_key(*text) && seen.insert(*text);
        texts.iter().map(String::as_str).filter(is_missing).collect()
    }

    fn capacity(&self) -> usize {
        self.largest_catalog + SPARE_VECTORS
    }

    /// Our entries, oldest first, after as many of the stored ones that we lack as there is room for.
    fn merged_with(&self, mut stored: Vec<(String, Vector)>) -> Vec<(String, Vector)> {
        stored.retain(|(text, _)| !self.entries.contains_key(text));
        let room = self.capacity().saturating_sub(self.entries.len());
        let mut merged = stored.split_off(stored.len().saturating_sub(room));
        merged.extend(self.oldest_first());
        merged
    }

    /// Drops the vectors that were used longest ago, so that tools that keep changing cannot fill the memory.
    fn evict(&mut self) {
        let excess = self.entries.len().saturating_sub(self.capacity());
        if excess > 0 {
            for (text, _) in &self.oldest_first()[..excess] {
                self.entries.remove(text);
            }
        }
    }

    fn oldest_first(&self) -> Vec<(String, Vector)> {
        let mut entries: Vec<_> = self.entries.iter().collect();
        entries.sort_unstable_by_key(|(_, (_, last_used))| *last_used);
        entries.into_iter().map(|(text, (vector, _))| (text.clone(), vector.clone())).collect()
    }
}
