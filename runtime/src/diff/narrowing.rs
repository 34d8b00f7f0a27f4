//! Checks that one schema, the "taker", admits every value that another, the "giver", admits. When
//! in doubt it reports a fault.
//!
//! It makes one assumption: a caller sends only the keys that a schema lists. So a new optional
//! property breaks nothing.

use std::cmp::Ordering;
use std::collections::HashSet;

use serde_json::{Value, json};

use crate::schema::{self, Object, child_place, for_each_child, order, strings, types};

/// The most pairs of subschemas to compare, since unions inside unions multiply them.
const MOST_STEPS: usize = 100_000;
const DEEPEST: usize = 200;

/// The keywords that are compared by their meaning. Any other has to be unchanged.
const UNDERSTOOD: &[&str] = &[
    "$defs",
    "additionalProperties",
    "const",
    "enum",
    "exclusiveMaximum",
    "exclusiveMinimum",
    "items",
    "maxItems",
    "maxLength",
    "maxProperties",
    "maximum",
    "minItems",
    "minLength",
    "minProperties",
    "minimum",
    "prefixItems",
    "properties",
    "required",
    "type",
];

/// Which schema of a tool is compared. For an input, the old schema is the giver and the new one
/// the taker. For an output it is the reverse.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    Input,
    Output,
}

/// A phrase for each way in which `giver` admits a value that `taker` does not.
pub(super) fn narrowings(giver: &Value, taker: &Value, side: Side) -> Vec<String> {
    let roots = [giver, taker].map(|root| without_annotations(root.clone()));
    let mut comparison = Comparison {
        roots: &roots,
        side,
        assumed: HashSet::new(),
        steps: 0,
        depth: 0,
        faults: Vec::new(),
    };
    comparison.compare(&roots[0], &roots[1], "");
    let mut seen = HashSet::new();
    comparison.faults.into_iter().filter(|fault| seen.insert(fault.clone())).collect()
}

fn without_annotations(mut schema: Value) -> Value {
    if let Value::Object(fields) = &mut schema {
        fields.retain(|keyword, _| !schema::is_annotation(keyword));
        for_each_child(fields, |_, _, child| *child = without_annotations(child.take()));
    }
    schema
}

struct Comparison<'v> {
    roots: &'v [Value; 2],
    side: Side,
    /// The pairs of recursive schemas that are already being compared further up. They are assumed
    /// to be compatible, which ends the recursion.
    assumed: HashSet<String>,
    steps: usize,
    depth: usize,
    faults: Vec<String>,
}

