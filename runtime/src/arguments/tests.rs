//! Checks that the work of repairing and explaining stays linear, on random recursive schemas.

use fastrand::Rng;
use serde_json::{Value, json};

use super::general::Findings;
use super::numbers::Literals;
use super::{Parser, Policy};
use crate::{Action, ToolSchema};

/// How the variants of an enum are told apart.
#[derive(Clone, Copy, PartialEq)]
enum Tagging {
    Internal,
    Adjacent,
    External,
    /// Each variant has a key of its own.
    ByKey,
    /// Only their contents tell the variants apart.
    NotAtAll,
}

/// How a variant holds its children.
#[derive(Clone, Copy)]
enum Holder {
    Box,
    Option,
    List,
    Map,
}

/// A recursive enum. Each variant has an integer, and may have children.
struct Tree {
    tagging: Tagging,
    keyword: &'static str,
    holders: Vec<Holder>,
}

fn object(properties: Value, required: Value) -> Value {
    json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}

impl Tree {
    fn new(rng: &mut Rng, tagging: Tagging) -> Tree {
        let holders = [Holder::Box, Holder::Option, Holder::List, Holder::Map];
        Tree {
            tagging,
            keyword: if tagging != Tagging::NotAtAll && rng.bool() { "oneOf" } else { "anyOf" },
            holders: (0..rng.usize(2..9)).map(|_| holders[rng.usize(..4)]).collect(),
        }
    }

    fn parser(&self) -> Parser {
        let variants: Vec<_> = (0..self.holders.len()).map(|index| self.variant(index)).collect();
        let mut schema = object(json!({"tree": {"$ref": "#/$defs/tree"}}), json!(["tree"]));
        schema["$defs"] = json!({"tree": {self.keyword: variants}});
        Parser::new(&Action::new(ToolSchema::new("t", "", schema)), false).unwrap()
    }

    fn variant(&self, index: usize) -> Value {
        let (tree, name) = (json!({"$ref": "#/$defs/tree"}), format!("v{index}"));
        let children = match self.holders[index] {
            Holder::Box => tree,
            Holder::Option => json!({"anyOf": [tree, {"type": "null"}]}),
            Holder::List => json!({"type": "array", "items": tree}),
            Holder::Map => json!({"type": "object", "additionalProperties": tree}),
        };
        let mut fields = json!({"children": children, "n": {"type": "integer"}});
        match self.tagging {
            Tagging::Internal => {
                fields["op"] = json!({"const": name});
                object(fields, json!(["op"]))
            }
            Tagging::Adjacent => {
                let fields = json!({"op": {"enum": [name]}, "of": object(fields, json!([]))});
                object(fields, json!(["op", "of"]))
            }
            Tagging::External => object(json!({&name: object(fields, json!([]))}), json!([name])),
            Tagging::ByKey => {
                fields[&name] = json!({"type": "boolean"});
                object(fields, json!([name]))
            }
            Tagging::NotAtAll => object(fields, json!([])),
        }
    }

    /// A value with one branch of length `depth`, which has `leaf` as the integer at its end.
    fn value(&self, rng: &mut Rng, depth: usize, leaf: &Value) -> Value {
        let index = rng.usize(..self.holders.len());
        let mut fields = json!({"n": leaf});
        if depth > 0 {
            let (deep, twig) = (self.value(rng, depth - 1, leaf), self.value(rng, 0, &json!(0)));
            let children = match self.holders[index] {
                Holder::Box | Holder::Option => deep,
                Holder::List => json!([twig, deep]),
                Holder::Map => json!({"a": twig, "b": deep}),
            };
            fields = json!({"n": 0, "children": children});
        }
        let name = format!("v{index}");
        match self.tagging {
            Tagging::Internal => fields["op"] = name.into(),
            Tagging::Adjacent => fields = json!({"op": name, "of": fields}),
            Tagging::External => fields = json!({name: fields}),
            Tagging::ByKey => fields[name] = true.into(),
            Tagging::NotAtAll => {}
        }
        fields
    }
}

/// Returns the repaired tree, the findings, and the size of the arguments as text.
fn review(parser: &Parser, tree: Value) -> (Value, Findings, usize) {
    let mut arguments = json!({"tree": tree});
    let size = arguments.to_string().len();
    let policy = Policy::default();
    let findings = parser.review(&mut arguments, &Literals::of(None, policy), policy).unwrap();
    (arguments["tree"].take(), findings, size)
}

#[test]
fn tagged_unions_take_a_few_steps_for_each_byte() {
    let taggings = [Tagging::Internal, Tagging::Adjacent, Tagging::External, Tagging::ByKey];
    for seed in 0..200 {
        let rng = &mut Rng::with_seed(seed);
        let tree = Tree::new(rng, taggings[seed as usize % taggings.len()]);
        let (parser, depth) = (tree.parser(), rng.usize(..32));
        let with_leaf = |leaf: Value| tree.value(&mut rng.clone(), depth, &leaf);

        let (repaired, findings, size) = review(&parser, with_leaf(json!("1")));
        assert_eq!((repaired, findings.faults), (with_leaf(json!(1)), vec![]), "seed {seed}");
        assert!(findings.work <= 3 * size, "seed {seed}: {} for {size}", findings.work);

        let (_, findings, size) = review(&parser, with_leaf(json!("x")));
        let [fault] = &findings.faults[..] else { panic!("seed {seed}: {:?}", findings.faults) };
        assert!(fault.to_string().ends_with(".n`: expected an integer, got \"x\""), "{fault}");
        assert_eq!(fault.place.matches("children").count(), depth, "seed {seed}");
        assert!(findings.work <= 6 * size, "seed {seed}: {} for {size}", findings.work);
    }
}

#[test]
fn unions_with_no_tag_stay_within_the_budget() {
    for seed in 0..20 {
        let rng = &mut Rng::with_seed(seed);
        let tree = Tree::new(rng, Tagging::NotAtAll);
        let (parser, depth) = (tree.parser(), rng.usize(..32));
        let (_, findings, size) = review(&parser, tree.value(rng, depth, &json!("x")));
        assert!(!findings.faults.is_empty(), "seed {seed}");
        assert!(findings.work <= 100_000 + 120 * size, "seed {seed}: {} for {size}", findings.work);
    }
}
