//! Scores the matches that branch on a list's names, to find the one that runs the tools.
//!
//! The others only label, preview, validate or permit calls. The score depends on what the code
//! does, never on how its identifiers are spelled.

use super::{Guess, is_half_or_more, is_most};

/// What the function around a match returns.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Gives {
    /// `()` or `Result<()>`.
    #[default]
    Nothing,
    /// A plain string, with no way to fail, as a function that makes a label returns.
    Text,
    Reply,
}

/// What is known of one match that may be the dispatcher.
#[derive(Default)]
pub struct Evidence {
    /// How many of the match's names the list has, and how many it lacks.
    pub listed: usize,
    pub unlisted: usize,
    /// Whether the list has names that the match does not handle.
    pub is_partial: bool,
    /// How many listed names have parameters and an arm that uses arguments, and how many have an
    /// arm that calls something no other arm calls.
    pub with_arguments: usize,
    pub with_own_call: usize,
    /// How many parameters the listed names have, and how many of them the match seems to read.
    pub described_keys: usize,
    pub read_keys: usize,
    /// Whether the arms only build values, and call nothing.
    pub is_inert: bool,
    pub gives: Gives,
    /// Whether the function is async or can fail.
    pub has_effects: bool,
    pub refuses_other_names: bool,
    /// Whether a `tools/call` request leads to the match.
    pub is_called: bool,
    /// Whether the match serves tools as top-level protocol methods, beside an arm for
    /// `tools/call`.
    pub is_beside_tools_call: bool,
}

impl Evidence {
    /// The match's score. Quality counts for more than size, so that one part of a split dispatcher
    /// beats a preview that covers every name.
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
            (self.is_beside_tools_call, 0.4),
        ];
        let factor: f64 = signs.iter().filter(|(holds, _)| *holds).map(|(_, by)| by).product();
        quality * factor * (self.listed as f64 * agreement).sqrt()
    }

    pub fn reads_its_keys(&self) -> bool {
        self.read_keys > 0 && is_half_or_more(self.read_keys, self.described_keys)
    }

    /// Whether the match clearly runs tools. A rival with a like score is then no reason for doubt,
    /// since a server may have two dispatchers.
    fn is_evident(&self) -> bool {
        self.gives == Gives::Reply
            && self.reads_its_keys()
            && (self.refuses_other_names || self.is_called)
    }

    /// Whether the match may serve more names beside the best dispatcher, whose function returns
    /// `first`.
    pub fn may_serve_beside(&self, first: Gives) -> bool {
        self.reads_its_keys()
            || self.gives == first && (self.gives != Gives::Text || self.described_keys == 0)
            || self.gives == Gives::Reply && self.has_effects
    }

    /// A doubt if this match, though it scored best, looks too much like code that labels or logs
    /// calls.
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
    /// How many of the match's listed names no dispatcher handles yet.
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
