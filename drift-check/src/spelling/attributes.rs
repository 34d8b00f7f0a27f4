//! The attributes for one action: the most readable form that gives back the catalog's exact JSON.

use serde_json::{Map, Value, json};

use super::literal;
use crate::contracts::{Read, Reads};
use crate::guess;
use crate::lists::Tool;
use crate::shape::Partial;

/// What the function or arm that takes the attributes asks of them.
pub struct Needs {
    pub is_documented: bool,
    /// Whether it takes either a `param` or an `input_schema`.
    pub needs_schema: bool,
    /// Whether its pattern has names that are served elsewhere, which would pass for aliases.
    pub has_other_names: bool,
}

pub fn action(
    name: &str,
    aliases: &[&str],
    tool: Option<&Tool>,
    reads: &Reads,
    envelope: &[String],
    Needs { is_documented, needs_schema, has_other_names }: Needs,
) -> Vec<String> {
    let mut keys = vec![format!("name = {}", literal::string(name, 0))];
    if !aliases.is_empty() || has_other_names {
        keys.push(literal::list(
            "aliases",
            &aliases.iter().map(|alias| literal::string(alias, 0)).collect::<Vec<_>>(),
        ));
    }
    let own = reads
        .params
        .iter()
        .filter(|read| read.is_own && read.is_a_parameter() && !envelope.contains(&read.name));
    let from_code = || own.clone().map(param_from_read).collect::<Vec<_>>();
    let mut fields = Vec::new();
    match tool {
        None => fields = from_code(),
        Some(tool) => {
            // An empty summary keeps the handler's doc comment out of a description that was empty.
            let summary =
                tool.description.as_ref().filter(|text| !text.is_empty() || is_documented);
            keys.extend(summary.map(|text| format!("summary = {}", literal::prose(text))));
            keys.extend(hints(tool));
            let schema = known_part(&tool.schema);
            match params(&schema) {
                _ if !schema.is_object() => fields = from_code(),
                Some(params) if !(needs_schema && params.is_empty()) => {
                    keys.extend(
                        (schema["additionalProperties"] == false).then(|| "closed".to_owned()),
                    );
                    fields = params;
                }
                _ => keys.push(input_schema(&schema)),
            }
            let added = own.clone().filter(|read| {
                guess::inputs::is_added_by_the_host(&read.name)
                    && schema.is_object()
                    && schema["properties"].get(&read.name).is_none()
            });
            fields.extend(added.map(hidden_param));
            let output = Some(known_part(&tool.output_schema)).filter(Value::is_object);
            fields.extend(output.map(|schema| {
                literal::attribute("returns", &[format!("schema = {}", literal::json(&schema))])
            }));
        }
    }
    let declares = |text: &String| text.starts_with("#[param") || text.starts_with("input_schema");
    if needs_schema && !keys.iter().chain(&fields).any(declares) {
        keys.push(input_schema(&json!({"type": "object", "properties": {}})));
    }
    [vec![literal::attribute("crewmaster::action", &keys)], fields].concat()
}

fn input_schema(schema: &Value) -> String {
    format!("input_schema = {}", literal::json(schema))
}

