//! Which names a function dispatches, and where each one leads.

mod body;
mod candidate;
mod conditions;
mod discover;
mod enums;
mod evidence;
mod find;
mod gather;
mod key;
mod looks;
mod reach;
mod registries;
mod routes;
mod survey;
mod tables;

use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, HashSet};
use std::fmt;
use std::rc::Rc;

pub use self::body::{declines, diverges, fails, is_none, is_stub, rejects, works};
pub use self::key::{Case, Key, Root};
pub use self::registries::RUNNERS;
use self::survey::Survey;
pub use self::tables::stored_values;
use crate::cfg::Cfg;
use crate::guess::Guess;
use crate::ir::{Arm, Expr};
use crate::resolve::{FunctionId, Program, TypeId};
use crate::source::{FileId, Span};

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
    /// `None` for a constant that is not text, such as a number or a variant.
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
    /// None for a catch-all.
    pub labels: Vec<Label>,
    /// The variants that its pattern names, in a match on an enum.
    pub variants: Vec<(TypeId, usize)>,
    pub cfg: Cfg,
    /// Whether it needs more than the name to be taken.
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
    /// The functions that the branch calls directly.
    pub calls: Vec<FunctionId>,
    /// Whether `branch.body` is a handler stored in a table, rather than code that runs.
    pub is_entry: bool,
    pub cfg: Cfg,
    pub unreachable: Option<Unreachable>,
    /// How the first of `calls` gets the arguments.
    pub intake: Intake,
    /// Set if only a heuristic made its branch a part of the dispatch.
    pub guess: Option<Guess>,
}

/// How a handler gets the arguments of a call. Inputs count from 0, and `self` is one of them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Intake {
    /// The frontend does not know, so the interpreter works it out.
    #[default]
    Inferred,
    /// That input, such as `Parameters<T>`, `Self::Input` or `self`, is deserialized from them.
    Decoded { input: usize },
    /// Each of these inputs is deserialized from one key.
    Spread(Vec<(usize, String)>),
}

pub enum Unreachable {
    TakenBy(Span),
    Folded(Case),
}

pub struct Dispatcher<'a> {
    pub function: FunctionId,
    /// What is matched on, in terms of `function`.
    pub key: Key,
    pub routes: Vec<Route<'a>>,
    /// Every branch that depends on the key, whether it dispatches or not.
    pub branches: Vec<Branch<'a>>,
    /// Where the names that no arm takes are handed on, to code that may serve them.
    pub fallback: Option<Span>,
    /// The other functions that hold some of the routes.
    pub parts: Vec<FunctionId>,
    /// Whether the routes are the implementations of a trait, so that no function can be marked.
    pub is_registry: bool,
    /// Sentences that say why it was chosen, and what pairs it with its list.
    pub reasons: Vec<String>,
    /// Set if only heuristics support it. Then no finding about it is proven.
    pub guess: Option<Guess>,
}

impl Dispatcher<'_> {
    pub fn functions(&self) -> impl Iterator<Item = FunctionId> {
        [self.function].into_iter().chain(self.parts.iter().copied())
    }
}

impl<'a> Route<'a> {
    pub fn arms(&self) -> impl Iterator<Item = &'a Arm> {
        self.branch.arm.into_iter().chain(self.parser.as_ref().and_then(|parser| parser.arm))
    }
}

/// What is known of the actions beforehand. It tells a dispatch from a decoy.
#[derive(Default)]
pub struct Hints {
    pub names: HashSet<Name>,
    /// The names of a hand-written list, each with its file.
    pub listed_in: HashSet<(FileId, Name)>,
    /// The names of the actions on each annotated function.
    pub handlers: HashMap<FunctionId, Vec<Name>>,
}

pub struct Finder<'p, 'a> {
    pub program: &'p Program<'a>,
    hints: Hints,
    surveys: RefCell<HashMap<FunctionId, Rc<Survey<'a>>>>,
    enum_sites: OnceCell<enums::Index<'a>>,
}

impl<'p, 'a> Finder<'p, 'a> {
    pub fn new(program: &'p Program<'a>, hints: Hints) -> Finder<'p, 'a> {
        Finder { program, hints, surveys: RefCell::default(), enum_sites: OnceCell::new() }
    }

    fn survey(&self, function: FunctionId) -> Rc<Survey<'a>> {
        let mut surveys = self.surveys.borrow_mut();
        Rc::clone(
            surveys.entry(function).or_insert_with(|| Rc::new(Survey::of(self.program, function))),
        )
    }
}
