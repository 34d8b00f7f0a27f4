//! Decides which object of a request holds the arguments, by which keys are read from each.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

use crate::contracts::DeclaredParam;
use crate::eval::{Event, Fact, Node, Phase, Root, Trace, Tree};
use crate::guess;
use crate::resolve::FunctionId;

/// The objects that hold the arguments somewhere in one dispatcher.
pub(super) struct Objects {
    chosen: Vec<Node>,
    guessed: HashSet<Node>,
}

#[derive(Default)]
struct Votes<'t> {
    /// How many described parameters are read from the object, over all the routes.
    described: usize,
    /// The routes whose own code reads from it, and the keys that they read.
    routes: HashSet<usize>,
    keys: HashSet<&'t str>,
}

/// Groups the objects that compete to be the arguments: those that come into one function, or into
/// the methods of one name.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Entrance<'t> {
    Function(FunctionId),
    Method(&'t str),
}

pub(super) fn objects(tree: &Tree, traces: &[Trace], described: &[Vec<&DeclaredParam>]) -> Objects {
    let votes = count_votes(tree, traces, described);
    let mut rivals: BTreeMap<Entrance, Vec<Node>> = BTreeMap::new();
    for (&object, _) in
        votes.iter().filter(|(_, votes)| votes.described > 0 || !votes.routes.is_empty())
    {
        match tree.root_of(object) {
            Root::Input(function, _) | Root::Local(function, _) => {
                rivals.entry(Entrance::Function(*function)).or_default().push(object)
            }
            Root::Handed(method, _) => {
                rivals.entry(Entrance::Method(method)).or_default().push(object)
            }
            Root::Decoded | Root::Variant | Root::Elsewhere => {}
        }
    }
    let score = |object: &Node| {
        let votes = &votes[object];
        let is_an_envelope = votes.keys.iter().any(|key| guess::inputs::is_a_key_of_arguments(key))
            && votes.keys.len() <= 2;
        (
            votes.described,
            !is_an_envelope,
            votes.routes.len(),
            Reverse(tree.lineage(*object).count()),
            Reverse(*object),
        )
    };
    let mut chosen: Vec<_> =
        rivals.values().filter_map(|objects| objects.iter().copied().max_by_key(score)).collect();
    // A second method of a trait may be given other JSON, such as the tool's result, so it stays
    // only if it reads a described key.
    let best = chosen.iter().copied().max_by_key(score);
    chosen.retain(|object| {
        votes[object].described > 0
            || Some(*object) == best
            || !matches!(tree.root_of(*object), Root::Handed(..))
    });

    let roots: HashSet<_> = rivals.values().flatten().map(|&object| tree.root_of(object)).collect();
    let is_a_guess = |object: &&Node| {
        votes[object].described == 0
            && (roots.len() > 1 || matches!(tree.root_of(**object), Root::Local(..)))
    };
    Objects { guessed: chosen.iter().filter(is_a_guess).copied().collect(), chosen }
}

fn count_votes<'t>(
    tree: &'t Tree,
    traces: &[Trace],
    described: &[Vec<&DeclaredParam>],
) -> BTreeMap<Node, Votes<'t>> {
    let mut votes: BTreeMap<Node, Votes> = BTreeMap::new();
    for (route, (trace, described)) in traces.iter().zip(described).enumerate() {
        let mut described: HashSet<_> =
            described.iter().map(|param| (param.name.as_str(), None)).collect();
        for event in trace.events.iter().filter(|event| event.fact.is_a_read()) {
            let Some((object, key)) = tree.key(event.node) else { continue };
            let votes = votes.entry(object).or_default();
            votes.described += usize::from(
                described.contains(&(key, None)) && described.insert((key, Some(object))),
            );
            if event.phase == Phase::Arm {
                votes.routes.insert(route);
                votes.keys.insert(key);
            }
        }
    }
    votes
}

