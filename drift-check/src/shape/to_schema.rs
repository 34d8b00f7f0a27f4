//! Writes a shape as a JSON Schema, for a list that derives its schemas from types.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{Bounds, Kind, Object, Partial, Presence, Rest, Shape};

/// The most subschemas written. A schema repeats the parts that shapes share, so its size is
/// capped, and the rest is left unknown.
const MOST_SCHEMAS: usize = 50_000;
const DEEPEST: usize = 16;

type Keywords = BTreeMap<String, Partial>;

impl Shape {
    /// The shape as a schema. The schemas of strings, numbers and arrays are left open, since
    /// schemars adds formats and patterns that we do not know.
    pub fn to_schema(&self) -> Partial {
        // Retry with half the depth until it fits, so that one deep field cannot use up the budget
        // of the others.
        let mut depth = DEEPEST;
        loop {
            let mut writer = Writer { written: 0 };
            let schema = writer.schema(self, depth);
            if writer.written <= MOST_SCHEMAS || depth == 1 {
                return schema;
            }
            depth /= 2;
        }
    }
}

struct Writer {
    written: usize,
}

impl Writer {
    fn schema(&mut self, shape: &Shape, depth: usize) -> Partial {
        self.written += 1;
        let mut keywords = own_keywords(shape);
        let is_cut = depth == 0 || self.written > MOST_SCHEMAS;
        let is_whole = match &shape.kind {
            Kind::Text(Some(texts)) if self.written <= MOST_SCHEMAS => {
                self.written += texts.len() / 8;
                let texts = texts.iter().map(|text| text.as_str().into());
                let values = texts.chain(shape.is_nullable.then_some(Partial::Null));
                keywords.insert("enum".to_owned(), Partial::List(values.collect()));
                false
            }
            _ if is_cut => false,
            Kind::Array(items) => {
                keywords.insert("items".to_owned(), self.schema(items, depth - 1));
                false
            }
            Kind::Object(object) => {
                keywords.extend(self.object(object, depth - 1));
                true
            }
            Kind::OneOf(options) => {
                let mut options: Vec<_> =
                    options.iter().map(|option| self.schema(option, depth)).collect();
                options
                    .extend(shape.is_nullable.then(|| Partial::object([("type", "null".into())])));
                keywords.insert("anyOf".to_owned(), Partial::List(options));
                true
            }
            kind => matches!(kind, Kind::Any),
        };
        Partial::Object { fields: keywords, is_open: !is_whole }
    }

    fn object(&mut self, object: &Object, depth: usize) -> Keywords {
        let (mut properties, mut required) = (BTreeMap::new(), Vec::new());
        for field in &object.fields {
            let (name, schema) = (field.name.as_str().into(), self.schema(&field.shape, depth));
            let schema = if field.is_certain { schema } else { Partial::Perhaps(schema.into()) };
            properties.insert(field.name.clone(), schema);
            match field.presence {
                Presence::Required => required.push(name),
                Presence::Unknown => required.push(Partial::Perhaps(Box::new(name))),
                Presence::Optional => {}
            }
        }
        let is_open = matches!(object.rest, Rest::Unknown(_));
        let mut keywords = Keywords::new();
        keywords.insert("properties".to_owned(), Partial::Object { fields: properties, is_open });
        if !required.is_empty() {
            keywords.insert("required".to_owned(), Partial::List(required));
        }
        let others = match &object.rest {
            Rest::Denied => Some(Partial::Bool(false)),
            Rest::Values(values) => Some(self.schema(values, depth)),
            Rest::Ignored | Rest::Unknown(_) => None,
        };
        keywords.extend(others.map(|schema| ("additionalProperties".to_owned(), schema)));
        keywords
    }
}

/// The keywords of a shape that hold no subschema.
fn own_keywords(shape: &Shape) -> Keywords {
    let ty = match shape.kind.json_type().map(|ty| Partial::from(ty.name())) {
        Some(name) if shape.is_nullable => Some(Partial::List(vec![name, "null".into()])),
        None if matches!(shape.kind, Kind::Null) => Some("null".into()),
        name => name,
    };
    let (shortest, longest) = match shape.kind {
        Kind::Array(_) => ("minItems", "maxItems"),
        Kind::Object(_) => ("minProperties", "maxProperties"),
        _ => ("minLength", "maxLength"),
    };
    let Bounds { minimum, maximum } = shape.bounds;
    let paragraphs = shape.description.as_deref().into_iter().chain(shape.meanings.as_deref());
    let description = paragraphs.map(str::to_owned).reduce(|all, next| all + "\n\n" + &next);
    let keywords = [
        ("type", ty),
        ("description", description.map(Partial::Text)),
        ("default", shape.default.as_ref().map(Partial::from)),
        ("minimum", minimum.map(number)),
        ("maximum", maximum.map(number)),
        (shortest, shape.length.minimum.map(number)),
        (longest, shape.length.maximum.map(number)),
    ];
    keywords.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect()
}

fn number(value: f64) -> Partial {
    let whole = value as i64;
    Partial::from(&if whole as f64 == value { Value::from(whole) } else { Value::from(value) })
}
