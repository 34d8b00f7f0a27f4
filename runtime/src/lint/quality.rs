//! The lint rules that apply to every provider.

use std::collections::{BTreeSet, HashMap};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use serde_json::Value;

use super::{Finding, Level};
use crate::schema::{self, child_place, for_each_child, strings};
use crate::{Action, Catalog};

/// Descriptions of this many words or more count as near-identical if they differ in one word.
const LONG_DESCRIPTION: usize = 10;

pub(super) fn findings(catalog: &Catalog) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut owners = HashMap::new();
    for action in catalog.actions() {
        let mut add =
            |rule, level, message| findings.push(Finding::new(action.name(), rule, level, message));
        if action.description().trim().is_empty() {
            add(
                "no-description",
                Level::Error,
                "it has no description, so a model cannot know when to use it".to_owned(),
            );
        }
        contradictions(&mut schema::plain(action.input_schema()), "", &[], &mut |rule, message| {
            add(rule, Level::Error, message)
        });
        let twins: Vec<_> = fingerprints(action)
            .into_iter()
            .map(|(print, likeness)| (*owners.entry(print).or_insert(action.name()), likeness))
            .collect();
        if let Some((twin, likeness)) = twins.into_iter().find(|(owner, _)| *owner != action.name())
        {
            add(
                "near-identical",
                Level::Warning,
                format!(
                    "its {likeness} is nearly that of `{twin}`, so a model may take one for the other"
                ),
            );
        }
    }
    findings
}

/// Reports each default that breaks its schema, and each required name that is not a property.
/// `beside` has the properties of the enclosing schemas that describe the same object.
fn contradictions(
    schema: &mut Value,
    place: &str,
    beside: &[String],
    report: &mut impl FnMut(&'static str, String),
) {
    let at = if place.is_empty() { String::new() } else { format!("at `{place}`, ") };
    // Many generators write `"default": null` to mean that there is no default.
    if let Some(default) = schema.get("default").filter(|default| !default.is_null())
        && let Err(why) = schema::admits(schema, default)
    {
        report("bad-default", format!("{at}the default {default} {why}"));
    }
    let Value::Object(fields) = schema else { return };
    let options = ["anyOf", "oneOf", "allOf"]
        .into_iter()
        .filter_map(|keyword| fields.get(keyword)?.as_array())
        .flatten()
        .filter_map(Value::as_object);
    let own = [&*fields]
        .into_iter()
        .chain(options)
        .filter_map(|fields| fields.get("properties")?.as_object())
        .flat_map(|properties| properties.keys());
    let names: Vec<_> = own.chain(beside).cloned().collect();
    let known: BTreeSet<_> = names.iter().map(String::as_str).collect();
    for name in strings(fields, "required")
        .filter(|name| !known.contains(name) && !fields.contains_key("patternProperties"))
    {
        report("unknown-required", format!("{at}`{name}` is required, but is no property"));
    }
    for_each_child(fields, |keyword, name, child| {
        let is_in_place = matches!(
            keyword,
            "anyOf" | "oneOf" | "allOf" | "not" | "if" | "then" | "else" | "dependentSchemas"
        );
        contradictions(
            child,
            &child_place(place, keyword, name),
            if is_in_place { &names } else { &[] },
            report,
        );
    });
}

fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}

/// Hashes of a tool's name and description, each with what it is a hash of. Two tools that share
/// one are near-identical, which avoids comparing every pair.
fn fingerprints(action: &Action) -> Vec<(u64, &'static str)> {
    let name: String = action
        .name()
        .chars()
        .filter(|letter| letter.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect();
    let mut prints = vec![(hash(("name", name)), "name")];
    let description = action.description().to_lowercase();
    let words = description
        .split(|letter: char| !letter.is_alphanumeric())
        .filter(|word| !matches!(*word, "" | "a" | "an" | "the"));
    let words: Vec<_> = words.map(|word| hash(word.strip_suffix('s').unwrap_or(word))).collect();
    prints.extend((!words.is_empty()).then(|| (hash(&words), "description")));
    if words.len() >= LONG_DESCRIPTION {
        // One hash with each word left out, and one with none. They include the parameter names, so
        // tools with different parameters do not match.
        let parameters: Vec<_> = action.input_schema()["properties"]
            .as_object()
            .into_iter()
            .flat_map(|properties| properties.keys())
            .collect();
        let whole = words.iter().fold(hash(parameters), |sum, word| sum.wrapping_add(*word));
        prints.extend(
            [0].iter().chain(&words).map(|word| (whole.wrapping_sub(*word), "description")),
        );
    }
    prints
}