impl Comparison<'_> {
    /// Records a fault, in the wording for the side that is being compared.
    fn fault(&mut self, place: &str, as_input: impl Into<String>, as_output: impl Into<String>) {
        let (subject, what) = match (self.side, place) {
            (Side::Input, "") => ("the input".to_owned(), as_input.into()),
            (Side::Input, _) => (format!("`{place}`"), as_input.into()),
            (Side::Output, "") => ("the result".to_owned(), as_output.into()),
            (Side::Output, _) => (format!("the result's `{place}`"), as_output.into()),
        };
        self.faults.push(format!("{subject} {what}"));
    }

    fn undecided(&mut self, place: &str, keyword: &str) {
        let what = format!(
            "has changed in `{keyword}`, and it cannot be decided whether that breaks callers"
        );
        self.fault(place, &what, &what);
    }

    /// Whether two subschemas mean the same. Equal text is not enough if it has a `$ref` and the
    /// definitions differ.
    fn is_same(&self, a: Option<&Value>, b: Option<&Value>) -> bool {
        a == b
            && (self.roots[0].get("$defs") == self.roots[1].get("$defs")
                || !a.is_some_and(|value| value.to_string().contains("\"$ref\"")))
    }

    fn compare(&mut self, giver: &Value, taker: &Value, place: &str) {
        self.steps += 1;
        if self.is_same(Some(giver), Some(taker)) || *giver == false {
            return;
        } else if self.steps > MOST_STEPS || self.depth > DEEPEST {
            return self.undecided("", "anyOf");
        } else if *taker == false {
            return self.fault(place, "is no longer allowed", "may now appear");
        }
        let [giver, taker] =
            [giver, taker].map(|schema| schema.as_object().cloned().unwrap_or_default());
        self.depth += 1;
        self.compare_objects(giver, taker, place);
        self.depth -= 1;
    }

    /// Whether `compare` would find no fault. It records none.
    fn fits(&mut self, giver: &Value, taker: &Value, place: &str) -> bool {
        let known = self.faults.len();
        self.compare(giver, taker, place);
        self.faults.split_off(known).is_empty()
    }

    fn compare_objects(&mut self, mut giver: Object, mut taker: Object, place: &str) {
        if giver.contains_key("$ref") || taker.contains_key("$ref") {
            return self.references(giver, taker, place);
        }
        for keyword in ["anyOf", "oneOf", "allOf"] {
            if self.is_same(giver.get(keyword), taker.get(keyword)) {
                taker.remove(keyword);
            }
        }
        if let Some(Value::Array(parts)) = taker.remove("allOf") {
            parts.into_iter().for_each(|part| schema::conjoin(&mut taker, part));
        }
        if let Some(Value::Array(parts)) = giver.remove("allOf") {
            parts.into_iter().for_each(|part| schema::conjoin(&mut giver, part));
        }
        spell_out(&mut giver);
        if let Some(cases) = cases(&giver, &taker) {
            return cases.iter().for_each(|case| self.compare(case, &taker.clone().into(), place));
        }
        for keyword in ["anyOf", "oneOf"] {
            if let Some(Value::Array(options)) = taker.remove(keyword) {
                return self.union(&giver.into(), &taker, &options, keyword, place);
            }
        }
        let (giver, taker) = (Value::from(giver), Value::from(taker));
        match listed_scalars(&giver) {
            Some(values) => self.by_values(values, &giver, &taker, place),
            None => self.by_keywords(&giver, &taker, place),
        }
        self.other_keywords(&giver, &taker, place);
    }

    /// Compares a giver that lists its values, by trying each of them on the taker.
    fn by_values(&mut self, values: &[Value], giver: &Value, taker: &Value, place: &str) {
        let refused = values.iter().filter(|value| {
            schema::admits(giver, value).is_ok() && schema::admits(taker, value).is_err()
        });
        let refused = refused.map(Value::to_string).collect::<Vec<_>>().join(", ");
        if !refused.is_empty() {
            self.fault(
                place,
                format!("no longer takes {refused}"),
                format!("may now be {refused}"),
            );
        }
    }

    /// Reports each keyword that is not `UNDERSTOOD` and has changed, unless it can refuse nothing.
    fn other_keywords(&mut self, giver: &Value, taker: &Value, place: &str) {
        let keywords = taker.as_object().into_iter().flatten();
        for (keyword, value) in
            keywords.filter(|(keyword, _)| !UNDERSTOOD.contains(&keyword.as_str()))
        {
            let refuses_nothing = *value == false && keyword == "uniqueItems"
                || keyword == "propertyNames" && *value == json!({"type": "string"})
                || giver["type"] == "null" && matches!(keyword.as_str(), "pattern" | "format");
            // What `unevaluated..` refuses depends on the other keywords, so it can change while equal.
            let may_have_changed = keyword.starts_with("unevaluated")
                || !self.is_same(giver.get(keyword), Some(value));
            if may_have_changed && !refuses_nothing {
                self.undecided(place, keyword);
            }
        }
    }

    /// Compares two schemas of which at least one is a `$ref`.
    fn references(&mut self, giver: Object, taker: Object, place: &str) {
        let pair = format!("{giver:?}{taker:?}");
        let open = |mut fields: Object, root: &Value| {
            if let Some(pointer) = fields.remove("$ref") {
                schema::conjoin(&mut fields, schema::target(root, pointer.as_str()?)?.clone());
            }
            Some(Value::from(fields))
        };
        let (Some(giver), Some(taker)) = (open(giver, &self.roots[0]), open(taker, &self.roots[1]))
        else {
            return self.undecided(place, "$ref");
        };
        if self.assumed.insert(pair.clone()) {
            self.compare(&giver, &taker, place);
            self.assumed.remove(&pair);
        }
    }

    /// Compares `giver` with a union of `options`, each of which also has the keywords in
    /// `siblings`.
    fn union(
        &mut self,
        giver: &Value,
        siblings: &Object,
        options: &[Value],
        keyword: &str,
        place: &str,
    ) {
        let whole = |option: &Value| {
            let mut whole = siblings.clone();
            schema::conjoin(&mut whole, option.clone());
            Value::from(whole)
        };
        let options: Vec<_> = options.iter().map(whole).collect();
        if !options.iter().any(|option| self.fits(giver, option, place)) {
            // If only one option could overlap with the giver, comparing with it gives the clearest
            // message.
            match &options
                .iter()
                .filter(|option| !schema::are_disjoint(&[giver.clone(), (*option).clone()]))
                .collect::<Vec<_>>()[..]
            {
                [only] => self.compare(giver, only, place),
                [] => self.fault(
                    place,
                    format!("no longer takes {}", kind(giver)),
                    format!("may now be {}", kind(giver)),
                ),
                _ => self.undecided(place, keyword),
            }
        } else if keyword == "oneOf" && !schema::are_disjoint(&options) {
            self.undecided(place, keyword);
        }
    }

    /// Compares two schemas with no unions or references, keyword by keyword.
    fn by_keywords(&mut self, giver: &Value, taker: &Value, place: &str) {
        let [given, taken] =
            [giver, taker].map(|schema| schema.as_object().map(types).unwrap_or_default());
        let is_taken =
            |name: &&str| taken.contains(name) || *name == "integer" && taken.contains(&"number");
        if !taken.is_empty() && (given.is_empty() || !given.iter().all(is_taken)) {
            return self.fault(
                place,
                format!("no longer takes {}, only {}", kind(giver), kind(taker)),
                format!("may now be {}, and was {}", kind(giver), kind(taker)),
            );
        }
        for keyword in ["enum", "const"] {
            if let Some(values) =
                taker.get(keyword).filter(|values| giver.get(keyword) != Some(values))
            {
                self.fault(
                    place,
                    format!("now takes only {values}"),
                    format!("is no longer limited to {values}"),
                );
            }
        }
        let may_be = |name: &str| {
            given.is_empty()
                || given.contains(&name)
                || name == "number" && given.contains(&"integer")
        };
        for [low, high] in ["number", "string", "array", "object"]
            .into_iter()
            .filter(|name| may_be(name))
            .filter_map(schema::bound_keywords)
        {
            self.bound(giver, taker, low, Ordering::Less, place);
            self.bound(giver, taker, high, Ordering::Greater, place);
        }
        if may_be("array") {
            self.items(giver, taker, place);
        }
        if may_be("object") {
            self.properties(giver, taker, place);
        }
    }

    /// Compares each position of a tuple, and then the rest of the items.
    fn items(&mut self, giver: &Value, taker: &Value, place: &str) {
        fn item(schema: &Value, index: usize) -> &Value {
            schema["prefixItems"].get(index).unwrap_or(&schema["items"])
        }
        let positions = |schema: &Value| schema["prefixItems"].as_array().map_or(0, Vec::len);
        let longest = giver["maxItems"].as_u64().unwrap_or(u64::MAX);
        let place = child_place(place, "items", None);
        for index in
            (0..=positions(giver).max(positions(taker))).filter(|index| (*index as u64) < longest)
        {
            self.compare(item(giver, index), item(taker, index), &place);
        }
    }

    /// Compares the bound `keyword`. `outward` is the direction of the values that it refuses:
    /// `Less` for a minimum, and `Greater` for a maximum.
    fn bound(
        &mut self,
        giver: &Value,
        taker: &Value,
        keyword: &str,
        outward: Ordering,
        place: &str,
    ) {
        let exclusive = match keyword {
            "minimum" => "exclusiveMinimum",
            "maximum" => "exclusiveMaximum",
            _ => "",
        };
        for (own, is_exclusive) in [(keyword, false), (exclusive, true)] {
            let Some(limit) = taker.get(own).filter(|limit| {
                limit.is_number()
                    && !(exclusive.is_empty() && outward == Ordering::Less && **limit == 0)
            }) else {
                continue;
            };
            let is_inside = |given: &str, may_equal: bool| {
                order(&giver[given], limit)
                    .is_some_and(|order| order == outward.reverse() || may_equal && order.is_eq())
            };
            if !is_inside(keyword, !is_exclusive) && !is_inside(exclusive, true) {
                self.fault(
                    place,
                    format!("has a tighter `{own}`, {limit}"),
                    format!("may now break its `{own}` of {limit}"),
                );
            }
        }
    }

    fn properties(&mut self, giver: &Value, taker: &Value, place: &str) {
        let none = Object::new();
        let [given, taken] =
            [giver, taker].map(|schema| schema["properties"].as_object().unwrap_or(&none));
        let [sent, needed] = [giver, taker].map(|schema| {
            strings(schema.as_object().unwrap_or(&none), "required").collect::<Vec<_>>()
        });
        let at = |name: &str| child_place(place, "properties", Some(name));
        let (given_others, taken_others) =
            (&giver["additionalProperties"], &taker["additionalProperties"]);
        for (name, property) in given {
            match taken.get(name) {
                Some(taken) => self.compare(property, taken, &at(name)),
                None if self.side == Side::Input => self.fault(&at(name), "is removed", ""),
                None => {}
            }
        }
        for (name, property) in taken.iter().filter(|(name, _)| !given.contains_key(*name)) {
            // In a map, a caller could already send this key, so its new schema may refuse what was
            // valid.
            let is_a_map = given_others.is_object()
                || given.is_empty() && !place.is_empty() && *given_others != false
                || sent.contains(&name.as_str());
            match self.side {
                Side::Output => self.fault(&at(name), "", "is removed"),
                Side::Input if giver.get("patternProperties").is_some() => {
                    self.undecided(place, "properties")
                }
                Side::Input if is_a_map => self.compare(given_others, property, &at(name)),
                Side::Input => {}
            }
        }
        for name in needed
            .into_iter()
            .filter(|name| {
                !sent.contains(name) && (self.side == Side::Input || given.contains_key(*name))
            })
            .collect::<Vec<_>>()
        {
            self.fault(&at(name), "is now required", "may now be missing");
        }
        if self.side == Side::Input
            && !taken_others.is_null()
            && !self.is_same(giver.get("patternProperties"), taker.get("patternProperties"))
        {
            self.undecided(place, "patternProperties");
        } else if *taken_others != false {
            self.compare(
                given_others,
                taken_others,
                &child_place(place, "additionalProperties", None),
            );
        } else if self.side == Side::Input && *given_others != false {
            self.fault(place, "no longer takes keys that it does not list", "");
        }
    }
}

