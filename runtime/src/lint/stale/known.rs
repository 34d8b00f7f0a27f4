//! What a catalog really has, indexed so that each word of a text costs one look-up.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde_json::Value;

use super::sentence::{Style, is_among};
use crate::schema::{self, Object, child_place, for_each_subschema, types};
use crate::{Action, Catalog};

/// The names of tools often start with these, and those of other things seldom do.
pub(super) const VERBS: &str = "get list create update delete remove add search find fetch read write edit \
    set run execute send query describe check start stop cancel";

/// The names in a whole catalog.
#[derive(Default)]
pub(super) struct Names<'c> {
    /// The name of the tool that each name, alias or unprefixed name stands for.
    tools: HashMap<String, &'c str>,
    tool_spellings: HashMap<String, &'c str>,
    /// By the letters of a name less its first word. `None` if several tools have those.
    unprefixed: HashMap<String, Option<&'c str>>,
    pub parameter_spellings: HashMap<String, &'c str>,
    /// Every parameter, value and field of a result.
    pub words: HashSet<&'c str>,
    pub styles: HashSet<Style>,
    /// How many tools start with each word.
    pub first_words: HashMap<&'c str, usize>,
    pub last_words: HashSet<&'c str>,
    pub last_words_of_parameters: HashSet<String>,
    pub count: usize,
}

impl<'c> Names<'c> {
    pub fn of(catalog: &'c Catalog) -> Names<'c> {
        let mut names = Names::default();
        for action in catalog.actions() {
            let (name, binding) = (action.name(), action.binding());
            let short = binding.aliases().iter().cloned().chain([binding.action().to_owned()]);
            for other in action.alias_names().chain(short) {
                names.tools.entry(other).or_insert(name);
            }
            names.tools.insert(name.to_owned(), name);
            names.tool_spellings.insert(letters(name), name);
            // Text often stays as it was when a prefix is added to the names.
            if let [first, _, ..] = joints(name).collect::<Vec<_>>()[..] {
                let unprefixed = names.unprefixed.entry(letters(&name[first..]));
                unprefixed.and_modify(|only| *only = None).or_insert(Some(name));
            }
            names.styles.insert(Style::of(name));
            *names.first_words.entry(first_word(name)).or_default() += 1;
            names.last_words.insert(last_word(name));
            names.count += 1;
            let mut parameters = HashSet::new();
            collect_words(action.input_schema(), &mut parameters, &mut names.words);
            collect_words(&action.output_schema, &mut HashSet::new(), &mut names.words);
            for parameter in parameters {
                names.last_words_of_parameters.insert(last_word(parameter).to_lowercase());
                let spelling =
                    names.parameter_spellings.entry(letters(parameter)).or_insert(parameter);
                *spelling = parameter.min(spelling);
            }
        }
        names
    }

    /// The tool that a name stands for, with or without the prefix that a client gives it.
    pub fn tool(&self, name: &str) -> Option<&'c str> {
        self.tools.get(name).or_else(|| self.tools.get(without_client_prefix(name))).copied()
    }

    /// The tool whose name has the same letters.
    pub fn respelled_tool(&self, name: &str) -> Option<&'c str> {
        self.tool_spellings.get(&letters(name)).copied()
    }

    /// The one tool that has this name after a prefix. Of `get_file_size`, `file_size` is no name.
    pub fn prefixed_tool(&self, name: &str) -> Option<&'c str> {
        let tool = (*self.unprefixed.get(&letters(name))?)?;
        Some(tool).filter(|tool| !is_among(first_word(tool), VERBS))
    }
}

pub(super) struct Tool<'c> {
    pub name: &'c str,
    /// At any depth.
    pub parameters: Vec<Parameter>,
    /// `None` for a name that several parameters have.
    by_name: HashMap<String, Option<usize>>,
    by_value: HashMap<String, usize>,
    spellings: HashMap<String, usize>,
    /// Every parameter, value and field of its result.
    pub words: HashSet<&'c str>,
    /// Whether it takes keys that its schema does not list.
    pub is_open: bool,
}

