//! What the interpreter saw happen to the parts of a request.

use std::collections::HashMap;

use crate::resolve::FunctionId;
use crate::source::Span;

/// A part of a request, such as `request.params["arguments"]["hue"]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Node(usize);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    /// An input or a variable of a function.
    Root(FunctionId, String),
    /// A field or accessor of a Rust value.
    Field(String),
    /// A key of a JSON object or a map.
    Key(String),
    /// Any item of a list.
    Item,
}

#[derive(Default)]
pub struct Tree {
    nodes: Vec<(Option<Node>, Step)>,
    ids: HashMap<(Option<Node>, Step), Node>,
}

impl Tree {
    pub fn root(&mut self, function: FunctionId, name: String) -> Node {
        self.node(None, Step::Root(function, name))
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

    /// The node, its parent, and so on up to its root.
    pub fn lineage(&self, node: Node) -> impl Iterator<Item = Node> {
        std::iter::successors(Some(node), |node| self.nodes[node.0].0)
    }

    /// The object that the node is a key of, and that key.
    pub fn key(&self, node: Node) -> Option<(Node, &str)> {
        match &self.nodes[node.0] {
            (Some(parent), Step::Key(key)) => Some((*parent, key)),
            _ => None,
        }
    }
}

#[derive(Default)]
pub struct Trace {
    pub events: Vec<Event>,
    /// What the request must satisfy for the arm not to fail.
    pub needs: Vec<Need>,
    /// The functions that the arm itself hands a whole object of the request to.
    pub handed: Vec<(FunctionId, Node)>,
    /// The parts that a caller passes to the dispatcher.
    pub dispatched: Vec<Node>,
    /// The texts that the arm passes to a context object, which may hold arguments under them.
    pub asked_for: Vec<(String, Span)>,
    /// The object that holds the arguments, where an enum's variant says so.
    pub arguments: Option<Node>,
    /// Whether some input is known to be JSON, rather than a map of strings.
    pub has_json: bool,
    /// Whether some calls are refused before the match, for names that only a run could tell.
    pub is_screened: bool,
    pub has_arrived: bool,
    pub gave_up: bool,
}

pub struct Event {
    pub node: Node,
    pub at: Span,
    pub phase: Phase,
    pub fact: Fact,
}

/// Where an event lies, relative to the route's own arm.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Before,
    Arm,
    After,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Fact {
    Read,
    /// Code that cannot be seen into is given its name.
    MayBeRead,
    /// A variable that holds it is mentioned.
    Used,
    /// The code sets it, so a later read need not be of the caller's value.
    Written,
    /// It selects the action.
    IsName,
    /// It is read when this other key is missing, or under that key's other spelling.
    StandsInFor(Node),
    /// It is converted to this JSON type; `None` if any will do.
    TakenAs(Option<&'static str>),
    /// It is compared with this text, with case or without.
    Compared {
        text: String,
        ignores_case: bool,
    },
    /// Part of its text is looked at, so it may take values that are nowhere spelled out.
    Searched,
    /// It is compared with something unknown, or handed to code that may do so.
    Consulted,
    /// It fills an optional field of a struct, which the code may or may not look at.
    Spare,
    /// The code looks at that field; or, of the struct, that it may look at any.
    Taken,
    /// It goes where it cannot be followed.
    Escapes(String),
    /// A method that cannot be seen is called on it. That says nothing about the parts inside it.
    Opaque(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    Present(Node),
    /// It must be one of the texts that it is compared with.
    Listed(Node, Span),
    /// It must deserialize or parse. What that takes is known only once its type is.
    Converts(Node),
}
