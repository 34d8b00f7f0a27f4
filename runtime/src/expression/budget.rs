//! What an expression may spend, and how it fails.

/// How much work the body of a tool may do.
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
    /// Sets the length of a body. The default is 8 KiB.
    pub fn body_bytes(self, body_bytes: usize) -> ExpressionLimits {
        ExpressionLimits { body_bytes, ..self }
    }

    /// Sets how deeply a body may nest. The default is 100, and the stack allows at most 128.
    pub fn levels(self, levels: usize) -> ExpressionLimits {
        ExpressionLimits { levels: levels.min(128), ..self }
    }

    /// Sets the steps of one call: about one for each operation, and each item that it visits. The
    /// default is 1,000,000.
    pub fn steps(self, steps: usize) -> ExpressionLimits {
        ExpressionLimits { steps, ..self }
    }

    /// Sets the size of an integer. The default is 65,536 bits.
    pub fn integer_bits(self, integer_bits: u64) -> ExpressionLimits {
        ExpressionLimits { integer_bits, ..self }
    }

    /// Sets the size of all the values that one call makes, its arguments included. The default is 16 MiB.
    pub fn value_bytes(self, value_bytes: usize) -> ExpressionLimits {
        ExpressionLimits { value_bytes, ..self }
    }
}

pub(super) type Result<T> = std::result::Result<T, Fault>;

const LIMIT: &str = "LimitExceeded";

pub(super) struct Fault {
    /// Python's name for it.
    pub kind: &'static str,
    pub message: String,
}

impl Fault {
    pub fn is_limit(&self) -> bool {
        self.kind == LIMIT
    }
}

pub(super) fn fail<T>(kind: &'static str, message: impl Into<String>) -> Result<T> {
    Err(Fault { kind, message: message.into() })
}

pub(super) fn over_limit<T>(what: &str, limit: impl std::fmt::Display, unit: &str) -> Result<T> {
    fail(LIMIT, format!("{what} over the limit of {limit} {unit}"))
}

pub(super) struct Budget {
    limits: ExpressionLimits,
    steps: usize,
    bytes: usize,
}

impl Budget {
    pub fn new(limits: ExpressionLimits) -> Budget {
        Budget { limits, steps: 0, bytes: 0 }
    }

    pub fn step(&mut self, count: usize) -> Result<()> {
        self.steps = self.steps.saturating_add(count);
        if self.steps <= self.limits.steps {
            Ok(())
        } else {
            over_limit("the work is", self.limits.steps, "steps")
        }
    }

    /// Pays for one pass over a text or a number.
    pub fn scan(&mut self, bytes: usize) -> Result<()> {
        self.step(1 + bytes / 64)
    }

    /// Pays for memory that is about to be taken.
    pub fn allocate(&mut self, bytes: usize) -> Result<()> {
        self.bytes = self.bytes.saturating_add(bytes);
        self.admit(self.bytes)
    }

    /// Checks the size of a value as if its parts were not shared, as they will not be in JSON.
    pub fn admit(&self, bytes: usize) -> Result<()> {
        let most = self.limits.value_bytes;
        if bytes <= most { Ok(()) } else { over_limit("the values are", most, "bytes") }
    }

    pub fn admit_bits(&self, bits: u64) -> Result<()> {
        let most = self.limits.integer_bits;
        if bits <= most { Ok(()) } else { over_limit("an integer is", most, "bits") }
    }
}
