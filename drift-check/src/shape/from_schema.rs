//! The shape that a JSON Schema describes.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

use super::{Bounds, Field, JsonType, Kind, Object, Partial, Presence, Rest, Shape};

/// Choices multiply, so the work is capped. What is left when it runs out is unknown.
const MOST_STEPS: usize = 1_000_000;
const DEEPEST: usize = 64;

/// Keywords that can add properties in ways that are not followed.
const UNFOLLOWED: &[&str] =
    &["patternProperties", "then", "else", "dependentSchemas", "dependencies", "$dynamicRef"];

static UNKNOWN: Partial = Partial::Unknown;

impl Shape {
    pub fn from_schema(schema: &Partial) -> Shape {
        let root = schema.if_present();
        Reader { root, known: HashMap::new(), steps: 0, depth: 0 }.read(&[root])
    }
}

struct Reader<'s> {
    root: &'s Partial,
    /// By the schemas that apply. An entry is unknown while it is being read, which cuts cycles.
    known: HashMap<Vec<*const Partial>, Shape>,
    steps: usize,
    depth: usize,
}

/// The schemas that one value must satisfy all at once.
#[derive(Clone, Default)]
struct Demands<'s> {
    parts: Vec<&'s Partial>,
    /// The `anyOf` and `oneOf` lists from which no option has been picked yet.
    choices: Vec<&'s Partial>,
    seen: HashSet<*const Partial>,
}