/// The values of a schema's `const` or `enum`, if none is a list or an object.
fn listed_scalars(schema: &Value) -> Option<&[Value]> {
    let listed = schema
        .get("const")
        .map(std::slice::from_ref)
        .or(schema["enum"].as_array().map(Vec::as_slice));
    listed.filter(|values| values.iter().all(|value| !value.is_array() && !value.is_object()))
}

/// Makes explicit what a type implies: a boolean's two values, and an integer's inclusive bounds.
fn spell_out(giver: &mut Object) {
    match types(giver)[..] {
        ["boolean"] => _ = giver.entry("enum").or_insert(json!([true, false])),
        ["integer"] => {
            for (exclusive, inclusive, step) in
                [("exclusiveMinimum", "minimum", 1), ("exclusiveMaximum", "maximum", -1)]
            {
                let bound = giver
                    .get(exclusive)
                    .and_then(Value::as_i64)
                    .and_then(|bound| bound.checked_add(step));
                bound
                    .into_iter()
                    .for_each(|bound| schema::conjoin(giver, json!({inclusive: bound})));
            }
        }
        _ => {}
    }
}

/// Splits the giver into simpler schemas to compare one by one: the options of its union, its
/// types, or its values if the taker is a union. `None` if it cannot be split.
fn cases(giver: &Object, taker: &Object) -> Option<Vec<Value>> {
    let takes_a_union = taker.contains_key("anyOf") || taker.contains_key("oneOf");
    let (keyword, parts): (_, Vec<_>) = match ["anyOf", "oneOf", "type", "enum"]
        .into_iter()
        .find_map(|keyword| Some((keyword, giver.get(keyword)?.as_array()?)))?
    {
        ("type", names) => ("type", names.iter().map(|name| json!({"type": name})).collect()),
        ("enum", values) if takes_a_union && !giver.contains_key("const") => {
            ("enum", values.iter().map(|value| json!({"const": value})).collect())
        }
        ("enum", _) => return None,
        (keyword, options) => (keyword, options.clone()),
    };
    let case = |part: Value| {
        let mut case = giver.clone();
        case.remove(keyword);
        schema::conjoin(&mut case, part);
        // What could not be merged only narrows the case, so dropping it errs on the safe side.
        case.remove("allOf");
        Value::from(case)
    };
    Some(parts.into_iter().map(case).collect())
}

/// The type or constant of a schema, for a message.
fn kind(schema: &Value) -> String {
    match (schema.get("const"), schema.as_object().map(types).unwrap_or_default()) {
        (Some(only), _) => only.to_string(),
        (None, names) if names.is_empty() => "any value".to_owned(),
        (None, names) => names.join(" or "),
    }
}
