//! Writes the `param` attributes for a schema, or for what the code reads.

use std::collections::HashSet;

use serde_json::{Map, Value};

use super::action::Fidelity;
use super::layout::{Attribute, Entry};
use super::{literal, plain};
use crate::contracts::Read;
use crate::guess;
use crate::lists::Tool;

type Schema = Map<String, Value>;

/// One `param` for each property. `None` if the root has keywords that `param`s cannot express.
pub(super) fn params(root: &Value, tool: &Tool, fidelity: Fidelity) -> Option<Vec<Attribute>> {
    let root = match fidelity {
        Fidelity::Meaning => plain::root(root.as_object()?),
        Fidelity::Exact => root.as_object()?.clone(),
    };
    let properties = root.get("properties")?.as_object()?;
    let required = root.get("required").and_then(Value::as_array).into_iter().flatten();
    let required: Vec<_> = required.map(Value::as_str).collect::<Option<_>>()?;
    let is_expressible = |(key, value): (&String, &Value)| match key.as_str() {
        "type" | "properties" => true,
        "required" => !required.is_empty(),
        "additionalProperties" => value == false,
        _ => false,
    };
    // Required parameters come first and in order, since the catalog builds `required` in the order
    // of the attributes. The others keep the order of the source.
    let (places, is_required) = (tool.places(), required.iter().copied().collect::<HashSet<_>>());
    let mut optional: Vec<_> = properties.keys().map(String::as_str).collect();
    optional.retain(|name| !is_required.contains(name));
    optional.sort_by_key(|name| (places.get(name).copied(), *name));
    let names = [&required[..], &optional].concat();
    if root.get("type")? != "object"
        || !root.iter().all(is_expressible)
        || names.len() != properties.len()
        || names.iter().any(|name| name.trim().is_empty())
    {
        return None;
    }
    let attribute = |name: &str| {
        let (schema, is_required) = (properties.get(name)?, is_required.contains(name));
        let entries = match fidelity {
            Fidelity::Exact => entries(name, schema.as_object()?, is_required),
            Fidelity::Meaning => {
                let (schema, is_nullable) = plain::property(schema)?;
                let nullable = is_nullable.then(|| Entry::code("nullable"));
                entries(name, &schema, is_required).into_iter().chain(nullable).collect()
            }
        };
        Some(Attribute::new("param", entries))
    };
    names.into_iter().map(attribute).collect()
}

/// The attribute for a parameter that no catalog describes.
pub fn param_from_read(read: &Read) -> Attribute {
    if guess::inputs::is_added_by_the_host(&read.name) {
        let name = Entry::text("name", &read.name);
        let entries = vec![name, Entry::text("schema", "{}"), Entry::code("hidden")];
        return Attribute::new("param", entries);
    }
    let mut schema = Map::new();
    let mut types: Vec<_> = read.types.iter().map(|(json, _)| json.name()).collect();
    types.sort_unstable();
    types.dedup();
    match types[..] {
        [] => {}
        [only] | ["integer", only @ "number"] => _ = schema.insert("type".to_owned(), only.into()),
        _ => _ = schema.insert("type".to_owned(), types.into()),
    }
    if read.texts.refuses_others && schema.get("type").is_some_and(|json| json == "string") {
        let mut values = Vec::new();
        read.texts
            .compared
            .iter()
            .for_each(|(text, _)| values.extend((!values.contains(text)).then(|| text.clone())));
        schema.insert("enum".to_owned(), values.into());
    }
    let mut entries = entries(&read.name, &schema, read.is_required);
    entries.extend((!read.aliases.is_empty()).then(|| Entry::texts("aliases", &read.aliases)));
    Attribute::new("param", entries)
}

fn entries(name: &str, schema: &Schema, is_required: bool) -> Vec<Entry> {
    by_keys(name, schema, is_required).unwrap_or_else(|| {
        let mut rest = schema.clone();
        let description = take_description(&mut rest);
        let entries = [
            Some(Entry::text("name", name)),
            Some(Entry::Json("schema", rest.into())),
            description.map(|text| Entry::Prose(Some("description"), text)),
            (!is_required).then(|| Entry::code("required = false")),
        ];
        entries.into_iter().flatten().collect()
    })
}

pub(super) fn take_description(schema: &mut Schema) -> Option<String> {
    let text = schema.get("description")?.as_str().filter(|text| !text.is_empty())?.to_owned();
    schema.remove("description");
    Some(text)
}

fn rust_type(json: &Value) -> Option<&'static str> {
    [("string", "String"), ("boolean", "bool"), ("integer", "i64"), ("number", "f64")]
        .into_iter()
        .find(|(name, _)| json == name)
        .map(|(_, rust)| rust)
}