impl<'s> Reader<'s> {
    fn read(&mut self, schemas: &[&'s Partial]) -> Shape {
        let demands = self.gather(Demands::default(), schemas);
        let key: Vec<_> = demands.parts.iter().map(|&part| std::ptr::from_ref(part)).collect();
        if let Some(shape) = self.known.get(&key) {
            return shape.clone();
        }
        self.known.insert(key.clone(), Shape::default());
        let shape = self.choose(demands);
        self.known.insert(key, shape.clone());
        shape
    }

    /// Adds the schemas, and all that they bring in with `$ref` and `allOf`.
    fn gather(&mut self, mut demands: Demands<'s>, schemas: &[&'s Partial]) -> Demands<'s> {
        let mut pending: Vec<_> = schemas.iter().rev().map(|schema| schema.if_present()).collect();
        while let Some(schema) = pending.pop() {
            if !self.spend(1) {
                return Demands { parts: vec![&UNKNOWN], ..Demands::default() };
            } else if !demands.seen.insert(schema) {
                continue;
            }
            let reference = schema.get("$ref");
            pending.extend(reference.map(|reference| self.target(reference).unwrap_or(&UNKNOWN)));
            match schema.get("allOf") {
                Some(Partial::List(parts)) => pending.extend(parts.iter().rev().map(if_certain)),
                Some(_) => pending.push(&UNKNOWN),
                None => {}
            }
            demands.choices.extend(["anyOf", "oneOf"].iter().filter_map(|key| schema.get(key)));
            // Leaving out a bare reference lets all uses of a definition share one shape.
            let is_bare = schema.fields().is_some_and(|keys| keys.len() == 1) && !schema.is_open();
            if reference.is_none() || !is_bare {
                demands.parts.push(schema);
            }
        }
        demands
    }

    fn spend(&mut self, steps: usize) -> bool {
        self.steps += steps;
        self.steps <= MOST_STEPS
    }

    fn target(&self, reference: &Partial) -> Option<&'s Partial> {
        let mut steps = reference.text()?.strip_prefix('#')?.split('/');
        // Anything between the `#` and the first `/` is an anchor, and those are not followed.
        steps.next().filter(|anchor| anchor.is_empty())?;
        let target = steps.try_fold(self.root, |place, step| {
            let step = step.replace("~1", "/").replace("~0", "~");
            place.get(&step).or_else(|| place.items().get(step.parse::<usize>().ok()?))
        });
        target.map(Partial::if_present)
    }

    fn choose(&mut self, mut demands: Demands<'s>) -> Shape {
        if self.depth == DEEPEST || !self.spend(demands.seen.len()) {
            return Shape::default();
        }
        self.depth += 1;
        let shape = match demands.choices.pop() {
            None => self.plain(&demands.parts),
            Some(Partial::List(options)) if !options.is_empty() => {
                let options: Vec<_> =
                    options.iter().map(|each| self.pick(&demands, each)).collect();
                Shape::one_of(options)
            }
            Some(_) => self.pick(&demands, &UNKNOWN),
        };
        self.depth -= 1;
        annotated(shape, &demands.parts)
    }

    fn pick(&mut self, demands: &Demands<'s>, option: &'s Partial) -> Shape {
        if !self.spend(demands.seen.len()) {
            return Shape::default();
        }
        let demands = self.gather(demands.clone(), &[if_certain(option)]);
        self.choose(demands)
    }

    /// The shape of schemas that leave nothing to choose but the type.
    fn plain(&mut self, parts: &[&'s Partial]) -> Shape {
        let listed = listed_values(parts);
        if !self.spend(listed.as_ref().map_or(0, Vec::len)) {
            return Shape::default();
        }
        let Some(types) = types(parts, listed.as_deref()) else {
            let is_unread = |part: &&Partial| {
                !is_whole(part) || ["type", "enum", "const"].iter().any(|k| part.get(k).is_some())
            };
            return if parts.iter().any(is_unread) { Shape::default() } else { Kind::Any.into() };
        };
        let options = types.into_iter().map(|ty| match ty {
            Some(ty) => self.typed(ty, parts, listed.as_deref()),
            None => Kind::Null.into(),
        });
        Shape::one_of(options)
    }

    fn typed(&mut self, ty: JsonType, parts: &[&'s Partial], listed: Option<&[&Partial]>) -> Shape {
        match ty {
            JsonType::Boolean => ty.into(),
            JsonType::Integer | JsonType::Number => {
                Shape { bounds: number_bounds(parts, ty), ..ty.into() }
            }
            JsonType::String => {
                let texts = listed.map(|values| {
                    values.iter().filter_map(|value| value.text()).map(str::to_owned).collect()
                });
                let texts = texts.filter(|texts: &Rc<[String]>| !texts.is_empty());
                Shape {
                    length: bounds(parts, "minLength", "maxLength"),
                    ..Kind::Text(texts).into()
                }
            }
            JsonType::Array => Shape {
                length: bounds(parts, "minItems", "maxItems"),
                ..Shape::array(self.items(parts))
            },
            JsonType::Object => Shape {
                length: bounds(parts, "minProperties", "maxProperties"),
                ..Object { fields: self.fields(parts), rest: self.rest(parts) }.into()
            },
        }
    }

    fn items(&mut self, parts: &[&'s Partial]) -> Shape {
        let items: Vec<_> = keyword(parts, "items").collect();
        let may_hide_them = items.is_empty() && parts.iter().any(|part| part.is_open());
        if may_hide_them || keyword(parts, "prefixItems").next().is_some() {
            return Shape::default();
        }
        self.read(&items)
    }

    fn fields(&mut self, parts: &[&'s Partial]) -> Vec<Field> {
        let mut properties: BTreeMap<&str, (Vec<&Partial>, bool)> = BTreeMap::new();
        for map in keyword(parts, "properties") {
            for (name, schema) in map.fields().into_iter().flatten() {
                let (schemas, is_certain) = properties.entry(name).or_default();
                schemas.push(schema);
                *is_certain |= !is_perhaps(map) && !is_perhaps(schema);
            }
        }
        let required = Required::of(parts);
        let field = |(name, (schemas, is_certain)): (&str, (Vec<_>, bool))| Field {
            is_certain,
            ..Field::new(name, self.read(&schemas), required.presence(name))
        };
        properties.into_iter().map(field).collect()
    }

    fn rest(&mut self, parts: &[&'s Partial]) -> Rest {
        let is_unread = parts.iter().any(|part| !is_whole(part))
            || keyword(parts, "properties").any(|map| !is_whole(map))
            || UNFOLLOWED.iter().any(|key| keyword(parts, key).next().is_some());
        let others: Vec<_> = keyword(parts, "additionalProperties")
            .chain(keyword(parts, "unevaluatedProperties"))
            .collect();
        if is_unread {
            Rest::Unknown("its schema cannot be read whole".to_owned())
        } else if others.is_empty() {
            Rest::Ignored
        } else if others.iter().any(|schema| schema.flag() == Some(false)) {
            Rest::Denied
        } else {
            Rest::Values(self.read(&others))
        }
    }
}

/// What the `required` lists say.
struct Required<'s> {
    named: HashMap<&'s str, Presence>,
    others: Presence,
}

impl<'s> Required<'s> {
    fn of(parts: &[&'s Partial]) -> Required<'s> {
        let mut named = HashMap::new();
        let mut is_read =
            parts.iter().all(|part| !part.is_open() || part.get("required").is_some());
        for list in keyword(parts, "required") {
            is_read &= matches!(list.if_present(), Partial::List(_) | Partial::Null);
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

    fn presence(&self, name: &str) -> Presence {
        self.named.get(name).copied().unwrap_or(self.others)
    }
}

fn keyword<'s>(parts: &[&'s Partial], key: &str) -> impl Iterator<Item = &'s Partial> {
    parts.iter().filter_map(move |part| part.get(key))
}

fn is_perhaps(value: &Partial) -> bool {
    matches!(value, Partial::Perhaps(_))
}

fn if_certain(value: &Partial) -> &Partial {
    if is_perhaps(value) { &UNKNOWN } else { value }
}

/// Whether it is a schema, or a map of them, of which every key is known.
fn is_whole(value: &Partial) -> bool {
    matches!(
        value.if_present(),
        Partial::Object { is_open: false, .. } | Partial::Bool(true) | Partial::Null
    )
}

/// Adds what a schema says of a value whatever its type. The outermost schema has the last word.
fn annotated(mut shape: Shape, parts: &[&Partial]) -> Shape {
    let default = keyword(parts, "default").next().and_then(Partial::exact);
    let description = keyword(parts, "description").find_map(Partial::text);
    shape.default = default.filter(|value| !value.is_null()).or(shape.default);
    shape.description = description.map(str::to_owned).or(shape.description);
    shape.is_nullable |= keyword(parts, "nullable").any(|flag| flag.flag() == Some(true));
    shape
}

/// The values of the shortest `enum` or `const`, if it can be read whole.
fn listed_values<'s>(parts: &[&'s Partial]) -> Option<Vec<&'s Partial>> {
    let lists = keyword(parts, "enum").map(|list| if_certain(list).items());
    let constants = keyword(parts, "const").map(std::slice::from_ref);
    let shortest = lists.chain(constants).min_by_key(|values| values.len())?;
    let is_read = !shortest.is_empty() && shortest.iter().all(|value| type_of(value).is_some());
    is_read.then(|| shortest.iter().collect())
}

/// A JSON type, with `None` for `null`.
type TypeOrNull = Option<JsonType>;

/// The types that the schemas state or, failing that, imply.
fn types(parts: &[&Partial], listed: Option<&[&Partial]>) -> Option<Vec<TypeOrNull>> {
    let has = |key| keyword(parts, key).next().is_some();
    if let Some(stated) = keyword(parts, "type").filter_map(stated_types).reduce(common_types) {
        Some(stated)
    } else if let Some(values) = listed {
        Some(distinct(values.iter().filter_map(|value| type_of(value)).collect()))
    } else if has("properties") || has("additionalProperties") {
        Some(vec![Some(JsonType::Object)])
    } else {
        has("items").then(|| vec![Some(JsonType::Array)])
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

fn bounds(parts: &[&Partial], low: &str, high: &str) -> Bounds {
    let number = |value: &Partial| if let Partial::Number(n) = value { n.as_f64() } else { None };
    Bounds {
        minimum: keyword(parts, low).filter_map(number).reduce(f64::max),
        maximum: keyword(parts, high).filter_map(number).reduce(f64::min),
    }
}

/// An exclusive bound becomes the nearest value inside it.
fn number_bounds(parts: &[&Partial], ty: JsonType) -> Bounds {
    let inclusive = bounds(parts, "minimum", "maximum");
    let exclusive = bounds(parts, "exclusiveMinimum", "exclusiveMaximum");
    // Draft 4 and OpenAPI 3.0 put a flag beside `minimum` instead.
    let is_flagged = |key| keyword(parts, key).any(|flag| flag.flag() == Some(true));
    let above = exclusive.minimum.or(inclusive.minimum.filter(|_| is_flagged("exclusiveMinimum")));
    let below = exclusive.maximum.or(inclusive.maximum.filter(|_| is_flagged("exclusiveMaximum")));
    let is_integer = ty == JsonType::Integer;
    inclusive.and(Bounds {
        minimum: above.map(|low| if is_integer { low.floor() + 1.0 } else { low.next_up() }),
        maximum: below.map(|high| if is_integer { high.ceil() - 1.0 } else { high.next_down() }),
    })
}
