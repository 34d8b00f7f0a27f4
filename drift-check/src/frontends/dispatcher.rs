//! What every frontend gives: dispatchers, each with a route for every name that it takes.

use std::fmt;

use super::{Case, Key};
use crate::cfg::Cfg;
pub use crate::eval::Intake;
use crate::guess::Guess;
use crate::ir::{Arm, Expr};
use crate::resolve::{FunctionId, Program, TypeId};
use crate::source::Span;

/// What selects an arm.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Name {
    Text(String),
    /// A constant of a crate that was not read, by its path.
    Foreign(String),
    Prefix(String),
    Unreadable,
}

impl Name {
    /// The name that an expression stands for. `None` for a constant that is not a string, such as
    /// a number or a variant.
    pub fn of<'a>(program: &Program<'a>, expr: &'a Expr, within: FunctionId) -> Option<Name> {
        program
            .text(expr, within)
            .map(Name::Text)
            .or_else(|| program.foreign_constant(expr, within).map(Name::Foreign))
    }

    pub fn text(&self) -> Option<&str> {
        if let Name::Text(text) = self { Some(text) } else { None }
    }

    pub fn is_exact(&self) -> bool {
        matches!(self, Name::Text(_) | Name::Foreign(_))
    }

    /// Whether an arm for `self` takes a call for `other`.
    pub fn covers(&self, other: &Name) -> bool {
        match (self, other) {
            (Name::Prefix(prefix), Name::Text(text) | Name::Prefix(text)) => {
                text.starts_with(prefix)
            }
            _ => self.is_exact() && self == other,
        }
    }
}

impl fmt::Display for Name {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Name::Text(name) | Name::Foreign(name) => formatter.write_str(name),
            Name::Prefix(prefix) => write!(formatter, "{prefix}*"),
            Name::Unreadable => formatter.write_str("?"),
        }
    }
}

/// A name as it is written in a pattern, a condition or a table.
#[derive(Clone)]
pub struct Label {
    pub name: Name,
    pub at: Span,
    /// What else the patterns on the way demand, such as a message type.
    pub qualifiers: Vec<String>,
}

/// A `match` arm, the body of an `if`, or an entry of a table.
#[derive(Clone)]
pub struct Branch<'a> {
    pub function: FunctionId,
    pub at: Span,
    pub body: &'a Expr,
    pub arm: Option<&'a Arm>,
    /// The names that select the branch. Empty for a catch-all, and in a match on an enum.
    pub labels: Vec<Label>,
    /// The variants that the branch's pattern names, in a match on an enum.
    pub variants: Vec<(TypeId, usize)>,
    pub cfg: Cfg,
    /// Whether the branch needs more than the name to be taken.
    pub is_guarded: bool,
}

/// One name, and the branch that serves it.
pub struct Route<'a> {
    pub label: Label,
    pub branch: Branch<'a>,
    /// The arm that turns the name into the variant that `branch` matches.
    pub parser: Option<Branch<'a>>,
    /// The variant whose derive gives the name.
    pub derived: Option<(TypeId, usize)>,
    /// The functions that the branch calls directly. For a table's entry, those that may get the
    /// arguments, with the likeliest first.
    pub calls: Vec<FunctionId>,
    /// Whether `branch.body` is a handler stored in a table, rather than code that runs.
    pub is_entry: bool,
    pub cfg: Cfg,
    pub unreachable: Option<Unreachable>,
    /// How the first of `calls` gets the arguments.
    pub intake: Intake,
    /// Set if only a heuristic made the branch a part of the dispatcher.
    pub guess: Option<Guess>,
}

/// Why no call can reach a route.
pub enum Unreachable {
    /// The earlier branch at this span takes the name.
    TakenBy(Span),
    /// The name is converted to this case before it is matched, and the label is not in that case.
    Folded(Case),
}