impl<'c> Tool<'c> {
    pub fn of(action: &'c Action) -> Tool<'c> {
        let mut tool = Tool {
            name: action.name(),
            parameters: Vec::new(),
            by_name: HashMap::new(),
            by_value: HashMap::new(),
            spellings: HashMap::new(),
            words: HashSet::new(),
            is_open: false,
        };
        for schema in [action.input_schema(), &action.output_schema] {
            collect_words(schema, &mut HashSet::new(), &mut tool.words);
        }
        tool.add_parameters(&schema::plain(action.input_schema()), "");
        tool
    }

    fn add_parameters(&mut self, schema: &Value, place: &str) {
        let Value::Object(fields) = schema else { return };
        self.is_open |=
            schema["additionalProperties"] == true || schema["additionalProperties"].is_object();
        let mut properties: Vec<_> =
            schema["properties"].as_object().into_iter().flatten().collect();
        properties.sort_by_key(|(name, _)| *name);
        for (name, property) in properties {
            let place = child_place(place, "properties", Some(name));
            let (index, parameter) = (self.parameters.len(), Parameter::of(name, &place, property));
            self.by_name.entry(name.clone()).and_modify(|only| *only = None).or_insert(Some(index));
            self.by_value.extend(parameter.values.iter().map(|value| (value.clone(), index)));
            self.spellings.insert(letters(name), index);
            self.is_open |= parameter.is_open;
            self.parameters.push(parameter);
            self.add_parameters(property, &place);
        }
        for_each_subschema(fields, |keyword, child| {
            if keyword != "properties" {
                self.add_parameters(child, &child_place(place, keyword, None));
            }
        });
    }

    /// Whether the schema lists the values of any parameter.
    pub fn has_values(&self) -> bool {
        !self.by_value.is_empty()
    }

    pub fn has_parameter(&self, name: &str) -> bool {
        self.by_name.contains_key(name)
    }

    pub fn parameter(&self, name: &str) -> Option<&Parameter> {
        Some(&self.parameters[(*self.by_name.get(name)?)?])
    }

    pub fn parameter_that_takes(&self, value: &str) -> Option<&Parameter> {
        Some(&self.parameters[*self.by_value.get(value)?])
    }

    /// The parameter whose name has the same letters.
    pub fn respelled_parameter(&self, name: &str) -> Option<&str> {
        Some(&self.parameters[*self.spellings.get(&letters(name))?].name)
    }
}

pub(super) struct Parameter {
    pub name: String,
    pub place: String,
    pub description: String,
    /// All that it, or each of its items, may be. Empty unless the schema lists them.
    pub values: BTreeSet<String>,
    lowercase_values: HashSet<String>,
    /// Its default and bounds, less any subschemas.
    pub keywords: Object,
    /// Whether it holds keys that the schema does not list.
    pub is_open: bool,
}

impl Parameter {
    fn of(name: &str, place: &str, schema: &Value) -> Parameter {
        // An optional value is often a union with `null`, whose other option has the bounds.
        let inner = match options(schema).collect::<Vec<_>>()[..] {
            [only] => only,
            _ => schema,
        };
        let is_kept = |keyword: &str| {
            keyword == "default"
                || ["min", "max", "exclusiveM"].iter().any(|start| keyword.starts_with(start))
        };
        let keywords = [&inner["items"], inner, schema]
            .into_iter()
            .filter_map(Value::as_object)
            .flatten()
            .filter(|(keyword, value)| is_kept(keyword) && !value.is_null())
            .map(|(keyword, value)| (keyword.clone(), value.clone()));
        let is_open = [inner, &inner["items"]]
            .into_iter()
            .filter_map(Value::as_object)
            .any(|fields| types(fields).contains(&"object") && !fields.contains_key("properties"));
        let values = values(schema).unwrap_or_default();
        Parameter {
            name: name.to_owned(),
            place: place.to_owned(),
            description: schema["description"].as_str().unwrap_or_default().to_owned(),
            lowercase_values: values.iter().map(|value| value.to_lowercase()).collect(),
            values,
            keywords: keywords.collect(),
            is_open,
        }
    }

    pub fn takes_in_any_case(&self, value: &str) -> bool {
        self.lowercase_values.contains(&value.to_lowercase())
    }
}

/// The options of a union, but for `null`.
fn options(schema: &Value) -> impl Iterator<Item = &Value> {
    let options = ["anyOf", "oneOf"].into_iter().filter_map(|keyword| schema[keyword].as_array());
    options.flatten().filter(|option| option["type"] != "null")
}

fn values(schema: &Value) -> Option<BTreeSet<String>> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    if let Some(listed) = schema["enum"].as_array() {
        Some(listed.iter().map(text).collect())
    } else if let Some(only) = schema.get("const") {
        Some([text(only)].into())
    } else if let Some(items) = schema.get("items") {
        values(items)
    } else {
        let each: Option<Vec<_>> = options(schema).map(values).collect();
        Some(each.filter(|each| !each.is_empty())?.into_iter().flatten().collect())
    }
}

/// Adds the names of properties to both sets, and the strings among the values to `words`.
fn collect_words<'v>(
    schema: &'v Value,
    names: &mut HashSet<&'v str>,
    words: &mut HashSet<&'v str>,
) {
    let Value::Object(fields) = schema else { return };
    for name in schema["properties"].as_object().into_iter().flat_map(Object::keys) {
        names.insert(name);
        words.insert(name);
    }
    for keyword in ["enum", "const", "default", "examples"] {
        words.extend(schema[keyword].as_str().into_iter().chain(schema::strings(fields, keyword)));
    }
    for_each_subschema(fields, |_, child| collect_words(child, names, words));
}

/// What `max_stops` and `maxStops` have in common.
pub(super) fn letters(name: &str) -> String {
    name.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// `mcp__server__tool` as `tool`.
pub(super) fn without_client_prefix(name: &str) -> &str {
    name.strip_prefix("mcp__").and_then(|rest| rest.split_once("__")).map_or(name, |(_, tool)| tool)
}

/// Where each word of a name but the first begins, or the mark before it.
fn joints(name: &str) -> impl Iterator<Item = usize> {
    let is_a_joint = |&(index, letter): &(usize, char)| {
        index > 0 && !letter.is_alphanumeric()
            || letter.is_uppercase() && name[..index].ends_with(char::is_lowercase)
    };
    name.char_indices().filter(is_a_joint).map(|(index, _)| index)
}

pub(super) fn first_word(name: &str) -> &str {
    &name[..joints(name).next().unwrap_or(name.len())]
}

pub(super) fn last_word(name: &str) -> &str {
    name[joints(name).last().unwrap_or(0)..]
        .trim_start_matches(|mark: char| !mark.is_alphanumeric())
}
