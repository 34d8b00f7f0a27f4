//! [`Usage`]: token counts.

use std::iter::Sum;

/// The token counts of one reply, or the sum of several. They mean the same for every provider.
///
/// ```
/// use crewmaster::agent::Usage;
///
/// let total: Usage = [Usage::new(100, 20), Usage::new(130, 5).with_cached_tokens(100)].into_iter().sum();
/// assert_eq!((total.input_tokens(), total.cached_tokens(), total.output_tokens()), (230, 100, 25));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    input: u64,
    cached: u64,
    output: u64,
}

impl Usage {
    /// The tokens that a model read and wrote.
    pub fn new(input_tokens: u64, output_tokens: u64) -> Usage {
        Usage { input: input_tokens, cached: 0, output: output_tokens }
    }

    /// Sets how many of the input tokens came from the provider's cache.
    #[must_use]
    pub fn with_cached_tokens(self, tokens: u64) -> Usage {
        Usage { cached: tokens, ..self }
    }

    /// The tokens that the model read, cached ones included.
    pub fn input_tokens(self) -> u64 {
        self.input
    }

    /// The input tokens that came from the provider's cache.
    pub fn cached_tokens(self) -> u64 {
        self.cached
    }

    /// The tokens that the model wrote, its reasoning included.
    pub fn output_tokens(self) -> u64 {
        self.output
    }
}

impl Sum for Usage {
    fn sum<I: Iterator<Item = Usage>>(all: I) -> Usage {
        all.fold(Usage::default(), |sum, more| Usage {
            input: sum.input.saturating_add(more.input),
            cached: sum.cached.saturating_add(more.cached),
            output: sum.output.saturating_add(more.output),
        })
    }
}
