//! Reads single keywords of JSON Schema. Throughout, `parts` are schemas that all apply to one
//! value, as through `allOf`.

use std::collections::{HashMap, HashSet};

use super::{Bounds, JsonType, Partial, Presence, Shape};

pub static UNKNOWN: Partial = Partial::Unknown;

/// What the `required` lists say.
pub struct Required<'s> {
    named: HashMap<&'s str, Presence>,
    others: Presence,
}

impl<'s> Required<'s> {
    pub fn of(parts: &[&'s Partial]) -> Required<'s> {
        let mut named = HashMap::new();
        let mut is_read =
            parts.iter().all(|part| !part.is_open() || part.get("required").is_some());
        for list in keyword(parts, "required") {
            is_read &= matches!(list.if_present(), Partial::List(_));
            for item in list.items() {
                match item.text() {
                    Some(name) if is_perhaps(list) || is_perhaps(item) => {
                        named.entry(name).or_insert(Presence::Unknown);
                    }
                    Some(name) => _ = named.insert(name, Presence::Required),
                    None => is_read = false,
                }
            }
        }
        Required { named, others: if is_read { Presence::Optional } else { Presence::Unknown } }
    }

    pub fn presence(&self, name: &str, schemas: &[&Partial]) -> Presence {
        // Draft 3 put `"required": true` on the property itself. Some readers heed it and some do
        // not, so the presence is unknown.
        let is_flagged = keyword(schemas, "required").any(|flag| flag.flag() == Some(true));
        let unnamed = if is_flagged { Presence::Unknown } else { self.others };
        self.named.get(name).copied().unwrap_or(unnamed)
    }
}

/// The value of a keyword. `null` counts as absent, since a schema kept in a struct has `None` for
/// the keywords that it lacks.
pub fn stated<'s>(schema: &'s Partial, key: &str) -> Option<&'s Partial> {
    schema.get(key).filter(|value| !matches!(value, Partial::Null))
}

pub fn keyword<'s>(parts: &[&'s Partial], key: &str) -> impl Iterator<Item = &'s Partial> {
    parts.iter().filter_map(move |part| stated(part, key))
}

pub fn has(parts: &[&Partial], key: &str) -> bool {
    keyword(parts, key).next().is_some()
}

pub fn is_perhaps(value: &Partial) -> bool {
    matches!(value, Partial::Perhaps(_))
}

pub fn if_certain(value: &Partial) -> &Partial {
    if is_perhaps(value) { &UNKNOWN } else { value }
}

/// Whether every key of a schema, or of a map of schemas, is known.
pub fn is_whole(value: &Partial) -> bool {
    matches!(
        value.if_present(),
        Partial::Object { is_open: false, .. } | Partial::Bool(true) | Partial::Null
    )
}

/// Adds the keywords that apply to any type: `default`, `description` and `nullable`. The outermost
/// schema wins.
pub fn annotated(mut shape: Shape, parts: &[&Partial]) -> Shape {
    let default = keyword(parts, "default").next().and_then(Partial::exact);
    let description = keyword(parts, "description").find_map(Partial::text);
    shape.default = default.or(shape.default);
    shape.description = description.map(str::to_owned).or(shape.description);
    shape.is_nullable |= keyword(parts, "nullable").any(|flag| flag.flag() == Some(true));
    shape
}

/// The values of the shortest `enum` or `const`, if it can be read whole.
pub fn listed_values<'s>(parts: &[&'s Partial]) -> Option<Vec<&'s Partial>> {
    let lists = keyword(parts, "enum").map(|list| if_certain(list).items());
    let constants = parts.iter().filter_map(|part| part.get("const")).map(std::slice::from_ref);
    let shortest = lists.chain(constants).min_by_key(|values| values.len())?;
    let is_read = !shortest.is_empty() && shortest.iter().all(|value| type_of(value).is_some());
    is_read.then(|| shortest.iter().collect())
}

/// A JSON type, with `None` for `null`.
pub type TypeOrNull = Option<JsonType>;

