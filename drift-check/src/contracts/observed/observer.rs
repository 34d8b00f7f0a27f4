//! Turns the events of one route into a [`Read`] for each key, at every described depth.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use indexmap::IndexSet;

use super::read::{Certainty, Ignored, Keys, Read, steps_to};
use super::{Opening, Reads};
use crate::contracts::{Declared, DeclaredParam, ITEMS};
use crate::eval::{Course, Evaluator, Event, Fact, Node, Phase, Prober, Root, Step, Trace};
use crate::resolve::Program;
use crate::shape::JsonType;

pub(super) struct Observer<'o, 'p, 'a> {
    pub program: &'p Program<'a>,
    pub evaluator: &'o mut Evaluator<'p, 'a>,
    pub prober: Prober<'o, 'a>,
    trace: &'o Trace,
    is_json: bool,
    /// The keys that are read from each part, and its items if they are looked at.
    children: HashMap<Node, IndexSet<Node>>,
    /// The parts that the code uses or tests, and the parts that contain them.
    in_use: HashSet<Node>,
}

/// An object or a list whose inside is observed.
#[derive(Clone, Copy)]
pub(super) struct Holder {
    pub node: Node,
    /// The argument object that `node` is, or lies in.
    pub arguments: Node,
    /// Whether the holder escapes, so that unseen code may read what is in it, and accept other
    /// types there.
    is_open: bool,
}

