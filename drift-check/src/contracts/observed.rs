//! From the traces of a dispatcher to the parameters that each route reads.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::eval::{Fact, Flow, Need, Node, Phase, Step, Trace, Tree};
use crate::frontends::Dispatcher;
use crate::ir::Kind;
use crate::resolve::{FunctionId, Program};
use crate::source::Span;

#[derive(Default)]
pub struct Reads {
    /// In the order in which they are first read.
    pub params: Vec<Read>,
    /// Where and why the route may read more.
    pub open: Option<(Span, String)>,
    /// The same, for code that runs before the arm, for every name.
    pub open_before: Option<(Span, String)>,
    /// And for code that runs after it.
    pub open_after: Option<(Span, String)>,
    /// The keys that the arm asks a context object for.
    pub asked_for: Vec<(String, Span)>,
    /// Whether an object that holds the arguments was found.
    pub is_by_name: bool,
    /// Whether, without one, the arm passes other variables on.
    pub is_by_position: bool,
    /// The functions that the arm hands the arguments to.
    pub handlers: Vec<FunctionId>,
}

#[derive(Default)]
pub struct Read {
    pub name: String,
    pub at: Span,
    /// Whether it is surely the caller's value that is read.
    pub is_certain: bool,
    /// Whether the arm reads or uses it. If not, only code that runs for every name does.
    pub is_own: bool,
    /// Whether code that runs for every name reads it.
    pub is_common: bool,
    /// Whether it only fills an optional field that the code never looks at.
    pub is_spare: bool,
    /// The key that it is a fallback or another spelling for.
    pub stands_in_for: Option<String>,
    /// The JSON types that it is read as, unless any will do.
    pub types: Vec<(&'static str, Span)>,
    pub is_required: bool,
    /// The texts that it is compared with, and whether case is ignored.
    pub compared: Vec<(String, bool)>,
    /// Where any other text is refused.
    pub refuses_others: Option<Span>,
}

impl Reads {
    /// One for each route. `described` holds the names of the parameters that each should read.
    pub fn of<'a>(
        program: &Program<'a>,
        dispatcher: &Dispatcher<'a>,
        described: &[Vec<&str>],
    ) -> Vec<Reads> {
        let Flow { tree, traces } = Flow::of(program, dispatcher);
        let objects = argument_objects(&tree, &traces, described);
        // Callers are worth following only for a described key that would otherwise count as unread.
        let is_read = |trace: &Trace, key: &str| {
            trace
                .events
                .iter()
                .any(|event| tree.key(event.node).is_some_and(|(_, read)| read == key))
        };
        let has_unread = traces
            .iter()
            .zip(described)
            .any(|(trace, keys)| keys.iter().any(|key| !is_read(trace, key)));
        let upstream =
            if has_unread { Flow::upstream_keys(program, dispatcher) } else { HashSet::new() };
        // On a map of strings, `as_str` says nothing about the parameter's type.
        let is_json = traces.iter().any(|trace| {
            trace.has_json
                || trace.events.iter().any(|event| {
                    matches!(
                        event.fact,
                        Fact::TakenAs(Some("integer" | "number" | "boolean" | "array"))
                    )
                })
        });
        let reads = |(trace, route): (&Trace, &crate::frontends::Route)| {
            let objects = trace.arguments.map_or(objects.clone(), |object| vec![object]);
            let mut reads = summarize(&tree, trace, &objects, is_json);
            let common: Vec<_> = upstream
                .iter()
                .filter(|key| reads.get(key).is_none())
                .map(|key| Read { name: key.clone(), is_common: true, ..Read::default() })
                .collect();
            reads.params.extend(common);
            reads.is_by_position = !reads.is_by_name && route.branch.body.any(|expr| matches!(expr.kind, Kind::Local(local) if program.function(route.branch.function).ir.locals[local.0] != "self"));
            if trace.gave_up || !trace.has_arrived {
                reads.open = Some((
                    route.branch.at,
                    "the code is too long or too indirect to follow".to_owned(),
                ));
            }
            reads
        };
        traces.iter().zip(&dispatcher.routes).map(reads).collect()
    }

    pub fn get(&self, key: &str) -> Option<&Read> {
        self.params.iter().find(|read| read.name == key)
    }

    /// The key, and those that are read in its place or that it is read in place of.
    pub fn spellings<'r>(&'r self, read: &'r Read) -> impl Iterator<Item = &'r Read> {
        let main = read.stands_in_for.as_ref().unwrap_or(&read.name);
        self.params
            .iter()
            .filter(move |other| other.name == *main || other.stands_in_for.as_ref() == Some(main))
    }
}

