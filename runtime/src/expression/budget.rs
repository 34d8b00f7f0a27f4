//! The limits on an expression, and the budget that one evaluation spends against them.

use super::fault::{Result, over_limit};

/// Limits on the size of a tool's body, and on the work and memory of evaluating it.
///
/// ```
/// let limits = crewmaster::ExpressionLimits::default().steps(10_000).value_bytes(1 << 20);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct ExpressionLimits {
    pub(super) body_bytes: usize,
    pub(super) levels: usize,
    steps: usize,
    integer_bits: u64,
    value_bytes: usize,
}

impl Default for ExpressionLimits {
    fn default() -> ExpressionLimits {
        ExpressionLimits {
            body_bytes: 8 << 10,
            levels: 100,
            steps: 1_000_000,
            integer_bits: 65_536,
            value_bytes: 16 << 20,
        }
    }
}

impl ExpressionLimits {
    /// Sets the maximum length of a body, in bytes. The default is 8 KiB.
    pub fn body_bytes(self, body_bytes: usize) -> ExpressionLimits {
        ExpressionLimits { body_bytes, ..self }
    }

    /// Sets how deeply a body may nest. The default is 100. Values over 128 count as 128, to keep
    /// the stack from overflowing.
    pub fn levels(self, levels: usize) -> ExpressionLimits {
        ExpressionLimits { levels: levels.min(128), ..self }
    }

    /// Sets the maximum steps in one call. Each operation, and each item that it visits, takes
    /// about one step. The default is 1,000,000.
    pub fn steps(self, steps: usize) -> ExpressionLimits {
        ExpressionLimits { steps, ..self }
    }

    /// Sets the maximum size of an integer. The default is 65,536 bits.
    pub fn integer_bits(self, integer_bits: u64) -> ExpressionLimits {
        ExpressionLimits { integer_bits, ..self }
    }

    /// Sets the maximum total size of the values that one call makes, including its arguments. The
    /// default is 16 MiB.
    pub fn value_bytes(self, value_bytes: usize) -> ExpressionLimits {
        ExpressionLimits { value_bytes, ..self }
    }
}

/// The steps and bytes that one evaluation has used so far.
pub(super) struct Budget {
    limits: ExpressionLimits,
    steps: usize,
    bytes: usize,
}

impl Budget {
    pub fn new(limits: ExpressionLimits) -> Budget {
        Budget { limits, steps: 0, bytes: 0 }
    }

    /// Charges `count` steps.
    pub fn step(&mut self, count: usize) -> Result<()> {
        self.steps = self.steps.saturating_add(count);
        if self.steps <= self.limits.steps {
            Ok(())
        } else {
            over_limit("the work is", self.limits.steps, "steps")
        }
    }

    /// Charges for one pass over a text or a number of this size.
    pub fn scan(&mut self, bytes: usize) -> Result<()> {
        self.step(1 + bytes / 64)
    }

    /// Charges for memory that is about to be allocated.
    pub fn allocate(&mut self, bytes: usize) -> Result<()> {
        self.bytes = self.bytes.saturating_add(bytes);
        self.admit(self.bytes)
    }

    /// Checks the size of one value, without charging for it. Callers count shared parts each time
    /// they occur, since JSON will repeat them.
    pub fn admit(&self, bytes: usize) -> Result<()> {
        let most = self.limits.value_bytes;
        if bytes <= most { Ok(()) } else { over_limit("the values are", most, "bytes") }
    }

    /// Checks the size of an integer.
    pub fn admit_bits(&self, bits: u64) -> Result<()> {
        let most = self.limits.integer_bits;
        if bits <= most { Ok(()) } else { over_limit("an integer is", most, "bits") }
    }
}
