//! Finds the right tool among thousands, from a request in plain words.
//!
//! ```
//! use crewmaster::{Capability, Registry, ToolSchema};
//!
//! let plot = ToolSchema::new("plot", "Draw a chart.", serde_json::json!({"type": "object"}));
//! let mut registry = Registry::new();
//! registry.register("analysis", Capability::new("charts", "Data visualization", plot))?;
//! assert_eq!(registry.retrieve_by_description("visualize my data", 5)[0].name(), "plot");
//! # Ok::<(), crewmaster::Error>(())
//! ```

mod bm25;
#[cfg(any(feature = "agent", feature = "mcp"))]
mod discovery;
mod document;
mod meaning;
#[cfg(feature = "onnx")]
mod onnx;
mod overlap;
mod query;
mod ranked;
mod request;
mod retrieve;
mod terms;
mod words;

pub use self::bm25::Bm25;
#[cfg(any(feature = "agent", feature = "mcp"))]
pub(crate) use self::discovery::{Discovery, NONE_FOUND};
pub use self::document::Document;
pub use self::meaning::{Embedder, Hybrid};
#[cfg(feature = "onnx")]
pub use self::onnx::OnnxEmbedder;
pub use self::overlap::{KeywordOverlap, score_capability, tokenize};
pub use self::ranked::Ranked;
pub use self::request::{
    CapabilityRequest, REQUEST_CAPABILITY_DESCRIPTION, REQUEST_CAPABILITY_NAME,
    extract_request_capability_call, is_request_capability_tool, request_capability_tool,
};

/// A way to rank tools. Give one to [`Registry::set_ranker`](crate::Registry::set_ranker).
///
/// An index scores every document, so one ranker can be fused with another, as [`Hybrid`] does, by
/// holding both indexes and combining their scores:
///
/// ```
/// use crewmaster::search::{Bm25, Document, Index, KeywordOverlap, Ranker};
///
/// struct Fused;
/// struct Both([Box<dyn Index>; 2]);
///
/// impl Ranker for Fused {
///     fn index(&self, documents: &[Document]) -> Box<dyn Index> {
///         Box::new(Both([Bm25::default().index(documents), KeywordOverlap::default().index(documents)]))
///     }
/// }
///
/// impl Index for Both {
///     fn scores(&self, query: &str) -> Vec<f32> {
///         let [first, second] = self.0.each_ref().map(|index| index.scores(query));
///         first.iter().zip(second).map(|(first, second)| first + 5.0 * second).collect()
///     }
/// }
///
/// crewmaster::Registry::new().set_ranker(Fused);
/// ```
///
/// Both methods may block: servers and agents call them on a thread of their own.
pub trait Ranker: Send + Sync + 'static {
    /// Prepares for queries. It is called at the first search after the tools have changed.
    fn index(&self, documents: &[Document]) -> Box<dyn Index>;
}

/// What a [`Ranker`] has made of one list of documents.
pub trait Index: Send + Sync {
    /// One score for each document, in order. Higher is better, and zero or less is no match.
    fn scores(&self, query: &str) -> Vec<f32>;
}
