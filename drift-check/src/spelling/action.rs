//! Writes the attributes for one action, in the most readable form from which the catalog gives
//! back the list's entry.

use serde_json::{Map, Value, json};
use unicode_width::UnicodeWidthStr;

use super::layout::{Attribute, Entry};
use super::literal;
use super::params::{param_from_read, params, take_description};
use crate::contracts::Reads;
use crate::guess;
use crate::lists::Tool;
use crate::shape::Partial;

/// How closely the catalog that the annotations give has to match the hand-written list.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Fidelity {
    /// The schemas accept the same calls, and tell a model the same.
    #[default]
    Meaning,
    /// The schemas are the same JSON.
    Exact,
}

/// What the annotated function or arm requires of its attributes.
#[derive(Default)]
pub struct Needs<'n> {
    pub fidelity: Fidelity,
    /// The doc comment that the handler already has.
    pub docs: Option<&'n str>,
    /// Whether other actions go in the same place, and would share a doc comment.
    pub is_shared: bool,
    /// Whether the macro would reject the handler unless it has a `param` or an `input_schema`.
    pub needs_schema: bool,
    /// Whether the arm's pattern has names that are served elsewhere, which the macro would take
    /// for aliases.
    pub has_other_names: bool,
}

/// The attributes for an action, from its list entry if it has one, or else from what its code
/// reads.
pub fn action(
    name: &str,
    aliases: &[&str],
    tool: Option<&Tool>,
    reads: &Reads,
    envelope: &[String],
    needs: &Needs,
) -> Vec<Attribute> {
    let (mut doc, mut keys) = (None, vec![Entry::text("name", name)]);
    if !aliases.is_empty() || needs.has_other_names {
        keys.push(Entry::texts("aliases", aliases));
    }
    let own = reads
        .params
        .iter()
        .filter(|read| read.is_own && read.is_a_parameter() && !envelope.contains(&read.name));
    let mut fields: Vec<_> = own.clone().map(param_from_read).collect();
    if let Some(tool) = tool {
        let mut schema = known_part(&tool.schema);
        let why = take_root_description(&mut schema, needs.fidelity);
        doc = describe(tool.description.clone(), why, needs, &mut keys);
        keys.extend(hints(tool));
        if schema.is_object() {
            fields = match params(&schema, tool, needs.fidelity) {
                Some(params) if !(needs.needs_schema && params.is_empty()) => {
                    let is_closed = schema["additionalProperties"] == false;
                    keys.extend(is_closed.then(|| Entry::code("closed")));
                    params
                }
                _ => {
                    keys.push(Entry::Json("input_schema", schema.clone()));
                    Vec::new()
                }
            };
            let added = own.filter(|read| {
                guess::inputs::is_added_by_the_host(&read.name)
                    && schema["properties"].get(&read.name).is_none()
            });
            fields.extend(added.map(param_from_read));
        }
        let output = Some(known_part(&tool.output_schema)).filter(Value::is_object);
        fields.extend(output.map(|it| Attribute::new("returns", vec![Entry::Json("schema", it)])));
    }
    let mut action = Attribute::new("crewmaster::action", keys);
    if needs.needs_schema && !fields.iter().chain([&action]).any(Attribute::declares_params) {
        action
            .entries
            .push(Entry::Json("input_schema", json!({"type": "object", "properties": {}})));
    }
    doc.into_iter().chain([action]).chain(fields).collect()
}

/// Adds the keys for a tool's description, and for the one that its schema has. Returns a doc comment
/// if that can take the place of `summary`.
fn describe(
    mut description: Option<String>,
    mut why: Option<String>,
    needs: &Needs,
    keys: &mut Vec<Entry>,
) -> Option<Attribute> {
    if why.is_some() && (description == why || description.as_ref().is_none_or(String::is_empty)) {
        description = why.take();
    }
    let takes_a_comment = needs.fidelity == Fidelity::Meaning && !needs.is_shared;
    let mut doc = None;
    match (description, needs.docs) {
        (Some(text), Some(docs)) if takes_a_comment && text == docs && is_plain(docs) => {}
        (Some(text), None) if takes_a_comment && is_plain(&text) => {
            doc = Some(Attribute::doc(&text))
        }
        // Even an empty summary is written if the handler has a doc comment, which would otherwise
        // become the description.
        (Some(text), docs) if !text.is_empty() || docs.is_some() => keys.push(summary(text)),
        _ => {}
    }
    keys.extend(why.map(|text| Entry::Prose(Some("why"), text)));
    doc
}

/// Removes and returns the description of a schema's root, such as the doc comment of a struct that
/// it was derived from. No `param` can express it, so it joins the tool's description.
fn take_root_description(schema: &mut Value, fidelity: Fidelity) -> Option<String> {
    take_description(schema.as_object_mut().filter(|_| fidelity == Fidelity::Meaning)?)
}

/// Turns a doc comment whose lines are longer than `room` into the action's `summary`, which can be
/// broken over lines without a change to its text.
pub(super) fn docs_within(attributes: &[Attribute], room: usize) -> Vec<Attribute> {
    let fits = |text: &str| text.lines().all(|line| "/// ".len() + line.width() <= room);
    match attributes {
        [doc, action, rest @ ..] if doc.is_doc() => match &doc.entries[..] {
            [Entry::Prose(_, text)] if !fits(text) => {
                let mut action = action.clone();
                let has_aliases = matches!(action.entries.get(1), Some(Entry::List(..)));
                action.entries.insert(1 + usize::from(has_aliases), summary(text.clone()));
                [&[action], rest].concat()
            }
            _ => attributes.to_vec(),
        },
        _ => attributes.to_vec(),
    }
}

fn summary(text: String) -> Entry {
    Entry::Prose(Some("summary"), text)
}

/// Whether the text can be a doc comment: it must read back unchanged, and hold nothing that
/// rustdoc or clippy acts on, such as a heading, code block, link, tag, quote, or a list that runs
/// into a paragraph.
fn is_plain(text: &str) -> bool {
    let is_an_item = |line: &str| {
        let unnumbered = line.trim_start_matches(|letter: char| letter.is_ascii_digit());
        ["- ", "* ", "+ ", ". ", ") "].iter().any(|mark| unnumbered.starts_with(mark))
    };
    let lines: Vec<_> = text.split('\n').collect();
    let runs_on = |two: &[&str]| is_an_item(two[0]) && !two[1].is_empty() && !is_an_item(two[1]);
    let is_unsafe =
        |letter: char| letter.is_control() && letter != '\n' || literal::is_bidi_control(letter);
    !text.is_empty()
        && text == text.trim()
        && !text.contains(is_unsafe)
        && !["```", "~~~", "[", "<", "://"].iter().any(|markup| text.contains(markup))
        && lines.iter().all(|line| *line == line.trim() && !line.starts_with(['#', '>']))
        && !lines.windows(2).any(runs_on)
}

fn hints(tool: &Tool) -> Vec<Entry> {
    let flag = |(key, hint): (&str, Option<bool>)| {
        Some(Entry::Code(if hint? { key.to_owned() } else { format!("{key} = false") }))
    };
    let title = tool.title.clone().map(|title| Entry::Prose(Some("title"), title));
    let category = (tool.read_only)
        .map(|is_read_only| Entry::text("category", if is_read_only { "read" } else { "write" }));
    let flags = [
        ("destructive", tool.destructive),
        ("idempotent", tool.idempotent),
        ("open_world", tool.open_world),
    ];
    [title, category].into_iter().chain(flags.map(flag)).flatten().collect()
}

/// The value without the parts that only running the program could tell.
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
