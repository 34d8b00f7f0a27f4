//! Generates values that are likely to fit a schema. The caller validates each before using it.

use fastrand::Rng;
use serde_json::{Value, json};

use super::text;
use crate::schema::{self, Object};

const DEEPEST: usize = 8;
/// The most values in one argument, however its schema multiplies.
const MOST_VALUES: usize = 5_000;
pub(super) const LONGEST_TEXT: usize = 100_000;
pub(super) const LONGEST_LIST: usize = 1_000;
/// A bound this far out comes from an integer type, and is not a promise about the tool.
const TYPE_LIMIT: f64 = i32::MAX as f64;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Style {
    /// The simplest value: the first choice, a small number, and only the required properties.
    Plain,
    Random,
}

/// A seeded generator of values for the subschemas of `root`.
pub(super) struct Values<'a> {
    root: &'a Value,
    pub rng: Rng,
    /// How many more values the current argument may hold.
    room: usize,
}

impl<'a> Values<'a> {
    pub fn new(root: &'a Value, seed: u64) -> Values<'a> {
        Values { root, rng: Rng::with_seed(seed), room: 0 }
    }

    /// Expands the references and unions at the top of `schema` into plain schemas, of which a
    /// value has to fit one. `null` comes last.
    pub fn branches(&self, schema: &Value) -> Vec<Object> {
        let mut branches = Vec::new();
        let mut pending = vec![schema.as_object().cloned().unwrap_or_default()];
        for _ in 0..100 {
            let Some(mut own) = pending.pop() else { break };
            let mut list = |key| own.remove(key)?.as_array().cloned();
            if let Some(parts) = list("allOf") {
                pending.push(parts.iter().fold(own, merged));
            } else if let Some(choices) = list("anyOf").or_else(|| list("oneOf")) {
                pending.extend(choices.iter().rev().map(|choice| merged(own.clone(), choice)));
            } else if let Some(Value::String(reference)) = own.remove("$ref") {
                pending.extend(schema::target(self.root, &reference).map(|to| merged(own, to)));
            } else if let Some(Value::Array(types)) = own.get("type") {
                let typed = |name| own.clone().into_iter().chain([("type".to_owned(), name)]);
                pending.extend(types.iter().rev().map(|name| typed(name.clone()).collect()));
            } else {
                branches.push(own);
            }
        }
        branches.sort_by_key(|branch| type_of(branch) == "null");
        branches
    }

    pub fn make(&mut self, schema: &Value, style: Style) -> Value {
        self.room = MOST_VALUES;
        self.any(schema, style, 0)
    }

    pub fn make_of(&mut self, branch: &Object, style: Style) -> Value {
        self.room = MOST_VALUES;
        self.of(branch, style, 0)
    }

    pub fn make_list(&mut self, branch: &Object, length: usize) -> Value {
        self.room = MOST_VALUES;
        self.list(branch, length, Style::Random, 0)
    }

    fn pick<'v, T>(&mut self, choices: &'v [T], style: Style) -> Option<&'v T> {
        if style == Style::Plain { choices.first() } else { self.rng.choice(choices) }
    }

    fn any(&mut self, schema: &Value, style: Style, depth: usize) -> Value {
        if depth > DEEPEST || self.room == 0 {
            return Value::Null;
        }
        self.room -= 1;
        let branches = self.branches(schema);
        self.pick(&branches, style).map_or(Value::Null, |branch| self.of(branch, style, depth))
    }

    fn of(&mut self, branch: &Object, style: Style, depth: usize) -> Value {
        let is_random = style == Style::Random;
        let known = listed(branch).or_else(|| {
            let examples = branch.get("examples")?.as_array()?.as_slice();
            (!is_random || self.rng.bool()).then_some(examples)
        });
        if let Some(value) = known.and_then(|values| self.pick(values, style)) {
            return value.clone();
        }
        match type_of(branch) {
            "null" => Value::Null,
            "boolean" => (is_random && self.rng.bool()).into(),
            "integer" | "number" => {
                let range = Range::of(branch);
                let low = range.low.unwrap_or(range.high.map_or(1.0, |high| 1f64.min(high - 9.0)));
                let open_span = if self.rng.u8(..4) == 0 { 200.0 } else { 9.0 };
                let span = range.high.map_or(open_span, |high| high - low);
                // Favour small numbers, which are likelier to be accepted and ask for less work.
                range.near(if is_random { low + span * self.rng.f64().powi(2) } else { 1.0 })
            }
            "array" => {
                let length = if is_random { self.rng.usize(1..=3) } else { 1 };
                let length = if depth > 3 { 0 } else { length };
                self.list(branch, within(branch, ["minItems", "maxItems"], length), style, depth)
            }
            "object" => {
                let mut fields = Object::new();
                for (name, schema, is_required) in properties(branch) {
                    if is_required || is_random && depth < 3 && self.rng.bool() {
                        fields.insert(name.to_owned(), self.any(schema, style, depth + 1));
                    }
                }
                fields.into()
            }
            _ => self.string(branch).into(),
        }
    }

    fn string(&mut self, branch: &Object) -> String {
        let keyword = |name| branch.get(name).and_then(Value::as_str);
        let fitted = |length| within(branch, ["minLength", "maxLength"], length);
        let rng = &mut self.rng;
        (keyword("format").and_then(|format| text::formatted(format, rng)))
            .or_else(|| {
                let pattern = keyword("pattern")?;
                let mut matches = (0..20).map_while(|_| text::matching(pattern, rng));
                matches.find(|text| fitted(text.chars().count()) == text.chars().count())
            })
            .unwrap_or_else(|| text::letters(fitted(rng.usize(3..=6)).min(LONGEST_TEXT), rng))
    }

    /// A list of `length` items. They differ where possible, since many tools refuse duplicates
    /// although their schema does not say so.
    fn list(&mut self, branch: &Object, length: usize, style: Style, depth: usize) -> Value {
        let leading = branch.get("prefixItems").and_then(Value::as_array).map_or(&[][..], |v| v);
        let mut items = Vec::new();
        for index in 0..length.max(leading.len()).min(LONGEST_LIST) {
            let schema = leading.get(index).or(branch.get("items")).unwrap_or(&Value::Null);
            let mut item = self.any(schema, style, depth + 1);
            for _ in 0..3 {
                if items.contains(&item) {
                    item = self.any(schema, Style::Random, depth + 1);
                }
            }
            items.push(item);
        }
        items.into()
    }
}

