//! Unit vectors, whose dot product is their cosine.

use std::sync::Arc;

use super::Embedder;
use crate::{Error, ErrorKind};

/// Shared, so that the cache and every index hold one copy between them.
pub(super) type Vector = Arc<[f32]>;

/// Calls the embedder, checks its answer, and scales each vector to length 1.
pub(super) fn embed(embedder: &dyn Embedder, texts: &[&str]) -> Result<Vec<Vector>, Error> {
    let vectors = embedder.embed(texts)?;
    if vectors.len() != texts.len() {
        return Err(fault(format!("{} vectors for {} texts", vectors.len(), texts.len())));
    }
    if vectors.iter().any(|vector| vector.is_empty() || !dot(vector, vector).is_finite()) {
        return Err(fault("a vector that is empty or not finite".to_owned()));
    }
    Ok(vectors.iter().map(|vector| normalized(vector)).collect())
}

/// Fails unless all the vectors have as many dimensions as the first.
pub(super) fn check_dimensions<'a>(
    vectors: impl IntoIterator<Item = &'a Vector>,
) -> Result<(), Error> {
    let mut lengths = vectors.into_iter().map(|vector| vector.len());
    let first = lengths.next().unwrap_or_default();
    match lengths.find(|&length| length != first) {
        Some(other) => {
            Err(fault(format!("vectors of {first} and of {other} dimensions under one id")))
        }
        None => Ok(()),
    }
}

fn fault(what: String) -> Error {
    Error::new(ErrorKind::Model, format!("the embedder gave {what}"))
}

/// Whether the embedder has said that it cannot read the text.
pub(super) fn is_zero(vector: &[f32]) -> bool {
    vector.iter().all(|&value| value == 0.0)
}

/// Scales a vector to length 1. A vector of zeros stays as it is.
pub(super) fn normalized(vector: &[f32]) -> Vector {
    let length = dot(vector, vector).sqrt().max(f32::MIN_POSITIVE);
    vector.iter().map(|value| value / length).collect()
}

pub(super) fn dot(left: &[f32], right: &[f32]) -> f32 {
    // The compiler may not reorder one sum of floats, but it can keep separate sums in SIMD lanes.
    const LANES: usize = 16;
    let (left, left_rest) = left.as_chunks::<LANES>();
    let (right, right_rest) = right.as_chunks::<LANES>();
    let mut sums = [0.0; LANES];
    for (left, right) in left.iter().zip(right) {
        for lane in 0..LANES {
            sums[lane] += left[lane] * right[lane];
        }
    }
    let rest = left_rest.iter().zip(right_rest).map(|(left, right)| left * right);
    sums.into_iter().chain(rest).sum()
}
