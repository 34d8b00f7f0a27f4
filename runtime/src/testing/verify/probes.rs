//! Chooses the values to try for one parameter, each with what the schema promises about it.

use serde_json::{Value, json};

use super::text;
use super::values::{self, LONGEST_LIST, LONGEST_TEXT, Range, Style, Values};
use crate::schema::Object;

/// The most listed values that are tried. From a longer list a random sample is taken, so that
/// other parameters get their turn.
const MOST_LISTED: usize = 60;

/// What the schema promises about a value, which decides what a refusal of it proves.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Claim {
    /// The schema allows the value, but a tool may well refuse it, as it does an unknown id.
    Allowed,
    /// The schema names the value, in a list or as the default.
    Listed,
    /// The value is at a bound that the schema states.
    Bound,
    /// The schema says that the parameter may be left out.
    Optional,
}

/// A value to try. `None` leaves the parameter out.
pub(super) struct Probe {
    pub value: Option<Value>,
    pub claim: Claim,
}

/// A parameter, or a value nested in one.
#[derive(Clone)]
pub(super) struct Place {
    /// The JSON pointer of the object or list that holds the value.
    pub parent: String,
    pub key: String,
    /// The path as a finding shows it, such as `filter.kind`.
    pub name: String,
    pub schema: Value,
    pub is_required: bool,
}

impl Place {
    fn pointer(&self) -> String {
        format!("{}/{}", self.parent, self.key.replace('~', "~0").replace('/', "~1"))
    }

    pub fn is(&self, other: &Place) -> bool {
        (&self.parent, &self.key) == (&other.parent, &other.key)
    }

    pub fn depth(&self) -> usize {
        self.parent.matches('/').count()
    }

    pub fn get<'v>(&self, arguments: &'v Value) -> Option<&'v Value> {
        arguments.pointer(&self.pointer())
    }

    /// A copy of the arguments with only this place changed. `None` removes the value.
    pub fn set(&self, arguments: &Value, value: Option<Value>) -> Value {
        let mut changed = arguments.clone();
        match (changed.pointer_mut(&self.parent), value) {
            (Some(Value::Object(fields)), Some(value)) => {
                _ = fields.insert(self.key.clone(), value)
            }
            (Some(Value::Object(fields)), None) => _ = fields.remove(&self.key),
            (Some(Value::Array(items)), Some(value)) if !items.is_empty() => items[0] = value,
            _ => {}
        }
        changed
    }
}

/// The places directly inside a value: its properties, or the first item of a list.
pub(super) fn places_in(
    values: &Values,
    outer: Option<&Place>,
    schema: &Value,
    value: &Value,
) -> Vec<Place> {
    let parent = outer.map(Place::pointer).unwrap_or_default();
    let mut places: Vec<Place> = Vec::new();
    for branch in values.branches(schema) {
        let mut add = |key: &str, name, schema: &Value, is_required| {
            let (parent, key, schema) = (parent.clone(), key.to_owned(), schema.clone());
            places.push(Place { parent, key, name, schema, is_required });
        };
        match (value, outer, branch.get("items")) {
            (Value::Object(_), ..) if may_describe(&branch, value) => {
                for (key, schema, is_required) in values::properties(&branch) {
                    let name =
                        outer.map_or(key.to_owned(), |outer| format!("{}.{key}", outer.name));
                    add(key, name, schema, is_required);
                }
                break;
            }
            (Value::Array(items), Some(outer), Some(schema)) if !items.is_empty() => {
                add("0", outer.name.clone(), schema, true);
                break;
            }
            _ => {}
        }
    }
    places
}

/// Whether this branch of a union could describe `value`, by its required properties and its tags.
fn may_describe(branch: &Object, value: &Value) -> bool {
    let fits = |(name, schema, is_required): (&str, &Value, bool)| match value.get(name) {
        None => !is_required,
        Some(given) => {
            schema.as_object().and_then(values::listed).is_none_or(|all| all.contains(given))
        }
    };
    values::type_of(branch) == "object" && values::properties(branch).into_iter().all(fits)
}

/// The values to try at `place`, each once and with its strongest claim.
pub(super) fn probes(values: &mut Values, place: &Place) -> Vec<Probe> {
    let mut probes = Vec::new();
    if !place.is_required {
        probes.push(Probe { value: None, claim: Claim::Optional });
    }
    for branch in values.branches(&place.schema) {
        let default = branch.get("default").filter(|default| !default.is_null());
        let default = default.map(|value| (value.clone(), Claim::Listed));
        for (value, claim) in of_branch(values, &branch).into_iter().chain(default) {
            match probes.iter_mut().find(|probe| probe.value.as_ref() == Some(&value)) {
                Some(known) if known.claim == Claim::Allowed => known.claim = claim,
                Some(_) => {}
                None => probes.push(Probe { value: Some(value), claim }),
            }
        }
    }
    probes
}

fn of_branch(values: &mut Values, branch: &Object) -> Vec<(Value, Claim)> {
    if let Some(listed) = values::listed(branch) {
        let claim = |value: &Value| if value.is_null() { Claim::Allowed } else { Claim::Listed };
        let sample = values.rng.choose_multiple(listed, MOST_LISTED);
        return sample.into_iter().map(|value| (value.clone(), claim(value))).collect();
    }
    let mut allowed = vec![values.make_of(branch, Style::Plain)];
    let lengths = |keywords: [&str; 2], longest: usize| {
        let stated = keywords.map(|keyword| values::count(branch, keyword));
        stated.into_iter().flatten().filter(move |length| *length <= longest)
    };
    let bounds: Vec<Value> = match values::type_of(branch) {
        "boolean" => return vec![(json!(false), Claim::Allowed), (json!(true), Claim::Allowed)],
        "integer" | "number" => {
            let range = Range::of(branch);
            let plain = allowed[0].as_f64().unwrap_or_default();
            let middle = range.low.zip(range.high).map_or(100.0, |(low, high)| low.midpoint(high));
            allowed.extend([plain + 1.0, middle, 0.0, -1.0].map(|wanted| range.near(wanted)));
            allowed.extend(range.high.map(|high| range.near(high - 1.0)));
            range.low.into_iter().chain(range.high).map(values::number).collect()
        }
        "array" => {
            // Items are varied only within a list that was accepted. So offer several lists, in
            // case one has a bad item.
            let items = values.branches(branch.get("items").unwrap_or(&Value::Null));
            allowed.extend(
                items
                    .iter()
                    .filter_map(values::listed)
                    .filter_map(<[_]>::last)
                    .map(|item| json!([item])),
            );
            allowed.extend([json!([]), values.make_list(branch, 1)]);
            let lengths = lengths(["minItems", "maxItems"], LONGEST_LIST);
            lengths.map(|length| values.make_list(branch, length)).collect()
        }
        "object" => {
            allowed.extend((0..3).map(|_| values.make_of(branch, Style::Random)));
            Vec::new()
        }
        "string" if !branch.contains_key("format") => {
            allowed.extend([json!(""), json!("é 二")]);
            let lengths = lengths(["minLength", "maxLength"], LONGEST_TEXT);
            lengths.map(|length| text::letters(length, &mut values.rng).into()).collect()
        }
        _ => Vec::new(),
    };
    allowed.push(values.make_of(branch, Style::Random));
    let allowed = allowed.into_iter().map(|value| (value, Claim::Allowed));
    allowed.chain(bounds.into_iter().map(|value| (value, Claim::Bound))).collect()
}
