//! Finds the places where a list of tools gets entries that we did not read, such as another
//! crate's.

use std::collections::HashSet;

use super::Actions;
use crate::guess::names::ADDITIONS;
use crate::ir::{Expr, Kind, LocalId, Pat};
use crate::resolve::{FunctionId, Program};
use crate::source::Span;

/// The first gap in each function that writes a list, or that gets one from such a function.
pub(super) fn find(program: &Program, actions: &Actions) -> Vec<(FunctionId, Span)> {
    let read = || actions.checked().filter_map(|it| Some((it.function, it.definition?)));
    let entries = read().map(|(_, definition)| std::ptr::from_ref(definition)).collect();
    let mut listing: HashSet<_> = read().map(|(function, _)| function).collect();
    listing.extend(program.callers(&Vec::from_iter(listing.iter().copied())));
    let gap = |&function: &FunctionId| {
        let locals = HashSet::new();
        let search = Search { program, function, entries: &entries, listing: &listing, locals };
        Some((function, search.first_gap()?))
    };
    let mut gaps: Vec<_> = listing.iter().filter_map(gap).collect();
    gaps.sort_unstable();
    gaps
}

struct Search<'s, 'a> {
    program: &'s Program<'a>,
    function: FunctionId,
    entries: &'s HashSet<*const Expr>,
    listing: &'s HashSet<FunctionId>,
    /// The variables that hold entries which were read.
    locals: HashSet<LocalId>,
}

impl<'a> Search<'_, 'a> {
    fn first_gap(mut self) -> Option<Span> {
        let body = &self.program.function(self.function).ir.body;
        body.walk(&mut |expr| self.note_local(expr));
        let mut gap = None;
        body.walk(&mut |expr| {
            let parts = joined(expr);
            if gap.is_none() && parts.iter().any(|part| self.is_read(part)) {
                gap = parts.iter().find(|part| !self.is_read(part)).map(|part| part.at);
            }
        });
        gap
    }

    fn note_local(&mut self, expr: &'a Expr) {
        if let Kind::Let { pattern, value: Some(value), .. } = &expr.kind {
            if self.is_read(value) {
                self.locals.extend(variable(pattern));
            }
        } else if let (Kind::Method { .. }, [list, addition]) = (&expr.kind, joined(expr))
            && let Kind::Local(local) = list.kind
            && self.is_read(addition)
        {
            self.locals.insert(local);
        }
    }

    /// Whether the expression gives an entry that was read, or a list with one.
    fn is_read(&self, expr: &'a Expr) -> bool {
        let is_listing = |callee: &FunctionId| self.listing.contains(callee);
        if self.entries.contains(&std::ptr::from_ref(expr))
            || self.program.callees(expr, self.function).iter().any(is_listing)
        {
            return true;
        }
        if let Kind::Local(local) = expr.kind {
            return self.locals.contains(&local);
        }
        // An object that merely holds the list, such as a request, is not itself part of a list.
        let mut has_one = false;
        if !matches!(expr.kind, Kind::Map(_) | Kind::Struct { .. }) {
            expr.for_each_child(&mut |part| has_one = has_one || self.is_read(part));
        }
        has_one
    }
}

/// The parts that the expression puts in one list.
fn joined(expr: &Expr) -> &[Expr] {
    match &expr.kind {
        Kind::List(items) => items,
        Kind::Method { name, arguments, .. } if ADDITIONS.contains(&name.as_str()) => arguments,
        _ => &[],
    }
}

fn variable(pattern: &Pat) -> Option<LocalId> {
    match pattern {
        Pat::Bind(local, _) => Some(*local),
        Pat::Typed(inner, _) => variable(inner),
        _ => None,
    }
}