impl<'o, 'p, 'a> Observer<'o, 'p, 'a> {
    pub fn new(
        program: &'p Program<'a>,
        evaluator: &'o mut Evaluator<'p, 'a>,
        (course, trace): (&'o Rc<Course<'a>>, &'o Trace),
        is_json: bool,
    ) -> Self {
        let (mut children, mut in_use) = (HashMap::<_, IndexSet<_>>::new(), HashSet::new());
        let tree = &evaluator.tree;
        for event in &trace.events {
            let items = tree.lineage(event.node).filter(|&node| *tree.step(node) == Step::Item);
            for node in items.chain(event.fact.is_a_read().then_some(event.node)) {
                tree.parent(node)
                    .into_iter()
                    .for_each(|parent| _ = children.entry(parent).or_default().insert(node));
            }
            if matches!(event.fact, Fact::Used | Fact::Tested) {
                in_use.extend(tree.lineage(event.node));
            }
        }
        Observer {
            program,
            evaluator,
            trace,
            prober: Prober::new(course, trace),
            is_json,
            children,
            in_use,
        }
    }

    /// The keys that are read from the argument objects. `open` says where those objects escape.
    pub fn arguments(
        &mut self,
        objects: &[Node],
        described: &[&DeclaredParam],
        open: Option<&Opening>,
    ) -> Keys {
        let holders: Vec<_> =
            objects.iter().map(|&node| Holder { node, arguments: node, is_open: false }).collect();
        self.keys(&holders, described, open)
    }

    fn keys(
        &mut self,
        holders: &[Holder],
        described: &[&DeclaredParam],
        open: Option<&Opening>,
    ) -> Keys {
        let described: HashMap<_, _> =
            described.iter().map(|&param| (param.name.as_str(), param)).collect();
        let mut keys = Keys::default();
        for &holder in holders {
            let children = self.children.remove(&holder.node).unwrap_or_default();
            let is_any_accessed = children.iter().any(|&node| self.has(node, &Fact::Accessed));
            for node in children {
                let Some(name) = self.name_of(node, holder) else { continue };
                let (read, param) = (keys.entry(&name), described.get(name.as_str()).copied());
                self.add_facts(read, node, holder);
                self.add_defaults(read, node, param);
                if read.certainty == Certainty::Sure && self.trace.is_complete {
                    self.probe(read, node, holder, param);
                    // A key that every call needs is a parameter in its own right, even if another
                    // key falls back to it.
                    read.stands_in_for.take_if(|_| read.is_required);
                    read.ignored =
                        self.ignored(node, read, is_any_accessed).filter(|_| !holder.is_open);
                }
                read.is_unprobed |= !self.trace.is_complete || self.is_undecoded(node);
                if let (Some(param), None, Certainty::Sure) = (param, read.ignored, read.certainty)
                {
                    read.inside = self.inside(node, holder, param, open);
                }
            }
        }
        let stand_ins: Vec<_> = keys
            .iter()
            .filter_map(|read| Some((read.stands_in_for.clone()?, read.name.clone())))
            .collect();
        stand_ins.into_iter().for_each(|(main, alias)| keys.entry(&main).aliases.push(alias));
        keys
    }

    /// The parameter name of a part. `None` for the key that holds the action's name, and for the
    /// items of the argument object itself.
    fn name_of(&self, node: Node, holder: Holder) -> Option<String> {
        match self.evaluator.tree.key(node) {
            Some((_, key)) => (!self.has(node, &Fact::IsName) && Some(node) != self.trace.name)
                .then(|| key.to_owned()),
            None => (holder.node != holder.arguments).then(|| ITEMS.to_owned()),
        }
    }

    fn inside(
        &mut self,
        node: Node,
        outer: Holder,
        param: &DeclaredParam,
        open: Option<&Opening>,
    ) -> Option<Box<Reads>> {
        let declared = param.inside()?;
        let open = open.cloned().or_else(|| self.opening(node, &declared));
        let holder = Holder { node, arguments: outer.arguments, is_open: open.is_some() };
        let params =
            self.keys(&[holder], &declared.params.iter().collect::<Vec<_>>(), open.as_ref());
        Some(Box::new(Reads { params, open, is_by_name: true, ..Reads::default() }))
    }

    /// Where a nested part escapes, so that its keys may be read unseen.
    fn opening(&self, node: Node, inside: &Declared) -> Option<Opening> {
        let is_typed = self
            .children
            .get(&node)
            .into_iter()
            .flatten()
            .any(|&child| self.has(child, &Fact::Filled) || self.is_typed_item(child));
        // Iterating over a described map is no escape, as all its values are followed as one part.
        let is_a_map = inside.params.iter().all(|param| param.name == ITEMS);
        let loops = self.prober.events_of(node).filter(|event| event.fact == Fact::Enumerated);
        let loops: HashSet<_> = loops.map(|event| event.at).collect();
        let own = self.prober.events_of(node).find(|event| match event.fact {
            _ if is_a_map && loops.contains(&event.at) => false,
            Fact::Escapes(_)
            | Fact::Opaque(_)
            | Fact::TakenAs(None)
            | Fact::Written
            | Fact::ParsedAs(_) => true,
            Fact::Deserialized => self.is_undecoded(node),
            Fact::Used => !is_typed,
            _ => false,
        });
        let passed_on = || self.use_of_a_struct_around(node).filter(|_| !is_typed);
        own.or_else(passed_on).map(|event| (event.at, "it is passed on".into()))
    }

    fn is_typed_item(&self, node: Node) -> bool {
        let parent = self.evaluator.tree.parent(node);
        *self.evaluator.tree.step(node) == Step::Item
            && parent.is_some_and(|list| self.is_decoded(list))
            && self.prober.events_of(node).any(|event| matches!(event.fact, Fact::TakenAs(Some(_))))
    }

    /// Whether the code does anything that could notice that the part is missing. If not, a probe
    /// would only waste time.
    pub fn may_notice_absence(&self, node: Node) -> bool {
        let can_tell = |event: &Event| {
            matches!(
                event.fact,
                Fact::Tested
                    | Fact::Demanded
                    | Fact::DemandedBy(_)
                    | Fact::Compared(_)
                    | Fact::ComparedWith(_)
                    | Fact::TakenAs(Some(JsonType::Boolean))
            )
        };
        self.children.contains_key(&node) || self.prober.events_of(node).any(can_tell)
    }

    pub fn has(&self, node: Node, fact: &Fact) -> bool {
        self.prober.events_of(node).any(|event| event.fact == *fact)
    }

    fn add_facts(&self, read: &mut Read, node: Node, holder: Holder) {
        let (mut is_written, mut takes_any_type) = (false, !self.is_json || holder.is_open);
        let is_screened = self.has(node, &Fact::Screened);
        for event in self.prober.events_of(node) {
            let is_in_arm = event.phase == Phase::Arm;
            match &event.fact {
                fact if fact.is_a_read() => {
                    self.add_read(read, event, is_written);
                    read.is_own |= is_in_arm;
                    read.is_common |= !is_in_arm;
                }
                // A call with a screened part may be refused before the match, so a use in this arm
                // proves nothing.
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
                Fact::Compared(text) => read.texts.compared.push((text.to_string(), event.at)),
                Fact::Synonyms(first, other) => {
                    read.texts.synonyms.push((first.to_string(), other.to_string()))
                }

                _ => {}
            }
        }
        if let (ITEMS, Some(first)) = (read.name.as_str(), self.prober.events_of(node).next()) {
            (read.at, read.certainty) = (first.at, Certainty::Sure);
            read.steps = steps_to(self.program, first, "it reads the items".to_owned());
        }

        // The types are dropped if others may be accepted too, as after a run that was cut short.
        if takes_any_type || is_written || self.is_undecoded(node) || !self.trace.is_complete {
            read.types.clear();
        }
        // Unwrapping an `Option` on the way into a tuple does not yet count as using its value.
        let is_used =
            self.has(node, &Fact::Used) || self.has(node, &Fact::Filled) && self.is_looked_at(node);
        let mut facts = self.prober.events_of(node).map(|event| &event.fact);
        let first_use = facts.find(|fact| {
            matches!(fact, Fact::Overwritten | Fact::Used | Fact::Tested | Fact::Accessed)
        });
        read.is_unwanted |= is_written || first_use == Some(&Fact::Overwritten);
        read.is_only_carried = self.has(node, &Fact::Carried) && !is_used;
    }

    /// Records one read of a key. Findings point at the surest read, and prefer one in the arm.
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
            let reader = if self.has(event.node, &Fact::Filled) { "serde" } else { "it" };
            read.steps = steps_to(self.program, event, format!("{reader} reads `{}`", read.name));
            read.at = event.at;
        }
        read.certainty = certainty;
    }

    fn is_undecoded(&self, node: Node) -> bool {
        self.has(node, &Fact::Deserialized)
            && !self.prober.events_of(node).any(|event| matches!(event.fact, Fact::Decoded(_)))
    }

    /// Whether serde has deserialized the part, alone or inside another.
    fn is_decoded(&self, node: Node) -> bool {
        let tree = &self.evaluator.tree;
        let is_own = self
            .prober
            .events_of(node)
            .any(|event| matches!(event.fact, Fact::Decoded(_) | Fact::Filled));
        is_own
            || *tree.step(node) == Step::Item
                && tree.parent(node).is_some_and(|list| self.is_decoded(list))
    }

    /// A use of a deserialized struct that contains the part. Such a use may use any field.
    fn use_of_a_struct_around(&self, node: Node) -> Option<&'o Event> {
        let around =
            self.evaluator.tree.lineage(node).skip(1).filter(|&outer| self.is_decoded(outer));
        around.flat_map(|outer| self.prober.events_of(outer)).find(|event| event.fact == Fact::Used)
    }

    fn is_looked_at(&self, node: Node) -> bool {
        self.in_use.contains(&node)
            || self.has(node, &Fact::Accessed)
            || self.use_of_a_struct_around(node).is_some()
    }

    fn ignored(&self, node: Node, read: &Read, is_any_accessed: bool) -> Option<Ignored> {
        if self.in_use.contains(&node)
            || self.use_of_a_struct_around(node).is_some()
            || read.name == ITEMS
        {
            return None;
        }
        let is_filled = self.has(node, &Fact::Filled);
        let is_by_a_framework = *self.evaluator.tree.root_of(node) == Root::Decoded;
        if let Some(dropped) = self.prober.events_of(node).find(|event| event.fact == Fact::Dropped)
        {
            // A dropped value still counts as used if reading it is a check that can fail the call.
            let is_a_check = read.is_unprobed
                || (read.is_required || read.texts.refuses_others)
                    && !is_filled
                    && !is_by_a_framework;
            return (!is_a_check).then_some(Ignored::Dropped(dropped.at));
        }
        // Code that deserializes a struct and looks at none of it is checking the call, and a
        // required field is part of that check.
        let is_a_check = !self.has(node, &Fact::Carried) && !is_any_accessed && !is_by_a_framework;
        (is_filled && !self.has(node, &Fact::Accessed) && !is_a_check)
            .then_some(Ignored::InField(read.at))
    }
}
