//! How much work a walk may do. Where a union's options cannot be told apart by looking, each has
//! to be tried, and such trials multiply as they nest.

use super::outline::Outline;

const FREE_STEPS: usize = 50_000;
const MOST_STEPS: usize = 100_000_000;
/// How deep a walk may recurse. Each level of a value takes a few subschemas.
const DEEPEST: usize = 600;

/// A step is one look at one value, or one byte of a value that is copied or judged as a whole.
pub(super) struct Budget {
    allowed: usize,
    pub spent: usize,
    depth: usize,
}

/// The budget has run out.
pub(super) struct Spent;

impl Budget {
    /// Enough to hold each value in `size` bytes against each option of a union, several times.
    pub fn new(outline: &Outline, size: usize) -> Budget {
        let steps = size.saturating_mul(8 + 6 * outline.widest_union);
        Budget { allowed: FREE_STEPS + steps.min(MOST_STEPS), spent: 0, depth: 0 }
    }

    pub fn spend(&mut self, steps: usize) -> Result<(), Spent> {
        self.spent = self.spent.saturating_add(steps);
        if self.spent <= self.allowed { Ok(()) } else { Err(Spent) }
    }

    /// Takes one step down. A walk that fails is given up, so only one that succeeds has to `leave`.
    pub fn enter(&mut self) -> Result<(), Spent> {
        self.depth += 1;
        if self.depth <= DEEPEST { self.spend(1) } else { Err(Spent) }
    }

    pub fn leave(&mut self) {
        self.depth -= 1;
    }
}