/// The keywords of both schemas, with their properties and requirements combined.
fn merged(mut own: Object, other: &Value) -> Object {
    for (keyword, value) in other.as_object().into_iter().flatten() {
        match (keyword.as_str(), own.get_mut(keyword), value) {
            ("properties", Some(Value::Object(own)), Value::Object(more)) => {
                own.extend(more.clone())
            }
            ("required", Some(Value::Array(own)), Value::Array(more)) => own.extend(more.clone()),
            _ => _ = own.insert(keyword.clone(), value.clone()),
        }
    }
    own
}

/// The branch's type, or the one that its keywords imply.
pub(super) fn type_of(branch: &Object) -> &str {
    let implied = [("properties", "object"), ("items", "array"), ("minimum", "number")];
    let implied = implied.into_iter().find(|(keyword, _)| branch.contains_key(*keyword));
    branch.get("type").and_then(Value::as_str).or(implied.map(|(_, name)| name)).unwrap_or("string")
}

/// The only values that the schema allows, if it lists them.
pub(super) fn listed(branch: &Object) -> Option<&[Value]> {
    let one = branch.get("const").map(std::slice::from_ref);
    one.or_else(|| Some(branch.get("enum")?.as_array()?))
}

/// Each property's name and schema, and whether it is required.
pub(super) fn properties(branch: &Object) -> Vec<(&str, &Value, bool)> {
    let required: Vec<_> = schema::strings(branch, "required").collect();
    let described = branch.get("properties").and_then(Value::as_object);
    let undescribed =
        required.iter().filter(|name| described.is_none_or(|all| !all.contains_key(**name)));
    (described.into_iter().flatten())
        .map(|(name, schema)| (name.as_str(), schema, required.contains(&name.as_str())))
        .chain(undescribed.map(|name| (*name, &Value::Null, true)))
        .collect()
}

pub(super) fn count(branch: &Object, keyword: &str) -> Option<usize> {
    branch.get(keyword)?.as_u64()?.try_into().ok()
}

/// `length`, moved into the range that the two keywords give.
fn within(branch: &Object, [least, most]: [&str; 2], length: usize) -> usize {
    length.min(count(branch, most).unwrap_or(usize::MAX)).max(count(branch, least).unwrap_or(0))
}

/// The least and the greatest number that a schema promises to accept.
pub(super) struct Range {
    pub low: Option<f64>,
    pub high: Option<f64>,
    step: Option<f64>,
}

impl Range {
    pub fn of(branch: &Object) -> Range {
        let number = |keyword| branch.get(keyword).and_then(Value::as_f64);
        let step = number("multipleOf").or((type_of(branch) == "integer").then_some(1.0));
        // Negating turns an upper bound into a lower one, so that one closure finds both.
        let bound = |closed, open, sign: f64| {
            let closed = number(closed).map(|bound| bound * sign);
            let closed =
                closed.map(|bound| step.map_or(bound, |step| (bound / step).ceil() * step));
            let open = number(open).map(|bound| bound * sign).map(|bound| {
                step.map_or(bound + 0.001, |step| ((bound / step).floor() + 1.0) * step)
            });
            let tightest = closed.into_iter().chain(open).reduce(f64::max);
            tightest.filter(|bound| *bound > -TYPE_LIMIT).map(|bound| bound * sign)
        };
        let low = bound("minimum", "exclusiveMinimum", 1.0);
        Range { low, high: bound("maximum", "exclusiveMaximum", -1.0), step }
    }

    /// The number in the range nearest to `wanted`. It is whole if possible, since a `number` is
    /// often really a count.
    pub fn near(&self, wanted: f64) -> Value {
        let step = self.step.unwrap_or(1.0);
        let is_narrow = self.low.zip(self.high).is_some_and(|(low, high)| high - low <= 2.0);
        let is_free = self.step.is_none() && is_narrow;
        let rounded = if is_free { wanted } else { (wanted / step).round() * step };
        number(rounded.max(self.low.unwrap_or(f64::MIN)).min(self.high.unwrap_or(f64::MAX)))
    }
}

pub(super) fn number(value: f64) -> Value {
    if value.fract() == 0.0 && value.abs() < 9e18 { json!(value as i64) } else { json!(value) }
}
