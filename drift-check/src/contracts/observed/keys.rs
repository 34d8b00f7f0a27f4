//! The keys that one route reads from an object, and what it asks of each.

use std::collections::HashMap;
use std::ops::Deref;
use std::rc::Rc;

use crate::contracts::DeclaredParam;
use crate::eval::{Course, Evaluator, Event, Fact, Node, Phase, Prober, Root, Sent, Trace};
use crate::resolve::Program;
use crate::shape::JsonType;
use crate::source::Span;

/// A text that no code lists among a parameter's values.
const UNLISTED: &str = "\u{0}";

/// In the order in which they are first read.
#[derive(Default)]
pub struct Keys {
    reads: Vec<Read>,
    by_name: HashMap<String, usize>,
}

#[derive(Default)]
pub struct Read {
    pub name: String,
    pub at: Span,
    /// The calls on the way from the arm, and then the read.
    pub steps: Vec<(Span, String)>,
    pub certainty: Certainty,
    /// Whether the arm reads or uses it. If not, only code that runs for every name does.
    pub is_own: bool,
    /// Whether code that runs for every name reads it.
    pub is_common: bool,
    /// Whether it is only put in a struct or a tuple, and never looked at.
    pub is_spare: bool,
    /// Whether serde fills a field with it, and nothing else happens to it.
    pub is_ignored: bool,
    /// The key that it is a fallback or another spelling for.
    pub stands_in_for: Option<String>,
    /// The keys that stand in for it.
    pub aliases: Vec<String>,
    /// The JSON types that it is read as, unless any will do.
    pub types: Vec<(JsonType, Span)>,
    /// Whether every call without it fails.
    pub is_required: bool,
    /// The texts that it is compared with, and where the last of them is.
    pub compared: Vec<String>,
    pub compared_at: Span,
    /// The described values for which every call fails.
    pub refused: Vec<String>,
    /// Whether it is not described, and every call fails for a text that it is not compared with.
    pub refuses_others: bool,
    /// False if the budget for finding out about refusals ran out.
    pub is_fully_probed: bool,
}

/// How sure it is that a key is read from what the caller sent.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Certainty {
    /// Unseen code is given its name, or the code sets it itself.
    #[default]
    Possible,
    /// It is read under this condition, which may hold for other actions only.
    InDoubt(Span),
    Sure,
}

impl Read {
    /// Whether it is surely read, and under its own name.
    pub fn is_a_parameter(&self) -> bool {
        self.certainty == Certainty::Sure && self.stands_in_for.is_none()
    }
}

impl Keys {
    pub fn get(&self, key: &str) -> Option<&Read> {
        Some(&self.reads[*self.by_name.get(key)?])
    }

    /// The read of that key, which is added if it is new.
    pub(super) fn entry(&mut self, key: &str) -> &mut Read {
        let index = *self.by_name.entry(key.to_owned()).or_insert(self.reads.len());
        if index == self.reads.len() {
            self.reads.push(Read {
                name: key.to_owned(),
                is_fully_probed: true,
                ..Read::default()
            });
        }
        &mut self.reads[index]
    }

    /// A run that was cut short may have missed other types, spellings and uses of what it read.
    pub(super) fn doubt_all_but_reads(&mut self) {
        for read in &mut self.reads {
            read.types.clear();
            (read.is_ignored, read.is_fully_probed) = (false, false);
        }
    }
}

impl Deref for Keys {
    type Target = [Read];

    fn deref(&self) -> &[Read] {
        &self.reads
    }
}

pub(super) struct Observer<'o, 'p, 'a> {
    program: &'p Program<'a>,
    evaluator: &'o mut Evaluator<'p, 'a>,
    trace: &'o Trace,
    prober: Prober<'o, 'a>,
    is_json: bool,
}

impl<'o, 'p, 'a> Observer<'o, 'p, 'a> {
    pub fn new(
        program: &'p Program<'a>,
        evaluator: &'o mut Evaluator<'p, 'a>,
        course: &'o Rc<Course<'a>>,
        trace: &'o Trace,
        is_json: bool,
    ) -> Self {
        Observer { program, evaluator, trace, prober: Prober::new(course, trace), is_json }
    }

    pub fn keys(&mut self, objects: &[Node], described: &[&DeclaredParam]) -> Keys {
        let described: HashMap<_, _> =
            described.iter().map(|&param| (param.name.as_str(), param)).collect();
        let mut keys = Keys::default();
        let nodes = self.read_from(objects);
        let is_any_accessed = nodes.iter().any(|&(node, ..)| self.has(node, &Fact::Accessed));
        for (node, object, key) in nodes {
            let read = keys.entry(&key);
            self.add_facts(read, node);
            read.is_ignored = self.is_ignored(node, object, is_any_accessed);
            if read.certainty == Certainty::Sure && self.trace.is_complete {
                self.probe(read, object, node, described.get(key.as_str()).copied());
            }
        }
        let stand_ins: Vec<_> = keys
            .iter()
            .filter_map(|read| Some((read.stands_in_for.clone()?, read.name.clone())))
            .collect();
        stand_ins.into_iter().for_each(|(main, alias)| keys.entry(&main).aliases.push(alias));
        keys
    }