impl Objects {
    /// The argument objects of one route. If serde or a framework supplies one, that overrides the
    /// vote.
    pub fn of(&self, tree: &Tree, trace: &Trace) -> Vec<Node> {
        let is_given = |event: &&Event| {
            tree.parent(event.node).is_none()
                && matches!(tree.root_of(event.node), Root::Decoded | Root::Variant)
        };
        trace
            .events
            .iter()
            .find(is_given)
            .map_or_else(|| self.chosen.clone(), |event| vec![event.node])
    }

    pub fn is_a_guess(&self, object: Node) -> bool {
        self.guessed.contains(&object)
    }
}

/// The parts of a request that hold the arguments, at any depth.
pub(super) struct Holders<'t> {
    tree: &'t Tree,
    objects: &'t [Node],
    around: HashSet<Node>,
    names: HashSet<Node>,
    /// The parts that serde has deserialized, and whether each became a struct or an enum of the
    /// program.
    decoded: HashMap<Node, bool>,
    has_json: bool,
}

impl<'t> Holders<'t> {
    pub fn new(tree: &'t Tree, trace: &Trace, objects: &'t [Node]) -> Holders<'t> {
        let (mut names, mut decoded) = (HashSet::new(), HashMap::new());
        for event in &trace.events {
            match event.fact {
                Fact::IsName => _ = names.insert(event.node),
                Fact::Decoded(ty) => *decoded.entry(event.node).or_default() |= ty.is_some(),
                _ => {}
            }
        }
        let around = objects.iter().flat_map(|&object| tree.lineage(object)).collect();
        Holders { tree, objects, around, names, decoded, has_json: trace.has_json }
    }

    /// Whether a part holds the arguments. If no argument object is known, anything but the name
    /// may.
    pub fn holds(&self, node: Node) -> bool {
        self.around.contains(&node)
            || self.objects.is_empty()
                && !self.names.contains(&node)
                && *self.tree.root_of(node) != Root::Elsewhere
    }

    /// If this event lets the arguments escape, the reason to give the user.
    pub fn escape_reason(&self, event: &Event) -> Option<Rc<str>> {
        let (node, is_an_object) = (event.node, self.objects.contains(&event.node));
        match &event.fact {
            Fact::Escapes(why) if self.holds(node) => Some(Rc::clone(why)),
            Fact::Returned if self.holds(node) => Some("it is returned whole".into()),
            Fact::Opaque(why) if is_an_object || self.objects.is_empty() && self.has_json => {
                Some(Rc::clone(why))
            }
            Fact::Deserialized if self.holds(node) && !self.decoded.contains_key(&node) => {
                Some("it is deserialized to a type that is not written here".into())
            }
            Fact::Used
                if !is_an_object
                    && self.around.contains(&node)
                    && self.decoded.get(&node) == Some(&true) =>
            {
                Some("the struct that holds it is passed on".into())
            }
            _ => None,
        }
    }
}

/// Finds a part that holds the action's name: one that is compared with that name, and mostly with
/// the names of actions.
pub(super) fn holder_of_name(
    tree: &Tree,
    trace: &Trace,
    own: &str,
    names: &HashSet<Rc<str>>,
    described: &[&DeclaredParam],
) -> Option<Node> {
    let compared = trace.events.iter().filter_map(|event| {
        if let Fact::Compared(text) = &event.fact { Some((event.node, text)) } else { None }
    });
    let is_described = |node| {
        let mut keys = tree.lineage(node).filter_map(|part| tree.key(part));
        keys.any(|(_, key)| described.iter().any(|param| param.name == key))
    };
    let is_known = |node| {
        trace.events.iter().any(|event| {
            event.node == node && event.fact == Fact::IsName && event.phase == Phase::Before
        })
    };
    let (node, _) = compared
        .clone()
        .find(|&(node, text)| **text == *own && !is_described(node) && !is_known(node))?;
    let (of_actions, others): (Vec<_>, Vec<_>) =
        compared.filter(|&(other, _)| other == node).partition(|(_, text)| names.contains(*text));
    (of_actions.len() > others.len()).then_some(node)
}
