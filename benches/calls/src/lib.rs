//! What both sides share: the types that tools take, and the timer.

use std::hint::black_box;
use std::time::Instant;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub const SCALARS: &str = r#"{"value_0":"src/main.rs","value_1":200,"value_2":true}"#;
pub const NESTED: &str =
    r#"{"value_0":"src","value_1":{"owner":"ada","least":3,"tags":["a","b"]}}"#;
/// Each timed tool, its arguments and its answer.
pub const CALLS: [[&str; 3]; 2] = [["tool_0", SCALARS, "213"], ["tool_1", NESTED, "12"]];

#[derive(Deserialize, JsonSchema)]
pub enum Mode {
    Fast,
    Exact,
}

#[derive(Deserialize, JsonSchema)]
pub struct Filter {
    owner: String,
    least: u16,
    tags: Vec<String>,
}

impl Filter {
    pub fn weight(&self) -> usize {
        self.owner.len() + usize::from(self.least) + self.tags.len()
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Report {
    pub total: usize,
}

/// Nanoseconds a call, in the fastest of several rounds.
pub async fn time<T, F: Future<Output = T>>(mut call: impl FnMut() -> F) -> f64 {
    const CALLS: u32 = 20_000;
    let mut least = f64::MAX;
    for _ in 0..15 {
        let start = Instant::now();
        for _ in 0..CALLS {
            black_box(call().await);
        }
        least = least.min(start.elapsed().as_secs_f64() * 1e9 / f64::from(CALLS));
    }
    least
}