pub struct Dispatcher<'a> {
    pub function: FunctionId,
    /// What is matched on, in terms of `function`.
    pub key: Key,
    pub routes: Vec<Route<'a>>,
    /// Every branch that depends on the key, whether it dispatches or not.
    pub branches: Vec<Branch<'a>>,
    /// Where names that no arm takes are passed on to code that may serve them.
    pub fallback: Option<Span>,
    /// The other functions that hold some of the routes.
    pub parts: Vec<FunctionId>,
    /// Whether the routes come from a trait, attributes or a guard, so that there is no function to
    /// put `#[dispatch]` on.
    pub is_registry: bool,
    /// Whether another crate's macro generates both the list and the dispatch.
    pub is_generated: bool,
    /// Sentences for `--explain` that say why this dispatcher was chosen, and what pairs it with
    /// its list.
    pub reasons: Vec<String>,
    /// Set if only heuristics support the dispatcher. No finding about it is then proven.
    pub guess: Option<Guess>,
}

impl Label {
    pub(super) fn new(name: Name, at: Span) -> Label {
        Label { name, at, qualifiers: Vec::new() }
    }
}

impl<'a> Branch<'a> {
    pub(super) fn new(function: FunctionId, body: &'a Expr, cfg: Cfg) -> Branch<'a> {
        Branch {
            function,
            at: body.at,
            body,
            arm: None,
            labels: Vec::new(),
            variants: Vec::new(),
            cfg,
            is_guarded: false,
        }
    }

    pub(super) fn is_catch_all(&self) -> bool {
        self.labels.is_empty() && self.variants.is_empty()
    }

    pub(super) fn is_annotated(&self) -> bool {
        self.arm.is_some_and(|arm| !arm.annotations.is_empty())
    }

    /// The branch's identity. Its span would not do, since the branches that one macro writes share
    /// theirs.
    pub(super) fn id(&self) -> BranchId {
        self.body
    }
}

pub(super) type BranchId = *const Expr;

impl<'a> Route<'a> {
    pub(super) fn new(label: Label, branch: Branch<'a>, calls: Vec<FunctionId>) -> Route<'a> {
        Route {
            label,
            cfg: branch.cfg.clone(),
            branch,
            parser: None,
            derived: None,
            calls,
            is_entry: false,
            unreachable: None,
            intake: Intake::Inferred,
            guess: None,
        }
    }

    /// A route that no branch of the user's code leads to, since a library or a table picks it.
    pub(super) fn entry(label: Label, branch: Branch<'a>, calls: Vec<FunctionId>) -> Route<'a> {
        let branch = Branch { at: label.at, labels: vec![label.clone()], ..branch };
        Route { is_entry: true, ..Route::new(label, branch, calls) }
    }

    pub fn arms(&self) -> impl Iterator<Item = &'a Arm> {
        self.branch.arm.into_iter().chain(self.parser.as_ref().and_then(|parser| parser.arm))
    }
}

impl<'a> Dispatcher<'a> {
    /// A dispatcher that has no match. It is named after the function of its first route, so it is
    /// `None` without routes.
    pub(super) fn registry(routes: Vec<Route<'a>>, reason: String) -> Option<Dispatcher<'a>> {
        Some(Dispatcher {
            function: routes.first()?.branch.function,
            key: Key::OTHER,
            routes,
            branches: Vec::new(),
            fallback: None,
            parts: Vec::new(),
            is_registry: true,
            is_generated: false,
            reasons: vec![reason],
            guess: None,
        })
    }

    pub fn functions(&self) -> impl Iterator<Item = FunctionId> {
        [self.function].into_iter().chain(self.parts.iter().copied())
    }

    pub fn names(&self) -> impl Iterator<Item = &Name> {
        self.routes.iter().map(|route| &route.label.name)
    }

    /// The functions that the routes call, with repeats.
    pub fn handlers(&self) -> impl Iterator<Item = FunctionId> {
        self.routes.iter().flat_map(|route| &route.calls).copied()
    }
}
