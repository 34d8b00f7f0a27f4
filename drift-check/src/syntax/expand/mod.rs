//! Expands the `macro_rules!` of the crates that are read.
//!
//! rust-analyzer's expander, `ra_ap_mbe`, has no stable interface, needs a newer compiler than we
//! do, and works on that project's own tokens and parser. With syn to parse the fragments, what is
//! left to write is small.
//!
//! A call that matches no rule, or is too deep or too costly, is not an error: it stays opaque.

mod definition;
mod hygiene;
mod ledger;
mod matcher;
mod outline;
mod scope;
mod token;
mod transcribe;

use std::cell::Cell;
use std::collections::HashMap;

use proc_macro2::TokenStream;

pub use self::definition::Definition;
use self::hygiene::Marks;
pub use self::hygiene::{Fallback, Mark};
use self::ledger::Ledger;
use self::matcher::Matcher;
pub use self::outline::Outline;
pub use self::scope::{Linked, MacroScope};
use self::token::{Origin, Token};
use self::transcribe::Transcriber;
use super::nesting::{self, Extent};
use crate::source::{FileId, Span};

/// The deepest that expansions may nest, which is rustc's default `recursion_limit`.
const DEEPEST_RECURSION: usize = 128;
/// How many tokens the expansions of one file may match and write: this base, plus
/// `BUDGET_PER_BYTE` for each byte of the file.
const BASE_BUDGET: usize = 1 << 19;
const BUDGET_PER_BYTE: usize = 32;

/// The state of expansion in one file.
pub struct Expander {
    ledger: Ledger,
    marks: Marks,
    expansions: Vec<Expansion>,
    budget: Budget,
}

#[derive(Clone, Copy, Default)]
struct Expansion {
    first_token: usize,
    /// How many expansions this one is nested in, counting itself.
    recursion: usize,
    /// The nesting of this expansion's tokens, added to that of the expansions around it.
    extent: Extent,
}

struct Budget {
    left: Cell<usize>,
    /// The share of the budget that the current call must leave, so that one costly call does not
    /// starve later ones.
    reserved: usize,
}

impl Budget {
    fn spend(&self, tokens: usize) -> Option<()> {
        self.left.set(self.left.get().saturating_sub(tokens));
        self.is_open().then_some(())
    }

    fn is_open(&self) -> bool {
        self.left.get() > self.reserved
    }
}

/// A call, and what is needed to expand it.
pub struct Call<'a> {
    pub syntax: &'a syn::Macro,
    pub definition: &'a Definition,
    pub file: FileId,
    /// The name by which the calling crate knows the crate that defines the macro.
    pub krate: &'a str,
}

impl Expander {
    pub fn new(file_size: usize) -> Expander {
        let left = Cell::new(BASE_BUDGET + BUDGET_PER_BYTE.saturating_mul(file_size));
        Expander {
            ledger: Ledger::default(),
            marks: Marks::default(),
            expansions: Vec::new(),
            budget: Budget { left, reserved: 0 },
        }
    }

    /// The origin of a token of `file`, or of an expansion in it.
    pub fn origin(&self, file: FileId, span: proc_macro2::Span) -> Origin {
        let written = || Origin { at: Some(Span::new(file, span)), mark: Mark::default() };
        self.ledger.origin(span).unwrap_or_else(written)
    }

    pub fn mark(&self, span: proc_macro2::Span) -> Mark {
        self.ledger.origin(span).unwrap_or_default().mark
    }

    pub fn fallback(&self, mark: Mark) -> Option<Fallback> {
        self.marks.fallback(mark)
    }

    /// How many tokens the expansions of this file have written so far.
    pub fn tokens_written(&self) -> usize {
        self.ledger.next_number()
    }

    /// Expands one step: the result may hold further calls.
    pub fn expand(&mut self, call: &Call) -> Option<TokenStream> {
        let outer = self.expansion_around(call.syntax.bang_token.span);
        if outer.recursion == 0 {
            self.budget.reserved = self.budget.left.get() / 4;
        }
        if outer.recursion >= DEEPEST_RECURSION || !self.budget.is_open() {
            return None;
        }
        let first_token = self.ledger.next_number();
        let tokens = self.substitute(call)?;
        let stream = self.ledger.emit(tokens)?;
        let extent = nesting::check(stream.clone()).ok()?.within(outer.extent)?;
        self.expansions.push(Expansion { first_token, recursion: outer.recursion + 1, extent });
        Some(stream)
    }

    fn expansion_around(&self, span: proc_macro2::Span) -> Expansion {
        let Some((token, _)) = self.ledger.numbers(span) else { return Expansion::default() };
        let begun = self.expansions.partition_point(|expansion| expansion.first_token <= token);
        self.expansions[..begun].last().copied().unwrap_or_default()
    }

    fn substitute(&mut self, call: &Call) -> Option<Vec<Token>> {
        let locate = |span| self.origin(call.file, span);
        let call_site = locate(call.syntax.path.segments.last()?.ident.span()).at;
        let matcher = Matcher { locate: &locate, budget: &self.budget };
        let (rule, bindings) =
            matcher.first_match(&call.definition.rules, call.syntax.tokens.clone())?;
        // If the budget ran out, an earlier rule may have failed only for that reason, so this
        // match cannot be trusted.
        self.budget.spend(1)?;

        let visible_locals = call.definition.visible_locals;
        let mut renamed = HashMap::new();
        let mut relocate = |origin: Origin| {
            // A token from a definition in another file gets the span of the call, so that all
            // spans of an item lie in one file.
            let Origin { at, mark } = match origin.at {
                Some(at) if at.file == call.file => origin,
                _ => Origin { at: call_site, mark: Mark::default() },
            };
            let fresh = || self.marks.fresh(Fallback { mark, visible_locals });
            Origin { at, mark: *renamed.entry(mark).or_insert_with(fresh) }
        };
        let variables = bindings.iter().map(|(name, binding)| (*name, binding)).collect();
        Transcriber { krate: call.krate, relocate: &mut relocate, budget: &self.budget }
            .parts(&rule.template, &variables)
    }
}
