//! Resolves `#[serde(alias)]`, which no schema shows.
//!
//! When the schema does not know a key or an enum value, we ask the parameter's Rust type what it
//! stands for, and put the real name in its place.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::budget::Budget;
use super::outline::{Id, Outline};
use crate::place::{Place, Step};
use crate::rust_types::Reader;

/// A name that no field or variant has, used to learn how a type treats unknown names.
const UNKNOWN_NAME: &str = "\0";

/// The steps charged for one inquiry, not counting any pass over the whole arguments.
const INQUIRY: usize = 100;

/// How a name is used in a value.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Role {
    /// The name is a key of the object.
    Key,
    /// The name is the value itself, as for a unit variant.
    Word,
    /// The name is the value under this key, as for the tag of an enum.
    Tag(String),
}

/// A finding that, in values of the subschema `node`, `word` is an alias of `name`.
pub(super) struct Alias {
    node: Id,
    role: Role,
    word: String,
    name: String,
}

impl Alias {
    /// Replaces the alias by the real name in `value`, whose subschema is `node`. A key is left
    /// alone if the real name is given too, so that no value is lost.
    pub fn resolve(&self, node: Id, value: &mut Value) {
        let word = match (&self.role, value) {
            _ if node != self.node => None,
            (Role::Key, Value::Object(fields)) if !fields.contains_key(&self.name) => {
                let renamed = fields.remove(&self.word).map(|field| (self.name.clone(), field));
                return fields.extend(renamed);
            }
            (Role::Key, _) => None,
            (Role::Word, value) => Some(value),
            (Role::Tag(key), value) => value.get_mut(key),
        };
        if let Some(word) = word.filter(|word| **word == self.word) {
            *word = self.name.as_str().into();
        }
    }
}

/// Finds the aliases that the arguments of one call use.
pub(super) struct Aliases<'a> {
    outline: &'a Outline,
    readers: &'a [(Option<&'static str>, Reader)],
    pub found: Vec<Alias>,
    /// The questions already asked, so that a long list does not repeat one for each item.
    asked: HashSet<(Id, Role, String)>,
    /// The size of the arguments. A type may read all of them before it answers.
    size: usize,
    budget: Budget,
}

impl<'a> Aliases<'a> {
    pub fn new(
        outline: &'a Outline,
        readers: &'a [(Option<&'static str>, Reader)],
        size: usize,
    ) -> Aliases<'a> {
        let budget = Budget::new(outline, size);
        Aliases { outline, readers, found: Vec::new(), asked: HashSet::new(), size, budget }
    }

    /// Asks whether `word`, in the value at `place` in `arguments`, is an alias, and if so adds it
    /// to `found`.
    pub fn inquire(&mut self, arguments: &Value, place: &Place, node: Id, role: Role, word: &str) {
        if self.readers.is_empty()
            || self.budget.spend(0).is_err()
            || !self.asked.insert((node, role.clone(), word.to_owned()))
            || self.budget.spend(INQUIRY + word.len()).is_err()
        {
            return;
        }
        let mut path = place.steps();
        if let Role::Tag(key) = &role {
            path.push(Step::Key(key));
        }
        let names = self.names(node, &role);
        let name = self.readers.iter().find_map(|&(param, reader)| {
            let (value, path) = narrow_to_param(param, arguments, &path)?;
            match role {
                Role::Key => name_of(word, &names, |key| reader.identify_key(value, path, key))
                    .or_else(|| self.name_from_duplicate_error(reader, value, path, word, &names)),
                _ => name_of(word, &names, |word| reader.identify_variant(value, path, word)),
            }
        });
        if let Some(name) = name.filter(|name| *name != word) {
            self.found.push(Alias { node, role, word: word.to_owned(), name: name.to_owned() });
        }
    }

    /// Finds a key's real name from serde's "duplicate field" error. This is for places where a
    /// probe cannot observe the type, such as inside an internally tagged enum.
    fn name_from_duplicate_error(
        &mut self,
        reader: Reader,
        value: &Value,
        path: &[Step],
        key: &str,
        names: &[&'a str],
    ) -> Option<&'a str> {
        let path = [path, &[Step::Key(key)]].concat();
        for sample in Step::follow(&path, value).into_iter().chain(&sample_values()) {
            self.budget.spend(self.size).ok()?;
            if let Some(field) = reader.name_field(value, &path, sample) {
                return names.iter().copied().find(|name| *name == field);
            }
        }
        None
    }

    /// Lets unresolved names be asked about again. The answer may differ now that other aliases
    /// around them have been resolved.
    pub fn forget_questions(&mut self) {
        self.asked.clear();
        let known = self.found.iter();
        self.asked.extend(known.map(|alias| (alias.node, alias.role.clone(), alias.word.clone())));
    }

    /// The real names that the schema allows in this role.
    fn names(&self, node: Id, role: &Role) -> Vec<&'a str> {
        let outline = self.outline;
        let family = outline.family(node).into_iter();
        let mut names: Vec<_> = match role {
            Role::Key => {
                family.flat_map(|node| node.properties.keys()).map(String::as_str).collect()
            }
            Role::Word => family.filter_map(|node| node.listed()).flat_map(words).collect(),
            Role::Tag(key) => {
                let tags = family.filter_map(|node| outline[*node.properties.get(key)?].listed());
                tags.flat_map(words).collect()
            }
        };
        names.sort_unstable();
        names.dedup();
        names
    }
}

/// Narrows the arguments and `path` to the parameter `param`, if the path goes through it. A
/// flattened parameter has no name, and gets them whole.
fn narrow_to_param<'v, 'p>(
    param: Option<&str>,
    arguments: &'v Value,
    path: &'p [Step<'p>],
) -> Option<(&'v Value, &'p [Step<'p>])> {
    match (param, path) {
        (None, _) => Some((arguments, path)),
        (Some(param), [Step::Key(key), rest @ ..]) if param == *key => {
            Some((&arguments[param], rest))
        }
        _ => None,
    }
}

fn words(values: &[Value]) -> impl Iterator<Item = &str> {
    values.iter().filter_map(Value::as_str)
}

/// The one of `names` that stands for the same field or variant as `word`.
fn name_of<'n>(
    word: &str,
    names: &[&'n str],
    identify: impl Fn(&str) -> Option<u64>,
) -> Option<&'n str> {
    let identity = identify(word).filter(|identity| identify(UNKNOWN_NAME) != Some(*identity))?;
    names.iter().copied().find(|name| identify(name) == Some(identity))
}

/// Sample values, of which the field behind an alias can probably read one. The given value may not
/// do: it has not been repaired, since the schema does not know its key.
fn sample_values() -> [Value; 6] {
    [json!([]), json!({}), Value::Null, json!(1), json!(""), json!(true)]
}
