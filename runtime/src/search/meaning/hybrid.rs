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
const DEFAULT_FLOOR: f32 = 0.2;
/// Once some tool clears the floor, others are listed that fall short of it by this much. A wrong tool
/// in a list costs a model less than a missing one.
const LENIENCE: f32 = 0.1;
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

    /// Sets the cosine that the best tool needs, or else a search finds nothing. Words in common with the
    /// query lower what it needs. The default, 0.2, suits all-MiniLM-L6-v2.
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
            Ok(cosines) => self.fuse(query, &by_words, &cosines),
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
    /// for several things finds a tool for each. It is `None` if the model could not read one of them.
    fn cosines(&self, query: &str) -> Result<Vec<Option<f32>>, Error> {
        let has_words = |sentence: &&str| words(sentence).next().is_some();
        let sentences = sentences(clipped(query)).filter(has_words).take(MOST_SENTENCES);
        let sentences: Vec<_> = sentences.map(|text| prefix(text.trim(), LONGEST_TEXT)).collect();
        if sentences.is_empty() {
            return Ok(vec![None; self.texts.len()]);
        }
        let tools = self.tool_vectors()?;
        let mut parts = vector::embed(&*self.ranker.embedder, &sentences)?;
        vector::check_dimensions(tools.iter().take(1).chain(&parts))?;
        if parts.len() > 1 {
            parts.push(whole_query(&sentences, &parts));
        }
        parts.retain(|part| !vector::is_zero(part));
        let nearest = |tool: &Vector| {
            let cosines = parts.iter().map(|part| vector::dot(part, tool));
            cosines.reduce(f32::max).filter(|_| !vector::is_zero(tool))
        };
        Ok(tools.iter().map(nearest).collect())
    }

    /// The final scores. All are zero, which is no match, unless some tool clears the floor.
    fn fuse(&self, query: &str, by_words: &[f32], cosines: &[Option<f32>]) -> Vec<f32> {
        // A tool without a cosine is scored by its words alone.
        let scores_over = |floor: f32| {
            by_words.iter().zip(cosines).map(move |(words, cosine)| {
                words + cosine.map_or(0.0, |cosine| MEANING_WEIGHT * (cosine - floor))
            })
        };
        // The model knows nothing of a rare identifier, and must not hide the tool that has it.
        let is_on_topic = scores_over(self.ranker.floor).any(|score| score > 0.0)
            || self.words.has_every_word_in_one_document(query);
        if !is_on_topic {
            return vec![0.0; by_words.len()];
        }
        // A tool that has only words in its favour stays in the list, behind the others.
        let keep_word_matches = |(score, words): (f32, &f32)| score.max(words * f32::EPSILON);
        scores_over(self.ranker.floor - LENIENCE).zip(by_words).map(keep_word_matches).collect()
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