/// Which object of the request holds the arguments, for each function that is followed from its top:
/// the one with most described keys, or else the one that most arms read keys from.
fn argument_objects(tree: &Tree, traces: &[Trace], described: &[Vec<&str>]) -> Vec<Node> {
    #[derive(Default)]
    struct Votes<'t> {
        described: usize,
        arms: HashSet<usize>,
        keys: HashSet<&'t str>,
    }
    let mut votes: BTreeMap<Node, Votes> = BTreeMap::new();
    for (index, (trace, described)) in traces.iter().zip(described).enumerate() {
        let mut seen = HashSet::new();
        for event in trace.events.iter().filter(|event| {
            matches!(event.fact, Fact::Read | Fact::MayBeRead) && seen.insert(event.node)
        }) {
            let Some((object, key)) = tree.key(event.node) else { continue };
            let votes = votes.entry(object).or_default();
            votes.described += usize::from(described.contains(&key));
            if event.phase == Phase::Arm {
                votes.arms.insert(index);
                votes.keys.insert(key);
            }
        }
    }
    let mut best: HashMap<FunctionId, (_, Node)> = HashMap::new();
    for (&object, votes) in
        votes.iter().filter(|(_, votes)| votes.described > 0 || !votes.arms.is_empty())
    {
        let Some(Step::Root(function, _)) = tree.lineage(object).last().map(|root| tree.step(root))
        else {
            continue;
        };
        // An object whose one key is `arguments` is the envelope around them.
        let is_envelope = votes.keys.len() == 1
            && votes
                .keys
                .iter()
                .all(|key| matches!(*key, "arguments" | "args" | "params" | "input"));
        let score = (
            votes.described,
            !is_envelope,
            votes.arms.len(),
            std::cmp::Reverse(tree.lineage(object).count()),
        );
        let leader = best.entry(*function).or_insert((score, object));
        *leader = (*leader).max((score, object));
    }
    best.into_values().map(|(_, object)| object).collect()
}

fn summarize(tree: &Tree, trace: &Trace, objects: &[Node], is_json: bool) -> Reads {
    let mut reads = Reads { is_by_name: !objects.is_empty() || trace.has_json, ..Reads::default() };
    let key_of =
        |node| tree.key(node).filter(|(object, _)| objects.contains(object)).map(|(_, key)| key);
    let is_name =
        |node| trace.events.iter().any(|event| event.node == node && event.fact == Fact::IsName);
    let holds_arguments = |node| {
        objects.is_empty() && !is_name(node)
            || objects.iter().any(|&object| tree.lineage(object).any(|outer| outer == node))
    };
    let [mut written, mut names, mut untyped, mut searched] =
        std::array::from_fn(|_| HashSet::new());
    for event in &trace.events {
        if let Fact::Escapes(why) | Fact::Opaque(why) = &event.fact {
            let is_opaque = matches!(event.fact, Fact::Opaque(_));
            if if is_opaque {
                objects.contains(&event.node) || objects.is_empty() && trace.has_json
            } else {
                holds_arguments(event.node)
            } {
                let slot = match event.phase {
                    Phase::Before => &mut reads.open_before,
                    Phase::Arm => &mut reads.open,
                    Phase::After => &mut reads.open_after,
                };
                slot.get_or_insert((event.at, why.clone()));
            }
        }
        let Some(key) = key_of(event.node) else { continue };
        let known = reads.params.iter().position(|read| read.name == key);
        let read = match (&event.fact, known) {
            (Fact::Written, _) => {
                written.insert(key);
                continue;
            }
            (_, Some(index)) => &mut reads.params[index],
            (Fact::Read | Fact::MayBeRead, None) => reads.params.push_mut(Read {
                name: key.to_owned(),
                at: event.at,
                ..Read::default()
            }),
            _ => continue,
        };
        match &event.fact {
            Fact::Read | Fact::MayBeRead | Fact::Used => {
                if event.phase == Phase::Arm && !read.is_own && event.fact != Fact::Used {
                    read.at = event.at;
                }
                read.is_certain |= event.fact == Fact::Read && !written.contains(key);
                // What is read before the match may never get as far as this arm.
                read.is_own |=
                    event.phase == Phase::Arm && !(trace.is_screened && event.fact == Fact::Used);
                read.is_common |= event.phase != Phase::Arm;
            }
            Fact::Spare => read.is_spare = true,
            Fact::IsName => _ = names.insert(key),
            Fact::Searched => _ = searched.insert(key),
            Fact::StandsInFor(main) => read.stands_in_for = key_of(*main).map(str::to_owned),
            Fact::TakenAs(Some(json)) if is_json => read.types.push((json, event.at)),
            Fact::TakenAs(_) | Fact::Escapes(_) | Fact::Opaque(_)
                if read.types.is_empty() || event.fact == Fact::TakenAs(None) =>
            {
                _ = untyped.insert(key)
            }
            Fact::Compared { text, ignores_case } => {
                read.compared.push((text.clone(), *ignores_case))
            }
            _ => {}
        }
    }
    reads.params.retain(|read| !names.contains(read.name.as_str()));
    for read in &mut reads.params {
        let is_about_it = |node: &Node| key_of(*node) == Some(&read.name);
        read.is_spare = read.is_spare
            && !trace.events.iter().any(|event| {
                event.fact == Fact::Taken
                    && (is_about_it(&event.node) || objects.contains(&event.node))
            });
        let is_callers = !written.contains(read.name.as_str());
        read.is_required = is_callers
            && trace
                .needs
                .iter()
                .any(|need| matches!(need, Need::Present(node) if is_about_it(node)));
        read.refuses_others = trace
            .needs
            .iter()
            .find_map(|need| {
                if let Need::Listed(node, at) = need {
                    is_about_it(node).then_some(*at)
                } else {
                    None
                }
            })
            .filter(|_| is_callers && !searched.contains(read.name.as_str()));
        if untyped.contains(read.name.as_str()) || !is_callers {
            read.types.clear();
        }
    }
    reads.asked_for = trace.asked_for.clone();
    reads.handlers = trace
        .handed
        .iter()
        .filter(|&&(_, node)| holds_arguments(node))
        .map(|&(function, _)| function)
        .collect();
    reads
}
