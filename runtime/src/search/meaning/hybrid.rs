//! The ranker that adds a tool's likeness in meaning to its BM25F score.

use std::fmt;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::Embedder;
use super::cache::{Cache, Reports};
use super::cache_file::CacheFile;
use super::vector::{self, Vector};
use crate::Error;
use crate::clip::prefix;
use crate::search::bm25::Postings;
use crate::search::query::{MOST_SENTENCES, clipped, sentences};
use crate::search::words::words;
use crate::search::{Document, Index, Ranker};

/// How many points of BM25F a cosine of 1 is worth. BM25F is left unscaled, since a high score there
/// means a rare word in common, which is better evidence than a small model's opinion.
const MEANING_WEIGHT: f32 = 40.0;
const DEFAULT_FLOOR: f32 = 0.23;
/// Small models read no further than this, and the cache need not keep more.
const LONGEST_TEXT: usize = 2 << 10;

/// Ranks by words and by meaning, so that "make a new folder" finds `create_directory`.
///
/// A clone shares the embedder and the cache.
///
/// ```no_run
/// use crewmaster::Registry;
/// use crewmaster::search::{Embedder, Hybrid};
///
/// fn searchable(embedder: impl Embedder) -> Result<Registry, crewmaster::Error> {
///     let mut registry = Registry::collect()?;
///     registry.set_ranker(Hybrid::new(embedder).cache_in("vectors")?);
///     Ok(registry)
/// }
/// ```
#[derive(Clone)]
pub struct Hybrid {
    embedder: Arc<dyn Embedder>,
    cache: Arc<Cache>,
    floor: f32,
    on_progress: Arc<dyn Fn(usize, usize) + Send + Sync>,
    on_trouble: Arc<dyn Fn(Error) + Send + Sync>,
}

impl Hybrid {
    /// A ranker that keeps the vectors of tools in memory.
    pub fn new(embedder: impl Embedder) -> Hybrid {
        Hybrid {
            embedder: Arc::new(embedder),
            cache: Arc::default(),
            floor: DEFAULT_FLOOR,
            on_progress: Arc::new(|_, _| {}),
            on_trouble: Arc::new(|error| tracing::warn!(%error, "search by meaning had trouble")),
        }
    }

    /// Keeps the vectors in this folder too, so that the next process starts warm. A file there that
    /// is damaged or another embedder's is rebuilt.
    ///
    /// # Errors
    ///
    /// If the folder cannot be made or read, or a newer version of crewmaster wrote the file.
    pub fn cache_in(self, folder: impl AsRef<Path>) -> Result<Hybrid, Error> {
        let file = CacheFile::in_folder(folder.as_ref(), self.embedder.id())?;
        Ok(Hybrid { cache: Arc::new(Cache::open(file)?), ..self })
    }

    /// Sets the cosine that a tool needs to be found by meaning alone. Words in common lower what it
    /// needs. The default, 0.23, suits all-MiniLM-L6-v2.
    #[must_use]
    pub fn floor(self, cosine: f32) -> Hybrid {
        Hybrid { floor: cosine, ..self }
    }

    /// Calls `report` while new tools are embedded, with how many are done and how many there are.
    #[must_use]
    pub fn on_progress(self, report: impl Fn(usize, usize) + Send + Sync + 'static) -> Hybrid {
        Hybrid { on_progress: Arc::new(report), ..self }
    }

    /// Calls `report` when the embedder fails or the cache cannot be saved, neither of which stops a
    /// search. The default is a warning through `tracing`.
    #[must_use]
    pub fn on_trouble(self, report: impl Fn(Error) + Send + Sync + 'static) -> Hybrid {
        Hybrid { on_trouble: Arc::new(report), ..self }
    }

    fn report_fallback(&self, cause: Error) {
        (self.on_trouble)(Error::wrap(cause.kind(), "searching by words alone", cause));
    }
}

impl fmt::Debug for Hybrid {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let mut fields = formatter.debug_struct("Hybrid");
        fields.field("embedder", &self.embedder.id()).field("floor", &self.floor);
        fields.finish_non_exhaustive()
    }
}

