//! What a server declares and what it does, apart from how either is written.

use std::collections::BTreeSet;

use fastrand::Rng;

use crate::report::Fault;

const NAMES: [&str; 10] =
    ["sow", "reap", "weed", "water", "prune", "graft", "mulch", "thresh", "stake", "plough"];
const KEYS: [&str; 10] =
    ["bed", "crop", "depth", "row", "soil", "shade", "season", "litres", "spacing", "variety"];
const VALUES: [&str; 3] = ["early", "late", "never"];

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Text,
    Integer,
    Flag,
    /// A text that is one of these.
    Choice(&'static [&'static str]),
}

#[derive(Clone, Copy)]
pub struct Param {
    pub key: &'static str,
    pub shape: Shape,
    pub is_required: bool,
}

pub struct Tool {
    pub name: &'static str,
    pub is_listed: bool,
    pub is_dispatched: bool,
    /// The parameters that the catalog gives.
    pub declared: Vec<Param>,
    /// The parameters that the code takes.
    pub read: Vec<Param>,
}

pub struct Plan {
    pub tools: Vec<Tool>,
    /// The errors that a check must give.
    pub faults: BTreeSet<Fault>,
}

fn some_of(words: &[&'static str], count: usize, rng: &mut Rng) -> Vec<&'static str> {
    let mut words = words.to_vec();
    rng.shuffle(&mut words);
    words.truncate(count);
    words
}

impl Shape {
    pub fn rust_type(self) -> &'static str {
        match self {
            Shape::Text | Shape::Choice(_) => "String",
            Shape::Integer => "i64",
            Shape::Flag => "bool",
        }
    }

    pub fn json_type(self) -> &'static str {
        match self {
            Shape::Text | Shape::Choice(_) => "string",
            Shape::Integer => "integer",
            Shape::Flag => "boolean",
        }
    }

    /// The values of a choice, and none for any other shape.
    pub fn values(self) -> &'static [&'static str] {
        if let Shape::Choice(values) = self { values } else { &[] }
    }
}

impl Param {
    pub fn takes_every_choice(&self) -> bool {
        self.shape == Shape::Choice(&VALUES)
    }

    /// `rust_type`, in an `Option` unless the parameter is required.
    pub fn with_optionality(&self, rust_type: &str) -> String {
        if self.is_required { rust_type.to_owned() } else { format!("Option<{rust_type}>") }
    }

    fn random(key: &'static str, rng: &mut Rng) -> Param {
        let shapes = [Shape::Text, Shape::Integer, Shape::Flag, Shape::Choice(&VALUES)];
        Param { key, shape: rng.choice(shapes).unwrap(), is_required: rng.bool() }
    }
}

impl Tool {
    fn random(name: &'static str, rng: &mut Rng) -> Tool {
        let keys = some_of(&KEYS, rng.usize(..=3), rng);
        let params: Vec<_> = keys.into_iter().map(|key| Param::random(key, rng)).collect();
        Tool { name, is_listed: true, is_dispatched: true, declared: params.clone(), read: params }
    }

    /// Makes the catalog and the code disagree about one parameter.
    fn plant_in_param(&mut self, rng: &mut Rng) -> Option<Fault> {
        let index = rng.choice(0..self.read.len())?;
        let Param { key, shape, .. } = self.read[index];
        let rule = match (rng.u8(..4), shape) {
            (0, _) => {
                self.declared.remove(index);
                "undeclared-param"
            }
            (1, _) => {
                self.read.remove(index);
                "unread-param"
            }
            (_, Shape::Choice(values)) => {
                self.read[index].shape = Shape::Choice(&values[..values.len() - 1]);
                "param-values"
            }
            _ => {
                let mut others = vec![Shape::Text, Shape::Integer, Shape::Flag];
                others.retain(|other| *other != shape);
                self.read[index].shape = rng.choice(others).unwrap();
                "param-type"
            }
        };
        Some(Fault::new(rule, Some(self.name), Some(key)))
    }
}

impl Plan {
    /// At most one tool is unlisted and one an orphan, so most names are on both sides.
    pub fn random(rng: &mut Rng) -> Plan {
        let names = some_of(&NAMES, rng.usize(5..=7), rng);
        let mut tools: Vec<_> = names.into_iter().map(|name| Tool::random(name, rng)).collect();
        let mut faults = BTreeSet::new();
        let is_faulty = rng.u8(..4) > 0;
        if is_faulty {
            let [unlisted, orphan, others @ ..] = &mut tools[..] else { unreachable!() };
            if rng.u8(..3) == 0 {
                unlisted.is_listed = false;
                faults.insert(Fault::new("unannotated-arm", Some(unlisted.name), None));
            }
            if rng.u8(..3) == 0 {
                orphan.is_dispatched = false;
                faults.insert(Fault::new("orphan-action", Some(orphan.name), None));
            }
            for tool in others {
                if rng.bool() {
                    faults.extend(tool.plant_in_param(rng));
                }
            }
        }
        rng.shuffle(&mut tools);
        Plan { tools, faults }
    }

    pub fn listed(&self) -> impl Iterator<Item = &Tool> {
        self.tools.iter().filter(|tool| tool.is_listed)
    }
}