/// Writes a property with the keys of `param`, such as `min` and `values`. `None` if the schema has
/// a keyword that no key expresses, or values that the macro would reject.
fn by_keys(name: &str, schema: &Schema, is_required: bool) -> Option<Vec<Entry>> {
    let mut rest = schema.clone();
    let json = rest.remove("type")?;
    let description = take_description(&mut rest);
    let (mut items, mut item_type) = (Schema::new(), None);
    if let Some(written) = rest.remove("items") {
        items = written.as_object().filter(|_| json == "array")?.clone();
        item_type = Some(items.remove("type").filter(|json| rust_type(json).is_some())?);
    }
    let has_default = rest.contains_key("default");
    let limits = limits(&json, &mut rest, item_type.as_ref().map(|json| (json, &mut items)))?;
    if !rest.is_empty() || !items.is_empty() {
        return None;
    }
    let list = item_type.as_ref().and_then(rust_type).map(|item| format!("Vec<{item}>"));
    let says_optional = !is_required && !has_default;
    let mut entries = Vec::new();
    if let Some(rust) = list.or(rust_type(&json).map(str::to_owned)) {
        let rust = if says_optional { format!("Option<{rust}>") } else { rust };
        entries.push(Entry::Code(format!("{}: {rust}", literal::field_name(name))));
        entries.extend(description.map(|text| Entry::Prose(None, text)));
    } else {
        entries.extend([Entry::text("name", name), Entry::text("type", json.as_str()?)]);
        entries.extend(description.map(|text| Entry::Prose(Some("description"), text)));
        entries.extend(says_optional.then(|| Entry::code("required = false")));
    }
    entries.extend(limits);
    entries.extend((is_required && has_default).then(|| Entry::code("required")));
    Some(entries)
}

/// Moves the default, the bounds and the values out of a schema of the type `json`, and returns
/// them as keys. For a list, `items` is the type and the schema of its items.
fn limits(
    json: &Value,
    schema: &mut Schema,
    items: Option<(&Value, &mut Schema)>,
) -> Option<Vec<Entry>> {
    let (mut keys, default) = (Vec::new(), schema.remove("default"));
    let bounds = match json.as_str()? {
        "integer" | "number" => ["minimum", "maximum"],
        "string" => ["minLength", "maxLength"],
        "array" => ["minItems", "maxItems"],
        "boolean" | "object" => ["", ""],
        _ => return None,
    };
    let [min, max] = bounds.map(|keyword| schema.remove(keyword));
    for (key, bound) in [("min", &min), ("max", &max)] {
        let Some(bound) = bound else { continue };
        let is_valid = bound.is_u64() || bound.is_number() && bounds[0] == "minimum";
        keys.push(is_valid.then(|| Entry::Code(format!("{key} = {bound}")))?);
    }
    let [min, max] = [min, max].map(|bound| bound?.as_f64());
    let is_within = |value: &Value| {
        let length = value.as_str().map(|text| text.chars().count());
        let length = length.or(value.as_array().map(Vec::len)).map(|length| length as f64);
        value.as_f64().or(length).is_none_or(|size| {
            min.is_none_or(|min| min <= size) && max.is_none_or(|max| size <= max)
        })
    };
    // On a list, `format`, `pattern` and `values` apply to each item.
    let mut untyped = Schema::new();
    let (each_type, each) = match items {
        Some(items) => items,
        None if json == "array" => (&Value::Null, &mut untyped),
        None => (json, schema),
    };
    for keyword in ["format", "pattern"] {
        let Some(text) = each.remove(keyword) else { continue };
        keys.push(Entry::text(keyword, text.as_str()?));
    }
    let values = each.remove("enum");
    if let Some(values) = &values {
        let fits = |value| has_type(value, each_type) && (json == "array" || is_within(value));
        let list = values.as_array().filter(|list| !list.is_empty() && list.iter().all(fits))?;
        let items = list.iter().map(literal::value).collect::<Option<_>>()?;
        keys.push(Entry::List("values".to_owned(), items));
    }
    if let Some(default) = &default {
        let listed = values.as_ref().and_then(Value::as_array);
        let is_listed =
            |value| has_type(value, each_type) && listed.is_none_or(|it| it.contains(value));
        let fits = match json == "array" {
            true => default.as_array()?.iter().all(is_listed),
            false => is_listed(default),
        };
        let source = literal::value(default).filter(|_| fits && is_within(default))?;
        keys.insert(0, Entry::Code(format!("default = {source}")));
    }
    min.zip(max).is_none_or(|(min, max)| min <= max).then_some(keys)
}

fn has_type(value: &Value, json: &Value) -> bool {
    match value {
        Value::String(_) => json == "string",
        Value::Bool(_) => json == "boolean",
        Value::Number(number) => json == "number" || json == "integer" && !number.is_f64(),
        _ => false,
    }
}
