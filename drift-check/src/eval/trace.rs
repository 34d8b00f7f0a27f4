//! What the interpreter saw happen to the parts of a request.

use std::rc::Rc;

use foldhash::HashMap;
use serde_json::Number;

use super::value::Conversion;
use crate::resolve::{FunctionId, TypeId};
use crate::shape::JsonType;
use crate::source::Span;

/// A part of a request, such as `request.params["arguments"]["hue"]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Node(usize);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Root(Root),
    /// A field or accessor of a Rust value.
    Field(Rc<str>),
    /// A key of a JSON object or a map.
    Key(Rc<str>),
    /// Any item of a list, or any value of a map.
    Item,
    /// The JSON that a string holds.
    Parsed,
    /// The length of a text or a list.
    Length,
}

/// Where a request comes in.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Root {
    /// An input of a function that is run from its top.
    Input(FunctionId, usize),
    /// A local variable of such a function, whose value comes from a socket, a channel or the like.
    Local(FunctionId, usize),
    /// An input of the handlers in a table, or of all the trait methods of this name.
    Handed(Rc<str>, usize),
    /// What a framework has deserialized for the handler.
    Decoded,
    /// What serde has put in the variant that the arm matches.
    Variant,
    /// Stands for every object that is not followed, so that no read of a key goes unrecorded.
    Elsewhere,
}

/// The parts of a request that the code has touched, each interned as a step from its parent.
#[derive(Default)]
pub struct Tree {
    nodes: Vec<(Option<Node>, Step)>,
    ids: HashMap<(Option<Node>, Step), Node>,
}

impl Tree {
    pub fn root(&mut self, root: Root) -> Node {
        self.node(None, Step::Root(root))
    }

    pub fn child(&mut self, parent: Node, step: Step) -> Node {
        self.node(Some(parent), step)
    }

    fn node(&mut self, parent: Option<Node>, step: Step) -> Node {
        *self.ids.entry((parent, step)).or_insert_with_key(|key| {
            self.nodes.push(key.clone());
            Node(self.nodes.len() - 1)
        })
    }

    pub fn step(&self, node: Node) -> &Step {
        &self.nodes[node.0].1
    }

    pub fn parent(&self, node: Node) -> Option<Node> {
        self.nodes[node.0].0
    }

    /// The node, its parent, and so on up to its root.
    pub fn lineage(&self, node: Node) -> impl Iterator<Item = Node> {
        std::iter::successors(Some(node), |&node| self.parent(node))
    }

    pub fn root_of(&self, node: Node) -> &Root {
        match self.lineage(node).last().map(|top| self.step(top)) {
            Some(Step::Root(root)) => root,
            _ => &Root::Elsewhere,
        }
    }

    /// The object that the node is a key of, and that key.
    pub fn key(&self, node: Node) -> Option<(Node, &str)> {
        match &self.nodes[node.0] {
            (Some(parent), Step::Key(key)) => Some((*parent, key)),
            _ => None,
        }
    }
}

/// The result of one run for one action.
#[derive(Default)]
pub struct Trace {
    /// Each fact once, at the place where it first held.
    pub events: Vec<Event>,
    /// The part that was taken to hold the action's name from the start.
    pub name: Option<Node>,
    /// Whether some input is known to be JSON, rather than a map of strings.
    pub has_json: bool,
    /// Whether the run got to the action's arm, and to its end within the budget.
    pub is_complete: bool,
    /// Whether every path ends in a failure.
    pub always_fails: bool,
}

#[derive(Clone)]
pub struct Event {
    pub node: Node,
    pub fact: Fact,
    pub at: Span,
    pub phase: Phase,
    /// The calls that lead from the run's first function to `at`.
    pub via: Option<Rc<Call>>,
}

/// A call on the way to an event, and the calls inside it.
pub struct Call {
    pub at: Span,
    pub callee: FunctionId,
    pub next: Option<Rc<Call>>,
}

impl Event {
    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        std::iter::successors(self.via.as_deref(), |call| call.next.as_deref())
    }

    /// Where the event happens as seen from the run's first function: at the outermost call, if
    /// there is one.
    pub fn place(&self) -> Span {
        self.via.as_ref().map_or(self.at, |call| call.at)
    }
}

