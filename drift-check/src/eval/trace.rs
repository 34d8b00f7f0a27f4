//! What the interpreter saw happen to the parts of a request.

use std::rc::Rc;

use foldhash::HashMap;
use serde_json::Number;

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
    /// An input of a function that is followed from its top.
    Input(FunctionId, usize),
    /// One of its variables, whose value comes from a socket, a channel or the like.
    Local(FunctionId, usize),
    /// An input of the handlers in a table, or of all the trait methods of this name.
    Handed(Rc<str>, usize),
    /// What a framework has deserialized for the handler.
    Decoded,
    /// What serde has put in the variant that the arm matches.
    Variant,
    /// Any object that is not followed. It is there so that no read of a key goes unrecorded.
    Elsewhere,
}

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

/// One run for one action.
#[derive(Default)]
pub struct Trace {
    /// Each fact once, where it first held.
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

    /// Where it happens in the outermost function: at the first call, if there is one.
    pub fn place(&self) -> Span {
        self.via.as_ref().map_or(self.at, |call| call.at)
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

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Fact {
    /// The key is looked up.
    Read,
    /// It is looked up in a branch that may be for other actions only. The span is the condition's.
    ReadInDoubt(Span),
    /// Code that cannot be seen into is given its name, or it is only thrown away.
    MayBeRead,
    /// It is looked up when this other key is missing, or is that key's other spelling.
    StandsInFor(Node),
    /// It is put in a struct or a tuple, whose holder may or may not look at it.
    Carried,
    /// serde fills a field with it.
    Filled,
    /// The code names that field.
    Accessed,
    /// The code asks whether it is there, or how long it is.
    Tested,
    /// A pattern tests whether it is there, or a function that is not entered may.
    Unwrapped,
    /// `?`, `ok_or` or `unwrap` fails if it is not there.
    Demanded,
    /// The field that serde filled with it is given a value that owes nothing to the request.
    Overwritten,
    /// The code does something with it, and so perhaps with anything inside it.
    Used,
    /// The code sets it, so a later read need not be of the caller's value.
    Written,
    /// It selects the action.
    IsName,
    /// A call that has it is refused before the arm, for names that only a run could tell.
    Screened,
    /// It is converted to this JSON type; `None` if any will do.
    TakenAs(Option<JsonType>),
    /// It is compared with this text.
    Compared(Rc<str>),
    /// One arm takes both of these texts.
    Synonyms(Rc<str>, Rc<str>),
    /// It is tested for being above, below or equal to this number.
    ComparedWith(Number),
    /// It is made at least this number.
    RaisedTo(Number),
    /// It is made at most this number.
    LoweredTo(Number),
    /// This constant stands in for it when it is missing.
    FallsBackTo(Rc<serde_json::Value>),
    /// It is bound to `_`, or to a variable that nothing names.
    Dropped,
    /// The arm gives it back as its reply.
    Returned,
    /// Code around the arm builds an object with this key.
    Built,
    /// Every call that succeeds has called this function, which changes a file.
    ChangesFile(Rc<str>),
    /// It is handed to serde, for a type that is named later.
    Deserialized,
    /// serde reads it as this type; `None` for a type that is not the program's.
    Decoded(Option<TypeId>),
    /// serde fails to read that other part unless this one is there.
    DemandedBy(Node),
    /// serde fails to read that other part unless this one is a text that it is compared with.
    ListedBy(Node),
    /// serde fails to read that other part if this one is above the number.
    CappedBy(Node, Number),
    ParsedAs(TypeId),
    /// The arm itself passes it to this function.
    HandedTo(FunctionId),
    /// It is passed to the dispatcher.
    Dispatched,
    /// It goes where it cannot be followed, for this reason.
    Escapes(Rc<str>),
    /// The code goes through all its entries. It escapes there too, since any key may be read.
    Enumerated,
    /// A method that cannot be seen is called on it. That says nothing about the parts inside it.
    Opaque(Rc<str>),
}
