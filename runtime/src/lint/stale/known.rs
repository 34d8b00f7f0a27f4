//! The names that a catalog really has, indexed so that each word of a text costs one lookup.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde_json::Value;

use super::sentence::{Style, is_among};
use crate::schema::{self, Object, child_place, for_each_subschema, types};
use crate::{Action, Catalog};

/// Verbs that the names of tools often start with, and the names of other things seldom do.
pub(super) const VERBS: &str = "get list create update delete remove add search find fetch read write edit \
    set run execute send query describe check start stop cancel";

/// The names in a whole catalog.
#[derive(Default)]
pub(super) struct Names<'c> {
    /// The tool that each name, alias or name without its namespace stands for.
    tools: HashMap<String, &'c str>,
    /// Each tool, by the `letters` of its name.
    tool_spellings: HashMap<String, &'c str>,
    /// Each tool, by the `letters` of its name without the first word. `None` if several share
    /// those.
    unprefixed: HashMap<String, Option<&'c str>>,
    pub parameter_spellings: HashMap<String, &'c str>,
    /// Every parameter, listed value and result field of any tool.
    pub words: HashSet<&'c str>,
    /// The styles in which the tools are named.
    pub styles: HashSet<Style>,
    /// How many tools' names start with each word.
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
            // A text is often left as it was when a prefix is added to the names.
            if let [first, _, ..] = word_breaks(name).collect::<Vec<_>>()[..] {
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

    /// The tool that a name stands for, with or without the prefix that an MCP client adds.
    pub fn tool(&self, name: &str) -> Option<&'c str> {
        self.tools.get(name).or_else(|| self.tools.get(without_client_prefix(name))).copied()
    }

    /// The tool whose name differs from `name` only in case and separators.
    pub fn respelled_tool(&self, name: &str) -> Option<&'c str> {
        self.tool_spellings.get(&letters(name)).copied()
    }

    /// The one tool whose name is `name` with a prefix. A verb is not a prefix, so `file_size` does
    /// not stand for `get_file_size`.
    pub fn prefixed_tool(&self, name: &str) -> Option<&'c str> {
        let tool = (*self.unprefixed.get(&letters(name))?)?;
        Some(tool).filter(|tool| !is_among(first_word(tool), VERBS))
    }
}

/// The names and values of one tool.
pub(super) struct Tool<'c> {
    pub name: &'c str,
    /// The tool's parameters, including nested ones.
    pub parameters: Vec<Parameter>,
    /// The index of each parameter by name, or `None` if several at different depths have the name.
    by_name: HashMap<String, Option<usize>>,
    /// The index of a parameter that lists each value.
    by_value: HashMap<String, usize>,
    spellings: HashMap<String, usize>,
    /// Every parameter, listed value and result field of this tool.
    pub words: HashSet<&'c str>,
    /// Whether the tool takes keys that its schema does not list.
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

    /// The parameter whose name differs from `name` only in case and separators.
    pub fn respelled_parameter(&self, name: &str) -> Option<&str> {
        Some(&self.parameters[*self.spellings.get(&letters(name))?].name)
    }
}

pub(super) struct Parameter {
    pub name: String,
    pub place: String,
    pub description: String,
    /// The values that the schema lists for the parameter or its items. It is empty if there is no
    /// list.
    pub values: BTreeSet<String>,
    lowercase_values: HashSet<String>,
    /// The parameter's default and bounds.
    pub keywords: Object,
    /// Whether the parameter is an object with keys that the schema does not list.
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

/// The options of a union, except `null`.
fn options(schema: &Value) -> impl Iterator<Item = &Value> {
    let options = ["anyOf", "oneOf"].into_iter().filter_map(|keyword| schema[keyword].as_array());
    options.flatten().filter(|option| option["type"] != "null")
}

/// The values that a schema allows, as text, or `None` if it does not list them all.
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

/// Adds each property's name to both sets, and each string among the values to `words`.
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

/// A name without case or separators, which is the same for `max_stops` and `maxStops`.
pub(super) fn letters(name: &str) -> String {
    name.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The `tool` in `mcp__server__tool`.
pub(super) fn without_client_prefix(name: &str) -> &str {
    name.strip_prefix("mcp__").and_then(|rest| rest.split_once("__")).map_or(name, |(_, tool)| tool)
}

/// The byte offsets at which the words of a name meet: each separator, and each capital after a
/// lower-case letter.
fn word_breaks(name: &str) -> impl Iterator<Item = usize> {
    let is_a_break = |&(index, letter): &(usize, char)| {
        index > 0 && !letter.is_alphanumeric()
            || letter.is_uppercase() && name[..index].ends_with(char::is_lowercase)
    };
    name.char_indices().filter(is_a_break).map(|(index, _)| index)
}

pub(super) fn first_word(name: &str) -> &str {
    &name[..word_breaks(name).next().unwrap_or(name.len())]
}

pub(super) fn last_word(name: &str) -> &str {
    name[word_breaks(name).last().unwrap_or(0)..]
        .trim_start_matches(|mark: char| !mark.is_alphanumeric())
}