    /// Each key that is read from one of the objects, but for the one that holds the action's name.
    fn read_from(&self, objects: &[Node]) -> Vec<(Node, Node, String)> {
        let is_a_read = |event: &&Event| {
            matches!(event.fact, Fact::Read | Fact::ReadInDoubt(_) | Fact::MayBeRead)
        };
        let is_the_first = |event: &&Event| {
            self.prober
                .events_of(event.node)
                .find(is_a_read)
                .is_some_and(|first| std::ptr::eq(first, *event))
        };
        let reads = self.trace.events.iter().filter(is_a_read).filter(is_the_first);
        let key = |event: &Event| {
            let (object, key) = self
                .evaluator
                .tree
                .key(event.node)
                .filter(|(object, _)| objects.contains(object))?;
            (!self.has(event.node, &Fact::IsName) && Some(event.node) != self.trace.name)
                .then(|| (event.node, object, key.to_owned()))
        };
        reads.filter_map(key).collect()
    }

    fn has(&self, node: Node, fact: &Fact) -> bool {
        self.prober.events_of(node).any(|event| event.fact == *fact)
    }

    fn add_facts(&self, read: &mut Read, node: Node) {
        let (mut is_written, mut takes_any_type) = (false, !self.is_json);
        let is_screened = self.has(node, &Fact::Screened);
        for event in self.prober.events_of(node) {
            let is_in_arm = event.phase == Phase::Arm;
            match &event.fact {
                Fact::Read | Fact::ReadInDoubt(_) | Fact::MayBeRead => {
                    self.add_read(read, event, is_written);
                    read.is_own |= is_in_arm;
                    read.is_common |= !is_in_arm;
                }
                // What is screened before the match may never get as far as this arm.
                Fact::Used | Fact::Tested | Fact::Accessed => {
                    read.is_own |= is_in_arm && !is_screened
                }
                Fact::Written => is_written = true,
                Fact::StandsInFor(main) if !self.has(*main, &Fact::StandsInFor(node)) => {
                    read.stands_in_for =
                        self.evaluator.tree.key(*main).map(|(_, key)| key.to_owned());
                }
                Fact::TakenAs(Some(json)) => read.types.push((*json, event.at)),
                Fact::TakenAs(None) | Fact::Opaque(_) => takes_any_type = true,
                Fact::Compared(text) => {
                    read.compared.push(text.to_string());
                    read.compared_at = event.at;
                }
                _ => {}
            }
        }
        if takes_any_type || is_written || self.is_undecoded(node) {
            read.types.clear();
        }
        read.is_spare = self.has(node, &Fact::Carried) && !self.is_looked_at(node);
    }

    /// The surest read in the arm is the one to point at.
    fn add_read(&self, read: &mut Read, event: &Event, is_written: bool) {
        let certainty = match event.fact {
            Fact::Read if !is_written => Certainty::Sure,
            Fact::ReadInDoubt(condition) if !is_written && read.certainty != Certainty::Sure => {
                Certainty::InDoubt(condition)
            }
            _ => read.certainty,
        };
        if read.steps.is_empty()
            || certainty != read.certainty
            || event.phase == Phase::Arm && !read.is_own
        {
            let calls = event.calls().map(|call| {
                (call.at, format!("it calls `{}`", self.program.function(call.callee).ir.name))
            });
            let verb = if self.has(event.node, &Fact::Filled) { "serde reads" } else { "it reads" };
            read.steps = calls.chain([(event.at, format!("{verb} `{}`", read.name))]).collect();
            read.at = event.at;
        }
        read.certainty = certainty;
    }

    fn is_undecoded(&self, node: Node) -> bool {
        self.has(node, &Fact::Deserialized)
            && !self.prober.events_of(node).any(|event| matches!(event.fact, Fact::Decoded(_)))
    }

    /// Whether the code does anything with the value, or with a decoded struct around it.
    fn is_looked_at(&self, node: Node) -> bool {
        let is_filled = self.has(node, &Fact::Filled);
        let is_a_look = |event: &Event| match event.fact {
            Fact::Used | Fact::Accessed | Fact::Compared(_)
                if !is_filled || !matches!(event.fact, Fact::Compared(_)) =>
            {
                true
            }
            // To open an `Option` on the way into a tuple is not yet to use what it holds.
            Fact::Tested => is_filled,
            _ => false,
        };
        let is_decoded = |outer: Node| {
            self.has(outer, &Fact::Filled)
                || self.prober.events_of(outer).any(|event| matches!(event.fact, Fact::Decoded(_)))
        };
        let mut around = self.evaluator.tree.lineage(node).skip(1).filter(|_| is_filled);
        self.prober.events_of(node).any(is_a_look)
            || around.any(|outer| is_decoded(outer) && self.has(outer, &Fact::Used))
    }

    /// Code that deserializes a struct and looks at none of it is checking the call, and a required
    /// field is part of that check.
    fn is_ignored(&self, node: Node, object: Node, is_any_accessed: bool) -> bool {
        let is_by_a_framework = *self.evaluator.tree.root_of(object) == Root::Decoded;
        let is_a_check = !self.has(node, &Fact::Carried) && !is_any_accessed && !is_by_a_framework;
        self.has(node, &Fact::Filled) && !self.is_looked_at(node) && !is_a_check
    }

    fn probe(
        &mut self,
        read: &mut Read,
        object: Node,
        node: Node,
        described: Option<&DeclaredParam>,
    ) {
        let mut is_refused = |sent| {
            let answer = self.prober.is_refused(self.evaluator, object, node, sent);
            read.is_fully_probed &= answer.is_some();
            answer == Some(true)
        };
        read.is_required = is_refused(Sent::Nothing);
        if read.compared.is_empty() {
            return;
        }
        let values = described.and_then(|param| param.shape.texts()).unwrap_or_default();
        let unlisted = values.iter().filter(|value| !read.compared.contains(value));
        read.refused = unlisted.filter(|value| is_refused(Sent::Text(value))).cloned().collect();
        read.refuses_others = described.is_none() && is_refused(Sent::Text(UNLISTED));
    }
}
