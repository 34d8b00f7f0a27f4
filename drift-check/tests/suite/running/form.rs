//! The form of a JSON value: what a server is built around, and what its description says.

use fastrand::Rng;
use serde_json::{Map, Value, json};

const KEYS: [&str; 8] = ["author", "seats", "count", "lines", "title", "owner", "size", "kind"];
const LEAVES: [Form; 3] = [Form::Text, Form::Integer, Form::Flag];

#[derive(Clone, PartialEq)]
pub enum Form {
    Text,
    Integer,
    Flag,
    List(Box<Form>),
    Object(Vec<(&'static str, Form)>),
}

impl Form {
    pub fn random_object(rng: &mut Rng, depth: usize) -> Form {
        let count = rng.usize(1..=3);
        let keys = rng.choose_multiple(KEYS, count);
        Form::Object(keys.into_iter().map(|key| (key, Form::random(rng, depth))).collect())
    }

    fn random(rng: &mut Rng, depth: usize) -> Form {
        match rng.u8(..5) {
            0 if depth > 0 => Form::random_object(rng, depth - 1),
            1 if depth > 0 => Form::List(Box::new(Form::random(rng, depth - 1))),
            _ => rng.choice(LEAVES).unwrap(),
        }
    }

    /// Renames one key, or changes the type of one leaf.
    pub fn distort(&mut self, rng: &mut Rng) {
        match self {
            Form::List(items) => items.distort(rng),
            Form::Object(fields) => match rng.choice(fields).unwrap() {
                (key, _) if rng.u8(..3) == 0 => *key = "renamed",
                (_, inner) => inner.distort(rng),
            },
            leaf => *leaf = if *leaf == Form::Text { Form::Integer } else { Form::Text },
        }
    }

    /// Every field is required. A closed schema allows no others.
    pub fn schema(&self, is_closed: bool) -> Value {
        match self {
            Form::Text => json!({"type": "string"}),
            Form::Integer => json!({"type": "integer"}),
            Form::Flag => json!({"type": "boolean"}),
            Form::List(items) => json!({"type": "array", "items": items.schema(is_closed)}),
            Form::Object(fields) => {
                let properties: Map<_, _> = fields
                    .iter()
                    .map(|(key, form)| (key.to_string(), form.schema(is_closed)))
                    .collect();
                let required: Vec<_> = properties.keys().collect();
                let mut schema =
                    json!({"type": "object", "properties": properties, "required": required});
                if is_closed {
                    schema["additionalProperties"] = false.into();
                }
                schema
            }
        }
    }

    /// The places at which a value breaks [`Form::schema`].
    pub fn violations(&self, value: &Value, path: &str, is_closed: bool) -> Vec<String> {
        match (self, value) {
            (Form::Text, Value::String(_)) | (Form::Flag, Value::Bool(_)) => Vec::new(),
            (Form::Integer, _) if value.is_i64() => Vec::new(),
            (Form::List(form), Value::Array(items)) => {
                let path = format!("{path}[]");
                items.iter().flat_map(|item| form.violations(item, &path, is_closed)).collect()
            }
            (Form::Object(fields), Value::Object(object)) => {
                let is_forbidden =
                    |key: &&String| is_closed && fields.iter().all(|(own, _)| own != key);
                let extra = object.keys().filter(is_forbidden).map(|key| path_to(path, key));
                let inner = fields.iter().flat_map(|(key, form)| {
                    form.violations(&value[key], &path_to(path, key), is_closed)
                });
                extra.chain(inner).collect()
            }
            _ => vec![path.to_owned()],
        }
    }

    /// The path of each leaf, as a finding writes it.
    pub fn leaves(&self, path: &str) -> Vec<String> {
        match self {
            Form::List(items) => items.leaves(&format!("{path}[]")),
            Form::Object(fields) => {
                fields.iter().flat_map(|(key, form)| form.leaves(&path_to(path, key))).collect()
            }
            _ => vec![path.to_owned()],
        }
    }

    /// A value of this form. The leaf at `varied`, if there is one, differs from its usual value.
    pub fn sample(&self, path: &str, varied: &str) -> Value {
        let is_varied = path == varied;
        match self {
            Form::Text => json!(if is_varied { "other" } else { "usual" }),
            Form::Integer => json!(if is_varied { 8 } else { 3 }),
            Form::Flag => json!(is_varied),
            Form::List(items) => json!([items.sample(&format!("{path}[]"), varied)]),
            Form::Object(fields) => fields
                .iter()
                .map(|(key, form)| (*key, form.sample(&path_to(path, key), varied)))
                .collect(),
        }
    }
}

fn path_to(path: &str, key: &str) -> String {
    if path.is_empty() { key.to_owned() } else { format!("{path}.{key}") }
}
