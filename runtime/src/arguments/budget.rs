//! Bounds the work of repairing and explaining.
//!
//! Where the options of a union cannot be told apart at a glance, each has to be tried, and those
//! trials multiply as unions nest.

use super::outline::Outline;

/// The steps that any walk may take, however small the arguments.
const FREE_STEPS: usize = 50_000;
/// The most steps that the size of the arguments can add to that.
const MOST_STEPS: usize = 100_000_000;
/// How deeply a walk may recurse. Each level of a value takes a few levels of subschemas.
const DEEPEST: usize = 600;

/// The steps left to one walk. A step is a visit to one value, or one byte of a value that is
/// copied or validated as a whole.
pub(super) struct Budget {
    allowed: usize,
    pub spent: usize,
    depth: usize,
}

/// The budget has run out.
pub(super) struct Exhausted;

impl Budget {
    /// A budget large enough to check each value in `size` bytes against each option of the widest
    /// union, several times over.
    pub fn new(outline: &Outline, size: usize) -> Budget {
        let steps = size.saturating_mul(8 + 6 * outline.widest_union);
        Budget { allowed: FREE_STEPS + steps.min(MOST_STEPS), spent: 0, depth: 0 }
    }

    pub fn spend(&mut self, steps: usize) -> Result<(), Exhausted> {
        self.spent = self.spent.saturating_add(steps);
        if self.spent <= self.allowed { Ok(()) } else { Err(Exhausted) }
    }

    /// Goes one level deeper. A walk that fails is abandoned, so only success needs a matching
    /// `leave`.
    pub fn enter(&mut self) -> Result<(), Exhausted> {
        self.depth += 1;
        if self.depth <= DEEPEST { self.spend(1) } else { Err(Exhausted) }
    }

    pub fn leave(&mut self) {
        self.depth -= 1;
    }
}
