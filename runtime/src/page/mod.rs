//! Renders the catalog for people. This file has what the Markdown and the HTML share.

mod html;
mod markdown;
mod table;

use serde_json::Value;

use crate::schema::{self, child_place, strings, types};
use crate::{Action, Manifest};

/// One parameter or result field in a table. Those nested in an object get their own rows.
struct Row {
    place: String,
    kind: String,
    is_required: bool,
    description: String,
    /// The other keywords, such as `default: 1`.
    notes: Vec<String>,
}

fn rows(schema: &Value) -> Vec<Row> {
    let (schema, mut rows) = (schema::plain(schema), Vec::new());
    if schema["type"] != "object" && schema.get("properties").is_none() {
        rows.push(row("(whole)", &schema, true));
    }
    add_rows(&schema, "", &mut rows);
    rows
}

fn add_rows(schema: &Value, place: &str, rows: &mut Vec<Row>) {
    let Value::Object(fields) = schema else { return };
    let required: Vec<_> = strings(fields, "required").collect();
    let mut properties: Vec<_> = schema["properties"].as_object().into_iter().flatten().collect();
    properties.sort_by_cached_key(|(name, _)| (!required.contains(&name.as_str()), *name));
    for (name, property) in properties {
        let place = child_place(place, "properties", Some(name));
        rows.push(row(&place, property, required.contains(&name.as_str())));
        add_rows(property, &place, rows);
    }
    add_rows(&schema["items"], &child_place(place, "items", None), rows);
    for (option, number) in options(schema).zip(1..) {
        let first = rows.len();
        add_rows(option, place, rows);
        if options(schema).filter(|option| option["type"] != "null").count() > 1 {
            rows[first..]
                .iter_mut()
                .for_each(|row| row.notes.insert(0, format!("only in option {number}")));
        }
    }
}

fn options(schema: &Value) -> impl Iterator<Item = &Value> {
    ["anyOf", "oneOf"].into_iter().filter_map(|keyword| schema[keyword].as_array()).flatten()
}

fn row(place: &str, schema: &Value, is_required: bool) -> Row {
    let is_shown_elsewhere = |keyword: &str| {
        matches!(
            keyword,
            "type"
                | "description"
                | "title"
                | "properties"
                | "required"
                | "items"
                | "anyOf"
                | "oneOf"
                | "$ref"
                | "$defs"
        )
    };
    let keywords = [schema, &schema["items"]]
        .into_iter()
        .chain(options(schema))
        .filter_map(Value::as_object)
        .flatten();
    let mut notes: Vec<_> = keywords
        .filter(|(keyword, _)| !is_shown_elsewhere(keyword))
        .map(|(keyword, value)| format!("{keyword}: {value}"))
        .collect();
    notes.extend(options(schema).filter_map(|option| {
        Some(format!(
            "{}: {}",
            option.get("const").map_or_else(|| kind(option), Value::to_string),
            option["description"].as_str()?
        ))
    }));
    Row {
        place: place.to_owned(),
        kind: kind(schema),
        is_required,
        description: schema["description"].as_str().unwrap_or_default().to_owned(),
        notes,
    }
}

/// A schema's type in words, such as "list of string".
fn kind(schema: &Value) -> String {
    let named = |name: &str| {
        if name == "array" && schema["items"].is_object() {
            format!("list of {}", kind(&schema["items"]))
        } else {
            name.to_owned()
        }
    };
    let mut kinds: Vec<_> =
        schema.as_object().map(types).unwrap_or_default().into_iter().map(named).collect();
    if kinds.is_empty() {
        kinds.extend(
            options(schema).map(kind).chain(
                schema["$ref"]
                    .as_str()
                    .and_then(|pointer| pointer.rsplit('/').next())
                    .map(str::to_owned),
            ),
        );
        kinds.dedup();
    }
    if kinds.is_empty() { "any".to_owned() } else { kinds.join(" or ") }
}

/// The labels for a tool's category, the hints that are set, and its need for approval.
fn effects(action: &Action) -> Vec<String> {
    let hints = [
        (action.destructive, "destructive", "not destructive"),
        (action.idempotent, "idempotent", "not idempotent"),
        (action.open_world, "open world", "closed world"),
    ];
    let hints = hints
        .into_iter()
        .filter_map(|(hint, yes, no)| Some(if hint? { yes } else { no }))
        .chain(action.approval.then_some("needs approval"));
    action
        .category
        .map(|category| format!("{category:?}").to_lowercase())
        .into_iter()
        .chain(hints.map(str::to_owned))
        .collect()
}

/// A label and a value for each other fact that is set, such as the binding. A tool from an
/// imported list has no binding to show.
fn facts(manifest: &Manifest, action: &Action) -> Vec<(&'static str, String)> {
    let binding = action.binding();
    let own =
        |text: &str| if manifest.bundle().is_empty() { String::new() } else { text.to_owned() };
    let facts = [
        ("Action", own(binding.action())),
        ("Aliases", binding.aliases().join(", ")),
        ("Message", own(binding.msg_type())),
        (
            "Target",
            binding.target().map(|target| format!("{target:?}").to_lowercase()).unwrap_or_default(),
        ),
        ("Routed by", binding.routing_params().join(", ")),
        (
            "Compressed",
            binding
                .compressed_params()
                .iter()
                .map(String::as_str)
                .chain(binding.compressed_returns())
                .collect::<Vec<_>>()
                .join(", "),
        ),
        ("Tags", action.tags().join(", ")),
        ("Required scopes", action.required_scopes().join(", ")),
        (
            "Scopes",
            if action.scopes() == ["*"] { String::new() } else { action.scopes().join(", ") },
        ),
        ("Timeout", action.timeout().map(|timeout| format!("{timeout:?}")).unwrap_or_default()),
        ("Size", format!("about {} tokens", action.estimated_tokens())),
    ];
    facts.into_iter().filter(|(_, value)| !value.is_empty()).collect()
}

/// A manifest's heading. It is empty for an imported list, whose one manifest has no name.
fn heading(manifest: &Manifest) -> String {
    match (manifest.namespace(), format!("{} {}", manifest.bundle(), manifest.version()).trim()) {
        (Some(namespace), "") => namespace.to_owned(),
        (Some(namespace), package) => format!("{namespace} ({package})"),
        (None, package) => package.to_owned(),
    }
}