impl Ranker for Hybrid {
    fn index(&self, documents: &[Document]) -> Box<dyn Index> {
        let index = HybridIndex {
            ranker: self.clone(),
            words: Postings::new(documents),
            texts: documents.iter().map(text_of).collect(),
            vectors: OnceLock::new(),
        };
        if let Err(cause) = index.tool_vectors() {
            self.report_fallback(cause);
        }
        Box::new(index)
    }
}

/// What is embedded for a tool, such as `get weather: Today's forecast. city name, unit`.
fn text_of(document: &Document) -> String {
    let spaced = |identifier: &str| words(identifier).collect::<Vec<_>>().join(" ");
    let properties = document.tool().action().input_schema()["properties"].as_object();
    let parameters: Vec<_> =
        properties.into_iter().flatten().map(|(name, _)| spaced(name)).collect();
    let (name, description) = (spaced(&document.name()), document.description());
    let text = format!("{name}: {description} {}", parameters.join(", "));
    prefix(text.trim_end(), LONGEST_TEXT).to_owned()
}

struct HybridIndex {
    ranker: Hybrid,
    words: Postings,
    texts: Vec<String>,
    /// Unset while the embedder has failed, so that each search tries again.
    vectors: OnceLock<Vec<Vector>>,
}

impl Index for HybridIndex {
    fn scores(&self, query: &str) -> Vec<f32> {
        let by_words = self.words.scores(query);
        match self.cosines(query) {
            Ok(Some(cosines)) => self.fuse(query, &by_words, &cosines),
            Ok(None) => by_words,
            Err(cause) => {
                self.ranker.report_fallback(cause);
                by_words
            }
        }
    }
}

impl HybridIndex {
    fn tool_vectors(&self) -> Result<&[Vector], Error> {
        if let Some(vectors) = self.vectors.get() {
            return Ok(vectors);
        }
        let Hybrid { embedder, cache, on_progress, on_trouble, .. } = &self.ranker;
        let reports = Reports { progress: &**on_progress, cannot_save: &**on_trouble };
        let vectors = cache.vectors(&self.texts, &**embedder, &reports)?;
        Ok(self.vectors.get_or_init(|| vectors))
    }

    /// For each tool, its cosine to the query or to the query's nearest sentence, so that a request
    /// for several things finds a tool for each. There are none if the query has no words.
    fn cosines(&self, query: &str) -> Result<Option<Vec<f32>>, Error> {
        let has_words = |sentence: &&str| words(sentence).next().is_some();
        let sentences = sentences(clipped(query)).filter(has_words).take(MOST_SENTENCES);
        let sentences: Vec<_> = sentences.map(|text| prefix(text.trim(), LONGEST_TEXT)).collect();
        if sentences.is_empty() {
            return Ok(None);
        }
        let tools = self.tool_vectors()?;
        let mut parts = vector::embed(&*self.ranker.embedder, &sentences)?;
        vector::check_dimensions(tools.iter().take(1).chain(&parts))?;
        if parts.len() > 1 {
            parts.push(whole_query(&sentences, &parts));
        }
        let nearest =
            |tool: &Vector| parts.iter().map(|part| vector::dot(part, tool)).fold(-1.0, f32::max);
        Ok(Some(tools.iter().map(nearest).collect()))
    }

    /// A tool at the floor with no word in common scores zero, which is no match.
    fn fuse(&self, query: &str, by_words: &[f32], cosines: &[f32]) -> Vec<f32> {
        let fused = |(words, cosine)| words + MEANING_WEIGHT * (cosine - self.ranker.floor);
        let mut scores: Vec<f32> = by_words.iter().zip(cosines).map(fused).collect();
        // The model knows nothing of a rare identifier, and must not hide the tool that has it.
        for document in self.words.holders_of_every_word(query) {
            scores[document] = scores[document].max(f32::MIN_POSITIVE);
        }
        scores
    }
}

/// The mean of the sentences, weighted by their length. It ranks as well as an embedding of the whole
/// query, which would double the model's work.
fn whole_query(sentences: &[&str], vectors: &[Vector]) -> Vector {
    let mut sum = vec![0.0; vectors[0].len()];
    for (sentence, vector) in sentences.iter().zip(vectors) {
        let weight = sentence.len() as f32;
        sum.iter_mut().zip(&**vector).for_each(|(sum, value)| *sum += weight * value);
    }
    vector::normalized(&sum)
}
