//! Validation errors, in words that let a model correct itself.

use std::collections::HashSet;
use std::fmt;

use jsonschema::error::ValidationErrorKind as Kind;
use jsonschema::{ValidationError, Validator};
use serde_json::Value;

use crate::nearest::nearest;
use crate::schema;

const MOST_FAULTS: usize = 100;
/// The validator gathers all errors before it yields one, so in larger arguments we ask for the first.
const LARGEST_EXPLAINED: usize = 256 << 10;
const LONGEST_QUOTE: usize = 80;

#[derive(PartialEq)]
pub(super) struct Fault {
    pub place: String,
    pub message: String,
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.place.as_str() {
            "" => formatter.write_str(&self.message),
            place => write!(formatter, "`{}`: {}", shorten(place), self.message),
        }
    }
}

/// Adds what the validator finds, at the places that have no fault yet.
pub(super) fn add_faults(
    validator: &Validator,
    root: &Value,
    value: &Value,
    size: usize,
    faults: &mut Vec<Fault>,
) {
    let errors: Vec<_> = match size <= LARGEST_EXPLAINED {
        true => validator.iter_errors(value).collect(),
        false => validator.validate(value).err().into_iter().collect(),
    };
    let known: HashSet<_> = faults.iter().map(|fault| fault.place.clone()).collect();
    let mut seen = HashSet::new();
    let found = errors.iter().flat_map(|error| explain(error, root, value));
    let found =
        found.filter(|fault| !known.contains(&fault.place) && seen.insert(fault.to_string()));
    faults.extend(found.take(MOST_FAULTS + 1));
    if faults.len() > MOST_FAULTS {
        faults.truncate(MOST_FAULTS);
        faults.push(Fault { place: String::new(), message: "and more".to_owned() });
    }
}

fn explain(error: &ValidationError, root: &Value, whole: &Value) -> Vec<Fault> {
    let place = place(error.instance_path().as_str(), whole);
    let holder = error.schema_path().as_str().rsplit_once('/').map_or("", |(holder, _)| holder);
    let schema = root.pointer(holder).unwrap_or(&Value::Null);
    let inner = |key: &str| schema::child_place(&place, "properties", Some(key));
    let unknown = |key: &String| Fault { place: inner(key), message: unknown(key, schema) };
    let mismatch = || format!("expected {}, got {}", expected(schema), quote(error.instance()));
    let message = match error.kind() {
        Kind::Required { property } => {
            let key = property.as_str().unwrap_or_default();
            let message = format!("is required; expected {}", expected(&schema["properties"][key]));
            return vec![Fault { place: inner(key), message }];
        }
        Kind::AdditionalProperties { unexpected } | Kind::UnevaluatedProperties { unexpected } => {
            return unexpected.iter().take(MOST_FAULTS + 1).map(unknown).collect();
        }
        Kind::FalseSchema if error.schema_path().as_str().ends_with("/additionalProperties") => {
            let object = whole.pointer(error.instance_path().as_str()).and_then(Value::as_object);
            return object
                .into_iter()
                .flat_map(|object| object.keys())
                .take(MOST_FAULTS + 1)
                .map(unknown)
                .collect();
        }
        Kind::AnyOf { context } | Kind::OneOfNotValid { context } => {
            let meant = context.iter().filter(|errors| !rules_out(errors, error));
            let mut meant: Vec<_> = meant.collect();
            if meant.len() > 1 {
                // The variants of an enum differ in the keys that they need.
                meant.retain(|errors| {
                    !errors.iter().any(|inner| {
                        inner.kind().keyword() == "required"
                            && inner.instance_path() == error.instance_path()
                    })
                });
            }
            match meant[..] {
                [only] => {
                    return only.iter().flat_map(|inner| explain(inner, root, whole)).collect();
                }
                _ => mismatch(),
            }
        }
        kind if is_described(kind.keyword()) => mismatch(),
        _ => error.masked_with(quote(error.instance())).to_string(),
    };
    vec![Fault { place, message }]
}

/// Whether an option's errors show that the caller meant another: its type or its tag is wrong.
fn rules_out(errors: &[ValidationError], union: &ValidationError) -> bool {
    let depth = |error: &ValidationError| error.instance_path().segments().count();
    errors.iter().any(|error| match error.kind() {
        Kind::Type { .. } | Kind::Enum { .. } => depth(error) == depth(union),
        Kind::Constant { .. } => depth(error) <= depth(union) + 1,
        _ => false,
    })
}