/// The types that the schemas state or, failing that, imply.
pub fn types(parts: &[&Partial], listed: Option<&[&Partial]>) -> Option<Vec<TypeOrNull>> {
    if let Some(stated) = keyword(parts, "type").filter_map(stated_types).reduce(common_types) {
        Some(stated)
    } else if let Some(values) = listed {
        Some(distinct(values.iter().filter_map(|value| type_of(value)).collect()))
    } else if has(parts, "properties") || has(parts, "additionalProperties") {
        Some(vec![Some(JsonType::Object)])
    } else {
        has(parts, "items").then(|| vec![Some(JsonType::Array)])
    }
}

fn stated_types(stated: &Partial) -> Option<Vec<TypeOrNull>> {
    let names =
        if let Partial::List(names) = stated { names } else { std::slice::from_ref(stated) };
    let named = |name: &Partial| match if_certain(name).text()? {
        name if name.eq_ignore_ascii_case("null") => Some(None),
        name => JsonType::from_name(name).map(Some),
    };
    names.iter().map(named).collect::<Option<_>>().map(distinct)
}

fn distinct(mut types: Vec<TypeOrNull>) -> Vec<TypeOrNull> {
    let mut seen = HashSet::new();
    types.retain(|&ty| seen.insert(ty));
    types
}

fn common_types(first: Vec<TypeOrNull>, second: Vec<TypeOrNull>) -> Vec<TypeOrNull> {
    let admits = |types: &[TypeOrNull], ty: TypeOrNull| {
        types.contains(&ty)
            || ty == Some(JsonType::Integer) && types.contains(&Some(JsonType::Number))
    };
    let either = first.iter().chain(&second).copied();
    distinct(either.filter(|&ty| admits(&first, ty) && admits(&second, ty)).collect())
}

fn type_of(value: &Partial) -> Option<TypeOrNull> {
    Some(Some(match value {
        Partial::Unknown | Partial::Perhaps(_) => return None,
        Partial::Null => return Some(None),
        Partial::Bool(_) => JsonType::Boolean,
        Partial::Number(number) if number.is_f64() => JsonType::Number,
        Partial::Number(_) => JsonType::Integer,
        Partial::Text(_) => JsonType::String,
        Partial::List(_) => JsonType::Array,
        Partial::Object { .. } => JsonType::Object,
    }))
}

pub fn bounds(parts: &[&Partial], low: &str, high: &str) -> Bounds {
    Bounds {
        minimum: keyword(parts, low).filter_map(number).reduce(f64::max),
        maximum: keyword(parts, high).filter_map(number).reduce(f64::min),
    }
}

fn number(value: &Partial) -> Option<f64> {
    if let Partial::Number(number) = value { number.as_f64() } else { None }
}

/// The inclusive bounds of a number. An exclusive bound becomes the nearest value inside it, and an
/// `enum` of numbers is bounded by its least and greatest.
pub fn number_bounds(parts: &[&Partial], ty: JsonType) -> Bounds {
    let inclusive = bounds(parts, "minimum", "maximum");
    let exclusive = bounds(parts, "exclusiveMinimum", "exclusiveMaximum");
    // Draft 4 and OpenAPI 3.0 write `"exclusiveMinimum": true` beside `minimum`.
    let is_flagged = |key| keyword(parts, key).any(|flag| flag.flag() == Some(true));
    let above = exclusive.minimum.or(inclusive.minimum.filter(|_| is_flagged("exclusiveMinimum")));
    let below = exclusive.maximum.or(inclusive.maximum.filter(|_| is_flagged("exclusiveMaximum")));
    let is_integer = ty == JsonType::Integer;
    let listed = listed_values(parts).unwrap_or_default();
    let listed = || listed.iter().copied().filter_map(number);
    let of_list = Bounds { minimum: listed().reduce(f64::min), maximum: listed().reduce(f64::max) };
    inclusive.and(of_list).and(Bounds {
        minimum: above.map(|low| if is_integer { low.floor() + 1.0 } else { low.next_up() }),
        maximum: below.map(|high| if is_integer { high.ceil() - 1.0 } else { high.next_down() }),
    })
}
