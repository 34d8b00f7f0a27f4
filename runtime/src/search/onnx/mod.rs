//! An embedder that runs an ONNX model in this process.

mod folder;
mod network;
mod tokenizer;

use std::fmt;
use std::path::Path;

use rayon::prelude::*;

use self::folder::ModelFiles;
use self::network::Network;
use self::tokenizer::Tokenizer;
use super::Embedder;
use crate::{Error, ErrorKind};

const FAILED: &str = "the model failed, as it does if tokenizer.json is another model's";

/// Runs a sentence-embedding model from a folder, in pure Rust. It downloads nothing.
///
/// ```no_run
/// use crewmaster::search::{Hybrid, OnnxEmbedder};
///
/// let mut registry = crewmaster::Registry::collect()?;
/// registry.set_ranker(Hybrid::new(OnnxEmbedder::load("minilm")?));
/// # Ok::<(), crewmaster::Error>(())
/// ```
pub struct OnnxEmbedder {
    id: String,
    tokenizer: Tokenizer,
    network: Network,
    dimensions: usize,
}

impl OnnxEmbedder {
    /// Loads `tokenizer.json`, and an `.onnx` file from the folder or from `onnx` within it.
    /// Of several, it takes `model_quantized.onnx`, or else `model.onnx`.
    ///
    /// # Errors
    ///
    /// If a file is missing or damaged, or the model does not embed text.
    pub fn load(folder: impl AsRef<Path>) -> Result<OnnxEmbedder, Error> {
        let ModelFiles { model, tokenizer } = ModelFiles::read(folder.as_ref())?;
        let id = format!("onnx {} {}", model.fingerprint(), tokenizer.fingerprint());
        let tokenizer =
            Tokenizer::parse(&tokenizer.bytes).map_err(|why| unusable(&tokenizer.path, &why))?;
        let network = Network::parse(model.bytes).map_err(|why| unusable(&model.path, &why))?;
        // Some faults, such as an input that we do not give, show only when the model runs.
        let trial = tokenizer.encode("A trial.").and_then(|ids| network.embed(&ids));
        let trial = trial.map_err(|why| unusable(&model.path, &format!("{FAILED}: {why}")))?;
        Ok(OnnxEmbedder { id, tokenizer, network, dimensions: trial.len() })
    }

    fn embed_one(&self, text: &str) -> Result<Vec<f32>, String> {
        if !self.tokenizer.can_read(text) {
            return Ok(vec![0.0; self.dimensions]);
        }
        self.network.embed(&self.tokenizer.encode(text)?)
    }
}

impl Embedder for OnnxEmbedder {
    fn id(&self) -> &str {
        &self.id
    }

    /// Each text gets a run of its own. A quantized model scales its values by the whole batch, so in
    /// a batch a text's vector would depend on its neighbours, and a warm cache could change a ranking.
    fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, Error> {
        let each = || texts.par_iter().map(|text| self.embed_one(text)).collect::<Result<_, _>>();
        let vectors = rten::thread_pool().run(each);
        vectors.map_err(|why| Error::new(ErrorKind::Model, format!("{FAILED}: {why}")))
    }
}

impl fmt::Debug for OnnxEmbedder {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("OnnxEmbedder").field("id", &self.id).finish_non_exhaustive()
    }
}

fn unusable(path: &Path, why: &str) -> Error {
    Error::validation(format!("cannot use {}: {why}", path.display()))
}
