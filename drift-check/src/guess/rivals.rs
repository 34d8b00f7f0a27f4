//! Which of several matches on the names of a list runs the tools. The others label, preview,
//! validate or permit them. Only what the code does counts here, never how it is spelled.

use super::{Guess, is_half_or_more, is_most};

/// What the function around a match returns.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Gives {
    /// `()` or `Result<()>`.
    #[default]
    Nothing,
    /// A text that cannot fail, as a label is.
    Text,
    Reply,
}

#[derive(Default)]
pub struct Evidence {
    /// Its names that the list has, and those that it lacks.
    pub listed: usize,
    pub unlisted: usize,
    /// Whether the list has names that it does not take.
    pub is_partial: bool,
    /// Of the listed names, those with parameters whose arm uses arguments, and those whose arm
    /// calls something that no other arm calls.
    pub with_arguments: usize,
    pub with_own_call: usize,
    /// The parameters of the listed names, and how many of them it seems to read.
    pub described_keys: usize,
    pub read_keys: usize,
    /// Whether its arms only build values, and call nothing.
    pub is_inert: bool,
    pub gives: Gives,
    /// Whether the function is async or can fail.
    pub has_effects: bool,
    pub refuses_other_names: bool,
    /// Whether `tools/call` leads to it.
    pub is_called: bool,
    /// Whether it serves tools as methods of the protocol, though it has a `tools/call` too.
    pub is_a_side_door: bool,
}

impl Evidence {
    /// Quality counts for more than size, so that one part of a split dispatch beats a whole preview.
    pub fn points(&self) -> f64 {
        let share = |part: usize, whole: usize| part as f64 / whole.max(1) as f64;
        let quality = 2.0
            + 2.0 * share(self.with_arguments, self.listed)
            + 2.0 * share(self.with_own_call, self.listed)
            + 4.0 * share(self.read_keys, self.described_keys);
        let agreement = share(self.listed, self.listed + self.unlisted);
        let signs = [
            (self.gives == Gives::Text, 0.8),
            (self.gives == Gives::Nothing, 0.85),
            (self.is_inert, 0.7),
            (self.has_effects, 1.1),
            (self.refuses_other_names, 1.2),
            (self.is_called, 1.5),
            (self.is_a_side_door, 0.4),
        ];
        let factor: f64 = signs.iter().filter(|(holds, _)| *holds).map(|(_, by)| by).product();
        quality * factor * (self.listed as f64 * agreement).sqrt()
    }

    pub fn reads_its_keys(&self) -> bool {
        self.read_keys > 0 && is_half_or_more(self.read_keys, self.described_keys)
    }

    /// Whether it runs the tools whatever other matches do, since a server may have two front doors.
    fn is_evident(&self) -> bool {
        self.gives == Gives::Reply
            && self.reads_its_keys()
            && (self.refuses_other_names || self.is_called)
    }

    /// Whether it may serve names beside a dispatcher that gives `first`.
    pub fn may_serve_beside(&self, first: Gives) -> bool {
        self.reads_its_keys()
            || self.gives == first && (self.gives != Gives::Text || self.described_keys == 0)
            || self.gives == Gives::Reply && self.has_effects
    }

    /// Whether the best of the matches is too much like a label or a log to be relied on.
    pub fn doubt(&self) -> Option<Guess> {
        let reads_little = self.described_keys > 4 && self.read_keys * 3 < self.described_keys;
        let shows_nothing = self.gives != Gives::Reply && !self.has_effects && !self.is_called;
        (reads_little && self.is_partial && shows_nothing && !self.refuses_other_names).then(|| {
            Guess::new("it reads few of the listed parameters and cannot fail, so it may only describe calls")
        })
    }

    pub fn cannot_be_told_from(&self, rival: &Evidence) -> bool {
        !self.is_evident() && rival.points() > 0.95 * self.points()
    }
}

/// What a match would add to the dispatchers that were found before it.
pub struct Gain {
    pub names: usize,
    /// Its listed names that no dispatcher takes yet.
    pub new: usize,
    /// How many names are described in all.
    pub described: usize,
    pub is_first: bool,
    pub uses_arguments: bool,
    pub has_handlers: bool,
}

impl Gain {
    pub fn is_enough(&self) -> bool {
        if !self.uses_arguments {
            return self.has_handlers && is_most(self.new, self.names);
        }
        let share = if self.is_first { 3 } else { 2 };
        self.new >= 3
            || self.new > 0 && self.new * share >= self.names
            || is_most(self.new, self.described)
    }
}