/// The variant of an enum that stands in for a missing part.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct VariantFallback {
    /// How the part becomes the enum when it is sent.
    pub conversion: Conversion,
    /// The enum, or `None` if the code names it only later.
    pub ty: Option<TypeId>,
    /// The variant's index, or `None` for the enum's `Default`.
    pub variant: Option<usize>,
}

impl Fact {
    /// Whether the fact says what is used in place of a missing part.
    pub fn is_a_fallback(&self) -> bool {
        matches!(
            self,
            Fact::FallsBackTo(_) | Fact::FallsBackToVariant(_) | Fact::FallsBackToUnknown
        )
    }

    /// Whether the key is looked up, or may be.
    pub fn is_a_read(&self) -> bool {
        matches!(self, Fact::Read | Fact::ReadInDoubt(_) | Fact::MayBeRead)
    }
}

/// Where an event lies, relative to the action's own arm.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Phase {
    #[default]
    Before,
    Arm,
    After,
}

/// What happened to a part of the request.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Fact {
    /// The key is looked up.
    Read,
    /// The key is looked up in a branch that may be for other actions only. The span is the
    /// condition's.
    ReadInDoubt(Span),
    /// The key's name is given to code that we cannot see, or the key is only removed and thrown
    /// away.
    MayBeRead,
    /// The key is looked up when this other key is missing, or is that key's other spelling.
    StandsInFor(Node),
    /// The part is put in a struct or a tuple, whose holder may or may not look at it.
    Carried,
    /// serde fills a struct's field with the part.
    Filled,
    /// The code accesses the field that serde filled with the part.
    Accessed,
    /// The code asks whether the part is there, or how long it is.
    Tested,
    /// A pattern such as `Some(x)` unwraps the part, or a function that is not entered may do so.
    Unwrapped,
    /// `?`, `ok_or` or `unwrap` fails if the part is missing.
    Demanded,
    /// The field that serde filled with the part is assigned a value that does not come from the
    /// request.
    Overwritten,
    /// The code does something with the part, and so perhaps with anything inside it.
    Used,
    /// The code sets the part, so a later read need not see the caller's value.
    Written,
    /// The part holds the name that selects the action.
    IsName,
    /// Before the arm, a call may be refused because of this part, for names that we cannot work
    /// out.
    Screened,
    /// The part is converted to this JSON type. `None` if any type will do.
    TakenAs(Option<JsonType>),
    /// The part is compared with this string.
    Compared(Rc<str>),
    /// One arm takes both of these strings for the part, as in `"gray" | "grey"`.
    Synonyms(Rc<str>, Rc<str>),
    /// The part is tested for being above, below or equal to this number.
    ComparedWith(Number),
    /// The part is raised to at least this number, as by `max`.
    RaisedTo(Number),
    /// The part is lowered to at most this number, as by `min`.
    LoweredTo(Number),
    /// This constant is used when the part is missing.
    FallsBackTo(Rc<serde_json::Value>),
    /// The part is converted to an enum, and a variant is used when it is missing.
    FallsBackToVariant(VariantFallback),
    /// A value that we cannot work out, such as a setting, is used when the part is missing.
    FallsBackToUnknown,
    /// The part is bound to `_`, or to a variable that is never used.
    Dropped,
    /// The arm returns the part as its reply.
    Returned,
    /// Code around the arm builds an object with this key.
    Built,
    /// Every call that succeeds has called this function, which changes a file.
    ChangesFile(Rc<str>),
    /// The part is handed to serde, for a type that is named later.
    Deserialized,
    /// serde deserializes the part to this type. `None` for a type that is not the program's.
    Decoded(Option<TypeId>),
    /// Deserializing the given outer part fails if this part is missing.
    DemandedBy(Node),
    /// Deserializing the given outer part fails unless this part is one of the strings that it is
    /// `Compared` with.
    ListedBy(Node),
    /// Deserializing the given outer part fails if this part is above the number.
    CappedBy(Node, Number),
    /// The part is a string that is parsed to this type, by `FromStr`.
    ParsedAs(TypeId),
    /// The arm itself passes the part to this function.
    HandedTo(FunctionId),
    /// The part is passed to the dispatcher.
    Dispatched,
    /// The part goes where it cannot be followed, for this reason.
    Escapes(Rc<str>),
    /// The code iterates over all the part's entries. It escapes there too, since any key may be
    /// read.
    Enumerated,
    /// A method that we cannot see is called on the part. Unlike an escape, that says nothing about
    /// the parts inside it.
    Opaque(Rc<str>),
}
