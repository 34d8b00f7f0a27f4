//! Which names a program dispatches, and where each one leads.
//!
//! There is a frontend for each way to write tools, and all give the same [`Route`]s.
//!
//! | Frontend | Reads |
//! |---|---|
//! | `matches` | `match` and `if` chains on a name |
//! | `guards` | a function that refuses every name but one |
//! | `enums` | a match on an enum whose variants have names |
//! | `tagged` | a tagged enum that is itself the list |
//! | `tables` | names and handlers that are put in a table |
//! | `traits` | types that implement one trait |
//! | `attributes` | tools that the macros of rmcp and similar crates make |
//!
//! Matches, enums and tables are [`Site`](site::Site)s, of which most dispatch nothing. `choose`
//! decides which do, and `assemble` puts a dispatcher together around each. Traits and attributes
//! give whole dispatchers, and the entries of their lists too.
//!
//! Invariant: the name of a function, variable or type may propose a dispatcher or break a tie.
//! What rests on that alone is marked with a [`Guess`](crate::guess::Guess).

mod arguments;
mod assemble;
mod attributes;
mod choose;
mod conditions;
mod dispatcher;
mod enums;
mod guards;
mod impls;
mod key;
mod matches;
mod memo;
mod outcome;
mod protocol;
mod site;
mod tables;
mod tagged;
mod traits;

use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use self::dispatcher::BranchId;
pub use self::dispatcher::{Branch, Dispatcher, Intake, Label, Name, Route, Unreachable};
pub use self::key::{Case, Key, Root};
use self::memo::Memo;
use self::outcome::is_stub;
pub use self::outcome::{declines, works};
use self::site::{SiteId, Survey};
use crate::eval::Evaluator;
use crate::ir::Expr;
use crate::lists::Tool;
use crate::models::diverges;
use crate::resolve::{FunctionId, Program, TypeId};
use crate::shape::Shapes;

/// What is known of the actions before the search. It helps to tell a dispatcher from other matches
/// on strings.
#[derive(Default)]
pub struct Hints {
    pub names: HashSet<Name>,
    /// The names of a hand-written list, each with the functions that write an entry for it.
    entries: HashMap<Name, Vec<FunctionId>>,
    /// The names of the actions on each annotated function.
    pub handlers: HashMap<FunctionId, Vec<Name>>,
    /// The parameters that are described for each name.
    pub params: HashMap<Name, HashSet<String>>,
    /// The functions that write the entries of a hand-written list.
    definers: HashSet<FunctionId>,
}

/// Finds a program's dispatchers. It examines a function only when first asked about it, and caches
/// the answers.
pub struct Finder<'p, 'a> {
    pub program: &'p Program<'a>,
    hints: Hints,
    shapes: Shapes<'p, 'a>,
    evaluator: RefCell<Evaluator<'p, 'a>>,
    failures: Memo<*const Expr, bool>,
    surveys: Memo<FunctionId, Rc<Survey<'a>>>,
    calls: Memo<BranchId, Rc<[FunctionId]>>,
    fits: Memo<SiteId, site::Fit>,
    footprints: Memo<FunctionId, Rc<arguments::Footprint>>,
    enums: enums::Memos<'a>,
    impls: OnceCell<impls::Impls<'a>>,
    stored_methods: Memo<TypeId, Vec<FunctionId>>,
}

impl<'p, 'a> Finder<'p, 'a> {
    pub fn new(program: &'p Program<'a>, hints: Hints) -> Finder<'p, 'a> {
        Finder {
            program,
            hints,
            shapes: Shapes::new(program),
            evaluator: RefCell::new(Evaluator::new(program)),
            failures: Memo::default(),
            surveys: Memo::default(),
            calls: Memo::default(),
            fits: Memo::default(),
            footprints: Memo::default(),
            enums: enums::Memos::default(),
            impls: OnceCell::new(),
            stored_methods: Memo::default(),
        }
    }

    /// Completes the list with the entries that only a frontend can see, such as tools that
    /// describe themselves through a trait.
    pub fn complete_list(&mut self, mut tools: Vec<Tool<'a>>) -> Vec<Tool<'a>> {
        self.learn(&tools);
        // Each search uses the names that the ones before it found.
        for find in [Finder::self_described_tools, Finder::tagged_enum_tools, Finder::struct_tools]
        {
            let found = find(self);
            self.learn(&found);
            tools.extend(found);
        }
        // These are not learnt as hints: the macro that makes them dispatches them too, so their
        // names point to no match.
        tools.extend(self.function_tools());
        tools
    }

    /// Adds the entries of a list to what is known of the actions.
    pub fn learn(&mut self, tools: &[Tool]) {
        for tool in tools {
            let (hints, name) = (&mut self.hints, Name::Text(tool.name.clone()));
            hints.params.entry(name.clone()).or_default().extend(tool.parameters().cloned());
            let definer = tool.definition.map(|(function, _)| function);
            hints.definers.extend(definer);
            hints.entries.entry(name.clone()).or_default().extend(definer);
            hints.names.insert(name);
        }
        // These caches depend on which names are described, so they are cleared.
        (self.fits, self.enums) = Default::default();
    }

    fn survey(&self, function: FunctionId) -> Rc<Survey<'a>> {
        self.surveys.get_or(function, || Rc::new(matches::survey(self, function)))
    }

    fn checked_functions(&self) -> impl Iterator<Item = FunctionId> {
        let all = self.program.functions().map(|(id, _)| id);
        all.filter(|&id| self.program.package_of(id).is_checked)
    }

    fn name_of(&self, function: FunctionId) -> &'a str {
        &self.program.function(function).ir.name
    }
}
