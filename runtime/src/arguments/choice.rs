//! Guesses which option of a union a value was meant for, from its type, its tag and its keys.
//!
//! Nothing here looks inside a field, so choosing costs the same however large the value is.

use std::mem::discriminant;

use serde_json::Value;

use super::budget::{Budget, Exhausted};
use super::outline::{Id, Node, Outline};
use crate::schema::{self, Object, has_type};

/// How closely a value resembles a schema. The derived order compares the fields from first to
/// last, so earlier ones matter more. A tag is a property whose schema lists its values.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Likeness {
    pub has_type: bool,
    has_no_wrong_tag: bool,
    has_a_right_tag: bool,
    has_required_keys: bool,
    has_no_unknown_key: bool,
}

impl Likeness {
    /// The likeness of a value that fits the schema, or whose fields only need repair.
    pub const FULL: Likeness = Likeness {
        has_type: true,
        has_no_wrong_tag: true,
        has_a_right_tag: true,
        has_required_keys: true,
        has_no_unknown_key: true,
    };
}

/// The options of a union that a value resembles most, and how closely.
pub(super) struct Choice {
    pub options: Vec<Id>,
    pub likeness: Likeness,
}

impl Outline {
    pub fn choose(
        &self,
        options: &[Id],
        value: &Value,
        budget: &mut Budget,
    ) -> Result<Choice, Exhausted> {
        let mut best = Choice { options: Vec::new(), likeness: Likeness::default() };
        for &option in options {
            let likeness = self.likeness(option, value, budget)?;
            if likeness > best.likeness {
                best = Choice { options: vec![option], likeness };
            } else if likeness == best.likeness {
                best.options.push(option);
            }
        }
        Ok(best)
    }

    /// How closely `value` resembles the subschema `id`: the least of its likeness to the
    /// subschema's own keywords, to each part, and to the best option of each union.
    pub fn likeness(
        &self,
        id: Id,
        value: &Value,
        budget: &mut Budget,
    ) -> Result<Likeness, Exhausted> {
        budget.enter()?;
        let node = &self[id];
        let mut likeness = match value {
            _ if !takes_type(node, value) => Likeness::default(),
            Value::Object(fields) => self.likeness_of_keys(node, fields),
            _ => Likeness::FULL,
        };
        for &part in &node.parts {
            likeness = likeness.min(self.likeness(part, value, budget)?);
        }
        for union in &node.unions {
            likeness = likeness.min(self.choose(&union.options, value, budget)?.likeness);
        }
        budget.leave();
        Ok(likeness)
    }

    fn likeness_of_keys(&self, node: &Node, fields: &Object) -> Likeness {
        let (mut has_wrong_tag, mut has_right_tag) = (false, false);
        for (name, &property) in &node.properties {
            let (Some(listed), Some(given)) = (self[property].listed(), fields.get(name)) else {
                continue;
            };
            if listed.iter().any(|tag| is_alike(tag, given)) {
                has_right_tag = true;
            } else if !given.is_null() || node.requires(name) {
                has_wrong_tag = true;
            }
        }
        Likeness {
            has_type: true,
            has_no_wrong_tag: !has_wrong_tag,
            // This field only ranks options that have a wrong tag, so an option with no tag at all
            // gets full marks.
            has_a_right_tag: has_right_tag || !has_wrong_tag,
            has_required_keys: node.required.iter().all(|name| fields.contains_key(name)),
            has_no_unknown_key: !self.is_closed(node)
                || fields.keys().all(|key| node.describes(key)),
        }
    }
}

fn takes_type(node: &Node, value: &Value) -> bool {
    let is_of_its_type = |listed: &Value| discriminant(listed) == discriminant(value);
    node.own != false
        && (node.types.is_empty() || node.types.iter().any(|name| has_type(value, name)))
        && node.listed().is_none_or(|listed| listed.iter().any(is_of_its_type))
}

/// Whether `given` is the listed value, or might be after repair.
pub(super) fn is_alike(listed: &Value, given: &Value) -> bool {
    const LONGEST_SCALAR: usize = 64;
    match (listed, given) {
        (Value::Array(_) | Value::Object(_), _) => true,
        (Value::String(listed), Value::String(given)) => is_same_but_for_case(listed, given),
        (Value::String(listed), Value::Number(given)) => *listed == given.to_string(),
        (_, Value::String(text)) => {
            text.len() <= LONGEST_SCALAR
                && serde_json::from_str(text).is_ok_and(|given| is_alike(listed, &given))
        }
        _ => listed == given || schema::order(listed, given).is_some_and(|order| order.is_eq()),
    }
}

pub(super) fn is_same_but_for_case(a: &str, b: &str) -> bool {
    a.chars().flat_map(char::to_lowercase).eq(b.chars().flat_map(char::to_lowercase))
}
