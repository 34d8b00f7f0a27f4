//! Reads a JSON Schema into a shape.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

use super::keywords::{
    Required, UNKNOWN, annotated, bounds, has, if_certain, is_perhaps, is_whole, keyword,
    listed_values, number_bounds, stated, types,
};
use super::{Field, JsonType, Kind, Object, Partial, Rest, Shape};

/// The budget for reading one schema. Nested `anyOf`s multiply, so the work is capped, and what is
/// left over is unknown.
const MOST_STEPS: usize = 250_000;
const DEEPEST: usize = 64;

/// Keywords that can add properties in ways that are not followed.
const UNFOLLOWED: &[&str] =
    &["patternProperties", "then", "else", "dependentSchemas", "dependencies", "$dynamicRef"];

impl Shape {
    pub fn from_schema(schema: &Partial) -> Shape {
        let root = schema.if_present();
        Reader { root, known: HashMap::new(), steps: 0, depth: 0 }.read(&[root])
    }
}

struct Reader<'s> {
    root: &'s Partial,
    /// The shapes read so far, keyed by the schemas that apply to the value. An entry is unknown
    /// while it is being read, which cuts cycles.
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
            let reference = stated(schema, "$ref");
            pending.extend(reference.map(|reference| self.target(reference).unwrap_or(&UNKNOWN)));
            match stated(schema, "allOf") {
                Some(Partial::List(parts)) => pending.extend(parts.iter().rev().map(if_certain)),
                Some(_) => pending.push(&UNKNOWN),
                None => {}
            }
            demands.choices.extend(["anyOf", "oneOf"].iter().filter_map(|key| stated(schema, key)));
            // A schema that is only a `$ref` is left out of the cache key, so that all uses of a
            // definition share one shape.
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

    /// The shape of schemas that have no `anyOf` or `oneOf` left to choose from.
    fn plain(&mut self, parts: &[&'s Partial]) -> Shape {
        let listed = listed_values(parts);
        if !self.spend(listed.as_ref().map_or(0, Vec::len)) {
            return Shape::default();
        }
        let Some(types) = types(parts, listed.as_deref()) else {
            let is_narrowed = ["type", "enum", "const"].iter().any(|key| has(parts, key));
            let is_any = !is_narrowed && parts.iter().all(|part| is_whole(part));
            return if is_any { Kind::Any.into() } else { Shape::default() };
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
        let rest = if may_hide_them { Shape::default() } else { self.read(&items) };
        let Some(first) = keyword(parts, "prefixItems").next() else { return rest };
        let longest = bounds(parts, "minItems", "maxItems").maximum;
        let has_more = longest.is_none_or(|longest| longest > first.items().len() as f64);
        let first = first.items().iter().map(|item| self.read(&[item]));
        Shape::one_of(first.chain(has_more.then_some(rest)))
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
            ..Field::new(name, self.read(&schemas), required.presence(name, &schemas))
        };
        properties.into_iter().map(field).collect()
    }

    fn rest(&mut self, parts: &[&'s Partial]) -> Rest {
        let is_unread = parts.iter().any(|part| !is_whole(part))
            || keyword(parts, "properties").any(|map| !is_whole(map))
            || UNFOLLOWED.iter().any(|key| has(parts, key));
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