fn unknown(key: &str, schema: &Value) -> String {
    let known = schema["properties"].as_object().into_iter().flat_map(|known| known.keys());
    let known: Vec<_> = known.map(String::as_str).collect();
    match (nearest(key, known.iter().copied()).first(), known.len()) {
        (_, 0) if let Some(patterns) = schema["patternProperties"].as_object() => {
            format!(
                "is unknown; a key has to match {}",
                patterns.keys().cloned().collect::<Value>()
            )
        }
        (_, 0) => "is unknown; nothing is accepted here".to_owned(),
        (Some(near), _) => format!("is unknown; did you mean `{near}`?"),
        (None, _) => format!("is unknown; the known names are `{}`", known.join("`, `")),
    }
}

/// A JSON pointer as a caller would write it: `filter.tags[2]`.
fn place(pointer: &str, whole: &Value) -> String {
    let (mut place, mut value) = (String::new(), whole);
    for step in pointer.split('/').skip(1).map(|step| step.replace("~1", "/").replace("~0", "~")) {
        let (keyword, inner) = match step.parse::<usize>() {
            Ok(index) if value.is_array() => ("prefixItems", &value[index]),
            _ => ("properties", &value[&step]),
        };
        (place, value) = (schema::child_place(&place, keyword, Some(&step)), inner);
    }
    place
}

const CONSTRAINTS: [(&str, &str, &str); 10] = [
    ("minimum", "at least ", ""),
    ("exclusiveMinimum", "over ", ""),
    ("maximum", "at most ", ""),
    ("exclusiveMaximum", "under ", ""),
    ("multipleOf", "a multiple of ", ""),
    ("minLength", "at least ", " characters"),
    ("maxLength", "at most ", " characters"),
    ("pattern", "matching ", ""),
    ("minItems", "at least ", " items"),
    ("maxItems", "at most ", " items"),
];

/// Whether `expected` says what this keyword demands.
fn is_described(keyword: &str) -> bool {
    matches!(keyword, "type" | "enum" | "const")
        || CONSTRAINTS.iter().any(|(own, ..)| *own == keyword)
}

/// What a schema takes: `an integer (at least 0, at most 255)`.
pub(super) fn expected(schema: &Value) -> String {
    let Value::Object(fields) = schema else { return "a value".to_owned() };
    let options = schema["anyOf"].as_array().or(schema["oneOf"].as_array());
    let article = |name: &str| match name {
        "null" => name.to_owned(),
        "integer" | "array" | "object" => format!("an {name}"),
        _ => format!("a {name}"),
    };
    let types: Vec<_> = schema::types(fields).into_iter().map(article).collect();
    let mut details: Vec<_> = CONSTRAINTS
        .iter()
        .filter_map(|(keyword, before, after)| {
            Some(format!("{before}{}{after}", schema.get(keyword)?))
        })
        .collect();
    details.extend(
        schema["enum"].as_array().map(|values| format!("one of {}", Value::from(values.clone()))),
    );
    details.extend(schema.get("const").map(|only| format!("exactly {only}")));
    details.extend(
        schema
            .get("items")
            .filter(|items| items.get("type").is_some())
            .map(|items| format!("each item {}", expected(items))),
    );
    details.extend(schema::strings(fields, "required").map(|name| {
        match schema["properties"][name].get("const") {
            Some(tag) => format!("with `{name}` = {tag}"),
            None => format!("with `{name}`"),
        }
    }));
    match (options, types.join(" or "), details.join(", ")) {
        (Some(options), ..) => options.iter().map(expected).collect::<Vec<_>>().join(", or "),
        (_, types, details) if types.is_empty() && details.is_empty() => "a value".to_owned(),
        (_, types, details) if types.is_empty() || details.is_empty() => types + &details,
        (_, types, details) => format!("{types} ({details})"),
    }
}

pub(super) fn quote(value: &Value) -> String {
    shorten(&value.to_string())
}

fn shorten(text: &str) -> String {
    match text.char_indices().nth(LONGEST_QUOTE) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