fn hidden_param(read: &Read) -> String {
    let name = format!("name = {}", literal::string(&read.name, 0));
    literal::attribute("param", &[name, r#"schema = "{}""#.to_owned(), "hidden".to_owned()])
}

fn hints(tool: &Tool) -> Vec<String> {
    let flag = |(key, hint): (&str, Option<bool>)| {
        hint.map(|is_set| if is_set { key.to_owned() } else { format!("{key} = false") })
    };
    let title = tool.title.as_ref().map(|title| format!("title = {}", literal::prose(title)));
    let category = tool.read_only.map(|is_read_only| {
        format!("category = \"{}\"", if is_read_only { "read" } else { "write" })
    });
    let flags = [
        ("destructive", tool.destructive),
        ("idempotent", tool.idempotent),
        ("open_world", tool.open_world),
    ]
    .map(flag);
    [title, category].into_iter().chain(flags).flatten().collect()
}

/// The value without what only a run could tell.
fn known_part(value: &Partial) -> Value {
    let Some(fields) = value.fields() else { return value.exact().unwrap_or_default() };
    let property = |(name, schema): (&String, &Partial)| {
        (
            name.clone(),
            schema
                .exact()
                .or(schema.fields().map(|_| known_part(schema)))
                .unwrap_or(Map::new().into()),
        )
    };
    let known = |(key, field): (&String, &Partial)| {
        let known = match field.fields() {
            Some(properties) if key == "properties" => properties.iter().map(property).collect(),
            Some(_) => known_part(field),
            None => field.exact()?,
        };
        Some((key.clone(), known))
    };
    fields.iter().filter_map(known).collect()
}

/// `None` if `param`s cannot give this root exactly.
fn params(schema: &Value) -> Option<Vec<String>> {
    let properties = schema["properties"].as_object().filter(|_| schema["type"] == "object")?;
    let required: Vec<_> = schema["required"]
        .as_array()
        .into_iter()
        .flatten()
        .map(Value::as_str)
        .collect::<Option<_>>()?;
    let is_expressible = |key: &String| {
        matches!(key.as_str(), "type" | "properties")
            || key == "required" && !required.is_empty()
            || key == "additionalProperties" && schema[key] == false
    };
    // `required` takes its order from the attributes.
    let names: Vec<_> = required
        .iter()
        .copied()
        .chain(properties.keys().map(String::as_str).filter(|name| !required.contains(name)))
        .collect();
    if !schema.as_object()?.keys().all(is_expressible)
        || names.len() != properties.len()
        || names.iter().any(|name| name.trim().is_empty())
    {
        return None;
    }
    names
        .into_iter()
        .map(|name| {
            Some(param(name, properties.get(name)?.as_object()?, required.contains(&name), &[]))
        })
        .collect()
}

/// The attribute for a parameter that no catalog describes.
pub fn param_from_read(read: &Read) -> String {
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
    let aliases: Vec<_> = read.aliases.iter().map(|alias| literal::string(alias, 0)).collect();
    param(&read.name, &schema, read.is_required, &aliases)
}

fn param(name: &str, schema: &Map<String, Value>, is_required: bool, aliases: &[String]) -> String {
    let mut entries = by_keys(name, schema, is_required).unwrap_or_else(|| {
        let mut rest = schema.clone();
        let description = take_description(&mut rest).map(|text| format!("description = {text}"));
        let entries = [
            Some(format!("name = {}", literal::string(name, 0))),
            Some(format!("schema = {}", literal::json(&rest.into()))),
            description,
        ];
        entries
            .into_iter()
            .flatten()
            .chain((!is_required).then(|| "required = false".to_owned()))
            .collect()
    });
    entries.extend((!aliases.is_empty()).then(|| literal::list("aliases", aliases)));
    literal::attribute("param", &entries)
}

fn take_description(schema: &mut Map<String, Value>) -> Option<String> {
    let text = literal::prose(schema.get("description")?.as_str().filter(|text| !text.is_empty())?);
    schema.remove("description");
    Some(text)
}

fn rust_type(json: &Value) -> Option<&'static str> {
    [("string", "String"), ("boolean", "bool"), ("integer", "i64"), ("number", "f64")]
        .into_iter()
        .find(|(name, _)| json == name)
        .map(|(_, rust)| rust)
}

/// `None` if the schema has a keyword that no key gives, or values that the keys would refuse.
fn by_keys(name: &str, schema: &Map<String, Value>, is_required: bool) -> Option<Vec<String>> {
    let mut rest = schema.clone();
    let json = rest.remove("type")?;
    let description = take_description(&mut rest);
    let mut items = rest
        .remove("items")
        .map(|items| items.as_object().cloned().filter(|_| json == "array"))
        .map_or(Some(None), |items| items.map(Some))?;
    let item_type = items
        .as_mut()
        .map(|items| items.remove("type").filter(|json| rust_type(json).is_some()))
        .map_or(Some(None), |json| json.map(Some))?;

    let mut keys = Vec::new();
    let default = rest.remove("default");
    let bounds = match json.as_str()? {
        "integer" | "number" => ["minimum", "maximum"],
        "string" => ["minLength", "maxLength"],
        "array" => ["minItems", "maxItems"],
        "boolean" | "object" => ["", ""],
        _ => return None,
    };
    let [min, max] = bounds.map(|keyword| rest.remove(keyword));
    for (key, bound) in [("min", &min), ("max", &max)] {
        if let Some(bound) = bound {
            keys.push(format!(
                "{key} = {}",
                Some(bound)
                    .filter(|bound| bound.is_u64() || bound.is_number() && bounds[0] == "minimum")?
            ));
        }
    }
    let (each, each_type) = if json == "array" {
        (items.get_or_insert_default(), item_type.clone().unwrap_or_default())
    } else {
        (&mut rest, json.clone())
    };
    let values = each.remove("enum");
    for keyword in ["format", "pattern"] {
        keys.extend(
            each.remove(keyword)
                .map(|text| {
                    text.as_str().map(|text| format!("{keyword} = {}", literal::string(text, 0)))
                })
                .map_or(Some(None), |key| key.map(Some))?,
        );
    }
    let is_within = |value: &Value| {
        let size = value
            .as_f64()
            .or(value.as_str().map(|text| text.chars().count() as f64))
            .or(value.as_array().map(|items| items.len() as f64));
        size.is_none()
            || min.as_ref().is_none_or(|min| min.as_f64() <= size)
                && max.as_ref().is_none_or(|max| size <= max.as_f64())
    };
    if let Some(values) = &values {
        values.as_array().filter(|list| {
            !list.is_empty()
                && list.iter().all(|value| {
                    has_type(value, &each_type) && (json == "array" || is_within(value))
                })
        })?;
        keys.push(format!("values = {}", literal::value(values)?));
    }
    if let Some(default) = &default {
        let is_listed = |value: &Value| {
            has_type(value, &each_type)
                && values
                    .as_ref()
                    .and_then(Value::as_array)
                    .is_none_or(|values| values.contains(value))
        };
        let fits = if json == "array" {
            default.as_array()?.iter().all(is_listed)
        } else {
            is_listed(default)
        };
        keys.insert(
            0,
            format!(
                "default = {}",
                literal::value(default).filter(|_| fits && is_within(default))?
            ),
        );
    }
    let are_in_order =
        min.as_ref().zip(max.as_ref()).is_none_or(|(min, max)| min.as_f64() <= max.as_f64());
    if !rest.is_empty() || items.is_some_and(|items| !items.is_empty()) || !are_in_order {
        return None;
    }

    let rust = item_type
        .as_ref()
        .and_then(rust_type)
        .map(|item| format!("Vec<{item}>"))
        .or(rust_type(&json).map(str::to_owned));
    let says_optional = !is_required && default.is_none();
    let quoted = literal::string(name, 0);
    let head = match rust {
        Some(rust) => [
            Some(format!(
                "{}: {}",
                literal::field_name(name),
                if says_optional { format!("Option<{rust}>") } else { rust }
            )),
            description,
            None,
            None,
        ],
        None => [
            Some(format!("name = {quoted}")),
            Some(format!("type = {json}")),
            description.map(|text| format!("description = {text}")),
            says_optional.then(|| "required = false".to_owned()),
        ],
    };
    keys.extend((is_required && default.is_some()).then(|| "required".to_owned()));
    Some(head.into_iter().flatten().chain(keys).collect())
}

fn has_type(value: &Value, json: &Value) -> bool {
    match value {
        Value::String(_) => json == "string",
        Value::Bool(_) => json == "boolean",
        Value::Number(number) => json == "number" || json == "integer" && !number.is_f64(),
        _ => false,
    }
}
