//! Search by meaning: an embedding model's scores, added to those of the words.

mod cache;
mod cache_file;
mod hybrid;
mod vector;

pub use self::hybrid::Hybrid;
use crate::Error;

/// Turns texts into vectors that are close when the texts mean much the same. Give one to [`Hybrid`].
///
/// The `onnx` feature has one that runs in the process. Implement this to use another model or a service.
pub trait Embedder: Send + Sync + 'static {
    /// Names the model and its settings. Cached vectors are used only under the same id, so it has to
    /// change whenever the vectors do.
    fn id(&self) -> &str;

    /// One vector for each text, in order. All have the same length, and need not be normalized.
    /// A vector of zeros says that the model cannot read that text, which is then matched by words alone.
    ///
    /// It is given at most 64 texts at a time, and may block: servers and agents call it on a thread of its own.
    ///
    /// # Errors
    ///
    /// If the model cannot answer. That search then goes by words alone, and the next tries again.
    fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, Error>;
}
